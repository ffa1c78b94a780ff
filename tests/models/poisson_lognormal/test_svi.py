import numpy as np
import pytest
from scipy import optimize
from seeds import some

from vi_helpers import datasets
from vi_helpers.inference import FitWarning, Schedule
from vi_helpers.models.poisson_lognormal import updates
from vi_helpers.models.poisson_lognormal.cavi import cavi
from vi_helpers.models.poisson_lognormal.exact import exact
from vi_helpers.models.poisson_lognormal.log_pmf import log_pmf
from vi_helpers.models.poisson_lognormal.svi import svi

RAND = datasets.load("randhie")
VISITS = RAND["mdvis"]


@pytest.mark.long
def test_on_rand_nine_seeds_in_ten_come_within_three_tenths_of_an_sd():
    truth = exact(VISITS).summary()
    fits = [svi(VISITS, rng=seed) for seed in some(range(20), 2)]
    errors = [np.max(np.abs(fit.summary()["mean"] - truth["mean"]) / truth["sd"]) for fit in fits]
    assert np.mean(np.less(errors, 0.3)) >= 18 / 20 and all(fit.converged for fit in fits)
    optimum = cavi(VISITS)
    assert fits[0].summary()["sd"].to_numpy() == pytest.approx(optimum.summary()["sd"], rel=0.02)
    late = fits[0].elbo[2000:]
    assert late.mean() == pytest.approx(optimum.elbo[-1], abs=4 * late.std() / len(late) ** 0.5)


def test_it_takes_the_steps_that_notebook_09_writes():
    """The notebook's own solution, on the same batches: a grid, a formula for each entry of η."""
    counts, B, grid = VISITS.to_numpy()[:1500], 40, np.linspace(-10, 8, 901)
    fit = svi(counts, batch_size=B, n_steps=30, schedule=Schedule(), tolerance=10, rng=0)
    n, rng = len(counts), np.random.default_rng(0)
    a, precision = 1 + n / 2, 0.01 + n
    eta = np.array([np.log(counts + 0.5).mean() * precision, precision, a])
    for t in range(1, 31):
        M, V, tau = eta[0] / eta[1], 1 / eta[1], a / eta[2]
        m, v = updates.local_step(counts[rng.integers(n, size=B)], M, tau, grid)
        sum_sq = np.sum((m - M) ** 2 + v)
        target = [tau * n / B * m.sum(), 0.01 + n * tau, 0.1 + (n / B * sum_sq + n * V) / 2]
        eta = eta + t**-0.6 * (target - eta)
        assert fit.path[t] == pytest.approx([eta[0] / eta[1], (eta[2] / a) ** 0.5], abs=1e-5)


def test_with_all_the_rows_it_is_coordinate_ascent():
    assert svi(VISITS, batch_size=None).path[-1] == pytest.approx(cavi(VISITS).path[-1], abs=2e-5)


@pytest.mark.long
def test_with_covariates_it_finds_the_maximum_likelihood_in_the_users_units():
    rows = RAND[::10]
    counts, covariates = rows["mdvis"], rows[["disea", "idp"]]

    def loss(theta):
        return -log_pmf(counts, theta[0] + covariates.to_numpy() @ theta[1:3], theta[3]).sum()

    full = svi(counts, covariates=covariates, batch_size=None)
    assert full.names == ("intercept", "disea", "idp", "sigma") and np.diff(full.elbo).min() > -1e-6
    best = optimize.minimize(loss, [0, 0.04, 0, 1.1], method="BFGS", tol=1e-2)
    batched = svi(counts, covariates=covariates, batch_size=300, n_steps=1500)
    for fit, allowed in [(full, 0.1), (batched, 0.5)]:
        table = fit.summary()
        assert fit.converged and np.all(np.abs(table["mean"] - best.x) < allowed * table["sd"])
    assert batched.sample(20_000).std(axis=0) == pytest.approx(full.summary()["sd"], rel=0.05)


def test_years_as_a_covariate_give_the_slope_a_year():
    fit = svi([2, 3, 6, 7, 8, 9, 12, 15], covariates={"year": range(2015, 2023)})
    assert fit.converged and 0.24 < fit.marginal("year").mean() < 0.25


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"n_steps": 5},
        {"n_steps": 300, "batch_size": 1},
        {"n_steps": 300, "schedule": Schedule(first=0.1, power=2)},
        {"n_steps": 300, "batch_size": 10, "schedule": Schedule(power=0)},
        {"n_steps": 2, "batch_size": None},
        {"max_seconds": 1e-9},
        {"max_seconds": 1e-9, "batch_size": None},
    ],
)
def test_a_run_that_stops_short_stalls_or_wanders_says_so(options):
    with pytest.warns(FitWarning, match="Take more steps"):
        fit = svi(VISITS, **options)
    assert not fit.converged and np.isfinite(fit.summary().to_numpy()).all()


@pytest.mark.slow
def test_a_slow_drift_on_sparse_counts_is_not_convergence():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.exp(rng.normal(-3, 0.5, 10**6)))
    with pytest.warns(FitWarning):
        fit = svi(counts, n_steps=500, tolerance=0.05)
    assert fit.path[250:].std(axis=0).max() < 0.05 < abs(fit.marginal("mu").mean() + 3)


@pytest.mark.long
def test_by_default_it_steps_on_until_it_has_arrived():
    counts = np.tile(VISITS, 4)
    with pytest.warns(FitWarning, match="After 4000 steps"):
        fixed = svi(counts, n_steps=4000)
    fit, optimum = svi(counts), cavi(counts).summary()
    assert fit.converged and np.array_equal(fit.path[:4001], fixed.path)
    assert np.all(np.abs(fit.summary()["mean"] - optimum["mean"]) < optimum["sd"])


def test_by_default_it_checks_every_row():
    dose = np.arange(5e6)
    dose[1] = np.nan
    with pytest.raises(ValueError, match=r"\[1\] = nan"):
        svi(np.ones(len(dose), dtype=np.uint8), covariates=dose, max_seconds=1e-9)


def test_a_loose_tolerance_is_met_in_200_steps_and_a_seed_repeats():
    first, again = (svi(VISITS, n_steps=200, tolerance=0.05, rng=3) for _ in range(2))
    assert first.converged and np.array_equal(first.path, again.path)


@pytest.mark.parametrize(
    "option",
    [
        {"batch_size": 0},
        {"n_steps": 2.5},
        {"tolerance": -1},
        {"max_seconds": 0},
        {"schedule": Schedule(first=2)},
    ],
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        svi(VISITS, **option)
