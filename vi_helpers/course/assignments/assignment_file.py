"""Reading an assignment file. Whatever is wrong in it is named before anything is written."""

import math
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments import seeds
from vi_helpers.course.assignments.assignment import Assignment
from vi_helpers.course.assignments.seeds import SeedRecord, Use
from vi_helpers.course.assignments.terms import Terms
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.problems.families import families_in
from vi_helpers.course.problems.fingerprint import fingerprint
from vi_helpers.course.spelling import closest

EXAMPLES = {
    "title": '"Week 3"',
    "notebooks": '["03"]',
    "drop": '["mean_field.gap"]',
    "points": '{ "mean_field.sweep" = 3 }',
    "problems": '["mean_field"]',
    "verdicts": "false",
    "working": "true",
    "solutions": "true",
    "chapters": '["my_chapter"]',
    "date": '"15 January 2027"',
    "duration": '"90 minutes"',
    "permitted": '"One sheet of notes"',
    "same_model": "false",
}
NOTICES = {"date": "Date", "duration": "Time allowed", "permitted": "Permitted"}
FEWEST_MINUTES = 10  # a smaller number might mean hours
LARGEST_FILE = 100_000
MOST_PROBLEMS = 20


@dataclass(frozen=True)
class AssignmentFile:
    """Its `course` is under the assignment's terms. `notices` head a paper, each by its label."""

    path: Path
    terms: Terms
    course: Catalogue
    assignment: Assignment
    seed_record: SeedRecord
    notices: dict[str, str]


def read_assignment_file(
    path: Path, course: Catalogue, use: Use, may_draw: bool = True
) -> AssignmentFile:
    """Without `may_draw`, the seed and the families must be those that were handed out."""
    if not path.is_file():
        near = closest(path, map(str, path.parent.glob("*.toml")))
        raise CourseError(f"There is no assignment file {path}. {near}".strip())
    with naming_errors(path):
        given = _keys_in(path)
        course = course.with_own(_folder(path.parent, name) for name in given.get("chapters", []))
        notebooks = [course.notebook_named(n, "notebooks:") for n in given.get("notebooks", [])]
        notebooks += [course.chapter(folder.name).notebook for folder in course.own]
        problems = given.get("problems", [])
        if not notebooks and not problems:
            raise CourseError("it assigns nothing. Give it `notebooks`, `problems` or `chapters`.")
        options = [[family.name for family in course.families(name)] for name in problems]
        seed_record = seeds.record_for(path, use, problems, options, may_draw)
        fingerprints = _fingerprints(seed_record, course)
        if use == "assign":
            seed_record = seeds.with_fingerprints(seed_record, fingerprints, may_draw)
        else:
            seed_record = replace(seed_record, fingerprints=fingerprints)
            seed_record = seeds.with_same_model(path, seed_record, given.get("same_model"))
        terms = Terms(
            " ".join(given["title"].split()),
            drop=given.get("drop", []),
            points=given.get("points", {}),
            chapters=[folder.name for folder in course.own],
            problems=seed_record.families,
            seed=seed_record.seed if problems else "",
            verdicts=given.get("verdicts", True),
            working=given.get("working", False),
            solutions=given.get("solutions", False),
        )
        sheet_name = re.sub(r"\W+", "_", path.stem) + "_problems"
        course = replace(course, terms=terms, sheet_name=sheet_name)
        assignment = course.assignment([*notebooks, sheet_name] if problems else notebooks)
        _check_ids(terms, assignment, course)
    notices = {label: given[key] for key, label in NOTICES.items() if given.get(key)}
    return AssignmentFile(path, terms, course, assignment, seed_record, notices)


def _fingerprints(seed_record: SeedRecord, course: Catalogue) -> dict[str, str]:
    """The course's own families need none, since what they draw never changes."""
    own = [family for folder in course.own for family in families_in(folder)]
    return {each.name: fingerprint(each) for each in own if each.name in seed_record.families}


