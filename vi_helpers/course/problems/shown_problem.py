"""A problem as a student holds it: it shows its statement, checks answers and gives hints."""

from collections.abc import Mapping
from dataclasses import replace

from IPython.core.getipython import get_ipython
from IPython.display import display

import vi_helpers
from vi_helpers.checking import CourseError, Problem, Verdict
from vi_helpers.checking.problems.marking import Marking
from vi_helpers.course.note import Note, Prose, hint_among
from vi_helpers.course.problems.sheet import DRAWN_FOR, part_id
from vi_helpers.course.problems.statement import own_points, statement, whole_solution, worked


class ShownProblem:
    """It shows itself as it is made. `str` gives the statement, as Markdown with LaTeX."""

    def __init__(self, problem: Problem, text: str, after_the_hints: str) -> None:
        self._problem, self._text, self._after_the_hints = problem, text, after_the_hints
        self._shown_in: object = None
        self._ipython_display_()

    def hint(self, part: str, number: int = 1) -> Note:
        """A part's first hint, or a later one."""
        letter = self._letter(part)
        hints = self._problem.by_letter[letter].hints
        return hint_among(hints, number, f'.hint("{letter}"', self._after_the_hints)

    def _letter(self, part: object) -> str:
        letter, letters = str(part).strip(" ().").lower(), self._problem.by_letter
        if letter not in letters:
            choices = ", ".join(f'"{each}"' for each in letters)
            raise CourseError(f"The part's letter comes first, in quotes: one of {choices}.")
        return letter

    def __repr__(self) -> str:
        return self._text

    def _ipython_display_(self) -> None:
        """Once in a cell, even if the problem is also that cell's last value."""
        cell = getattr(get_ipython(), "execution_count", "no notebook")
        if cell != self._shown_in:
            self._shown_in = cell
            display(Prose(self._text))


class PracticeProblem(ShownProblem):
    def __init__(self, problem: Problem, number: int) -> None:
        text = statement(problem, f"Problem {number}", own_points(problem))
        super().__init__(problem, text, "The worked solution is in `.solution()`.")
        self._marking = Marking(problem)

    def check(self, part: str, answer: object = ...) -> Verdict:
        """Judge the answer to one part, in the light of the earlier ones that were checked."""
        letter = self._letter(part)
        formula = self._problem.by_letter[letter].formula
        self._marking.put(letter, formula.observe(answer))
        verdict = self._marking.verdict(letter, formula.points)
        if verdict.status == "correct":
            return verdict
        return replace(verdict, footer=f'For a hint, use `.hint("{letter}")` in place of `.check`.')

    def solution(self, part: str | None = None) -> Prose:
        """The worked solution of every part, or of one."""
        if part is None:
            return Prose(whole_solution(self._problem))
        return Prose(worked(self._problem, self._letter(part)))


class AssignedProblem(ShownProblem):
    def __init__(
        self, problem: Problem, number: int, student_id: str, points: Mapping[str, float]
    ) -> None:
        self._number = number
        text = statement(problem, f"Problem {number}", points)
        super().__init__(problem, f"{DRAWN_FOR} `{student_id}`.\n\n{text}", "That is the last.")

    def check(self, part: str, answer: object = ...) -> Verdict:
        """The same as `check` with the part's id, which the grader listens to."""
        return vi_helpers.check(part_id(self._number, self._letter(part)), answer)

    def solution(self, part: str | None = None) -> Prose:
        raise CourseError("An assigned problem has no solution to show. `practice` has others.")
