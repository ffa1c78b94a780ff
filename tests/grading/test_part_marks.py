"""Follow-through and working on a problem sheet: in the notebook, in `check`, and in `grade`."""

import base64
import re

import nbformat
import pytest
import sympy as sp
from assigning import SHEET, Week
from grading.deciding import decide, outcome
from handing_in import grade, photo, position, with_cells, write
from nbclient import NotebookClient

from vi_helpers.cli import main
from vi_helpers.grading.example_week import carried_on, right_answers, worked_sheet

pytestmark = pytest.mark.slow
PROBLEM = 'problems = ["mean_field.noisy_sum"]\n'
WRONG = {"part_1d": "[[71, 72], [72, 73]]"}
WORDS = "I take the Schur complement of the last entry."


@pytest.fixture
def week(tmp_path):
    return Week(tmp_path, PROBLEM)


def work(week, student="1", **changes):
    answers = right_answers(week.sheet, student) | changes
    return worked_sheet(week.handed_out(SHEET), student, answers)


def slipped(week, student="1"):
    """The variance of x is 1 too large, and (c), (d) and (e) are worked from that."""
    true = week.sheet.problem(1, student).by_letter["a"].answer
    return work(week, student, **carried_on(week.sheet, student, "a", true + sp.diag(0, 0, 1)))


def with_words(sheet, text, after):
    return with_cells(text, after=after, work=sheet, markdown=True)


def graded(week, **sheets):
    folder = write(week.file.parent / "class", {f"{k}.ipynb": v for k, v in sheets.items()})
    return grade(folder, week.file.parent / "out", "--assignment", week.file)


def feedback(week, name):
    return (week.file.parent / "out" / "feedback" / f"{name}.html").read_text("utf-8")


def in_review(row):
    return re.findall(r"problems\.part_1(\w):", row["notes"])


def test_the_notebook_the_check_and_the_grader_give_the_same_points(week, tmp_path, capsys):
    sheet = slipped(week)
    put_right = f'part_1a = r"{right_answers(week.sheet, "1")["part_1a"]}"'
    later = [put_right, 'check("problems.part_1a", part_1a)', 'progress("problems")']
    run = nbformat.v4.new_notebook(cells=[*sheet.cells, *map(nbformat.v4.new_code_cell, later)])
    NotebookClient(run, timeout=120).execute()
    shown = [
        cell.outputs[-1].data["text/plain"] for cell in run.cells if "progress(" in cell.source
    ]
    [row] = graded(week, ada=sheet).values()
    assert row["status"] == "graded" and 9 <= float(row["score"]) < 10
    assert shown[0].startswith(f"{row['score']} of 10") and "Follows from your (a)" in shown[0]
    assert shown[1].startswith("8 of 10")  # (d) no longer follows, and (e) still does from (d)
    assert main(["check", str(tmp_path / "class" / "ada.ipynb")]) == 0
    assert f"Total: {row['score']} of 10" in capsys.readouterr().out
    assert "This follows from your (a)" in feedback(week, "ada")


def test_a_part_that_is_dropped_after_the_deadline_is_still_followed_from(week):
    sheet = slipped(week)
    week.edit(PROBLEM, f'{PROBLEM}drop = ["problems.part_1a"]')
    assert outcome(graded(week, ada=sheet)["ada"]) == ("graded", "8")


def test_answers_that_code_makes_are_followed_from_too(week):
    sheet = slipped(week)
    sheet.cells[position(sheet, "part_1a = ")].source += ".strip()"
    marks = graded(week, ada=sheet, bo=slipped(week, "1"))
    assert marks["ada"]["score"] == marks["bo"]["score"] and marks["ada"]["problems.part_1d"] == "2"


def test_another_draws_answers_are_not_taken_for_follow_through_unseen(week):
    copied = {  # for weights of 2 and 3, the variances 5 and 6, and noise of variance 1
        "part_1a": "[[5, 0, 10], [0, 6, 18], [10, 18, 75]]",
        "part_1b": "(10 (x - 3 m_2)/21, 5/21)",
        "part_1c": "(2x/15, 6x/25)",
        "part_1d": "[[11/3, -12/5], [-12/5, 42/25]]",
        "part_1e": "5/77",
    }
    only_a_and_d = copied | {"part_1b": "...", "part_1c": "...", "part_1e": "..."}
    for row in graded(week, ada=work(week, **copied), bo=work(week, "2", **only_a_and_d)).values():
        assert "no answer fits" in row["notes"] and "d" in in_review(row)


