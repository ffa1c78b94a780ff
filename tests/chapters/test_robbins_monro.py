"""Each formula of the mark scheme, derived afresh from the update."""

import numpy as np
import pytest
import sympy as sp
from sympy.stats import E, Normal

from vi_helpers.chapters.robbins_monro.exercises import (
    EXERCISES,
    T,
    V,
    a,
    direction,
    phi,
    rho,
    sigma,
    t,
    x,
)
from vi_helpers.inference.robbins_monro import Schedule, stochastic_ascent

ANSWER = {exercise.name: getattr(exercise, "answer", None) for exercise in EXERCISES}


def test_the_answer_to_running_mean_is_derived_afresh():
    *earlier, newest = draws = sp.symbols("x1:6")
    updated = ANSWER["running_mean"].subs({phi: sum(earlier) / 4, x: newest, t: 5})
    assert sp.expand(updated - sum(draws) / 5) == 0


def test_the_mean_square_and_its_floor():
    error, noise = Normal("error", 0, sp.sqrt(V)), Normal("noise", 0, sigma)
    mean_square = E((error + rho * (noise - error)) ** 2)
    [floor] = sp.solve(mean_square - V, V)
    assert sp.expand(mean_square - ANSWER["mean_square"]) == 0
    assert sp.cancel(floor - ANSWER["floor"]) == 0


@pytest.mark.parametrize("steps", [1, 2, 7, 40])
def test_the_answer_to_stall_is_derived_afresh(steps):
    left = sp.prod(1 - sp.Rational(1, (step + 1) ** 2) for step in range(1, steps + 1))
    assert ANSWER["stall"].subs(T, steps) == left


def test_only_the_right_choice_meets_both_conditions_on_the_steps():
    k, tenth = sp.Symbol("k", integer=True, positive=True), sp.Rational(1, 10)
    sizes = [k**-2, 1 / sp.sqrt(k), k ** (-7 * tenth), tenth**2, (9 * tenth) ** k]

    def finite(term):
        return sp.Sum(term, (k, 1, sp.oo)).is_convergent()

    meeting = [not finite(size) and bool(finite(size**2)) for size in sizes]
    assert meeting == [letter == ANSWER["both_sums"] for letter in "abcde"]


def test_the_answer_to_largest_step_is_derived_afresh():
    assert sp.solve((phi - rho * a * phi) ** 2 - phi**2, rho) == [ANSWER["largest_step"]]


def test_the_functions_match_the_library():
    schedule = Schedule(first=0.8, power=0.6)
    run = stochastic_ascent(lambda at, rng: direction(at), [0, 3], schedule=schedule, n_steps=99)
    path = ANSWER["ascend"](direction, np.array([0.0, 3]), 0.8, 0.6, 99)
    assert path == pytest.approx(run.path)
    assert ANSWER["late_average"](path) == pytest.approx(run.average)
