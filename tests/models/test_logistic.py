"""Each fit against a route of its own: SciPy's integrals and optimisers, or scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats
from scipy.special import expit, log_expit

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.inference.normal_quadrature import average
from vi_helpers.models import logistic

FLIGHTS = datasets.load("challenger")
x, Y = (FLIGHTS["temperature_f"].to_numpy() - 70) / 10, FLIGHTS["any_distress"].to_numpy()
X = np.column_stack([np.ones(23), x])
SEPARABLE = (x < -0.5).astype(int)
FITS = [getattr(logistic, name) for name in logistic.__all__]
every_fit = pytest.mark.parametrize("fit", FITS)
every_approximation = pytest.mark.parametrize("fit", FITS[1:])
two_posteriors = pytest.mark.parametrize(
    "y, sd", [(Y, 2.5), (SEPARABLE, 10)], ids=["real", "apart"]
)


def simulated(n, d, intercept=0.0):
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((n, d))
    return inputs, rng.random(n) < expit(intercept + inputs @ rng.standard_normal(d))


def on_a_plain_grid(y, sd):
    """Points, their posterior probabilities, and the log evidence."""
    axis = np.linspace(-6 * sd, 6 * sd, 301)
    w = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    likelihood = np.exp(log_expit((w @ X.T) * (2 * y - 1)).sum(axis=1))
    joint = likelihood * stats.norm.pdf(w, 0, sd).prod(axis=1) * (axis[1] - axis[0]) ** 2
    return w, joint / joint.sum(), np.log(joint.sum())


def by_quad(f, mu, v):
    def integrand(a):
        return f(a) * np.exp(-((a - mu) ** 2) / (2 * v)) / np.sqrt(2 * np.pi * v)

    low, high = mu - 14 * v**0.5, mu + 14 * v**0.5
    bend = [a for a in (-30, -5, 0, 5, 30) if low < a < high]
    return integrate.quad(integrand, low, high, points=bend, epsabs=0, epsrel=1e-9, limit=200)[0]


def table(fit):
    return fit.summary().to_numpy()


@pytest.mark.parametrize("mu, v", [(0.3, 1e-8), (2, 1), (-1, 1.01), (5, 30), (-40, 1e4), (9, 1e8)])
def test_an_average_is_accurate_at_any_width(mu, v):
    for f in (expit, log_expit, logistic.curvature):
        [found] = average(f, np.array([mu]), np.array([v]))
        assert found == pytest.approx(by_quad(f, mu, v), rel=1e-6)


@pytest.mark.parametrize("mu, v", [(0.5, 0.2), (-3, 9), (-200, 64), (-30, 100), (40, 4)])
def test_the_tilted_moments_are_accurate_even_for_a_surprising_outcome(mu, v):
    Z, first, second = (by_quad(lambda a, k=k: a**k * expit(a), mu, v) for k in range(3))
    log_z, mean, variance = logistic.tilted(np.array([mu, -mu]), np.array([v, v]), np.array([1, 0]))
    assert log_z == pytest.approx([np.log(Z)] * 2, abs=1e-6)
    assert mean == pytest.approx([first / Z, -first / Z], rel=1e-6)
    assert variance == pytest.approx([second / Z - (first / Z) ** 2] * 2, rel=1e-4)


@two_posteriors
def test_the_exact_posterior_and_its_draws_match_a_plain_grid(y, sd):
    w, mass, log_evidence = on_a_plain_grid(y, sd)
    exact, mean = logistic.exact(x, y, prior_sd=sd), mass @ w
    sds = np.sqrt(mass @ (w - mean) ** 2)
    assert exact.log_evidence == pytest.approx(log_evidence, abs=1e-4)
    assert table(exact)[:, :2] == pytest.approx(np.column_stack([mean, sds]), rel=1e-4)
    assert exact.predict([-1, 0.5]) == pytest.approx(
        mass @ expit(w @ [[1, 1], [-1, 0.5]]), abs=1e-4
    )
    draws = exact.sample(20_000)
    assert np.all(abs(draws.mean(axis=0) - mean) < 4 * sds / np.sqrt(20_000))
    below = np.mean(draws < table(exact)[:, 2], axis=0)
    assert below == pytest.approx([0.025] * 2, abs=4 * np.sqrt(0.025 / 20_000))


def test_a_posterior_with_sharp_edges_matches_rejection_sampling():
    rng, inputs, y = np.random.default_rng(0), np.array([-2, -1, 1, 3]), np.array([0, 0, 1, 1])
    w = rng.normal(0, 100, (200_000, 2))
    w = w[rng.random(len(w)) < expit((w[:, :1] + w[:, 1:] * inputs) * (2 * y - 1)).prod(axis=1)]
    found = table(logistic.exact(inputs, y, prior_sd=100))
    assert np.all(abs(found[:, 0] - w.mean(axis=0)) < 4 * stats.sem(w))
    assert found[:, 1] == pytest.approx(w.std(axis=0), rel=4 / np.sqrt(len(w)))


def test_three_unknowns_match_importance_sampling():
    inputs, y = simulated(12, 2)
    w = np.random.default_rng(1).normal(0, [1, 2, 0.5], (200_000, 3))
    weights = expit((w[:, :1] + w[:, 1:] @ inputs.T) * (2 * y - 1)).prod(axis=1)
    exact = logistic.exact(inputs, y, prior_sd=[1, 2, 0.5])
    assert abs(np.exp(exact.log_evidence) - weights.mean()) < 4 * stats.sem(weights)
    errors = weights[:, None] * (w - table(exact)[:, 0])
    assert np.all(abs(errors.mean(axis=0)) < 4 * stats.sem(errors))


def test_laplace_with_a_vague_prior_has_the_published_estimates(reference):
    mle = json.loads((reference / "published_values.json").read_text())["challenger_logistic_mle"]
    q = logistic.laplace(FLIGHTS["temperature_f"], Y, prior_sd=1e6).q
    assert q.mean == pytest.approx(mle["coef"], abs=1e-4)
    assert q.sd == pytest.approx(mle["se"], abs=1e-4)


@pytest.mark.slow
def test_the_mode_is_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    inputs, y = simulated(300, 12)
    peer = LogisticRegression(C=0.7**2, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    peer.fit(np.column_stack([np.ones(300), inputs]), y)
    assert logistic.laplace(inputs, y, prior_sd=0.7).q.mean == pytest.approx(peer.coef_[0])


def test_laplaces_evidence_is_the_height_of_the_peak_times_its_volume():
    fit = logistic.laplace(x, Y, prior_sd=2.5)
    m = fit.q.mean
    height = stats.bernoulli.logpmf(Y, expit(X @ m)).sum() + stats.norm.logpdf(m, 0, 2.5).sum()
    assert fit.log_evidence == pytest.approx(height - fit.q.log_density(m))


@two_posteriors
def test_jaakkola_jordan_has_the_best_of_the_bounds_in_bishops_form(y, sd):
    def gaussian_and_bound(xi):
        lam = (expit(xi) - 0.5) / (2 * xi)
        S = np.linalg.inv(np.eye(2) / sd**2 + 2 * X.T * lam @ X)
        m = S @ X.T @ (y - 0.5)
        bound = np.log(np.linalg.det(S) / sd**4) / 2 + m @ np.linalg.solve(S, m) / 2
        return m, S, bound + np.sum(log_expit(xi) - xi / 2 + lam * xi**2)

    best = optimize.minimize(lambda xi: -gaussian_and_bound(xi)[2], np.ones(23), tol=1e-8)
    m, S, bound = gaussian_and_bound(best.x)
    fit = logistic.jaakkola_jordan(x, y, prior_sd=sd)
    assert fit.elbo[-1] == pytest.approx(bound, abs=1e-6)
    assert [*fit.q.mean, *fit.q.cov.flat] == pytest.approx([*m, *S.flat], rel=1e-3)


@two_posteriors
def test_gaussian_vi_has_the_largest_elbo_on_a_grid_in_two_dimensions(y, sd):
    e = np.stack(np.meshgrid(*[np.linspace(-6, 6, 61)] * 2), axis=-1).reshape(-1, 2)
    mass = stats.norm.pdf(e).prod(axis=1) * 0.2**2

    def elbo(at):
        w = at[:2] + e @ np.array([[at[2], at[3]], [0, at[4]]])
        log_p = log_expit(w @ X.T * (2 * y - 1)).sum(axis=1) - np.sum(w**2, axis=1) / (2 * sd**2)
        return mass @ log_p + np.log(abs(at[2] * at[4]) / sd**2) + 1

    best = optimize.minimize(lambda at: -elbo(at), [0, 0, 1, 0, 1])
    fit = logistic.gaussian_vi(x, y, prior_sd=sd)
    assert fit.elbo[-1] == pytest.approx(-best.fun, abs=1e-5)
    assert fit.q.mean == pytest.approx(best.x[:2], rel=1e-3)
    assert fit.q.sd == pytest.approx([abs(best.x[2]), np.hypot(*best.x[3:])], rel=1e-3)


def test_ep_has_the_exact_moments_and_evidence_for_one_row():
    ep, exact = (fit([2.0], [1], prior_sd=3) for fit in FITS[1::-1])
    assert ep.log_evidence == pytest.approx(np.log(0.5))
    assert table(ep)[:, :2] == pytest.approx(table(exact)[:, :2], rel=1e-4)


@two_posteriors
def test_bounds_never_fall_and_stay_below_the_evidence(y, sd):
    loose = logistic.jaakkola_jordan(x, y, prior_sd=sd).elbo
    tight = logistic.gaussian_vi(x, y, prior_sd=sd).elbo
    assert min(*np.diff(loose), *np.diff(tight)) > -1e-10
    assert loose[-1] < tight[-1] < on_a_plain_grid(y, sd)[2]


@pytest.mark.slow
def test_with_thousands_of_rows_and_rare_outcomes_only_the_bound_is_wrong():
    inputs, y = simulated(3000, 1, intercept=-3)
    exact = logistic.exact(inputs, y)
    for fit in (logistic.laplace, logistic.gaussian_vi, logistic.expectation_propagation):
        found = fit(inputs, y)
        assert np.all(abs(found.q.mean - table(exact)[:, 0]) < 0.1 * found.q.sd)
        assert found.q.sd == pytest.approx(table(exact)[:, 1], rel=0.01)
    assert found.log_evidence == pytest.approx(exact.log_evidence, abs=0.01)
    assert np.all(logistic.jaakkola_jordan(inputs, y).q.sd < 0.7 * table(exact)[:, 1])


@every_approximation
def test_a_prediction_is_the_average_over_draws(fit):
    inputs, y = simulated(15, 20)  # more columns than rows
    found, new = fit(inputs, y), 3 * inputs[:4] + 1
    w = found.sample(50_000)
    risks = expit(w[:, :1] + w[:, 1:] @ new.T)
    assert np.all(abs(found.predict(new) - risks.mean(axis=0)) < 4 * stats.sem(risks))


@every_fit
@pytest.mark.parametrize("scale, origin", [(1e-9, 0), (1e12, 5e12), (1, 1e9)])
def test_the_default_prior_holds_in_any_units(fit, scale, origin):
    usual, other = fit(x, Y), fit(x * scale + origin, Y)
    assert table(other)[1] * scale == pytest.approx(table(usual)[1], rel=1e-5)
    assert other.predict(x * scale + origin) == pytest.approx(usual.predict(x), rel=1e-5)


@pytest.mark.parametrize("fit", [logistic.gaussian_vi, logistic.expectation_propagation])
def test_many_useless_columns_do_not_spoil_the_default_predictions(fit):
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((3000, 40))
    y = rng.random(3000) < expit(inputs[:, 0] + inputs[:, 1])
    default, wide = (
        -stats.bernoulli.logpmf(y[200:], found.predict(inputs[200:])).mean()
        for found in (fit(inputs[:200], y[:200]), fit(inputs[:200], y[:200], prior_sd=2.5))
    )
    assert default < min(np.log(2), wide) - 0.05  # log 2 is the loss of tossing a coin


def test_many_useless_columns_do_not_shrink_a_strong_one():
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((1000, 40))
    found = logistic.laplace(inputs, rng.random(1000) < expit(4 * inputs[:, 0])).q
    assert abs(found.mean[1] - 4) < 2 * found.sd[1]


@every_fit
def test_separable_outcomes_are_fitted_and_named(fit):
    assert "separable" in repr(fit(x, SEPARABLE)) and "separable" not in repr(fit(x, Y))
    none, every = fit(x, np.zeros(23)), fit(x, np.ones(23))
    assert none.predict([0]) < 0.05 and every.predict([0]) == pytest.approx(1 - none.predict([0]))


@every_approximation
def test_a_repeated_column_is_one_column_with_twice_the_prior_variance(fit):
    twice, once = fit(np.c_[x, x], Y, prior_sd=1e5), fit(x, Y, prior_sd=[1e5, 2**0.5 * 1e5])
    assert twice.predict(np.c_[x, x]) == pytest.approx(once.predict(x), rel=1e-5)
    assert table(twice)[1:, 1] == pytest.approx(1e5 / 2**0.5)


def test_each_coding_of_the_outcomes_gives_the_same_fit():
    for y in (Y == 1, list(Y), pd.Series(Y).astype("boolean")):
        assert table(logistic.laplace(x, y)) == pytest.approx(table(logistic.laplace(x, Y)))


def test_pandas_objects_are_paired_by_label():
    inputs = FLIGHTS.set_index("flight")[["temperature_f", "pressure_psi"]]
    sds = pd.Series({"pressure_psi": 0.1, "intercept": 20, "temperature_f": 1})
    fit = logistic.laplace(inputs, pd.Series(Y, inputs.index)[::-1], prior_sd=sds)
    plain = logistic.laplace(inputs.to_numpy(), Y, prior_sd=[20, 1, 0.1])
    assert fit.names == ("intercept", "temperature_f", "pressure_psi")
    assert table(fit) == pytest.approx(table(plain))


@every_approximation
def test_a_fit_that_stops_early_says_so(fit, monkeypatch):
    monkeypatch.setattr(logistic, "MOST_STEPS", 1)
    with pytest.warns(FitWarning, match="did not converge") as caught:
        assert not fit(x, SEPARABLE).converged
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "inputs, y, options, why",
    [
        (x, Y + 1, {}, r"y\[1\] = 2.0 is not 0 or 1"),
        (x, 2 * Y - 1, {}, "such as y == 1"),
        (X * [1, np.nan], Y, {"prior_sd": 1}, r"X\[0, 1\] = nan"),
        (x, Y, {"prior_sd": 0}, "above zero"),
        (x, Y, {"prior_sd": [1]}, "Pass 2"),
        (x, Y, {"prior_sd": 1e200}, "outside 1e-12 to 1e12"),
        (x, Y, {"prior_sd": 1e-200}, "outside 1e-12 to 1e12"),
        (np.c_[x, x**2, x**3], Y, {}, "at most 2"),
    ],
)
def test_bad_input_is_refused_with_its_cause(inputs, y, options, why):
    with pytest.raises(ValueError, match=why):
        logistic.exact(inputs, y, **options)
