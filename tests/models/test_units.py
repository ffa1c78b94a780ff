"""With its defaults, a model gives the same answer in any units and origin, or refuses the data."""

import numpy as np
import pytest
from seeds import some

from vi_helpers import datasets
from vi_helpers.models import eight_schools, mixture, normal, ppca, radon, student_t
from vi_helpers.models import poisson_lognormal as counts_model

# The origin is in the new units. At 1e9, about seven digits of the data are left.
CHANGES = [(1e-9, 0), (1e9, 0), (1, 1e9), (1e-9, -1e9), (1e9, 1e9)]
every_change = pytest.mark.parametrize(("unit", "origin"), some(CHANGES, usually=3))

FAITHFUL, HOMES = datasets.load("old_faithful").to_numpy(), datasets.load("radon")
RNG = np.random.default_rng(0)
DOSE, LOG_EXPOSURE = RNG.normal(size=(2, 300))
COUNTS = RNG.poisson(np.exp(RNG.normal(2 + 0.3 * DOSE + LOG_EXPOSURE, 0.8)))


def assert_same(table, expected):
    assert np.all(np.abs(table - expected).max(axis=1) < 0.01 * expected["sd"])


@every_change
@pytest.mark.parametrize("fit", [normal.exact, normal.cavi])
def test_a_normal_fit_follows_the_units(fit, unit, origin):
    x = DOSE[:12]
    moved = fit(unit * (x + origin))
    table = moved.summary() / unit
    table.loc["mu", ["mean", "2.5%", "97.5%"]] -= origin
    assert moved.converged
    assert_same(table, fit(x).summary())


@pytest.mark.slow
@every_change
@pytest.mark.parametrize("points", [FAITHFUL, [*FAITHFUL, [360, 79]]], ids=["plain", "wild"])
def test_a_mixture_follows_the_units(points, unit, origin):
    units = np.array([unit, 1 / unit])
    plain, moved = mixture.cavi(points, 3), mixture.cavi(units * np.add(points, origin), 3)
    assert moved.converged
    assert moved.responsibilities == pytest.approx(plain.responsibilities, abs=1e-3)
    used = plain.responsibilities.sum(axis=0) > 10
    assert (moved.means / units - origin)[used] == pytest.approx(plain.means[used], abs=1e-3)
    covariances = moved.covariances / np.outer(units, units)
    assert covariances[used] == pytest.approx(plain.covariances[used], rel=1e-3)


@every_change
def test_a_mixtures_exact_posterior_follows_the_units(unit, origin):
    x = np.array([0, 1, 2.5, 3, 600, 601, 602, 604])
    plain, moved = mixture.exact(x, 2), mixture.exact(unit * (x + origin), 2)
    assert moved.probabilities == pytest.approx(plain.probabilities, abs=1e-5)
    assert moved.log_evidence + len(x) * np.log(unit) == pytest.approx(plain.log_evidence, abs=1e-4)


@pytest.mark.slow
@every_change
@pytest.mark.parametrize(
    ("fit", "options"),
    [
        (counts_model.fit, {}),
        (counts_model.mcmc, {"n_draws": 600, "warmup": 100}),
        (counts_model.svi, {}),
        (counts_model.svi, {"batch_size": 100, "n_steps": 200, "tolerance": 0.2}),
    ],
    ids=["fit", "mcmc", "sweeps", "svi"],
)
def test_a_fit_of_counts_follows_the_units_of_a_covariate(fit, options, unit, origin):
    plain = fit(COUNTS, covariates=DOSE, **options)
    moved = fit(COUNTS, covariates=unit * (DOSE + origin), **options)
    table = moved.summary().mul([1, unit, 1], axis=0)
    assert moved.converged
    assert_same(table[1:], plain.summary()[1:])
    intercept = table["mean"].iloc[0] + origin * table["mean"].iloc[1]
    assert intercept == pytest.approx(plain.marginal("intercept").mean(), abs=1e-3)


@pytest.mark.long
@pytest.mark.parametrize("shift", [np.log(1e-9), np.log(1e9), -1e3, 1e9])
@pytest.mark.parametrize(
    ("fit", "options"), [(counts_model.fit, {}), (counts_model.mcmc, {"n_draws": 600})]
)
def test_the_unit_of_an_exposure_only_shifts_mu(fit, options, shift):
    plain = fit(COUNTS, offset=LOG_EXPOSURE, **options)
    moved = fit(COUNTS, offset=LOG_EXPOSURE + shift, **options)
    table = moved.summary()
    table.loc["mu", ["mean", "2.5%", "97.5%"]] += shift
    assert moved.converged
    assert_same(table, plain.summary())


