"""Each answer again, from the drawn model, by the library's KL or by quadrature, and a search."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part, marked
from drawing import answer, drawn, draws
from scipy import optimize, special

from vi_helpers import inference
from vi_helpers.chapters.approximation import exercises

SIGMAS = {"sigma1": 0.7, "sigma2": 1.9}
SIGMA = 1.3
LOG_X = np.linspace(-45, 45, 4001)


def best_scale(objective):
    found = optimize.minimize_scalar(
        lambda t: objective(np.exp(t)), bounds=(-7, 7), method="bounded", options={"xatol": 1e-9}
    )
    return np.exp(found.x)


def change(function):
    return function(1.6) - function(0.9)


def gaussians(problem, sigmas):
    """p, and q as a function of λ."""
    axes = problem.values["axes"]

    def column(field):
        entries = [sp.S(getattr(axis, field)) for axis in axes]
        return np.array(
            [x.subs({s: sigmas[s.name] for s in x.free_symbols}) for x in entries], float
        )

    mixing = np.eye(len(axes))
    mixing[:, 0] += column("slope")
    p = inference.Gaussian(
        mixing @ column("offset"), mixing @ np.diag(column("variance")) @ mixing.T
    )
    shares = np.diag(column("share"))
    return p, lambda lam: inference.Gaussian(np.zeros(len(axes)), lam**2 * shares)


def check_shared_variance(problem):
    p, q = gaussians(problem, SIGMAS)
    wide, _ = gaussians(problem, SIGMAS | {problem.values["growing"].name: 1e4})
    best = best_scale(lambda lam: inference.kl(q(lam), p))
    limit = best_scale(lambda lam: inference.kl(q(lam), wide))
    covering = best_scale(lambda lam: inference.kl(p, q(lam)))

    assert change(lambda lam: answer(problem, "a", lam=lam, **SIGMAS)) == pytest.approx(
        change(lambda lam: inference.kl(q(lam), p))
    )
    assert answer(problem, "b", **SIGMAS) == pytest.approx(best**2, rel=1e-5)
    assert answer(problem, "c", **SIGMAS) == pytest.approx(inference.kl(q(best), p))
    assert answer(problem, "d", **SIGMAS) == pytest.approx(limit**2, rel=1e-5)
    assert answer(problem, "e", **SIGMAS) == pytest.approx(covering**2, rel=1e-5)


def test_shared_variance_has_the_answers_that_numerics_give():
    for problem in draws("approximation.shared_variance"):
        check_shared_variance(problem)


def stationary_point(objective, lam):
    """The one λ > 0 at which the slope is zero, if there is one."""
    found = sp.solve(objective.diff(lam), lam, simplify=False)
    return found[0] if len(found) == 1 else None


def best_variance(problem, answers):
    best = stationary_point(answers["a"], problem.values["lam"])
    return best and sp.together(best**2)


def kl_at_own_variance(problem, answers):
    """The student's J, with the constants that the KL between two normals has."""
    axes, lam = problem.values["axes"], problem.values["lam"]
    a, b = answers["a"], answers["b"]
    volume = sp.prod(axis.variance / axis.share for axis in axes) * b ** a.coeff(sp.log(lam))
    squares = a.coeff(lam**2) * b + sum(axis.offset**2 / axis.variance - 1 for axis in axes) / 2
    return sp.log(sp.factor(volume)) / 2 + sp.factor(squares)


def limit_of_own_variance(problem, answers):
    return sp.limit(answers["b"], problem.values["growing"], sp.oo)


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_shared_variance_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "approximation.shared_variance",
        steps={"b": best_variance, "c": kl_at_own_variance, "d": limit_of_own_variance},
        may_be_refused=["Not every axis"],  # with the true q's constants, the KL can be below 0
    )


def test_a_q_that_is_misread_throughout_earns_the_smallest_kl():
    """In this draw p has the variances 3σ₁² and 4σ₂², and q has 3λ² and λ²."""
    problem = drawn("approximation.shared_variance", 1)
    answers = {
        "a": "-2 log(lambda) + lambda^2/(6 sigma_1^2) + lambda^2/(8 sigma_2^2)",
        "c": "log((3 sigma_1^2 + 4 sigma_2^2)/(2 sqrt(12) sigma_1 sigma_2))",
    }
    assert marked(problem, answers)["c"].follows == ("a",)


@pytest.mark.parametrize(
    ("family", "a", "b"),
    [
        ("shared_variance", "(lambda^2 - sigma_1 sigma_2)^2", "sigma_1 sigma_2"),
        ("wrong_shape", "(lambda - 7 sigma)^2", "7 sigma"),
    ],
)
def test_an_objective_that_is_made_up_to_show_its_minimum_goes_to_a_marker(family, a, b):
    verdict = marked(drawn(f"approximation.{family}", 0), {"a": a, "b": b})["b"]
    assert verdict.points == 0
    assert verdict.for_marker


def test_number_0_is_the_notebooks_own_problem():
    problem = drawn("approximation.shared_variance", 0)
    axes = [(a.mean, a.variance, a.share) for a in problem.values["axes"]]
    assert axes == [(0, exercises.sigma1**2, 1), (0, exercises.sigma2**2, 1)]
    assert r"J(\lambda)" in problem.question("a")
    assert r"\lambda^2" in problem.question("b")
    own = {"a": exercises.objective, "b": exercises.harmonic_mean, "e": exercises.arithmetic_mean}
    for letter, formula in own.items():
        assert sp.simplify(problem.by_letter[letter].answer - formula) == 0


def log_masses(shape, scale):
    """Of each point of a grid in log x. A symmetric density is folded onto x > 0."""
    if hasattr(shape, "variance"):
        centre = np.log(float(shape.multiple) * scale)
        return special.log_softmax(-((LOG_X - centre) ** 2) / (2 * float(shape.variance)))
    exponent = -float(shape.rate) * (np.exp(LOG_X) / scale) ** shape.power
    return special.log_softmax(float(shape.order) * LOG_X + exponent)


def kl(first, second):
    return np.exp(first) @ (first - second)


def check_wrong_shape(problem):
    p, q = log_masses(problem.values["p"], SIGMA), problem.values["q"]

    def holds(divergence, objective, optimum, unknown):
        ours = change(lambda lam: answer(problem, objective, lam=lam, sigma=SIGMA))
        best = float(unknown.subs(exercises.lam, best_scale(divergence)))
        assert ours == pytest.approx(change(divergence))
        assert answer(problem, optimum, sigma=SIGMA) == pytest.approx(best, rel=1e-5)

    holds(lambda lam: kl(log_masses(q, lam), p), "a", "b", problem.values["reverse"].unknown)
    holds(lambda lam: kl(p, log_masses(q, lam)), "c", "d", problem.values["forward"].unknown)


def test_wrong_shape_has_the_answers_that_numerics_give():
    for problem in draws("approximation.wrong_shape"):
        check_wrong_shape(problem)


def best_scale_for(letter, divergence):
    def step(problem, answers):
        best = stationary_point(answers[letter], problem.values["lam"])
        return best and best ** problem.values[divergence].degree

    return step


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_wrong_shape_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "approximation.wrong_shape",
        steps={"b": best_scale_for("a", "reverse"), "d": best_scale_for("c", "forward")},
    )
