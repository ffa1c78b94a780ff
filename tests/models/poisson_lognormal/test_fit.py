import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy
from hypothesis import given, settings
from hypothesis import strategies as st

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.models.poisson_lognormal import cavi, exact, fit, log_pmf, mcmc

TOO_FEW = "too few or too sparse"


def simulate(mean, sigma, n, rng):
    rng = np.random.default_rng(rng)
    return rng.poisson(np.exp(rng.normal(mean, sigma, n)))


def errors(fitted, truth):
    """The worst error of a mean, in the truth's sds, and the worst relative error of an sd."""
    ours, theirs = fitted.summary(), truth.summary()
    return max(abs(ours["mean"] - theirs["mean"]) / theirs.sd), max(abs(ours.sd / theirs.sd - 1))


def with_warnings(*arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FitWarning)
        return fit(*arguments, **options), " ".join(str(each.message) for each in caught)


def test_rand_matches_the_exact_posterior():
    visits = datasets.load("randhie").mdvis
    fitted, truth = fit(visits), exact(visits)
    of_mean, of_sd = errors(fitted, truth)
    assert fitted.converged and of_mean < 0.25 and of_sd < 0.05
    assert fitted.elbo.max() < truth.log_evidence
    assert fitted.elbo[-1] == pytest.approx(cavi(visits).elbo[-1], abs=0.01)


@pytest.mark.long
@pytest.mark.parametrize(("n", "sd_within"), [(10**3, 0.1), (10**5, 0.05)])
@pytest.mark.parametrize(("mu", "sigma"), [(-1, 1), (2, 0.5), (-2, 2)])
def test_simulated_counts_match_the_exact_posterior(mu, sigma, n, sd_within):
    for seed in range(3):
        counts = simulate(mu, sigma, n, seed)
        of_mean, of_sd = errors(fit(counts), exact(counts))
        assert of_mean < 0.25 and of_sd < sd_within


@pytest.mark.parametrize(
    ("mu", "sigma", "n"), [(3, 1, 101), (-2, 2, 400), (0, 0.5, 1500), (-4, 2, 3000), (-2, 4, 200)]
)
def test_the_means_are_right_even_where_the_posterior_is_skewed(mu, sigma, n):
    counts = simulate(mu, sigma, n, 0)
    truth = exact(counts)
    for offset in (None, np.zeros(n)):  # by distinct counts, and row by row
        of_mean, of_sd = errors(fit(counts, offset=offset), truth)
        assert of_mean < 0.03 and of_sd < 0.05


def test_the_mean_of_sigma_is_right_with_many_covariates_for_the_rows():
    rng = np.random.default_rng(0)
    d = rng.normal(size=(900, 9))
    counts = np.exp(rng.normal(18 + d[:, 0])).round()  # so huge that this is a linear regression
    _, [squares], *_ = np.linalg.lstsq(np.column_stack([np.ones(900), d]), np.log(counts))
    truth = scipy.stats.gengamma(1 + (900 - 10) / 2, -2, scale=np.sqrt(0.1 + squares / 2))
    sigma = fit(counts, covariates=d).marginal("sigma")
    assert sigma.mean() == pytest.approx(truth.mean(), abs=0.03 * truth.std())


@pytest.mark.long
@pytest.mark.parametrize("slopes", [[], [0.5, -0.03]], ids=["plain", "covariates"])
def test_intervals_cover_the_truth(slopes):
    truth, covered = np.array([-1, *slopes, 1]), []
    for seed in range(1000):
        rng = np.random.default_rng(seed)
        d = np.column_stack([rng.integers(2, size=1000), rng.normal(5, 10, 1000)])[:, : len(slopes)]
        counts = simulate(-1 + d @ slopes, 1, 1000, rng)
        fitted, _ = with_warnings(counts, covariates=d if slopes else None)
        low, high = np.quantile(fitted.sample(4000, rng), [0.025, 0.975], axis=0)
        covered.append((low < truth) & (truth < high))
    assert np.all(np.abs(np.mean(covered, axis=0) - 0.95) <= 0.04)


@pytest.mark.long
def test_covariates_and_an_offset_match_mcmc():
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"age": rng.normal(50, 15, 600), "smokes": rng.integers(2, size=600)})
    options = {"covariates": d, "offset": rng.normal(1, 0.5, 600)}
    counts = simulate(d @ [0.02, 0.4] - 1 + options["offset"], 0.8, 600, rng)
    fitted = fit(counts, **options)
    of_mean, of_sd = errors(fitted, mcmc(counts, **options, n_draws=20_000))
    assert fitted.names == ("intercept", "age", "smokes", "sigma")
    assert of_mean < 0.25 and of_sd < 0.1


