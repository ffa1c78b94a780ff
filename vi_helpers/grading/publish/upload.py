"""upload.csv: the rows of the instructor's export that have a finished score, with that filled in.

Whatever else an old export holds may be stale, and an import would put it back. On Canvas even an
empty cell erases a grade. So other students' rows and other assignments' columns are left out.
"""

from dataclasses import dataclass, replace

from vi_helpers.grading.collect.gradebook import Gradebook, Listed
from vi_helpers.grading.mark.marking import Marking
from vi_helpers.grading.mark.stored import Export
from vi_helpers.grading.spreadsheet import Table, as_number, plain

EXCUSED = ("ex", "excused", "exempt")
# Recent Moodle passes over a grade of 0. It keeps five decimals, so it takes this and stores 0.
MOODLES_ZERO = "0.000001"
WHY_UNFINISHED = {"review": "needs review", "unmarked": "has written answers to mark"}


@dataclass(frozen=True)
class Upload:
    table: Table
    scores: dict[Listed, float]
    notes: list[str]
    left_out: list[str]  # a line for each student who handed in, and whose score is not in it


def upload_of(marking: Marking, export: Export) -> Upload:
    export.check()
    gradebook = export.gradebook
    scores: dict[Listed, float] = {}
    left_out = []
    for result in marking.results.values():
        if result.status != "graded" or result.score is None:
            left_out.append(f"{result.student} {WHY_UNFINISHED[result.status]}")
            continue
        if not result.rows:
            left_out.append(f"{result.student}, as you chose")
        for row in result.rows:
            if plain(row.cells[gradebook.column]) in EXCUSED:
                left_out.append(f"{row}, who stays excused")
            elif row in result.left_alone:
                left_out.append(f"{row}, who keeps their old score, as you chose")
            else:
                scores[row] = marking.stored.scaled(result.score)
    notes = _notes(gradebook, marking.stored.points, export.raw)
    if gradebook.platform == "moodle":
        notes += _notes_on_moodle(scores)
    return Upload(_filled_in(gradebook, scores), scores, notes, left_out)


def _filled_in(gradebook: Gradebook, scores: dict[Listed, float]) -> Table:
    rows = [gradebook.table.rows[0], *gradebook.heading_rows]
    for row in filter(scores.__contains__, gradebook.students):
        is_moodles_zero = gradebook.platform == "moodle" and not scores[row]
        number = MOODLES_ZERO if is_moodles_zero else as_number(scores[row])
        cells = list(row.cells)
        cells[gradebook.column] = number.replace(".", gradebook.decimal_mark)
        rows.append(cells)
    columns = _columns_kept(gradebook)
    return replace(gradebook.table, rows=[[row[k] for k in columns] for row in rows])


def _columns_kept(gradebook: Gradebook) -> list[int]:
    """Moodle refuses a worksheet that lacks "Last modified (grade)", in whatever language."""
    header = gradebook.header
    dates = [k for k, name in enumerate(header) if name.endswith(")")]
    of_the_grade = [k for k in dates if header[k].endswith(f"({header[gradebook.column]})")]
    needed = (of_the_grade or dates) if gradebook.platform == "moodle" else []
    return sorted({*gradebook.who_columns, gradebook.column, *needed})


def _notes(gradebook: Gradebook, points: float, raw: bool) -> list[str]:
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


def _notes_on_moodle(scores: dict[Listed, float]) -> list[str]:
    notes = ["To import a second time, tick Moodle's box that allows updating newer records."]
    if 0 in scores.values():
        notes.append(
            f"A score of 0 is written {MOODLES_ZERO}, or Moodle might skip it. It stores 0."
        )
    return notes
