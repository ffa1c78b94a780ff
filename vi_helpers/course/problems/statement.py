"""A problem as Markdown with LaTeX. `points` has each part's by its letter, and 0 drops one."""

import re
from collections.abc import Mapping

from vi_helpers.checking import Problem
from vi_helpers.course.notebook.cells import NOTE

EXACTLY = "Give exact answers, with fractions and logarithms left as they are."
# A sentence that starts with "Type", and shows what to type in backticks.
ON_TYPING = re.compile(r"(?:\A|(?<=[.?!$]))\s*Type\s[^.`]*(?:`[^`]*`[^.`]*)+\.")


def own_points(problem: Problem) -> dict[str, float]:
    return {letter: part.points for letter, part in problem.by_letter.items()}


def as_marks(points: float) -> str:
    return f"{points:g} {'mark' if points == 1 else 'marks'}" if points else "not marked"


def statement(problem: Problem, heading: str, points: Mapping[str, float]) -> str:
    parts = [
        f"**({letter})** {problem.question(letter)}{_gap(problem.question(letter))}"
        f"*[{as_marks(worth)}]*"
        for letter, worth in points.items()
    ]
    return "\n\n".join([f"### {heading}: {problem.title}", problem.introduction, *parts, EXACTLY])


def _gap(question: str) -> str:
    return "\n\n" if question.endswith("$$") else " "


def on_paper(text: str) -> str:
    """Without its advice on typing, unless that is all that it says."""
    return ON_TYPING.sub("", text).strip() or text


def worked(problem: Problem, letter: str) -> str:
    """One part's solution, without its notes to the tests."""
    return NOTE.sub("", problem.solution(letter))


def whole_solution(problem: Problem) -> str:
    return "\n\n".join(f"**({letter})** {worked(problem, letter)}" for letter in problem.by_letter)
