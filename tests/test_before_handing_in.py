"""`progress` and `vi-course check` tell a student what `vi-course grade` will make of a file."""

import re
import shutil

import pytest
from handing_in import LABEL, edited, grade, notebook, position, with_cells, without, write, zipped
from nbformat.v4 import new_notebook, new_output

from vi_helpers import check, progress
from vi_helpers.checking import Verdict
from vi_helpers.cli import main
from vi_helpers.course.catalogue import Catalogue, installed
from vi_helpers.course.session.attempts import attempts
from vi_helpers.course.session.progress_table import progress_table
from vi_helpers.grading.preview import preview

EXTRAS = """
from vi_helpers.checking import Checked, Formula, Written
from vi_helpers.checking.kinds.exercise import Unusable

class Unreadable(Checked):
    def _observe(self, answer, seed):
        raise Unusable("Line 2 could not be read.", "unchecked")

    def _judge(self, seen, seed): ...

EXERCISES += [
    Unreadable("proof", hints=[]),
    Unreadable("extra_proof", hints=[], optional=True),
    Formula("extra", answer=9, hints=[], optional=True),
    Formula("newer", answer=9, hints=[], optional=True),
    Written("newer_essay", hints=[], optional=True),
]
"""


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Saves a notebook as the one that is running, in a kernel that has checked nothing."""
    path = tmp_path / "work" / "mine.ipynb"
    monkeypatch.setenv("JPY_SESSION_NAME", str(path))
    attempts.clear()
    yield lambda work: write(path.parent, {path.name: work}) / path.name
    attempts.clear()


@pytest.fixture
def extended(tmp_path):
    """The course, with more exercises in notebook 03."""
    folder = shutil.copytree(installed().folders["mean_field"], tmp_path / "mean_field")
    with (folder / "exercises.py").open("a") as scheme:
        scheme.write(EXTRAS)
    return Catalogue({"mean_field": folder}, installed().notebooks)


def with_extras():
    answers = {"proof": '"a = b"', "extra_proof": '"a = b"', "extra": "9"}
    cells = [f'{name} = {v}\ncheck("mean_field.{name}", {name})' for name, v in answers.items()]
    return with_cells(*cells, after='check("mean_field.gap"')


def table():
    return repr(progress("mean_field"))


def report(path, course=None, **options):
    return "\n".join(preview(path, course or installed(), **options))


def entry(text, name):
    """An exercise's row, with the lines indented under it, and with single spaces."""
    return " ".join(re.search(rf"mean_field\.{name} (.*(\n {{6}}.*)*)", text)[1].split())


def test_after_a_restart_the_table_counts_the_saved_verdicts_that_still_stand(save):
    work = without('check("mean_field.gap"', work=notebook(update_m2="update_m2 = ..."))
    for name, verdict, answer_run in [
        ("mean", "✓ Correct", 1),
        ("log_q1", "✗ Not yet", 1),
        ("update_m1", "✓ Correct", 3),
    ]:
        place = position(work, f'check("mean_field.{name}"')
        work.cells[place].outputs = [new_output("execute_result", {"text/plain": f"{verdict}: 0"})]
        work.cells[place - 1].execution_count, work.cells[place].execution_count = answer_run, 2
    save(work)
    check("mean_field.variance", 0.5)
    check("mean_field.compare", ...)
    assert table().startswith("2 of 13 checked points so far, with 8 not known")
    assert entry(table(), "mean") == "✓ Correct, when last checked 1 / 1"
    assert entry(table(), "log_q1") == "✗ Not yet, when last checked 0 / 1"
    assert entry(table(), "update_m1") == "… Not checked since you last set it – / 1"
    assert entry(table(), "update_m2") == "○ Not attempted 0 / 1"
    assert entry(table(), "covariance") == "… Not checked since the restart – / 1"
    assert entry(table(), "compare") == "○ Not attempted 0 / 1"
    assert entry(table(), "gap") == "! No check of it in the saved file – / 1"
    assert "Run ▸ Run All Cells" in table() and '`check("mean_field.gap", gap)`' in table()


WRITTEN = {
    "below": (notebook(explain=f"{LABEL}\n\nBecause."), "Saved: “Because.”", "Found: Because."),
    "no space": (notebook(explain=f"{LABEL}Because."), "Saved: “Because.”", "Found: Because."),
    "before": (notebook(explain=f"Because.\n{LABEL}"), "Saved: “Because.”", "Found: Because."),
    "empty": (notebook(explain=LABEL), "Empty in the saved file 0 / 2", "Not attempted 0 / 2"),
    "a hint after": (
        with_cells('hint("mean_field.explain")', after=LABEL, work=notebook(explain=LABEL)),
        "Empty in the saved file 0 / 2",
        "Not attempted 0 / 2",
    ),
    "reworded prose after": (
        edited("### Watch the factors become Gaussian", "### See it", notebook(explain=LABEL)),
        "Empty in the saved file 0 / 2",
        "Not attempted 0 / 2",
    ),
    "nbgrader's words": (
        notebook(explain=f"{LABEL}\n\nYOUR ANSWER HERE"),
        "Empty in the saved file 0 / 2",
        "Not attempted 0 / 2",
    ),
    "no label": (notebook(explain="Because."), "Not found", f"Put `{LABEL}` on a line"),
    "cell above": (
        with_cells("Because.", after="Find each part", work=notebook(explain=LABEL), markdown=True),
        "May be in the cell above",
        "Move your written answer",
    ),
}


