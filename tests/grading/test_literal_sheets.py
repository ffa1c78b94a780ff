"""A sheet of problems whose answers are typed in full is read, and never run."""

import pytest
from assigning import SHEET, Week
from grading.deciding import outcome
from handing_in import edited, grade, rows, with_cells, without, write

from vi_helpers.grading.example_week import known_mistakes, right_answers, worked_sheet
from vi_helpers.grading.run.process import Worker
from vi_helpers.grading.run.sandbox import Sandbox
from vi_helpers.grading.score.sheet_reader import SheetReader

pytestmark = pytest.mark.slow


@pytest.fixture
def week(tmp_path):
    return Week(tmp_path, 'problems = ["mean_field.noisy_sum"]')


def work(week, student, *cells, **changes):
    """The cells go below the check of the last part, which is worth one point."""
    answers = right_answers(week.sheet, student) | changes
    sheet = worked_sheet(week.handed_out(SHEET), student, answers)
    return with_cells(*cells, after='check("problems.part_1e"', work=sheet)


def graded(week, sheets, out="out", *options):
    folder = write(week.file.parent / "class", {f"{k}.ipynb": v for k, v in sheets.items()})
    return grade(folder, week.file.parent / out, "--assignment", week.file, *options)


def test_with_no_sandbox_sheets_are_graded_and_none_of_their_code_runs(week, tmp_path, monkeypatch):
    monkeypatch.setattr(Sandbox, "why_unavailable", lambda self: "There is none.")
    monkeypatch.setattr(Worker, "run", None)
    leaves_a_file = f"open({str(tmp_path / 'ran')!r}, 'w')"
    sheets = {
        "plain": work(week, "1"),
        "scratch": work(week, "2", leaves_a_file, "print(part_1a)", "!vi-course check a"),
        "quoted": work(week, "3", part_1e=f"__import__('os').mkdir({str(tmp_path / 'ran')!r})"),
        "computed": work(week, "4", f"part_1e = {leaves_a_file}"),
        "timed": work(week, "5", "%time part_1e = 1"),
        "looped": work(week, "6", "for k in 'ab': check('problems.part_1' + k, 1)"),
    }
    marks = graded(week, sheets)
    assert {name: outcome(row) for name, row in marks.items()} == {
        "computed": ("review", "9"),
        "looped": ("review", "0"),
        "plain": ("graded", "10"),
        "quoted": ("review", "9"),
        "scratch": ("graded", "10"),
        "timed": ("review", "9"),
    }
    assert "part_1e: it is made by code" in marks["computed"]["notes"]
    assert not (tmp_path / "ran").exists()
    assert "without the sandbox" not in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.long
def test_reading_a_sheet_gives_what_running_it_does(bubblewrap, week, tmp_path, monkeypatch):
    def last(student):
        return right_answers(week.sheet, student)["part_1e"]

    inline = f'problem_1.check("(E)", r"{last("7")}")'
    sheets = {
        "mistakes": work(week, "1", **known_mistakes(week.sheet, "1")),
        "blank": week.handed_out(SHEET),
        "no_checks": without("check(", work=work(week, "3")),
        "second_thoughts": work(week, "4", "part_1e = '7'"),
        "below_its_check": work(week, "5", f"part_1e = r'{last('5')}'", part_1e="..."),
        "unclosed": edited('part_1b = r"', "part_1b = r", work(week, "6")),
        "inline": work(week, "7", inline, part_1e="7"),
        "containers": work(week, "8", "part_1b = (0.5, 'x')\npart_1e = -3\npart_1d = {1: 2}"),
        "stray_word": work(week, "10", f"answer\npart_1e = r'{last('10')}'", part_1e="..."),
        "computed": work(week, "9", f"part_1e = '' + r'{last('9')}'", part_1e="..."),
    }
    read = graded(week, sheets, "read")
    monkeypatch.setattr(SheetReader, "run", lambda self, cells: None)
    assert graded(week, sheets, "run") == read
    assert outcome(read["computed"]) == ("graded", "10") and read["unclosed"]["score"] == "7"
    assert rows(tmp_path / "read/written.csv") == rows(tmp_path / "run/written.csv")
    for name in sheets:
        pages = [tmp_path / out / "feedback" / f"{name}.html" for out in ("read", "run")]
        assert pages[0].read_bytes() == pages[1].read_bytes(), name


def test_text_that_takes_too_long_to_read_costs_only_its_own_part(week):
    slow = "x" + "\n" * 15_000 + "+ 1" + "!" * 40
    sheets = {"a": work(week, "1", f"part_1e = {slow!r}", part_1e="..."), "b": work(week, "2")}
    marks = graded(week, sheets, "out", "--timeout", 2)
    assert [outcome(row) for row in marks.values()] == [("review", "9"), ("graded", "10")]
