"""Grading a class: collect, run, mark, publish."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from vi_helpers.checking import CourseError
from vi_helpers.course.assignment import Assignment
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.recognising import Cell
from vi_helpers.grading.collect.submissions import Submission, latest_first, read_submissions
from vi_helpers.grading.mark import written
from vi_helpers.grading.mark.judging import judge_notebook
from vi_helpers.grading.mark.results import Graded, Result, result_of
from vi_helpers.grading.publish.gradebook import Gradebook
from vi_helpers.grading.publish.outputs import publish
from vi_helpers.grading.run.notebook import job_for
from vi_helpers.grading.run.pool import run_all
from vi_helpers.grading.run.process import Settings
from vi_helpers.grading.run.sandbox import Sandbox


def grade(
    submissions: Path,
    out: Path,
    course: Catalogue,
    assignment: Assignment | None,
    *,
    gradebook: Path | None = None,
    column: str = "",
    jobs: int | None = None,
    timeout: float = 30,
) -> list[str]:
    """Writes the results into `out`, and returns the lines of a summary.

    Without an `assignment`, it is every notebook of the `course` that anyone handed in.
    """
    # Whatever can be refused is refused before any notebook runs.
    if out.resolve() == submissions.resolve():
        raise CourseError("--out must not be the folder of submissions itself.")
    export = Gradebook.read(gradebook, column) if gradebook else None
    written.read_marks(out / "written.csv", course)
    handed_in = read_submissions(submissions, out, course)
    if assignment is None:
        assignment = course.assignment(name for each in handed_in for name in each.versions)
    if unbuilt := [name for name in assignment.notebooks if name not in course.editions]:
        raise CourseError(f"{unbuilt[0]} has no students' copy yet. Run `vi-course build`.")
    out.mkdir(parents=True, exist_ok=True)

    sandbox = _sandbox(private=[submissions, out, *filter(None, [gradebook])])
    settings = Settings([each.folder for each in assignment.chapters.values()], timeout, sandbox)
    results = run_and_mark(handed_in, course, assignment, jobs or os.cpu_count() or 1, settings)

    # Read again, in case marks were typed while the notebooks ran.
    typed = written.read_marks(out / "written.csv", course)
    to_mark = written.merge(results, assignment.exercises, typed)
    return publish(out, results, assignment, to_mark, export)


def _sandbox(private: list[Path]) -> Sandbox | None:
    sandbox = Sandbox(private)
    if why := sandbox.why_unavailable():
        print(f"Warning: students' code will run with your own rights: {why}.", file=sys.stderr)
        return None
    return sandbox


class Work(NamedTuple):
    """One version of one student's notebook. Version 0 is the latest."""

    student: int
    notebook: str
    version: int
    cells: tuple[Cell, ...]


def run_and_mark(
    handed_in: list[Submission],
    course: Catalogue,
    assignment: Assignment,
    n_workers: int,
    settings: Settings,
    quiet: bool = False,
) -> list[Result]:
    """Each run is marked as soon as it ends, so that only its marks stay in memory."""
    queue = [
        Work(student, name, number, version.cells)
        for student, submission in enumerate(handed_in)
        for name in assignment.notebooks
        if name in submission.versions
        for number, version in enumerate(latest_first(submission.versions[name])[0])
    ]
    jobs = (
        (work, job_for(work.notebook, work.cells, course.editions[work.notebook], assignment))
        for work in queue
    )
    graded: list[dict[tuple[str, int], Graded]] = [{} for _ in handed_in]
    with closing(run_all(jobs, n_workers, settings)) as runs:
        bar = tqdm(runs, "Grading", len(queue), unit="notebook", mininterval=0, disable=quiet)
        for work, run in bar:
            exercises, ours = assignment.exercises_in(work.notebook), course.editions[work.notebook]
            marks = judge_notebook(exercises, work.cells, ours, run)
            graded[work.student][work.notebook, work.version] = Graded(
                marks, run.skipped, run.finished
            )
    return [result_of(s, assignment, each) for s, each in zip(handed_in, graded, strict=True)]
