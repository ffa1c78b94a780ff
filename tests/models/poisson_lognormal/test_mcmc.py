import numpy as np
import pytest

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.inference.draws import from_chain
from vi_helpers.models.poisson_lognormal._covariates import read_data
from vi_helpers.models.poisson_lognormal.exact import exact
from vi_helpers.models.poisson_lognormal.mcmc import mcmc, sweeps
from vi_helpers.models.poisson_lognormal.prior import Prior

FEW = [0, 0, 0, 1, 2, 5, 14]


def assert_means_agree(chain, means):
    assert chain.converged
    assert np.all(np.abs(chain.draws.mean(axis=0) - means) < 4 * chain.standard_error)


@pytest.mark.long
def test_on_rand_it_agrees_with_the_exact_posterior():
    visits = datasets.load("randhie")["mdvis"]
    chain, truth = mcmc(visits), exact(visits).summary()
    assert chain.names == ("mu", "sigma")
    assert_means_agree(chain, truth["mean"])
    error_of_sd = 1 / np.sqrt(2 * chain.effective_draws)
    assert np.all(np.abs(chain.summary()["sd"] / truth["sd"] - 1) < 4 * error_of_sd)
    assert 0.3 < chain.acceptance < 0.6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("counts", "prior"),
    [(FEW, {}), ([1e6, 2e6, 5e5, 4e6], {}), (FEW, {"m0": 2, "s0": 0.5, "a0": 4, "b0": 3})],
)
def test_it_agrees_where_the_prior_matters(counts, prior):
    assert_means_agree(mcmc(counts, **prior), exact(counts, **prior).summary()["mean"])


@pytest.mark.long
@pytest.mark.parametrize("counts", [[0] * 480 + [1] * 19 + [2], [0, 1, 1, 0, 2, 1, 3, 0] * 25])
def test_sparse_or_nearly_poisson_counts_get_enough_draws(counts):
    assert_means_agree(mcmc(counts), exact(counts).summary()["mean"])


@pytest.mark.long
def test_the_joint_move_keeps_the_posterior_with_a_covariate_and_an_offset():
    options = {"covariates": [0, 1, 3, 2, 5, 4, 9], "offset": [0, 1, 0, -1, 0, 1, 2]}
    prior = {"m0": 1, "s0": 0.5, "a0": 4, "b0": 3}
    data = read_data(FEW, **options)
    chain = sweeps(data, Prior(**prior), np.random.default_rng(0), together=True)
    states = np.array([next(chain).state for _ in range(5500)])[500:]
    ours, plain = from_chain(states, data.names, 1, ""), mcmc(FEW, **options, **prior)
    error = np.hypot(ours.standard_error, plain.standard_error)
    assert np.all(np.abs(states.mean(axis=0) - plain.draws.mean(axis=0)) < 4 * error)


def test_a_constant_offset_shifts_mu():
    chain = mcmc(FEW, offset=np.full(7, 3.0), m0=-3)
    assert_means_agree(chain, exact(FEW).summary()["mean"] - [3, 0])


def test_with_huge_counts_it_is_a_linear_regression_of_their_logs():
    rng = np.random.default_rng(0)
    columns = rng.multivariate_normal([50, -3], [[100, 4], [4, 0.25]], 60)
    rows = np.column_stack([np.ones(60), columns])
    counts = np.exp(rows @ [15, 0.05, -1] + rng.normal(0, 0.5, 60)).round()
    chain = mcmc(counts, covariates={"age": columns[:, 0], "dose": columns[:, 1]}, s0=1e4)
    weights, [squares], *_ = np.linalg.lstsq(rows, np.log(counts))
    variance = (0.1 + squares / 2) / (1 + (60 - 3) / 2 - 1)  # the mean of an inverse gamma
    assert chain.names == ("intercept", "age", "dose", "sigma")
    assert np.all(np.abs(chain.draws.mean(axis=0)[:3] - weights) < 4 * chain.standard_error[:3])
    assert np.mean(chain.draws[:, 3] ** 2) == pytest.approx(variance, rel=0.02)
    sds = np.sqrt(variance * np.diag(np.linalg.inv(rows.T @ rows)))
    assert chain.draws.std(axis=0)[:3] == pytest.approx(sds, rel=0.05)


@pytest.mark.long
def test_years_as_a_covariate_give_the_slope_a_year():
    chain = mcmc([2, 3, 6, 7, 8, 9, 12, 15], covariates={"year": range(2015, 2023)}, n_draws=20_000)
    slope, error = chain.marginal("year"), 4 * chain.standard_error[1]
    assert 0.24 - error < slope.mean() < 0.25 + error
    assert 0.07 - error < slope.std() < 0.08 + error


def test_all_zeros_are_finite_and_warn():
    with pytest.warns(FitWarning) as caught:
        chain = mcmc([0] * 20, n_draws=1000)
    assert "the prior decides" in str(caught[0].message)
    assert "`exact`" in str(caught[1].message) and not chain.converged
    assert {warning.filename for warning in caught} == {__file__}
    assert np.isfinite(chain.summary().to_numpy()).all()


@pytest.mark.filterwarnings("ignore::vi_helpers.inference.FitWarning")
@pytest.mark.parametrize("counts", [[0], [7], [0, 10**9], [0] * 50 + [2**53], [10**9] * 3])
def test_extreme_counts_give_finite_draws(counts):
    assert np.isfinite(mcmc(counts, n_draws=500).draws).all()


def test_a_seed_fixes_the_draws():
    first, again, other = (mcmc([30, 90, 200], n_draws=500, rng=seed).draws for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([0.5, 1.25], {}, r"counts\[0\] = 0.5.*offset"),
        ([-1, 2], {}, r"counts\[0\] = -1"),
        ([1, np.nan], {}, r"counts\[1\] = nan"),
        ([], {}, "empty"),
        (["1", "2"], {}, r"counts\[0\] = '1'"),
        (FEW, {"n_draws": 0}, "n_draws"),
        (FEW, {"warmup": 0.5}, "warmup"),
        (FEW, {"s0": 0}, "s0"),
        (FEW, {"covariates": {"flat": [1] * 7}}, "flat"),
    ],
)
def test_bad_input_is_named(counts, options, message):
    with pytest.raises(ValueError, match=message):
        mcmc(counts, **options)