@pytest.mark.long
@pytest.mark.parametrize("name", ["fit", "exact", "cavi", "svi", "mcmc"])
def test_large_counts_that_vary_little_are_like_measurements_of_their_logs(name):
    counts = np.round(1e9 * np.exp(0.001 * DOSE))
    sigma = getattr(counts_model, name)(counts).marginal("sigma")
    assert sigma.mean() == pytest.approx(np.log(counts).std(), rel=0.01)


def test_large_counts_that_a_covariate_nearly_explains_get_their_small_sigma():
    counts = np.round(1e9 * np.exp(LOG_EXPOSURE + 0.001 * DOSE))
    sigma = counts_model.fit(counts, covariates=LOG_EXPOSURE).marginal("sigma")
    assert sigma.mean() == pytest.approx(0.001 * DOSE.std(), rel=0.01)


@every_change
def test_principal_components_follow_the_units(unit, origin):
    def fits(x):
        centred = x - x.mean(axis=0)
        return ppca.closed_form(centred, 1), ppca.em(centred, 1, 20)[-1]

    for plain, moved in zip(fits(FAITHFUL), fits(unit * (FAITHFUL + origin)), strict=True):
        assert moved.variance / unit**2 == pytest.approx(plain.variance, rel=1e-4)
        assert moved.W / unit == pytest.approx(plain.W, rel=1e-4)


@pytest.mark.parametrize("place", range(3))
def test_one_huge_column_leaves_the_others_their_noise(place):
    x = np.random.default_rng(0).normal(size=(200, 3)) @ np.tri(3)
    x -= x.mean(axis=0)
    huge, others = x[:, place], np.delete(x, place, axis=1)
    residuals = others - np.outer(huge, huge @ others) / (huge @ huge)
    x[:, place] *= 1e9
    assert ppca.closed_form(x, 1).variance == pytest.approx(residuals.var())


@pytest.mark.long
@pytest.mark.parametrize(
    ("unit", "shift", "floor_unit"), [(1e-9, 0, 1), (1e-9, 1, 1e9), (1, np.log(1e9), 1)]
)
def test_radons_exact_posterior_follows_the_units(unit, shift, floor_unit):
    homes = HOMES.assign(log_radon=unit * HOMES.log_radon + shift, floor=floor_unit * HOMES.floor)
    plain, moved = radon.exact(HOMES), radon.exact(homes)
    assert moved.converged
    changes = {
        "mu": (unit, shift),
        "b": (unit / floor_unit, 0),
        "tau": (unit, 0),
        "sigma": (unit, 0),
    }
    for name, (times, plus) in changes.items():
        ours, truth = moved.marginal(name), plain.marginal(name)
        assert (ours.mean() - plus) / times == pytest.approx(truth.mean(), abs=0.02 * truth.std())
        assert ours.std() / times == pytest.approx(truth.std(), rel=0.01)


def test_the_schools_spread_follows_the_units_on_a_tiny_scale():
    x, s = datasets.load("eight_schools")[["effect", "se"]].to_numpy().T
    small, tiny = (
        eight_schools.exact_draws(u * x, u * s, 4000)[:, 1] - np.log(u) for u in (1e-3, 1e-9)
    )
    assert np.median(tiny) == pytest.approx(np.median(small), abs=0.1)


@pytest.mark.parametrize(("unit", "origin"), [(1e9, 0), (1, 1e9), (1, -1e9)])
@pytest.mark.parametrize(
    "use",
    [
        lambda moved: student_t.log_density(np.zeros((1, 2)), moved(DOSE)),
        lambda moved: eight_schools.centred(moved(DOSE), np.ones(300)),
        lambda moved: radon.model(HOMES.assign(log_radon=moved(HOMES.log_radon))),
    ],
    ids=["student_t", "eight_schools", "log_radon"],
)
def test_an_example_refuses_data_that_its_fixed_prior_would_overrule(use, unit, origin):
    with pytest.raises(ValueError, match="this model's prior allows"):
        use(lambda x: unit * (x + origin))


@pytest.mark.parametrize("floor", [1e-9 * HOMES.floor, 1e9 + HOMES.floor], ids=["unit", "origin"])
def test_radon_refuses_floors_that_its_fixed_prior_would_overrule(floor):
    with pytest.raises(ValueError, match="this model's prior allows"):
        radon.exact(HOMES.assign(floor=floor))
