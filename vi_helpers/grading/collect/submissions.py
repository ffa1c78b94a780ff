"""Every file that was handed in: whose it is, and which of the course's notebooks it holds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Literal

from tqdm import tqdm

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.terms import CALL, Terms, terms_in
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.notebook.recognise import read_cells, recognise
from vi_helpers.grading.collect.files import STUDENT_ZIP, File, files_in, unzipped
from vi_helpers.grading.collect.platforms import attribute, is_receipt
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.digests import digest
from vi_helpers.grading.store.cell_store import CellStore

DEEPEST_ZIP = 2
OFFICE = ("docx", "pptx", "xlsx", "odt", "pages")  # these are zips too


@dataclass(frozen=True)
class SubmittedFile:
    """One file, as results.json keeps it.

    `digest` is of its bytes, and `work` is a digest of what is typed and pasted in its cells.
    """

    student: Student
    path: str  # within the download
    late: bool
    attempt: int
    modified: float
    kind: Literal["notebook", "damaged", "other", "receipt"] = "other"
    why_unread: str = ""
    digest: str = ""
    work: str = ""
    notebooks: tuple[str, ...] = ()
    was_assigned: bool = False  # whether `vi-course assign` handed it out
    seed: str = ""  # of its problems, if it is a sheet
    is_earlier: bool = False  # whether it is kept from an earlier download
    has_moved: bool = False  # if so, whether the same work has turned up as another student's

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


def by_student(files: list[SubmittedFile]) -> dict[str, list[SubmittedFile]]:
    groups = defaultdict(list)
    for file in files:
        groups[file.student.key].append(file)
    return groups


def seed_of(terms: Terms | None) -> str:
    """A digest of all that decides the problems, or nothing if there are none."""
    return digest(f"{terms.seed} {list(terms.problems)}") if terms and terms.problems else ""


def were_assigned(files: list[SubmittedFile]) -> bool:
    """Whether most of the class got their notebooks from `vi-course assign`."""
    some = {file.student.key for file in files if file.was_assigned}
    return 2 * len(some) > len({file.student.key for file in files})


@dataclass(frozen=True)
class SubmissionReader:
    """`known` has the notebooks that this release has read before, by their digests."""

    course: Catalogue
    cell_store: CellStore
    known: Mapping[str, SubmittedFile]

    def read_all(self, path: Path) -> list[SubmittedFile]:
        found: list[SubmittedFile] = []
        with files_in(path, self.cell_store.out) as files:
            handed_in = attribute(files, zipped=path.is_file(), notebooks=self.course.editions)
            for attribution in tqdm(handed_in, "Reading", delay=1, leave=False):
                file, where = attribution.file, "/".join(attribution.file.parts)
                submitted = SubmittedFile(
                    attribution.student, where, attribution.late, attribution.attempt, file.modified
                )
                found += self._read(file, submitted, depth=0)
        if not found:
            raise CourseError(f"There are no submissions in {path}.")
        return sorted(found, key=lambda submitted: submitted.path)

    def _read(self, file: File, submitted: SubmittedFile, depth: int) -> list[SubmittedFile]:
        if is_receipt(file.name):
            return [replace(submitted, kind="receipt")]
        content = b""
        try:
            content = file.read()
            submitted = replace(submitted, digest=digest(content), modified=file.modified)
            if content.startswith(b"PK") and not file.name.endswith(OFFICE):
                return list(self._read_zip(content, submitted, depth))
            return [self._read_notebook(content, submitted)]
        except CourseError as problem:
            was_work = ".ipynb" in file.name or file.name.endswith(".zip")
            was_work |= b'"cells"' in content[:99]
            was_work &= not file.name.endswith((".pdf", ".html"))
            return [
                replace(submitted, kind="damaged" if was_work else "other", why_unread=str(problem))
            ]

    def _read_zip(
        self, content: bytes, submitted: SubmittedFile, depth: int
    ) -> Iterator[SubmittedFile]:
        if depth == DEEPEST_ZIP:
            raise CourseError("it is a zip nested too deep")
        most_files, most_bytes = STUDENT_ZIP
        # A zip in a zip gets less room, so that nesting cannot multiply the limits.
        files = unzipped(BytesIO(content), most_files // 10**depth, most_bytes // 10**depth)
        if not files:
            yield replace(submitted, why_unread="it is an empty zip")
        for file in files:
            where = "/".join([submitted.path, *file.parts])
            yield from self._read(file, replace(submitted, path=where), depth + 1)

    def _read_notebook(self, content: bytes, submitted: SubmittedFile) -> SubmittedFile:
        known = self.known.get(submitted.digest)
        if known and self.cell_store.has_cells(submitted.digest):
            submitted = replace(submitted, was_assigned=known.was_assigned, seed=known.seed)
            return replace(submitted, kind="notebook", work=known.work, notebooks=known.notebooks)
        cells = read_cells(content)
        calls = [cell.source for cell in cells if CALL.search(cell.source)]
        submitted = replace(submitted, was_assigned=bool(calls), seed=seed_of(terms_in(calls)))
        notebooks = tuple(recognise(cells, self.course))
        if not notebooks:
            return replace(submitted, why_unread="it holds none of the course's exercises")
        self.cell_store.put_cells(submitted.digest, cells)
        work = digest(ascii([(cell.source, cell.is_code, cell.attachments) for cell in cells]))
        return replace(submitted, kind="notebook", work=work, notebooks=notebooks)
