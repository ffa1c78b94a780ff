import numpy as np
import pytest
from scipy import optimize

from vi_helpers import datasets
from vi_helpers.inference import FitWarning, Gaussian, Schedule, kl
from vi_helpers.models.poisson_lognormal import shared
from vi_helpers.models.poisson_lognormal.coordinate_ascent import cavi
from vi_helpers.models.poisson_lognormal.covariates import read_data
from vi_helpers.models.poisson_lognormal.grid import exact
from vi_helpers.models.poisson_lognormal.inputs import Prior
from vi_helpers.models.poisson_lognormal.likelihood import log_pmf
from vi_helpers.models.poisson_lognormal.stochastic import local_step, natural_step, svi

RAND = datasets.load("randhie")
VISITS = RAND["mdvis"]


def test_on_rand_18_of_20_seeds_come_within_three_tenths_of_an_sd():
    truth = exact(VISITS).summary()
    fits = [svi(VISITS, rng=seed) for seed in range(20)]
    errors = [np.max(np.abs(fit.summary()["mean"] - truth["mean"]) / truth["sd"]) for fit in fits]
    assert np.sum(np.less(errors, 0.3)) >= 18 and all(fit.converged for fit in fits)
    optimum = cavi(VISITS)
    assert fits[0].summary()["sd"].to_numpy() == pytest.approx(optimum.summary()["sd"], rel=0.02)
    late = fits[0].elbo[2000:]
    assert late.mean() == pytest.approx(optimum.elbo[-1], abs=4 * late.std() / len(late) ** 0.5)


def test_a_step_is_the_inverse_fisher_matrix_times_the_gradient():
    data, prior = read_data([0, 0, 1, 2, 5, 14]), Prior(m0=1, s0=2)
    eta, a, h = np.array([1.5, 3.0, 2.0]), 4.0, 1e-4  # M/V, 1/V and b

    def factors(eta):
        return shared.Shared(np.array([eta[0] / eta[1]]), np.array([[1 / eta[1]]]), a, eta[2])

    def elbo(eta):
        q = factors(eta)
        return shared.elbo(q, local_step(data, None, q.M, q.tau), prior)

    def divergence(step):
        q, p = factors(eta), factors(eta + step)
        return kl(Gaussian(q.M, q.V), Gaussian(p.M, p.V)) + a * (p.b / q.b - 1 - np.log(p.b / q.b))

    steps = h * np.eye(3)
    gradient = [(elbo(eta + e) - elbo(eta - e)) / (2 * h) for e in steps]
    fisher = [[(divergence(e + f) - divergence(e - f)) / (2 * h**2) for e in steps] for f in steps]
    q = factors(eta)
    sums = local_step(data, None, q.M, q.tau)
    for rho in (1, 0.3):
        [M], [[V]], _, b = natural_step(q, sums, prior, rho)
        wanted = eta + rho * np.linalg.solve(fisher, gradient)
        assert [M / V, 1 / V, b] == pytest.approx(wanted, rel=2e-3)
    unit, coordinate = natural_step(q, sums, prior, 1), shared.global_step(q, sums, prior)
    assert np.allclose(unit.M, coordinate.M) and np.allclose(unit.V, coordinate.V)


def test_with_all_the_rows_it_is_coordinate_ascent():
    assert svi(VISITS, batch_size=None).path[-1] == pytest.approx(cavi(VISITS).path[-1], abs=2e-5)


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


def test_years_as_a_covariate():
    fit = svi([2, 3, 6, 7, 8, 9, 12, 15], covariates={"year": range(2015, 2023)})
    assert fit.converged and 0.24 < fit.marginal("year").mean() < 0.25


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


def test_a_slow_drift_on_sparse_counts_is_not_convergence():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.exp(rng.normal(-3, 0.5, 10**6)))
    with pytest.warns(FitWarning):
        fit = svi(counts, n_steps=500, tolerance=0.05)
    assert fit.path[250:].std(axis=0).max() < 0.05 < abs(fit.marginal("mu").mean() + 3)


def test_a_looser_tolerance_is_met_sooner_and_a_seed_repeats():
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