def test_words_beside_a_wrong_part_reach_a_marker_and_the_feedback(week):
    below_c, below_a = 'check("problems.part_1c"', 'check("problems.part_1a"'
    marks = graded(
        week,
        above=with_words(work(week, "1", **WRONG), WORDS, below_c),
        below=with_words(work(week, "2", **WRONG), WORDS, 'check("problems.part_1d"'),
        named=with_words(work(week, "3", **WRONG), f"(d) {WORDS}", below_a),
        at_the_end=with_words(work(week, "4", **WRONG), WORDS, "progress("),
        comment=with_cells(f"# {WORDS}", after=below_c, work=work(week, "5", **WRONG)),
        only_words=with_words(work(week, "6", part_1d="..."), WORDS, below_c),
        right=with_words(work(week, "7"), WORDS, below_c),
        far_away=with_words(work(week, "8", **WRONG), WORDS, below_a),
        a_name=with_words(work(week, "9", **WRONG), "Ada Lovelace", "import sympy"),
    )
    unseen = {name for name, row in marks.items() if in_review(row) != ["d"]}
    assert unseen == {"right", "far_away", "a_name"}
    assert all(marks[name]["status"] == "graded" for name in unseen)
    marks = decide(week.file.parent / "out", "above", "problems.part_1d", 1.5, comment="A slip.")
    assert outcome(marks["above"]) == ("graded", "9.5") and WORDS in feedback(week, "above")


def test_new_working_is_marked_anew_and_stays_text(week):
    def handed_in(words):
        return graded(week, ada=with_words(work(week, **WRONG), words, "part_1c = "))["ada"]

    handed_in(f"(d) {WORDS}")
    decide(week.file.parent / "out", "ada", "problems.part_1d", 1)
    assert outcome(handed_in(f"(d) {WORDS}")) == ("graded", "9")
    assert handed_in("(d) <script>alert(1)</script>")["status"] == "review"
    assert "<script>alert" not in feedback(week, "ada")


def test_a_photo_of_working_is_shown_and_one_in_a_file_is_pointed_to(week):
    sheet = with_words(work(week, **WRONG), "![](attachment:a.jpg)", "problem_1 = ")
    bundle = {"image/jpeg": base64.b64encode(photo()).decode()}
    sheet.cells[position(sheet, "attachment:")].attachments = {"a.jpg": bundle}
    write(
        week.file.parent / "class" / "bo", {"b.ipynb": work(week, "2", **WRONG), "b.jpg": photo()}
    )
    marks = graded(week, ada=sheet)
    assert in_review(marks["ada"]) == in_review(marks["bo"]) == ["d"]
    assert "data:image/jpeg" in feedback(week, "ada") and "b.jpg" in marks["bo"]["notes"]


def test_where_working_is_asked_for_a_bare_answer_earns_a_fifth(tmp_path):
    week = Week(tmp_path, f"{PROBLEM}working = true")
    in_words = work(week, "2")
    in_words.cells[position(in_words, "Working for (d)")].source += f"\n\n{WORDS}"
    marks = graded(week, bare=work(week), in_words=in_words)
    assert outcome(marks["bare"]) == ("graded", "2")
    assert in_review(marks["in_words"]) == ["d"]
    assert "asks for working" in feedback(week, "bare")


def test_nobody_loses_marks_unseen_for_working_that_their_sheet_did_not_ask_for(week):
    sheet = work(week)
    week.edit(PROBLEM, f"{PROBLEM}working = true")
    [row] = graded(week, ada=sheet).values()
    assert in_review(row) == list("abcde") and "does not ask for any" in row["notes"]


def test_withheld_verdicts_do_not_leak_through_the_need_for_working(tmp_path, capsys):
    week = Week(tmp_path, f"{PROBLEM}working = true\nverdicts = false")
    chain = f"2 ({right_answers(week.sheet, '1')['part_1e']})/2 + 3 - 3 = 1 + 1"
    write(tmp_path, {"ada.ipynb": work(week, **WRONG, part_1e=chain)})
    capsys.readouterr()
    assert main(["check", str(tmp_path / "ada.ipynb")]) == 0
    assert capsys.readouterr().out.count("Read as") == 5


def test_each_students_own_solution_is_in_their_feedback_only_if_asked_for(week):
    sheet, words = work(week, **WRONG), "Apply the conditioning formula"
    graded(week, ada=sheet)
    assert words not in feedback(week, "ada")
    week.edit(PROBLEM, f"{PROBLEM}solutions = true")
    graded(week, ada=sheet)
    spread = week.sheet.problem(1, "1").values["spread"]
    assert words in feedback(week, "ada") and rf"\frac{{1}}{{{spread}}}" in feedback(week, "ada")
    week.assign()
    assert "solutions" not in nbformat.writes(week.handed_out(SHEET))
