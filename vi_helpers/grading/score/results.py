"""A student's result: each answer with its points, and each choice that a person may make."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from vi_helpers.grading.collect.gradebook import GradebookRow
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import SubmittedFile
from vi_helpers.grading.digests import work_digest
from vi_helpers.grading.store.decisions import Decision, MarkerEntry
from vi_helpers.grading.store.finished_json import FinishedScore
from vi_helpers.grading.store.records import (
    DrawnProblems,
    Mark,
    NotebookMarks,
    Question,
    ReviewFlag,
)

MOST_FILES_NAMED = 5
DISPUTED = ReviewFlag(
    "markers disagree about it", "Decide between them. What you save overrules both."
)


@dataclass(frozen=True, slots=True)
class Answer:
    """Something to give points for. `reason` is why it went to review, even if that is settled."""

    key: str
    question: Question
    mark: Mark
    decision: Decision
    reason: ReviewFlag | None = None
    file: SubmittedFile | None = None
    lapsed: tuple[MarkerEntry, ...] = ()  # the marks for earlier answers

    @property
    def subject(self) -> str:
        return self.question.id

    @property
    def is_decided(self) -> bool:
        return self.decision.points is not None

    @property
    def points(self) -> float | None:
        return self.decision.points if self.is_decided else self.mark.points

    @property
    def flag(self) -> ReviewFlag | None:
        if self.decision.is_disputed:
            return DISPUTED
        return None if self.is_decided else self.reason

    @property
    def text(self) -> str:
        """For a spreadsheet: what the key was made from, where that is short of the whole file."""
        is_whole = not self.mark.code or work_digest(self.mark.answer) == self.mark.work
        typed = self.mark.answer if is_whole else self.mark.code
        return f"{typed}\n\n{self.mark.working}" if self.mark.working else typed

    @property
    def is_unmarked(self) -> bool:
        return self.mark.status == "written" and self.points is None and not self.flag


@dataclass(frozen=True, slots=True)
class ReviewChoice:
    """Something for a person to choose. `options` has a label for each token that can be chosen."""

    key: str
    subject: str
    title: str
    options: Mapping[str, str]
    decision: Decision
    reason: ReviewFlag | None = None
    files: tuple[SubmittedFile, ...] = ()
    takes_several: bool = False
    conflict: ReviewFlag | None = None  # with another student's, whatever was chosen

    @property
    def chosen(self) -> tuple[str, ...]:
        """Nothing, if any of what was chosen is no longer on offer."""
        tokens = self.decision.choice
        return tokens if all(token in self.options for token in tokens) else ()

    @property
    def flag(self) -> ReviewFlag | None:
        if self.decision.is_disputed:
            return DISPUTED
        if self.conflict:
            return self.conflict
        if self.decision.choice and not self.chosen:
            return self.reason or ReviewFlag(
                f"what was chosen for {self.title} is gone", "Choose again."
            )
        return None if self.chosen else self.reason


@dataclass
class Submission:
    """One student's files, once people have given any to another student or left them out."""

    student: Student
    files: list[SubmittedFile] = field(default_factory=list)
    owner_choices: list[ReviewChoice] = field(default_factory=list)  # one for each notebook
    remarks: list[str] = field(default_factory=list)
    is_unsettled: bool = False  # whether it may yet gain or lose a file that is in review

    def versions_of(self, notebook: str) -> list[SubmittedFile]:
        return [file for file in self.files if notebook in file.notebooks]

    @property
    def first_files(self) -> tuple[SubmittedFile, ...]:
        """As many as a review lists."""
        return tuple(self.files[:MOST_FILES_NAMED])


@dataclass
class StudentResult:
    """`total` is where a person may give a score for everything, in place of the sum."""

    submission: Submission
    total: Answer
    counted: list[tuple[SubmittedFile, NotebookMarks]] = field(default_factory=list)
    answers: dict[str, Answer] = field(default_factory=dict)  # none for work that could not be read
    rows: list[GradebookRow] = field(default_factory=list)  # a team has several
    remarks: list[str] = field(default_factory=list)  # for the student, and for grades.csv
    # These are named in the student's feedback, and a score for everything settles them.
    work_choices: list[ReviewChoice] = field(default_factory=list)
    # These are for markers only, and each must be settled.
    private_choices: list[ReviewChoice] = field(default_factory=list)
    has_replaced_files: bool = False  # see review/replaced_files.py
    lapsed: list[str] = field(default_factory=list)  # exercises whose new work the grader marked
    # The rest is about a score that would fall: see review/falling_scores.py.
    earlier: FinishedScore | None = None
    fall_choices: list[ReviewChoice] = field(default_factory=list)
    kept: FinishedScore | None = None  # the earlier score, if a person chose that
    rows_left_out: list[GradebookRow] = field(default_factory=list)  # which keep their old score

    @property
    def student(self) -> Student:
        return self.submission.student

    @property
    def is_unsettled(self) -> bool:
        return self.submission.is_unsettled

    @property
    def late(self) -> bool:
        files = [file for file, _ in self.counted] or self.submission.files
        return any(file.late for file in files)

    @property
    def drawn(self) -> DrawnProblems | None:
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
    def items(self) -> list[Answer | ReviewChoice]:
        return [
            *self.private_choices,
            *self.work_choices,
            *self.answers.values(),
            self.total,
            *self.fall_choices,
        ]

    @property
    def score(self) -> float | None:
        if self.kept:
            return self.kept.score
        if self.total.is_decided:
            return self.total.points
        return sum(each.points or 0 for each in self.answers.values()) if self.answers else None

    def shares(self, questions: Iterable[Question]) -> dict[str, float]:
        """The part of each exercise's points that was earned. A total is spread over them all."""

        def share(answer: Answer) -> float:
            return (answer.points or 0) / answer.question.points

        if self.total.is_decided:
            return {question.id: share(self.total) for question in questions}
        return {key: share(answer) for key, answer in self.answers.items()}

    @property
    def reviews(self) -> list[Answer | ReviewChoice]:
        """Everything that a person must settle before the score is final."""
        matters: Sequence[Answer | ReviewChoice] = self.items
        if self.total.is_decided:
            matters = self.private_choices + self.fall_choices
        return [item for item in matters if item.flag]

    @cached_property
    def ever_in_review(self) -> list[Answer | ReviewChoice]:
        """Settled or not, so that a marker can go back to one."""
        return [
            each for each in self.items if each.reason or each.flag or each.decision.was_disputed
        ]

    @property
    def unmarked(self) -> list[Answer]:
        answers = [] if self.total.is_decided else list(self.answers.values())
        return [answer for answer in answers if answer.is_unmarked]


def with_chosen(
    options: Mapping[str, str], decision: Decision, known: Mapping[str, object]
) -> Mapping[str, str]:
    """The options, and whatever was chosen earlier that is still `known` though not on offer."""
    unlisted = [token for token in decision.choice if token in known and token not in options]
    return {**options, **{token: str(known[token]) for token in unlisted}} if unlisted else options


def cause_of(review: Answer | ReviewChoice) -> str:
    cause = review.flag.cause if review.flag else ""
    is_whole = isinstance(review, ReviewChoice) and review.flag is not DISPUTED
    return cause if is_whole else f"{review.subject}: {cause}"
