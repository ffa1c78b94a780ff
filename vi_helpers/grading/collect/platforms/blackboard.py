"""Blackboard. It names a file `assignment_username_attempt_date_file`, and adds a receipt."""

import os
import re
from dataclasses import replace

from vi_helpers.grading.collect.files import File
from vi_helpers.grading.collect.gradebook import Gradebook, GradebookRow
from vi_helpers.grading.collect.platforms.base import Attribution, Platform, if_only_one
from vi_helpers.grading.collect.students import Student

FILE_NAME = re.compile(r"(?P<id>.+?)_attempt_(?P<attempt>\d{4}(?:-\d\d){5})(?:_.*|\.txt)")
RECEIPT = re.compile(r"_attempt_[\d-]+\.txt$")


class BlackboardGradebook(Gradebook):
    who_titles = "last name|first name|username|student id"
    id_title = "username"
    separates_thousands = True

    @staticmethod
    def recognises(header: list[str], title: str) -> bool:
        return "username" in header and "|" in title


class Blackboard(Platform):
    name = "blackboard"
    gradebook = BlackboardGradebook
    has_unmistakable_names = True
    downloads_every_attempt = True

    def attribute(self, files: list[File]) -> list[Attribution]:
        found = []
        for file in files:
            if match := FILE_NAME.fullmatch(file.name):
                student = Student(match["id"], match["id"], self.name)
                attempt = int(match["attempt"].replace("-", ""))
                found.append(Attribution(student, file, attempt=attempt))
        students = _without_the_assignment(found)
        return [replace(each, student=students[each.student]) for each in found]

    def is_receipt(self, file_name: str) -> bool:
        return bool(RECEIPT.search(file_name))

    def rows_for(
        self, student: Student, with_the_id: list[GradebookRow], gradebook: Gradebook
    ) -> list[GradebookRow]:
        """With no receipt, `Week_3_j_smith` may be smith's or j_smith's."""
        if student.name != student.id:
            return if_only_one(with_the_id)
        longer = {row.key: row for row in gradebook.students if row.key.endswith(f"_{student.id}")}
        return if_only_one([*with_the_id, *longer.values()])


def _without_the_assignment(found: list[Attribution]) -> dict[Student, Student]:
    """File names begin `assignment_username`, and both may hold underscores.

    An attempt's receipt names its student. Without one, the assignment is what all names share.
    """
    heads = {attribution.student for attribution in found}
    assignment = os.path.commonprefix([head.id for head in heads]).rpartition("_")[0] + "_"
    students = {}
    for attribution in found:
        if RECEIPT.search(attribution.file.name) and attribution.file.size < 10**6:
            receipt = attribution.file.read().decode("utf-8-sig", errors="replace")
            match = re.match(r"[^:\n]+: *(.*?) *\(([^()]+)\)\s*$", receipt, re.M)
            if match and attribution.student.id.endswith(f"_{match[2]}"):
                students[attribution.student] = Student(match[1], match[2], Blackboard.name)
                assignment = attribution.student.id.removesuffix(match[2])
    for head in heads - set(students):
        username = head.id.removeprefix(assignment)
        students[head] = Student(username, username, Blackboard.name)
    return students
