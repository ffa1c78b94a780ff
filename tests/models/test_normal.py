import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.models import normal

X = np.array([4.1, 5.2, 4.8, 5.9, 5.0, 4.4, 5.6, 5.0])
PRIOR = {"m0": 3.0, "kappa0": 0.7, "a0": 2.5, "b0": 1.3}
both_fits = pytest.mark.parametrize("fit", [normal.exact, normal.cavi])

# A grid over μ and log σ², on which the model is written out with SciPy's densities.
MU, LOG_VAR = np.meshgrid(np.linspace(-4, 14, 601), np.linspace(-4, 6, 301), indexing="ij")
VAR = np.exp(LOG_VAR)
AREA = VAR * (MU[1, 0] - MU[0, 0]) * (LOG_VAR[0, 1] - LOG_VAR[0, 0])
LOG_JOINT = (
    stats.invgamma(PRIOR["a0"], scale=PRIOR["b0"]).logpdf(VAR)
    + stats.norm(PRIOR["m0"], np.sqrt(VAR / PRIOR["kappa0"])).logpdf(MU)
    + sum(stats.norm(MU, np.sqrt(VAR)).logpdf(value) for value in X)
)


def elbo_by_quadrature(M, V, a, b):
    log_q = stats.norm(M, np.sqrt(V)).logpdf(MU) + stats.invgamma(a, scale=b).logpdf(VAR)
    return np.sum(np.exp(log_q) * (LOG_JOINT - log_q) * AREA)


def test_the_exact_posterior_and_evidence_match_quadrature():
    posterior, mass = normal.exact(X, **PRIOR), np.exp(LOG_JOINT) * AREA
    assert posterior.log_evidence == pytest.approx(np.log(mass.sum()), abs=1e-7)
    for name, values in [("mu", MU), ("sigma", np.sqrt(VAR))]:
        mean = np.average(values, weights=mass)
        sd = np.sqrt(np.average((values - mean) ** 2, weights=mass))
        assert list(posterior.summary().loc[name, ["mean", "sd"]]) == pytest.approx([mean, sd])


def test_the_elbo_of_every_sweep_matches_quadrature():
    fit = normal.cavi(X, **PRIOR)
    assert fit.elbo == pytest.approx([elbo_by_quadrature(*row) for row in fit.path], abs=1e-7)


def test_no_nudge_to_a_factor_raises_the_elbo():
    best = normal.cavi(X, **PRIOR).path[-1]
    for nudge in 0.003 * np.vstack([np.eye(4), -np.eye(4)]):
        assert elbo_by_quadrature(*best * (1 + nudge)) < elbo_by_quadrature(*best)


@given(
    x=st.lists(st.floats(-1e3, 1e3), min_size=2, max_size=30),
    m0=st.floats(-100, 100),
    log_prior=st.tuples(*[st.floats(-6, 4)] * 3),
)
def test_the_elbo_never_falls_and_stays_under_the_evidence(x, m0, log_prior):
    prior = dict(zip(["kappa0", "a0", "b0"], np.exp(log_prior), strict=True), m0=m0)
    fit = normal.cavi(x, **prior)
    assert fit.converged
    assert np.all(np.diff(fit.elbo) >= -1e-9)
    assert fit.elbo[-1] < normal.exact(x, **prior).log_evidence
    assert np.isfinite(fit.summary().to_numpy()).all()


@both_fits
def test_draws_follow_the_marginals(fit):
    posterior = fit(X, **PRIOR)
    for name, draws in zip(posterior.names, posterior.sample(20_000, rng=0).T, strict=True):
        assert stats.kstest(draws, posterior.marginal(name).cdf).pvalue > 1e-4


def test_exact_draws_of_mu_spread_with_sigma():
    posterior = normal.exact(X, **PRIOR)
    mu, sigma = posterior.sample(20_000, rng=0).T
    standardised = (mu - posterior.m) / sigma * np.sqrt(PRIOR["kappa0"] + len(X))
    assert stats.kstest(standardised, "norm").pvalue > 1e-4


@both_fits
def test_michelson_matches_nist(fit, reference):
    nist = json.loads((reference / "published_values.json").read_text())["michelson_nist"]
    posterior = fit(datasets.load("michelson")["speed"])
    assert posterior.marginal("mu").mean() == pytest.approx(1000 * nist["mean"] - 299_000, abs=1e-4)
    # A vague prior gives E[1/σ²] = n / Σ(x − x̄)², and NIST divides by n − 1.
    sd = np.sqrt(posterior.b / posterior.a * 100 / 99)
    assert sd == pytest.approx(1000 * nist["sd"], rel=2e-4)


def test_newcomb_matches_bayesian_data_analysis(reference):
    book = json.loads((reference / "published_values.json").read_text())["newcomb_bda"]
    mu = normal.exact(datasets.load("newcomb")["time"]).summary().loc["mu"]
    assert mu["mean"] == pytest.approx(book["mean"], abs=0.06)
    assert [mu["2.5%"], mu["97.5%"]] == pytest.approx(book["interval95_mu"], abs=0.06)


@both_fits
def test_a_million_values_give_the_classical_standard_errors(fit):
    x = np.random.default_rng(0).normal(50, 3, 10**6)
    sds = fit(x).summary()["sd"]
    assert list(sds) == pytest.approx(x.std() / np.sqrt([1e6, 2e6]), rel=1e-3)


@pytest.mark.parametrize(
    "x", [9.81 + 0.014 * np.random.default_rng(0).normal(size=12), [299_850, 299_740, 299_960]]
)
def test_the_default_prior_gives_the_classical_answer(x):
    n, posterior = len(x), normal.exact(x)
    low, high = np.sqrt(n * np.var(x) / stats.chi2(n).ppf([0.975, 0.025]))
    assert posterior.marginal("mu").mean() == pytest.approx(np.mean(x), abs=1e-6 * np.std(x))
    assert posterior.marginal("sigma").ppf([0.025, 0.975]) == pytest.approx([low, high], rel=0.02)


@both_fits
def test_equal_values_need_a_prior_with_a_scale(fit):
    with pytest.raises(ValueError, match="does not vary.*b0"):
        fit([0.1] * 3)
    assert fit([0.1] * 3, b0=1).marginal("mu").mean() == pytest.approx(0.1)


def test_too_few_sweeps_warn():
    with pytest.warns(FitWarning, match="max_sweeps"):
        fit = normal.cavi(X, **PRIOR, max_sweeps=1)
    assert not fit.converged and len(fit.elbo) == 1


@both_fits
@pytest.mark.parametrize(
    ("x", "prior", "message"),
    [
        ([], {}, "x is empty"),
        ([1, np.nan], {}, r"x\[1\] = nan"),
        ([1, "2"], {}, r"x\[1\] = '2'"),
        ([[1, 2]], {}, "flat list"),
        ([1, 1e200], {}, r"x\[1\].*too large"),
        ([3.0], {}, "one value"),
        (X, {"kappa0": 0}, "kappa0"),
        (X, {"a0": -1}, "a0"),
        (X, {"b0": np.inf}, "b0"),
        (X, {"m0": np.nan}, "m0"),
    ],
)
def test_bad_input_is_named(fit, x, prior, message):
    with pytest.raises(ValueError, match=message):
        fit(x, **prior)
