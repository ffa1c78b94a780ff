import sys

import numpy as np
import pytest
from scipy import stats

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.models.poisson_lognormal import fit, log_pmf
from vi_helpers.models.poisson_lognormal._covariates import Sample, read_data
from vi_helpers.models.poisson_lognormal._lookup import Lookup
from vi_helpers.models.poisson_lognormal._one_pass import expand
from vi_helpers.models.poisson_lognormal._quadrature import nodes_for
from vi_helpers.models.poisson_lognormal.log_posterior import row_terms
from vi_helpers.models.poisson_lognormal.prior import Prior


@pytest.fixture(autouse=True)
def at_the_peak(monkeypatch):
    """These tests are of the search for the peak, so `fit` is kept from moving on to the mean."""
    monkeypatch.setattr(sys.modules[fit.__module__], "SKEWED", np.inf)


@pytest.fixture(scope="module")
def many():
    rng = np.random.default_rng(0)
    d = rng.standard_normal((500_000, 2))
    return rng.poisson(np.exp(rng.normal(0.4 + d @ [0.3, -0.2], 1))), d


def distance_from_peak(fitted, counts, d):
    """Newton's step from the fit, in sds, by a pass that shares no factor among rows."""
    data = read_data(counts, d)
    *w, sigma = (fitted.marginal(name).ppf(0.5) for name in fitted.names)
    theta = np.append(np.linalg.solve(data.to_user_units, w), -2 * np.log(sigma))
    here = expand(theta, Sample(data), Prior())
    return here.in_sds(here.gradient)


@pytest.mark.parametrize("log_tau", [2.0, 0.0, -1.5, -3.0])
def test_the_expansion_has_the_derivatives_of_the_log_posterior(log_tau):
    rng = np.random.default_rng(0)
    data = read_data(rng.poisson(3, 50) ** 2, rng.normal(size=50), rng.normal(size=50))
    x, d, offset = data.batch(slice(None))

    def log_posterior(theta):
        w, log_tau = theta[:-1], theta[-1]
        prior = stats.norm.logpdf(w, [1, 0], 2).sum()
        prior += stats.gamma.logpdf(np.exp(log_tau), 3, scale=1 / 0.5) + log_tau
        return log_pmf(x, d @ w + offset, np.exp(-log_tau / 2)).sum() + prior

    def slopes(f, theta):
        return np.array([f(theta + by) - f(theta - by) for by in 1e-3 * np.eye(3)]) / 2e-3

    theta = np.array([0.7, -0.4, log_tau])
    here = expand(theta, Sample(data), Prior(1, 2, 3, 0.5))
    assert here.value == pytest.approx(log_posterior(theta), abs=1e-4)
    assert np.allclose(here.gradient, slopes(log_posterior, theta), atol=1e-3)
    hessian = slopes(lambda at: slopes(log_posterior, at), theta)
    assert np.allclose(here.information, -hessian, atol=1e-2)


@pytest.mark.parametrize("tau", [0.2, 1.0, 25.0])
def test_shared_factors_match_each_rows_own_inside_the_table_and_out(tau):
    rng = np.random.default_rng(0)
    mean = rng.normal(0, 2, 5000)
    x = rng.poisson(np.exp(rng.normal(mean, tau**-0.5))).astype(float)
    shared = np.array(Lookup(x[:20], mean[:20], tau, most_cells=10_000).row_terms(x, mean))
    own = np.array(row_terms(x, mean, tau, nodes_for(tau)))
    error = np.abs(shared - own).max(axis=1) / own.std(axis=1)
    assert np.all(error < [1e-6, 1e-4, 1e-3, 0.05, 0.1, 0.1])
    bias_of_slopes = np.mean(shared - own, axis=1)[1:3] / own.std(axis=1)[1:3]
    assert np.all(np.abs(bias_of_slopes) * np.sqrt(1e7) < 0.1)  # in posterior sds, at 10⁷ rows


@pytest.mark.slow
@pytest.mark.parametrize("order", ["as drawn", "by count", "by covariate"])
def test_at_most_two_passes_reach_the_peak_in_any_row_order(many, order):
    counts, d = many
    key = {"as drawn": np.arange(len(d)), "by count": counts, "by covariate": d[:, 0]}[order]
    rows = np.argsort(key)
    fitted = fit(counts[rows], covariates=d[rows])
    assert fitted.converged and len(fitted.elbo) <= 2
    assert distance_from_peak(fitted, counts, d) < 0.05


def test_rand_gives_one_fit_whatever_the_order_and_seed():
    rand = datasets.load("randhie")
    first, second = (
        fit(rows.mdvis, covariates=rows.drop(columns="mdvis"), rng=seed).summary()
        for seed, rows in enumerate([rand, rand.sort_values("mdvis")])
    )
    assert np.all(np.abs(first["mean"] - second["mean"]) < 0.01 * first.sd)
    assert np.allclose(first.sd, second.sd, rtol=0.01)


def test_a_covariate_too_rare_for_the_pilot_is_still_fitted(many):
    counts, rare = many[0].copy(), np.isin(np.arange(500_000), np.arange(1, 21) * 1001)
    counts[rare] = 20 * (counts[rare] + 1)
    fitted = fit(counts, covariates=rare)
    assert fitted.converged and distance_from_peak(fitted, counts, rare) < 0.05


@pytest.mark.long
def test_many_rows_that_are_mostly_zeros_still_reach_the_peak(many):
    d, rng = many[1][:200_000], np.random.default_rng(1)
    counts = rng.poisson(np.exp(rng.normal(-5 + d @ [0.3, -0.2], 1.2)))
    fitted = fit(counts, covariates=d)
    assert fitted.converged and distance_from_peak(fitted, counts, d) < 0.05


def test_many_rows_of_zeros_warn(many):
    with pytest.warns(FitWarning):
        fitted = fit(np.zeros(100_000), covariates=many[1][:100_000])
    assert np.isfinite(fitted.summary()).all(axis=None) and "`mcmc`" in fitted.caution


def test_a_missing_value_deep_in_the_rows_is_named(many):
    counts, d = many[0], many[1].copy()
    d[333_337, 1] = np.nan
    with pytest.raises(ValueError, match=r"'column_1'\]\[333337\] = nan"):
        fit(counts, covariates=d)
