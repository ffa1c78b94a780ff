import json

import autograd.numpy as anp
import numpy as np
import pytest
from scipy import stats
from seeds import some

from vi_helpers import datasets, inference
from vi_helpers.inference import FitWarning, Gaussian, fit, hmc, positive, real
from vi_helpers.inference.effective_size import effective_draws, split
from vi_helpers.inference.hamiltonian import leapfrog
from vi_helpers.models import eight_schools

X, S = datasets.load("eight_schools")[["effect", "se"]].to_numpy().T
SKEWED = stats.loggamma(3)


def skewed(z):
    return anp.sum(3 * z - anp.exp(z), axis=1)


def slope_of_skewed(z):
    return 3 - np.exp(z)


def log_prior(mu, tau):
    return -(mu**2) / 50 - np.log1p(tau**2 / 25)


def non_centred(mu, tau, eta):
    misfit = (X - mu[:, None] - tau[:, None] * eta) / S
    return log_prior(mu, tau) - np.sum(eta**2 + misfit**2, axis=1) / 2


def slope_of_non_centred(mu, tau, eta):
    in_theta = (X - mu[:, None] - tau[:, None] * eta) / S**2
    return {
        "mu": in_theta.sum(axis=1) - mu / 25,
        "tau": np.sum(in_theta * eta, axis=1) - 2 * tau / (25 + tau**2),
        "eta": tau[:, None] * in_theta - eta,
    }


def test_leapfrog_follows_an_oscillator_with_an_error_of_second_order():
    def error(n_leaps):
        end, momentum = leapfrog(lambda x: -x, np.ones(1), np.zeros(1), 1 / n_leaps, n_leaps)
        return np.hypot(end - np.cos(1), momentum + np.sin(1))

    assert error(10) < 0.002 and error(10) / error(20) == pytest.approx(4, rel=0.01)


def test_leapfrog_retraces_its_path():
    start, push = np.random.default_rng(0).normal(size=(2, 3))
    end, momentum = leapfrog(slope_of_skewed, start, push, 0.3, 9)
    back, _ = leapfrog(slope_of_skewed, end, -momentum, 0.3, 9)
    assert back == pytest.approx(start) and np.abs(end - start).max() > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("gradient", some([slope_of_skewed, None]))
@pytest.mark.parametrize("acceptance", some([0.95, 0.7]))
@pytest.mark.filterwarnings("ignore:.*(diverged|disagree)")  # as long steps may
def test_the_step_is_tuned_to_the_acceptance_and_the_draws_follow_the_target(gradient, acceptance):
    chains = hmc(skewed, 3, gradient=gradient, acceptance=acceptance, n_draws=2000)
    assert chains.acceptance == pytest.approx(acceptance, abs=0.05)
    assert np.all(np.abs(chains.draws.mean(axis=0) - SKEWED.mean()) < 4 * chains.standard_error)
    assert stats.kstest(chains.draws[::10].ravel(), SKEWED.cdf).pvalue > 0.001


@pytest.mark.long
def test_the_fits_metric_lets_one_step_size_suit_every_scale():
    target = Gaussian([5e3, 0], [[1e6, 0.999], [0.999, 1e-6]])
    chains = hmc(target.log_density, 2, gradient=lambda z: (target.mean - z) @ target.precision)
    assert chains.converged and chains.effective_draws.min() > 2000
    assert np.cov(chains.draws.T) == pytest.approx(target.cov, rel=0.12)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(2))
def test_the_non_centred_schools_match_their_reference(reference, seed):
    path = reference / "posteriordb" / "eight_schools-eight_schools_noncentered.json"
    published = json.loads(path.read_text("utf-8"))
    parameters = {"mu": real(), "tau": positive(), "eta": real(8)}
    chains = hmc(non_centred, parameters=parameters, gradient=slope_of_non_centred, rng=seed)
    mu, tau, eta = np.split(chains.chains, [1, 2], axis=-1)
    draws = np.concatenate([mu + tau * eta, mu, tau], axis=-1)
    effective = [effective_draws(split(each)) for each in np.moveaxis(draws, -1, 0)]
    error = np.hypot(draws.std(axis=(0, 1)) / np.sqrt(effective), published["mcse_mean"])
    assert chains.converged and chains.divergences == 0
    assert np.all(np.abs(draws.mean(axis=(0, 1)) - published["mean"]) < 4 * error)


@pytest.mark.long
@pytest.mark.parametrize("seed", some(range(2)))
def test_the_centred_schools_give_a_warning(seed):
    with pytest.warns(FitWarning, match="non-centred") as caught:
        chains = hmc(eight_schools.centred(X, S), 10, rng=seed)
    assert not chains.converged and "non-centred" in repr(chains)
    assert caught[0].filename == __file__


@pytest.mark.slow
def test_a_limit_that_is_not_declared_shows_as_divergences():
    near = fit(lambda z: -((z[:, 0] - 1) ** 2), 1)
    with pytest.warns(FitWarning, match="trajectories diverged.*a limit that is not declared"):
        chains = hmc(lambda z: stats.expon.logpdf(z[:, 0]), 1, start=near, n_draws=50, warmup=5)
    assert chains.divergences > 0 and chains.draws.min() > 0


@pytest.mark.long
def test_the_line_in_the_warning_of_a_bad_pareto_k_gives_the_right_posterior():
    target = Gaussian([1, 2], [[1, 0.95], [0.95, 1]])
    fitted = fit(target.log_density, 2, names=["a", "b"], family="diagonal")
    with pytest.warns(FitWarning, match="Pareto k") as caught:
        repr(fitted)
    line = str(caught[0].message).rpartition(": ")[2]
    chains = eval(line, {"inference": inference, "fitted": fitted})
    assert chains.names == ("a", "b") and fitted.q.sd.max() < 0.35
    assert list(chains.summary()["sd"]) == pytest.approx([1, 1], rel=0.1)


@pytest.mark.filterwarnings("ignore:.*(disagree|worth only)")
def test_a_seed_fixes_the_draws_and_the_chains_differ():
    first, again, other = (
        hmc(skewed, 2, gradient="auto", n_draws=20, warmup=5, n_chains=3, rng=seed).chains
        for seed in (1, 1, 2)
    )
    assert first.shape == (3, 20, 2) and np.array_equal(first, again)
    assert not np.array_equal(first, other) and not np.array_equal(first[0], first[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_draws": 5}, "n_draws = 5"),
        ({"n_chains": 0}, "n_chains = 0"),
        ({"warmup": -1}, "warmup = -1"),
        ({"acceptance": 95}, "between 0 and 1"),
        ({"start": [1, 2, 3]}, "start has 3 values"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        hmc(skewed, 2, **options)


def test_a_fit_is_passed_alone():
    with pytest.raises(ValueError, match="Pass hmc the fit alone"):
        hmc(fit(skewed, 2), 2)
