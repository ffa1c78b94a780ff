"""A student's total: the stored marks of their files, with any points that people gave instead."""

from dataclasses import replace

from vi_helpers.grading.collect.submissions import SubmittedFile
from vi_helpers.grading.digests import decision_key, key_prefix, work_digest
from vi_helpers.grading.score.results import Answer, StudentResult, Submission
from vi_helpers.grading.store.decisions import Decisions
from vi_helpers.grading.store.former_keys import names_of
from vi_helpers.grading.store.records import Mark, Question
from vi_helpers.grading.store.results_json import TOTAL, StoredGrading

MISSING = Mark("missing", 0, work=work_digest("missing"))


def new_result(
    submission: Submission, stored: StoredGrading, decisions: Decisions
) -> StudentResult:
    """It has no answers yet, since a review may decide which files count."""
    works = sorted({file.work or file.digest for file in submission.files})
    about = f"{stored.notebooks} {stored.first_points:g} {works}"
    key = decision_key(submission.student.key, TOTAL, about)
    question = Question(TOTAL, "", "A score for everything, in place of the sum", stored.points)
    total = Answer(key, question, Mark("unjudged", None), decisions.about(key))
    return StudentResult(submission, total, remarks=[*submission.remarks])


def add_notebook(
    result: StudentResult,
    notebook: str,
    file: SubmittedFile,
    stored: StoredGrading,
    decisions: Decisions,
) -> None:
    graded = stored.graded[file.digest][notebook]
    result.counted.append((file, graded))
    if file.is_earlier:
        result.remarks.append(f"the latest download has no {notebook}, so the earlier one counts")
    for step, why in graded.skipped.items():
        result.remarks.append(f"{file.name}, {step} was left out: {why}")
    for question in _questions_in(notebook, stored):
        if graded.drawn:
            question = replace(question, **graded.drawn.texts[question.id])
        mark = graded.marks[question.id]
        if stored.former_works:
            former = filter(None, map(stored.former_works.get, names_of(question.id, file, graded)))
            mark = replace(mark, work=next(former, mark.work))
        set_answer(result, question, mark, file, decisions)


def add_missing_notebook(
    result: StudentResult, notebook: str, stored: StoredGrading, decisions: Decisions
) -> None:
    result.remarks.append(f"{notebook} was not handed in")
    for question in _questions_in(notebook, stored):
        set_answer(result, question, MISSING, None, decisions)


def set_answer(
    result: StudentResult,
    question: Question,
    mark: Mark,
    file: SubmittedFile | None,
    decisions: Decisions,
) -> None:
    key = f"{key_prefix(result.student.key, question.id)}-{mark.work}"
    decision, lapsed = decisions.about(key), tuple(decisions.lapsed(key))
    result.answers[question.id] = Answer(key, question, mark, decision, mark.flag, file, lapsed)


def _questions_in(notebook: str, stored: StoredGrading) -> list[Question]:
    return [question for question in stored.questions if question.notebook == notebook]
