"""CSV files that go to a spreadsheet, come back from one, and are written again as they came."""

import csv
import io
import locale
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from bs4 import UnicodeDammit

from vi_helpers.checking import CourseError

DELIMITERS = ",;\t|"
MOST_ROWS_ABOVE = 20  # such as a title, or Excel's `sep=;`
STARTS_A_FORMULA = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Table:
    """Rows, the header first, and how their file is spelt. Excel needs the byte-order mark."""

    rows: list[list[str]] = field(default_factory=list)
    above: list[list[str]] = field(default_factory=list)
    delimiter: str = ","
    encoding: str = "utf-8"
    byte_order_mark: str = "\ufeff"
    newline: str = "\r\n"

    def holding(self, header: Sequence[str], rows: Iterable[Iterable[str]]) -> "Table":
        """A table that is spelt like this one, and in which every cell is safely text."""
        return replace(self, rows=[list(header), *(list(map(as_text, row)) for row in rows)])

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.delimiter, lineterminator=self.newline)
        writer.writerows(self.above + self.rows)
        return (self.byte_order_mark + text.getvalue()).encode(self.encoding, errors="replace")


def read_table(content: bytes, name: object, is_header: Callable[[list[str]], bool]) -> Table:
    """If no row `is_header`, the first is taken, so that the caller can say what it lacks."""
    decoded = UnicodeDammit(content, user_encodings=["utf-8", locale.getencoding(), "cp1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or "\0" in text[:4]:
        raise CourseError(f'{name} is not CSV. In your spreadsheet, save it as "CSV UTF-8".')
    if not text.strip():
        raise CourseError(f"{name} is empty.")
    try:
        start, delimiter = _header_place(text, is_header)
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))
    except csv.Error as problem:
        raise CourseError(f"{name} is damaged ({problem}). Save it again as CSV.") from None
    has_mark = encoding.startswith("utf") and content.startswith("\ufeff".encode(encoding))
    newline = "\r\n" if "\r" in text.partition("\n")[0] else "\n"
    return Table(rows[start:], rows[:start], delimiter, encoding, "\ufeff" * has_mark, newline)


def _header_place(text: str, is_header: Callable[[list[str]], bool]) -> tuple[int, str]:
    """The header's row, and the delimiter that splits it into the most cells."""
    candidates = []
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        for number, row in enumerate(islice(reader, MOST_ROWS_ABOVE)):
            if is_header(row) or number == 0:
                width = sum(map(bool, row))
                candidates.append(((is_header(row), width, -number), number, delimiter))
    _, number, delimiter = max(candidates, key=lambda candidate: candidate[0])
    return number, delimiter


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    cell = cell.replace("\0", "")
    return f"'{cell}" if cell.lstrip().startswith(STARTS_A_FORMULA) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def as_number(value: float | None) -> str:
    return "" if value is None else f"{value:.10g}"


def as_mark(value: float | None) -> str:
    """For people to read."""
    return as_number(value and round(value, 4))


def plain(cell: str) -> str:
    """For comparing cells, whatever their case, spacing and width."""
    return " ".join(unicodedata.normalize("NFKC", cell).split()).casefold()
