"""Files that could not be graded, and might hold work that would earn points."""

from vi_helpers.grading.collect.platforms import platform_of
from vi_helpers.grading.collect.submissions import SubmittedFile
from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import MOST_FILES_NAMED, ReviewChoice, StudentResult
from vi_helpers.grading.score.totals import add_missing_notebook
from vi_helpers.grading.store.records import ReviewFlag

GO_ON = {"without": "Go on without them. Whatever is then missing earns 0"}
TODO = (
    "Open the files in the download. If they hold work, mark it by hand under Students, "
    "or put a sound notebook in their place and grade again. If not, go on without them."
)


class UnreadFiles(Review):
    subject = "files"

    def apply(self, result: StudentResult) -> None:
        choice = self._choice(result)
        result.work_choices += [choice] if choice else []
        for notebook in self.stored.notebooks:
            if result.submission.versions_of(notebook):
                continue
            if choice and choice.flag:  # one of those files may be this notebook
                result.remarks.append(f"no readable {notebook}")
            else:
                add_missing_notebook(result, notebook, self.stored, self.decisions)

    def _choice(self, result: StudentResult) -> ReviewChoice | None:
        assigned = set(self.stored.notebooks)
        ungraded = [file for file in result.submission.files if not assigned & set(file.notebooks)]
        causes = self._causes(result, ungraded)
        if not causes and (result.answers or not ungraded):
            return None
        named = list(causes.values())[:MOST_FILES_NAMED]
        flag = ReviewFlag("; ".join(named) or "no notebook was handed in", TODO)
        work = sorted(file.work or file.digest or file.name for file in causes)
        about = f"{work} {sorted(result.answers)}"
        return self.choice(result, about, "Files that were not graded", GO_ON, flag, tuple(causes))

    def _causes(
        self, result: StudentResult, ungraded: list[SubmittedFile]
    ) -> dict[SubmittedFile, str]:
        """Why each might matter. A spare notebook beside complete work gets only a remark."""
        is_incomplete = (
            len(result.answers) < len(self.stored.questions) or not self.stored.questions
        )
        notebooks = [file for file in result.submission.files if file.notebooks]
        last_graded = max((file.attempt for file in notebooks), default=0)
        causes = {}
        for file in ungraded:
            if file.kind == "damaged" or (is_incomplete and file.kind == "other"):
                causes[file] = f"{file.name}: {file.why_unread}"
            elif file.kind == "notebook":
                why = f"{file.name}: {', '.join(file.notebooks)} is not part of the assignment"
                if is_incomplete:
                    causes[file] = why
                else:
                    result.remarks.append(why)
            elif platform_of(file.student).downloads_every_attempt and file.attempt > last_graded:
                causes[file] = f"{file.name} is from a later attempt, which has no notebook"
        return causes
