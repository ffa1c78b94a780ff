"""CSV files that go to a spreadsheet, and come back from one."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vi_helpers.checking import CourseError


@dataclass(frozen=True)
class Table:
    """Rows, the header first, and how their file is spelt. Excel needs the byte-order mark."""

    rows: list[list[str]]
    delimiter: str = ","
    encoding: str = "utf-8-sig"
    newline: str = "\r\n"

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator=self.newline).writerows(self.rows)
        return text.getvalue().encode(self.encoding, errors="replace")

    def number(self, value: float) -> str:
        """Semicolons between cells come with decimal commas."""
        return as_number(value).replace(".", "," if self.delimiter == ";" else ".")


def read_table(path: Path) -> Table:
    content = path.read_bytes()
    try:
        text = content.decode("utf-8-sig")
        header = io.StringIO(text, newline="").readline()
        delimiter = max(",;\t", key=lambda d: len(next(csv.reader([header.strip()], delimiter=d))))
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))
    except (UnicodeDecodeError, csv.Error) as problem:
        why = (
            "is not UTF-8 text" if isinstance(problem, UnicodeError) else f"is damaged ({problem})"
        )
        raise CourseError(f'{path} {why}. In your spreadsheet, save it as "CSV UTF-8".') from None
    if not rows:
        raise CourseError(f"{path} is empty.")
    encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
    return Table(rows, delimiter, encoding, "\r\n" if "\r" in header else "\n")


def new_table(header: Sequence[str], rows: Iterable[Iterable[str]]) -> Table:
    return Table([list(header), *(list(map(as_text, row)) for row in rows)])


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_number(value: float | None) -> str:
    return "" if value is None else f"{value:.10g}"
