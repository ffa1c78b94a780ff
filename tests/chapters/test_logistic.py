"""The mark scheme of 20 against the model, other ways to answer it, and what its prose claims."""

import numpy as np
import pytest
from autograd import grad, hessian
from autograd import numpy as anp

from vi_helpers import datasets, explore
from vi_helpers.chapters.logistic.exercises import EXERCISES
from vi_helpers.models import logistic

BY_NAME = {exercise.name: exercise for exercise in EXERCISES}
FLIGHTS = datasets.load("challenger")
x, Y = (FLIGHTS["temperature_f"].to_numpy() - 70) / 10, FLIGHTS["any_distress"].to_numpy()
X = np.column_stack([np.ones(23), x])
TYPED = {
    "precision": [
        "A = alpha I + X^T diag(r ⊙ (1 - r)) X",
        "sum_i sigma(w^T x_i) sigma(-w^T x_i) x_i x_i^T + alpha*I",
        r"\alpha \mathbf I + \sum_{n=1}^N r_n (1 - r_n) \mathbf x_n \mathbf x_n^\top",
        "alpha*I + X^T diag(r*(1-r)) X",
        "alpha I + sum_n sigma(a_n) (1 - sigma(a_n)) x_n x_n^T",
        "alpha I_D + sum_n sigma'(x_n^T w) x_n x_n^T",
    ],
    "tangent": [
        r"\lambda(\xi) = \frac{1}{2\xi} \left[ \sigma(\xi) - \frac12 \right]",
        "sinh(xi/2) / (4*xi*cosh(xi/2))",
        "lambda = 1/(4 ξ) tanh(ξ/2)",
    ],
    "bound_site": [
        "tau = 2 lambda, h = y - 0.5",
        r"(2\lambda, \frac{2y - 1}{2})",
        "[2*lam, y-1/2]",
        "(2 lambda(xi_n), y_n - 1/2)",
        "(tanh(xi/2)/(2 xi), y - 1/2)",
    ],
    "best_xi": [
        "xi^2 = (x^T m)^2 + x^T S x",
        "tr(x x^T (S + m m^T))",
        "x'Sx + (m'x)^2",
        "mu^2 + v",
        "x_n^T (S + m m^T) x_n",
    ],
    "elbo_gradient": [
        "X^T diag(g) X + (S^-1 - alpha I)/2",
        r"\nabla_S \text{ELBO} = \sum_i g_i x_i x_i^\top - \frac12 (\alpha I - S^{-1})",
        "sum_n g_n x_n x_n^T - alpha/2 I + 1/2 S^-1",
    ],
    "cavity": [
        "((mu/v - h)/(1/v - tau), 1/(1/v - tau))",
        "v_c = (v^-1 - tau)^-1, mu_c = (mu - h v)/(1 - v tau)",
        "(mu + v (tau mu - h)/(1 - tau v), v + tau v^2/(1 - tau v))",
    ],
}


def assert_is(q, m, S):
    assert [*m, *S.flat] == pytest.approx([*q.mean, *q.cov.flat], rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", TYPED)
def test_other_ways_to_type_an_answer_are_accepted(name):
    for text in TYPED[name]:
        verdict = BY_NAME[name].judge(BY_NAME[name].observe(text))
        assert verdict.status == "correct", (text, verdict)


def test_the_newton_step_is_that_of_automatic_derivatives():
    def log_joint(w):
        return anp.sum(Y * (X @ w) - anp.logaddexp(0, X @ w)) - 0.15 * w @ w

    w = np.array([0.4, -1.0])
    step = np.linalg.solve(hessian(log_joint)(w), grad(log_joint)(w))
    assert BY_NAME["newton_step"].answer(w, X, Y, 0.3) == pytest.approx(w - step)


def test_a_step_may_be_added_in_place():
    exercise = BY_NAME["newton_step"]

    def newton_step(w, X, y, alpha):
        r = 1 / (1 + np.exp(-X @ w))
        A = alpha * np.eye(len(w)) + X.T * (r * (1 - r)) @ X
        w += np.linalg.solve(A, X.T @ (y - r) - alpha * w)
        return w

    assert exercise.judge(exercise.observe(newton_step)).status == "correct"


def test_the_students_algorithms_end_at_the_librarys_fits():
    m, S, bound = BY_NAME["jaakkola_jordan"].answer(X, Y, 0.16, 100)
    fit = logistic.jaakkola_jordan(x, Y, prior_sd=2.5)
    assert_is(fit.q, m, S)
    assert bound == pytest.approx(fit.elbo[-1])
    m, S = np.zeros(2), np.eye(2)
    for _ in range(40):
        m, S = BY_NAME["gaussian_vi_step"].answer(m, S, X, Y, 0.16)
    assert_is(logistic.gaussian_vi(x, Y, prior_sd=2.5).q, m, S)
    in_turn = BY_NAME["expectation_propagation"].answer(X, Y, 0.16, 10)
    assert_is(logistic.expectation_propagation(x, Y, prior_sd=2.5).q, *in_turn)


@pytest.mark.slow
def test_the_widget_shows_what_its_questions_ask_about():
    scene = explore.logistic.four_fits().scene

    def errors(prior_sd, left_out):
        """For each method: how far its peak is from the exact mean, and its height."""
        scene.show(prior_sd, left_out)
        curves = [line.get_xydata() for line in scene.densities[1:]]
        return np.abs([curve[curve[:, 1].argmax()] for curve in curves]).T

    offsets, heights = errors(0.5, 0)
    assert offsets.max() < 0.05 and np.ptp(heights) < 0.02
    assert errors(2.5, 3)[1].argmax() == 1
    assert errors(10, 3)[0].argmax() == 0
    exact, laplace, *others = (line.get_ydata()[50] for line in scene.risks)  # at 80 °F
    assert laplace > 10 * max(exact, *others)
    is_positive = scene.densities[0].get_xdata() > scene.zero.get_xdata()[0]
    exact, laplace, *others = (line.get_ydata()[is_positive].sum() for line in scene.densities)
    assert laplace > 10 * exact and laplace > 5 * max(others)
