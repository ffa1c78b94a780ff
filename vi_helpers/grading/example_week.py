"""The second half of `vi-course example`: an assignment file, and a synthetic class that did it."""

import copy
import zipfile
from collections.abc import Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from vi_helpers.checking import tex
from vi_helpers.course.assignments.assignment_file import read_assignment_file
from vi_helpers.course.assignments.handout import assign
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.problems.sheet import Sheet
from vi_helpers.grading.example import (
    FULL_EXPLANATION,
    HALF_EXPLANATION,
    NOTEBOOK,
    RIGHT,
    filled_in,
)
from vi_helpers.grading.spreadsheet import Table

ASSIGNMENT = """title = "Week 3"
notebooks = ["03"]
drop = ["mean_field.gap"]
points = { "mean_field.sweep" = 3 }
problems = ["mean_field.noisy_sum"]  # drawn for each student
verdicts = false                     # until they are graded
"""


def right_answers(sheet: Sheet, student_id: str) -> dict[str, str]:
    """As a student might type them, by the name of each part's answer."""
    return {each.name: tex(each.answer) for each in sheet.formulas(student_id).values()}


def known_mistakes(sheet: Sheet, student_id: str) -> dict[str, str]:
    return {each.name: tex(each.mistakes[0].answer) for each in sheet.formulas(student_id).values()}


def worked_sheet(blank: NotebookNode, student_id: str, answers: Mapping[str, str]) -> NotebookNode:
    work = copy.deepcopy(blank)
    for cell in work.cells:
        name = cell.source.partition(" = ")[0]
        if name == "student_id":
            cell.source = f'student_id = "{student_id}"'
        elif name in answers:
            cell.source = f'{name} = r"{answers[name]}"'
    return work


def write_week(folder: Path, course: Catalogue) -> tuple[Path, Path, Path]:
    """The assignment file, the zip of submissions and the gradebook export."""
    file, handout = folder / "week3.toml", folder / "handout"
    folder.mkdir(parents=True)
    file.write_text(ASSIGNMENT, encoding="utf-8")
    assign(file, handout, course)
    sheet = read_assignment_file(file, course, "assign").course.sheet
    assert sheet

    slips = dict(list(known_mistakes(sheet, "202").items())[:2])
    work = {
        "all-right": ("201", right_answers(sheet, "201"), FULL_EXPLANATION),
        "two-slips": ("202", right_answers(sheet, "202") | slips, HALF_EXPLANATION),
        "classmates-answers": ("203", right_answers(sheet, "201"), RIGHT["explain"]),
        "mistyped-id": ("240", right_answers(sheet, "240"), RIGHT["explain"]),
    }
    submissions, gradebook = folder / "submissions.zip", folder / "gradebook.csv"
    rows = [["Student", "ID", "Section", "Week 3 (2)"], ["Points Possible", "", "", "26"]]
    with zipfile.ZipFile(submissions, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (kind, (typed_id, answers, explanation)) in enumerate(work.items(), start=201):
            lab, blank = (nbformat.read(handout / f"{n}.ipynb", 4) for n in (NOTEBOOK, sheet.name))
            files = {
                NOTEBOOK: filled_in(lab, RIGHT | {"explain": explanation}),
                sheet.name: worked_sheet(blank, typed_id, answers),
            }
            for name, notebook in files.items():
                path = f"synthetic-{kind}_{number}_9{number}_{name}.ipynb"
                archive.writestr(path, nbformat.writes(notebook))
            rows.append([f"Synthetic, {kind}", str(number), "Synthetic class", ""])
    gradebook.write_bytes(Table(rows).to_bytes())
    return file, submissions, gradebook
