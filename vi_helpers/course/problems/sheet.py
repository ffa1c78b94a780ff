"""An assignment's problems, as one notebook for the whole class and a mark scheme for each id."""

import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vi_helpers.checking import Exercise, Formula, Problem
from vi_helpers.course.assignments.terms import Terms
from vi_helpers.course.chapter import Chapter
from vi_helpers.course.notebook.editions import CourseCell, Editions
from vi_helpers.course.problems.families import Family, blaming
from vi_helpers.course.problems.statement import own_points

PREFIX = "problems"
DRAWN_FOR = "Drawn for the id"  # above each statement, where the grader looks for it too
SET_UP = """import sympy as sp

from vi_helpers import assigned_problem, check, hint, progress"""
OPENING = """# {title}: your problems

These problems are drawn for you from your student id, so your classmates' will differ. Run the \
cell below, type your id in the one after it, and then run each problem's cell to see it.

Work on paper. Type each result between its quotes, in LaTeX or plainly: `r"(x - m_2)/2"`, \
`r"log(3)/2"`, a pair as `r"(1/2, 3)"`, or a matrix as `r"[[1, 0], [0, 2]]"`. \
{marking} {checks}"""
CHAINS = """You may type a chain of steps, as in `r"(3/4)/(6/5) = 15/24 = 5/8"`, whose last \
expression is your answer. For several lines, put it between `r\"\"\"` and `\"\"\"`.

A part that is right for your own earlier answers earns its marks, even if those were wrong."""
WORKING_HELPS = f"""{CHAINS} If you put your working beside a part, in words or as a photo in a \
Markdown cell, a marker will read it should the answer be wrong."""
WORKING_COUNTS = f"""{CHAINS} **Show your working for every part:** as a chain of steps, or else \
in words or as a photo in the cell above the answer. An answer alone earns a fifth of its marks."""
AS_FIRST_RELEASED = "Only the result is marked, so leave out its name and your working."
FOR_WORKING = """**Working for ({})**

*Double-click here to type it or to paste a photo, unless it is in your answer.*"""
WITH_VERDICTS = "Each check tells you whether you are right, and you may try as often as you like."
WITHOUT_VERDICTS = (
    "Each check shows how your answer was read. It does not say whether you are right: "
    "you will learn that when your work is graded."
)
YOUR_ID = """## Your id

Type your student id between the quotes, as the class list has it, and run the cell. Do this \
before you begin, since another id draws other problems."""
CLOSING = """## Before you hand in

Choose Run ▸ Run All Cells, look over the table below, and save. Then hand in this file."""


def as_id(typed: object) -> str:
    """An id draws the same however it is spaced or capitalised. This recipe is frozen."""
    return "".join(unicodedata.normalize("NFKC", str(typed)).casefold().split())


def part_id(number: int, letter: str) -> str:
    return f"{PREFIX}.part_{number}{letter}"


def number_and_letter(key: str) -> tuple[int, str]:
    """The problem's number and the part's letter."""
    return int(key.rpartition("_")[2][:-1]), key[-1]


@dataclass(frozen=True, eq=False)
class Sheet:
    """`name` is its notebook's. Problems are numbered from 1."""

    name: str
    terms: Terms
    families: tuple[Family, ...]

    @property
    def numbers(self) -> range:
        return range(1, len(self.families) + 1)

    def problem(self, number: int, student_id: str) -> Problem:
        family = self.families[number - 1]
        with blaming(family, f"{family.name}, as drawn for this assignment"):
            return family.drawn(f"{self.terms.seed} {student_id}")

    def points(self, number: int) -> dict[str, float]:
        """By each part's letter, with 0 for one that is dropped. Every draw has the same."""
        points = own_points(self.families[number - 1].simplest)
        keys = {letter: part_id(number, letter) for letter in points}
        return {
            letter: 0 if key in self.terms.drop else self.terms.points.get(key, points[letter])
            for letter, key in keys.items()
        }

    @property
    def part_ids(self) -> list[str]:
        """Those of dropped parts too."""
        return [part_id(n, letter) for n in self.numbers for letter in self.points(n)]

    def formulas(self, student_id: str) -> dict[str, Formula]:
        """One student's mark scheme, by each part's id. A dropped part is there, for no points."""
        return self._formulas_of([self.problem(number, student_id) for number in self.numbers])

    def _formulas_of(self, problems: list[Problem]) -> dict[str, Formula]:
        formulas: dict[str, Formula] = {}
        for number, problem in enumerate(problems, start=1):
            for letter, points in self.points(number).items():
                key, formula = part_id(number, letter), problem.by_letter[letter].formula
                formulas[key] = replace(formula, name=key.partition(".")[2], points=points)
        return formulas

    def chapter(self) -> Chapter:
        """Each family's simplest problem, which serves for the parts' ids and points."""
        formulas = self._formulas_of([family.simplest for family in self.families])
        counted: dict[str, Exercise] = {key: each for key, each in formulas.items() if each.points}
        return Chapter(Path(PREFIX), self.name, counted, examples={})

    @cached_property
    def editions(self) -> Editions:
        """An earlier one is what the sheet was under other terms, or in an earlier release."""
        cells = [
            self._opening(WORKING_COUNTS if self.terms.working else WORKING_HELPS),
            CourseCell("set-up", "code", SET_UP),
            CourseCell("your-id", "markdown", YOUR_ID),
            CourseCell("student-id", "code", 'student_id = ""'),
        ]
        for number in self.numbers:
            show = f"problem_{number} = assigned_problem({number}, student_id)"
            cells.append(CourseCell(f"heading-{number}", "markdown", f"## Problem {number}"))
            cells.append(CourseCell(f"problem-{number}", "code", show))
            for letter in [letter for letter, points in self.points(number).items() if points]:
                key = part_id(number, letter)
                name = key.partition(".")[2]
                cells += [_for_working(name)] if self.terms.working else []
                cells.append(CourseCell(name, "code", f'{name} = r"..."'))
                cells.append(CourseCell(f"check-{name}", "code", f'check("{key}", {name})'))
        cells.append(CourseCell("closing", "markdown", CLOSING))
        cells.append(CourseCell("progress", "code", f'progress("{PREFIX}")'))
        openings = map(self._opening, [AS_FIRST_RELEASED, WORKING_HELPS, WORKING_COUNTS])
        letters = {letter for number in self.numbers for letter in self.points(number)}
        return Editions(tuple(cells), earlier=(*openings, *map(_for_working, sorted(letters))))

    def _opening(self, marking: str) -> CourseCell:
        checks = WITH_VERDICTS if self.terms.verdicts else WITHOUT_VERDICTS
        title = " ".join(self.terms.title.replace("<", "&lt;").split())
        text = OPENING.format(title=title, marking=marking, checks=checks)
        return CourseCell("opening", "markdown", text)


def _for_working(name: str) -> CourseCell:
    return CourseCell(f"working-{name}", "markdown", FOR_WORKING.format(name[-1]))
