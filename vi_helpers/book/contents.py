"""The front page with the table of contents, and the pages that hold little but a box."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2
import nbformat

from vi_helpers.book.homework import PAGE_NAME
from vi_helpers.book.term import Term
from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import Catalogue

ROW_OF_THE_MAP = re.compile(r"^\| (?:\*\*(.+?)\*\* )?\| \[.*?\]\((\w+)\.ipynb\) \| (.*) \|$", re.M)
OUR_PAGES = re.compile(r"(gen)?index|search|practice|check|assignment-.*|.*-slides", re.I)


def write(
    pages: Path, term: Term | None, own: Sequence[str], manual: Sequence[str], course: Catalogue
) -> None:
    """`own` has the instructor's own notebooks, and `manual` the manual's pages."""
    template = _templates().get_template
    lectures = [name for name in course.copies if name not in course.chapters]
    start, parts = _parts(course)
    values = {"start": start, "parts": parts, "lectures": lectures, "own": own, "manual": manual}
    assignments = [f"assignment-{name}" for name in term.assignments] if term else []
    texts = {"index": template("index.md").render(values, term=term, assignments=assignments)}
    texts |= {name: template(f"{name}.md").render() for name in ("practice", "check")}
    for number, week in enumerate(term.weeks if term else [], start=1):
        if week.homework:
            name = week.homework.path.stem
            page = template("assignment.md").render(week=week, number=number, name=name)
            texts[f"assignment-{name}"] = page
    for name, text in texts.items():
        (pages / f"{name}.md").write_text(text, "utf-8")


def refuse_taken_names(own: Iterable[str], course: Catalogue) -> None:
    for name in own:
        if OUR_PAGES.fullmatch(name) or name in course.copies or not PAGE_NAME.fullmatch(name):
            why = f"A chapter's page is named after its notebook, and {name!r} cannot be used."
            raise CourseError(f"{why} Give it another NOTEBOOK, of letters, digits and _.")


def as_plain_text(text: str) -> str:
    """On one line, and with no sign left that Markdown would act on."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vi_helpers.book"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["plain"] = as_plain_text
    return environment


def _parts(course: Catalogue) -> tuple[str, dict[str, dict[str, str]]]:
    """The first notebook, and from its map each part's notebooks, with their questions."""
    start, *others = course.chapters
    opening = nbformat.read(course.copies[start], as_version=4).cells[0].source
    parts: dict[str, dict[str, str]] = {}
    part = ""
    for heading, name, question in ROW_OF_THE_MAP.findall(opening):
        part = heading or part
        parts.setdefault(part, {})[name] = question
        others.remove(name)
    return start, parts | ({"More chapters": dict.fromkeys(others, "")} if others else {})
