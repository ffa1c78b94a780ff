"""Each answer again, from the drawn model, by NumPy's linear algebra and the library's sweeps."""

import numpy as np
import pytest
from drawing import answer, drawn, draws, floats

from vi_helpers import inference

X = 1.7


def test_noisy_sum_has_the_answers_that_numerics_give():
    for problem in draws("mean_field.noisy_sum"):
        mu1, mu2, v1, v2, w1, w2, noise = floats(problem, "mu1 mu2 v1 v2 w1 w2 noise")
        mixing = np.array([[1, 0, 0], [0, 1, 0], [w1, w2, 1]])
        mean, cov = mixing @ [mu1, mu2, 0], mixing @ np.diag([v1, v2, noise]) @ mixing.T
        precision = np.linalg.inv(cov)
        exact_cov = np.linalg.inv(precision[:2, :2])
        exact = inference.Gaussian(
            mean[:2] - exact_cov @ precision[:2, 2] * (X - mean[2]), exact_cov
        )
        q, i = inference.coordinate_ascent(exact).q, problem.values["i"] - 1
        order = [i, 1 - i]
        own_first = inference.Gaussian(exact.mean[order], exact.cov[np.ix_(order, order)])
        updated = inference.sweep([0, -0.4], own_first)[0]

        assert answer(problem, "a") == pytest.approx(cov)
        assert answer(problem, "b", x=X, m1=-0.4, m2=-0.4) == pytest.approx([updated, q.cov[i, i]])
        assert answer(problem, "c", x=X) == pytest.approx(q.mean, abs=1e-6)
        assert answer(problem, "d") == pytest.approx(exact.cov)
        assert answer(problem, "e") == pytest.approx(q.cov[i, i] / exact.cov[i, i])


def test_number_0_is_the_notebooks_own_model():
    problem = drawn("mean_field.noisy_sum", 0)
    assert floats(problem, "mu1 mu2 v1 v2 w1 w2 noise") == [0, 0, 1, 1, 1, 1, 1]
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
