"""A platform's export: who is in the class, which column is ours, and what it is out of.

This is what all exports have in common. Each adapter in platforms/ has a subclass for its own.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import ClassVar

from vi_helpers.grading.spreadsheet import Table, as_number, plain

NAME_COLUMN = re.compile(
    r"student|(last|first|full|sur|given|family|vollständiger)? ?name"
    r"|(nom|nombre|nome)( complet| completo| de famille)?"
)
# As in Blackboard's "[Total Pts: 30 Score] |1234". Its export may be in any language.
MAXIMUM_IN_TITLE = re.compile(r"\[[^\[\]\d]*(\d[\d.,]*) *([^\[\]]*)\] *\|")
WHOLE = r"\d+(?:[., ]\d{3})*"
DECIMAL = re.compile(rf"{WHOLE}(?P<mark>[.,])(?P<fraction>\d+)")
EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # its mark may be decimal, or separate thousands
SCIENTIFIC = re.compile(r"\d+(\.\d*)?e[+-]?\d+")


@dataclass(frozen=True)
class GradebookRow:
    """A student's row. `key` stays the same from one export to the next."""

    cells: tuple[str, ...]
    key: str
    name: str

    def __str__(self) -> str:
        return f"{self.name} ({self.key})" if self.name not in ("", self.key) else self.key


