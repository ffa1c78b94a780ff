"""upload.csv: the rows of the instructor's export that have a finished score, with that filled in.

Whatever else an old export holds may be stale, and an import would put it back. On Canvas even an
empty cell erases a grade. So other students' rows and other assignments' columns are left out.
"""

from dataclasses import dataclass

from vi_helpers.grading.collect.gradebook import Gradebook, GradebookRow
from vi_helpers.grading.review.class_results import ClassResults
from vi_helpers.grading.spreadsheet import Table, as_number, plain
from vi_helpers.grading.store.results_json import Export

EXCUSED = ("ex", "excused", "exempt")
WHY_UNFINISHED = {"review": "needs review", "unmarked": "has written answers to mark"}


@dataclass(frozen=True)
class Upload:
    table: Table
    scores: dict[GradebookRow, float]
    notes: list[str]
    left_out: list[str]  # a line for each student who handed in, and whose score is not in it


def upload_of(class_results: ClassResults, export: Export) -> Upload:
    export.check()
    gradebook = export.gradebook
    scores: dict[GradebookRow, float] = {}
    left_out = []
    for result in class_results.students.values():
        if result.status != "graded" or result.score is None:
            left_out.append(f"{result.student} {WHY_UNFINISHED[result.status]}")
            continue
        if not result.rows:
            left_out.append(f"{result.student}, as you chose")
        for row in result.rows:
            if plain(row.cells[gradebook.column]) in EXCUSED:
                left_out.append(f"{row}, who stays excused")
            elif row in result.rows_left_out:
                left_out.append(f"{row}, who keeps their old score, as you chose")
            else:
                scores[row] = class_results.stored.scaled(result.score)
    notes = _notes_on_scale(gradebook, class_results.stored.points, export.raw)
    notes += gradebook.upload_notes(scores.values())
    return Upload(gradebook.filled_in(scores), scores, notes, left_out)


def _notes_on_scale(gradebook: Gradebook, points: float, raw: bool) -> list[str]:
    notes = []
    ours, theirs = as_number(points), as_number(gradebook.out_of)
    if not theirs:
        notes.append(
            f"The export gives its column no maximum. upload.csv has points out of {ours}."
        )
    elif theirs != ours and raw:
        notes.append(f"upload.csv has raw points out of {ours}, in a column out of {theirs}.")
    elif theirs != ours:
        notes.append(
            f"upload.csv is scaled from {ours} to the column's {theirs}. --raw keeps the points."
        )
    return notes
