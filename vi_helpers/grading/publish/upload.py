"""upload.csv: the rows of the instructor's export that have a final score, with that filled in.

Whatever else an old export holds may be stale, and an import would put it back. On Canvas even an
empty cell erases a grade. So other students' rows and other assignments' columns are left out.
"""

from dataclasses import dataclass, replace

from vi_helpers.grading.collect.gradebook import Gradebook, Listed
from vi_helpers.grading.mark.marking import Marking
from vi_helpers.grading.spreadsheet import Table, as_number, plain

EXCUSED = ("ex", "excused", "exempt")


@dataclass(frozen=True)
class Upload:
    table: Table
    notes: list[str]
    left_out: list[str]  # a line for each student who handed in, and whose score is not in it


def upload_of(marking: Marking, gradebook: Gradebook, raw: bool) -> Upload:
    points, out_of = marking.stored.points, gradebook.out_of
    scale = out_of / points if out_of and points and not raw else 1
    cells: dict[Listed, str] = {}
    left_out = []
    for result in marking.results.values():
        if result.reviews or result.score is None:
            left_out.append(f"{result.student} needs review")
            continue
        if not result.rows:
            left_out.append(f"{result.student} is nobody in the gradebook, as you chose")
        for row in result.rows:
            cells[row] = as_number(round(result.score * scale, 2)).replace(
                ".", gradebook.decimal_mark
            )
            if plain(row.cells[gradebook.column]) in EXCUSED:
                cells[row] = row.cells[gradebook.column]
                left_out.append(f"the score of {row}, who stays excused")

    rows = [gradebook.table.rows[0], *gradebook.heading_rows]
    for row in filter(cells.__contains__, gradebook.students):
        rows.append(
            [*row.cells[: gradebook.column], cells[row], *row.cells[gradebook.column + 1 :]]
        )
    columns = _columns_kept(gradebook)
    table = replace(gradebook.table, rows=[[row[k] for k in columns] for row in rows])
    return Upload(table, _notes(gradebook, points, raw), left_out)


def _columns_kept(gradebook: Gradebook) -> list[int]:
    """Moodle refuses a worksheet that lacks "Last modified (grade)", in whatever language."""
    dates = [k for k, name in enumerate(gradebook.header) if name.endswith(")")]
    needed = dates if gradebook.platform == "moodle" else []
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
    if not gradebook.takes_points:
        notes.append(
            "That column does not show points. Make it do so before you import upload.csv."
        )
    return notes
