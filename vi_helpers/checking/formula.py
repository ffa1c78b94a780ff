"""Exercises whose answer is a number, a SymPy expression, or a matrix of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from vi_helpers.checking.diagnose import describe_entries, describe_shape, diagnose
from vi_helpers.checking.equivalence import Points, Table, differing, is_printable, is_real, name_of
from vi_helpers.checking.evaluate import mp
from vi_helpers.checking.exercise import Checked, Mistake, Observation
from vi_helpers.checking.reading import read
from vi_helpers.checking.verdict import Verdict


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(Checked):
    """The assumptions on the symbols of `answer` are the domain on which a formula must match."""

    answer: Any
    mistakes: Sequence[Mistake] = ()
    up_to_constant_in: Sequence[sp.Symbol] = ()

    def _observe(self, answer: object, seed: int) -> Observation:
        formula = read(answer)
        table = _mark_scheme(self, seed)[0].table(formula)
        return {
            "shape": list(formula.shape),
            "symbols": sorted(map(str, formula.symbols)),
            "values": [[[str(value.real), str(value.imag)] for value in row] for row in table],
            **(formula.shown() if is_printable(table) else {}),
        }

    def _judge(self, seen: Observation, seed: int) -> Verdict:
        points, [(shape, want), *mistaken] = _mark_scheme(self, seed)
        got = [[mp.mpc(*parts) for parts in row] for row in seen["values"]]
        got_shape = tuple(seen["shape"])
        if got_shape == shape and points.equal(got, want):
            return Verdict("correct", self.remark)
        for mistake, (its_shape, its_values) in zip(self.mistakes, mistaken, strict=True):
            if got_shape == its_shape and points.equal(got, its_values):
                return mistake.verdict()
        if got_shape != shape:
            why = f"This is {describe_shape(got_shape)}; it should be {describe_shape(shape)}."
            return Verdict("wrong", why)
        wanted = {name_of(symbol): str(symbol) for symbol in read(self.answer).symbols}
        used = {wanted.get(name_of(name), name) for name in seen["symbols"]}
        why = explain(*points.comparable(got, want), shape, used, set(wanted.values()))
        return Verdict("wrong", why or "This differs from the answer, in no way that I recognise.")


@lru_cache(maxsize=256)
def _mark_scheme(
    exercise: Formula, seed: int
) -> tuple[Points, list[tuple[tuple[int, ...], Table]]]:
    """The points, and the shape and values there of the answer and then of each mistake."""
    formulas = [read(exercise.answer), *(read(mistake.answer) for mistake in exercise.mistakes)]
    symbols = set().union(*(formula.symbols for formula in formulas))
    points = Points.among(symbols, exercise.up_to_constant_in, seed)
    return points, [(formula.shape, points.table(formula)) for formula in formulas]


def explain(got: Table, want: Table, shape: Sequence[int], used: set[str], wanted: set[str]) -> str:
    """The general diagnosis of a wrong formula of the right shape, or ""."""
    defined = all(is_real(value) for row in got for value in row)
    if defined and (pattern := diagnose(_floats(got), _floats(want))):
        return pattern
    if used - wanted:
        allowed = f"It needs only {_listed(wanted)}." if wanted else "It is made of plain numbers."
        return f"The answer does not depend on {_listed(used - wanted)}. {allowed}"
    if not defined:
        return "For some values of its symbols this is undefined, complex or enormous."
    if shape:
        return describe_entries(differing(got, want), shape)
    if wanted - used:
        return f"The answer depends on {_listed(wanted - used)}, and this does not."
    return ""


def _floats(table: Table) -> np.ndarray:
    return np.array([[float(value.real) for value in row] for row in table])


def _listed(names: set[str]) -> str:
    return ", ".join(f"`{'lam' if name == 'lambda' else name}`" for name in sorted(names))
