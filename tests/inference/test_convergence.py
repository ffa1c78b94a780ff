import numpy as np
import pytest

from vi_helpers.inference.convergence import distance_to_root, slope_of

SLOPE, ROOT = np.array([[-1e-3, 2e-4], [0, -2]]), np.array([1.0, -1.0])


def direction(phi):
    return SLOPE @ (phi - ROOT)


def test_a_tiny_step_on_a_flat_surface_is_known_to_be_far_from_the_root():
    phi = ROOT + [5, 0]
    slope = slope_of(direction, phi, h=0.1)
    assert slope == pytest.approx(SLOPE) and np.abs(direction(phi)).max() < 0.01
    assert distance_to_root(direction(phi)[None], slope) == pytest.approx([5, 0])


def test_noise_adds_its_standard_errors():
    directions = np.array([direction(ROOT + [3, 0]), direction(ROOT - [3, 0])] * 50)
    assert distance_to_root(directions, SLOPE, standard_errors=2) == pytest.approx([0.6, 0])
