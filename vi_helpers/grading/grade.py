"""Grading a class: read, run, judge, add the instructor's marks, write."""

import os
import sys
from collections.abc import Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from vi_helpers.checking import CourseError
from vi_helpers.exercises._catalogue import sheets
from vi_helpers.grading import pages, written
from vi_helpers.grading.gradebook import Gradebook
from vi_helpers.grading.judging import judge_notebook
from vi_helpers.grading.results import Assignment, Graded, Result, exercises_of, result_of
from vi_helpers.grading.running import run_all
from vi_helpers.grading.sandbox import Sandbox
from vi_helpers.grading.saving import save
from vi_helpers.grading.spreadsheet import Table, as_number, new_table
from vi_helpers.grading.submissions import Submission, latest_first, read_submissions


def grade(
    submissions: Path,
    out: Path,
    *,
    notebooks: Sequence[str] = (),
    gradebook: Path | None = None,
    column: str = "",
    jobs: int | None = None,
    timeout: float = 30,
) -> list[str]:
    """Writes the results into `out`, and returns the lines of a summary."""
    # Whatever can be refused is refused before any notebook runs.
    if out.resolve() == submissions.resolve():
        raise CourseError("--out must not be the folder of submissions itself.")
    assignment = sorted(set(map(_notebook_named, notebooks)))
    export = Gradebook.read(gradebook, column) if gradebook else None
    written.read_marks(out / "written.csv")
    handed_in = read_submissions(submissions, out)
    assignment = assignment or sorted({name for each in handed_in for name in each.versions})
    out.mkdir(parents=True, exist_ok=True)

    sandbox = Sandbox([submissions, out, *filter(None, [gradebook])])
    if why := sandbox.why_unavailable():
        print(f"Warning: students' code will run with your own rights: {why}.", file=sys.stderr)
    jobs = jobs or os.cpu_count() or 1
    results = _results(handed_in, assignment, jobs, timeout, None if why else sandbox)

    # Read again, in case marks were typed while the notebooks ran.
    typed = written.read_marks(out / "written.csv")
    tables = {"written.csv": written.merge(results, exercises_of(assignment), typed)}
    tables["grades.csv"] = _grades(results, assignment)
    left_out: list[str] = []
    if export:
        tables["upload.csv"], left_out = export.filled(results)
    files = {name: table.to_bytes() for name, table in tables.items()}
    files["report.html"] = pages.report(results, assignment, left_out)
    save(out, chain(files.items(), pages.feedback(results, assignment)))

    summary = _summary(results, assignment, out) + [f"Not in upload.csv: {s}." for s in left_out]
    if not export and (out / "upload.csv").exists():
        summary.append("upload.csv is from an earlier run. Pass --gradebook to renew it.")
    return summary


def _notebook_named(name: str) -> str:
    """By how its name starts, as in `03`, or by its exercises' prefix, as in `mean_field`."""
    fits = [
        notebook
        for notebook, sheet in sheets().items()
        if notebook.startswith(Path(name).stem)
        or next(iter(sheet.exercises)).startswith(f"{name}.")
    ]
    if len(fits) != 1:
        raise CourseError(f"--notebooks {name}: choose one of {', '.join(fits or sheets())}.")
    return fits[0]


def _results(
    handed_in: list[Submission],
    assignment: Assignment,
    jobs: int,
    timeout: float,
    sandbox: Sandbox | None,
) -> list[Result]:
    work = [
        ((student, name, number, version.cells), name, version.cells)
        for student, submission in enumerate(handed_in)
        for name in assignment
        if name in submission.versions
        for number, version in enumerate(latest_first(submission.versions[name])[0])
    ]
    graded: list[dict[tuple[str, int], Graded]] = [{} for _ in handed_in]
    with closing(run_all(work, jobs, timeout, sandbox)) as runs:
        bar = tqdm(runs, "Grading", total=len(work), unit="notebook", mininterval=0)
        for (student, name, number, cells), run in bar:
            marks = judge_notebook(name, cells, run)
            graded[student][name, number] = Graded(marks, run.skipped, run.finished)
    return [result_of(s, assignment, each) for s, each in zip(handed_in, graded, strict=True)]


def _grades(results: list[Result], assignment: Assignment) -> Table:
    exercises = exercises_of(assignment)
    most = as_number(sum(exercise.points for exercise in exercises.values()))

    def row(result: Result) -> list[str]:
        unmarked = [f"not yet marked: {', '.join(result.unmarked)}"] if result.unmarked else []
        return [
            result.student.name,
            result.student.id,
            "review" if result.doubts else "graded",
            as_number(result.score),
            most,
            "yes" if result.late else "",
            "; ".join(result.doubts + result.remarks + unmarked),
            *(as_number(result.marks[k].points) if k in result.marks else "" for k in exercises),
        ]

    header = ["student", "id", "status", "score", "max_score", "late", "notes", *exercises]
    return new_table(header, map(row, results))


def _summary(results: list[Result], assignment: Assignment, out: Path) -> list[str]:
    most = sum(exercise.points for exercise in exercises_of(assignment).values())
    review = sum(bool(result.doubts) for result in results)
    unmarked = sum(len(result.unmarked) for result in results)
    lines = [
        f"Assignment: {', '.join(assignment) or 'no course notebook was found'} ({most} points).",
        f"Graded: {len(results) - review}. To review: {review}. Open {out / 'report.html'}.",
    ]
    if unmarked:
        where = f"Type their points into {out / 'written.csv'}, and run this again."
        lines.append(f"Written answers not yet in the scores: {unmarked}. {where}")
    return lines
