"""finished.json, brought up to date with the scores that are about to be published."""

from collections.abc import Mapping

from vi_helpers.grading.collect.gradebook import GradebookRow
from vi_helpers.grading.review.class_results import ClassResults
from vi_helpers.grading.score.results import StudentResult
from vi_helpers.grading.store.finished_json import FinishedScore, History, names_of
from vi_helpers.grading.store.results_json import StoredGrading


def history_after(class_results: ClassResults, uploaded: Mapping[GradebookRow, float]) -> History:
    stored, history = class_results.stored, class_results.history
    scores = dict(history.scores)
    for result in class_results.students.values():
        if result.status == "graded" and stored.points:
            rows = [row for row in result.rows if row not in result.rows_left_out]
            finished = result.kept or _finished(result, stored).following(result.earlier)
            scores |= dict.fromkeys(names_of(result.student, rows), finished)
    given = dict(history.uploaded)
    for row, score in uploaded.items():
        earlier, exported = given.get(row.key, []), stored.exported_score(row)
        if exported in earlier:  # so those before it are no longer on the platform
            earlier = earlier[earlier.index(exported) :]
        given[row.key] = earlier if earlier[-1:] == [score] else [*earlier, score]
    return History(scores, given)


def _finished(result: StudentResult, stored: StoredGrading) -> FinishedScore:
    assert result.score is not None
    return FinishedScore(
        result.score,
        stored.points,
        result.shares(stored.questions),
        works=[file.work for file, _ in result.counted],
        decided=[key for key, answer in result.answers.items() if answer.is_decided],
        by_hand=result.total.is_decided,
    )
