"""Which rows of the gradebook the name on a student's files points to."""

from collections import defaultdict

from vi_helpers.grading.collect.gradebook import Gradebook, GradebookRow
from vi_helpers.grading.collect.platforms import platform_of
from vi_helpers.grading.collect.platforms.base import Platform
from vi_helpers.grading.collect.students import ROW_ONLY, Student
from vi_helpers.grading.digests import digest


class RowMatcher:
    """`rows` are by the tokens under which a person chooses them."""

    def __init__(self, gradebook: Gradebook) -> None:
        self.gradebook = gradebook
        self.rows = {"r" + digest(row.key, 10): row for row in gradebook.students}
        # In version 1 of a marker's file, a token was made from any marks in the row as well.
        self.known = {_first_token(row, gradebook): row for row in gradebook.students} | self.rows
        self._indexes: dict[str, dict[str, list[GradebookRow]]] = {}  # by the platform's name

    def rows_for(self, student: Student) -> list[GradebookRow]:
        """One row, or a team's, or none if the name leaves it open."""
        if student.platform == ROW_ONLY:
            return [row for row in self.gradebook.students if row.key == student.id]
        with_the_id = self.rows_with_the_id(student)
        return platform_of(student).rows_for(student, with_the_id, self.gradebook)

    def rows_with_the_id(self, student: Student) -> list[GradebookRow]:
        platform = platform_of(student)
        if platform.name not in self._indexes:
            self._indexes[platform.name] = _rows_by_id(self.gradebook, platform)
        by_id = self._indexes[platform.name]
        return next(filter(None, map(by_id.get, platform.ids_of_student(student))), [])


def _rows_by_id(gradebook: Gradebook, platform: Platform) -> dict[str, list[GradebookRow]]:
    rows = defaultdict(list)
    for row in gradebook.students:
        for each in platform.ids_of_row(row, gradebook) - {""}:
            rows[each].append(row)
    return rows


def _first_token(row: GradebookRow, gradebook: Gradebook) -> str:
    cells = [row.cells[column].strip() for column in gradebook.who_columns[:3]]
    return "r" + digest(", ".join(filter(None, cells)), 10)
