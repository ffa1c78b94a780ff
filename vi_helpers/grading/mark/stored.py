"""results.json: all that a grading observed. With people's decisions, it gives every score."""

import base64
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from vi_helpers.checking import CourseError
from vi_helpers.grading.collect.gradebook import Gradebook
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import Handed
from vi_helpers.grading.mark.essays import NAMED
from vi_helpers.grading.mark.marks import Doubt, Drawn, Graded, Mark
from vi_helpers.grading.mark.questions import Question

FILE = "results.json"
FORMAT = 1  # of this file, and of the shelf beside it


@dataclass(frozen=True)
class Export:
    """The gradebook as it was given, and how to fill it in."""

    name: str
    base64: str
    column: str
    raw: bool

    def read(self) -> Gradebook:
        return Gradebook.read(base64.b64decode(self.base64), self.name, self.column)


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

    @property
    def points(self) -> float:
        return sum(question.points for question in self.questions)

    @cached_property
    def gradebook(self) -> Gradebook | None:
        return self.export.read() if self.export else None

    @property
    def rare_notebooks(self) -> list[str]:
        """A line for each notebook that is in the assignment only because a few handed it in."""
        everyone, lines = {file.student.key for file in self.files}, []
        for notebook in [] if self.were_named or len(self.notebooks) < 2 else self.notebooks:
            few = {file.student.key for file in self.files if notebook in file.notebooks}
            if 2 * len(few) <= len(everyone):
                count = f"Only {len(few)} of {len(everyone)} handed in {notebook}"
                lines.append(f"{count}. Say what you set with --notebooks.")
        return lines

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
        is_later = parts.pop("format") > FORMAT
        stored = None if is_later else _stored(parts)
    except (ValueError, KeyError, TypeError, AttributeError):
        todo = "Delete it and grade again. The marks that people gave are not in it."
        raise CourseError(f"{path} is damaged. {todo}") from None
    if stored is None:
        raise CourseError(f"{path} was written by a later release. Upgrade the course.")
    return stored


def _stored(parts: dict[str, Any]) -> Stored:
    parts["questions"] = [Question(**each) for each in parts["questions"]]
    parts["files"] = [_handed(each) for each in parts["files"]]
    parts["mended"] = [_handed(each) for each in parts["mended"]]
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
