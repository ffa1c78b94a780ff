import numpy as np
import pytest
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer

from vi_helpers.inference import adam


def test_the_first_step_is_rho_in_each_coordinate_whatever_its_units():
    state = adam.step(adam.State(np.zeros(3)), np.array([1e-3, -5.0, 1e6]), rho=0.1)
    np.testing.assert_allclose(state.phi, [0.1, -0.1, 0.1], rtol=1e-4)


def test_fifty_steps_agree_with_scikit_learns():
    theirs = [np.zeros(4)]
    descent = AdamOptimizer(theirs, learning_rate_init=0.05, epsilon=0)
    state = adam.State(np.zeros(4))
    for gradient in np.random.default_rng(0).normal(1, 2, size=(50, 4)):
        descent.update_params(theirs, [-gradient])
        state = adam.step(state, gradient, 0.05)
    np.testing.assert_allclose(state.phi, theirs[0], rtol=1e-6)


@pytest.mark.slow
def test_nested_parameters_reach_the_peak_of_a_noisy_quadratic():
    def gradient(parameters, rng):
        [(a, b)] = parameters["layers"]
        return {"layers": [(2 - a + rng.normal(size=a.shape), 100 * (-1 - b + rng.normal()))]}

    start = {"layers": [(np.zeros((2, 2)), np.zeros(1))]}
    [(a, b)] = adam.ascend(gradient, start, np.linspace(0.03, 0, 2000))["layers"]
    assert a.shape == (2, 2) and np.allclose(a, 2, atol=0.2) and np.allclose(b, -1, atol=0.2)
    assert not start["layers"][0][0].any()


def test_a_gradient_that_overflows_is_reported_with_its_step():
    with pytest.raises(FloatingPointError, match="not finite at step 3"):
        adam.ascend(lambda phi, rng: np.where(phi > 1.5, np.inf, 1.0), np.zeros(1), np.ones(5))
