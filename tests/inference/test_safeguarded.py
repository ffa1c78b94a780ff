import numpy as np
import pytest
from scipy import linalg, stats

from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.inference.safeguarded import State, antithetic_noise, natural_direction, step

STATE = State(np.array([0.5, -1.0]), np.array([[1.0, 0.3], [-0.4, 0.6]]), shift=np.zeros(2))
TARGET = Gaussian([1.0, 0.0], [[2.0, 0.5], [0.5, 1.0]])


def moved(move):
    """q after a step of (δ₁, δ₂, A₁₁, A₁₂, A₂₂)."""
    scale = STATE.scale @ linalg.expm(np.array([move[2:4], move[3:5]]) / 2)
    return Gaussian(STATE.mean + STATE.scale @ move[:2], scale @ scale.T)


def test_log_q_is_the_density_of_the_draws():
    noise = antithetic_noise(2, 1, np.random.default_rng(0))
    q = stats.multivariate_normal(STATE.mean, STATE.scale @ STATE.scale.T)
    assert STATE.log_q(noise) == pytest.approx(q.logpdf(STATE.draws(noise)))


@pytest.mark.slow
def test_the_direction_averages_to_the_inverse_fisher_matrix_times_the_gradient():
    h, q = 1e-3, moved(np.zeros(5))
    nudges = h * np.eye(5)
    gradient = [(kl(moved(-a), TARGET) - kl(moved(a), TARGET)) / (2 * h) for a in nudges]
    fisher = [
        [(kl(q, moved(a + b)) - kl(q, moved(a - b))) / (2 * h**2) for a in nudges] for b in nudges
    ]
    rng, estimates = np.random.default_rng(0), []
    for _ in range(8000):
        noise = antithetic_noise(2, 1, rng)
        log_ratios = TARGET.log_density(STATE.draws(noise)) - STATE.log_q(noise) - 1e6
        shift, stretch = natural_direction(log_ratios, noise)
        estimates.append([*shift, *stretch[np.triu_indices(2)]])
    error = np.mean(estimates, axis=0) - np.linalg.solve(fisher, gradient)
    assert np.all(np.abs(error) < 4 * stats.sem(estimates))


def test_a_small_step_is_not_capped():
    move = np.array([0.2, -0.1, 0.3, 0.1, -0.2])
    after = step(STATE, move[:2], np.array([move[2:4], move[3:5]]), 0.5, diagonal=False)
    assert not after.capped
    assert after.mean == pytest.approx(moved(move / 2).mean)
    assert after.scale @ after.scale.T == pytest.approx(moved(move / 2).cov)


def test_no_variance_changes_by_more_than_a_factor_of_e():
    after = step(STATE, np.zeros(2), np.diag([-1e9, 5e8]), 0.5, diagonal=False)
    ratios = linalg.eigvalsh(after.scale @ after.scale.T, STATE.scale @ STATE.scale.T)
    assert np.log(ratios) == pytest.approx([-1, 0.5])


def test_the_radius_doubles_while_the_shift_keeps_its_direction_and_then_halves():
    state, lengths = STATE, []
    for sign in [1, 1, 1, 1, -1, 1, -1, 1, -1]:
        after = step(state, np.array([sign * 1e9, 0]), np.zeros((2, 2)), 0.5, diagonal=False)
        lengths.append(np.linalg.norm(np.linalg.solve(state.scale, after.mean - state.mean)))
        state = after
    assert lengths == pytest.approx([1, 1, 2, 4, 8, 4, 2, 1, 1])
