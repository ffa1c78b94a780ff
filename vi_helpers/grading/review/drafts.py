"""Work that the platform has as a draft, which its student never submitted."""

from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import StudentResult
from vi_helpers.grading.store.records import ReviewFlag

OPTIONS = {"count": "Count it", "leave": "Leave it out of upload.csv"}


class Drafts(Review):
    subject = "draft"
    is_about_files = False

    def apply(self, result: StudentResult) -> None:
        gradebook = self.stored.gradebook
        causes = map(gradebook.why_a_draft, result.rows) if gradebook else []
        cause = next(filter(None, causes), "")
        if not cause:
            return
        flag, files = ReviewFlag(cause, "Say whether it counts."), result.submission.first_files
        choice = self.choice(result, "", "Does this draft count?", OPTIONS, flag, files)
        result.private_choices.append(choice)
        if choice.chosen:
            result.remarks.append(cause)
        if choice.chosen == ("leave",):
            result.rows = []
