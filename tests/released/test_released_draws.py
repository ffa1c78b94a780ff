"""What a family draws for a number or an id never changes.

`PYTHONPATH=tests python tests/released/test_released_draws.py` adds a new family to practice.json.
"""

import json
from pathlib import Path

import pytest
from drawing import FAMILIES, drawn
from handing_in import grade

from vi_helpers.checking import tex

FROZEN = Path(__file__).with_name("assignment-1")
NUMBERS = [0, 1, 2, 3, 7, 9999]


def frozen():
    return json.loads((FROZEN / "practice.json").read_text("utf-8"))


@pytest.mark.parametrize("name", FAMILIES)
def test_a_number_draws_the_problem_that_it_did(name):
    for number, answers in frozen()[name].items():
        for part, answer in zip(drawn(name, int(number)).parts, answers, strict=True):
            assert part.formula.judge(part.formula.observe(answer)).status == "correct"


def test_no_family_has_gone():
    assert frozen().keys() <= FAMILIES.keys()


@pytest.mark.slow
def test_a_sheet_that_was_handed_out_and_worked_still_earns_every_mark(tmp_path):
    marks = grade(FROZEN / "class", tmp_path, "--assignment", FROZEN / "week.toml")
    outcomes = [(row["status"], row["score"], row["max_score"]) for row in marks.values()]
    assert outcomes == [("graded", "120", "120")] * 2


if __name__ == "__main__":
    new = {
        name: {
            number: [tex(part.answer) for part in drawn(name, number).parts] for number in NUMBERS
        }
        for name in FAMILIES
    }
    (FROZEN / "practice.json").write_text(json.dumps(new | frozen(), indent=1) + "\n", "utf-8")
