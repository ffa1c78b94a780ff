"""A fault in an instructor's own family is met by `build`, `assign` and `paper`."""

import json
import re
import shutil
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
import sympy as sp
from assigning import refusal
from handing_in import write

from vi_helpers.checking import CourseError, Part, Problem
from vi_helpers.cli import main
from vi_helpers.course.assignments.assignment_file import read_assignment_file
from vi_helpers.course.catalogue import installed
from vi_helpers.course.problems import trial
from vi_helpers.course.problems.families import Family, families_in
from vi_helpers.course.problems.sheet import Sheet
from vi_helpers.course.problems.statement import on_paper

ASSIGN = ["assign", "week.toml", "--out", "out"]
COMMANDS = [["build", "coins"], ASSIGN, ["paper", "week.toml", "--out", "out"]]
SEEDS = Path("week.seed.json")


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    """On this clock there is time for the maths of four draws, however busy the machine is."""
    monkeypatch.setattr(trial, "time", SimpleNamespace(monotonic=count(step=10).__next__))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(trial, "SECONDS", 0)
        assert main(["new", "coins"]) == main(["build", "coins"]) == 0
    return write(folder, {"week.toml": 'title = "W"\nchapters = ["coins"]\nproblems = ["coins"]'})


@pytest.fixture
def workspace(built, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(built, tmp_path / "workspace"))
    return Path.cwd()


def edit(old, new):
    files = [Path("coins/problems.py"), Path("coins/coin.md")]
    path = next(each for each in files if old in each.read_text("utf-8"))
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    families_in.cache_clear()


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS, ids=lambda words: words[0])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "    new_a, new_b =",
            "    assert draw.number(*range(75)) != 74\n    new_a, new_b =",
            r"coins.coin, draw \d+: line 12: AssertionError",
        ),
        ("It is the", "As $1 + 1 = 3$, it is the", r"coins.coin, draw 0, part \(b\).*1 \+ 1 = 3"),
        ("a[0] / (a[0]", "a[1] / (a[0]", r"draw 0, part \(b\): what `follows` from the true"),
        ("What is the", "<!-- given: a = ( -->\nWhat is the", r"part \(b\): a `given` note"),
    ],
    ids=["rare error", "false sum", "wrong route", "unread given"],
)
def test_no_command_succeeds_on_a_faulty_family(workspace, capsys, command, old, new, message):
    edit(old, new)
    assert re.search(message, refusal(capsys, *command))
    assert not Path("out").exists() and not SEEDS.exists()


def test_a_fault_that_only_one_students_draw_has_is_named_with_its_line():
    def family(draw):
        assert draw.number(1, 2) == 1
        return Problem("t", setting="s", parts=[Part("q", answer=1, solution="", hints=[])])

    terms = SimpleNamespace(seed="s", drop=[], points={})
    sheet = Sheet("week", terms, (Family("own.family", family),))
    assert len(sheet.chapter().exercises) == 1
    with pytest.raises(CourseError, match=r"own.family, as drawn .*: line \d+: AssertionError"):
        for student in range(50):
            sheet.problem(1, str(student))


def tried(solution="So.", rarely=()):
    """A family whose one part has this solution, and in 1 draw of 75 has the fields of `rarely`."""

    def family(draw):
        fields = {"answer": 1, "solution": solution, "hints": []}
        fields.update(rarely if draw.number(*range(75)) == 74 else ())
        return Problem("t", setting="s", parts=[Part("q", **fields)])

    return "\n".join(trial.try_families([Family("own.family", family)]))


@pytest.mark.parametrize(
    "solution",
    [
        "$$1 + 1 = 3$$",
        "$$(x + 1)^2 = x^2 + 1$$",
        "$$a/(a + b) = 3/(3 + 4) = 3/8$$",
        "So $a/(a + b) = 3/(3 + 4) = 3/8$.",
        "<!-- given: a = 3; b = 4 -->\n$$a/(a + b) = 3/8$$",
    ],
)
def test_a_false_step_is_refused(solution):
    with pytest.raises(CourseError, match=r"own.family, draw 0, part \(a\)"):
        tried(solution)


@pytest.mark.parametrize(
    "solution", ["$$a/(a + b) = 3/7$$", r"$$\log 2 = 0.69$$", r"$$\unheardof{x} = 2$$"]
)
def test_a_step_that_may_be_true_is_reported_and_not_called_false(solution):
    assert "Not checked, so read it yourself: own.family, draw 0, part (a)" in tried(solution)