def test_draws_agree_with_the_summary():
    rand = datasets.load("randhie")
    fitted = fit(rand.mdvis, covariates=rand[["disea", "idp"]])
    draws, summary = fitted.sample(40_000, rng=1), fitted.summary()
    assert np.all(np.abs(draws.mean(axis=0) - summary["mean"]) < 5 * summary.sd / 200)
    assert np.allclose(draws.std(axis=0), summary.sd, rtol=0.02)


def test_a_change_of_units_changes_only_the_units():
    rand = datasets.load("randhie")
    plain = fit(rand.mdvis, covariates=rand.disea).summary()
    shifted = fit(rand.mdvis, covariates=1e6 * rand.disea + 1e12).summary()
    assert np.allclose(1e6 * shifted.loc["disea"], plain.loc["disea"], rtol=1e-6)
    assert np.allclose(shifted.loc["sigma"], plain.loc["sigma"], rtol=1e-6)


def test_a_constant_offset_shifts_mu():
    counts = simulate(1, 1, 2000, 0)
    plain, shifted = fit(counts).summary(), fit(counts, offset=[2.0] * 2000).summary()
    assert np.allclose(shifted["mean"] + [2, 0], plain["mean"], atol=0.02 * plain.sd.min())
    assert np.allclose(shifted.sd, plain.sd, rtol=0.01)


def test_priors_are_those_of_exact():
    counts, prior = simulate(0, 1, 500, 0), {"m0": 1.0, "s0": 0.05, "a0": 100.0, "b0": 30.0}
    of_mean, of_sd = errors(fit(counts, **prior), exact(counts, **prior))
    assert of_mean < 0.25 and of_sd < 0.1


def test_lists_frames_and_memory_maps_give_the_same_fit(tmp_path):
    rand = datasets.load("randhie")
    counts, frame = rand.mdvis, rand[["lpi", "disea"]]
    np.save(tmp_path / "x.npy", counts.to_numpy(np.uint8))
    np.save(tmp_path / "d.npy", frame.to_numpy())
    x, d = (np.load(tmp_path / name, mmap_mode="r") for name in ("x.npy", "d.npy"))
    expected = fit(counts, covariates=frame).summary().to_numpy()
    assert np.allclose(fit(x, covariates=d).summary(), expected)
    assert np.allclose(fit(x.tolist(), covariates=d.tolist()).summary(), expected)


@pytest.mark.parametrize(
    "counts", [[0, 0, 0, 1, 2, 5, 14], [1e6, 2e6, 5e5, 4e6], [1.0, 2.0], [0] * 9990 + [1] * 10]
)
def test_few_or_sparse_counts_fail_with_a_warning(counts):
    with pytest.warns(FitWarning, match=f"{TOO_FEW}.*`exact` or `mcmc`") as caught:
        fitted = fit(counts)
    assert caught[0].filename == __file__ and not fitted.converged
    assert np.isfinite(fitted.summary()).all(axis=None) and TOO_FEW in repr(fitted)


@pytest.mark.parametrize(
    ("counts", "mu", "sigma", "log_likelihood"),
    [
        ([0, 0, 0, 1, 2, 5, 14], 0.0168, 1.6725, -15.3651),
        ([1e6, 2e6, 5e5, 4e6], 14.1621, 0.7750, -61.3043),
    ],
)
def test_flat_priors_give_the_published_maximum_likelihood(counts, mu, sigma, log_likelihood):
    fitted, _ = with_warnings(counts, s0=1e6, a0=1e-9, b0=1e-9)
    mode = [fitted.marginal(name).ppf(0.5) for name in fitted.names]
    assert mode == pytest.approx([mu, sigma], abs=0.005)
    assert log_pmf(counts, *mode).sum() == pytest.approx(log_likelihood, abs=1e-4)


def test_with_all_zeros_the_prior_decides():
    fitted, said = with_warnings([0] * 500)
    assert "prior decides" in said and "`exact`" in said
    assert np.isfinite(fitted.summary()).all(axis=None)


def test_eight_yearly_counts_warn_but_give_the_slope_a_year():
    with pytest.warns(FitWarning, match=f"{TOO_FEW}.*`mcmc`"):
        fitted = fit([2, 3, 6, 7, 8, 9, 12, 15], covariates={"year": range(2015, 2023)})
    slope = fitted.marginal("year")
    assert 0.24 < slope.mean() < 0.25 and 0.07 < slope.std() < 0.08


