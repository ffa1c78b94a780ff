"""What a page can ask for. A request and its reply are both JSON."""

import json
from collections.abc import Callable

from vi_helpers.book.in_browser import chapters, problems
from vi_helpers.book.in_browser.shown import Reply, shown, steps_as_read
from vi_helpers.checking import CourseError, check_steps


def _check_steps(text: str, given: list[str], constant_in: list[str]) -> Reply:
    return shown(check_steps(text, constant_in, given))


TASKS: dict[str, Callable[..., Reply]] = {
    "check exercise": chapters.check,
    "read exercise": chapters.read,
    "draw problem": problems.draw,
    "check part": problems.check,
    "read part": problems.read,
    "check steps": _check_steps,
    "read steps": steps_as_read,
}


def respond(request: str) -> str:
    arguments = json.loads(request)
    task = TASKS[arguments.pop("task")]
    try:
        return json.dumps(task(**arguments))
    except CourseError as problem:
        return json.dumps({"refusal": str(problem)})
