"""One student's result, from the stored marks of their files and the decisions about them."""

import re
from dataclasses import replace

from vi_helpers.grading.collect.submissions import Handed
from vi_helpers.grading.digests import key_of, place_of, work_of
from vi_helpers.grading.mark import versions
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.marks import Doubt, Mark
from vi_helpers.grading.mark.owners import Submission
from vi_helpers.grading.mark.questions import Question
from vi_helpers.grading.mark.results import Answer, Choice, Result
from vi_helpers.grading.mark.stored import TOTAL, Stored
from vi_helpers.grading.spreadsheet import as_mark

MISSING = Mark("missing", 0, work=work_of("missing"))
CHANGED = Doubt("the answer has changed since it was marked", "Mark it as it is now.")
READABLE_BY_EYE = (".pdf", ".jpg", ".jpeg", ".png", ".heic", ".docx", ".odt", ".pages")
POINTS_ELSEWHERE = re.compile(r"(?i)\b(attached|pdf|photo\w*|scan\w*|handwrit\w*|file|jpe?g|png)\b")
MOST_FILES_NAMED = 5
GO_ON = {"without": "Go on without them. Whatever is then missing earns 0"}
UNREAD_TODO = (
    "Open the files in the download. If they hold work, mark it by hand under Students, "
    "or put a sound notebook in their place and grade again. If not, go on without them."
)


def result_of(submission: Submission, stored: Stored, decisions: Decisions) -> Result:
    total = _total(submission, stored, decisions)
    result = Result(submission.student, total, identity=[*submission.owners])
    result.is_unsettled = submission.is_unsettled
    result.remarks += submission.remarks
    result.choices += _lapsed_total(result, decisions)
    beside = [file for file in submission.files if file.name.lower().endswith(READABLE_BY_EYE)]
    missing = []
    for notebook in stored.notebooks:
        if files := [file for file in submission.files if notebook in file.notebooks]:
            _add_notebook(result, notebook, files, stored, decisions, beside)
        else:
            missing.append(notebook)
    if not result.answers:
        result.late = any(file.late for file in submission.files)

    unread = _unread(submission, result, stored, decisions)
    result.choices += [unread] if unread else []
    for notebook in missing:
        if unread and unread.doubt:  # one of those files may be this notebook
            result.remarks.append(f"no readable {notebook}")
        else:
            result.remarks.append(f"{notebook} was not handed in")
            for question in _questions_in(notebook, stored):
                _add_answer(result, question, MISSING, None, decisions)
    result.identity += _hidden_overrides(result, decisions)
    return result


def _total(submission: Submission, stored: Stored, decisions: Decisions) -> Answer:
    work = sorted({file.work or file.digest for file in submission.files})
    key = key_of(
        submission.student.key, TOTAL, f"{stored.notebooks} {stored.first_points:g} {work}"
    )
    question = Question(TOTAL, "", "A score for everything, in place of the sum", stored.points)
    return Answer(key, question, Mark("unjudged", None), decisions.about(key))


def _lapsed_total(result: Result, decisions: Decisions) -> list[Choice]:
    if not (earlier := decisions.lapsed(result.total.key)):
        return []
    key, highest = key_of(result.student.key, "sum", result.total.key), as_mark(earlier[-1].points)
    cause = f"the work, or the notebooks set, changed after it was given {highest} in all"
    doubt = Doubt(cause, "Go back to the sum of its marks, or give a new score under Students.")
    options = {"sum": "Use the sum of its marks"}
    return [Choice(key, "sum", "A score that has lapsed", options, decisions.about(key), doubt)]


def _hidden_overrides(result: Result, decisions: Decisions) -> list[Choice]:
    """One marker's score for everything may have been given without another's override."""
    givers = {entry.marker for entry in result.total.ruling.standing if entry.value}
    hidden = [
        f"{entry.marker} gave {answer.subject} {as_mark(entry.points)}"
        for answer in result.answers.values()
        if answer.mark.status != "written" and not answer.reason
        for entry in answer.ruling.standing
        if entry.value and entry.marker not in givers
    ]
    if not (result.total.is_decided and hidden):
        return []
    cause = f"{' and '.join(sorted(givers))} gave a score for everything, but {'; '.join(hidden)}"
    doubt = Doubt(cause, "Let that score stand, or change it under Students.")
    overridden = [
        answer.key
        for answer in result.answers.values()
        if answer.is_decided and answer.mark.status != "written"
    ]
    key = key_of(result.student.key, "override", f"{result.total.key} {overridden}")
    options = {"stand": "The score for everything stands"}
    return [Choice(key, "override", "Which counts?", options, decisions.about(key), doubt)]


