"""Whether an answer is right for the student's own earlier answers, and whether that earns marks.

It earns nothing if those answers are impossible, or were chosen so that little is left to do.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np
import sympy as sp

from vi_helpers.checking.kinds.exercise import Observation
from vi_helpers.checking.parse.from_sympy import name_of
from vi_helpers.checking.parse.to_sympy import TOO_HARD, to_sympy
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.problems.entries import is_guessable
from vi_helpers.checking.problems.problem import Part, Problem, Route, letters_of
from vi_helpers.checking.problems.routes import Maximum
from vi_helpers.checking.problems.spot_values import spot_values

# At the last two, a marker decides. At "unknown", the earlier answer could not be carried on from.
Standing = Literal["fair", "impossible", "too easy", "easier", "unknown"]
Entries = list[sp.Expr]


@dataclass(frozen=True)
class FollowThrough:
    """Which entries of an answer follow from the student's answers to the parts in `letters`."""

    letters: tuple[str, ...]
    is_right: np.ndarray
    standing: Standing


@dataclass(frozen=True)
class Follower:
    """For the part with this `letter`. `earlier` has the student's wrong answers before it.

    One of those `is_honest` if it is a known mistake, or follows from one, so was not made up.
    """

    problem: Problem
    letter: str
    earlier: Mapping[str, Observation]
    is_honest: Callable[[str], bool]
    seed: int

    def ways_to(self, seen: Observation) -> Iterator[FollowThrough]:
        """By each route, from one of those answers, and then from several."""
        for route in self._part.follows:
            wrong = [letter for letter in letters_of(route) if letter in self.earlier]
            for size in range(1, len(wrong) + 1):
                for letters in combinations(wrong, size):
                    try:
                        yield from self._by(route, letters, seen)
                    except (ArithmeticError, ValueError, TypeError):
                        continue  # nothing follows, as from a singular matrix
                    except Exception:  # SymPy raises many kinds, and an answer may be anything
                        yield FollowThrough(letters, np.ones(1, dtype=bool), "unknown")

    @property
    def _part(self) -> Part:
        return self.problem.by_letter[self.letter]

    def _by(
        self, route: Route, letters: tuple[str, ...], seen: Observation
    ) -> Iterator[FollowThrough]:
        own = {letter: self._entries(letter, self.earlier[letter]) for letter in letters}
        expected = carried_on(self.problem, route, own)
        if isinstance(expected, Maximum):
            given = self._entries(self.letter, seen)
            expected = given if expected.is_at(given) else None
        if expected is None:
            return
        entries = _flat(expected)
        formula = replace(self._part.formula, answer=_shaped(entries, self._part), mistakes=())
        is_right = formula.right_entries(seen, self.seed)
        if is_right.any():
            yield FollowThrough(letters, is_right, self._standing(own, entries))

    def _entries(self, letter: str, seen: Observation) -> Entries:
        formula = self.problem.by_letter[letter].formula
        symbols = {name_of(symbol): symbol for symbol in (*self.problem.symbols, *formula.symbols)}
        entries = _flat(to_sympy(formula.seen_in(seen).tree, symbols))
        if np.isinf(spot_values(entries)).any():  # put into an exponent, it could stall SymPy
            raise Unchecked(TOO_HARD)
        return entries

    def _standing(self, own: Mapping[str, Entries], expected: Entries) -> Standing:
        parts = self.problem.by_letter
        answers = {**own, self.letter: expected}
        if not all(_is_possible(entries, parts[letter]) for letter, entries in answers.items()):
            return "impossible"
        truths = {letter: _true_entries(self.problem, letter) for letter in answers}
        unknown = [letter for letter in own if not self.is_honest(letter)]
        zeros = [letter for letter in own if _n_zeros(own[letter]) == len(own[letter])]
        if zeros or any(_is_a_guess(own[letter], truths[letter]) for letter in unknown):
            return "too easy"
        if not _symbols(expected) <= self.problem.symbols:
            return "too easy"
        if not _is_easier(self.letter, answers, truths):
            return "fair"
        if any(_n_zeros(own[letter]) > _n_zeros(truths[letter]) for letter in own):
            return "too easy"
        return "easier" if unknown else "fair"


def carried_on(problem: Problem, route: Route, own: Mapping[str, Entries]) -> Any:
    """Where a route leads from these answers, with the true ones for the other parts."""
    answers = [
        _shaped(own.get(letter) or _true_entries(problem, letter), problem.by_letter[letter])
        for letter in letters_of(route)
    ]
    return route(*answers)


def leads_to_the_answer(problem: Problem, letter: str, route: Route) -> bool:
    """From the true earlier answers, as every route must."""
    expected, formula = carried_on(problem, route, {}), problem.by_letter[letter].formula
    if isinstance(expected, Maximum):
        return expected.is_at(_true_entries(problem, letter))
    return formula.judge(formula.observe(expected)).status == "correct"


def _true_entries(problem: Problem, letter: str) -> Entries:
    part = problem.by_letter[letter]
    if not any(isinstance(entry, str) for entry in sp.flatten([part.answer])):
        return _flat(part.answer)
    symbols = {name_of(symbol): symbol for symbol in problem.symbols}
    return _flat(to_sympy(part.formula.right.tree, symbols))


def _flat(answer: Any) -> Entries:
    return list(map(sp.S, sp.flatten([answer])))


def _shaped(entries: Entries, part: Part) -> Any:
    """As a route gets an answer: a formula, a list of them, or a matrix."""
    shape = part.formula.right.shape
    if len(shape) == 2:
        return sp.Matrix(*shape, entries)
    return entries if shape else entries[0]


def _is_possible(entries: Entries, part: Part) -> bool:
    """For some values of its symbols."""
    is_real = np.isfinite(spot_values(entries)).all(axis=0)
    if not part.positive:
        return bool(is_real.any())
    positive = spot_values(_flat(part.positive(_shaped(entries, part))))
    return bool((is_real & (positive > 0).all(axis=0)).any())


def _is_a_guess(entries: Entries, truth: Entries) -> bool:
    """Whether it has nothing but zeros and ones, unlike the true answer."""
    return bool(_n_guessable(truth) < _n_guessable(entries) == len(entries))


def _is_easier(letter: str, answers: Mapping[str, Entries], truths: Mapping[str, Entries]) -> bool:
    """Whether its answer now has other symbols or more zeros, or can be guessed or copied."""
    return (
        _symbols(answers[letter]) != _symbols(truths[letter])
        or _n_zeros(answers[letter]) > _n_zeros(truths[letter])
        or _is_a_guess(answers[letter], truths[letter])
        or (_is_copied(letter, answers) and not _is_copied(letter, truths))
    )


def _is_copied(letter: str, answers: Mapping[str, Entries]) -> bool:
    earlier = spot_values([x for other in answers if other != letter for x in answers[other]])
    later = spot_values(answers[letter])
    return all(np.isclose(earlier, row).all(axis=1).any() for row in later)


def _symbols(entries: Entries) -> set[sp.Symbol]:
    return sp.Tuple(*entries).free_symbols


def _n_guessable(entries: Entries) -> int:
    return int(is_guessable(abs(spot_values(entries))).sum())


def _n_zeros(entries: Entries) -> int:
    return int((spot_values(entries) == 0).all(axis=1).sum())
