import numpy as np
import pytest
from scipy import stats

from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.metropolis import random_walk, step
from vi_helpers.inference.reporting import FitWarning


def standard_normal(z):
    return -(z[:, 0] ** 2) / 2


def exponential(z):
    return np.where(z[:, 0] > 0, -z[:, 0], -np.inf)


def test_steps_leave_a_skewed_target_unchanged():
    rng, target = np.random.default_rng(0), stats.loggamma(2)
    z = target.rvs((50_000, 1), random_state=rng)
    for _ in range(10):
        z, _ = step(lambda z: target.logpdf(z[:, 0]) - 1e6, z, 1.5, rng)
    assert stats.kstest(z[:, 0], target.cdf).pvalue > 1e-4


@pytest.mark.parametrize("proposal_sd", [0.3, 2.4, 10])
def test_the_acceptance_rate_on_a_normal_is_its_closed_form(proposal_sd):
    rng = np.random.default_rng(0)
    z = rng.standard_normal((100_000, 1))
    after, moved = step(standard_normal, z, proposal_sd, rng)
    assert moved.mean() == pytest.approx(2 / np.pi * np.arctan(2 / proposal_sd), abs=0.007)
    assert np.array_equal(moved, (after != z)[:, 0])


@pytest.mark.slow
def test_a_chain_finds_a_correlated_gaussian_from_far_away():
    target = Gaussian([1, -2], [[1, 0.6], [0.6, 1]])
    chain = random_walk(target.log_density, [30, 30], proposal_sd=1.5, n_draws=8000, names="ab")
    assert chain.converged and chain.names == ("a", "b") and chain.draws.shape == (8000, 2)
    assert np.all(np.abs(chain.draws.mean(axis=0) - target.mean) < 4 * chain.standard_error)
    assert np.cov(chain.draws.T) == pytest.approx(target.cov, abs=0.15)
    assert chain.acceptance == pytest.approx(np.mean(np.diff(chain.draws[:, 0]) != 0), abs=1e-3)


def test_a_density_may_be_zero_outside_its_support():
    chain = random_walk(exponential, [1], proposal_sd=2)
    assert chain.draws.min() > 0
    assert abs(chain.draws.mean() - 1) < 4 * chain.standard_error[0]


@pytest.mark.parametrize(("proposal_sd", "accepted"), [(1e-3, "100%"), (1e9, "0%")])
def test_a_badly_scaled_chain_warns_and_says_what_to_change(proposal_sd, accepted):
    with pytest.warns(FitWarning, match=f" {accepted} of proposals.*proposal_sd") as caught:
        chain = random_walk(standard_normal, [0], proposal_sd=proposal_sd, n_draws=1000)
    assert caught[0].filename == __file__
    assert not chain.converged and np.isfinite(chain.summary().to_numpy()).all()


@pytest.mark.parametrize(
    ("log_density", "options", "message"),
    [
        (exponential, {"start": [-1]}, r"start = \[-1.0\] has zero density"),
        (lambda z: np.log(z[:, 0]) - z[:, 0], {}, r"nan at z = \[-"),
        (lambda z: -(z**2), {}, "one value for each row"),
        (standard_normal, {"start": 1}, "start has shape"),
        (standard_normal, {"proposal_sd": 0}, "proposal_sd"),
        (standard_normal, {"n_draws": 2}, "n_draws"),
        (standard_normal, {"warmup": -1}, "warmup"),
        (standard_normal, {"names": ["a", "b"]}, "names has 2"),
    ],
)
def test_bad_input_is_named(log_density, options, message):
    with pytest.raises(ValueError, match=message):
        random_walk(log_density, **{"start": [1]} | options)


def test_a_chain_that_mixes_well_on_a_plateau_is_not_called_converged():
    """z is the log of a rate of decay. The data put it at −14, and say nothing near the start."""
    t = np.linspace(0, 5e6, 30)

    def log_density(z):
        misfit = (np.exp(-np.exp(z) * t) - np.exp(-np.exp(-14) * t)) / 0.02
        return -np.sum(misfit**2, axis=1) / 2 - z[:, 0] ** 2 / 2

    with pytest.warns(FitWarning, match=r"higher peak, near z = \[-(13\.9|14\b)"):
        assert not random_walk(log_density, [0]).converged
