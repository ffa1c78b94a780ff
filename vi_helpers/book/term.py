"""Reading a term file. Whatever is wrong in it is named before anything is written."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vi_helpers.book.homework import read_homework
from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.assignment_file import (
    AssignmentFile,
    as_text,
    naming_errors,
    read_toml,
)
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.spelling import closest

# Each key's type, and an example of it.
TERM = {
    "title": (str, 'title = "Variational inference, spring 2027"'),
    "weeks": (list, "[[weeks]], on a line of its own above each week"),
}
WEEK = {
    "title": (str, 'title = "Mean field"'),
    "date": (str, "date = 2027-01-25"),
    "readings": (list, 'readings = ["03", "lecture", { text = "Bishop, chapter 10" }]'),
    "assignment": (str, 'assignment = "week3.toml"'),
}
READING = {
    "text": (str, 'text = "Bishop, chapter 10"'),
    "url": (str, 'url = "https://example.org/notes.pdf"'),
}
WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*")


@dataclass(frozen=True)
class Reading:
    """A `notebook` of the book, or else the instructor's `text`, which may have a `url`."""

    notebook: str = ""
    text: str = ""
    url: str = ""


@dataclass(frozen=True)
class Week:
    title: str
    date: str
    readings: list[Reading]
    homework: AssignmentFile | None


@dataclass(frozen=True)
class Term:
    path: Path
    title: str
    weeks: list[Week]

    @property
    def assignments(self) -> dict[str, AssignmentFile]:
        """By name, which is the stem of the file."""
        return {week.homework.path.stem: week.homework for week in self.weeks if week.homework}


def read_term(path: Path, course: Catalogue) -> Term:
    if not path.is_file():
        near = closest(path, map(str, path.parent.glob("*.toml")))
        raise CourseError(f"There is no term file {path}. {near}".strip())
    with naming_errors(path):
        given = _checked(read_toml(path), TERM, needed="title")
        if not given.get("weeks"):
            raise CourseError("it has no weeks. Begin each with the line [[weeks]].")
        weeks = []
        for number, table in enumerate(given["weeks"], start=1):
            with _in_week(number):
                weeks.append(_week(table, path.parent, course))
        _refuse_one_name_twice(weeks)
    return Term(path, given["title"], weeks)


@contextmanager
def _in_week(number: int) -> Iterator[None]:
    try:
        yield
    except CourseError as problem:
        raise CourseError(f"week {number}: {problem}") from None


def _checked(
    table: dict[str, Any], keys: Mapping[str, tuple[type, str]], needed: str
) -> dict[str, Any]:
    for key, value in table.items():
        if key not in keys:
            raise CourseError(f"there is no key {key!r}. {closest(key, keys)}")
        kind, example = keys[key]
        if not isinstance(value, kind):
            raise CourseError(f"write `{key}` in this form: {example}")
    if not table.get(needed, "").strip():
        raise CourseError(f"it needs a {needed}, as in {keys[needed][1]}")
    return table


def _week(table: object, beside: Path, course: Catalogue) -> Week:
    if not isinstance(table, dict):
        raise CourseError(f"write `weeks` in this form: {TERM['weeks'][1]}")
    date = as_text("date", table.get("date", ""))
    given = _checked(table | {"date": date}, WEEK, needed="title")
    homework = None
    if "assignment" in given:
        homework = read_homework(beside / given["assignment"], course)
        course = course.with_own(homework.course.own)
    readings = [_reading(each, course) for each in given.get("readings", [])]
    return Week(given["title"], given["date"], readings, homework)


def _reading(given: object, course: Catalogue) -> Reading:
    if isinstance(given, str):
        return Reading(notebook=_notebook_named(given, course))
    if not isinstance(given, dict):
        raise CourseError(f"write `readings` in this form: {WEEK['readings'][1]}")
    reading = Reading(**_checked(given, READING, needed="text"))
    if "url" in given and not WEB_ADDRESS.fullmatch(reading.url):
        raise CourseError(f"{reading.url!r} is no web address. Write it as {READING['url'][1]}")
    return reading


def _notebook_named(name: str, course: Catalogue) -> str:
    if name.removesuffix(".ipynb") in course.copies:
        return name.removesuffix(".ipynb")
    try:
        return course.notebook_named(name)
    except CourseError:
        near = closest(name, [*course.copies, *course.folders])
        own = 'Write a reading of your own as { text = "…" }.'
        raise CourseError(f"readings: {name!r} is not one notebook's name. {near} {own}") from None


def _refuse_one_name_twice(weeks: list[Week]) -> None:
    """Capitals do not tell two pages apart on every disk."""
    first_week: dict[str, int] = {}
    for number, week in enumerate(weeks, start=1):
        if not week.homework:
            continue
        name = week.homework.path.stem
        first = first_week.setdefault(name.casefold(), number)
        if first != number:
            why = f"weeks {first} and {number} both have an assignment named {name}."
            raise CourseError(
                f"{why} Each has a page of that name, so give each its own file name."
            )
