"""written.csv: the answers that the instructor marks, and the marks typed beside them.

A row is known by its `key`, made from the student, the exercise and the answer. A spreadsheet may
mangle ids and text as it likes, and an answer that changes gets a new row beside its old one.
"""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from vi_helpers.checking import CourseError, Exercise, Written
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.grading.collect.platforms import Student
from vi_helpers.grading.mark.judging import Mark
from vi_helpers.grading.mark.results import Result
from vi_helpers.grading.spreadsheet import Table, as_number, new_table, read_table

COLUMNS = ["student", "id", "exercise", "text", "max_points", "points", "comment", "note", "key"]
KEPT = "not counted: this answer has changed, or was not in the latest run"
NUMBER = r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
Row = dict[str, str]


def read_marks(path: Path, course: Catalogue) -> dict[str, Row]:
    """The rows in which the instructor typed something, by key."""
    if not path.exists():
        return {}
    header, *lines = read_table(path).rows
    header = [name.strip().lower() if name.strip().lower() in COLUMNS else name for name in header]
    for name in ("exercise", "points", "comment", "key"):
        if header.count(name) != 1:
            raise CourseError(f"{path} needs one column named {name!r}, in its first row.")
    header = [
        name if name and name not in header[:k] else f"{name} (column {k + 1})".strip()
        for k, name in enumerate(header + [""] * (max(map(len, lines), default=0) - len(header)))
    ]
    typed: dict[str, Row] = {}
    for number, line in enumerate(lines, start=2):
        row = dict.fromkeys(COLUMNS, "")
        row |= {
            name: cell.strip() for name, cell in zip(header, line, strict=False) if cell.strip()
        }
        if _typed(row):
            try:
                _validate(row, typed, course)
            except CourseError as problem:
                raise CourseError(f"{path}, row {number}: {problem} Nothing was changed.") from None
            typed[row["key"]] = row
    return typed


def _typed(row: Row) -> Row:
    """The instructor's cells: points, the comment, and any column that they added."""
    theirs = (name for name in row if name in ("points", "comment") or name not in COLUMNS)
    return {name: row[name] for name in theirs if row[name]}


def _validate(row: Row, earlier: dict[str, Row], course: Catalogue) -> None:
    row["key"] = row["key"].lower()
    if not re.fullmatch(r"k[0-9a-f]{12}-[0-9a-f]{8}", row["key"]):
        raise CourseError("its `key` is missing or altered. Restore it, or delete the row.")
    if row["points"]:
        most = course.exercise(row["exercise"]).points
        row["points"] = row["points"].replace(",", ".")
        if not re.fullmatch(NUMBER, row["points"]) or float(row["points"]) > most:
            raise CourseError(f"points is {row['points']!r}. Type a number from 0 to {most}.")
    if _typed(earlier.get(row["key"], row)) != _typed(row):
        raise CourseError("an earlier row marks the same answer differently. Delete one of them.")


def merge(results: list[Result], exercises: dict[str, Exercise], typed: dict[str, Row]) -> Table:
    """Puts the typed marks into `results`, and returns the new file, one exercise at a time."""
    marked_before = {key.partition("-")[0] for key, row in typed.items() if row["points"]}
    rows, left = [], dict(typed)
    for name, exercise in exercises.items():
        for result in results:
            mark = result.marks.get(name)
            if mark is None or mark.status == "missing":
                continue
            place = f"k{_digest(result.student.key + ' ' + name)[:12]}"
            key = f"{place}-{_digest(' '.join(mark.answer.split()))[:8]}"
            if place in marked_before and key not in typed and isinstance(exercise, Written):
                mark = replace(mark, doubt="the answer has changed since it was marked")
            if isinstance(exercise, Written) or mark.doubt or key in typed:
                rows.append(_new_row(result.student, name, exercise, mark, key))
                rows[-1] |= _typed(left.pop(key, {}))
                result.marks[name] = _with_typed(mark, rows[-1])
    rows += [row | {"note": KEPT} for row in left.values()]
    header = list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))
    return new_table(header, ([row.get(name, "") for name in header] for row in rows))


def _new_row(student: Student, name: str, exercise: Exercise, mark: Mark, key: str) -> Row:
    return {
        "student": student.name,
        "id": student.id,
        "exercise": name,
        "text": mark.answer,
        "max_points": as_number(exercise.points),
        "points": "",
        "comment": "",
        "note": mark.doubt,
        "key": key,
    }


def _with_typed(mark: Mark, row: Row) -> Mark:
    mark = replace(mark, comment=re.sub(r"^'(?=[=+\-@])", "", row["comment"]))
    return replace(mark, points=float(row["points"]), doubt="") if row["points"] else mark


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
