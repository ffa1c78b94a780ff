"""The formulas of 11_mixtures, derived afresh from the model."""

import itertools

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

from vi_helpers.chapters.mixture import exercises as scheme

EXERCISES = {exercise.name: exercise for exercise in scheme.EXERCISES}


def value(name, **at):
    answer = EXERCISES[name].answer
    return float(answer.subs({symbol: at[symbol.name] for symbol in answer.free_symbols}))


def test_the_answer_to_log_weight_is_derived_afresh():
    by_quadrature = stats.beta(1.3, 2 + 4.5).expect(np.log)
    assert value("log_weight", alpha1=1.3, alpha2=2, alpha3=4.5) == pytest.approx(by_quadrature)


def test_the_answer_to_expected_square_is_derived_afresh():
    def given(precision):
        nodes, weights = special.roots_hermitenorm(3)
        mu = 0.4 + nodes / np.sqrt(2.5 * precision)
        return np.average(precision * (1.7 - mu) ** 2, weights=weights)

    wishart = stats.gamma(5 / 2, scale=2 / 3)
    assert wishart.pdf(1.1) == pytest.approx(stats.wishart.pdf(1.1, 5, 1 / 3))
    ours = value("expected_square", x=1.7, m=0.4, kappa=2.5, nu=5, C=3)
    assert ours == pytest.approx(wishart.expect(given))


def test_the_answer_to_concentration_is_derived_afresh():
    r = np.array([0.2, 0.9, 0.6])
    grid = np.linspace(0.05, 0.95, 7)
    log_q = stats.beta.logpdf(grid, 0.7, 0.7) + r.sum() * np.log(grid)
    log_q += (1 - r).sum() * np.log(1 - grid)
    alphas = [value("concentration", alpha0=0.7, N=each.sum()) for each in (r, 1 - r)]
    assert np.ptp(log_q - stats.beta.logpdf(grid, *alphas)) < 1e-12


def test_the_answer_to_centre_is_derived_afresh():
    mu, points, r = sp.Symbol("mu"), [1.0, 4.0, -2.5], [0.2, 0.9, 0.6]
    squares = sum(weight * (point - mu) ** 2 for point, weight in zip(points, r, strict=True))
    [mode] = sp.solve(sp.diff(0.3 * (mu - 7) ** 2 + squares, mu))
    ours = value("centre", kappa0=0.3, m0=7, N=sum(r), xbar=np.average(points, weights=r))
    assert ours == pytest.approx(float(mode))


def test_the_answer_to_gap_is_derived_afresh():
    modes = 20.0 * np.array(list(itertools.permutations(range(3))))
    draws = np.random.default_rng(0).normal(modes[0], size=(5, 3))
    each = [stats.multivariate_normal.logpdf(draws, mode) for mode in modes]
    log_p = special.logsumexp(each, axis=0, b=1 / len(modes))
    assert each[0] - log_p == pytest.approx(value("gap", K=3))


def by_the_book(points, r, m0, kappa0, nu0, C0):
    """Bishop's equations 10.51 to 10.63, which go through the weighted average."""
    size = r.sum() + 1e-300
    average = r @ points / size
    kappa = kappa0 + size
    spread = sum(w * np.outer(x - average, x - average) for x, w in zip(points, r, strict=True))
    scatter = C0 + spread + kappa0 * size / kappa * np.outer(average - m0, average - m0)
    return (kappa0 * m0 + size * average) / kappa, kappa, nu0 + size, scatter


@pytest.mark.parametrize(
    ("name", "answer"),
    [("update", by_the_book), ("responsibilities", lambda scores: special.softmax(scores, axis=1))],
)
def test_functions_written_another_way_pass(name, answer):
    exercise = EXERCISES[name]
    for seed in range(5):
        assert exercise.judge(exercise.observe(answer, seed), seed).status == "correct"
