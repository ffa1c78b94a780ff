"""Each formula of 05_coordinate_ascent, derived afresh from its model."""

import numpy as np
import pytest
import sympy as sp
from sympy import stats

from vi_helpers.chapters.cavi import exercises as cavi
from vi_helpers.chapters.cavi.exercises import (
    KL,
    C,
    D,
    M,
    V,
    Z,
    a0,
    b0,
    kappa0,
    m,
    m0,
    n,
    tau,
    v,
    x,
    z,
)
from vi_helpers.models import normal

ANSWERS = {each.name: getattr(each, "answer", None) for each in cavi.EXERCISES}
mu, variance = sp.Symbol("mu", real=True), sp.Symbol("variance", positive=True)
DATA = [1, 2, 6]


def log_density(variable, at):
    return sp.expand_log(sp.log(stats.density(variable)(at)), force=True)


def log_normal(at, mean, var):
    return log_density(stats.Normal("y", mean, sp.sqrt(var)), at)


def expect(formula, symbol, mean, var):
    """The expectation under a normal, one term at a time."""
    e = sp.Symbol("e", real=True)
    terms = sp.Add.make_args(sp.expand(formula.subs(symbol, mean + sp.sqrt(var) * e)))
    parts, weight = (term.as_independent(e) for term in terms), sp.exp(-(e**2) / 2)
    total = sum(c * sp.integrate(f * weight, (e, -sp.oo, sp.oo)) for c, f in parts)
    return total / sp.sqrt(2 * sp.pi)


def same(ours, theirs):
    return sp.simplify(sp.Matrix([ours]) - sp.Matrix([theirs])).is_zero_matrix


NORMAL_JOINT = (
    sum(log_normal(each, mu, variance) for each in DATA)
    + log_normal(mu, m0, variance / kappa0)
    + log_density(stats.GammaInverse("y", a0, b0), variance)
)
ONE_COUNT = x * z - sp.exp(z) + log_normal(z, mu, variance)


def test_the_answer_to_two_values_is_derived_afresh():
    r = ANSWERS["two_values"]
    p = sp.Symbol("p", positive=True)
    elbo = p * (cavi.f1 - sp.log(p)) + (1 - p) * (cavi.f0 - sp.log(1 - p))
    assert same(elbo.diff(p).subs(p, r), 0)


def test_the_answer_to_rule_is_derived_afresh():
    f, log_q = 3 * z - z**2, log_normal(z, m, v)
    total = sp.simplify(sp.integrate(sp.exp(f), (z, -sp.oo, sp.oo)))
    values = {Z: total, KL: expect(log_q - f + sp.log(total), z, m, v)}
    assert same(ANSWERS["rule"].subs(values), expect(f - log_q, z, m, v) + C)


def test_the_answer_to_update_mu_is_derived_afresh():
    log_q = NORMAL_JOINT.subs(variance, 1 / tau)  # linear in 1/σ² wherever it has μ
    wanted = [sp.solve(log_q.diff(mu), mu)[0], -1 / log_q.diff(mu, 2)]
    assert same([each.subs({n: 3, cavi.xbar: 3}) for each in ANSWERS["update_mu"]], wanted)


def test_the_answer_to_update_variance_is_derived_afresh():
    a, b = (
        each.subs({n: 3, D: sum((datum - M) ** 2 for datum in DATA)})
        for each in ANSWERS["update_variance"]
    )
    slope = expect(NORMAL_JOINT.diff(variance), mu, M, V)
    assert same(slope, -(a + 1) / variance + b / variance**2)


def test_the_answer_to_expectations_is_derived_afresh():
    assert same(ANSWERS["expected_square"], expect((x - mu) ** 2, mu, M, V))
    assert same(ANSWERS["expected_rate"], expect(sp.exp(z), z, m, v))


def test_the_answer_to_local_factors_is_derived_afresh():
    f = expect(ONE_COUNT, mu, M, V).subs(variance, 1 / tau)
    assert same(ANSWERS["log_local"].diff(z), f.diff(z))
    elbo = expect(f - log_normal(z, m, v), z, m, v)
    gradient = [elbo.diff(m), elbo.diff(v)]
    assert same([ANSWERS["local_elbo"].diff(each) for each in (m, v)], gradient)
    assert same(ANSWERS["local_gradient"], gradient)


def test_sweep_is_the_librarys():
    for q, data, prior in cavi.sweep_inputs(np.random.default_rng(0)):
        wanted = normal.sweep(q[2] / q[3], data, normal.NormalInverseGamma(*prior))
        assert ANSWERS["sweep"](q, data, prior) == pytest.approx(tuple(wanted))
