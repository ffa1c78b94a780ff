"""A written answer, or a problem's working, that may be in a photo or a document of its own."""

import re
from dataclasses import replace

from vi_helpers.course.problems.sheet import PREFIX
from vi_helpers.grading.digests import work_digest
from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import MOST_FILES_NAMED, Answer, StudentResult
from vi_helpers.grading.score.totals import set_answer
from vi_helpers.grading.store.records import ReviewFlag

DOCUMENTS = (".pdf", ".jpg", ".jpeg", ".png", ".heic", ".docx", ".odt", ".pages")
MENTIONS_A_FILE = re.compile(r"(?i)\b(attached|pdf|photo\w*|scan\w*|handwrit\w*|file|jpe?g|png)\b")
TODO = "Open that in the download, and give the points."


class AttachedAnswers(Review):
    def apply(self, result: StudentResult) -> None:
        attached = [
            file for file in result.submission.files if file.name.lower().endswith(DOCUMENTS)
        ]
        if not attached:
            return
        names = ", ".join(file.name for file in attached[:MOST_FILES_NAMED])
        digests = sorted({file.digest for file in attached})
        for answer in filter(_may_be_elsewhere, list(result.answers.values())):
            what = "answer" if answer.question.is_written else "working"
            flag = ReviewFlag(f"the {what} may be in {names}", TODO)
            work = work_digest(" ".join([answer.mark.work, *digests]))  # so new files count anew
            mark = replace(answer.mark, flag=flag, work=work)
            set_answer(result, answer.question, mark, answer.file, self.decisions)


def _may_be_elsewhere(answer: Answer) -> bool:
    mark = answer.mark
    if answer.question.is_written:
        return bool(mark.status == "blank" or mark.flag or MENTIONS_A_FILE.search(mark.answer))
    is_a_part = answer.subject.startswith(f"{PREFIX}.")
    is_short = mark.status in ("wrong", "incomplete", "blank") and not mark.flag
    return is_a_part and is_short and not answer.is_decided
