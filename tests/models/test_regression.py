"""Against a grid over both precisions, Monte Carlo, least squares and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import ARDRegression, BayesianRidge

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.models import regression

PRIOR = {"a0": 2.0, "b0": 0.7, "c0": 1.5, "d0": 0.4}
FITS = {
    "exact": regression.exact,
    "shared": regression.cavi,
    "factorised": lambda X, y, **options: regression.cavi(X, y, factorised=True, **options),
    "ard": lambda X, y, **options: regression.cavi(X, y, ard=True, **options),
}
every_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
every_family = pytest.mark.parametrize(
    ("ard", "factorised"), [(False, False), (False, True), (True, False), (True, True)]
)


def simulated(N=30, D=3, noise=1.0):
    """Correlated columns, of which only the first two matter."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N, D)) + rng.normal(size=(N, 1)) + 2
    return X, 5 + X[:, 0] - 2 * X[:, 1] + noise * rng.normal(size=N)


def standard(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def diabetes():
    table = datasets.load("diabetes")
    return table.drop(columns="progression"), table["progression"]


def on_a_grid(X, y):
    """log p(y), and the mean and covariance of the intercept and the weights, in the data's units.

    The intercept is an ordinary weight here, with a flat prior.
    """
    step = 0.1
    log_alpha, log_beta = np.meshgrid(np.arange(-8, 4, step), np.arange(-8, 5, step))
    alpha, beta = np.exp(log_alpha.ravel()), np.exp(log_beta.ravel())
    log_p = stats.gamma.logpdf(alpha, PRIOR["a0"], scale=1 / PRIOR["b0"]) + np.log(alpha)
    log_p += stats.gamma.logpdf(beta, PRIOR["c0"], scale=1 / PRIOR["d0"]) + np.log(beta)
    noise = y.var() / beta
    spreads = y.var() / X.var(axis=0) / alpha[:, None]
    design = np.column_stack([np.ones(len(y)), X])
    of_prior = np.pad(1 / spreads, [(0, 0), (1, 0)])[:, None] * np.eye(design.shape[1])
    cov = np.linalg.inv(of_prior + design.T @ design / noise[:, None, None])
    mean = cov @ design.T @ y / noise[:, None]
    log_p += stats.norm.logpdf(y, mean @ design.T, np.sqrt(noise)[:, None]).sum(axis=1)
    log_p += stats.norm.logpdf(mean[:, 1:], 0, np.sqrt(spreads)).sum(axis=1)
    log_p += np.linalg.slogdet(2 * np.pi * cov)[1] / 2 + np.log(len(y)) / 2  # flat in √N·intercept
    p = special.softmax(log_p)
    total = np.tensordot(p, cov, 1) + np.cov(mean.T, aweights=p, ddof=0)
    return special.logsumexp(log_p) + 2 * np.log(step), p @ mean, total, p @ noise, p @ noise**0.5


@pytest.mark.parametrize(("N", "D"), [(30, 3), (6, 9)])
def test_the_exact_posterior_is_that_of_a_grid_over_both_precisions(N, D):
    X, y = simulated(N, D)
    log_evidence, mean, cov, noise, sigma = on_a_grid(X, y)
    exact = regression.exact(X, y, **PRIOR)
    summary = exact.summary()
    assert exact.log_evidence == pytest.approx(log_evidence, abs=1e-5)
    assert summary["mean"].tolist() == pytest.approx([*mean, sigma], rel=1e-4)
    assert summary["sd"][:-1].tolist() == pytest.approx(np.sqrt(cov.diagonal()), rel=1e-3)
    new = np.column_stack([np.ones(4), np.random.default_rng(1).normal(size=(4, D))])
    predicted = exact.predict(new[:, 1:])
    assert predicted["mean"].tolist() == pytest.approx(new @ mean, rel=1e-4)
    sd = np.sqrt(np.diag(new @ cov @ new.T) + noise)
    assert predicted["sd"].tolist() == pytest.approx(sd, rel=1e-3)


@every_fit
@pytest.mark.parametrize("intercept", [True, False])
def test_draws_marginals_and_predictions_agree(fit, intercept):
    X, y = simulated(15)
    posterior, n = fit(X, y, intercept=intercept), 100_000
    draws = posterior.sample(n)
    for name, column in zip(posterior.names, draws.T, strict=True):
        marginal = posterior.marginal(name)
        ends = marginal.ppf([0.025, 0.6])
        assert [np.mean(column < end) for end in ends] == pytest.approx([0.025, 0.6], abs=0.007)
        assert marginal.std() == pytest.approx(column.std(), rel=0.03)
        between = np.linspace(*ends, 200)
        assert np.trapezoid(marginal.pdf(between), between) == pytest.approx(0.575, abs=1e-3)
    row = [1, 4, -1, 0] if intercept else [4, -1, 0]
    new_y = np.random.default_rng(1).normal(draws[:, :-1] @ row, draws[:, -1])
    [[mean, sd]] = posterior.predict([[4, -1, 0]]).to_numpy()
    assert new_y.mean() == pytest.approx(mean, abs=5 * sd / n**0.5)
    assert new_y.std() == pytest.approx(sd, rel=0.02)


@every_family
def test_the_elbo_is_the_average_of_log_p_over_q(ard, factorised):
    (X, y), rng, n = map(standard, simulated()), np.random.default_rng(0), 40_000
    q = regression.cavi(X, y, ard=ard, factorised=factorised, intercept=False, **PRIOR)
    q_w = stats.multivariate_normal(q.m, q.S)
    q_alpha, q_beta = stats.gamma(q.a, scale=1 / q.b), stats.gamma(q.c, scale=1 / q.d)
    w, alpha, beta = q_w.rvs(n, rng), q_alpha.rvs((n, len(q.b)), rng), q_beta.rvs((n, 1), rng)
    terms = [
        stats.norm.logpdf(y, w @ X.T, beta**-0.5),
        stats.norm.logpdf(w, 0, alpha**-0.5),
        stats.gamma.logpdf(alpha, PRIOR["a0"], scale=1 / PRIOR["b0"]) - q_alpha.logpdf(alpha),
        stats.gamma.logpdf(beta, PRIOR["c0"], scale=1 / PRIOR["d0"]) - q_beta.logpdf(beta),
    ]
    ratios = np.hstack(terms).sum(axis=1) - q_w.logpdf(w)
    assert q.elbo[-1] == pytest.approx(ratios.mean(), abs=5 * ratios.std() / n**0.5)


@every_family
@pytest.mark.parametrize(("N", "D"), [(4, 1), (40, 6), (76, 25)])
def test_the_elbo_never_falls_and_stays_below_the_evidence(N, D, ard, factorised):
    X, y = simulated(N, D + 1)
    X = X[:, :D]
    fit = regression.cavi(X, y, ard=ard, factorised=factorised)
    assert fit.converged and np.diff(fit.elbo).min() > -1e-10 and fit.elbo[-1] > fit.elbo[0]
    assert ard or fit.elbo[-1] < regression.exact(X, y).log_evidence


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("ard", [False, True])
def test_it_has_the_fixed_point_of_scikit_learn(ard, intercept):
    """That maximises over log α and log β, where we average, but the two solve the same equations.

    It does not count the intercept as a parameter, which half a unit in c0 makes up for. By default
    its ARD also sets small weights to exactly zero, which is switched off here.
    """
    X, y = (standard(each.to_numpy()) for each in diabetes())
    options = {"fit_intercept": intercept, "tol": 1e-12, "max_iter": 5000}
    peer = ARDRegression(threshold_lambda=1e99, **options) if ard else BayesianRidge(**options)
    peer.fit(X, y)
    prior = {"a0": 1e-6, "b0": 1e-6, "c0": 1e-6 + intercept / 2, "d0": 1e-6}
    fit = regression.cavi(X, y, ard=ard, intercept=intercept, **prior)
    assert fit.m == pytest.approx(peer.coef_, abs=1e-6)
    assert fit.S.ravel() == pytest.approx(peer.sigma_.ravel(), abs=1e-7)
    assert fit.alpha == pytest.approx(peer.lambda_, rel=1e-4)
    assert fit.c / fit.d == pytest.approx(peer.alpha_, rel=1e-6)


@every_fit
@pytest.mark.parametrize(
    ("scale", "shift"), [(1e9, 0), (1e-9, 0), (1, 1e9), (1, -1e9), (-1e-9, 1e-3), (1e9, 1e18)]
)
def test_other_units_give_the_same_fit(fit, scale, shift):
    X, y = simulated()
    scales, shifts = np.array([1 / scale, scale, 1]), np.array([0, shift, 0])
    usual, other = fit(X, y), fit(X * scales + shifts, y * scale + shift)
    assert other.converged
    for columns in ("mean", "sd"):
        back = other.summary()[columns][1:] / abs(scale)
        signs = np.sign(scale / scales) if columns == "mean" else 1
        back *= np.append(abs(scales) * signs, 1)
        assert back.tolist() == pytest.approx(usual.summary()[columns][1:].tolist(), rel=1e-4)
    predicted = other.predict(X * scales + shifts)
    expected = usual.predict(X)
    assert np.allclose((predicted["mean"] - shift) / scale, expected["mean"], atol=1e-4)
    assert np.allclose(predicted["sd"] / abs(scale), expected["sd"], rtol=1e-4)


@every_fit
@pytest.mark.parametrize("noise", [1, 1e-6])
def test_with_many_rows_it_is_least_squares_however_precise_the_data(fit, noise):
    X, y = simulated(5000, 2, noise)
    design = np.column_stack([np.ones(len(y)), X])
    solution, [error], *_ = np.linalg.lstsq(design, y, rcond=None)
    sigma = np.sqrt(error / (len(y) - 3))
    sd = sigma * np.sqrt(np.linalg.inv(design.T @ design).diagonal())
    summary = fit(X, y).summary()
    assert np.all(abs(summary["mean"][:3] - solution) < 0.1 * sd)
    assert summary["mean"]["sigma"] == pytest.approx(sigma, rel=1e-3)
    if fit is not FITS["factorised"]:
        assert summary["sd"][:3].tolist() == pytest.approx(sd, rel=1e-2)


@every_fit
def test_a_perfect_fit_with_a_repeated_column(fit):
    X, y = simulated(noise=0)
    X = np.column_stack([X, 3 * X[:, 0]])
    posterior = fit(X, y)
    means = posterior.summary()["mean"]
    assert posterior.converged and means["sigma"] < 1e-7
    assert means["w[0]"] + 3 * means["w[3]"] == pytest.approx(1)
    assert np.allclose(posterior.predict(X), np.column_stack([y, 0 * y]), rtol=0, atol=1e-6)


@pytest.mark.parametrize("fit", [regression.exact, regression.cavi])
def test_equal_columns_share_their_weight_and_neither_is_certain(fit):
    X, y = simulated(500)
    summary = fit(X[:, [0, 0, 1]], y).summary()
    assert summary.loc["w[0]"].tolist() == pytest.approx(summary.loc["w[1]"].tolist())
    assert summary["sd"]["w[0]"] > 10 * summary["sd"]["w[2]"]


@pytest.mark.parametrize("ard", [False, True])
def test_a_parabola_in_the_year_is_not_mistaken_for_noise(ard):
    """Its columns are nearly equal, and the ELBO has a second optimum with small weights."""
    year = np.linspace(1990, 2020, 300)
    y = (year - 2005) ** 2 / 50 + np.random.default_rng(0).normal(size=300)
    square = regression.cavi(np.column_stack([year, year**2]), y, ard=ard).marginal("w[1]")
    assert abs(square.mean() - np.polyfit(year - 2005, y, 2)[0]) < 0.2 * square.std()


def test_ard_finds_the_two_columns_that_matter():
    fit = regression.cavi(*simulated(200, 20), ard=True)
    assert fit.alpha[2:].min() > 20 * fit.alpha[:2].max()


@pytest.mark.parametrize("fit", [regression.exact, regression.cavi])
def test_many_weak_columns_do_not_shrink_a_strong_one(fit):
    """Least squares gives the floor −0.69, and a prior shared with the counties gives −0.50."""
    radon = datasets.load("radon")
    X, y = pd.get_dummies(radon[["floor", "county"]], columns=["county"]), radon["log_radon"]
    within = radon - radon.groupby("county").transform("mean")
    least_squares = np.polyfit(within["floor"], within["log_radon"], 1)[0]
    posterior = fit(X, y)
    floor = posterior.marginal("floor")
    assert abs(floor.mean() - least_squares) < floor.std() < 0.08
    assert posterior.m[0] * y.std() / X["floor"].std() == pytest.approx(floor.mean())
    assert fit(X, y, b0=0.01).marginal("floor").mean() > -0.55  # a prior that is passed stays


def test_a_widened_prior_has_the_posterior_of_a_direct_solution():
    rng = np.random.default_rng(0)
    X = standard(rng.normal(size=(2000, 40)))
    y = standard(X[:, 0] + rng.normal(size=2000))
    fit, exact = regression.cavi(X, y), regression.exact(X, y)
    S = np.linalg.inv(np.diag(fit.alpha) + fit.c / fit.d * X.T @ X)
    assert fit.alpha[0] < fit.alpha[1] / 1000 and fit.elbo[-1] < exact.log_evidence
    assert np.allclose(fit.S, S) and np.allclose(fit.m, fit.c / fit.d * S @ X.T @ y, atol=1e-6)
    assert exact.summary().to_numpy() == pytest.approx(fit.summary().to_numpy(), abs=3e-3)


def test_with_more_columns_than_rows_exact_knows_its_error_and_cavi_refuses():
    X, y = simulated(1060, 200)
    predicted = regression.exact(X[:60], y[:60]).predict(X[60:])
    assert np.std((y[60:] - predicted["mean"]) / predicted["sd"]) == pytest.approx(1, abs=0.25)
    for D, ard, lacking in [(200, True, 118), (200, False, 1), (20, True, 1)]:
        with pytest.raises(ValueError, match=f"at least {lacking} more. Use `exact`"):
            regression.cavi(X[:60, :D], y[:60], ard=ard)


def test_it_warns_when_it_has_not_converged(monkeypatch):
    monkeypatch.setattr(regression, "MOST_SWEEPS", 2)
    with pytest.warns(FitWarning, match="still changing"):
        assert not regression.cavi(*simulated()).converged
    with pytest.warns(FitWarning, match="end of its grid"):
        assert not regression.exact(*simulated(), a0=1, b0=1e-90).converged


@every_fit
def test_pandas_objects_are_paired_by_label(fit):
    X, y = (each.rename(index="patient {}".format) for each in diabetes())
    usual, shuffled = fit(X, y), fit(X, y.sample(frac=1, random_state=0))
    assert usual.names == ("intercept", *X.columns, "sigma")
    new = X.iloc[[7, 2]]
    pd.testing.assert_frame_equal(shuffled.predict(new.iloc[:, ::-1]), usual.predict(new))
    assert usual.predict(new).index.equals(new.index)


X, Y = simulated(6, 2)


@pytest.mark.parametrize("fit", [regression.exact, regression.cavi])
@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (X * [1, 0], Y, {"intercept": False}, r"'w\[1\]' does not vary"),
        (X, [0.1] * 6, {}, "y does not vary"),
        (X, Y * 1e200, {}, "too large to square"),
        (pd.DataFrame(X, columns=["dose", "sigma"]), Y, {}, "called 'sigma'"),
        (X[:3], Y[:3], {}, "at least 1 more"),
        (X, Y, {"b0": 0}, "b0 = 0"),
    ],
)
def test_bad_input_is_named(fit, X, y, options, message):
    """test_design.py has the cases that the two regressions share."""
    with pytest.raises(ValueError, match=message):
        fit(X, y, **options)


def test_a_misspelt_option_is_named():
    with pytest.raises(TypeError, match="no option 'factorized'"):
        regression.cavi(X, Y, factorized=True)
