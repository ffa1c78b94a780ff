"""written.csv and each written-NAME.csv: what people have typed, read as they saved it.

A row is known by its `key`, made from the student, the exercise and the answer. A spreadsheet may
mangle ids and text as it likes, and an answer that changes gets a new row beside its old one.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.formats import refuse_later_release
from vi_helpers.grading.digests import key_prefix, work_digest
from vi_helpers.grading.spreadsheet import Table, as_number, from_text, read_table

SHARED = "written.csv"
COLUMNS = ["student", "id", "exercise", "text", "max_points", "points", "comment", "note", "key"]
CHOICE, OVERRULES, VERSION = "vi_choice", "vi_overrules", "vi_format"  # only in a marker's file
FORMAT = 2  # of a marker's file. In version 1, a row overruled others only if it decided something
NEEDED = ("exercise", "points", "comment", "key")
OURS = ("student", "id", "exercise", "text", "max_points", "key", VERSION)
KEY = re.compile(r"k[0-9a-f]{12}-[0-9a-f]{8}")
NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
# Our part of a note is in brackets. The first release wrote its few notes bare.
OUR_NOTE = re.compile(
    r"\[vi-course: [^\]]*\]|not counted: this answer has changed, or was not in the latest run"
    r"|its written answer could not be found|the answer may be in the cell above"
    r"|the run never reached it|there is no check of it, and nothing named \w+"
    r"|\w+ is right at one point, but not where it was last checked or set"
    r"|\w+ is undefined when the cells run in order|its observation was garbled"
    r"|it calls [\w.]+, the helper that it should rebuild"
    r"|the answer has changed since it was marked|the checker could not tell whether it is right"
)
PREFIX_LENGTH = 13  # the length of a key's first half
Row = dict[str, str]


@dataclass(frozen=True)
class MarkerFile:
    """`typed` has the rows in which someone typed something, by key."""

    path: Path
    content: bytes
    table: Table
    header: list[str]
    typed: dict[str, Row]
    added: list[Row]  # rows of the person's own, such as a total

    @property
    def marker(self) -> str:
        return self.path.name if self.path.name == SHARED else self.path.stem.partition("-")[2]

    def holding(self, rows: Iterable[Row], table: Table | None = None) -> bytes:
        rows = [*rows, *self.added]
        header = list(dict.fromkeys([*self.header, *(name for row in rows for name in row)]))
        cells = ([row.get(name, "") for name in header] for row in rows)
        return (table or self.table).holding(header, cells).to_bytes()


def marker_file_paths(out: Path) -> list[Path]:
    return [out / SHARED, *sorted(out.glob("[Ww]ritten-*.csv"))]


def content_of(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def read_marker_file(path: Path, worth: Mapping[str, float]) -> MarkerFile:
    """`worth` has the most that each exercise can earn, for a row that has no `max_points`."""
    content = content_of(path)
    if not path.exists():
        return MarkerFile(path, content, Table(), COLUMNS, {}, [])
    table = read_table(content, path, lambda row: set(NEEDED) <= set(map(_title, row)))
    header, lines = _header(table, path), table.rows[1:]
    rows = {
        number: dict.fromkeys(header, "") | dict(zip(header, map(str.strip, line), strict=False))
        for number, line in enumerate(lines, start=len(table.above) + 2)
        if list(map(_title, line)) != list(map(_title, table.rows[0]))  # the header, repeated
    }
    typed: dict[str, Row] = {}
    added = []
    for number, row in rows.items():
        row["key"], row["note"] = row["key"].lower(), OUR_NOTE.sub("", row["note"]).strip()
        row["points"] = unicodedata.normalize("NFKC", row["points"])  # １．５ is 1.5
        if not KEY.fullmatch(row["key"]) and not re.search(r"\w\.\w", row["exercise"]):
            added += [row] if typed_cells(row) else []
        elif typed_cells(row):
            try:
                _validate(row, typed, worth)
            except CourseError as problem:
                raise CourseError(f"{path}, row {number}: {problem} Nothing was changed.") from None
            typed[row["key"]] = row
    _refuse_misplaced_keys(rows, path)
    return MarkerFile(path, content, table, header, typed, added)


def typed_cells(row: Row) -> Row:
    """A person's cells: points, the comment, their note, and any column that they added."""
    return {name: cell for name, cell in row.items() if cell and name not in OURS}


