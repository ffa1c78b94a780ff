"""A platform's export: who is in the class, which column is ours, and what it is out of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from vi_helpers.checking import CourseError
from vi_helpers.grading.collect.students import Platform
from vi_helpers.grading.spreadsheet import Table, plain, read_table

# The columns that say who a student is. Canvas finds its own by their position.
WHO: dict[Platform, str] = {
    "canvas": "student|(last|first)name|(sis \\w+ |integration )?id|root account|section",
    "blackboard": "last name|first name|username|student id",
    "moodle": "identifier|full name|id number|email address",
}
ID_COLUMNS: dict[Platform, str] = {"canvas": "id", "blackboard": "username", "moodle": "identifier"}
NAME_COLUMN = re.compile(
    r"student|(last|first|full|sur|given|family|vollständiger)? ?name"
    r"|(nom|nombre|nome)( complet| completo| de famille)?"
)
ID_TITLE = re.compile(r"\b(id|no|nr|login|code)\b|number|nummer|numéro|matri")
MARK = re.compile(r"\d{1,3}([.,]\d+)?%?")
BLACKBOARD_TOTAL = re.compile(r"\[[^\[\]\d]*(\d[\d.,]*) *([^\[\]]*)\] *\|")
WHOLE = r"\d+(?:[., ]\d{3})*"
DECIMAL = re.compile(rf"{WHOLE}(?P<mark>[.,])(?P<fraction>\d+)")
EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # the mark may be decimal, or part the thousands
STATUS = re.compile("status|statut|estado|stato")
DRAFT = re.compile(r"\w+ ?\(")
SCIENTIFIC = re.compile(r"\d+(\.\d*)?e[+-]?\d+")


@dataclass(frozen=True)
class Listed:
    """A student's row. `key` stays the same from one export to the next."""

    cells: tuple[str, ...]
    key: str
    name: str

    def __str__(self) -> str:
        return f"{self.name} ({self.key})" if self.name not in ("", self.key) else self.key


