"""results.json: all that a grading observed. With people's decisions, it gives every score."""

import base64
import json
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.terms import terms_in
from vi_helpers.course.formats import reading_json
from vi_helpers.course.problems.sheet import PREFIX
from vi_helpers.grading.collect.gradebook import Gradebook, GradebookRow
from vi_helpers.grading.collect.platforms import read_gradebook
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import SubmittedFile, seed_of
from vi_helpers.grading.store.cell_store import PICTURE_NAME, CellStore
from vi_helpers.grading.store.former_keys import works_in
from vi_helpers.grading.store.records import (
    DrawnProblems,
    Mark,
    NotebookMarks,
    Question,
    ReviewFlag,
)

FILE = "results.json"
FORMAT = 3  # of this file, and of the cell store beside it
TOTAL = "total"  # in place of an exercise's id: a score for everything
# The fields that have another name in the file.
STORED_AS = {"flag": "doubt", "replaced_sets": "troubled", "replacements": "mended"}


@dataclass(frozen=True)
class Export:
    """The gradebook as it was given, and how to fill it in."""

    name: str
    base64: str
    column: str
    raw: bool

    @classmethod
    def read(cls, path: Path, column: str, raw: bool) -> "Export":
        return cls(path.name, base64.b64encode(path.read_bytes()).decode(), column, raw)

    @cached_property
    def gradebook(self) -> Gradebook:
        return read_gradebook(base64.b64decode(self.base64), self.name, self.column)

    def check(self) -> None:
        """Refuses a column to which scores cannot be scaled for certain."""
        if not self.raw and (why := self.gradebook.why_unscalable):
            raise CourseError(
                f"{self.name}: {why} Or pass --raw, to upload the points as they are."
            )


@dataclass(frozen=True)
class StoredGrading:
    release: str  # a digest of the package that read the files
    notebooks: list[str]
    were_named: bool  # by the instructor, and not taken from what was handed in
    questions: list[Question]
    files: list[SubmittedFile]
    graded: dict[str, dict[str, NotebookMarks]]  # by the file's digest, and then the notebook
    export: Export | None = None
    replaced_sets: list[str] = field(default_factory=list)  # see review/replaced_files.py
    replacements: list[SubmittedFile] = field(default_factory=list)
    title: str = ""  # of the assignment file, if there was one
    seed: str = ""  # a digest of what its problems are drawn from
    kept: list[SubmittedFile] = field(default_factory=list)  # see earlier_downloads.py
    first_points: float = 0  # what it was out of when first graded, which is in the key of a total
    shows_solutions: bool = False  # of each student's problems, in their feedback
    former_works: dict[str, str] = field(default_factory=dict)  # see former_keys.py

    @property
    def name(self) -> str:
        return self.title or ", ".join(self.notebooks)

    @property
    def worth(self) -> dict[str, float]:
        return {question.id: question.points for question in self.questions} | {TOTAL: self.points}

    @cached_property
    def points(self) -> float:
        return sum(question.points for question in self.questions)

    @property
    def gradebook(self) -> Gradebook | None:
        return self.export.gradebook if self.export else None

    def exported_score(self, row: GradebookRow) -> float | None:
        return self.gradebook.score_in(row) if self.gradebook else None

    def scaled(self, score: float) -> float:
        """As it goes into upload.csv."""
        is_raw = not self.export or self.export.raw or not self.points
        out_of = self.gradebook.out_of if self.gradebook and not is_raw else None
        return round(score * out_of / self.points if out_of else score, 2)

    @property
    def all_files(self) -> list[SubmittedFile]:
        return self.files + self.replacements + self.kept

    @property
    def sheet_name(self) -> str:
        """That of the notebook with the problems, if there is one."""
        parts = [each for each in self.questions if each.id.startswith(f"{PREFIX}.")]
        return parts[0].notebook if parts else ""

    @cached_property
    def common_notebooks(self) -> list[str]:
        """All but those that are in the assignment only because a few handed them in."""
        if self.were_named or len(self.notebooks) < 2:
            return self.notebooks
        return [name for name in self.notebooks if 2 * self._n_with(name) > self._n_students]

    @property
    def rare_notebooks(self) -> list[str]:
        """A line for each of the others."""
        todo = "Say what you set with --notebooks."
        return [
            f"Only {self._n_with(name)} of {self._n_students} handed in {name}. {todo}"
            for name in self.notebooks
            if name not in self.common_notebooks
        ]

    @property
    def _n_students(self) -> int:
        return len({file.student.key for file in self.all_files})

    def _n_with(self, notebook: str) -> int:
        return len({file.student.key for file in self.all_files if notebook in file.notebooks})

    @property
    def needed_digests(self) -> set[str]:
        """The digests of the notebooks and pictures that these results need."""
        graded = [each for notebooks in self.graded.values() for each in notebooks.values()]
        marks = [mark for each in graded for mark in each.marks.values()]
        answers = " ".join(f"{mark.answer} {mark.working}" for mark in marks)
        return {*self.graded, *PICTURE_NAME.findall(answers)}

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **_as_dict(self)}, default=_as_dict).encode()


