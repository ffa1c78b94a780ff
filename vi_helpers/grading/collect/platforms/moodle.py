"""Moodle. It names a file or folder `name_number_assignsubmission_…`.

Its grading worksheet may have its titles in any language, so columns are known by their places too.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from vi_helpers.grading.collect.files import File
from vi_helpers.grading.collect.gradebook import NAME_COLUMN, Gradebook, GradebookRow
from vi_helpers.grading.collect.platforms.base import (
    Attribution,
    Platform,
    Undeliverable,
    if_only_one,
)
from vi_helpers.grading.collect.students import Student, is_the_same_name, words_in
from vi_helpers.grading.spreadsheet import plain

if TYPE_CHECKING:
    from vi_helpers.grading.collect.submissions import SubmittedFile

# The number is a participant's, or else a team's. The default team has none.
FILE_NAME = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_.*")
PARTICIPANT = re.compile(r"(\D+?)(\d+)\D*")  # as in "Participant 17"
STATUS = re.compile("status|statut|estado|stato")
DRAFT = re.compile(r"\w+ ?\(")  # as in "Draft (not submitted)"
# Recent Moodle passes over a grade of 0. It keeps five decimals, so it takes this and stores 0.
ZERO = "0.000001"


class MoodleGradebook(Gradebook):
    who_titles = "identifier|full name|id number|email address"
    id_title = "identifier"

    @staticmethod
    def recognises(header: list[str], title: str) -> bool:
        """In any language, it has a title like "Last modified (grade)"."""
        return "identifier" in header or any(name.endswith(f"({title})") for name in header)

    @classmethod
    def id_column_in(cls, header: list[str]) -> int:
        return super().id_column_in(header) or 0

    @cached_property
    def who_columns(self) -> list[int]:
        return sorted({0, *self.name_columns, *super().who_columns} - {self.column})

    @cached_property
    def name_columns(self) -> list[int]:
        """The name comes second, unless the marking is blind."""
        titled = [k for k, name in enumerate(self.header) if NAME_COLUMN.fullmatch(name)]
        is_blind = self.column <= 1 or self.header[1].startswith(("stat", "estado"))
        return titled[:1] or ([] if is_blind else [1])

    @cached_property
    def students(self) -> list[GradebookRow]:
        return [row for row in super().students if re.search(r"\d", row.key)]

    def why_a_draft(self, row: GradebookRow) -> str:
        titled = [k for k in self._before_the_grade if STATUS.fullmatch(self.header[k])]
        cells = [plain(row.cells[k]) for k in titled or self._before_the_grade]
        is_draft = any(map(DRAFT.match, cells))
        return "Moodle has this as a draft, which was not submitted" if is_draft else ""

    def team_named(self, name: str) -> list[GradebookRow]:
        """Nobody, if two teams' folders would have this name. The files then go to review."""
        teams = list(self._teams.get(_as_a_folder(name), {}).values())
        return teams[0] if len(teams) == 1 else []

    @cached_property
    def _teams(self) -> dict[str, dict[str, list[GradebookRow]]]:
        """The members, by the name of a team's folder and then by the team's own."""
        teams: dict[str, dict[str, list[GradebookRow]]] = defaultdict(lambda: defaultdict(list))
        for row in self.students:
            for name in {row.cells[column].strip() for column in self._before_the_grade} - {""}:
                teams[_as_a_folder(name)][name].append(row)
        return teams

    @cached_property
    def _before_the_grade(self) -> list[int]:
        """The status and the group are among these columns."""
        return sorted(set(range(self.column)) - set(self.who_columns))

    @property
    def takes_points(self) -> bool:
        return "scale" not in self.header and super().takes_points

    def maximum_in_rows(self) -> str:
        """In any language, it is in the column after the grade."""
        if "maximum grade" in self.header:
            return self._in_every_row(self.header.index("maximum grade"))
        following = self._in_every_row(self.column + 1)
        return following if re.fullmatch(r"\d[\d., ]*", following) else ""

    def _in_every_row(self, column: int) -> str:
        cells = {plain(cell) for row in self.students for cell in row.cells[column : column + 1]}
        return " or ".join(sorted(cells))

    def upload_columns(self) -> list[int]:
        """Moodle refuses a worksheet that lacks "Last modified (grade)"."""
        dates = [k for k, name in enumerate(self.header) if name.endswith(")")]
        of_the_grade = [k for k in dates if self.header[k].endswith(f"({self.title})")]
        return sorted({*super().upload_columns(), *(of_the_grade or dates)})

    def upload_cell(self, score: float) -> str:
        return super().upload_cell(score) if score else ZERO

    def upload_notes(self, scores: Collection[float]) -> list[str]:
        notes = ["To import a second time, tick Moodle's box that allows updating newer records."]
        if 0 in scores:
            notes.append(f"A score of 0 is written {ZERO}, or Moodle might skip it. It stores 0.")
        return notes


class Moodle(Platform):
    name = "moodle"
    gradebook = MoodleGradebook
    has_unmistakable_names = True
    how_to_upload_feedback = (
        'Import the scores first. Then give it to "Upload multiple feedback files in a zip" '
        "in Moodle, and check the names that Moodle lists."
    )

    def attribute(self, files: list[File]) -> list[Attribution]:
        found = []
        for file in files:
            if match := next(filter(None, map(FILE_NAME.fullmatch, file.parts)), None):
                student = Student(match["name"], match["id"] or "", self.name)
                found.append(Attribution(student, file))
        return found

    def ids_of_row(self, row: GradebookRow, gradebook: Gradebook) -> set[str]:
        participant = PARTICIPANT.fullmatch(
            row.cells[MoodleGradebook.id_column_in(gradebook.header)]
        )
        return super().ids_of_row(row, gradebook) | ({participant[2]} if participant else set())

    def rows_for(
        self, student: Student, with_the_id: list[GradebookRow], gradebook: Gradebook
    ) -> list[GradebookRow]:
        """The number on a file may be a team's, and so anyone's. The name must fit too."""
        if team := gradebook.team_named(student.name):
            return team
        return if_only_one([row for row in with_the_id if _is_named_for(student, row)])

    def feedback_name(self, files: list["SubmittedFile"]) -> str:
        """Moodle reads only the number, and takes this form whatever the download's layout was.

        The student's name is left out, since an underscore or a first dot in it misleads Moodle.
        """
        if not (number := files[0].student.id):
            raise Undeliverable("Moodle gave their files no number")
        return f"student_{number}_assignsubmission_file_feedback.html"


def _is_named_for(student: Student, row: GradebookRow) -> bool:
    """Under blind marking, a file has the word "Participant" in place of a name."""
    participant = PARTICIPANT.fullmatch(row.cells[0])
    letters = "".join(words_in(student.name))
    is_blind = participant is not None and letters.endswith("".join(words_in(participant[1])))
    return is_blind or is_the_same_name(student.name, row.name)


def _as_a_folder(name: str) -> str:
    return plain(re.sub(r"""[&<>"`|':\\/]""", "", name.replace("_", " ")))