@contextmanager
def naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except CourseError as problem:
        raise CourseError(f"{path.name}: {problem}") from None


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > LARGEST_FILE:
        raise CourseError(f"it is over {LARGEST_FILE:,} bytes, so it is not a file of settings.")
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise CourseError("it is not in UTF-8. Save it again as plain text, in UTF-8.") from None
    except tomllib.TOMLDecodeError as problem:
        example = 'Text goes in straight quotes, as in notebooks = ["03"].'
        raise CourseError(f"it is not valid TOML: {problem}. {example}") from None


def _keys_in(path: Path) -> dict[str, Any]:
    given = read_toml(path)
    given |= {key: as_text(key, given[key]) for key in NOTICES if key in given}
    for key, value in given.items():
        if key not in EXAMPLES:
            raise CourseError(f"there is no key {key!r}. {closest(key, EXAMPLES)}")
        kind = type(tomllib.loads(f"{key} = {EXAMPLES[key]}")[key])
        names = value if isinstance(value, list) else []
        if type(value) is not kind or not all(isinstance(name, str) for name in names):
            raise CourseError(f"write `{key}` in this form: {key} = {EXAMPLES[key]}")
    if not given.get("title", "").strip():
        raise CourseError(f"it needs a title, as in title = {EXAMPLES['title']}")
    if len(given.get("problems", [])) > MOST_PROBLEMS:
        raise CourseError(f"an assignment may have {MOST_PROBLEMS} problems at most.")
    return given | {"points": dict(_points(given.get("points", {})))}


def as_text(key: str, value: object) -> object:
    """A notice as it is printed. A value whose meaning is in doubt is left, to be refused."""
    match key, value:
        case "date", datetime() as start:
            return f"{start:%A} {start.day} {start:%B %Y, %H:%M %Z}".strip()
        case "date", date() as day:
            return f"{day:%A} {day.day} {day:%B %Y}"
        case "duration", int(minutes) if minutes >= FEWEST_MINUTES:
            return f"{minutes} minutes"
        case "duration", str(digits) if re.fullmatch(r"[0-9]{1,4}", digits):
            return as_text(key, int(digits))
        case "permitted", [_, *_] as things if all(isinstance(each, str) for each in things):
            return "\n".join(map(str, things))
    return value.strip() if isinstance(value, str) else value


def _points(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    """To TOML, an id without its quotes is a table within a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _points(value, f"{prefix}{key}.")
        elif type(value) in (int, float) and 0 < value < math.inf:
            yield f"{prefix}{key}", value
        else:
            todo = "Give it a number above 0, or put it in `drop`."
            raise CourseError(f"points: {prefix}{key} has {value!r}. {todo}")


def _folder(beside: Path, name: str) -> Path:
    if not (beside / name / "exercises.py").is_file():
        near = closest(name, [path.parent.name for path in beside.glob("*/exercises.py")])
        todo = near or "`vi-course new` makes one."
        raise CourseError(f"chapters: there is no folder {name!r} with an exercises.py. {todo}")
    return beside / name


def _check_ids(terms: Terms, assignment: Assignment, course: Catalogue) -> None:
    known = [key for chapter in assignment.chapters.values() for key in chapter.exercises]
    known += course.sheet.part_ids if course.sheet else []
    for where, keys in [("drop", terms.drop), ("points", terms.points)]:
        for key in keys:
            if key not in known:
                near = closest(key, known)
                raise CourseError(f"{where}: nothing that is assigned has the id {key!r}. {near}")
    if both := [key for key in terms.drop if key in terms.points]:
        raise CourseError(f"{both[0]} is dropped, and has points too. Keep one of the two.")
    if empty := [name for name in assignment.chapters if not assignment.exercises_in(name)]:
        raise CourseError(f"every exercise of {empty[0]} is dropped. Leave it out instead.")
