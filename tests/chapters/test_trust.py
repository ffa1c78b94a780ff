"""Each answer of 10_trusting_the_fit, derived afresh."""

import numpy as np
import pytest
import sympy as sp
from scipy.stats import norm

from vi_helpers import inference
from vi_helpers.chapters.trust.exercises import EXERCISES, A, C, D, R, c, lam, m2, t, x, z
from vi_helpers.chapters.trust.plots import coverage, intervals

ANSWERS = {exercise.name: getattr(exercise, "answer", None) for exercise in EXERCISES}
y1, y2, m1 = sp.symbols("y1 y2 m1", real=True)
TILTED = -(y1**2 + y2**2 + (x - y1 - y2) ** 2) / 2 + t * y1


def density(sd):
    return sp.exp(-((z / sd) ** 2) / 2) / (sd * sp.sqrt(2 * sp.pi))


def test_the_answer_to_standard_error_is_derived_afresh():
    variance = sum(
        sp.binomial(5, k) * c**k * (1 - c) ** (5 - k) * (sp.Rational(k, 5) - c) ** 2
        for k in range(6)
    )
    assert sp.expand(variance - ANSWERS["standard_error"].subs(R, 5) ** 2) == 0


def test_tilted_update_and_means():
    [first] = sp.solve(TILTED.subs(y2, m2).diff(y1), y1)
    [second] = sp.solve(TILTED.subs(y1, m1).diff(y2), y2)
    assert sp.expand(first - ANSWERS["tilted_update"]) == 0
    means = sp.solve([m1 - first, m2 - second], [m1, m2])
    assert [means[m1], means[m2]] == [sp.expand(mean) for mean in ANSWERS["tilted_means"]]


def test_response_is_the_slope_of_the_means_and_the_exact_covariance():
    assert ANSWERS["response"] == [mean.diff(t) for mean in ANSWERS["tilted_means"]]
    assert ANSWERS["response"] == list((-sp.hessian(TILTED, [y1, y2])).inv()[0, :])


def test_the_answer_to_curvature_is_derived_afresh():
    elbo = -(A * y1**2 + 2 * C * y1 * y2 + D * y2**2) / 2
    resolved = elbo.subs(y2, sp.solve(elbo.diff(y2), y2)[0])
    assert sp.expand(resolved.diff(y1, 2) + ANSWERS["curvature"]) == 0


def test_log_ratio_and_threshold():
    assert sp.expand(sp.log(density(1) / density(lam)) - ANSWERS["log_ratio"]) == 0
    [critical] = sp.solve(sp.expand(sp.log(density(1) ** 2 / density(lam))).coeff(z, 2), lam)
    assert critical**2 == ANSWERS["threshold"]


def test_reweighting_recovers_the_posteriors_variance():
    draws = np.random.default_rng(0).normal(0, 2, 100_000)
    log_ratios = norm.logpdf(draws) - norm.logpdf(draws, scale=2) - 44_000
    assert ANSWERS["reweighted_mean"](draws**2, log_ratios) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("ratio", [0.34, 1])
def test_simulated_coverage_matches_the_widgets_formula(ratio):
    simulated = ANSWERS["coverage"](3, 2, 9, ratio, 100_000, np.random.default_rng(0))
    assert simulated == pytest.approx(coverage(0, ratio), abs=0.008)


def test_the_figure_counts_biased_intervals_as_the_formula_does():
    centres = norm.ppf(np.arange(0.5, 1000) / 1000) + 1.5
    figure = intervals({"biased": centres[:, None] + [-1.96, 1.96]}, truth=0)
    assert f"{coverage(1.5, 1):.0%} cover" in figure.axes[0].get_title()


def test_at_half_the_variance_the_estimates_of_k_fall_on_both_sides_of_a_half():
    draws = np.random.default_rng(0).normal(0, 0.5**0.5, (20, 20_000))
    ks = [inference.pareto_k(norm.logpdf(z) - norm.logpdf(z, 0, 0.5**0.5)) for z in draws]
    assert min(ks) < 0.5 < max(ks) and np.mean(ks) == pytest.approx(0.5, abs=0.1)
