"""The mark scheme of 13, derived afresh; and right answers written in other ways."""

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats
from sympy import stats as symbolic

from vi_helpers.course.catalogue import installed

x, mu, u, w, a = sp.symbols("x mu u w a", real=True)
sigma, nu, b, v = sp.symbols("sigma nu b v", positive=True)
LOG_T = sp.log(symbolic.density(symbolic.StudentT("t", nu))((x - mu) / sigma) / sigma)


def verdict(name, answer, seed=0):
    exercise = installed().exercise(f"own_model.{name}")
    return exercise.judge(exercise.observe(answer, seed), seed)


def best_encoder():
    draw = a * x + sp.sqrt(v) * symbolic.Normal("e", 0, 1)
    log_joint = -((x - w * draw) ** 2) / (2 * sigma**2) - draw**2 / 2
    [best] = sp.solve(symbolic.E(sp.expand(log_joint)).diff(a), a)
    return best


@pytest.mark.parametrize(
    ("name", "derive"),
    [
        ("log_likelihood", lambda: LOG_T.replace(sp.beta, lambda *_: nu)),  # its constant is free
        ("pull", lambda: LOG_T.diff(mu)),
        ("log_prior", lambda: sp.log((1 - sp.exp(-sp.exp(u) / b)).diff(u))),  # from P(log σ ≤ u)
        ("log_jacobian", lambda: sp.log((1 / (1 + sp.exp(-u))).diff(u))),
        ("encoder", best_encoder),
    ],
)
def test_formula_follows_from_the_model(name, derive):
    assert verdict(name, derive()).status == "correct"


def newcomb_by_scipy(z, x):
    return [
        stats.t.logpdf(x, 4, mu, np.exp(u)).sum()
        + stats.norm.logpdf(mu, 0, 100)
        + stats.gumbel_l.logpdf(u, np.log(10))
        for mu, u in z
    ]


def log_odds(z, temperature):
    return z[:, :1] + z[:, 1:] * (temperature - 70) / 10


def challenger_without_constants(z, temperature, x):
    eta = log_odds(z, temperature)
    terms = x * special.log_expit(eta) + (6 - x) * special.log_expit(-eta)
    return terms.sum(axis=1) - (z**2).sum(axis=1) / 200


def challenger_through_theta(z, temperature, x):
    terms = stats.binom.logpmf(x, 6, special.expit(log_odds(z, temperature)))
    return terms.sum(axis=1) + stats.norm.logpdf(z, 0, 10).sum(axis=1)


def risk_by_scipy(z, temperature):
    return stats.binom.sf(0, 6, special.expit(log_odds(z, temperature))).mean()


@pytest.mark.parametrize("seed", range(10))
def test_functions_pass_with_or_without_their_constants(seed):
    assert verdict("newcomb_log_density", newcomb_by_scipy, seed).status == "correct"
    assert verdict("challenger_log_density", challenger_without_constants, seed).status == "correct"
    assert verdict("risk", risk_by_scipy, seed).status == "correct"


def test_right_algebra_that_overflows_is_told_so():
    judged = verdict("challenger_log_density", challenger_through_theta)
    assert judged.status == "wrong" and "overflows" in judged.message


def test_a_log_density_that_is_always_nan_is_not_told_that_its_algebra_is_right():
    judged = verdict("challenger_log_density", lambda z, *_: np.full(len(z), np.nan))
    assert judged.status == "wrong" and not judged.known_mistake
