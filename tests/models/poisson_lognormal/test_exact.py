import numpy as np
import pytest
from scipy import special, stats

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.models.poisson_lognormal.exact import exact
from vi_helpers.models.poisson_lognormal.log_pmf import log_pmf


def test_on_rand_the_means_and_sds_are_the_recorded_ones():
    posterior = exact(datasets.load("randhie")["mdvis"])
    assert posterior.converged
    table = posterior.summary()[["mean", "sd"]].to_numpy()
    assert table == pytest.approx(np.array([[0.40775, 0.01120], [1.15788, 0.00982]]), abs=1e-5)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:All the counts are zero")
@pytest.mark.parametrize(
    ("counts", "prior", "mus", "log_sigmas"),
    [
        ([0, 0, 0, 1, 2, 5, 14], {}, (-12, 8), (-2.5, 3)),
        ([1e6, 2e6, 5e5, 4e6], {}, (8, 20), (-2, 2.5)),
        ([0] * 30, {"a0": 3}, (-55, 3), (-3, 2)),
        ([0] * 2000 + [1] * 30 + [2, 4], {}, (-13, -3), (-2.5, 1.6)),
        ([3], {"m0": -1, "s0": 0.5, "a0": 4, "b0": 2}, (-4, 2), (-2, 2)),
    ],
)
def test_few_or_sparse_counts_match_a_plain_rectangle(counts, prior, mus, log_sigmas):
    m0, s0, a0, b0 = ({"m0": 0, "s0": 10, "a0": 1, "b0": 0.1} | prior).values()
    mu, log_sigma = np.meshgrid(np.linspace(*mus, 120), np.linspace(*log_sigmas, 70))
    sigma = np.exp(log_sigma)
    log_joint = stats.norm.logpdf(mu, m0, s0) + stats.invgamma.logpdf(sigma**2, a0, scale=b0)
    log_joint += np.log(2 * sigma**2 * (mu[0, 1] - mu[0, 0]) * (log_sigma[1, 0] - log_sigma[0, 0]))
    for x, times in zip(*np.unique(counts, return_counts=True), strict=True):
        log_joint += times * log_pmf(x, mu, sigma)

    posterior, mass = exact(counts, **prior), special.softmax(log_joint)
    assert posterior.converged
    assert posterior.log_evidence == pytest.approx(special.logsumexp(log_joint), abs=2e-3)
    for name, values in [("mu", mu), ("sigma", sigma)]:
        mean = np.sum(mass * values)
        sd = np.sum(mass * (values - mean) ** 2) ** 0.5
        assert posterior.marginal(name).mean() == pytest.approx(mean, abs=0.005 * sd)
        assert posterior.marginal(name).std() == pytest.approx(sd, rel=0.01)


def test_draws_follow_the_marginals():
    posterior = exact([0, 0, 0, 1, 2, 5, 14])
    levels = np.array([0.025, 0.5, 0.975])
    for name, draws in zip(posterior.names, posterior.sample(40_000, rng=0).T, strict=True):
        below = np.mean(draws[:, None] < posterior.marginal(name).ppf(levels), axis=0)
        assert np.all(np.abs(below - levels) < 4 * np.sqrt(levels * (1 - levels) / len(draws)))
    by_row = np.trapezoid(posterior.density, posterior.mu, axis=1)
    assert by_row == pytest.approx(posterior.marginal("sigma").pdf(posterior.sigma), abs=1e-6)
    assert np.trapezoid(by_row, posterior.sigma) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("counts", [[10**9], [0, 10**9], [10**9] * 50, [0] * 10_000 + [500]])
def test_extreme_counts_are_resolved(counts):
    posterior = exact(counts)
    assert posterior.converged and np.isfinite(posterior.summary().to_numpy()).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("a0", "finite"), [(0.5, [False, False]), (1, [True, False]), (2, [True] * 2)]
)
def test_with_all_zeros_sigma_has_only_the_moments_that_its_prior_has(a0, finite):
    with pytest.warns(FitWarning, match="prior decides"):
        sigma = exact([0] * 20, a0=a0).marginal("sigma")
    assert np.isfinite([sigma.mean(), sigma.std()]).tolist() == finite
