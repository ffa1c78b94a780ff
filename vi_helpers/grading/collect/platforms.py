"""Whose a file is, from the names that Canvas, Moodle and Blackboard give it, or a plain folder."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Literal

from vi_helpers.grading.collect.files import File

Platform = Literal["blackboard", "moodle", "canvas", "plain"]

PATTERNS: list[tuple[Platform, str]] = [
    ("blackboard", r"(?P<id>.+?)_attempt_(?P<attempt>\d{4}(?:-\d\d){5})(?:_.*|\.txt)"),
    ("moodle", r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_.*"),
    ("canvas", r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[^_]+)_(?:(?P<attempt>[1-9]\d*)_)?.+"),
    ("canvas", r"(?P<name>.*?)_(?P<late>LATE_)?(?P<id>\d+)_(?P<attempt>[1-9]\d*)_.+"),
    ("canvas", r"(?P<name>.*?)_(?P<late>LATE_)?(?P<id>\d+)_(?:text|link)\.html"),
]
COPY_NUMBER = re.compile(r"(?: ?\((\d+)\)|-Copy(\d+))$")
RECEIPT = re.compile(r"_attempt_[\d-]+\.txt$")  # Blackboard's, for each attempt
NOT_WORK = (".csv", ".xls", ".xlsx", ".md", ".txt")  # an instructor's own, loose in a plain folder


@dataclass(frozen=True, order=True)
class Student:
    name: str
    id: str
    platform: Platform

    @property
    def key(self) -> str:
        """Two students can share a name, and a name can change between two downloads."""
        return self.id or self.name

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id not in ("", self.name) else self.name


@dataclass(frozen=True)
class Upload:
    student: Student
    file: File
    late: bool = False
    attempt: int = 0  # larger is later, where the platform says


def uploads(files: list[File], zipped: bool, notebooks: Collection[str]) -> Iterator[Upload]:
    """`notebooks` are the names of the course's own, which are no student's name."""
    named = [(file, _from_platform(file)) for file in files]
    found = [upload for _, upload in named if upload]
    usernames = _blackboard_students([up for up in found if up.student.platform == "blackboard"])
    for upload in found:
        yield replace(upload, student=usernames.get(upload.student, upload.student))

    plain = [file for file, upload in named if not upload]
    depth = 1 if zipped and _in_a_wrapper(files, notebooks) else 0
    for file in plain:
        top, *below = file.parts[depth:]
        if below:
            yield Upload(Student(top, "", "plain"), file)
        elif not top.lower().endswith(NOT_WORK) or ".ipynb" in top:
            yield Upload(Student(_owner(top, notebooks), "", "plain"), file)


def stem(file_name: str) -> str:
    return PurePath(file_name.replace(".ipynb.", ".")).stem


def _from_platform(file: File) -> Upload | None:
    # A platform names a file or, for Moodle, its folder. An archive's own name does not count.
    for index, part in enumerate(file.parts, start=1):
        for platform, pattern in PATTERNS:
            if (match := re.fullmatch(pattern, part)) and (
                platform == "moodle" or index == len(file.parts)
            ):
                named = match.groupdict()
                attempt = int((named.get("attempt") or "0").replace("-", ""))
                student = Student(named.get("name") or named["id"], named["id"], platform)
                return Upload(student, file, bool(named.get("late")), attempt)
    return None


def _blackboard_students(found: list[Upload]) -> dict[Student, Student]:
    """File names begin `assignment_username`, and both may hold underscores.

    An attempt's receipt names its student. Without one, the assignment is what all names share.
    """
    heads = {upload.student for upload in found}
    assignment = os.path.commonprefix([head.id for head in heads]).rpartition("_")[0] + "_"
    students = {}
    for upload in found:
        if RECEIPT.search(upload.file.name) and upload.file.size < 10**6:
            receipt = upload.file.read().decode("utf-8-sig", errors="replace")
            match = re.match(r"[^:\n]+: *(.*?) *\(([^()]+)\)\s*$", receipt, re.M)
            if match and upload.student.id.endswith(f"_{match[2]}"):
                students[upload.student] = Student(match[1], match[2], "blackboard")
                assignment = upload.student.id.removesuffix(match[2])
    for head in heads - set(students):
        username = head.id.removeprefix(assignment)
        students[head] = Student(username, username, "blackboard")
    return students


def _in_a_wrapper(files: list[File], notebooks: Collection[str]) -> bool:
    """Whether a zip holds one folder that is the whole class, as zipping a folder gives."""
    if len({file.parts[0] for file in files}) > 1 or any(len(file.parts) < 2 for file in files):
        return False
    inside = {COPY_NUMBER.sub("", stem(file.parts[1])) for file in files}
    return len(inside) > 1 and not inside & set(notebooks)


def _owner(file_name: str, notebooks: Collection[str]) -> str:
    """`ada (1).ipynb` and `ada_03_gaussian_mean_field.ipynb` are both ada's."""
    name = COPY_NUMBER.sub("", stem(file_name))
    for notebook in notebooks:
        name = name.replace(notebook, "")
    return name.strip(" _-") or stem(file_name)
