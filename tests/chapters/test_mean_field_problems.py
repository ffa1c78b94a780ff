"""Each answer again, from the drawn model, by NumPy's linear algebra and the library's sweeps."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part
from drawing import answer, drawn, draws, floats

from vi_helpers import inference

X = 1.7


def numbers_of(problem):
    causes = problem.values["first"], problem.values["second"]
    numbers = [getattr(each, name) for name in ("mean", "variance", "weight") for each in causes]
    return [*map(float, numbers), *floats(problem, "noise")]


def test_noisy_sum_has_the_answers_that_numerics_give():
    for problem in draws("mean_field.noisy_sum"):
        mu1, mu2, v1, v2, w1, w2, noise = numbers_of(problem)
        mixing = np.array([[1, 0, 0], [0, 1, 0], [w1, w2, 1]])
        mean, cov = mixing @ [mu1, mu2, 0], mixing @ np.diag([v1, v2, noise]) @ mixing.T
        precision = np.linalg.inv(cov)
        exact_cov = np.linalg.inv(precision[:2, :2])
        exact = inference.Gaussian(
            mean[:2] - exact_cov @ precision[:2, 2] * (X - mean[2]), exact_cov
        )
        q, i = inference.coordinate_ascent(exact).q, problem.values["own"].number - 1
        order = [i, 1 - i]
        own_first = inference.Gaussian(exact.mean[order], exact.cov[np.ix_(order, order)])
        updated = inference.sweep([0, -0.4], own_first)[0]

        assert answer(problem, "a") == pytest.approx(cov)
        assert answer(problem, "b", x=X, m1=-0.4, m2=-0.4) == pytest.approx([updated, q.cov[i, i]])
        assert answer(problem, "c", x=X) == pytest.approx(q.mean, abs=1e-6)
        assert answer(problem, "d") == pytest.approx(exact.cov)
        assert answer(problem, "e") == pytest.approx(q.cov[i, i] / exact.cov[i, i])


def optimum_with_own_update(problem, answers):
    """The other cause's update is the mode of the joint density, given this cause's mean."""
    own, other, x, noise = (problem.values[name] for name in ("own", "other", "x", "noise"))
    residual = x - own.weight * own.m - other.weight * other.m
    energy = (other.m - other.mean) ** 2 / other.variance + residual**2 / noise
    means = sorted([own.m, other.m], key=str)
    found = sp.solve([own.m - answers["b"][0], energy.diff(other.m)], means, dict=True)
    return [found[0][m] for m in means] if found and len(found[0]) == 2 else None


def schur_complement(problem, answers):
    a = sp.Matrix(answers["a"])
    if a[2, 2] == 0:
        return None
    return sp.Matrix(2, 2, lambda i, j: a[i, j] - a[i, 2] * a[j, 2] / a[2, 2])


def ratio_of_variances(problem, answers):
    return answers["b"][1] / answers["d"].diagonal()[problem.values["own"].number - 1]


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_noisy_sum_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "mean_field.noisy_sum",
        steps={"c": optimum_with_own_update, "d": schur_complement, "e": ratio_of_variances},
        may_be_refused=[
            "x contains y₁ and y₂",  # with no covariance, there is nothing to condition on
            "In a variance, a weight",  # each of the rest can make a variance negative
            "The last entry is",
            "The covariance of y with",
            "What x explains",
        ],
    )


def test_number_0_is_the_notebooks_own_model():
    problem = drawn("mean_field.noisy_sum", 0)
    assert numbers_of(problem) == [0, 0, 1, 1, 1, 1, 1]
    assert answer(problem, "b", x=3, m2=2) == pytest.approx([1 / 2, 1 / 2])


def joint_of(problem):
    """Of (y₁, y₂, y₃, x₁, x₂). Each is a weighted sum of its parents, plus noise of its own."""
    normals = problem.values["normals"]
    weights = [[child.weights.get(parent.variable, 0) for parent in normals] for child in normals]
    noise = np.diag([float(each.variance) for each in normals])
    mixing = np.linalg.inv(np.eye(5) - np.array(weights, float))
    return inference.Gaussian(np.zeros(5), mixing @ noise @ mixing.T)


def test_three_unknowns_has_the_answers_that_numerics_give():
    for problem in draws("mean_field.three_unknowns"):
        x1, x2 = np.array(problem.values["observed"], float)
        start, hub = np.array(problem.values["start"], float), problem.values["h"] - 1
        exact = joint_of(problem).condition({3: x1, 4: x2})
        q = inference.coordinate_ascent(exact).q
        m1, m2, m3 = means = np.array([0.3, -0.4, 1.9])
        factor = [inference.mean_field.update_mean(hub, means, exact), q.cov[hub, hub]]
        path = inference.coordinate_ascent(exact, start=np.pi * means).path
        errors = path[1:4, hub] - exact.mean[hub]

        assert answer(problem, "a") == pytest.approx(exact.precision, abs=1e-9)
        assert answer(problem, "b", x1=x1, x2=x2, m1=m1, m2=m2, m3=m3) == pytest.approx(factor)
        assert answer(problem, "c") == pytest.approx(inference.sweep(start, exact), abs=1e-9)
        assert errors[1:] / errors[:-1] == pytest.approx(float(answer(problem, "d")))
        assert answer(problem, "e") == pytest.approx(inference.kl(q, exact))


def test_the_draws_of_three_unknowns_have_every_shape():
    assert {problem.values["h"] for problem in draws("mean_field.three_unknowns")} == {1, 2, 3}
