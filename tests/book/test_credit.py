"""Homework with nothing installed: what a page showed is what `grade` gives."""

import json

import nbformat
import pytest
from axe import serious_faults
from handing_in import grade, rows
from playwright.sync_api import expect
from reader import (
    PATIENCE,
    box,
    checked,
    download,
    field,
    heading,
    open_file,
    press,
    total,
    verdict,
    without_python,
)

from vi_helpers.course.assignments.assignment_file import read_assignment_file
from vi_helpers.course.catalogue import installed

pytestmark = pytest.mark.book

SWEEP = """def sweep(means, mu, precision):
    means = np.array(means, dtype=float)
    for i, row in enumerate(precision):
        means[i] -= row @ (means - mu) / row[i]
\treturn means"""
ANSWERS = {
    "mean": "[0, 0, 0]",
    "variance": "1/3",
    "update_m1": r"\frac{x - m_2}{2}",
    "update_m2": "update_m2 = (x - m1) / 2",
    "compare": "a",
    "sweep": SWEEP,
    "gap": "log(4/3)/2",
    "derive_update": "log q_1(y_1) = log N(y_1; (x - m_2)/2, 1/2) + const",
}
ESSAY = "The log joint is quadratic in $y_1$, so its average is too."


@pytest.fixture
def term(checkout):
    return checkout / "tests" / "book" / "term"


def typed(answer):
    """A mark scheme's answer, as a student might type it."""
    return str(answer.tolist() if hasattr(answer, "tolist") else answer)


def show_problems(page, student_id):
    page.get_by_label("Your student id").fill(student_id)
    press(page, "Show my problems")
    box(page, "problems.part_1a").wait_for()


def marks_on(panel):
    cells = panel.locator("td:last-child").all_inner_texts()
    return [float(cell.split(" / ")[0]) for cell in cells if cell[0].isdigit()]


def test_a_chapter_and_a_sheet_earn_what_their_pages_showed(page, address, term, tmp_path):
    page.goto(f"{address}03_gaussian_mean_field.html")
    for name, text in ANSWERS.items():
        checked(page, f"mean_field.{name}", text)
    field(page, "mean_field.explain").fill(ESSAY)
    assert total(page.locator(".vi-points")) == (5, 13)
    alone = download(page.locator(".vi-points"), tmp_path / "alone")
    [row] = grade(alone, tmp_path / "plain", "--notebooks", "03").values()
    assert (row["status"], float(row["score"])) == ("unmarked", 5)
    assert [each["text"] for each in rows(tmp_path / "plain" / "written.csv")] == [ESSAY]

    page.goto(f"{address}assignment-week3.html")
    chapter, sheet = page.locator(".vi-points").first, page.locator(".vi-points").last
    expect(chapter).to_contain_text("3 of 19 checked points, with 8 not known")
    show_problems(page, " AB 123 ")
    press(chapter, "Check all my answers")
    expect(chapter.get_by_role("status")).to_contain_text("7 of 19", timeout=PATIENCE)

    drawn = read_assignment_file(term / "week3.toml", installed(), "assign").course.sheet
    first, second = (drawn.problem(number, "ab123").by_letter for number in (1, 2))
    slips = [mistake.answer for mistake in first["b"].mistakes]
    slip = next(each for each in slips if each[0] != first["b"].answer[0])  # in the mean
    carried_on = typed(first["c"].follows[0](b=slip))
    assert not heading(checked(page, "problems.part_1c", carried_on)).startswith("✓")
    checked(page, "problems.part_1b", typed(slip))
    expect(verdict(page, "problems.part_1c")).to_contain_text("✓ Follows", timeout=PATIENCE)
    assert heading(checked(page, "problems.part_2a", typed(second["a"].answer))) == "✓ Correct"
    page.get_by_text("Working for (a), in words").last.click()
    field(page, "working-part_2a").fill("I used $E[z] = m$.")
    assert not page.locator(".katex-error").count()
    assert serious_faults(page) == []

    earned = total(chapter)[0] + total(sheet)[0]
    files = [download(each, tmp_path / "class" / "ab123") for each in (chapter, sheet)]
    nbformat.validate(nbformat.read(files[1], as_version=4))
    out = tmp_path / "results"
    [row] = grade(tmp_path / "class", out, "--assignment", term / "week3.toml").values()
    assert (row["status"], float(row["score"])) == ("unmarked", earned)
    assert [float(row[key]) for key in drawn.part_ids] == marks_on(sheet)
    assert "I used" in "".join(each.read_text("utf-8") for each in out.glob("feedback/*.html"))

    shown = total(sheet)
    chapter.get_by_role("link", name="Exercise 16").click()
    expect(box(page, "mean_field.derive_update")).to_contain_text("Exercise 16 (5 points)")
    expect(box(page, "mean_field.derive_update")).to_be_in_viewport()
    assert total(page.locator(".vi-points")) == (7, 19)
    page.go_back()

    page.evaluate("localStorage.clear()")
    page.reload()
    assert "Restored 5 answers" in open_file(sheet, files[1])
    assert total(sheet) == shown
    expect(field(page, "working-part_2a")).to_have_value("I used $E[z] = m$.")
    without_python(page)
    page.reload()
    expect(verdict(page, "problems.part_1c")).to_contain_text("Follows from your (b)")


def test_withheld_verdicts_stay_withheld_and_working_is_graded(page, address, term, tmp_path):
    page.goto(f"{address}assignment-quiz.html")
    show_problems(page, "x9")
    drawn = read_assignment_file(term / "quiz.toml", installed(), "assign").course.sheet
    parts = drawn.problem(1, "x9").by_letter
    right = checked(page, "problems.part_1a", typed(parts["a"].answer))
    wrong = checked(page, "problems.part_1b", typed(parts["b"].mistakes[0].answer))
    assert heading(right) == heading(wrong) == "◆ Read, and not judged until it is graded"
    stored = json.dumps(page.evaluate("({...localStorage})"))
    assert "correct" not in stored and not page.get_by_text("Solution of").count()

    field(page, "working-part_1a").fill("First I took the average of each term.")
    file = download(page.locator(".vi-points"), tmp_path)
    grade(file, tmp_path / "out", "--assignment", term / "quiz.toml")
    [review] = rows(tmp_path / "out" / "written.csv")
    assert review["exercise"] == "problems.part_1a"

    page.get_by_label("Your student id").fill("x10")
    press(page, "Show my problems")  # it asks first, and is refused
    expect(page.get_by_label("Your student id")).to_have_value("x9")