def as_points(cell: str, most: float) -> float:
    if not NUMBER.fullmatch(cell) or float(cell.replace(",", ".")) > most:
        raise CourseError(f"points is {cell!r}. Type a number from 0 to {as_number(most)}.")
    return float(cell.replace(",", "."))


def out_of(row: Row) -> float:
    """What the row's points were given out of, or 0 if it does not say."""
    return as_points(row["max_points"], math.inf) if NUMBER.fullmatch(row["max_points"]) else 0


def with_our_note(row: Row, note: str) -> Row:
    ours = f"[vi-course: {note.replace(']', ')')}]" if note else ""
    return row | {"note": f"{row.get('note', '')} {ours}".strip()}


def _title(cell: str) -> str:
    name = cell.strip().lower().replace(" ", "_")
    return name if name in [*COLUMNS, CHOICE, OVERRULES, VERSION] else cell


def _header(table: Table, path: Path) -> list[str]:
    """Distinct names for every column in the file, and then any of ours that it has lost."""
    titles = list(map(_title, table.rows[0]))
    for name in NEEDED:
        if titles.count(name) != 1:
            raise CourseError(f"{path} needs one column named {name!r}, in its header.")
    filled = [k + 1 for row in table.rows for k, cell in enumerate(row) if cell.strip()]
    titles = (titles + [""] * max(filled))[: max(filled)]
    header = [
        name if name and name not in titles[:k] else f"{name} (column {k + 1})".strip()
        for k, name in enumerate(titles)
    ]
    return header + [name for name in COLUMNS if name not in header]


def _validate(row: Row, earlier: dict[str, Row], worth: Mapping[str, float]) -> None:
    if not KEY.fullmatch(row["key"]):
        raise CourseError("its `key` is missing or altered. Restore it, or delete the row.")
    if NUMBER.fullmatch(row.get(VERSION, "")):
        refuse_later_release("it", as_points(row[VERSION], math.inf), FORMAT)
    if row["points"]:
        as_points(row["points"], out_of(row) or worth.get(row["exercise"], 0))
    if typed_cells(earlier.get(row["key"], row)) != typed_cells(row):
        raise CourseError("an earlier row marks the same answer differently. Delete one of them.")


def _refuse_misplaced_keys(rows: dict[int, Row], path: Path) -> None:
    """Sorting all but the `key` column leaves each row with the key of another."""
    prefixes = {row["key"][:PREFIX_LENGTH] for row in rows.values()}
    loose = {row["key"] for row in rows.values() if not row["key"].endswith(_work_in(row))}
    misplaced = [number for number, row in rows.items() if _has_anothers_key(row, prefixes, loose)]
    if any(typed_cells(rows[number]) for number in misplaced):
        numbers = ", ".join(map(str, misplaced[:20])) + (" and more" if misplaced[20:] else "")
        raise CourseError(
            f"{path}, rows {numbers}: each has the `key` of another row, as happens when that "
            "column is left out of a sort. Undo the sort, and save again. Nothing was changed."
        )


def _has_anothers_key(row: Row, prefixes: set[str], loose: set[str]) -> bool:
    """`loose` keys do not fit their own rows' text. A row that is merely mangled fits no other."""
    prefix, who = row["key"][:PREFIX_LENGTH], from_text(row["id"] or row["student"])
    spellings = [who.zfill(length) for length in range(len(who), 13)]  # 007 comes back as 7
    own = {key_prefix(each, row["exercise"]) for each in [who, *spellings]}
    if prefix not in own and own & prefixes:
        return True
    if not row["text"] or row["key"] not in loose or row.get(VERSION):
        return False
    if prefix in own:  # it may have the key of the same student's other answer
        return f"{prefix}-{_work_in(row)}" in loose
    work = _work_in(row)
    return any(key.endswith(work) for key in loose)


def _work_in(row: Row) -> str:
    return work_digest(from_text(row["text"]))