@pytest.mark.parametrize(("work", "in_table", "in_report"), WRITTEN.values(), ids=WRITTEN)
def test_the_table_says_whether_a_written_answer_is_found(save, work, in_table, in_report):
    save(work)
    assert in_table in entry(table(), "explain")


@pytest.mark.long
@pytest.mark.parametrize(("work", "in_table", "in_report"), WRITTEN.values(), ids=WRITTEN)
def test_the_report_says_whether_a_written_answer_is_found(save, work, in_table, in_report):
    assert in_report in entry(report(save(work)), "explain")


def test_the_table_follows_the_file_and_admits_when_it_cannot(save):
    save(notebook(explain=LABEL))
    assert "Empty" in entry(table(), "explain")
    path = save(notebook(explain=f"{LABEL} <img src=x>"))
    assert "&lt;img src=x&gt;" in progress("mean_field")._repr_html_()
    assert "mine.ipynb is not 00_start_here" in repr(progress("start"))
    save("{")
    assert "cut short" in table() and "not read here" in entry(table(), "explain")
    path.unlink()
    assert "If you have renamed or moved it, restart the kernel" in table()


def test_outside_jupyterlab_the_table_reads_no_file_and_names_the_plain_command(save, monkeypatch):
    monkeypatch.delenv("JPY_SESSION_NAME")
    monkeypatch.setenv("PATH", "")
    assert "`vi-course check NOTEBOOK`" in table() and "not read here" in table()
    assert table().startswith("None of the 13 checked points is known yet")


@pytest.mark.slow
def test_the_report_gives_the_graders_marks_with_the_reasons_and_writes_nothing(save, tmp_path):
    work = notebook(
        variance="variance = 2 / 3",
        log_q1="log_q1 = -(x - m2)^2 / 2",
        update_m1="m1 = (x - m2)/2\nupdate_m1 = m1",
        fixed_point="fixed_point = x / three",
        gap="gap = ...\nopen('made', 'w').close()",
    )
    path = save(with_cells("three = 3", after="progress(", work=work))
    before = path.read_bytes()
    text = report(path)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == before
    assert "TypeError" in entry(text, "log_q1") and "`^` is not a power" in entry(text, "log_q1")
    assert "`m1` is no longer a symbol" in entry(text, "update_m2")
    assert re.match(r"\? For review.*Make `three` above", entry(text, "fixed_point"))
    assert "Total so far: 8 of 15" in text and "for review can add up to 2" in text

    [graded] = grade(path, tmp_path / "out").values()
    assert graded["score"] == "8"
    for key in installed().chapter("mean_field").required:
        points = re.search(r"(\S+) / \d", entry(text, key.partition(".")[2]))[1]
        assert points == (graded[key] or "–")


@pytest.mark.long
def test_a_cell_that_hangs_is_named_and_the_rest_is_scored(save):
    text = report(save(edited("gap = ", "while True: pass\ngap = ")), timeout=5)
    assert "cell 55 was left out" in text and "12 of 15" in text


@pytest.mark.long
def test_the_report_counts_no_optional_answer_and_leaves_an_unchecked_one_open(save, extended):
    text = report(save(with_extras()), extended)
    assert entry(text, "proof").startswith("? For review – / 1 Line 2 could not be read.")
    assert entry(text, "extra_proof") == "? Could not be checked optional Line 2 could not be read."
    assert entry(text, "extra") == "✓ Correct optional"
    assert entry(text, "newer") == entry(text, "newer_essay") == "○ Not found in this file optional"
    assert "Total so far: 13 of 16" in text and "for review can add up to 1," in text


def test_the_table_counts_no_optional_answer_and_leaves_an_unchecked_one_open(save, extended):
    save(with_extras())
    chapter = extended.chapter("mean_field")
    for key in chapter.exercises.keys() - {"mean_field.newer"}:
        right = Verdict("correct", "", points=chapter.exercises[key].points)
        attempts[key].verdict = Verdict("unchecked", "") if "proof" in key else right
    text = repr(progress_table(chapter, extended))
    assert text.startswith("13 of 14 checked points so far, with 1 not known")
    assert entry(text, "proof") == "? Could not be checked – / 1"
    assert entry(text, "extra") == "✓ Correct optional"
    assert entry(text, "newer") == entry(text, "newer_essay") == "○ Not in the saved file optional"
    assert "your instructor will judge it" in text and "Run All" not in text


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("a.ipynb", '{"cells": [', "cut short"),
        ("a.pdf", "%PDF-1.4", "it is a PDF"),
        ("a.txt", "notes", "not a notebook"),
        ("a.zip", zipped({"a.ipynb": notebook()}), "it is a zip"),
        ("a.ipynb", new_notebook(), "none of the course's exercises"),
    ],
    ids=["damaged", "pdf", "text", "zip", "another notebook"],
)
def test_a_file_that_cannot_be_graded_is_refused_with_why(tmp_path, capsys, name, content, why):
    assert main(["check", str(write(tmp_path, {name: content}) / name)]) == 1
    assert why in capsys.readouterr().err


def test_a_partial_name_gets_a_suggestion_and_a_folder_is_refused(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"my-course/03_mine.ipynb": notebook()}))
    assert main(["check", "03"]) == main(["check", "my-course"]) == 1
    assert re.search(r"Did you mean my-course.03_mine.ipynb.*folder", capsys.readouterr().err, re.S)
