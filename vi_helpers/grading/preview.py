"""`vi-course check`: grade one notebook as the grader would, and tell its student the result."""

import tempfile
import textwrap
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from vi_helpers.checking import CourseError, Exercise
from vi_helpers.course.assignments.assignment import Assignment
from vi_helpers.course.assignments.terms import terms_in
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.notebook.recognise import read_cells
from vi_helpers.course.notebook.written_answers import opening
from vi_helpers.grading.collect.submissions import SubmissionReader, SubmittedFile
from vi_helpers.grading.publish.outcome import HEADINGS, outcome_by_the_grader
from vi_helpers.grading.run.process import WorkerSettings
from vi_helpers.grading.run.sandbox import Sandbox
from vi_helpers.grading.score.scorer import Scorer
from vi_helpers.grading.spreadsheet import as_number
from vi_helpers.grading.store.cell_store import CellStore
from vi_helpers.grading.store.records import Mark, NotebookMarks

WIDTH = 96
HAND_IN = "Check, and hand in, the .ipynb file of a notebook with exercises."


class OptionalExercises(Assignment):
    """What grading leaves out. These get a run of their own, so that they can change no mark."""

    def exercises_in(self, notebook: str) -> dict[str, Exercise]:
        exercises = self.chapters[notebook].exercises
        return {key: exercise for key, exercise in exercises.items() if exercise.optional}


def preview(path: Path, course: Catalogue, timeout: float = 30) -> list[str]:
    """The lines of a report on the notebook saved at `path`. No file is written."""
    with tempfile.TemporaryDirectory() as scratch:
        return _preview(path, course, timeout, CellStore(Path(scratch), Path(scratch)))


def _preview(path: Path, course: Catalogue, timeout: float, cell_store: CellStore) -> list[str]:
    course = _as_handed_out(path, course)
    file = _collect(path, SubmissionReader(course, cell_store, known={}))
    assignment = course.assignment(file.notebooks)
    extras = OptionalExercises(assignment.notebooks, assignment.chapters)
    sandbox = Sandbox(private=[path])
    folders = course.folders_for(assignment)
    settings = WorkerSettings(folders, timeout, None if sandbox.why_unavailable() else sandbox)

    def graded(chosen: Assignment) -> list[NotebookMarks]:
        scorer = Scorer(course, chosen, settings, cell_store, release="")
        return list(scorer.grade([file], earlier={}, n_workers=1, quiet=True)[file.digest].values())

    counted = graded(assignment)
    optional = graded(extras) if extras.exercises else []
    marks = {key: mark for each in counted + optional for key, mark in each.marks.items()}
    lines = [f"Ran {path.name}, as it was last saved, from top to bottom in an empty folder."]
    if course.sheet and not course.sheet.terms.verdicts and course.sheet.name in file.notebooks:
        return [*lines, *_without_verdicts(marks)]
    for name, chapter in assignment.chapters.items():
        lines += [f"Graded as {name}:", ""]
        for key, exercise in chapter.exercises.items():
            lines += _exercise(f"{chapter.number(key):>2}. {key}", exercise, marks[key])
        lines.append("")
    return [*lines, *_summary(counted, assignment)]


def _as_handed_out(path: Path, course: Catalogue) -> Catalogue:
    """Under the terms of the notebook's assignment, if it has any."""
    try:
        terms = terms_in(cell.source for cell in read_cells(path.read_bytes()))
    except (OSError, CourseError):  # `_collect` says what is wrong with it
        return course
    return course.handed_out(terms, beside=path.parent) if terms else course


def _without_verdicts(marks: Mapping[str, Mark]) -> Iterator[str]:
    for key, mark in marks.items():
        is_about_the_id = mark.status == "unjudged" and not mark.why and not mark.steps
        if mark.answer and not is_about_the_id:
            yield f"{key:<20} Read as {opening(mark.answer, 70)}"
        else:
            flag = f"{mark.flag.cause}. {mark.flag.remedy}" if mark.flag else ""
            heading = HEADINGS["unchecked" if mark.status == "wrong" else mark.status]
            yield f"{key:<20} {heading}. {mark.why} {flag}".rstrip()
    yield "This assignment gives no verdicts until it is graded."


def _collect(path: Path, reader: SubmissionReader) -> SubmittedFile:
    if not path.exists():
        notebooks = [*path.parent.glob("*.ipynb"), *path.parent.glob("my-course/*.ipynb")]
        near = sorted(each for each in notebooks if path.stem in each.name)
        advice = f"Did you mean {near[0]}?" if near else f"This looked from {Path.cwd()}."
        raise CourseError(f"There is no file {path}. {advice}")
    if path.is_dir():
        raise CourseError(f"{path} is a folder. Name one notebook in it.")
    if zipfile.is_zipfile(path) or path.suffix.lower() == ".zip":
        raise CourseError(f"{path.name}: it is a zip or an office document. {HAND_IN}")
    try:
        [file] = reader.read_all(path)
    except CourseError:  # the grader passes over such a file, as it does a .txt or a .csv
        raise CourseError(f"{path.name}: it is not a notebook. {HAND_IN}") from None
    if not file.notebooks:
        raise CourseError(f"{path.name}: {file.why_unread or 'it is not a notebook'}. {HAND_IN}")
    return file


def _exercise(title: str, exercise: Exercise, mark: Mark) -> Iterator[str]:
    is_in_review = mark.flag and not exercise.optional
    heading = "? For review" if is_in_review else outcome_by_the_grader(mark).heading
    points = f"{as_number(mark.points) or '–'} / {exercise.points:g}"
    details = [mark.why if mark.status != "correct" else "", mark.credit]
    if mark.answer and mark.status != "correct":
        details.insert(0, f"Found: {opening(mark.answer, 70)}")
    if exercise.optional:
        points = "optional"
        if mark.points is None and not mark.answer and not mark.why:
            heading = "○ Not found in this file"
        elif mark.status == "unjudged":
            heading = "? Could not be checked"
    elif mark.flag:
        details += [f"Your instructor would have to look: {mark.flag.cause}.", mark.flag.remedy]
    yield f"{title:<44} {heading:<30} {points}"
    for line in "\n".join(details).splitlines():
        yield from textwrap.wrap(line, WIDTH, initial_indent=" " * 6, subsequent_indent=" " * 6)


def _summary(counted: list[NotebookMarks], assignment: Assignment) -> Iterator[str]:
    def worth(keys: list[str]) -> float:
        """Beyond what they have already."""
        return sum(assignment.exercises[key].points - (marks[key].points or 0) for key in keys)

    marks = {key: mark for each in counted for key, mark in each.marks.items()}
    flagged = [key for key, mark in marks.items() if mark.flag]
    unmarked = [key for key, mark in marks.items() if mark.points is None and not mark.flag]
    for each in counted:
        yield from (f"Note: {step} was left out: {why}" for step, why in each.skipped.items())
    total = "Total so far" if unmarked or flagged else "Total"
    score = sum(each.points for each in counted)
    yield f"{total}: {as_number(score)} of {assignment.points:g} points."
    if unmarked:
        yield f"Written answers can add up to {worth(unmarked):g}, once they are marked."
    if flagged:
        yield f"Answers for review can add up to {worth(flagged):g}, once they are judged."