@dataclass(frozen=True)
class Gradebook:
    table: Table
    column: int

    @classmethod
    def read(cls, content: bytes, name: object, title: str) -> "Gradebook":
        table = read_table(content, name, lambda row: bool(_columns_titled(title, row)))
        columns = _columns_titled(title, table.rows[0])
        if len(columns) != 1:
            count, names = "several columns" if columns else "no column", ", ".join(table.rows[0])
            raise CourseError(f"{name} has {count} {plain(title)!r}. Its first row is: {names}")
        return cls(table, columns[0])

    @cached_property
    def header(self) -> list[str]:
        return [plain(name) for name in self.table.rows[0]]

    @cached_property
    def platform(self) -> Platform:
        header, title = self.header, self.header[self.column]
        # Moodle translates its headers, and has one like "Last modified (grade)".
        if "identifier" in header or any(name.endswith(f"({title})") for name in header):
            return "moodle"
        if "id" in header and {"student", "lastname"} & set(header):
            return "canvas"
        return "blackboard" if "username" in header and "|" in title else "plain"

    def id_column(self, platform: Platform) -> int | None:
        if ID_COLUMNS.get(platform) in self.header:
            return self.header.index(ID_COLUMNS[platform])
        return 0 if platform == "moodle" else None

    @cached_property
    def who_columns(self) -> list[int]:
        """In a spreadsheet of the instructor's own, any column but ours may say who it is."""
        who = WHO.get(self.platform, ".*")
        titled = {k for k, name in enumerate(self.header) if re.fullmatch(who, name)}
        if self.platform == "moodle":  # whose titles may be in any language
            titled |= {0, *self._name_columns}
        return sorted(titled - {self.column})

    def who_cells(self, row: Sequence[str]) -> list[str]:
        """One for each of the `who_columns`. It is empty where it may be another week's mark."""

        def is_a_mark(column: int) -> bool:
            is_for_ids = (
                self.platform != "plain" or column == 0 or ID_TITLE.search(self.header[column])
            )
            return not is_for_ids and bool(MARK.fullmatch(row[column].strip()))

        return ["" if is_a_mark(k) else row[k].strip() for k in self.who_columns]

    @cached_property
    def heading_rows(self) -> list[list[str]]:
        """Canvas has rows for "Manual Posting" and "Points Possible", which have no id."""
        id_column = self.id_column(self.platform)
        if id_column is None:
            return [row for row in self._rows[:1] if "points possible" in map(plain, row)]
        return list(takewhile(lambda row: not row[id_column].strip(), self._rows))

    @cached_property
    def students(self) -> list[Listed]:
        found, id_column = [], self.id_column(self.platform)
        for row in self._rows[len(self.heading_rows) :]:
            name = " ".join(" ".join(row[k] for k in self._name_columns).split())
            words = list(filter(None, self.who_cells(row)[:3]))
            key = ", ".join(words) if id_column is None else row[id_column].strip()
            if key and (self.platform != "moodle" or re.search(r"\d", key)):
                found.append(Listed(tuple(row), key, name))
        return found

    def score_in(self, row: Listed) -> float | None:
        return self._number(plain(row.cells[self.column]))

    def is_draft(self, row: Listed) -> bool:
        """In any language, Moodle's status for one has the form "Draft (not submitted)"."""
        before_the_grade = sorted(set(range(self.column)) - set(self.who_columns))
        columns = [k for k in before_the_grade if STATUS.fullmatch(self.header[k])]
        cells = [plain(row.cells[k]) for k in columns or before_the_grade]
        return self.platform == "moodle" and any(map(DRAFT.match, cells))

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
            doubt = f"that column's maximum, {self.maximum}, may mean {small:g} or {large}."
            return f"{doubt} Type the right one in its place."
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
        """None if it is no number, or if the file leaves it in doubt whether 15.000 is 15."""
        if SCIENTIFIC.fullmatch(cell):
            return float(cell)
        digits = re.sub(r"\D", "", cell)
        if EITHER_WAY.fullmatch(cell):
            if self.decimal_mark in cell:
                is_certain = self._shown_mark or self.table.delimiter in ",;"
                return int(digits) / 1000 if is_certain else None
            is_certain = self._shown_mark or self.platform == "blackboard"  # which groups thousands
            return float(digits) if is_certain else None
        if number := DECIMAL.fullmatch(cell):
            return float(f"{digits}e-{len(number['fraction'])}")
        return float(digits) if re.fullmatch(WHOLE, cell) else None

    @property
    def takes_points(self) -> bool:
        """Blackboard's column may show a percentage or a letter, and Moodle's may use a scale."""
        total = BLACKBOARD_TOTAL.search(self.header[self.column])
        is_scale = self.platform == "moodle" and "scale" in self.header
        return not is_scale and (not total or total[2] in ("", "score"))

    @cached_property
    def maximum(self) -> str:
        """As it is written, or "" if the export has none."""
        if total := BLACKBOARD_TOTAL.search(self.header[self.column]):
            return total[1]
        if self.platform == "moodle" and "maximum grade" in self.header:
            return self._in_every_row(self.header.index("maximum grade"))
        if self.platform == "moodle":  # in any language, it comes next
            following = self._in_every_row(self.column + 1)
            return following if re.fullmatch(r"\d[\d., ]*", following) else ""
        labelled = [row for row in self.heading_rows if "points possible" in map(plain, row)]
        cells = [plain(row[self.column]) for row in labelled or self.heading_rows]
        return cells[-1] if cells and "posting" not in cells[-1] else ""

    def _in_every_row(self, column: int) -> str:
        cells = {plain(cell) for row in self.students for cell in row.cells[column : column + 1]}
        return " or ".join(sorted(cells))

    @cached_property
    def _name_columns(self) -> list[int]:
        columns = [k for k, name in enumerate(self.header) if NAME_COLUMN.fullmatch(name)]
        if self.platform == "moodle":  # the name comes second, unless the marking is blind
            is_blind = self.column <= 1 or self.header[1].startswith(("stat", "estado"))
            return columns[:1] or ([] if is_blind else [1])
        return sorted(columns, key=lambda k: not self.header[k].startswith(("first", "given")))

    @cached_property
    def _rows(self) -> list[list[str]]:
        width = len(self.header)
        rows = [row + [""] * (width - len(row)) for row in self.table.rows[1:]]
        return [row for row in rows if "".join(row).strip()]


def _columns_titled(title: str, row: list[str]) -> list[int]:
    """The title may leave off the id that Canvas or Blackboard adds to it."""
    header, title = [plain(name) for name in row], plain(title)
    with_id = re.compile(rf"{re.escape(title)} *(\(\d+\)|(\[.*\] *)?\|.+)")
    exact = [k for k, name in enumerate(header) if name == title]
    return exact or [k for k, name in enumerate(header) if with_id.fullmatch(name)]
