"""What each kind of review provides, and what it is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from vi_helpers.grading.collect.row_matcher import RowMatcher
from vi_helpers.grading.collect.submissions import SubmittedFile
from vi_helpers.grading.digests import decision_key
from vi_helpers.grading.score.results import ReviewChoice, StudentResult
from vi_helpers.grading.store.decisions import Decisions
from vi_helpers.grading.store.finished_json import History
from vi_helpers.grading.store.records import ReviewFlag
from vi_helpers.grading.store.results_json import StoredGrading


@dataclass
class Review:
    """A kind of review, for one class. `students` have been through all the earlier kinds.

    It can use only what is `stored`. A new fact about a file starts in a platform's `Attribution`,
    and is kept in a `SubmittedFile`, so results.json then needs a new version.
    """

    stored: StoredGrading
    decisions: Decisions
    history: History
    matcher: RowMatcher | None  # if there is a gradebook
    students: Mapping[str, StudentResult]

    subject: ClassVar[str] = ""  # decisions are filed under it, so it must never change
    is_about_files: ClassVar[bool] = True  # so that replacing a file could settle it

    def apply(self, result: StudentResult) -> None:
        """Adds any choice that a person has about this student, and acts on what they chose.

        A choice goes into the result's `private_choices`, which only markers see and must settle.
        One about the work itself goes into `work_choices`: the student's feedback names it, and
        a score for everything settles it.
        """
        raise NotImplementedError

    def choice(
        self,
        result: StudentResult,
        about: str,
        title: str,
        options: Mapping[str, str],
        flag: ReviewFlag | None = None,
        files: tuple[SubmittedFile, ...] = (),
    ) -> ReviewChoice:
        """With a `flag`, the score waits for it. A decision holds while `about` stays the same."""
        key = decision_key(result.student.key, self.subject, about)
        decision = self.decisions.about(key)
        return ReviewChoice(key, self.subject, title, options, decision, flag, files)
