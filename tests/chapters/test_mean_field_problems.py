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
            "In a variance, each weight",  # each of the rest can make a variance negative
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
    normals = problem.values["network"].priors + problem.values["network"].readings
    weights = [[child.weights.get(parent.variable, 0) for parent in normals] for child in normals]
    noise = np.diag([float(each.variance) for each in normals])
    mixing = np.linalg.inv(np.eye(5) - np.array(weights, float))
    return inference.Gaussian(np.zeros(5), mixing @ noise @ mixing.T)


def test_three_unknowns_has_the_answers_that_numerics_give():
    for problem in draws("mean_field.three_unknowns"):
        x1, x2 = np.array([*problem.values["observed"].values()], float)
        start, hub = np.array(problem.values["start"], float), problem.values["network"].hub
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
    problems = draws("mean_field.three_unknowns")
    assert {problem.values["network"].hub for problem in problems} == {0, 1, 2}


MEANS = sp.Matrix(sp.symbols("m1 m2 m3", real=True))


def modes(problem, answers):
    """Of the log joint with the student's precision, in each unknown with the others held."""
    precision, linear = answers["a"], sp.Matrix(problem.values["network"].linear)
    slopes = linear - precision * MEANS
    return [sp.expand(MEANS[i] + slopes[i] / precision[i, i]) for i in range(3)]


def factor_from_the_precision(problem, answers):
    hub = problem.values["network"].hub
    if 0 in answers["a"].diagonal():
        return None
    return [modes(problem, answers)[hub], 1 / answers["a"][hub, hub]]


def swept(problem, answers, means):
    updates, means = modes(problem, answers), list(means)
    updates[problem.values["network"].hub] = answers["b"][0]
    for i, update in enumerate(updates):
        means[i] = update.subs(problem.values["observed"]).subs(zip(MEANS, means, strict=True))
    return means


def first_sweep(problem, answers):
    """With a diagonal precision no update uses another, so there is no sweep to speak of."""
    return None if answers["a"].is_diagonal() else swept(problem, answers, problem.values["start"])


def ratio_of_changes(problem, answers):
    """From one sweep to the next. The changes shrink as fast as the errors do."""
    path = [swept(problem, answers, [sp.Rational(1, 97), sp.Rational(1, 89), sp.Rational(1, 83)])]
    for _ in range(2):
        path.append(swept(problem, answers, path[-1]))
    first, second, third = (means[problem.values["network"].hub] for means in path)
    return (third - second) / (second - first)


def kl_between_gaussians(problem, answers):
    variances = [1 / entry for entry in answers["a"].diagonal()]
    variances[problem.values["network"].hub] = answers["b"][1]
    product = answers["a"] * sp.diag(*variances)
    return (product.trace() - 3 - sp.log(product.det())) / 2 if product.det() > 0 else None


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_three_unknowns_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "mean_field.three_unknowns",
        steps={
            "b": factor_from_the_precision,
            "c": first_sweep,
            "d": ratio_of_changes,
            "e": kl_between_gaussians,
        },
        may_be_refused=["This is the prior's"],  # independent causes leave no other mean in (b)
    )
