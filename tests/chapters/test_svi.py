"""Each answer of 09_stochastic_vi, derived afresh by averaging over every possible batch."""

from itertools import product

import numpy as np
import pytest
import sympy as sp

from vi_helpers.chapters.svi import exercises as svi
from vi_helpers.chapters.svi.exercises import B, G, M, M_hat, V, V_hat, b0, m0, n, rho, s, s0, tau
from vi_helpers.models.poisson_lognormal import by_hand
from vi_helpers.models.poisson_lognormal.cavi import cavi

ANSWERS = {each.name: getattr(each, "answer", None) for each in svi.EXERCISES}
mu = sp.Symbol("mu", real=True)
L, m, v = sp.symbols("L:3"), sp.symbols("m_:3"), sp.symbols("v:3")


def over_batches(formula, total, terms):
    """The mean of a formula over all batches of 2 rows from 3, where `total` sums `terms`."""
    return sum(formula.subs({n: 3, B: 2, total: a + b}) for a, b in product(terms, repeat=2)) / 9


def test_the_batch_elbo_and_its_variance():
    estimate = ANSWERS["batch_elbo"]
    assert sp.expand(over_batches(estimate, svi.sum_L, L) - G - sum(L)) == 0
    spread = sum((each - sum(L) / 3) ** 2 for each in L) / 3
    stated = ANSWERS["batch_variance"].subs({n: 3, B: 2, s: sp.sqrt(spread)})
    assert sp.expand(over_batches((estimate - G - sum(L)) ** 2, svi.sum_L, L) - stated) == 0


def test_the_targets_average_to_the_coordinate_updates():
    squares = sp.expand(sum(m[i] ** 2 + v[i] - 2 * m[i] * mu + mu**2 for i in range(3)))
    log_q = sp.expand(-((mu - m0) ** 2) / (2 * s0**2) - tau * squares / 2)
    pull, precision = (over_batches(each, svi.sum_m, m) for each in ANSWERS["target_mu"])
    assert sp.expand(log_q.diff(mu) - (pull - precision * mu)) == 0
    b = b0 + squares.subs(mu**2, M**2 + V).subs(mu, M) / 2
    terms = [(m[i] - M) ** 2 + v[i] for i in range(3)]
    assert sp.expand(over_batches(ANSWERS["target_b"], svi.sum_sq, terms) - b) == 0


def test_the_new_mean_is_the_peak_of_the_blended_log_densities():
    log_q = -(1 - rho) * (mu - M) ** 2 / (2 * V) - rho * (mu - M_hat) ** 2 / (2 * V_hat)
    assert sp.simplify(log_q.diff(mu).subs(mu, ANSWERS["new_mean"])) == 0


def test_the_steps_are_the_librarys():
    rng = np.random.default_rng(0)
    for case in svi.local_inputs(rng):
        assert np.allclose(ANSWERS["local_step"](*case), by_hand.local_step(*case[:3]), atol=1e-7)
    for case in svi.global_inputs(rng):
        assert ANSWERS["global_step"](*case) == pytest.approx(by_hand.global_step(*case))


def test_the_whole_algorithm_ends_where_coordinate_ascent_does():
    counts = [1, 3, 8, 20, 55, 12]
    pull, precision, b = ANSWERS["run_svi"](np.tile(counts, (400, 1)), len(counts))
    fit = cavi(counts)
    assert [pull / precision, b] == pytest.approx([fit.mean[0], fit.b], rel=1e-3)
