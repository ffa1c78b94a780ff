"""Which of the gradebook's rows each submission belongs to. A team's belongs to several."""

from collections import Counter
from functools import cached_property

from vi_helpers.grading.collect.gradebook import GradebookRow
from vi_helpers.grading.collect.platforms import platform_of
from vi_helpers.grading.collect.row_matcher import RowMatcher
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.digests import decision_key
from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import ReviewChoice, StudentResult, Submission, with_chosen
from vi_helpers.grading.store.records import ReviewFlag

NOBODY = {"nobody": "Nobody: leave it out of upload.csv"}
TODO = "Tick the student whose work it is, or each member of a team."
IF_SHARED = "If both are theirs, give one's files to the other, under Students. Or tick again."


class Roster(Review):
    subject = "gradebook"
    is_about_files = False

    def apply(self, result: StudentResult) -> None:
        # Who a submission is can wait until it is known which files are in it.
        if not self.matcher or result.is_unsettled:
            return
        rows = self._rows[result.student.key]
        choice = self._choice(result.submission, rows, self.matcher)
        result.private_choices.append(choice)
        if not choice.flag:
            result.rows = rows
        if result.rows[1:]:
            result.remarks.append(f"the team is {'; '.join(row.name for row in rows)}")

    @cached_property
    def absent(self) -> list[GradebookRow]:
        rows = self.matcher.gradebook.students if self.matcher else []
        return [row for row in rows if row not in self._n_claims]

    @cached_property
    def _rows(self) -> dict[str, list[GradebookRow]]:
        """For each student, the rows that a person chose, or else those that the name points to."""
        assert self.matcher
        rows, known = {}, self.matcher.known
        for key, result in self.students.items():
            tokens = self.decisions.about(self._key(result.submission)).choice
            if tokens and all(token in known or token in NOBODY for token in tokens):
                rows[key] = [known[token] for token in tokens if token in known]
            else:
                rows[key] = self.matcher.rows_for(result.student)
        return rows

    @cached_property
    def _n_claims(self) -> Counter[GradebookRow]:
        return Counter(row for rows in self._rows.values() for row in rows)

    @cached_property
    def _options(self) -> dict[str, str]:
        """The rows that have no work come first."""
        assert self.matcher
        rows = sorted(self.matcher.rows.items(), key=lambda pair: pair[1] in self._n_claims)
        return {token: str(row) for token, row in rows} | NOBODY

    def _key(self, submission: Submission) -> str:
        """With no id, the same name may be someone else's next time. So the work is in the key."""
        student = submission.student
        works = sorted({file.work or file.digest for file in submission.files})
        about = "" if student.id else " ".join(works)
        return decision_key(student.id or student.name, self.subject, about)

    def _choice(
        self, submission: Submission, rows: list[GradebookRow], matcher: RowMatcher
    ) -> ReviewChoice:
        conflict = None
        if shared := [row for row in rows if self._n_claims[row] > 1]:
            cause = f"another submission is also matched to {shared[0]} in the gradebook"
            conflict = ReviewFlag(cause, IF_SHARED)
        key = self._key(submission)
        decision = self.decisions.about(key)
        return ReviewChoice(
            key,
            self.subject,
            f"Who is {submission.student} in the gradebook?",
            with_chosen(self._options, decision, matcher.known),
            decision,
            self._flag(submission.student, matcher),
            submission.first_files,
            takes_several=True,
            conflict=conflict,
        )

    def _flag(self, student: Student, matcher: RowMatcher) -> ReviewFlag | None:
        rows = matcher.rows_for(student)
        if not rows:
            return ReviewFlag(f"{student} has no row of their own in the gradebook", TODO)
        if self.absent and platform_of(student).may_be_a_group(student, rows[0], self.absent):
            cause = f"the files are named for {student.name}, which may be a group"
            return ReviewFlag(f"{cause}, and their id is that of {rows[0]}", TODO)
        return None
