"""What results.json keeps of each exercise, and of the grader's own mark for each answer.

The names of the fields are those in the file. A new field needs a default, for older files.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from vi_helpers.checking.verdict import Status


@dataclass(frozen=True, slots=True)
class Question:
    """`text` and `guide` are Markdown. There is a guide only if solutions/ was at hand."""

    id: str
    notebook: str
    title: str
    points: float
    is_written: bool = False
    text: str = ""
    guide: str = ""
    setting: str = ""  # what all the parts of one problem share


@dataclass(frozen=True, slots=True)
class ReviewFlag:
    """Why a person must look, what they should do, and what the student could have done."""

    cause: str
    todo: str
    remedy: str = ""


@dataclass(frozen=True, slots=True)
class Mark:
    """`points` is None until a person decides."""

    status: Status | Literal["written", "missing", "unjudged"]
    points: float | None
    answer: str = ""
    why: str = ""
    latex: str = ""  # the answer, if it is a formula
    known_mistake: bool = False
    flag: ReviewFlag | None = None
    code: str = ""  # the student's own cells that the answer depends on
    cell: int = 0  # where the answer is, counted from 1; 0 if it is nowhere
    work: str = ""  # the second half of its key: see digests.py
    first_work: str = ""  # the same, as the first release had it
    value: str = ""  # a digest of what it comes to, if it is an unexplained answer to a problem
    credit: str = ""  # why it earns a share of its points
    follows: str = ""  # the earlier parts that it was carried on from, as in "(a) and (b)"
    steps: Sequence[Sequence[str]] = ()  # of typed working, each as a `ShownStep`
    working: str = ""  # the Markdown beside a problem's part


@dataclass(frozen=True)
class DrawnProblems:
    """One student's own problems. `values` has a digest of what each right answer comes to."""

    student_id: str
    texts: dict[str, dict[str, Any]]  # for each part, the fields of its Question that are drawn
    values: dict[str, str]


@dataclass(frozen=True)
class NotebookMarks:
    """One file's marks for one notebook, and the `conditions` under which they hold."""

    marks: dict[str, Mark]
    skipped: dict[str, str]
    finished: bool
    conditions: str = ""
    drawn: DrawnProblems | None = None
    n_published: int = 0  # lines of the published solution, counted only for an assignment
    was_unconfined: bool = False  # whether its code ran without the sandbox

    @property
    def points(self) -> float:
        return sum(mark.points or 0 for mark in self.marks.values())

    @property
    def attempted(self) -> int:
        return sum(mark.status != "blank" and not mark.flag for mark in self.marks.values())

    @property
    def written(self) -> list[str]:
        return [mark.work for mark in self.marks.values() if mark.status == "written"]
