"""A term's assignments: which may be published, and the seeds that `assign` and `grade` share."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments import seeds
from vi_helpers.course.assignments.assignment_file import (
    NOTICES,
    AssignmentFile,
    read_assignment_file,
    read_toml,
)
from vi_helpers.course.assignments.handout import NEW_SEED
from vi_helpers.course.authoring import own_chapter
from vi_helpers.course.catalogue import Catalogue

EXAM_KEYS = [*NOTICES, "same_model"]
PAGE_NAME = re.compile(r"\w[\w-]*")


def read_homework(path: Path, course: Catalogue) -> AssignmentFile:
    """Nothing is written. A seed that is drawn here is saved by `keep_seeds`."""
    given = read_assignment_file(path, course, "assign")
    _refuse_exam(path)
    if not PAGE_NAME.fullmatch(path.stem):
        todo = "Rename it, and its .seed.json if it has one, with only letters, digits, - and _."
        raise CourseError(f"{path.name} gives its name to a page. {todo}")
    for folder in given.course.own:
        own_chapter.refuse_unbuilt(folder, given.course)
        own_chapter.files_to_hand_out(folder)  # which refuses a private file
    if _has_unsaved_seed(given) and os.environ.get("CI"):
        why = f"{seeds.path_beside(path).name} is missing or out of date"
        risk = "A seed that is drawn in an automatic build would be lost, and grading needs it."
        todo = "Build the book once on your own machine, and commit that file."
        raise CourseError(f"{why}. {risk} {todo}")
    return given


def _refuse_exam(path: Path) -> None:
    signs = [f"it has the key `{key}`" for key in read_toml(path) if key in EXAM_KEYS]
    if seeds.kept_for(path, "paper"):
        signs.append("`vi-course paper` has drawn papers from it")
    if signs:
        risk = "The book would give away its families of problems."
        todo = "Set homework in a file of its own, and give its date in the term file."
        raise CourseError(f"{path.name} is an exam: {signs[0]}. {risk} {todo}")


def _has_unsaved_seed(given: AssignmentFile) -> bool:
    kept = seeds.kept_for(given.path, "assign")
    return kept != given.seed_record if kept else bool(given.terms.problems)


def keep_seeds(assignments: Iterable[AssignmentFile]) -> Iterator[str]:
    """Yields a line for each seed file that it writes."""
    for given in filter(_has_unsaved_seed, assignments):
        before = seeds.keep(given.path, "assign", given.seed_record)
        if before.seed != given.seed_record.seed:
            yield f"{given.path.name}: {NEW_SEED}"
        why = "Keep it beside its assignment: grading needs it, and so does each later build."
        yield f"Drew the problems of {given.path.name}, and wrote {seeds.path_beside(given.path)}."
        yield f"  {why}"


def own_chapters(assignments: Iterable[AssignmentFile]) -> dict[str, Path]:
    """The folders of the instructor's own chapters, by their notebooks' names."""
    found: dict[str, Path] = {}
    for given in assignments:
        for folder in given.course.own:
            notebook = given.course.chapter(folder.name).notebook
            for name, other in found.items():
                if other != folder and (name == notebook or other.name == folder.name):
                    raise CourseError(f"The chapters {other} and {folder} have the same name.")
            found[notebook] = folder
    return found
