"""One marker's score for everything, which may have been given without another's override."""

from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import StudentResult
from vi_helpers.grading.spreadsheet import as_mark
from vi_helpers.grading.store.records import ReviewFlag

OPTIONS = {"stand": "The score for everything stands"}
TODO = "Let that score stand, or change it under Students."


class HiddenOverrides(Review):
    subject = "override"

    def apply(self, result: StudentResult) -> None:
        if not result.total.is_decided:
            return
        givers = {entry.marker for entry in result.total.decision.standing if entry.value}
        checked = [answer for answer in result.answers.values() if answer.mark.status != "written"]
        hidden = [
            f"{entry.marker} gave {answer.subject} {as_mark(entry.points)}"
            for answer in checked
            if not answer.reason
            for entry in answer.decision.standing
            if entry.value and entry.marker not in givers
        ]
        if not hidden:
            return
        who = " and ".join(sorted(givers))
        flag = ReviewFlag(f"{who} gave a score for everything, but {'; '.join(hidden)}", TODO)
        overridden = [answer.key for answer in checked if answer.is_decided]
        about = f"{result.total.key} {overridden}"
        result.private_choices.append(self.choice(result, about, "Which counts?", OPTIONS, flag))
