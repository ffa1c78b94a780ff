"""An exam that has been drawn keeps its problems. paper-2/ is from a release with seed format 2."""

import json
import shutil
from itertools import islice
from pathlib import Path

import pytest
from drawing import FAMILIES

from vi_helpers.checking import tex
from vi_helpers.cli import main
from vi_helpers.course.assignments import paper
from vi_helpers.course.problems.versions import with_one_model

FROZEN = Path(__file__).with_name("paper-2")
ONE_MODEL = Path(__file__).with_name("paper-3.json")  # running this file adds a new family to it


@pytest.mark.slow
@pytest.mark.parametrize("seed_format", [1, 2])
def test_an_earlier_releases_seeds_draw_what_they_did(tmp_path, monkeypatch, seed_format):
    shutil.copytree(FROZEN, tmp_path, dirs_exist_ok=True)
    seeds = json.loads((FROZEN / "exam.seed.json").read_text("utf-8"))
    if seed_format == 1:
        del seeds["paper"]["fingerprints"]
    (tmp_path / "exam.seed.json").write_text(json.dumps(seeds | {"format": seed_format}))
    runs = []
    monkeypatch.setattr(paper, "_pages", lambda given, drawn, *rest: runs.append(drawn) or [])
    for n_versions in ("1", "3"):  # the first run writes the seed file in today's format
        words = [str(tmp_path / "exam.toml"), "--out", str(tmp_path), "--versions", n_versions]
        assert main(["paper", *words]) == 0

    frozen = json.loads((FROZEN / "answers.json").read_text("utf-8"))
    for (name, versions), first, again in zip(frozen.items(), *runs, strict=True):
        for problem, answers in zip([*first, *again], [versions[0], *versions], strict=True):
            for part, answer in zip(problem.parts, answers, strict=True):
                assert tex(part.answer) == answer or is_right(part.formula, answer), name


def is_right(formula, answer):
    return formula.judge(formula.observe(answer)).status == "correct"


def with_the_frozen_seed(name):
    return islice(with_one_model(FAMILIES[name], "0123456789abcdef"), 3)


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_versions_with_one_model_are_drawn_as_they_were(name):
    frozen = json.loads(ONE_MODEL.read_text("utf-8"))[name]
    for problem, answers in zip(with_the_frozen_seed(name), frozen, strict=True):
        for part, answer in zip(problem.parts, answers, strict=True):
            assert tex(part.answer) == answer or is_right(part.formula, answer)


if __name__ == "__main__":
    new = {
        name: [[tex(part.answer) for part in each.parts] for each in with_the_frozen_seed(name)]
        for name in FAMILIES
    }
    frozen = json.loads(ONE_MODEL.read_text("utf-8"))
    ONE_MODEL.write_text(json.dumps(new | frozen, indent=1) + "\n", "utf-8")
