"""Whose each file is. The platform is decided once, for the whole download."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import PurePath

from vi_helpers.checking import CourseError
from vi_helpers.grading.collect import canvas
from vi_helpers.grading.collect.files import File
from vi_helpers.grading.collect.students import Student, Upload

BLACKBOARD = re.compile(r"(?P<id>.+?)_attempt_(?P<attempt>\d{4}(?:-\d\d){5})(?:_.*|\.txt)")
RECEIPT = re.compile(r"_attempt_[\d-]+\.txt$")  # Blackboard's, for each attempt
# The number is a participant's, or else a team's. The default team has none.
MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_.*")
COPY_NUMBER = re.compile(r"(?: ?\((\d+)\)|-Copy(\d+))$")
NOT_WORK = (".csv", ".xls", ".xlsx", ".md", ".txt")  # an instructor's own, loose in a plain folder


def uploads(files: list[File], zipped: bool, notebooks: Collection[str]) -> list[Upload]:
    """`notebooks` are the names of the course's own, which are no student's name."""
    depth = 1 if zipped and _in_a_wrapper(files, notebooks) else 0
    readings = [_blackboard(files), list(_moodle(files)), canvas.uploads(files)]
    # The first two platforms' names are unmistakable, but may look like Canvas's as well.
    most = max(map(len, readings))
    named = next(reading for reading in readings if 2 * len(reading) >= most)
    taken = {upload.file for upload in named}
    strays = list(_plain([file for file in files if file not in taken], depth, notebooks))
    if named is readings[-1] and len(named) < len({upload.student for upload in strays}):
        return list(_plain(files, depth, notebooks))
    return named + strays


def stem(file_name: str) -> str:
    return PurePath(file_name.replace(".ipynb.", ".")).stem


def _moodle(files: list[File]) -> Iterator[Upload]:
    for file in files:
        if match := next(filter(None, map(MOODLE.fullmatch, file.parts)), None):
            yield Upload(Student(match["name"], match["id"] or "", "moodle"), file)


def _blackboard(files: list[File]) -> list[Upload]:
    found = []
    for file in files:
        if match := BLACKBOARD.fullmatch(file.name):
            student = Student(match["id"], match["id"], "blackboard")
            found.append(Upload(student, file, attempt=int(match["attempt"].replace("-", ""))))
    students = _blackboard_students(found)
    return [replace(upload, student=students[upload.student]) for upload in found]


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


def _plain(files: list[File], depth: int, notebooks: Collection[str]) -> Iterator[Upload]:
    for file in files:
        top, *below = file.parts[depth:]
        if below:
            yield Upload(Student(top, "", "plain"), file)
        elif not top.lower().endswith(NOT_WORK) or ".ipynb" in top or _has_cells(file):
            yield Upload(Student(_owner(top, notebooks), "", "plain"), file)


def _has_cells(file: File) -> bool:
    """Some browsers save a notebook as text."""
    try:
        return file.name.lower().endswith(".txt") and b'"cells"' in file.read()[:999]
    except CourseError:
        return False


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
