"""Every posterior goes to ArviZ, and the diagnostics of several chains are ArviZ's."""

import sys
import warnings

import numpy as np
import pytest
from scipy import signal

from vi_helpers import datasets, inference
from vi_helpers.inference.chains import from_chains
from vi_helpers.models import normal, poisson_lognormal, radon, two_unknowns

pytestmark = pytest.mark.slow

COUNTS = np.random.default_rng(0).poisson(np.random.default_rng(1).lognormal(1, 0.8, 400))
TARGET = inference.Gaussian([1, -2], [[1, 0.3], [0.3, 0.5]])
SPEEDS = datasets.load("michelson")["speed"]
POSTERIORS = {
    "fit": lambda: inference.fit(TARGET.log_density, 2),
    "hmc": lambda: inference.hmc(TARGET.log_density, 2),
    "random walk": lambda: inference.random_walk(TARGET.log_density, [0, 0], proposal_sd=1),
    "coordinate ascent": lambda: inference.coordinate_ascent(TARGET),
    "normal, exact": lambda: normal.exact(SPEEDS),
    "normal, cavi": lambda: normal.cavi(SPEEDS),
    "two unknowns": lambda: two_unknowns.exact(TARGET.log_density, around=POSTERIORS["fit"]()),
    **{
        f"counts, {name}": lambda name=name: getattr(poisson_lognormal, name)(COUNTS)
        for name in ("fit", "exact", "mcmc", "cavi", "svi")
    },
}


@pytest.fixture(scope="module")
def arviz():
    with warnings.catch_warnings(
        action="ignore", category=FutureWarning
    ):  # of its own next version
        import arviz
    return arviz


def autoregression(correlation, shape=(4, 500)):
    noise = np.random.default_rng(0).standard_normal(shape)
    return signal.lfilter([1], [1, -correlation], noise)


@pytest.mark.parametrize(
    ("draws", "is_good"),
    [
        pytest.param(autoregression(0), True, id="independent"),
        pytest.param(autoregression(-0.5), True, id="alternating"),
        pytest.param(autoregression(0.3, (3, 777)), True, id="an odd length"),
        pytest.param(autoregression(0) / autoregression(0)[::-1, ::-1], True, id="Cauchy"),
        pytest.param(autoregression(0.95), False, id="slow"),
        pytest.param(autoregression(0) + [[0], [0], [0], [1]], False, id="one chain apart"),
        pytest.param(autoregression(0) * [[1], [1], [1], [3]], False, id="one chain wide"),
        pytest.param(autoregression(0) + np.linspace(0, 2, 500), False, id="all drifting"),
    ],
)
def test_the_diagnostics_are_those_of_arviz(arviz, draws, is_good):
    with warnings.catch_warnings(record=True, action="always") as caught:
        chains = from_chains(draws[..., None], ("z",), np.zeros(draws.shape, bool), 1, 1, "")
    assert chains.converged == is_good == (not caught)
    assert chains.r_hat[0] == pytest.approx(arviz.rhat(draws))
    assert chains.effective_draws[0] == pytest.approx(arviz.ess(draws), rel=0.01)
    assert chains.tail_effective_draws[0] == pytest.approx(
        arviz.ess(draws, method="tail"), rel=0.01
    )
    assert chains.standard_error[0] == pytest.approx(arviz.mcse(draws), rel=0.01)


def test_chains_that_mix_in_the_bulk_but_stick_in_a_tail_are_not_called_converged(arviz):
    draws = autoregression(0, (4, 2000))
    draws[:, 500:550] = draws[:, 1500:1550] = 4 + draws[:, :50] / 10  # two long stays up there
    assert arviz.ess(draws, method="tail") < 400 < arviz.ess(draws) and arviz.rhat(draws) < 1.01
    with pytest.warns(inference.FitWarning, match="in the tails"):
        chains = from_chains(draws[..., None], ("z",), np.zeros(draws.shape, bool), 1, 1, "")
    assert not chains.converged


def test_chains_that_never_moved_are_not_called_converged():
    with pytest.warns(inference.FitWarning, match="R-hat is inf"):
        from_chains(np.ones((4, 50, 1)), ("z",), np.zeros((4, 50), bool), 0, 1, "")


@pytest.mark.long
@pytest.mark.parametrize("make", POSTERIORS.values(), ids=POSTERIORS)
def test_arviz_gives_each_posteriors_own_summary(arviz, make):
    posterior = make()
    ours = posterior.summary()
    theirs = arviz.summary(posterior.to_arviz(), kind="stats", round_to="none")
    assert list(theirs.index) == list(ours.index)
    assert np.all(np.abs(theirs["mean"] - ours["mean"]) < 0.07 * ours["sd"])
    assert list(theirs["sd"]) == pytest.approx(list(ours["sd"]), rel=0.05)


def test_chains_stay_apart_and_bring_their_divergences(arviz):
    chains = POSTERIORS["hmc"]()
    exported = chains.to_arviz()
    assert np.array_equal(exported.posterior["z2"], chains.chains[:, :, 1])
    assert exported.sample_stats["diverging"].shape == (4, 1000)
    assert float(arviz.rhat(exported)["z2"]) == pytest.approx(chains.r_hat[1])
    assert float(arviz.ess(exported)["z1"]) == pytest.approx(chains.effective_draws[0], rel=0.01)


def test_the_entries_of_an_array_become_one_variable(arviz):
    exported = radon.exact(datasets.load("radon")).to_arviz().posterior
    assert list(exported) == ["mu", "b", "tau", "sigma", "a"]
    assert exported["a"].shape == (4, 1000, 85)


def test_a_name_that_arviz_would_drop_is_refused(arviz):
    with pytest.raises(ValueError, match="keeps the name 'draw'"):
        inference.fit(TARGET.log_density, 2, names=["win", "draw"]).to_arviz()


def test_without_arviz_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(ModuleNotFoundError, match="pip install arviz"):
        normal.exact(SPEEDS).to_arviz()