def test_a_group_with_no_events_is_too_sparse():
    counts, group = simulate(1, 1, 5000, 0), np.arange(5000) < 100
    with pytest.warns(FitWarning, match="rate of some rows"):
        fit(np.where(group, 0, counts), covariates=group)


def test_a_fit_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr("vi_helpers.models.poisson_lognormal.newton.MOST_STEPS", 1)
    for offset in (None, np.zeros(1000)):
        with pytest.warns(FitWarning, match="did not converge.*`mcmc`"):
            assert not fit(simulate(-1, 1, 1000, 0), offset=offset).converged


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([0.5, 1.25], {}, r"counts\[0\] = 0.5.*`offset`"),
        ([-1, 2], {}, r"counts\[0\] = -1"),
        ([1, np.nan], {}, r"counts\[1\] = nan"),
        ([], {}, "counts is empty"),
        (["1", "2"], {}, r"counts\[0\] = '1'"),
        ([1, 2, 3], {"covariates": {"a": [1, 2, 4], "b": [7, 7, 7]}}, "constant in 'b'"),
        ([1, 2, 3], {"covariates": {"a": [1, 2, 4], "b": [3, 5, 9]}}, "'a', 'b' are collinear"),
        ([1, 2, 3], {"covariates": {"a": [1, 2]}}, r"\(a\) has 2 rows"),
        ([1, 2, 3], {"offset": [0, -np.inf, 0]}, r"offset\[1\] = -inf"),
        ([1, 2, 3], {"s0": 0}, "s0 = 0"),
    ],
)
def test_bad_input_is_named(counts, options, message):
    with pytest.raises(ValueError, match=message):
        fit(counts, **options)


@st.composite
def any_counts(draw):
    """From all zeros to 10⁹: drawn from the model, all alike, or with one far from the rest."""
    n = draw(st.sampled_from([1, 2, 10, 150, 400]))
    mu, sigma = draw(st.floats(-9, 21)), draw(st.sampled_from([0.01, 0.3, 1, 3, 6]))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    counts = np.minimum(rng.poisson(np.exp(np.minimum(rng.normal(mu, sigma, n), 21))), 10**9)
    counts[: draw(st.sampled_from([0, 0, 1, n - 1, n]))] = draw(st.sampled_from([0, 1, 10**9]))
    return counts


@pytest.mark.long
@settings(max_examples=120)
@given(any_counts())
def test_any_counts_give_a_fit_that_is_right_or_warns(counts):
    fitted, said = with_warnings(counts)
    assert np.isfinite(fitted.summary()).all(axis=None) and np.isfinite(fitted.elbo).all()
    if said:
        assert "`exact` or `mcmc`" in said and not fitted.converged
    else:
        of_mean, of_sd = errors(fitted, exact(counts))
        assert fitted.converged and of_mean < 0.1 and of_sd < 0.1


@pytest.mark.slow
@settings(max_examples=80)
@given(any_counts().filter(lambda counts: len(counts) > 2), st.sampled_from([0, 1, 10]))
def test_any_counts_with_covariates_reach_the_peak_or_warn(counts, spread):
    rng = np.random.default_rng(0)
    d, offset = scipy.stats.zscore(rng.exponential(size=len(counts))), rng.normal(0, 1, len(counts))
    with pytest.MonkeyPatch.context() as patch:  # so that it reports the peak, and not the mean
        patch.setattr(sys.modules[fit.__module__], "SKEWED", np.inf)
        fitted, said = with_warnings(counts, covariates=d, offset=spread * offset, m0=0, b0=0.1)
    assert np.isfinite(fitted.summary()).all(axis=None) and np.isfinite(fitted.elbo).all()

    def log_posterior(intercept, slope, sigma):
        prior = -(intercept**2 + slope**2) / 200 - 2 * np.log(sigma) - 0.1 / sigma**2
        return log_pmf(counts, intercept + slope * d + spread * offset, sigma).sum() + prior

    if said:
        assert "`mcmc`" in said
    else:
        peak = np.array([fitted.marginal(name).ppf(0.5) for name in fitted.names])
        nudges = np.diag(0.1 * fitted.summary().sd)
        assert log_posterior(*peak) > max(log_posterior(*peak + by) for by in [*nudges, *-nudges])


def test_an_exposure_in_days_that_was_not_logged_is_named():
    rng = np.random.default_rng(0)
    days = rng.uniform(365, 1825, 500)
    with pytest.warns(FitWarning, match="Pass the log of each exposure"):
        fit(rng.poisson(days / 200), offset=days)
