"""A score for everything, which a person gave before the work or the assignment changed."""

from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import StudentResult
from vi_helpers.grading.spreadsheet import as_mark
from vi_helpers.grading.store.records import ReviewFlag

OPTIONS = {"sum": "Use the sum of its marks"}
TODO = "Go back to the sum of its marks, or give a new score under Students."


class LapsedTotals(Review):
    subject = "sum"

    def apply(self, result: StudentResult) -> None:
        earlier = self.decisions.lapsed(result.total.key)
        if not earlier:
            return
        highest = as_mark(earlier[-1].points)
        cause = f"the work, or the notebooks set, changed after it was given {highest} in all"
        title, flag = "A score that has lapsed", ReviewFlag(cause, TODO)
        result.work_choices.append(self.choice(result, result.total.key, title, OPTIONS, flag))
