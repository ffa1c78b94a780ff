import numpy as np
import pytest
from scipy import stats
from seeds import some

from vi_helpers import datasets, inference
from vi_helpers.models import radon
from vi_helpers.models.radon._inputs import read_homes
from vi_helpers.models.radon.exact import given_sds

HOMES = datasets.load("radon")
MODEL = radon.model(HOMES)
FEW = HOMES[HOMES["county"].isin([1, 3, 4, 5, 6])]


@pytest.fixture(scope="module")
def exact():
    return radon.exact(HOMES).summary()


def as_one_gaussian(homes, tau, sigma):
    """The prior covariance of w = (μ, b, a), the matrix from w to the mean of y, and cov y."""
    in_county = homes["county"].to_numpy()[:, None] == np.unique(homes["county"])
    n = in_county.shape[1]
    shares_mu = np.array([1, 0] + [1] * n)
    prior = 100 * np.outer(shares_mu, shares_mu) + np.diag([0, 100] + [tau**2] * n)
    design = np.column_stack([np.zeros(len(homes)), homes["floor"], in_county])
    return prior, design, design @ prior @ design.T + sigma**2 * np.eye(len(homes))


def test_the_log_joint_is_the_sum_of_scipys_densities():
    mu, b, tau, sigma, a = 1.4, -0.6, 0.3, 0.8, np.linspace(1, 2, 85)
    means = a[HOMES["county"] - 1] + b * HOMES["floor"]
    expected = (
        stats.norm(0, 10).logpdf([mu, b]).sum()
        + stats.halfnorm.logpdf([tau, sigma]).sum()
        + stats.norm(mu, tau).logpdf(a).sum()
        + stats.norm(means, sigma).logpdf(HOMES["log_radon"]).sum()
    )
    one_draw = [np.array([each]) for each in (mu, b, tau, sigma, a)]
    assert MODEL.log_joint(*one_draw) == pytest.approx([expected])


@pytest.mark.parametrize(("tau", "sigma"), [(0.3, 0.7), (0.01, 2)])
def test_given_the_sds_it_is_one_large_gaussian(tau, sigma):
    prior, design, cov = as_one_gaussian(HOMES, tau, sigma)
    y = HOMES["log_radon"].to_numpy()
    given = given_sds(read_homes(HOMES), np.array([tau]), np.array([sigma]))
    log_p = stats.multivariate_normal(cov=cov).logpdf(y) + stats.halfnorm.logpdf([tau, sigma]).sum()
    a_mean = given.a_level[0] + given.a_slope[0] @ given.w_mean[0]
    assert given.log_joint == pytest.approx([log_p])
    assert [*given.w_mean[0], *a_mean] == pytest.approx(prior @ design.T @ np.linalg.solve(cov, y))


@pytest.mark.long
def test_five_counties_match_quadrature_over_that_gaussian():
    nodes, weights = np.polynomial.legendre.leggauss(40)
    y, total, first, second = FEW["log_radon"].to_numpy(), 0, 0, 0
    for tau, tau_weight in zip(2.5 * (nodes + 1), 2.5 * weights, strict=True):
        for sigma, sigma_weight in zip(1.2 + nodes, weights, strict=True):
            prior, design, cov = as_one_gaussian(FEW, tau, sigma)
            density = stats.multivariate_normal(cov=cov).pdf(y)
            mass = (
                tau_weight * sigma_weight * density * 2 / np.pi * np.exp(-(tau**2 + sigma**2) / 2)
            )
            gain = np.linalg.solve(cov, design @ prior).T
            mean = np.insert(gain @ y, 2, [tau, sigma])
            variance = np.insert(np.diag(prior - gain @ design @ prior), 2, [0, 0])
            total, first = total + mass, first + mass * mean
            second = second + mass * (mean**2 + variance)
    posterior, mean = radon.exact(FEW), first / total
    table, sd = posterior.summary(), np.sqrt(second / total - mean**2)
    assert posterior.log_evidence == pytest.approx(np.log(total), abs=0.002)
    assert np.all(np.abs(table["mean"] - mean) < 0.01 * sd)
    assert list(table["sd"]) == pytest.approx(sd, rel=0.01)


@pytest.mark.long
def test_the_exact_draws_have_the_exact_summary(exact):
    draws = radon.exact(HOMES).sample(20_000)
    assert np.all(np.abs(draws.mean(axis=0) - exact["mean"]) < 4 * exact["sd"] / 20_000**0.5)
    assert draws.std(axis=0) == pytest.approx(exact["sd"].to_numpy(), rel=0.03)


@pytest.mark.slow
def test_a_fit_has_the_exact_means_and_is_too_narrow_only_for_tau(exact):
    for seed in some(range(20)):
        table = inference.fit(
            MODEL.log_joint, parameters=MODEL.parameters, gradient=MODEL.gradient, rng=seed
        ).summary()
        assert np.all(np.abs(table["mean"] - exact["mean"]) < 0.1 * exact["sd"])
        ratios = table["sd"] / exact["sd"]
        assert ratios.drop("tau").between(0.8, 1.2).all() and 0.65 < ratios["tau"] < 0.8


@pytest.mark.long
def test_hmc_is_within_four_monte_carlo_errors(exact):
    chains = inference.hmc(MODEL.log_joint, parameters=MODEL.parameters, gradient=MODEL.gradient)
    table = chains.summary()
    assert chains.converged
    assert np.all(np.abs(table["mean"] - exact["mean"]) < 4 * chains.standard_error)
    assert list(table["sd"]) == pytest.approx(list(exact["sd"]), rel=0.1)


def test_the_order_of_the_rows_and_the_counties_labels_do_not_matter():
    shuffled = FEW.sample(frac=1, random_state=0).iloc[:, ::-1]
    named = shuffled.assign(county=shuffled["county"].map("county {}".format))
    expected = radon.exact(FEW).summary().to_numpy()
    assert radon.exact(named).summary().to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize("function", [radon.model, radon.exact])
@pytest.mark.parametrize(
    ("homes", "message"),
    [
        (HOMES.to_numpy(), "must be a DataFrame"),
        (HOMES.drop(columns="floor"), "county, floor, log_radon"),
        (HOMES.assign(county=HOMES["county"].where(HOMES.index != 3)), r"county\[3\].*missing"),
        (HOMES.assign(log_radon=-np.inf), r"log_radon\[0\]"),
        (HOMES[:0], "floor"),
    ],
)
def test_bad_input_is_named(function, homes, message):
    with pytest.raises(ValueError, match=message):
        function(homes)
