"""upload.csv: the instructor's own export, with one column filled."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.grading.collect.platforms import Student
from vi_helpers.grading.mark.results import Result
from vi_helpers.grading.spreadsheet import Table, read_table

ID_COLUMNS = {"canvas": "id", "blackboard": "username", "moodle": "identifier"}


@dataclass(frozen=True)
class Gradebook:
    table: Table
    column: int

    @classmethod
    def read(cls, path: Path, title: str) -> "Gradebook":
        """The column's title may leave off the id that Canvas or Blackboard adds to it."""
        table = read_table(path)
        header, title = [_plain(name) for name in table.rows[0]], _plain(title)
        columns = [k for k, name in enumerate(header) if name == title]
        with_id = re.compile(rf"{re.escape(title)} *(\(\d+\)|(\[.*\] *)?\|.+)")
        columns = columns or [k for k, name in enumerate(header) if with_id.fullmatch(name)]
        if len(columns) != 1:
            count, names = "several columns" if columns else "no column", table.rows[0]
            raise CourseError(f"{path} has {count} {title!r}. Its first row is: {', '.join(names)}")
        return cls(table, columns[0])

    def filled(self, results: list[Result]) -> tuple[Table, list[str]]:
        """The export with the scores in, and a line for each student whose score is not in it."""
        index = self._index()
        found = [index.get(_as_listed(result.student), set()) for result in results]
        claims = Counter(row for matches in found for row in matches)
        rows, left_out = [list(row) for row in self.table.rows], []
        for result, matches in zip(results, found, strict=True):
            if len(matches) != 1 or claims[min(matches)] > 1:
                why = "has no row of their own" if matches else "is not"
                left_out.append(f"{result.student} {why} in the gradebook")
            elif result.doubts or result.score is None:
                left_out.append(f"{result.student} needs review")
            else:
                row = rows[min(matches)]
                row += [""] * (self.column + 1 - len(row))
                row[self.column] = self.table.number(result.score)
        return replace(self.table, rows=rows), left_out

    def _index(self) -> dict[tuple[str, str], set[int]]:
        """The rows that hold each (platform, id). A plain folder's name may be in any column."""
        header = [_plain(name) for name in self.table.rows[0]]
        columns = {kind: header.index(name) for kind, name in ID_COLUMNS.items() if name in header}
        columns.setdefault("moodle", 0)  # its headers are translated
        index: dict[tuple[str, str], set[int]] = {}
        for number, row in enumerate(self.table.rows[1:], start=1):
            for column, cell in enumerate(map(_plain, row)):
                keys = [(kind, cell) for kind, k in columns.items() if k == column]
                if column == columns["moodle"] and (match := re.fullmatch(r"\D+?(\d+)\D*", cell)):
                    keys.append(("moodle", match[1]))  # "Participant 17"
                for key in [*keys, ("plain", cell)] if column != self.column else []:
                    index.setdefault(key, set()).add(number)
        return index


def _as_listed(student: Student) -> tuple[str, str]:
    return student.platform, _plain(student.key)


def _plain(cell: str) -> str:
    return " ".join(cell.split()).casefold()
