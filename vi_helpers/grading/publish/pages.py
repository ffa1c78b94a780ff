"""The feedback pages and the class report: HTML that needs nothing from the network."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from vi_helpers.checking import Checked
from vi_helpers.checking.verdict import LOOKS, as_html
from vi_helpers.course.assignment import Assignment
from vi_helpers.grading.mark.results import Result
from vi_helpers.grading.spreadsheet import as_number

MOST_MISTAKES = 15
HEADINGS = {status: heading for status, (heading, _) in LOOKS.items()} | {
    "wrong": "✗ Not correct",
    "written": "✎ Written answer",
    "missing": "○ Not handed in",
    "unjudged": "? For your instructor to judge",
}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("vi_helpers.grading.publish"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
_templates.filters |= {"number": as_number, "prose": lambda text: Markup(as_html(text))}


def feedback_paths(results: list[Result]) -> list[str]:
    """A file name for each student that is safe and distinct on any system."""
    paths, seen = [], Counter[str]()
    for result in results:
        name = re.sub(r"[^\w.]+", "-", str(result.student))[:60].strip("-.") or "student"
        seen[name.casefold()] += 1
        count = seen[name.casefold()]
        paths.append(f"feedback/{name}{f'~{count}' if count > 1 else ''}.html")
    return paths


def feedback(results: list[Result], assignment: Assignment) -> Iterator[tuple[str, bytes]]:
    for path, result in zip(feedback_paths(results), results, strict=True):
        yield path, _render("feedback", assignment, result=result)


def report(results: list[Result], assignment: Assignment, left_out: list[str]) -> bytes:
    exercises = assignment.exercises
    marks = [(key, mark) for result in results for key, mark in result.marks.items()]
    outcomes: dict[str, Counter[str]] = {
        key: Counter() for key, exercise in exercises.items() if isinstance(exercise, Checked)
    }
    for key, mark in marks:
        if key in outcomes and mark.status != "missing":
            outcomes[key][mark.status] += 1
    mistakes = Counter((key, mark.why) for key, mark in marks if mark.known_mistake)
    scores = [result.score for result in results if result.score is not None]
    return _render(
        "report",
        assignment,
        students=list(zip(results, feedback_paths(results), strict=True)),
        median=float(np.median(scores)) if scores else None,
        histogram=_histogram(scores, assignment.points),
        outcomes=outcomes,
        mistakes=mistakes.most_common(MOST_MISTAKES),
        left_out=left_out,
    )


def _histogram(scores: list[float], most: int) -> list[tuple[int, int]]:
    """At most 21 bars, as (lowest score, students)."""
    width = math.ceil(most / 20) or 1
    counts = Counter(int(score // width) * width for score in scores)
    return [(low, counts[low]) for low in range(0, most + 1, width)]


def _render(page: str, assignment: Assignment, **values: Any) -> bytes:
    template = _templates.get_template(f"{page}.html")
    html = template.render(assignment=assignment, headings=HEADINGS, **values)
    return html.encode(errors="replace")
