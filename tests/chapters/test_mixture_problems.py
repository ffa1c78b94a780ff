"""Each answer again, from the drawn numbers: the library's updates, and a sum over all labels."""

import itertools

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part
from drawing import answer, draws, floats
from scipy import stats

from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.models import mixture
from vi_helpers.models.mixture._inputs import Prior

PROBLEMS = draws("mixture.two_points", usually=30)
every_problem = pytest.mark.parametrize("problem", PROBLEMS, ids=range(len(PROBLEMS)))
NU = 1e9  # with so many degrees of freedom, the library's prior makes the variance known


def log_joint(problem, labels):
    """log p(x, z). Given the labels, the points are jointly normal, and share any mean they use."""
    alpha0, kappa0, m0, variance, *x = floats(problem, "alpha0 kappa0 m0 variance x1 x2")
    cov = variance * (np.eye(2) + np.equal.outer(labels, labels) / kappa0)
    chance = stats.beta(alpha0, alpha0).expect(
        lambda pi: np.prod([pi if label == 1 else 1 - pi for label in labels])
    )
    return np.log(chance) + stats.multivariate_normal([m0, m0], cov).logpdf(x)


def test_every_model_is_drawn():
    assert len({(problem.title, problem.values["z2"]) for problem in PROBLEMS}) == 4


@every_problem
def test_the_sweep_is_the_librarys(problem):
    alpha0, kappa0, m0, variance, r, *x = floats(problem, "alpha0 kappa0 m0 variance r x1 x2")
    points, start = np.c_[x], np.array([[1, 0], [r, 1 - r]])
    prior = Prior(alpha0, NormalWishart([m0], kappa0, NU, [[NU * variance]]))
    alpha, components = mixture.global_step(points, start, prior)
    new, _ = mixture.local_step(points, alpha, components)
    assert answer(problem, "a") == pytest.approx(alpha)
    assert answer(problem, "b") == pytest.approx([each.kappa for each in components])
    assert answer(problem, "c") == pytest.approx([each.mean[0] for each in components])
    assert answer(problem, "d") == pytest.approx(np.log(new[1, 0] / new[1, 1]), abs=1e-5)


@every_problem
def test_the_exact_odds_and_the_kl_come_from_all_four_labellings(problem):
    logs = {labels: log_joint(problem, labels) for labels in itertools.product([1, 2], repeat=2)}
    assert answer(problem, "e") == pytest.approx(logs[1, 1] - logs[1, 2], abs=1e-6)
    log_evidence = np.logaddexp.reduce(list(logs.values()))
    elbo = logs[1, int(problem.values["z2"])]  # since q is exact given these labels
    assert answer(problem, "f") == pytest.approx(log_evidence - elbo, abs=1e-6)


def kappas(problem, answers):
    sizes = [alpha - problem.values["alpha0"] for alpha in answers["a"]]
    return [problem.values["kappa0"] + size for size in sizes]


def means(problem, answers):
    true = zip(problem.by_letter["c"].answer, problem.by_letter["b"].answer, strict=True)
    return [m * kappa / own for (m, kappa), own in zip(true, answers["b"], strict=True)]


def local_step(problem, answers):
    if min(answers["a"]) <= 0:
        return None  # there is no such Dirichlet
    x2, variance = problem.values["x2"], problem.values["variance"]
    first, second = (
        sp.digamma(alpha) - ((x2 - m) ** 2 + variance / kappa) / (2 * variance)
        for alpha, m, kappa in zip(answers["a"], answers["c"], answers["b"], strict=True)
    )
    return first - second


def minus_log_probability(problem, answers):
    odds = sp.exp(answers["e"])
    return -sp.log((odds if problem.values["z2"] == "1" else 1) / (2 + 2 * odds))


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_two_points_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "mixture.two_points",
        steps={"b": kappas, "c": means, "d": local_step, "f": minus_log_probability},
        may_be_refused=["These are the powers", "These are the numbers"],  # α or κ can be 0 or less
    )
