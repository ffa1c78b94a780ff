"""Grading a class: collect, run, mark, publish."""

import base64
import os
import sys
from dataclasses import replace
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.assignment import Assignment
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.collect.submissions import Handed, Reader, were_assigned
from vi_helpers.grading.mark import first_release, mends
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.marking import Marking, worth_in
from vi_helpers.grading.mark.questions import questions_of
from vi_helpers.grading.mark.running import Runner, release_of
from vi_helpers.grading.mark.sheets import SHARED
from vi_helpers.grading.mark.stored import FILE, Export, Stored, read_stored
from vi_helpers.grading.publish.advice import listed
from vi_helpers.grading.publish.outputs import publish
from vi_helpers.grading.run.process import Settings
from vi_helpers.grading.run.sandbox import Sandbox
from vi_helpers.grading.saving import folder_aside, move_all, write_all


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
) -> list[str]:
    """Writes the results into `out`, and returns the lines of a summary.

    Without an `assignment`, it is every notebook of the `course` that anyone handed in.
    """
    # Whatever can be refused is refused before any notebook runs.
    if not submissions.exists():
        raise CourseError(f"There is no file or folder {submissions}.")
    if out.resolve() == submissions.resolve():
        raise CourseError("--out must not be the folder of submissions itself.")
    earlier = read_stored(out)
    export = _export(gradebook, column, raw) if gradebook else None
    with folder_aside(out) as aside:
        shelf, release = Shelf(out, aside), release_of(course)
        known = earlier.files if earlier and earlier.release == release else []
        files = Reader(course, shelf, {f.digest: f for f in known if f.work}).read_all(submissions)
        stored, chosen = _to_grade(files, course, assignment, export, earlier, release)
        decisions = Decisions.read(out, worth_in(stored))
        if earlier:
            stored = mends.remembered(stored, earlier, Marking(earlier, decisions).doubted_files())

        sandbox = _sandbox(private=[submissions, out, *filter(None, [gradebook])])
        settings = Settings(course.folders_for(chosen), timeout, sandbox)
        graded = Runner(course, chosen, settings, shelf, release).grade(
            stored.files + stored.mended,
            earlier.graded if earlier else {},
            jobs or os.cpu_count() or 1,
        )
        stored = replace(stored, graded=graded)

        write_all(aside, [(FILE, stored.to_bytes())])
        if not earlier and (rekeyed := first_release.rekeyed(Marking.read(out, stored))):
            write_all(aside, [(SHARED, rekeyed)])
        move_all(aside, out)
    shelf.keep_only(stored.shelved)
    return publish(out, stored) + (_since(earlier, stored, export) if earlier else [])


def _to_grade(
    files: list[Handed],
    course: Catalogue,
    assignment: Assignment | None,
    export: Export | None,
    earlier: Stored | None,
    release: str,
) -> tuple[Stored, Assignment]:
    """What was left off the command is as it was last time, if this is the same assignment."""
    handed_in = {name for file in files for name in file.notebooks}
    if not assignment and earlier and earlier.title:
        raise CourseError(f"These results are for {earlier.title}. Pass its --assignment again.")
    if not assignment and were_assigned(files):
        todo = "Pass its file with --assignment, or ignore it and name the --notebooks."
        raise CourseError(f"These notebooks were handed out by `vi-course assign`. {todo}")
    if not assignment and earlier and earlier.were_named and handed_in >= set(earlier.notebooks):
        assignment = course.assignment(earlier.notebooks)
    chosen = assignment or course.assignment(handed_in)
    if unbuilt := [name for name in chosen.notebooks if name not in course.editions]:
        raise CourseError(f"{unbuilt[0]} has no students' copy yet. Run `vi-course build`.")
    if not export and earlier and earlier.notebooks == list(chosen.notebooks):
        export = earlier.export
    questions = list(questions_of(chosen, course))
    stored = Stored(release, [*chosen.notebooks], bool(assignment), questions, files, {}, export)
    stored = replace(stored, title=course.terms.title if course.terms else "")
    is_scaled = export and not export.raw and stored.gradebook and stored.gradebook.out_of
    if is_scaled and stored.rare_notebooks:  # which would shrink everyone else's score
        raise CourseError(" ".join(stored.rare_notebooks))
    return stored, chosen


def _since(earlier: Stored, stored: Stored, given: Export | None) -> list[str]:
    lines = []
    if stored.export and not given:
        lines.append(f"upload.csv is made from {stored.export.name}, as you gave it last time.")
    here = {file.student.key for file in stored.files}
    if gone := sorted(
        {str(file.student) for file in earlier.files if file.student.key not in here}
    ):
        lines.append(f"No longer in the download, and so gone from the results: {listed(gone)}.")
    return lines


def _export(path: Path, column: str, raw: bool) -> Export:
    export = Export(path.name, base64.b64encode(path.read_bytes()).decode(), column, raw)
    if (gradebook := export.read()).has_unreadable_maximum and not raw:
        todo = "Export it again, or pass --raw to upload the points as they are."
        raise CourseError(f"{path} gives that column's maximum as {gradebook.maximum!r}. {todo}")
    return export


def _sandbox(private: list[Path]) -> Sandbox | None:
    sandbox = Sandbox(private)
    if why := sandbox.why_unavailable():
        print(f"Warning: students' code will run with your own rights: {why}", file=sys.stderr)
        return None
    return sandbox
