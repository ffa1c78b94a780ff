"""`vi-course check`: grade one notebook as the grader would, and tell its student the result."""

import textwrap
import zipfile
from collections.abc import Iterator
from pathlib import Path

from vi_helpers.checking import CourseError, Exercise
from vi_helpers.course.assignment import Assignment
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.written_answers import opening
from vi_helpers.grading.collect.submissions import Submission, read_submissions
from vi_helpers.grading.grade import run_and_mark
from vi_helpers.grading.mark.judging import Mark
from vi_helpers.grading.mark.results import Result
from vi_helpers.grading.publish.pages import HEADINGS
from vi_helpers.grading.run.process import Settings
from vi_helpers.grading.run.sandbox import Sandbox
from vi_helpers.grading.spreadsheet import as_number

WIDTH = 96
HAND_IN = "Check, and hand in, the .ipynb file of a notebook with exercises."


class OptionalExercises(Assignment):
    """What grading leaves out. These get a run of their own, so that they can change no mark."""

    def exercises_in(self, notebook: str) -> dict[str, Exercise]:
        exercises = self.chapters[notebook].exercises
        return {key: exercise for key, exercise in exercises.items() if exercise.optional}


def preview(path: Path, course: Catalogue, timeout: float = 30) -> list[str]:
    """The lines of a report on the notebook saved at `path`. No file is written."""
    submission = _collect(path, course)
    assignment = course.assignment(submission.versions)
    extras = OptionalExercises(assignment.notebooks, assignment.chapters)
    sandbox = Sandbox(private=[path])
    folders = [chapter.folder for chapter in assignment.chapters.values()]
    settings = Settings(folders, timeout, None if sandbox.why_unavailable() else sandbox)

    def graded(chosen: Assignment) -> Result:
        return run_and_mark([submission], course, chosen, 1, settings, quiet=True)[0]

    result = graded(assignment)
    marks = result.marks | (graded(extras).marks if extras.exercises else {})
    lines = [f"Ran {path.name}, as it was last saved, from top to bottom in an empty folder."]
    for name, chapter in assignment.chapters.items():
        lines += [f"Graded as {name}:", ""]
        for key, exercise in chapter.exercises.items():
            lines += _exercise(f"{chapter.number(key):>2}. {key}", exercise, marks[key])
        lines.append("")
    return [*lines, *_summary(result, assignment)]


def _collect(path: Path, course: Catalogue) -> Submission:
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
        [submission] = read_submissions(path, path, course)
    except CourseError:  # the grader passes over such a file, as it does a .txt or a .csv
        raise CourseError(f"{path.name}: it is not a notebook. {HAND_IN}") from None
    if not submission.versions:
        why = [*submission.damaged, *submission.others, f"{path.name}: it is not a notebook"][0]
        raise CourseError(f"{why}. {HAND_IN}")
    return submission


def _exercise(title: str, exercise: Exercise, mark: Mark) -> Iterator[str]:
    heading = "? For review" if mark.doubt and not exercise.optional else HEADINGS[mark.status]
    points = f"{as_number(mark.points) or '–'} / {exercise.points}"
    details = [mark.why]
    if mark.answer and mark.status != "correct":
        details.insert(0, f"Found: {opening(mark.answer, 70)}")
    if exercise.optional:
        points = "optional"
        if mark.points is None and not mark.answer and not mark.why:
            heading = "○ Not found in this file"
        elif mark.status == "unjudged":
            heading = "? Could not be checked"
    elif mark.doubt:
        details += [f"Your instructor would have to look: {mark.doubt}.", mark.remedy]
    yield f"{title:<44} {heading:<30} {points}"
    for line in "\n".join(details).splitlines():
        yield from textwrap.wrap(line, WIDTH, initial_indent=" " * 6, subsequent_indent=" " * 6)


def _summary(result: Result, assignment: Assignment) -> Iterator[str]:
    def worth(keys: list[str]) -> int:
        return sum(assignment.exercises[key].points for key in keys)

    total = "Total so far" if result.unmarked or result.doubts else "Total"
    yield from (f"Note: {remark}" for remark in result.remarks)
    for problem in result.problems:
        yield f"For review: {problem}. Mend or delete the cells that hang or crash."
    yield f"{total}: {as_number(result.score)} of {assignment.points} points."
    if result.unmarked:
        yield f"Written answers can add up to {worth(result.unmarked)}, once they are marked."
    if in_doubt := [key for key, mark in result.marks.items() if mark.doubt]:
        yield f"Answers for review can add up to {worth(in_doubt)}, once they are judged."
