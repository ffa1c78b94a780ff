"""For a family to say how a part follows from earlier answers, whatever a student made of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp

from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.problems.spot_values import spot_values


@dataclass(frozen=True)
class Maximum:
    """Where `objective` has a peak. The answer has a value for each of `over`, such as m and s².

    Nothing is solved, since a student's objective may be anything. Their answer is put into it.
    """

    objective: sp.Expr
    over: Sequence[sp.Expr]

    def is_at(self, values: Sequence[sp.Expr]) -> bool:
        point = {}
        for unknown, value in zip(self.over, values, strict=True):
            symbol, exponent = unknown.as_base_exp()
            point[symbol] = value ** (1 / exponent)
        slopes = [self.objective.diff(symbol) for symbol in point]
        if spot_values([slope.xreplace(point) for slope in slopes]).any():
            return False
        curvatures = [slope.diff(symbol).xreplace(point) for slope in slopes for symbol in point]
        hessians = spot_values(curvatures).T.reshape(-1, len(point), len(point))
        return bool(np.isfinite(hessians).all() and (np.linalg.eigvalsh(hessians) < 0).all())


def Minimum(objective: sp.Expr, over: Sequence[sp.Expr]) -> Maximum:
    return Maximum(-objective, over)


def coefficients(formula: sp.Expr, *terms: sp.Expr) -> list[sp.Expr]:
    """Of each of the terms, such as z and z², and last what is free of their symbols.

    If the formula has any other term in those symbols, a marker decides what follows from it.
    """
    symbols = sp.Tuple(*terms).free_symbols
    found = dict.fromkeys([*terms, sp.S.One], sp.S.Zero)
    for summand in sp.Add.make_args(sp.expand(formula)):
        coefficient, term = summand.as_independent(*symbols, as_Add=False)
        if summand != 0 and term not in found:
            raise Unchecked(f"It has a term in {term}.")
        found[term if summand != 0 else sp.S.One] += coefficient
    return list(found.values())


def is_same(one: sp.Expr, other: sp.Expr) -> bool:
    return not spot_values([one - other]).any()
