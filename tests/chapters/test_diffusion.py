"""Each answer of the mark scheme, derived afresh, and other ways in which students may write it."""

import autograd.numpy as anp
import numpy as np
import pytest
import sympy as sp
from autograd import grad

from vi_helpers import plots
from vi_helpers.chapters.diffusion import exercises as scheme
from vi_helpers.chapters.diffusion.exercises import a, alpha, beta, m, s, x, z
from vi_helpers.models import diffusion
from vi_helpers.models.diffusion.chain import Chain
from vi_helpers.models.diffusion.model import Model, denoise

EXERCISE = {exercise.name: exercise for exercise in scheme.EXERCISES}
y, eps = sp.symbols("y eps", real=True)


def verdict(name, answer):
    exercise = EXERCISE[name]
    return exercise.judge(exercise.observe(answer))


def status(name, answer):
    return verdict(name, answer).status


def normal_in(variable, log_density):
    """The mean and variance of a normal: its peak, and its curvature."""
    [peak] = sp.solve(log_density.diff(variable), variable)
    return [peak, -1 / log_density.diff(variable, 2)]


def step_back():
    prior = -((y - sp.sqrt(a) * x) ** 2) / (2 * (1 - a))
    return normal_in(y, prior - (z - sp.sqrt(1 - beta) * y) ** 2 / (2 * beta))


def test_the_answer_to_moments_is_derived_afresh():
    """Two equally likely points can have any mean and variance, and only those matter."""
    signs = (-1, 1)
    noised = [sp.sqrt(alpha) * (m + i * s) + sp.sqrt(1 - alpha) * j for i in signs for j in signs]
    mean = sum(noised) / 4
    assert status("moments", [mean, sum((each - mean) ** 2 for each in noised) / 4]) == "correct"


def test_the_answer_to_posterior_is_derived_afresh():
    assert status("posterior", step_back()) == "correct"
    typed = "((sqrt(a) beta x + (1-a) z sqrt(1-beta))/(1 - a + a beta), 1/(1/(1-a) + 1/beta - 1))"
    assert status("posterior", typed) == "correct"


def test_the_answer_to_weight_is_derived_afresh():
    mean = step_back()[0].subs({x: (z - sp.sqrt(1 - alpha) * eps) / sp.sqrt(alpha)})
    slope = mean.diff(eps).subs(a, alpha / (1 - beta))
    assert status("weight", slope**2 / (2 * beta)) == "correct"
    assert status("weight", "(beta/sqrt((1-alpha)(1-beta)))^2 / (2 beta)") == "correct"


def test_the_answer_to_best_guess_is_derived_afresh():
    data = (z - sp.sqrt(1 - alpha) * eps) / sp.sqrt(alpha)
    mean, _ = normal_in(eps, -(eps**2) / 2 - (data - m) ** 2 / (2 * s**2))
    assert status("best_guess", mean) == "correct"


BY_LOGS = """
ELBO = E_q[log p(x|z1) + log p(z1|z2) + log p(z2|z3) + log p(z3)] - E_q[log q(z1, z2, z3 | x)]
= E_q[log p(x|z1)] + E_q[log(p(z1|z2)/q(z1|x,z2))] + E_q[log(p(z2|z3)/q(z2|x,z3))]
  + E_q[log(p(z3)/q(z3|x))]
"""
AS_KLS = """= -KL(q(z3|x) || p(z3))
  + E_q[log p(x|z1) - KL(q(z1|x,z2) || p(z1|z2)) - KL(q(z2|x,z3) || p(z2|z3))]
"""


def test_derive_elbo_by_another_route():
    assert status("derive_elbo", BY_LOGS + AS_KLS) == "correct"
    assert status("derive_elbo", BY_LOGS) == "wrong"  # true, but it has no KL yet


@pytest.mark.parametrize(
    ("kls", "why"),
    [
        ("KL(q(z1, z2, z3 | x) || p(z1, z2, z3))", "not a factor of p"),
        (
            "KL(q(z1|x) || p(z1)) + E_q[KL(q(z2|z1) || p(z2|z1)) + KL(q(z3|z2) || p(z3|z2))]",
            "not a factor of p",
        ),
        (
            "KL(q(z3|x) || p(z3)) + E_q[KL(q(z1|z2,x) || p(z1|z2)) + KL(q(z2|z3) || p(z2|z3))]",
            "Unless it is given x",
        ),
    ],
)
def test_derive_elbo_asks_for_the_kls_of_the_steps_back(kls, why):
    judged = verdict("derive_elbo", f"ELBO = E_q[log p(x|z1)] - ({kls})")
    assert judged.status == "wrong" and why in judged.message


