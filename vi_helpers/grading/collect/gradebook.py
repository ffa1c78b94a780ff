"""A platform's export: who is in the class, which column is ours, and what it is out of."""

import re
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
NAME_COLUMN = re.compile(r"student|(last|first|full|sur|given|family|vollständiger)? ?name|nom.*")
BLACKBOARD_TOTAL = re.compile(r"\[[^\[\]\d]*(\d[\d.,]*) *([^\[\]]*)\] *\|")
NUMBER = re.compile(r"(?P<whole>\d+(?:[., ]\d{3})*)(?:(?P<mark>[.,])(?P<fraction>\d+))?")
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
        return sorted((titled | {0, *self._name_columns}) - {self.column})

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
            words = [row[k].strip() for k in self.who_columns[:3] if row[k].strip()]
            key = ", ".join(words) if id_column is None else row[id_column].strip()
            if key and (self.platform != "moodle" or re.search(r"\d", key)):
                found.append(Listed(tuple(row), key, name))
        return found

    @property
    def out_of(self) -> float | None:
        """The column's maximum, if the export says."""
        if SCIENTIFIC.fullmatch(self.maximum):
            return float(self.maximum) or None
        number = NUMBER.fullmatch(self.maximum)
        if not number:
            return None
        whole = re.sub(r"\D", "", number["whole"])
        return float(f"{whole}.{number['fraction'] or 0}") or None

    @property
    def has_unreadable_maximum(self) -> bool:
        return bool(self.maximum) and self.out_of is None and bool(self.maximum.strip("0.,"))

    @property
    def decimal_mark(self) -> str:
        """That of the maximum. Failing that, semicolons between cells come with decimal commas."""
        number = NUMBER.fullmatch(self.maximum)
        return (number and number["mark"]) or ("," if self.table.delimiter == ";" else ".")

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
            return following if NUMBER.fullmatch(following) else ""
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
