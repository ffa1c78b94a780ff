"""A whole class's results, from what is stored and what people have decided. Nothing is run."""

from dataclasses import replace
from pathlib import Path

from vi_helpers.grading.mark import falls, likeness, mends, roll
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.finished import History, read_history
from vi_helpers.grading.mark.matching import Matcher
from vi_helpers.grading.mark.owners import submissions_of
from vi_helpers.grading.mark.results import CLASH, Answer, Choice, Result
from vi_helpers.grading.mark.stored import Stored
from vi_helpers.grading.mark.tally import MOST_FILES_NAMED, result_of

NOT_ABOUT_FILES = (roll.SUBJECT, roll.DRAFT, likeness.SUBJECT, falls.SUBJECT)


class Marking:
    """`results` are by each student's key, in the order of their names."""

    def __init__(self, stored: Stored, decisions: Decisions, history: History) -> None:
        self.stored, self.decisions, self.history = stored, decisions, history
        self.falls = falls.Falls(stored, history, decisions)
        self.downloaded, self._mends = mends.files_that_count(stored, decisions)
        matcher = Matcher(stored.gradebook) if stored.gradebook else None
        submissions = submissions_of(self.downloaded, stored.kept, decisions, matcher)
        self._submissions = {each.student.key: each for each in submissions}
        students = {each.student: each.unnamed_work for each in submissions}
        self.roll = roll.Roll(matcher, students, decisions) if matcher else None
        self.results: dict[str, Result] = {}
        self._likenesses: dict[str, list[Choice]] = {}
        for student in self._submissions:
            self.refresh(student)
        if stored.title:
            results = list(self.results.values())
            self._likenesses = likeness.choices_among(results, stored.gradebook, decisions)
            for student in self._likenesses:
                self.refresh(student)

    @classmethod
    def read(cls, out: Path, stored: Stored) -> "Marking":
        return cls(stored, Decisions.read(out, stored.worth), read_history(out, stored))

    def refresh(self, student: str) -> None:
        """After points were given to one student. A choice may touch others, and needs more."""
        submission = self._submissions[student]
        result = result_of(submission, self.stored, self.decisions)
        if mend := self._mends.get(student):
            result.choices.append(mend)
            result.is_mended = mend.chosen != ("download",)
            if result.is_mended:
                result.remarks.append("graded the files that replaced those in this download")
        # Who a submission is can wait until it is known which files are in it.
        if self.roll and not submission.is_unsettled:
            placing = self.roll.placings[student]
            files = tuple(submission.files[:MOST_FILES_NAMED])
            result.identity[:0] = [replace(choice, files=files) for choice in placing.choices]
            result.rows = placing.rows
            result.remarks += placing.remarks
        result.identity += self._likenesses.get(student, [])
        self.falls.review(result)
        self.results[student] = result

    def doubted_files(self) -> set[str]:
        """The students in review for a reason that changing their files could settle."""
        return {
            student
            for student, result in self.results.items()
            for review in result.reviews
            if review.doubt is not CLASH and review.subject not in NOT_ABOUT_FILES
            if not isinstance(review, Answer) or review.mark.doubt
        }
