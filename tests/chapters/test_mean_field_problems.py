"""Each answer again, from the drawn model, by NumPy's linear algebra and the library's sweeps."""

import numpy as np
import pytest
from drawing import answer, drawn, draws, floats

from vi_helpers import inference

X = 1.7


def test_noisy_sum():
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