def _as_dict(record: Any) -> dict[str, Any]:
    return {
        STORED_AS.get(name, name): getattr(record, name) for name in record.__dataclass_fields__
    }


def _with_field_names(parts: dict[str, Any]) -> dict[str, Any]:
    fields = {stored: name for name, stored in STORED_AS.items()}
    return {fields.get(name, name): value for name, value in parts.items()}


def read_stored(out: Path) -> StoredGrading | None:
    return stored_in(out) if (out / FILE).exists() else None


def require_results(out: Path) -> None:
    if not (out / FILE).exists():
        raise CourseError(f"{out} holds no stored results. Run `vi-course grade` with it as --out.")


def stored_in(out: Path) -> StoredGrading:
    require_results(out)
    path, todo = out / FILE, "Delete it and grade again. The marks that people gave are not in it."
    with reading_json(path, FORMAT, if_damaged=f"{path} is damaged. {todo}") as (version, parts):
        stored = _grading(parts)
    if version < 2:
        stored = _from_version_1(stored, CellStore(out, out))
    if version < 3:
        stored = replace(stored, former_works=works_in(stored.all_files, stored.graded))
    return stored


def _from_version_1(stored: StoredGrading, cell_store: CellStore) -> StoredGrading:
    """It did not keep the seed, but the class's sheets have it."""
    seeds = Counter(
        seed_of(terms_in(cell.source for cell in cell_store.cells(file.digest)))
        for file in stored.files
        if stored.sheet_name in file.notebooks and cell_store.has_cells(file.digest)
    )
    return replace(
        stored, seed=max(seeds, key=seeds.__getitem__, default=""), first_points=stored.points
    )


def _grading(parts: dict[str, Any]) -> StoredGrading:
    parts = _with_field_names(parts)
    parts["questions"] = [Question(**each) for each in parts["questions"]]
    for files in ("files", "replacements", "kept"):
        parts[files] = [_submitted_file(each) for each in parts.get(files, [])]
    parts["export"] = parts["export"] and Export(**parts["export"])
    for notebooks in parts["graded"].values():
        notebooks.update({name: _notebook_marks(each) for name, each in notebooks.items()})
    return StoredGrading(**parts)


def _submitted_file(parts: dict[str, Any]) -> SubmittedFile:
    parts["student"], parts["notebooks"] = Student(**parts["student"]), tuple(parts["notebooks"])
    return SubmittedFile(**parts)


def _notebook_marks(parts: dict[str, Any]) -> NotebookMarks:
    parts["marks"] = {key: _mark(each) for key, each in parts["marks"].items()}
    parts["drawn"] = parts.get("drawn") and DrawnProblems(**parts["drawn"])
    return NotebookMarks(**parts)


def _mark(parts: dict[str, Any]) -> Mark:
    parts = _with_field_names(parts)
    parts["flag"] = parts["flag"] and ReviewFlag(**parts["flag"])
    return Mark(**parts)
