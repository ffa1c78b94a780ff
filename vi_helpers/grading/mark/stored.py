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
from vi_helpers.course.problems.sheet import PREFIX
from vi_helpers.grading.collect.gradebook import Gradebook
from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import Handed, seed_of
from vi_helpers.grading.mark.essays import NAMED
from vi_helpers.grading.mark.marks import Doubt, Drawn, Graded, Mark
from vi_helpers.grading.mark.questions import Question

FILE = "results.json"
FORMAT = 2  # of this file, and of the shelf beside it
TOTAL = "total"  # in place of an exercise's id: a score for everything


@dataclass(frozen=True)
class Export:
    """The gradebook as it was given, and how to fill it in."""

    name: str
    base64: str
    column: str
    raw: bool

    @cached_property
    def gradebook(self) -> Gradebook:
        return Gradebook.read(base64.b64decode(self.base64), self.name, self.column)

    def check(self) -> None:
        """Refuses a column to which scores cannot be scaled for certain."""
        if not self.raw and (why := self.gradebook.why_unscalable):
            raise CourseError(
                f"{self.name}: {why} Or pass --raw, to upload the points as they are."
            )


@dataclass(frozen=True)
class Stored:
    release: str  # a digest of the package that read the files
    notebooks: list[str]
    were_named: bool  # by the instructor, and not taken from what was handed in
    questions: list[Question]
    files: list[Handed]
    graded: dict[str, dict[str, Graded]]  # by the file's digest, and then the notebook
    export: Export | None = None
    troubled: list[str] = field(default_factory=list)  # these two are explained in mends.py
    mended: list[Handed] = field(default_factory=list)
    title: str = ""  # of the assignment file, if there was one
    seed: str = ""  # a digest of what its problems are drawn from
    kept: list[Handed] = field(default_factory=list)  # from earlier downloads: see earlier_work.py
    first_points: float = 0  # what it was out of when first graded, which is in the key of a total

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

    def scaled(self, score: float) -> float:
        """As it goes into upload.csv."""
        is_raw = not self.export or self.export.raw or not self.points
        out_of = self.gradebook.out_of if self.gradebook and not is_raw else None
        return round(score * out_of / self.points if out_of else score, 2)

    @property
    def all_files(self) -> list[Handed]:
        return self.files + self.mended + self.kept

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
    def shelved(self) -> set[str]:
        """The digests of the notebooks and pictures that these results need."""
        graded = [each for notebooks in self.graded.values() for each in notebooks.values()]
        answers = " ".join(mark.answer for each in graded for mark in each.marks.values())
        return {*self.graded, *NAMED.findall(answers)}

    def to_bytes(self) -> bytes:
        parts = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return json.dumps({"format": FORMAT, **parts}, default=_as_dict).encode()


def _as_dict(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def read_stored(out: Path) -> Stored | None:
    path = out / FILE
    if not path.exists():
        return None
    try:
        parts = json.loads(path.read_bytes())
        version = parts.pop("format")
        stored = None if version > FORMAT else _stored(parts)
    except (ValueError, KeyError, TypeError, AttributeError):
        todo = "Delete it and grade again. The marks that people gave are not in it."
        raise CourseError(f"{path} is damaged. {todo}") from None
    if stored is None:
        raise CourseError(f"{path} was written by a later release. Upgrade the course.")
    return _from_version_1(stored, Shelf(out, out)) if version == 1 else stored


def stored_in(out: Path) -> Stored:
    if stored := read_stored(out):
        return stored
    raise CourseError(f"{out} holds no stored results. Run `vi-course grade` with it as --out.")


def _from_version_1(stored: Stored, shelf: Shelf) -> Stored:
    """It did not keep the seed, but the class's sheets have it."""
    seeds = Counter(
        seed_of(terms_in(cell.source for cell in shelf.cells(file.digest)))
        for file in stored.files
        if stored.sheet_name in file.notebooks and shelf.has_cells(file.digest)
    )
    return replace(
        stored, seed=max(seeds, key=seeds.__getitem__, default=""), first_points=stored.points
    )


def _stored(parts: dict[str, Any]) -> Stored:
    parts["questions"] = [Question(**each) for each in parts["questions"]]
    for files in ("files", "mended", "kept"):
        parts[files] = [_handed(each) for each in parts.get(files, [])]
    parts["export"] = parts["export"] and Export(**parts["export"])
    for notebooks in parts["graded"].values():
        notebooks.update({name: _graded(each) for name, each in notebooks.items()})
    return Stored(**parts)


def _handed(parts: dict[str, Any]) -> Handed:
    parts["student"], parts["notebooks"] = Student(**parts["student"]), tuple(parts["notebooks"])
    return Handed(**parts)


def _graded(parts: dict[str, Any]) -> Graded:
    for mark in parts["marks"].values():
        mark["doubt"] = mark["doubt"] and Doubt(**mark["doubt"])
    parts["marks"] = {key: Mark(**each) for key, each in parts["marks"].items()}
    parts["drawn"] = parts.get("drawn") and Drawn(**parts["drawn"])
    return Graded(**parts)
