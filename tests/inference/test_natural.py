import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.inference.mean_field import update_mean
from vi_helpers.inference.natural import fisher, natural_gradient

TO_PHI = {
    "log_sd": lambda m, v: np.r_[m, np.log(v) / 2],
    "sd": lambda m, v: np.r_[m, np.sqrt(v)],
    "var": lambda m, v: np.r_[m, v],
    "natural": lambda m, v: np.r_[m / v, -1 / (2 * v)],
}
TO_MOMENTS = {
    "log_sd": lambda a, b: (a, np.exp(2 * b)),
    "sd": lambda a, b: (a, b**2),
    "var": lambda a, b: (a, b),
    "natural": lambda a, b: (-a / (2 * b), -1 / (2 * b)),
}
TARGET = Gaussian([1, -2], [[1, 0.6], [0.6, 2]])
means = st.tuples(*[st.floats(-2, 2)] * 2).map(np.array)
variances = st.tuples(*[st.floats(0.2, 3)] * 2).map(np.array)


def q(phi, coordinates):
    m, v = TO_MOMENTS[coordinates](*np.split(phi, 2))
    return Gaussian(m, np.diag(v))


def differences(function, phi, h):
    return np.array([function(phi + e) - function(phi - e) for e in h * np.eye(len(phi))]) / (2 * h)


def ascent_direction(phi, coordinates):
    gradient = differences(lambda at: -kl(q(at, coordinates), TARGET), phi, 1e-6)
    return natural_gradient(gradient, phi, coordinates=coordinates)


@pytest.mark.parametrize("coordinates", TO_PHI)
@pytest.mark.parametrize("seed", range(3))
def test_the_fisher_matrix_is_the_hessian_of_the_kl(coordinates, seed):
    rng = np.random.default_rng(seed)
    phi = TO_PHI[coordinates](rng.uniform(-2, 2, 2), rng.uniform(0.2, 3, 2))

    def slope(at):
        return differences(lambda to: kl(q(phi, coordinates), q(to, coordinates)), at, 1e-4)

    hessian = differences(slope, phi, 1e-4)
    assert fisher(phi, coordinates=coordinates) == pytest.approx(hessian, rel=1e-4, abs=1e-5)


@given(means, variances)
def test_a_unit_natural_step_is_the_coordinate_update(m, v):
    phi = TO_PHI["natural"](m, v)
    stepped = q(phi + ascent_direction(phi, "natural"), "natural")
    assert stepped.mean == pytest.approx([update_mean(i, m, TARGET) for i in (0, 1)], abs=1e-5)
    assert stepped.sd**-2 == pytest.approx(np.diag(TARGET.precision), rel=1e-5)


def test_a_short_natural_step_moves_q_alike_in_all_coordinates():
    m, v, rho, velocities = np.array([0.5, 1]), np.array([0.3, 2]), 1e-6, []
    for coordinates, to_phi in TO_PHI.items():
        moved = q(to_phi(m, v) + rho * ascent_direction(to_phi(m, v), coordinates), coordinates)
        velocities.append(np.r_[moved.mean - m, moved.sd**2 - v] / rho)
    assert np.allclose(velocities, velocities[0], rtol=1e-4)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: fisher([0, 1], coordinates="precision"), ValueError, "Choose from log_sd"),
        (lambda: fisher([0, -1], coordinates="sd"), ValueError, r"phi\[1\] = -1 .* above zero"),
        (lambda: fisher([0, 1], coordinates="natural"), ValueError, "below zero"),
        (lambda: natural_gradient([1], [0, 0]), ValueError, "the shape of phi"),
        (lambda: natural_gradient([1, np.inf], [0, 0]), FloatingPointError, "not finite"),
        (lambda: fisher([0, -400]), FloatingPointError, "too narrow or too wide"),
        (lambda: fisher([0, 400]), FloatingPointError, "too narrow or too wide"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
