"""A student's result: each answer with its points, and each choice that a person may make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from vi_helpers.grading.collect.gradebook import Listed
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import Handed
from vi_helpers.grading.digests import work_of
from vi_helpers.grading.mark.decisions import Entry, Ruling
from vi_helpers.grading.mark.finished import Finished
from vi_helpers.grading.mark.marks import Doubt, Drawn, Graded, Mark
from vi_helpers.grading.mark.questions import Question

CLASH = Doubt("markers disagree about it", "Decide between them. What you save overrules both.")


@dataclass(frozen=True, slots=True)
class Answer:
    """Something to give points for. `reason` is why it went to review, even if that is settled."""

    key: str
    question: Question
    mark: Mark
    ruling: Ruling
    reason: Doubt | None = None
    file: Handed | None = None
    lapsed: tuple[Entry, ...] = ()  # the marks for earlier answers

    @property
    def subject(self) -> str:
        return self.question.id

    @property
    def is_decided(self) -> bool:
        return self.ruling.points is not None

    @property
    def points(self) -> float | None:
        return self.ruling.points if self.is_decided else self.mark.points

    @property
    def doubt(self) -> Doubt | None:
        if self.ruling.is_clash:
            return CLASH
        return None if self.is_decided else self.reason

    @property
    def text(self) -> str:
        """For a spreadsheet: what the key was made from, where that is short of the whole file."""
        is_whole = not self.mark.code or work_of(self.mark.answer) == self.mark.work
        return self.mark.answer if is_whole else self.mark.code

    @property
    def is_unmarked(self) -> bool:
        return self.mark.status == "written" and self.points is None and not self.doubt


@dataclass(frozen=True, slots=True)
class Choice:
    """A matter of files or of names. `options` has a label for each token that can be chosen."""

    key: str
    subject: str
    title: str
    options: Mapping[str, str]
    ruling: Ruling
    reason: Doubt | None = None
    files: tuple[Handed, ...] = ()
    takes_several: bool = False
    conflict: Doubt | None = None  # with another student's, whatever was chosen

    @property
    def chosen(self) -> tuple[str, ...]:
        """Nothing, if any of what was chosen is no longer on offer."""
        tokens = self.ruling.choice
        return tokens if all(token in self.options for token in tokens) else ()

    @property
    def doubt(self) -> Doubt | None:
        if self.ruling.is_clash:
            return CLASH
        if self.conflict:
            return self.conflict
        if self.ruling.choice and not self.chosen:
            return self.reason or Doubt(
                f"what was chosen for {self.title} is gone", "Choose again."
            )
        return None if self.chosen else self.reason


@dataclass
class Result:
    """`total` is where a person may give a score for everything, in place of the sum."""

    student: Student
    total: Answer
    late: bool = False
    is_mended: bool = False  # see mends.py
    answers: dict[str, Answer] = field(default_factory=dict)  # none for work that could not be read
    choices: list[Choice] = field(default_factory=list)  # of which files count
    identity: list[Choice] = field(default_factory=list)  # of whose they are
    rows: list[Listed] = field(default_factory=list)  # in the gradebook: a team has several
    remarks: list[str] = field(default_factory=list)
    lapsed: list[str] = field(default_factory=list)  # exercises whose new work the grader marked
    counted: list[tuple[Handed, Graded]] = field(default_factory=list)  # one for each notebook
    is_unsettled: bool = False  # whether the owner of some of its files is still in review
    # The rest is about a score that would fall: see falls.py.
    earlier: Finished | None = None
    falls: list[Choice] = field(default_factory=list)
    kept: Finished | None = None  # the earlier score, if a person chose that
    left_alone: list[Listed] = field(default_factory=list)  # rows that keep their old score

    @property
    def drawn(self) -> Drawn | None:
        return next((graded.drawn for _, graded in self.counted if graded.drawn), None)

    @property
    def name(self) -> str:
        """As the gradebook has it, since a file's name is often squashed."""
        return (len(self.rows) == 1 and self.rows[0].name) or str(self.student)

    @property
    def name_and_id(self) -> str:
        return str(self.rows[0] if len(self.rows) == 1 else self.student)

    @property
    def status(self) -> Literal["review", "unmarked", "graded"]:
        """Only a score that is `graded` is finished."""
        if self.reviews or self.is_unsettled or self.score is None:
            return "review"
        return "unmarked" if self.unmarked else "graded"

    @property
    def items(self) -> list[Answer | Choice]:
        return [*self.identity, *self.choices, *self.answers.values(), self.total, *self.falls]

    @property
    def score(self) -> float | None:
        if self.kept:
            return self.kept.score
        if self.total.is_decided:
            return self.total.points
        return sum(each.points or 0 for each in self.answers.values()) if self.answers else None

    @property
    def reviews(self) -> list[Answer | Choice]:
        """Everything that a person must settle before the score is final."""
        matters: Sequence[Answer | Choice] = self.items
        if self.total.is_decided:
            matters = self.identity + self.falls
        return [item for item in matters if item.doubt]

    @cached_property
    def ever_in_review(self) -> list[Answer | Choice]:
        """Settled or not, so that a marker can go back to one."""
        return [each for each in self.items if each.reason or each.doubt or each.ruling.was_clash]

    @property
    def unmarked(self) -> list[Answer]:
        answers = [] if self.total.is_decided else list(self.answers.values())
        return [answer for answer in answers if answer.is_unmarked]


def with_chosen(
    options: Mapping[str, str], ruling: Ruling, known: Mapping[str, object]
) -> Mapping[str, str]:
    """The options, and whatever was chosen earlier that is still `known` though not on offer."""
    unlisted = [token for token in ruling.choice if token in known and token not in options]
    return {**options, **{token: str(known[token]) for token in unlisted}} if unlisted else options


def cause_of(review: Answer | Choice) -> str:
    cause = review.doubt.cause if review.doubt else ""
    is_whole = isinstance(review, Choice) and review.doubt is not CLASH
    return cause if is_whole else f"{review.subject}: {cause}"
