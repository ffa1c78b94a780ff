import json

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from vi_helpers.models.poisson_lognormal.local import free_factors, gaussian_factors
from vi_helpers.models.poisson_lognormal.log_pmf import log_pmf


def by_mpmath(x, mu, sigma):
    """log p(x), and the first four moments of z − μ given x."""
    with mpmath.workdps(25):

        def log_joint(z):
            return x * z - mpmath.exp(z) - (z - mu) ** 2 / (2 * sigma**2)

        mode = optimize.brentq(lambda z: x - np.exp(z) - (z - mu) / sigma**2, -500, 50)
        width = (np.exp(mode) + sigma**-2) ** -0.5
        cuts = [z for z in mode + width * np.array([-60, -8, -2, 0, 2, 9]) if z < max(mode, 0) + 8]
        cuts = sorted({*cuts, -3, 0, max(mode, 0) + 8})
        top = log_joint(mpmath.mpf(mode))
        total, *moments = (
            mpmath.quad(lambda z, k=k: (z - mu) ** k * mpmath.exp(log_joint(z) - top), cuts)
            for k in range(5)
        )
        scale = mpmath.loggamma(x + 1) + mpmath.log(sigma * mpmath.sqrt(2 * mpmath.pi))
        return float(top + mpmath.log(total) - scale), [float(m / total) for m in moments]


def most_likely(counts, truncated=False):
    def loss(theta):
        at = theta[0], np.exp(theta[1])
        seen = np.log1p(-np.exp(log_pmf(0, *at))) if truncated else 0
        return -np.sum(log_pmf(counts, *at) - seen)

    best = optimize.minimize(loss, [np.mean(np.log1p(counts)), 0])
    return best.x[0], np.exp(best.x[1]), -best.fun


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [(0, 0, 1), (3, -1, 2), (500, 0, 0.5), (1, 2, 0.05), (0, -20, 30), (10**9, 15, 2)]
)
def test_free_factors_match_arbitrary_precision(case):
    x, mu, sigma = case
    log_p, moments = by_mpmath(*case)
    assert log_pmf(*case) == pytest.approx(log_p, abs=1e-9)
    for nodes, error in [(None, 1e-8), *([(60, 1e-6), (20, 1e-3)] if sigma <= 2 else [])]:
        q = free_factors(float(x), mu, sigma**-2, nodes)
        assert q.log_marginal == pytest.approx(log_p, abs=error / 10)
        assert [q.m1, q.m2, q.m3, q.m4] == pytest.approx(moments, rel=error)


@pytest.mark.parametrize(("x", "mean", "tau"), [(0, 0.5, 1), (7, -1, 0.3), (200, 2, 4)])
def test_the_gaussian_factor_maximises_its_bound(x, mean, tau):
    t, weights = np.polynomial.hermite_e.hermegauss(40)

    def loss(phi):
        z = phi[0] + np.exp(phi[1]) * t
        log_joint = stats.poisson.logpmf(x, np.exp(z)) + stats.norm.logpdf(z, mean, tau**-0.5)
        return -np.average(log_joint, weights=weights) - stats.norm.entropy(0, np.exp(phi[1]))

    best = optimize.minimize(loss, [np.log(x + 1), -1])
    q = gaussian_factors(x, mean, tau)
    assert q.log_marginal == pytest.approx(-best.fun, abs=1e-8)
    normal = stats.norm(best.x[0] - mean, np.exp(best.x[1]))
    assert [q.m1, q.m2, q.m3, q.m4] == pytest.approx(list(map(normal.moment, range(1, 5))), 1e-3)


@pytest.mark.slow
@given(st.floats(0, 9), st.floats(-100, 100), st.floats(-2, 2))
def test_factors_are_finite_and_the_gaussian_is_the_worse(digits, mean, log_sigma):
    x, tau = np.array([0, round(10**digits)], dtype=float), 100**-log_sigma
    free, gaussian = free_factors(x, mean, tau, None), gaussian_factors(x, mean, tau)
    assert np.isfinite([free.m4, gaussian.m4, free_factors(x, mean, tau).log_marginal]).all()
    assert np.all(gaussian.log_marginal <= free.log_marginal + 1e-9 * (1 - free.log_marginal))


def test_probabilities_match_other_software(reference):
    for table in json.loads((reference / "poisson_lognormal.json").read_text())["values"]:
        for k, mu, sigma, value in table["rows"]:
            counts = np.arange(k + 1) if table["kind"] == "cdf" else k
            total = np.exp(log_pmf(counts, mu, sigma)).sum()
            assert total == pytest.approx(value, abs=table["abs_tol"]), table["origin"]


def test_maximum_likelihood_matches_other_software(reference):
    for fit in json.loads((reference / "poisson_lognormal.json").read_text())["ml_fits"]:
        *estimates, log_likelihood = most_likely(fit["counts"], fit["zero_truncated"])
        assert estimates == pytest.approx([fit["mu"], fit["sigma"]], abs=fit["abs_tol"])
        assert fit["loglik"] is None or log_likelihood == pytest.approx(fit["loglik"], abs=0.005)


def test_sparse_and_huge_counts_give_the_known_maximum_likelihood():
    assert most_likely([0, 0, 0, 1, 2, 5, 14]) == pytest.approx(
        [0.0168, 1.6725, -15.3651], abs=1e-4
    )
    assert most_likely([1e6, 2e6, 5e5, 4e6]) == pytest.approx([14.1621, 0.775, -61.3043], abs=1e-4)
    assert log_pmf(1000, 5, 2) == pytest.approx(-8.97456, abs=1e-5)


def test_arguments_broadcast():
    table = log_pmf(np.arange(3000)[:, None], [0, 1], 0.7)
    assert np.exp(table).sum(axis=0) == pytest.approx([1, 1])
    assert np.arange(3000) @ np.exp(table) == pytest.approx(np.exp(np.array([0, 1]) + 0.7**2 / 2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2.5], 0, 1), r"k\[1\] = 2.5"),
        ((1, np.nan, 1), "mu = nan"),
        ((1, 0, 0), "sigma = 0.0"),
        (([1, 2], [0, 1, 2], 1), "broadcast together"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        log_pmf(*arguments)
