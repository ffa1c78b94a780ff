"""Grading a class: collect, run, score, review, publish."""

import os
from dataclasses import replace
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.assignment import Assignment
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.saving import exclusive_lock, move_all, staging_folder, write_all
from vi_helpers.grading.collect.submissions import (
    SubmissionReader,
    SubmittedFile,
    seed_of,
    were_assigned,
)
from vi_helpers.grading.publish.advice import listed
from vi_helpers.grading.publish.outputs import publish, publishing
from vi_helpers.grading.review import replaced_files
from vi_helpers.grading.review.class_results import ClassResults
from vi_helpers.grading.run.process import WorkerSettings
from vi_helpers.grading.run.sandbox import Sandbox
from vi_helpers.grading.score.questions import questions_of
from vi_helpers.grading.score.scorer import Scorer, release_of
from vi_helpers.grading.store import earlier_downloads, finished_json, first_release
from vi_helpers.grading.store.cell_store import PICTURE_NAME, CellStore
from vi_helpers.grading.store.decisions import Decisions
from vi_helpers.grading.store.finished_json import History
from vi_helpers.grading.store.marker_files import SHARED
from vi_helpers.grading.store.other_assignment import why_another
from vi_helpers.grading.store.results_json import FILE, Export, StoredGrading, read_stored

NO_SANDBOX = """nothing was graded. These notebooks must be run, and there is no sandbox.
{}
Or pass --no-sandbox, if you trust them all: their code can then do whatever you can."""


def grade(
    submissions: Path,
    out: Path,
    course: Catalogue,
    assignment: Assignment | None,
    *,
    gradebook: Path | None = None,
    column: str = "",
    raw: bool = False,
    jobs: int | None = None,
    timeout: float = 30,
    confined: bool = True,
) -> list[str]:
    """Writes the results into `out`, and returns the lines of a summary.

    Without an `assignment`, it is every notebook of the `course` that anyone handed in.
    """
    # Whatever can be refused is refused before any notebook runs.
    if not submissions.exists():
        raise CourseError(f"There is no file or folder {submissions}.")
    if out.resolve() == submissions.resolve():
        raise CourseError("--out must not be the folder of submissions itself.")
    given = Export.read(gradebook, column, raw) if gradebook else None
    busy = f"Another `vi-course grade` is at work in {out}. Wait until it has finished."
    with staging_folder(out) as staging, exclusive_lock(out / ".grading.lock", busy):
        earlier = read_stored(out)
        export = given or (earlier.export if earlier else None)
        if export:
            export.check()
        if assignment and earlier and earlier.sheet_name not in ("", course.sheet_name):
            course, assignment = _with_sheet_named(earlier.sheet_name, course, assignment)

        cell_store, release = CellStore(out, staging), release_of(course)
        read_before = earlier.files if earlier and earlier.release == release else []
        known = {file.digest: file for file in read_before if file.work}
        files = SubmissionReader(course, cell_store, known).read_all(submissions)
        stored, chosen = _to_grade(files, course, assignment, export, earlier, release)
        history = finished_json.read_history(out, earlier or replace(stored, files=[]))
        if earlier:
            earlier_results = ClassResults(earlier, Decisions.read(out, earlier.worth), history)
            stored = _continued(stored, earlier_results)
        _refuse_another_assignment(out, stored, earlier, history)
        _refuse_a_wrong_scale(stored, earlier)
        decisions = Decisions.read(out, stored.worth)

        private = [submissions, out, *filter(None, [gradebook])]
        sandbox = Sandbox(private) if confined else None
        settings = _settings(course.folders_for(chosen), timeout, sandbox)
        graded = Scorer(course, chosen, settings, cell_store, release).grade(
            stored.all_files, earlier.graded if earlier else {}, jobs or os.cpu_count() or 1
        )
        stored = replace(stored, graded=graded)

        with publishing(out):
            _store(stored, history, out, staging, is_first=not earlier)
            marked_pictures = set(PICTURE_NAME.findall(decisions.answers))
            cell_store.keep_only(stored.needed_digests | marked_pictures)
    return publish(out) + (_since(earlier, stored, given) if earlier else [])


def _store(
    stored: StoredGrading, history: History, out: Path, staging: Path, is_first: bool
) -> None:
    files = {FILE: stored.to_bytes()}
    if not (out / finished_json.FILE).exists():  # so the `history` came from grades.csv
        files[finished_json.FILE] = history.to_bytes()
    if is_first:
        decisions = Decisions.read(out, stored.worth)
        results = ClassResults(stored, decisions, history).students.values()
        if rekeyed := first_release.rekeyed(results, decisions.marker_files[SHARED]):
            files[SHARED] = rekeyed
    write_all(staging, files.items())
    move_all(staging, out, first=[finished_json.FILE])


