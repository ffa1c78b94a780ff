import json
import warnings

import numpy as np
import pytest
from scipy import optimize, special, stats
from seeds import some

from benchmarks import _posteriordb
from vi_helpers import datasets
from vi_helpers.inference.black_box import fit
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.reporting import FitWarning

CORRELATED = Gaussian([1, -2, 3], [[1, 1.6, 0], [1.6, 4, 0.3], [0, 0.3, 0.25]])
SCALES = np.logspace(-3, 3, 4)
ROTATION = np.linalg.qr(np.random.default_rng(0).standard_normal((4, 4)))[0]
SCHOOLS = datasets.load("eight_schools")


def assert_close(result, mean, sd, within=0.05):
    assert result.converged
    assert np.max(np.abs(result.q.mean - mean) / sd) < within
    assert result.q.sd == pytest.approx(sd, rel=within)


def standard_normal(z):
    return stats.norm.logpdf(z[:, 0])


def best_gaussian(log_density, mean, scale):
    """The ELBO's maximum, by Gauss-Hermite quadrature and BFGS from a rough mean and scale."""
    nodes, weights = special.roots_hermitenorm(30)
    dim = len(mean)
    index = np.indices([30] * dim).reshape(dim, -1).T
    e, w = nodes[index], np.prod(weights[index] / weights.sum(), axis=1)

    def unpack(v):
        lower = np.diag(np.exp(v[dim : 2 * dim]))
        lower[np.tril_indices(dim, -1)] = v[2 * dim :]
        return mean + scale @ v[:dim], scale @ lower

    def loss(v):
        m, root = unpack(v)
        return -w @ log_density(m + e @ root.T) - v[dim : 2 * dim].sum()

    m, root = unpack(optimize.minimize(loss, np.zeros(dim * (dim + 3) // 2)).x)
    return m, np.linalg.norm(root, axis=1)


def eight_schools(centred):
    def log_density(z):
        mu, log_tau, last = z[:, :1], z[:, 1:2], z[:, 2:]
        tau = np.exp(log_tau)
        theta, eta = (last, (last - mu) / tau) if centred else (mu + tau * last, last)
        misfit = (SCHOOLS["effect"].to_numpy() - theta) / SCHOOLS["se"].to_numpy()
        schools = -(misfit**2 + eta**2) / 2 - centred * log_tau
        return schools.sum(axis=1) + (log_tau - np.log1p(tau**2 / 25) - mu**2 / 50)[:, 0]

    return log_density


@pytest.mark.slow
@pytest.mark.parametrize("name", some(_posteriordb.NAMES))
def test_matches_posteriordb_for_twenty_seeds(reference, name):
    model = _posteriordb.load(reference, name)
    for seed in range(20):
        result = fit(model.log_density, model.dim, rng=seed)
        assert result.converged
        assert max(model.errors(result.q.mean, result.q.sd)) < 0.1


@pytest.mark.parametrize(
    ("target", "offset"),
    [
        pytest.param(Gaussian([1], [[1e-6]]), 0, id="narrow"),
        pytest.param(Gaussian([1], [[1e6]]), 0, id="wide"),
        pytest.param(Gaussian(np.ones(4), np.diag(SCALES**2)), 0, id="all scales"),
        pytest.param(Gaussian(np.ones(4), ROTATION * SCALES**2 @ ROTATION.T), 0, id="rotated"),
        pytest.param(Gaussian(1000 * CORRELATED.sd, CORRELATED.cov), 0, id="far"),
        pytest.param(Gaussian([1e6], [[1e6]]), 0, id="far and wide"),
        pytest.param(CORRELATED, -1e6, id="offset"),
    ],
)
def test_a_gaussian_of_any_scale_or_position_is_found_without_tuning(target, offset):
    def log_density(z):
        return offset - np.sum(np.linalg.solve(target.cholesky, (z - target.mean).T) ** 2, 0) / 2

    for seed in range(5):
        assert_close(fit(log_density, target.dim, rng=seed), target.mean, target.sd)


def test_sixty_correlated_unknowns_settle_within_a_thousand_steps():
    target = Gaussian(np.arange(60), 0.1 * np.eye(60) + 0.9)
    assert_close(fit(target.log_density, 60, max_steps=1000), target.mean, target.sd)


def test_it_reaches_a_narrow_posterior_far_from_the_origin():
    speeds = np.array([299850, 299740, 299960])
    for seed in range(20):
        result = fit(lambda z: -np.sum((speeds - z) ** 2, axis=1) / 2, 1, rng=seed)
        assert_close(result, 299850, 3**-0.5)


def test_stops_early_where_the_elbo_is_zero():
    result = fit(standard_normal, 1)
    assert_close(result, 0, 1, within=1e-9)
    assert len(result.elbo) <= 50
    assert result.elbo == pytest.approx(0, abs=1e-9)
    assert result.pareto_k < 0


def test_the_elbo_keeps_every_constant():
    x = np.array([4.1, 5.2, 4.8, 5.9, 5.0, 4.4, 5.6, 5.0])
    result = fit(lambda z: stats.norm.logpdf(x, z).sum(axis=1) + standard_normal(z), 1)
    assert_close(result, 4.4444, 0.3333)
    assert result.elbo[0] < -50
    assert result.elbo[-1] == pytest.approx(-20.771232, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("correlation", [0.0, 0.8, -0.99999])
def test_a_diagonal_q_finds_the_mean_and_the_conditional_sds(correlation):
    target = Gaussian([30, 4], [[1, 2 * correlation], [2 * correlation, 4]])
    for seed in range(3):
        result = fit(target.log_density, 2, family="diagonal", rng=seed)
        assert result.converged and result.q.cov[0, 1] == 0
        assert result.q.mean == pytest.approx(target.mean, abs=0.05)
        assert result.q.sd == pytest.approx(target.sd * np.sqrt(1 - correlation**2), rel=0.1)


def test_one_count_of_a_hundred_gets_the_best_gaussian():
    def log_density(z):
        return 100 * z[:, 0] - np.exp(z[:, 0]) - z[:, 0] ** 2 / 2

    best = best_gaussian(log_density, [4.5], np.array([[0.1]]))
    for seed in range(10):
        assert_close(fit(log_density, 1, rng=seed), *best)


def test_recovers_from_overflow_with_years_as_a_covariate():
    years, counts = np.arange(2015, 2023), np.array([2, 3, 6, 7, 8, 9, 12, 15])

    def log_density(z):
        log_rate = z[:, :1] + z[:, 1:] * years
        return np.sum(counts * log_rate - np.exp(log_rate), axis=1)

    best = best_gaussian(log_density, [-482.5, 0.24], np.array([[0.1, -100.9], [0, 0.05]]))
    for seed in range(5):
        assert_close(fit(log_density, 2, rng=seed), *best)


def test_challenger_has_the_published_deviance_and_gets_the_best_gaussian(reference):
    flights = datasets.load("challenger")
    published = json.loads((reference / "published_values.json").read_text())
    mle = published["challenger_logistic_mle"]

    def log_density(z):
        odds = z[:, :1] + z[:, 1:] * flights["temperature_f"].to_numpy()
        return np.sum(flights["any_distress"].to_numpy() * odds - np.logaddexp(0, odds), axis=1)

    assert -2 * log_density(np.array([mle["coef"]])) == pytest.approx(mle["deviance"], abs=0.01)
    best = best_gaussian(log_density, mle["coef"], np.linalg.cholesky(mle["cov"]))
    for seed in range(5):
        assert_close(fit(log_density, 2, rng=seed), *best, within=0.1)


@pytest.mark.long
def test_ranks_the_centred_eight_schools_worse():
    for seed in range(3):
        centred, non_centred = (fit(eight_schools(form), 10, rng=seed) for form in (True, False))
        assert centred.converged and non_centred.converged
        with pytest.warns(FitWarning, match="above 0.7"):
            worse = centred.pareto_k
        with warnings.catch_warnings(action="ignore"):  # this one lies close to 0.7
            assert non_centred.pareto_k < worse
        assert "do not trust" in repr(centred)


@pytest.mark.long
def test_mean_field_eight_schools_matches_viabel(reference):
    """Its q is a Student t with 40 degrees of freedom, which is nearly a normal."""
    published = json.loads((reference / "published_values.json").read_text())
    for theirs in published["eight_schools_khat"][:2]:
        q = fit(eight_schools(theirs["form"] == "centred"), 10, family="diagonal").q
        mean, sd = np.transpose([theirs["q_mu"], theirs["q_log_tau"]])
        assert np.all(np.abs(q.mean[:2] - mean) < 0.5 * sd)
        assert q.sd[:2] == pytest.approx(sd, rel=0.1)


def test_pareto_k_is_computed_once_when_first_shown_and_in_chunks():
    sizes = []
    result = fit(lambda z: sizes.append(len(z)) or CORRELATED.log_density(z), 3)
    assert sum(sizes) < 20_000
    sizes.clear()
    assert "Pareto k" in result._repr_html_()
    assert sum(sizes) >= 20_000 and max(sizes) <= 1000
    sizes.clear()
    assert f"{result.pareto_k:.2f}: good" in repr(result) and not sizes


def test_the_warning_about_k_points_at_the_line_that_read_it():
    result = fit(Gaussian([0, 0], [[1, 0.999], [0.999, 1]]).log_density, 2, family="diagonal")
    with pytest.warns(FitWarning, match="Reparameterise") as caught:
        assert result.pareto_k > 0.7
    assert caught[0].filename == __file__


def test_a_nan_that_only_the_diagnostic_meets_is_reported():
    result = fit(lambda z: np.where(z[:, 0] < 4, standard_normal(z), np.nan), 1)
    with pytest.warns(FitWarning, match=r"nan at z = \[4\."):
        assert result.pareto_k == np.inf


@pytest.mark.parametrize(
    ("log_density", "message"),
    [
        (lambda z: np.full(len(z), np.nan), r"nan at z = \["),
        (lambda z: np.log(z[:, 0]) - z[:, 0], r"nan at z = \[-.*transform"),
        (lambda z: stats.expon.logpdf(z[:, 0]), r"-inf at z = \[-.*transform"),
        (lambda z: stats.expon.logpdf(z[:, 0], loc=-1), r"-inf at z = \[-1.*transform"),
        (lambda z: -(z**2), r"shape \(32, 1\).*each row"),
        (lambda z: -np.sum(z**2), r"shape \(\).*each row"),
        (lambda z: None, r"shape \(\)"),
    ],
)
def test_a_bad_log_density_is_told_where_and_what_to_do(log_density, message):
    with pytest.raises(ValueError, match=message):
        fit(log_density, 1)


def test_a_boundary_far_from_the_posterior_is_harmless():
    result = fit(lambda z: np.where(z[:, 0] > -0.5, standard_normal(z - 20), -np.inf), 1)
    assert_close(result, 20, 1)


@pytest.mark.long
@pytest.mark.parametrize("family", ["full", "diagonal"])
@pytest.mark.parametrize(
    "log_density",
    [
        pytest.param(lambda z: -(z[:, 0] ** 2), id="a parameter left out"),
        pytest.param(lambda z: -(z.sum(axis=1) ** 2), id="only the sum is identified"),
        pytest.param(lambda z: z[:, 0] - z[:, 1] ** 2, id="no maximum"),
        pytest.param(lambda z: np.sum(z**2, axis=1), id="the sign flipped"),
    ],
)
def test_an_improper_posterior_is_not_called_converged(log_density, family):
    with pytest.warns(FitWarning, match="proper prior"):
        result = fit(log_density, 2, family=family, max_steps=1500)
    assert not result.converged
    assert np.isfinite(result.sample(5)).all() and np.isfinite(result.elbo).all()


@pytest.mark.parametrize("max_steps", [1, 25])
def test_running_out_of_steps_warns_the_caller(max_steps):
    with pytest.warns(FitWarning, match=f"after {max_steps} steps") as caught:
        result = fit(CORRELATED.log_density, 3, max_steps=max_steps)
    assert not result.converged and len(result.elbo) == max_steps
    assert caught[0].filename == __file__


def test_a_seed_or_a_generator_fixes_the_result():
    first, same, other = (
        fit(CORRELATED.log_density, 3, names=["a", "b", "c"], rng=rng)
        for rng in (1, np.random.default_rng(1), 2)
    )
    assert first.summary().equals(same.summary()) and first.pareto_k == same.pareto_k
    assert not first.summary().equals(other.summary())
    assert list(first.summary().index) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "bad",
    [
        {"log_density": 1.0},
        {"dim": 0},
        {"dim": 1.5},
        {"names": ["a", "b"]},
        {"names": ["a", "a"], "dim": 2},
        {"names": "ab", "dim": 2},
        {"family": "mean-field"},
        {"max_steps": 0},
    ],
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} = "):
        fit(**{"log_density": standard_normal, "dim": 1, **bad})
