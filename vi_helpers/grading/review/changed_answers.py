"""An answer that has changed since a person marked it."""

from dataclasses import replace

from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import StudentResult
from vi_helpers.grading.store.records import ReviewFlag

CHANGED = ReviewFlag("the answer has changed since it was marked", "Mark it as it is now.")


class ChangedAnswers(Review):
    def apply(self, result: StudentResult) -> None:
        for exercise, answer in result.answers.items():
            if not answer.lapsed:
                continue
            mark, highest = answer.mark, answer.lapsed[-1].points or 0
            is_clear = mark.status in ("correct", "blank") and not answer.question.is_written
            if mark.points is None or (highest > mark.points and not is_clear):
                result.answers[exercise] = replace(answer, reason=answer.reason or CHANGED)
            elif not answer.is_decided and highest != mark.points:
                result.lapsed.append(exercise)
                result.remarks.append(
                    f"{exercise} has changed, so its earlier mark no longer counts"
                )
