"""A problem of an assignment, or one to practise on, and the reader's answers to its parts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from vi_helpers.book.in_browser.chapters import course
from vi_helpers.book.in_browser.shown import Reply, formula_as_read, shown, steps_as_read
from vi_helpers.checking import Problem
from vi_helpers.checking.problems.marking import Marking
from vi_helpers.checking.resolve.assumptions import givens_of
from vi_helpers.course.assignments.terms import Terms
from vi_helpers.course.problems.families import numbered_among
from vi_helpers.course.problems.reading_back import read_back
from vi_helpers.course.problems.sheet import PREFIX, Sheet, as_id
from vi_helpers.course.problems.statement import EXACTLY, asked, own_points, worked
from vi_helpers.grading.run.events import SEED


@dataclass(frozen=True)
class Drawn:
    """Which problem is meant. One with a `seed` is assigned, and any other is for practice."""

    family: str
    number: int = 0
    seed: str = ""
    student_id: str = ""
    working: bool = False
    verdicts: bool = True


@lru_cache(maxsize=32)
def _marking(drawn: Drawn) -> Marking:
    return Marking(_problem(drawn), SEED, drawn.working)


def _problem(drawn: Drawn) -> Problem:
    families = course().families(drawn.family)
    if not drawn.seed:
        return numbered_among(families, drawn.number)
    sheet = Sheet(PREFIX, Terms("", seed=drawn.seed), families)
    return sheet.problem(1, as_id(drawn.student_id))


def draw(which: Mapping[str, Any], points: Mapping[str, float] | None = None) -> Reply:
    """Its text, as Markdown. Only a problem for practice comes with its solution."""
    drawn = Drawn(**which)
    problem = _marking(drawn).problem
    parts = [
        {
            "letter": letter,
            "worth": worth,
            "question": asked(problem, letter, worth),
            "hints": list(problem.by_letter[letter].hints),
            "solution": "" if drawn.seed else worked(problem, letter),
        }
        for letter, worth in (points or own_points(problem)).items()
    ]
    setting = f"{problem.introduction}\n\n{EXACTLY}"
    return {"title": problem.title, "setting": setting, "parts": parts}


def check(which: Mapping[str, Any], worth: float, answers: Mapping[str, str]) -> Reply:
    """The last of the `answers`, in the light of the others. They are by their parts' letters."""
    drawn, letter = Drawn(**which), max(answers)
    marking = _marking(drawn)
    seen = marking.problem.by_letter[letter].formula.observe(answers[letter], SEED)
    if not drawn.verdicts and "unusable" not in seen:
        return shown(read_back(seen, marking.problem, letter))
    marking.put_with_earlier(letter, seen, answers.get)
    return shown(marking.verdict(letter, worth))


def read(which: Mapping[str, Any], letter: str, text: str) -> Reply:
    problem = _marking(Drawn(**which)).problem
    seen = problem.by_letter[letter].formula.observe(text)
    if "chain" not in seen:
        return formula_as_read(seen)
    return steps_as_read(text, problem.notes(letter, "given"), assumed=givens_of(problem.symbols))