def _to_grade(
    files: list[SubmittedFile],
    course: Catalogue,
    assignment: Assignment | None,
    export: Export | None,
    earlier: StoredGrading | None,
    release: str,
) -> tuple[StoredGrading, Assignment]:
    """What was left off the command is as it was last time."""
    if not assignment and earlier and earlier.title:
        raise CourseError(f"These results are for {earlier.title}. Pass its --assignment again.")
    if not assignment and were_assigned(files):
        todo = "Pass its file with --assignment, or ignore it and name the --notebooks."
        raise CourseError(f"These notebooks were handed out by `vi-course assign`. {todo}")
    if not assignment and earlier and earlier.were_named:
        assignment = course.assignment(earlier.notebooks)
    handed_in = [name for file in files for name in file.notebooks]
    handed_in += earlier.common_notebooks if earlier else []
    chosen = assignment or course.assignment(handed_in)
    if unbuilt := [name for name in chosen.notebooks if name not in course.editions]:
        raise CourseError(f"{unbuilt[0]} has no students' copy yet. Run `vi-course build`.")
    stored = StoredGrading(
        release,
        list(chosen.notebooks),
        were_named=bool(assignment),
        questions=list(questions_of(chosen, course)),
        files=files,
        graded={},
        export=export,
        first_points=earlier.first_points if earlier else chosen.points,
        title=course.terms.title if course.terms else "",
        seed=seed_of(course.terms),
        shows_solutions=bool(course.terms and course.terms.solutions),
        former_works=earlier.former_works if earlier else {},
    )
    return stored, chosen


def _continued(stored: StoredGrading, earlier: ClassResults) -> StoredGrading:
    """With what the earlier downloads still have to say."""
    before = earlier.downloaded + earlier.stored.kept
    stored = replace(stored, files=earlier_downloads.with_former_names(stored.files, before))
    stored = replaced_files.remembered(stored, earlier.stored, earlier.with_flagged_files())
    return replace(stored, kept=earlier_downloads.still_needed(before, stored))


def _with_sheet_named(
    name: str, course: Catalogue, assignment: Assignment
) -> tuple[Catalogue, Assignment]:
    """Decisions are filed under its first name, whatever the assignment's file is called now."""
    notebooks = [name if each == course.sheet_name else each for each in assignment.notebooks]
    course = replace(course, sheet_name=name)
    return course, course.assignment(notebooks)


def _refuse_another_assignment(
    out: Path, stored: StoredGrading, earlier: StoredGrading | None, history: History
) -> None:
    why = why_another(earlier, stored) if earlier else ""
    scores = history.scores.values()
    if not earlier and scores and not any(each.shares.keys() & stored.worth for each in scores):
        why = "it has other notebooks"
    if why:
        what = earlier.name if earlier else "another assignment"
        todo = "Nothing was changed. Give each assignment a folder of its own, with --out."
        raise CourseError(f"{out} holds the results of {what}, and {why}. {todo}")


def _refuse_a_wrong_scale(stored: StoredGrading, earlier: StoredGrading | None) -> None:
    if not stored.export or stored.export.raw:
        return
    has_a_maximum = stored.export.gradebook.out_of
    if has_a_maximum and stored.rare_notebooks:  # which would shrink everyone else's score
        raise CourseError(" ".join(stored.rare_notebooks))
    if not has_a_maximum and earlier and earlier.export and earlier.export.gradebook.out_of:
        todo = "Export it again, or pass --raw to upload the points as they are."
        raise CourseError(f"{stored.export.name} no longer gives that column a maximum. {todo}")


def _since(earlier: StoredGrading, stored: StoredGrading, given: Export | None) -> list[str]:
    lines = []
    if stored.export and not given:
        lines.append(f"upload.csv is made from {stored.export.name}, as you gave it last time.")
    here = {file.student.key for file in stored.files}
    if gone := {str(file.student) for file in earlier.files if file.student.key not in here}:
        lines.append(f"Not in this download, so left out until they are: {listed(sorted(gone))}.")
    return lines


def _settings(folders: list[Path], timeout: float, sandbox: Sandbox | None) -> WorkerSettings:
    """With no `sandbox`, the instructor has asked for none."""
    if sandbox and (why := sandbox.why_unavailable()):
        return WorkerSettings(folders, timeout, None, refusal=NO_SANDBOX.format(why))
    return WorkerSettings(folders, timeout, sandbox)