def _add_notebook(
    result: Result,
    notebook: str,
    files: list[Handed],
    stored: Stored,
    decisions: Decisions,
    beside: list[Handed],
) -> None:
    ordered, is_certain = versions.latest_first(files)
    graded = {version: stored.graded[version.digest][notebook] for version in ordered}
    counted = ordered[0]
    if len(ordered) > 1:
        choice = versions.version_choice(result.student, notebook, graded, is_certain, decisions)
        result.choices.append(choice)
        if choice.chosen:
            [counted] = [each for each in ordered if versions.token_of(each) == choice.chosen[0]]
            result.remarks.append(f"graded {counted.name}, the version that your instructor chose")
        elif not choice.doubt:
            result.remarks += [
                versions.comparison(counted, old, graded[old]) for old in ordered[1:]
            ]
    if counted.is_earlier:
        result.remarks.append(f"the latest download has no {notebook}, so the earlier one counts")
    result.late |= counted.late
    result.counted.append((counted, graded[counted]))
    for step, why in graded[counted].skipped.items():
        result.remarks.append(f"{counted.name}, {step} was left out: {why}")
    for question in _questions_in(notebook, stored):
        mark = graded[counted].marks[question.id]
        if drawn := graded[counted].drawn:
            question = replace(question, **drawn.texts[question.id])
        mark = _with_files_beside(mark, beside) if question.is_written and beside else mark
        _add_answer(result, question, mark, counted, decisions)


def _with_files_beside(mark: Mark, beside: list[Handed]) -> Mark:
    """A photo or a document may be the answer, and a decision is then about that file too."""
    if not (mark.status == "blank" or mark.doubt or POINTS_ELSEWHERE.search(mark.answer)):
        return mark
    names = ", ".join(file.name for file in beside[:MOST_FILES_NAMED])
    doubt = Doubt(
        f"the answer may be in {names}", "Open that in the download, and give the points."
    )
    work = work_of(" ".join([mark.work, *sorted({file.digest for file in beside})]))
    return replace(mark, doubt=doubt, work=work)


def _add_answer(
    result: Result, question: Question, mark: Mark, file: Handed | None, decisions: Decisions
) -> None:
    key = f"{place_of(result.student.key, question.id)}-{mark.work}"
    ruling, reason, earlier = decisions.about(key), mark.doubt, decisions.lapsed(key)
    if earlier:
        highest = earlier[-1].points or 0
        is_plain = mark.status in ("correct", "blank") and not question.is_written
        if mark.points is None or (highest > mark.points and not is_plain):
            reason = reason or CHANGED
        elif ruling.points is None and highest != mark.points:
            result.lapsed.append(question.id)
            result.remarks.append(
                f"{question.id} has changed, so its earlier mark no longer counts"
            )
    result.answers[question.id] = Answer(key, question, mark, ruling, reason, file, tuple(earlier))


def _unread(
    submission: Submission, result: Result, stored: Stored, decisions: Decisions
) -> Choice | None:
    """The files that were not graded, if any of them might hold work that would earn points."""
    assigned = set(stored.notebooks)
    ungraded = [file for file in submission.files if not assigned & set(file.notebooks)]
    lacking = len(result.answers) < len(stored.questions) or not stored.questions
    last_graded = max((file.attempt for file in submission.files if file.notebooks), default=0)

    causes = {}
    for file in ungraded:
        if file.kind == "damaged" or (lacking and file.kind == "other"):
            causes[file] = f"{file.name}: {file.why_unread}"
        elif file.kind == "notebook":
            why = f"{file.name}: {', '.join(file.notebooks)} is not part of the assignment"
            causes |= {file: why} if lacking else {}
            result.remarks += [] if lacking else [why]
        elif file.student.platform == "blackboard" and file.attempt > last_graded:
            causes[file] = f"{file.name} is from a later attempt, which has no notebook"
    if not causes and (result.answers or not ungraded):
        return None
    named = list(causes.values())[:MOST_FILES_NAMED]
    doubt = Doubt("; ".join(named) or "no notebook was handed in", UNREAD_TODO)
    work = sorted(file.work or file.digest or file.name for file in causes)
    key = key_of(submission.student.key, "files", f"{work} {sorted(result.answers)}")
    title = "Files that were not graded"
    return Choice(key, "files", title, GO_ON, decisions.about(key), doubt, tuple(causes))


def _questions_in(notebook: str, stored: Stored) -> list[Question]:
    return [question for question in stored.questions if question.notebook == notebook]
