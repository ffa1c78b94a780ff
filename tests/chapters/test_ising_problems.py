"""Each answer again, from the drawn numbers, by sums over the eight states."""

import itertools

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part
from drawing import answer, draws
from scipy import optimize

PROBLEMS = draws("ising.triangle", usually=20)
every_problem = pytest.mark.parametrize("problem", PROBLEMS, ids=range(len(PROBLEMS)))
Z = np.array(list(itertools.product([-1, 1], repeat=3)))
PAIRS = np.column_stack([Z[:, 0] * Z[:, 1], Z[:, 0] * Z[:, 2], Z[:, 1] * Z[:, 2]])
BETA, MEANS = 0.3, {"m1": 0.4, "m2": -0.7, "m3": 0.2}


def terms_of(problem, beta):
    """The fields, and the couplings of the edges 12, 13 and 23."""
    couplings = [problem.values[name] for name in ("j12", "j13", "j23")]
    return beta * np.array(problem.values["h"], float), beta * np.array(couplings, float)


def energies(problem):
    h, w = terms_of(problem, BETA)
    return -Z @ h - PAIRS @ w


def chances(means):
    return np.prod((1 + Z * np.array(means)) / 2, axis=1)


@every_problem
def test_the_average_energy_and_the_mean_that_minimises_the_free_energy(problem):
    def free_energy(m3):
        q = chances([MEANS["m1"], MEANS["m2"], m3])
        return q @ (energies(problem) + np.log(q))

    average = chances(list(MEANS.values())) @ energies(problem)
    best = optimize.minimize_scalar(free_energy, bounds=(-1, 1), options={"xatol": 1e-9}).x
    assert answer(problem, "a", beta=BETA, **MEANS) == pytest.approx(average)
    assert answer(problem, "b", beta=BETA, **MEANS) == pytest.approx(best, abs=1e-6)


@every_problem
def test_the_fields_of_the_pair(problem):
    log_q = -energies(problem).reshape(4, 2) @ [(1 - MEANS["m3"]) / 2, (1 + MEANS["m3"]) / 2]
    fields = log_q @ Z[::2, :2] / 4
    assert answer(problem, "c", beta=BETA, **MEANS).ravel() == pytest.approx(fields)


@every_problem
def test_a_messages_tanh_is_the_mean_of_a_spin_that_feels_only_what_is_behind_it(problem):
    h, w = terms_of(problem, np.log(float(problem.values["base"])) / 2)
    for letter, spin, fields, edges in [
        ("d", 1, [1, 0, 0], [1, 0, 0]),
        ("e", 2, [1, 1, 0], [1, 0, 1]),
    ]:
        weights = np.exp(Z @ (h * fields) + PAIRS @ (w * edges))
        assert answer(problem, letter) == pytest.approx(weights @ Z[:, spin] / weights.sum())
    assert answer(problem, "f") == pytest.approx(np.exp(PAIRS @ w).sum() / np.prod(2 * np.cosh(w)))


def test_the_estimate_is_above_z_in_some_problems_and_below_it_in_others():
    assert {bool(answer(problem, "f") > 1) for problem in PROBLEMS} == {True, False}


def field_on(problem, answers, spin, without=()):
    energy = answers["a"]
    means = {str(symbol): symbol for symbol in energy.free_symbols}
    energy = energy.subs({means[name]: 0 for name in without})
    return sp.expand(energy.subs(means[spin], 0) - energy.subs(means[spin], 1))


def next_message(problem, answers):
    beta = sp.log(problem.values["base"]) / 2
    own, edge = (
        sp.tanh(k * beta).rewrite(sp.exp).simplify()
        for k in (problem.values["h"][1], problem.values["j23"])
    )
    return sp.nsimplify(edge * (own + answers["d"]) / (1 + own * answers["d"]))


@pytest.mark.slow
def test_a_mistake_costs_only_its_own_part():
    steps = {
        "b": lambda *known: sp.tanh(field_on(*known, "m3")),
        "c": lambda *known: [field_on(*known, "m1", ["m2"]), field_on(*known, "m2", ["m1"])],
        "e": next_message,
    }
    assert_a_mistake_costs_only_its_own_part("ising.triangle", steps)
