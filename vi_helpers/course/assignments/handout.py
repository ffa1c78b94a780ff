"""`vi-course assign`: the files for the whole class, which carry the assignment's terms."""

from dataclasses import asdict, replace
from itertools import chain, count
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from vi_helpers.checking import CourseError
from vi_helpers.course import saving
from vi_helpers.course.assignments import secrecy, seeds
from vi_helpers.course.assignments.assignment_file import AssignmentFile, read_assignment_file
from vi_helpers.course.assignments.terms import terms_in, without_call
from vi_helpers.course.authoring import own_chapter
from vi_helpers.course.authoring.student_copy import KERNEL
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.notebook.recognise import read_cells
from vi_helpers.course.problems.families import families_in
from vi_helpers.course.problems.sheet import Sheet
from vi_helpers.course.problems.trial import try_families
from vi_helpers.course.working_folder import program, quoted

NEW_SEED = (
    "A family now draws other problems, so the class has a new seed. "
    "Any sheet from before will go to review when it is graded."
)


def assign(file: Path, out: Path, course: Catalogue) -> list[str]:
    """Writes what to hand out into `out`, and returns the lines of a summary."""
    given = read_assignment_file(file, course, "assign")
    if any(path.resolve().is_relative_to(out.resolve()) for path in [file, *given.course.own]):
        why = "with its seeds, or a chapter with its solution"
        raise CourseError(f"--out {out} holds the assignment file {why}. Name a new folder.")
    if any(out.resolve().is_relative_to(folder) for folder in given.course.own):
        raise CourseError(f"--out {out} is inside a chapter's folder. Name a folder beside it.")
    files: dict[str, bytes] = {}
    for folder in given.course.own:
        own_chapter.refuse_unbuilt(folder, given.course)
        files |= own_chapter.files_to_hand_out(folder)
    for name in given.assignment.notebooks:
        path = out / f"{name}.ipynb"
        if path.exists() and not _is_as_handed_out(path, given):
            raise CourseError(f"{path} may hold someone's work. Move it, or name another --out.")
        files[path.name] = f"{nbformat.writes(as_handed_out(name, given))}\n".encode()
    saving.clear_leftovers(out)
    secrecy.refuse_other_files(out, files)
    lines = [line for folder in given.course.own for line in try_families(families_in(folder))]

    if seeds.keep(file, "assign", given.seed_record).seed != given.seed_record.seed:
        lines.append(NEW_SEED)
    saving.save_all(out, files)
    return lines + _summary(given, out)


def as_handed_out(name: str, given: AssignmentFile) -> NotebookNode:
    """The students' copy of a notebook or the sheet, with the terms in its set-up cell."""
    terms = given.terms.about(given.assignment.chapters[name].prefix)
    if sheet := given.assignment.sheet_named(name):
        notebook = _from_cells(sheet)
        needed = {family.partition(".")[0] for family in terms.problems}
    else:
        notebook = nbformat.read(given.course.copies[name], as_version=4)
        needed = {given.assignment.chapters[name].prefix}
        terms = replace(terms, problems=(), seed="", verdicts=True, working=False)
    terms = replace(terms, chapters=[each for each in terms.chapters if each in needed])
    set_up = next(cell for cell in notebook.cells if cell.cell_type == "code")
    set_up.source = f"{set_up.source}\n\n{terms.as_call()}"
    return notebook


def _from_cells(sheet: Sheet) -> NotebookNode:
    new_cell = {"code": nbformat.v4.new_code_cell, "markdown": nbformat.v4.new_markdown_cell}
    cells = [new_cell[cell.cell_type](**asdict(cell)) for cell in sheet.editions.current]
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)


def _is_as_handed_out(path: Path, given: AssignmentFile) -> bool:
    """Whether nothing has been typed in it, under these terms or those of an earlier `assign`."""
    try:
        cells = read_cells(path.read_bytes())
    except CourseError:
        return False
    ours = given.course.editions[path.stem]
    terms = terms_in(cell.source for cell in cells)
    if terms and terms.problems:
        ours = replace(given.course, terms=terms).editions[path.stem]
    return all(without_call(cell.source) in ours.sources for cell in cells)


def _summary(given: AssignmentFile, out: Path) -> list[str]:
    assignment = given.assignment
    lines = [f"{given.terms.title}: {assignment.points:g} points. Hand out everything in {out}:"]
    for name in assignment.notebooks:
        points = sum(exercise.points for exercise in assignment.exercises_in(name).values())
        drawn = f", drawn from {', '.join(given.terms.problems)}"
        lines.append(
            f"  {name}.ipynb: {points:g} points{drawn * bool(assignment.sheet_named(name))}"
        )
    for name in given.terms.chapters:
        lines.append(f"  {name}/: it must stay beside the notebook. Its answers can be read in it.")
    if given.terms.problems:
        lines.append(f"Keep {seeds.path_beside(given.path)}: grading needs it. Do not hand it out.")
    words = ["--assignment", given.path, "--out", _results_folder(given.path, out)]
    return [*lines, f"To grade it: {program()} grade SUBMISSIONS {' '.join(map(quoted, words))}"]


def _results_folder(file: Path, out: Path) -> Path:
    """Named after the file, and beside it. It is new, or has results already."""
    endings = chain(["", "-results"], (f"-results-{number}" for number in count(2)))
    folders = (file.with_name(file.stem + ending) for ending in endings)
    apart = (each for each in folders if not out.resolve().is_relative_to(each.resolve()))
    return next(each for each in apart if not each.exists() or (each / "results.json").exists())
