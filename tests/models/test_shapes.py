import autograd
import numpy as np
import pytest
from scipy import stats

from vi_helpers.models.shapes import BANANA, FUNNEL, TWO_PEAKS, Bent

POINTS = np.random.default_rng(0).normal(scale=2, size=(20, 2))
BOTH = Bent("both", bend=-0.4, flare=0.3, width=1.5, degrees=20)


def test_each_density_is_the_one_that_the_notebook_states():
    z1, z2 = POINTS.T
    normal = stats.norm.pdf
    peaks = 0.3 * normal(z1, -1, 0.6) * normal(z2, 0, 0.6)
    peaks += 0.7 * normal(z1, 6, 0.6) * normal(z2, 2, 0.6)
    first = stats.norm.logpdf(z1)
    assert BANANA.log_density(POINTS) == pytest.approx(
        first + stats.norm.logpdf(z2, z1**2 - 1, 0.5)
    )
    assert FUNNEL.log_density(POINTS) == pytest.approx(first + stats.norm.logpdf(z2, 0, np.exp(z1)))
    assert TWO_PEAKS.log_density(POINTS) == pytest.approx(np.log(peaks))


def test_two_turns_of_45_degrees_make_a_quarter_turn_anticlockwise():
    turned = np.column_stack([-POINTS[:, 1], POINTS[:, 0]])
    log_density = BANANA.turned(45).turned(45).log_density(turned)
    assert log_density == pytest.approx(BANANA.log_density(POINTS))


def test_exact_draws_have_the_density_that_a_change_of_variables_gives():
    jacobian = autograd.jacobian(lambda eps: BOTH.from_noise(eps[None])[0])
    log_dets = [np.linalg.slogdet(jacobian(eps))[1] for eps in POINTS]
    expected = stats.norm.logpdf(POINTS).sum(axis=1) - log_dets
    assert BOTH.log_density(BOTH.from_noise(POINTS)) == pytest.approx(expected)


@pytest.mark.parametrize("target", [BANANA, FUNNEL, BOTH, TWO_PEAKS], ids=lambda t: t.name)
def test_the_hand_gradient_is_autograds(target):
    expected = autograd.elementwise_grad(target.log_density)(POINTS)
    assert target.gradient(POINTS) == pytest.approx(expected)
