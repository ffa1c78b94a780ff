"""What an adapter for a platform provides. It overrides only what its platform does differently."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from vi_helpers.grading.collect.files import File
from vi_helpers.grading.collect.gradebook import Gradebook, GradebookRow
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.spreadsheet import plain

if TYPE_CHECKING:
    from vi_helpers.grading.collect.submissions import SubmittedFile


@dataclass(frozen=True)
class Attribution:
    """A file in the download, and what its name says about who handed it in, and when."""

    student: Student
    file: File
    late: bool = False  # only Canvas says so, and never by how much
    attempt: int = 0  # larger is later, where the platform says


class Undeliverable(Exception):
    """Why a student is not in feedback.zip, in words that can follow "since"."""


class Platform:
    """How a platform names the files in a download, and finds their students in a gradebook.

    The subclass of `Gradebook` in `gradebook` reads its export, and fills that in as upload.csv.
    """

    name: str  # it is kept in results.json, so it must never change
    gradebook: type[Gradebook]
    has_unmistakable_names = False  # whether nobody would give such a name to a file of their own
    downloads_every_attempt = False
    how_to_upload_feedback = ""  # if it takes feedback.zip, for which it needs `feedback_name`

    def attribute(self, files: list[File]) -> list[Attribution]:
        """Those of a download's files that this platform named."""
        raise NotImplementedError

    def is_receipt(self, file_name: str) -> bool:
        """Whether the platform added this to a student's files, so that it needs no review.

        `attribute` must still give it to that student.
        """
        return False

    def ids_of_row(self, row: GradebookRow, gradebook: Gradebook) -> set[str]:
        """The ids that this row's files may have. The gradebook may be any platform's."""
        column = self.gradebook.id_column_in(gradebook.header)
        return set() if column is None else {plain(row.cells[column]).removesuffix(".0")}

    def ids_of_student(self, student: Student) -> list[str]:
        """The ids to look for, with the likeliest first. A spreadsheet drops leading zeros."""
        return [plain(student.id), student.id.lstrip("0")]

    def rows_for(
        self, student: Student, with_the_id: list[GradebookRow], gradebook: Gradebook
    ) -> list[GradebookRow]:
        """The student's row, or a team's rows. With none, a person is asked."""
        return if_only_one(with_the_id)

    def may_be_a_group(
        self, student: Student, row: GradebookRow, absent: list[GradebookRow]
    ) -> bool:
        """Whether files that are matched to `row` may be the work of some of the `absent` too."""
        return False

    def feedback_name(self, files: list["SubmittedFile"]) -> str:
        """The name in feedback.zip that reaches whoever handed in these files.

        It ends in .html, .ipynb or .zip, which decides the format. It may raise `Undeliverable`.
        """
        raise NotImplementedError

    def hides_who_it_is(self, student: Student) -> bool:
        """Whether the student's id is one that no gradebook has."""
        return False

    def graded_apart_in_groups(self, download: list["SubmittedFile"]) -> set[str]:
        """The keys of students with a score of their own, whose feedback a group would get."""
        return set()


def if_only_one(rows: list[GradebookRow]) -> list[GradebookRow]:
    return rows if len(rows) == 1 else []