@pytest.mark.parametrize(
    ("right", "wrong", "why"),
    [
        ("q(z2|x,z3) || p(z2|z3)", "p(z2|z3) || q(z2|x,z3)", "mean under its first argument"),
        ("E_q[log p(x|z1) -", "E_q[log p(x|z1)] + [-", "needs an `E_q[...]`"),
        ("-KL(q(z3|x)", "KL(q(z3|x)", "The sign of `KL(q(z3|x) || p(z3))`"),
        ("- KL(q(z2|x,z3)", "+ KL(q(z2|x,z3)", "The sign of `KL(q(z2|x,z3) || p(z2|z3))`"),
        ("q(z1|x,z2)", "q(z1|x)", "factor by factor"),
    ],
)
def test_derive_elbo_names_the_slip_in_a_false_step(right, wrong, why):
    judged = verdict("derive_elbo", "ELBO " + AS_KLS.replace(right, wrong))
    assert judged.status == "wrong" and why in judged.message


def test_a_formula_may_keep_the_subscript_t():
    assert status("moments", [r"\sqrt{\alpha_t} m", "α_t s^2 + 1 - alpha_{t}"]) == "correct"
    assert status("weight", r"\frac{\beta_t}{2(1-\beta_t)(1-\alpha_t)}") == "correct"
    assert status("weight", r"\frac{\beta_t}{2(1-\beta_t)(1-\alpha_{t-1})}") == "wrong"
    guess = "sqrt(1 - alpha_t) (z_t - sqrt(alpha_t) m) / (alpha_t s^2 + 1 - alpha_t)"
    assert status("best_guess", guess) == "correct"


def test_noise_loss_written_row_by_row():
    def by_rows(predict, x, t, eps, alpha, w):
        total = 0
        for row, step, noise in zip(x, t, eps, strict=True):
            z = alpha[step] ** 0.5 * row + (1 - alpha[step]) ** 0.5 * noise
            total += w[step] * np.linalg.norm(noise - predict(z, step)) ** 2
        return total / len(x) * len(w[1:])

    assert status("noise_loss", by_rows) == "correct"


def test_noise_loss_is_the_librarys():
    chain, rng = diffusion.schedule(5), np.random.default_rng(0)
    batch = rng.normal(size=(9, 2)), rng.integers(1, 6, 9), rng.normal(size=(9, 2))
    w = np.append(0, diffusion.learning.weight(chain, np.arange(1, 6)))
    ours = EXERCISE["noise_loss"].answer(lambda z, t: np.sin(z), *batch, chain.alpha, w)
    assert ours == pytest.approx(diffusion.learning.loss(lambda z, t: np.sin(z), chain, *batch))


def test_mixture_score_is_autograds():
    def by_autograd(z, alpha, weights, means, variances):
        v = 1 + alpha * (variances - 1)

        def log_q(z):
            terms = weights * anp.exp(-((z - alpha**0.5 * means) ** 2) / (2 * v)) / v**0.5
            return anp.log(anp.sum(terms))

        return [grad(log_q)(each) for each in z]

    assert status("mixture_score", by_autograd) == "correct"


def test_sampler_by_way_of_a_guess_of_x():
    def by_the_posterior(predict, beta, alpha, noise):
        z = noise[-1]
        for t in reversed(range(1, len(noise))):
            x = (z - np.sqrt(1 - alpha[t]) * predict(z, t)) / np.sqrt(alpha[t])
            z = Chain(beta).posterior(z, x, t)[0] + beta[t] ** 0.5 * noise[t - 1]
        return z

    assert status("sampler", by_the_posterior) == "correct"


def test_the_sampler_is_the_librarys_and_may_not_borrow_it():
    def borrowed(predict, beta, alpha, noise):
        return denoise(Model(Chain(beta), predict, noise.shape[-1]), noise)[0]

    exercise = EXERCISE["sampler"]
    for case in exercise.inputs(np.random.default_rng(0)):
        assert exercise.answer(*case) == pytest.approx(borrowed(*case))
    assert "denoise" in exercise.judge(exercise.observe(borrowed)).message


def test_a_figure_refuses_a_model_or_a_step_that_it_cannot_draw():
    plane = diffusion.ideal(diffusion.Mixture([1], [[0, 0]], [np.eye(2)]), diffusion.schedule(3))
    with pytest.raises(ValueError, match="dim = 1"):
        plots.diffusion.bound(plane)
    with pytest.raises(ValueError, match="from 1 to 3"):
        plots.diffusion.scores(plane, t=0)
