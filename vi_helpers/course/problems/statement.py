"""A problem as Markdown with LaTeX. `points` has each part's by its letter, and 0 drops one."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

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
    parts = [asked(problem, letter, worth) for letter, worth in points.items()]
    return "\n\n".join([f"### {heading}: {problem.title}", problem.introduction, *parts, EXACTLY])


def asked(problem: Problem, letter: str, worth: float) -> str:
    question = problem.question(letter)
    gap = "\n\n" if question.endswith("$$") else " "
    return f"**({letter})** {question}{gap}*[{as_marks(worth)}]*"


def on_paper(text: str) -> str:
    """Without its advice on typing, unless that is all that it says."""
    return ON_TYPING.sub("", text).strip() or text


def worked(problem: Problem, letter: str) -> str:
    """One part's solution, without its notes to the tests."""
    return NOTE.sub("", problem.solution(letter))


def marking_steps(problem: Problem, letter: str, worth: float) -> str:
    """A list of one part's steps, whose marks add up to `worth`. A dropped part has none."""
    steps = [(marks, step) for marks, step in problem.by_letter[letter].marks if marks]
    if not steps or not worth:
        return ""
    shares = _shares([marks for marks, _ in steps], worth)
    return "\n".join(
        f"- **{as_marks(share)}:** {' '.join(step.split())}"
        for share, (_, step) in zip(shares, steps, strict=True)
    )


def _shares(marks: Sequence[float], worth: float) -> list[float]:
    """In proportion to the `marks`. The running total is what is rounded, so nothing is lost."""
    totals = [round(worth * total / sum(marks), 2) for total in accumulate(marks[:-1])]
    return [after - before for before, after in pairwise([0, *totals, worth])]


def whole_solution(problem: Problem) -> str:
    return "\n\n".join(f"**({letter})** {worked(problem, letter)}" for letter in problem.by_letter)
