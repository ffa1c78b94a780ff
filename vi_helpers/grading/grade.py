"""Grading a class: collect, run, mark, publish."""

import base64
import os
from dataclasses import replace
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.assignment import Assignment
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.saving import folder_aside, move_all, only_one, write_all
from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.collect.submissions import Handed, Reader, seed_of, were_assigned
from vi_helpers.grading.mark import earlier_work, finished, first_release, mends
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.essays import NAMED
from vi_helpers.grading.mark.marking import Marking
from vi_helpers.grading.mark.other_assignment import why_another
from vi_helpers.grading.mark.questions import questions_of
from vi_helpers.grading.mark.running import Runner, release_of
from vi_helpers.grading.mark.sheets import SHARED
from vi_helpers.grading.mark.stored import FILE, Export, Stored, read_stored
from vi_helpers.grading.publish.advice import listed
from vi_helpers.grading.publish.outputs import publish, publishing
from vi_helpers.grading.run.process import Settings
from vi_helpers.grading.run.sandbox import Sandbox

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
    export = _export(gradebook, column, raw) if gradebook else None
    busy = f"Another `vi-course grade` is at work in {out}. Wait until it has finished."
    with folder_aside(out) as aside, only_one(out / ".grading.lock", busy):
        earlier, shelf, release = read_stored(out), Shelf(out, aside), release_of(course)
        if assignment and earlier and earlier.sheet_name not in ("", course.sheet_name):
            course, assignment = _with_sheet_named(earlier.sheet_name, course, assignment)
        known = earlier.files if earlier and earlier.release == release else []
        files = Reader(course, shelf, {f.digest: f for f in known if f.work}).read_all(submissions)
        stored, chosen = _to_grade(files, course, assignment, export, earlier, release)
        if earlier:
            stored = _continued(stored, Marking.read(out, earlier))
        _refuse_another_assignment(out, stored, earlier)
        _refuse_a_wrong_scale(stored, earlier)
        decisions = Decisions.read(out, stored.worth)

        private = [submissions, out, *filter(None, [gradebook])]
        sandbox = Sandbox(private) if confined else None
        settings = _settings(course.folders_for(chosen), timeout, sandbox)
        graded = Runner(course, chosen, settings, shelf, release).grade(
            stored.all_files, earlier.graded if earlier else {}, jobs or os.cpu_count() or 1
        )
        stored = replace(stored, graded=graded)

        with publishing(out):
            history = finished.read_history(out, earlier or replace(stored, files=[]))
            write_all(aside, [(FILE, stored.to_bytes()), (finished.FILE, history.to_bytes())])
            if not earlier and (rekeyed := first_release.rekeyed(Marking.read(out, stored))):
                write_all(aside, [(SHARED, rekeyed)])
            move_all(aside, out, first=[finished.FILE])
            shelf.keep_only(stored.shelved | set(NAMED.findall(decisions.answers)))
    return publish(out) + (_since(earlier, stored, export) if earlier else [])


def _to_grade(
    files: list[Handed],
    course: Catalogue,
    assignment: Assignment | None,
    export: Export | None,
    earlier: Stored | None,
    release: str,
) -> tuple[Stored, Assignment]:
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
    stored = Stored(
        release,
        list(chosen.notebooks),
        were_named=bool(assignment),
        questions=list(questions_of(chosen, course)),
        files=files,
        graded={},
        export=export or (earlier.export if earlier else None),
        first_points=earlier.first_points if earlier else chosen.points,
        title=course.terms.title if course.terms else "",
        seed=seed_of(course.terms),
    )
    return stored, chosen


def _continued(stored: Stored, earlier: Marking) -> Stored:
    """With what the earlier downloads still have to say."""
    before = earlier.downloaded + earlier.stored.kept
    stored = replace(stored, files=earlier_work.with_former_names(stored.files, before))
    stored = mends.remembered(stored, earlier.stored, earlier.doubted_files())
    return replace(stored, kept=earlier_work.still_needed(before, stored))


def _with_sheet_named(
    name: str, course: Catalogue, assignment: Assignment
) -> tuple[Catalogue, Assignment]:
    """Decisions are filed under its first name, whatever the assignment's file is called now."""
    notebooks = [name if each == course.sheet_name else each for each in assignment.notebooks]
    course = replace(course, sheet_name=name)
    return course, course.assignment(notebooks)


def _refuse_another_assignment(out: Path, stored: Stored, earlier: Stored | None) -> None:
    why = why_another(earlier, stored) if earlier else ""
    scores = finished.read_history(out, earlier or stored).scores.values()
    if not earlier and scores and not any(each.shares.keys() & stored.worth for each in scores):
        why = "it has other notebooks"
    if why:
        what = earlier.name if earlier else "another assignment"
        todo = "Nothing was changed. Give each assignment a folder of its own, with --out."
        raise CourseError(f"{out} holds the results of {what}, and {why}. {todo}")


def _refuse_a_wrong_scale(stored: Stored, earlier: Stored | None) -> None:
    if not stored.export or stored.export.raw:
        return
    stored.export.check()
    has_a_maximum = stored.export.gradebook.out_of
    if has_a_maximum and stored.rare_notebooks:  # which would shrink everyone else's score
        raise CourseError(" ".join(stored.rare_notebooks))
    if not has_a_maximum and earlier and earlier.export and earlier.export.gradebook.out_of:
        todo = "Export it again, or pass --raw to upload the points as they are."
        raise CourseError(f"{stored.export.name} no longer gives that column a maximum. {todo}")


def _since(earlier: Stored, stored: Stored, given: Export | None) -> list[str]:
    lines = []
    if stored.export and not given:
        lines.append(f"upload.csv is made from {stored.export.name}, as you gave it last time.")
    here = {file.student.key for file in stored.files}
    if gone := {str(file.student) for file in earlier.files if file.student.key not in here}:
        lines.append(f"Not in this download, so left out until they are: {listed(sorted(gone))}.")
    return lines


def _export(path: Path, column: str, raw: bool) -> Export:
    export = Export(path.name, base64.b64encode(path.read_bytes()).decode(), column, raw)
    export.check()
    return export


def _settings(folders: list[Path], timeout: float, sandbox: Sandbox | None) -> Settings:
    """With no `sandbox`, the instructor has asked for none."""
    if sandbox and (why := sandbox.why_unavailable()):
        return Settings(folders, timeout, None, refusal=NO_SANDBOX.format(why))
    return Settings(folders, timeout, sandbox)
