"""Densities with jumps, kinks and plateaus, against sums over a fine grid."""

from functools import cache

import autograd.numpy as anp
import numpy as np
import pytest
from scipy import optimize, stats
from seeds import some

from vi_helpers.inference import FitWarning, advi, fit, hmc, interval, real

DAYS = np.arange(60)
READINGS = np.random.default_rng(0).normal(size=60) + 1.2 * (DAYS > 35)
GRID = np.linspace(-60, 60, 24_000)


def change_point(z):
    return -anp.sum((READINGS - 1.2 * (z[:, None] < DAYS)) ** 2, axis=1) / 2 - (z - 30) ** 2 / 800


JUMPS = {
    "a jump": lambda z: -z * z / 2 + anp.where(z > 0, 2, 0),
    "a change point": change_point,
    "a jump in the tail": lambda z: -z * z / 2 + anp.where(z > 2, 3, 0),
    "many tiny jumps": lambda z: -z * z / 2 + anp.floor(100 * z) / 100,
    "all but a jump": lambda z: -z * z / 2 + anp.tanh(3000 * z),
}
CONTINUOUS = {
    "a lopsided kink": lambda z: -anp.where(z > 1, z - 1, 5 * (1 - z)),
    "a plateau": lambda z: -2 * anp.maximum(anp.abs(z - 1) - 3, 0) ** 2,
    "a peak on a shelf": lambda z: -z * z / 200 + anp.maximum(12 - 2 * (z - 8) ** 2, 0),
}
DENSITIES = JUMPS | CONTINUOUS


def of_rows(name, unit=1, origin=0):
    return lambda z: DENSITIES[name]((z[:, 0] - origin) / unit)


@cache
def exact(name):
    log_p = DENSITIES[name](GRID)
    mass = np.exp(log_p - log_p.max())
    mean = np.average(GRID, weights=mass)
    return mean, np.average((GRID - mean) ** 2, weights=mass) ** 0.5


@cache
def best_normal(name):
    log_p = DENSITIES[name](GRID)

    def loss(at):
        return -np.average(log_p, weights=stats.norm.pdf(GRID, at[0], np.exp(at[1]))) - at[1]

    mean, sd = exact(name)
    m, log_s = optimize.minimize(loss, [mean, np.log(sd)], method="Nelder-Mead").x
    return m, np.exp(log_s)


@pytest.mark.slow
@pytest.mark.parametrize("family", some(["full", "diagonal"]))
@pytest.mark.parametrize("gradient", [None, "auto"])
@pytest.mark.parametrize("name", DENSITIES)
def test_the_fit_is_the_best_normal(name, gradient, family):
    mean, sd = best_normal(name)
    for seed in some(range(5)):
        result = fit(of_rows(name), 1, gradient=gradient, family=family, rng=seed)
        assert result.converged and abs(result.q.mean[0] - mean) < 0.1 * sd
        assert result.q.sd[0] == pytest.approx(sd, rel=0.1)


@pytest.mark.long
@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_a_jump_is_found_in_any_units(unit, origin):
    mean, sd = best_normal("a jump")
    q = fit(of_rows("a jump", unit, origin), 1, gradient="auto").q
    assert abs((q.mean[0] - origin) / unit - mean) < 0.1 * sd


@pytest.mark.slow
@pytest.mark.parametrize("gradient", some(["auto", None]))
@pytest.mark.parametrize("name", some(["a jump", "a change point"]))
def test_hmc_draws_across_a_jump(name, gradient):
    mean, sd = exact(name)
    chains = hmc(of_rows(name), 1, gradient=gradient)
    assert chains.converged and abs(chains.draws.mean() - mean) < 4 * chains.standard_error[0]
    assert chains.draws.std() == pytest.approx(sd, rel=0.1)


@pytest.mark.parametrize("name", ["a jump", "a change point"])
def test_advi_refuses_a_jump(name):
    with pytest.raises(ValueError, match="jumps near z = .*inference.fit"):
        advi.fit(of_rows(name), 1, start=exact(name)[0], step_sizes=np.linspace(0.05, 0, 200))


@pytest.mark.parametrize("family", ["full", "diagonal"])
def test_a_jump_among_too_many_unknowns_to_do_without_the_gradient_is_refused(family):
    def log_density(z):
        return -np.sum(z**2, axis=1) / 2 + 2 * (z[:, 77] > 0.5)

    with pytest.raises(ValueError, match="jumps near"):
        fit(log_density, 150, gradient=lambda z: -z, family=family)


@pytest.mark.long
def test_many_kinks_are_not_taken_for_a_jump():
    result = fit(lambda z: -np.abs(z - 3).sum(axis=1), 150, gradient=lambda z: np.sign(3 - z))
    assert result.q.mean == pytest.approx(3, abs=0.1)


def truncated(limit, outside=-np.inf):
    return lambda z: anp.where(z[:, 0] > limit, -(z[:, 0] ** 2) / 2, outside)


@pytest.mark.slow
@pytest.mark.parametrize("gradient", [None, lambda z: -z], ids=["none", "gradient"])
@pytest.mark.parametrize("limit", some([-2, -1, 0]))
def test_a_truncation_that_matters_is_refused(limit, gradient):
    for seed in some(range(10), usually=2):
        with pytest.raises(ValueError, match="-inf at z = .*limits"):
            fit(truncated(limit), 1, gradient=gradient, rng=seed)


@pytest.mark.parametrize("gradient", [None, lambda z: -z], ids=["none", "gradient"])
def test_a_truncation_far_in_the_tail_does_not_narrow_q(gradient):
    result, truth = fit(truncated(-3), 1, gradient=gradient), stats.truncnorm(-3, np.inf)
    assert result.converged and result.q.sd == pytest.approx([truth.std()], rel=0.03)


@pytest.mark.slow
def test_a_truncation_by_a_huge_penalty_is_not_called_converged():
    with pytest.warns(FitWarning, match="off a cliff"):
        assert not fit(truncated(-1, outside=-1e10), 1).converged


@pytest.mark.long
def test_hmc_finds_a_change_point_in_a_date_with_unknown_levels():
    seconds = 1.7e9 + 86_400 * DAYS

    def log_density(when, before, after):
        means = np.where(seconds > when[:, None], after[:, None], before[:, None])
        return -np.sum((READINGS - means) ** 2, axis=1) / 2

    # With flat priors both levels integrate out, for each day on which the change may fall.
    parts = [np.split(READINGS, [day]) for day in DAYS[1:]]
    mass = [np.prod([np.exp(-len(x) * x.var() / 2) / len(x) ** 0.5 for x in two]) for two in parts]
    mean = np.average(seconds[1:] - 43_200, weights=mass)
    parameters = {"when": interval(seconds[0], seconds[-1]), "before": real(), "after": real()}
    chains = hmc(log_density, parameters=parameters)
    assert chains.converged
    assert abs(chains.marginal("when").mean() - mean) < 4 * chains.standard_error[0]