@pytest.mark.parametrize(
    "solution",
    [
        "$$1 + 1 = 2$$",
        r"If $x > 0$, $2x = 4$ and $\log 2 = 0.69$.",
        "<!-- unchecked: a root -->\n$$x^2 = x$$",
    ],
)
def test_a_sound_solution_passes_in_silence(solution):
    assert "Not checked" not in tried(solution)


@pytest.mark.parametrize(
    ("rarely", "message"),
    [
        ({"answer": sp.S(1) / 0}, r"part \(a\): its answer has no value"),
        ({"solution": "<<lost>>"}, r"part \(a\): <<lost>> is not among"),
        ({"solution": "Here $$2 + 2 = 5$$"}, r"part \(a\), line 1"),
        ({"points": 3}, "same parts and points"),
    ],
)
def test_a_rare_fault_is_found_with_its_draw(rarely, message):
    with pytest.raises(CourseError, match=rf"own.family, draw [1-9]\d*\b.*{message}"):
        tried(rarely=rarely)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["exam/key-1.html", "w.seed.json", "w/results.json", "a.ipynb"])
def test_a_secret_in_a_chapters_folder_is_not_handed_out_with_it(workspace, capsys, name):
    write(workspace / "coins", {name: "secret"})
    assert f"coins/{name} would be handed out" in refusal(capsys, *ASSIGN)


@pytest.mark.slow
def test_a_chapter_is_handed_out_with_its_data_and_can_be_handed_out_again(workspace, capsys):
    write(workspace / "coins", {"data/tosses.csv": "H"})
    assert main(ASSIGN) == main(ASSIGN) == 0
    assert Path("out/coins/data/tosses.csv").exists()
    assert "inside a chapter" in refusal(capsys, *ASSIGN[:-1], "coins/out")


def seed_for_grading():
    return read_assignment_file(Path("week.toml"), installed(), "assign", may_draw=False).terms.seed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"), [("number(1, 2, 3", "number(2, 1, 3"), ("heads != tails", "heads > tails")]
)
def test_a_family_that_draws_differently_stops_grading_until_it_is_assigned_again(
    workspace, capsys, old, new
):
    assert main(ASSIGN) == 0
    first = seed_for_grading()
    edit("It is tossed", "We toss it")
    edit("heads / (heads + tails)", "tails / (heads + tails)")
    assert seed_for_grading() == first

    edit(old, new)
    with pytest.raises(CourseError, match="coins.coin no longer draws"):
        seed_for_grading()
    assert main(ASSIGN) == 0
    assert seed_for_grading() != first and "new seed" in capsys.readouterr().out


@pytest.mark.slow
def test_paper_says_so_when_a_family_has_come_to_draw_differently(workspace, capsys, monkeypatch):
    monkeypatch.setattr(trial, "N_DRAWS", 1)
    warned = []
    for old, new in [("", ""), ("It is tossed", "We toss it"), ("number(1, 2", "number(2, 1")]:
        edit(old, new)
        assert main(["paper", "week.toml", "--out", "out"]) == 0
        warned.append("not all as before" in capsys.readouterr().out)
    assert warned == [False, False, True]


@pytest.mark.slow
def test_a_seed_file_in_format_1_is_read_and_keeps_its_seeds_when_upgraded(workspace):
    kept = {"seed": "0123456789abcdef", "problems": ["coins"], "families": ["coins.coin"]}
    SEEDS.write_text(json.dumps({"format": 1, "assign": kept, "paper": kept}))
    assert seed_for_grading() == kept["seed"]
    assert main(ASSIGN) == 0
    now = json.loads(SEEDS.read_text())
    assert now["format"] == 3 and now["assign"]["fingerprints"]
    assert kept.items() <= now["assign"].items() and kept.items() <= now["paper"].items()


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("Find it.\nType $z_2$ as\n`z_2`, and not `0.5`. Be brief.", "Find it. Be brief."),
        ("Type the mean. Be brief.", "Type the mean. Be brief."),
        ("Type the mean of `x`.", "Type the mean of `x`."),
    ],
)
def test_a_paper_leaves_out_advice_on_typing_but_never_the_question(text, printed):
    assert on_paper(text) == printed
