"""A whole class's results, from what is stored and what people have decided. Nothing is run."""

from dataclasses import replace
from pathlib import Path

from vi_helpers.grading.mark import likeness, mends, roll
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.owners import submissions_of
from vi_helpers.grading.mark.results import CLASH, Answer, Choice, Result
from vi_helpers.grading.mark.stored import Stored
from vi_helpers.grading.mark.tally import MOST_FILES_NAMED, result_of


class Marking:
    """`results` are by each student's key, in the order of their names."""

    def __init__(self, stored: Stored, decisions: Decisions) -> None:
        self.stored, self.decisions = stored, decisions
        files, self._mends = mends.files_that_count(stored, decisions)
        submissions = submissions_of(files, decisions)
        self._submissions = {each.student.key: each for each in submissions}
        students = {each.student: each.unnamed_work for each in submissions}
        self.roll = roll.Roll(stored.gradebook, students, decisions) if stored.gradebook else None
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
        return cls(stored, Decisions.read(out, worth_in(stored)))

    def refresh(self, student: str) -> None:
        """After points were given to one student. A choice may touch others, and needs more."""
        result = result_of(self._submissions[student], self.stored, self.decisions)
        if mend := self._mends.get(student):
            result.choices.append(mend)
            result.is_mended = mend.chosen != ("download",)
            if result.is_mended:
                result.remarks.append("graded the files that replaced those in this download")
        if self.roll:
            placing = self.roll.placings[student]
            files = tuple(self._submissions[student].files[:MOST_FILES_NAMED])
            result.identity.insert(0, replace(placing.choice, files=files))
            result.rows = placing.rows
            if len(placing.rows) > 1:
                result.remarks.append(f"the team is {'; '.join(row.name for row in placing.rows)}")
        result.identity += self._likenesses.get(student, [])
        self.results[student] = result

    def doubted_files(self) -> set[str]:
        """The students in review for a reason that changing their files could settle."""
        return {
            student
            for student, result in self.results.items()
            for review in result.reviews
            if review.doubt is not CLASH and review.subject not in (roll.SUBJECT, likeness.SUBJECT)
            if not isinstance(review, Answer) or review.mark.doubt
        }


def worth_in(stored: Stored) -> dict[str, float]:
    return {question.id: question.points for question in stored.questions}