@dataclass(frozen=True)
class Gradebook:
    table: Table
    column: int  # the one for our scores

    who_titles: ClassVar[str]  # a pattern for the titles of the columns that say who a student is
    # The column that every student has filled in, with work or without. Other rows are headings.
    # If files carry another id than this one, override the platform's `ids_of_row`.
    id_title: ClassVar[str | None] = None
    separates_thousands: ClassVar[bool] = False

    @staticmethod
    def recognises(header: list[str], title: str) -> bool:
        """Whether this is the platform's own export. `title` is our column's. All is lower case."""
        raise NotImplementedError

    @cached_property
    def header(self) -> list[str]:
        return [plain(name) for name in self.table.rows[0]]

    @property
    def title(self) -> str:
        return self.header[self.column]

    # Who is in the class

    @classmethod
    def id_column_in(cls, header: list[str]) -> int | None:
        return header.index(cls.id_title) if cls.id_title in header else None

    @cached_property
    def who_columns(self) -> list[int]:
        titled = {k for k, name in enumerate(self.header) if re.fullmatch(self.who_titles, name)}
        return sorted(titled - {self.column})

    def who_cells(self, row: Sequence[str]) -> list[str]:
        return [row[k].strip() for k in self.who_columns]

    @cached_property
    def name_columns(self) -> list[int]:
        """With the first name first."""
        columns = [k for k, name in enumerate(self.header) if NAME_COLUMN.fullmatch(name)]
        return sorted(columns, key=lambda k: not self.header[k].startswith(("first", "given")))

    @cached_property
    def heading_rows(self) -> list[list[str]]:
        """Those above the students, such as Canvas's "Points Possible". They have no id."""
        id_column = self.id_column_in(self.header)
        if id_column is None:
            return [row for row in self._rows[:1] if "points possible" in map(plain, row)]
        return list(takewhile(lambda row: not row[id_column].strip(), self._rows))

    @cached_property
    def students(self) -> list[GradebookRow]:
        found, id_column = [], self.id_column_in(self.header)
        for row in self._rows[len(self.heading_rows) :]:
            name = " ".join(" ".join(row[k] for k in self.name_columns).split())
            words = list(filter(None, self.who_cells(row)[:3]))
            key = ", ".join(words) if id_column is None else row[id_column].strip()
            if key:
                found.append(GradebookRow(tuple(row), key, name))
        return found

    def team_named(self, name: str) -> list[GradebookRow]:
        """Its members, if the export says who is in which team."""
        return []

    def why_a_draft(self, row: GradebookRow) -> str:
        """Nothing, unless the export says that this student's work was never submitted."""
        return ""

    # What goes into upload.csv

    def filled_in(self, scores: Mapping[GradebookRow, float]) -> Table:
        """Only the rows that have one of these scores, and the columns that an import needs."""
        rows = [self.table.rows[0], *self.heading_rows]
        for row in self.students:
            if row in scores:
                cells = list(row.cells)
                cells[self.column] = self.upload_cell(scores[row]).replace(".", self.decimal_mark)
                rows.append(cells)
        columns = self.upload_columns()
        return replace(self.table, rows=[[row[k] for k in columns] for row in rows])

    def upload_columns(self) -> list[int]:
        return sorted({*self.who_columns, self.column})

    def upload_cell(self, score: float) -> str:
        return as_number(score)

    def upload_notes(self, scores: Collection[float]) -> list[str]:
        """What the instructor should know before importing these scores."""
        return []

    # Its numbers

    def score_in(self, row: GradebookRow) -> float | None:
        return self._number(plain(row.cells[self.column]))

    @cached_property
    def out_of(self) -> float | None:
        """The column's maximum, if the export says."""
        return self._number(self.maximum) or None

    @property
    def why_unscalable(self) -> str:
        """Why scores cannot be scaled to this column, and what to do. Nothing, if they can."""
        if not self.takes_points:
            return "that column does not show points. Make it do so, and export it again."
        if self._number(self.maximum) is None and EITHER_WAY.fullmatch(self.maximum):
            small, large = float(self.maximum.replace(",", ".")), re.sub(r"\D", "", self.maximum)
            flag = f"that column's maximum, {self.maximum}, may mean {small:g} or {large}."
            return f"{flag} Type the right one in its place."
        if self.maximum and self._number(self.maximum) is None:
            return f"it gives that column's maximum as {self.maximum!r}. Export it again."
        return ""

    @cached_property
    def decimal_mark(self) -> str:
        """That of the file's own numbers. Failing that, semicolons come with decimal commas."""
        return self._shown_mark or ("," if self.table.delimiter == ";" else ".")

    @cached_property
    def _shown_mark(self) -> str:
        """The maximum's, or else the one that all other numbers agree on."""
        others = [plain(cell) for row in self._rows for cell in row]
        for cells in ([self.maximum], others):
            numbers = [DECIMAL.fullmatch(cell) for cell in cells if not EITHER_WAY.fullmatch(cell)]
            if len(marks := {number["mark"] for number in numbers if number}) == 1:
                return marks.pop()
        return ""

    def _number(self, cell: str) -> float | None:
        """None if it is no number, or if the file leaves it open whether 15.000 is 15."""
        if SCIENTIFIC.fullmatch(cell):
            return float(cell)
        digits = re.sub(r"\D", "", cell)
        if EITHER_WAY.fullmatch(cell):
            if self.decimal_mark in cell:
                is_certain = self._shown_mark or self.table.delimiter in ",;"
                return int(digits) / 1000 if is_certain else None
            is_certain = self._shown_mark or self.separates_thousands
            return float(digits) if is_certain else None
        if number := DECIMAL.fullmatch(cell):
            return float(f"{digits}e-{len(number['fraction'])}")
        return float(digits) if re.fullmatch(WHOLE, cell) else None

    @property
    def takes_points(self) -> bool:
        """A column may show a percentage or a letter instead."""
        in_title = MAXIMUM_IN_TITLE.search(self.title)
        return not in_title or in_title[2] in ("", "score")

    @cached_property
    def maximum(self) -> str:
        """As it is written, or "" if the export has none."""
        in_title = MAXIMUM_IN_TITLE.search(self.title)
        return in_title[1] if in_title else self.maximum_in_rows()

    def maximum_in_rows(self) -> str:
        labelled = [row for row in self.heading_rows if "points possible" in map(plain, row)]
        cells = [plain(row[self.column]) for row in labelled or self.heading_rows]
        return cells[-1] if cells and "posting" not in cells[-1] else ""

    @cached_property
    def _rows(self) -> list[list[str]]:
        width = len(self.header)
        rows = [row + [""] * (width - len(row)) for row in self.table.rows[1:]]
        return [row for row in rows if "".join(row).strip()]


def columns_titled(title: str, row: list[str]) -> list[int]:
    """The title may leave off the id that Canvas or Blackboard adds to it."""
    header, title = [plain(name) for name in row], plain(title)
    with_id = re.compile(rf"{re.escape(title)} *(\(\d+\)|(\[.*\] *)?\|.+)")
    exact = [k for k, name in enumerate(header) if name == title]
    return exact or [k for k, name in enumerate(header) if with_id.fullmatch(name)]
