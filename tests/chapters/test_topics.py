"""Each formula of the mark scheme, derived afresh from the model."""

from itertools import combinations

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from vi_helpers.chapters.topics import exercises as scheme
from vi_helpers.inference import dirichlet
from vi_helpers.models import lda

ANSWERS = {exercise.name: getattr(exercise, "answer", None) for exercise in scheme.EXERCISES}


def value(name, **at):
    answer = sp.Matrix([ANSWERS[name]])
    answer = answer.subs({symbol: at[symbol.name] for symbol in answer.free_symbols})
    return np.array(answer.evalf(), dtype=float).squeeze()


def logs(beta):
    return np.log([beta, 1 - beta])


def test_expected_log_by_quadrature():
    want = stats.beta(1.5, 2).expect(np.log) + stats.beta(3, 7).expect(np.log)
    got = value("expected_log", gamma1=1.5, gamma2=2, lambda1=3, lambda2=7)
    assert got == pytest.approx(want)


def test_the_responsibility_is_where_the_elbo_is_level():
    r, first, second = sp.Symbol("r"), scheme.t1 + scheme.b1, scheme.t2 + scheme.b2
    elbo = r * (first - sp.log(r)) + (1 - r) * (second - sp.log(1 - r))
    [best] = sp.solve(elbo.diff(r), r)
    assert sp.simplify(best - ANSWERS["responsibility"]) == 0


def test_the_concentration_follows_from_the_mean_field_rule():
    theta, labels = sp.Symbol("theta", positive=True), sp.symbols("z:5")
    log_joint = sp.log(theta ** (scheme.alpha - 1) * sp.prod(theta**z for z in labels))
    means = dict(zip(labels, [scheme.r1] * 2 + [scheme.r2] * 3, strict=True))
    exponent = sp.expand_log(log_joint, force=True).subs(means).diff(theta) * theta
    assert (
        sp.simplify(exponent + 1 - ANSWERS["concentration"].subs({scheme.x1: 2, scheme.x2: 3})) == 0
    )


def test_the_target_averages_over_all_batches_to_the_conjugate_update():
    given = [3, 0, 1.5, 7, 2]
    targets = [value("target", eta=0.1, n=5, B=2, c=sum(pair)) for pair in combinations(given, 2)]
    assert np.mean(targets) == pytest.approx(0.1 + sum(given))


def test_the_fisher_matrix_is_the_covariance_of_the_logs():
    q = stats.beta(2.5, 4)
    mean = np.array([q.expect(lambda beta, v=v: logs(beta)[v]) for v in range(2)])
    want = [
        [q.expect(lambda beta, u=u, v=v: (logs(beta) - mean)[[u, v]].prod()) for v in range(2)]
        for u in range(2)
    ]
    np.testing.assert_allclose(value("fisher", lambda1=2.5, lambda2=4), want, rtol=1e-6)


def test_the_natural_gradient_from_the_slope_of_an_elbo_by_quadrature():
    lam, target = np.array([2.5, 4]), np.array([6, 0.7])

    def elbo(lam):
        q = stats.beta(*lam)
        return q.expect(lambda beta: (target - 1) @ logs(beta)) + q.entropy()

    gradient = [(elbo(lam + step) - elbo(lam - step)) / 2e-3 for step in 1e-3 * np.eye(2)]
    want = np.linalg.solve(value("fisher", lambda1=2.5, lambda2=4), gradient)
    got = value("natural_gradient", lambda1=2.5, lambda2=4, target1=6, target2=0.7)
    np.testing.assert_allclose(got, want, rtol=1e-4)


def test_the_two_functions_make_up_a_step_of_the_library():
    rng = np.random.default_rng(0)
    x, lam = rng.poisson(2, (3, 6)).astype(float), rng.uniform(0.5, 9, (4, 6))
    fits = [lda.local_step(row, dirichlet.expected_log(lam), 0.5) for row in x]
    gammas = [gamma for gamma, _ in fits]
    r = [[scheme.sweep(word, gamma, lam, 0) for word in np.eye(6)] for gamma in gammas]
    c = lda.expected_counts(x, np.array([ours for _, ours in fits]))
    np.testing.assert_allclose(
        scheme.svi_step(lam, x, np.transpose(r, (0, 2, 1)), 30, 0.1, 0.2),
        lda.svi_step(lam, c, 0.1, 10, 0.2),
    )
    for row, gamma in zip(x, gammas, strict=True):
        assert np.abs(scheme.sweep(row, gamma, lam, 0.5) - gamma).mean() < lda.SETTLED
