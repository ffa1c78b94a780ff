"""Each student's notebooks, gathered from whatever they handed in."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.recognising import Cell, read_cells, recognise
from vi_helpers.grading.collect.files import STUDENT_ZIP, File, files_in, unzipped
from vi_helpers.grading.collect.platforms import (
    COPY_NUMBER,
    RECEIPT,
    Student,
    Upload,
    stem,
    uploads,
)
from vi_helpers.inference.reporting import with_progress

DEEPEST_ZIP = 2
SAME_MOMENT = 2  # seconds: a zip's times are no finer, and copying a folder resets them all


@dataclass(frozen=True)
class Version:
    """One file that holds one of the course's notebooks."""

    file_name: str
    cells: tuple[Cell, ...]
    late: bool
    attempt: int
    modified: float

    @property
    def copy_number(self) -> int:
        match = COPY_NUMBER.search(stem(self.file_name))
        return int(match[1] or match[2]) if match else 0


@dataclass
class Submission:
    student: Student
    late: bool = False
    versions: dict[str, list[Version]] = field(default_factory=dict)  # by the notebook's name
    damaged: list[str] = field(default_factory=list)  # why a notebook or a zip could not be read
    others: list[str] = field(default_factory=list)  # why any other file is not graded


def read_submissions(path: Path, out: Path, course: Catalogue) -> list[Submission]:
    found: dict[str, Submission] = {}
    with files_in(path, out) as files:
        handed_in = list(uploads(files, zipped=path.is_file(), notebooks=course.editions))
        for upload in with_progress(handed_in, "Reading"):
            submission = found.setdefault(upload.student.key, Submission(upload.student))
            submission.late |= upload.late
            if not RECEIPT.search(upload.file.name):
                _add(submission, upload, upload.file, course, depth=0)
    if not found:
        raise CourseError(f"There are no submissions in {path}.")
    return sorted(found.values(), key=lambda each: (each.student.name.casefold(), each.student))


def _add(submission: Submission, upload: Upload, file: File, course: Catalogue, depth: int) -> None:
    content = b""
    try:
        content = file.read()
        if content.startswith(b"PK") and not file.name.endswith(("docx", "pptx", "xlsx", "odt")):
            for inner in _inside(content, depth):
                _add(submission, upload, inner, course, depth + 1)
            return
        cells = read_cells(content)
    except CourseError as problem:
        was_work = ".ipynb" in file.name or file.name.endswith(".zip") or b'"cells"' in content[:99]
        was_work &= not file.name.endswith((".pdf", ".html"))
        (submission.damaged if was_work else submission.others).append(f"{file.name}: {problem}")
        return
    notebooks = recognise(cells, course)
    for notebook in notebooks:
        version = Version(file.name, cells, upload.late, upload.attempt, file.modified)
        submission.versions.setdefault(notebook, []).append(version)
    if not notebooks:
        submission.others.append(f"{file.name}: it holds none of the course's exercises")


def _inside(content: bytes, depth: int) -> Iterator[File]:
    if depth == DEEPEST_ZIP:
        raise CourseError("it is a zip nested too deep")
    most_files, most_bytes = STUDENT_ZIP
    # A zip in a zip gets less room, so that nesting cannot multiply the limits.
    yield from unzipped(BytesIO(content), most_files // 10**depth, most_bytes // 10**depth)


def latest_first(versions: list[Version]) -> tuple[list[Version], bool]:
    """The distinct versions, and whether it is certain that the first is the latest."""
    _, newest = max((version.attempt, version.modified) for version in versions)

    def order(version: Version) -> tuple[int, bool, int]:
        return version.attempt, newest - version.modified <= SAME_MOMENT, version.copy_number

    distinct: dict[tuple[str, ...], Version] = {}
    for version in sorted(versions, key=lambda each: (order(each), each.modified), reverse=True):
        sources = tuple(cell.source for cell in version.cells)
        same = distinct.setdefault(sources, version)
        distinct[sources] = replace(same, late=same.late and version.late)
    ordered = list(distinct.values())
    return ordered, len(ordered) == 1 or order(ordered[0]) > order(ordered[1])
