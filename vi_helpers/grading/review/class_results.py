"""A whole class's results, from what is stored and what people have decided. Nothing is run."""

from pathlib import Path

from vi_helpers.grading.collect.gradebook import GradebookRow
from vi_helpers.grading.collect.row_matcher import RowMatcher
from vi_helpers.grading.review.file_owners import submissions_of
from vi_helpers.grading.review.kinds import KINDS
from vi_helpers.grading.review.replaced_files import files_that_count
from vi_helpers.grading.review.roster import Roster
from vi_helpers.grading.score.results import DISPUTED, Answer
from vi_helpers.grading.score.totals import new_result
from vi_helpers.grading.store.decisions import Decisions
from vi_helpers.grading.store.finished_json import History, read_history
from vi_helpers.grading.store.results_json import StoredGrading


class ClassResults:
    """`students` has each one's result by their key, in the order of their names."""

    def __init__(self, stored: StoredGrading, decisions: Decisions, history: History) -> None:
        self.stored, self.decisions, self.history = stored, decisions, history
        matcher = RowMatcher(stored.gradebook) if stored.gradebook else None
        self.downloaded = files_that_count(stored, decisions)
        self.students = {
            submission.student.key: new_result(submission, stored, decisions)
            for submission in submissions_of(self.downloaded, stored.kept, decisions, matcher)
        }
        self._reviews = {
            kind: kind(stored, decisions, history, matcher, self.students) for kind in KINDS
        }
        for review in self._reviews.values():
            for result in self.students.values():
                review.apply(result)

    @classmethod
    def read(cls, out: Path, stored: StoredGrading) -> "ClassResults":
        return cls(stored, Decisions.read(out, stored.worth), read_history(out, stored))

    def refresh(self, student: str) -> None:
        """After points were given to one student. A choice may touch others, and needs more."""
        result = new_result(self.students[student].submission, self.stored, self.decisions)
        for review in self._reviews.values():
            review.apply(result)
        self.students[student] = result

    @property
    def absent(self) -> list[GradebookRow]:
        """The rows of the gradebook to which no work is matched."""
        roster = self._reviews[Roster]
        assert isinstance(roster, Roster)
        return roster.absent

    def with_flagged_files(self) -> set[str]:
        """The students in review for a reason that changing their files could settle."""
        other_subjects = {kind.subject for kind in KINDS if not kind.is_about_files}
        return {
            student
            for student, result in self.students.items()
            for item in result.reviews
            if item.flag is not DISPUTED and item.subject not in other_subjects
            if not isinstance(item, Answer) or item.mark.flag
        }
