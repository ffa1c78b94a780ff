import numpy as np
import pytest

from vi_helpers.models import one_patient, patient_gradient
from vi_helpers.models.patient_gradient import CHARTS, gradient_ascent

START = (-1.5, 0.3)


def differences(function, at):
    return np.array([function(at + h) - function(at - h) for h in 1e-6 * np.eye(len(at))]) / 2e-6


@pytest.mark.parametrize("name", CHARTS)
def test_an_ordinary_step_follows_the_slope_of_the_elbo_on_a_grid(name):
    chart = CHARTS[name]
    phi = np.array(chart.to_phi(*START))
    gradient = differences(lambda at: one_patient.elbo(*chart.from_phi(*at)), phi)
    [_, reached] = gradient_ascent(START, name, natural=False, rho=0.1, n_steps=1)
    assert chart.to_phi(*reached) == pytest.approx(phi + 0.1 * gradient)


def test_the_slope_is_the_derivative_of_the_log_joint():
    z = np.array([0.7])
    assert patient_gradient.slope(z) == pytest.approx(differences(one_patient.log_joint, z))


@pytest.mark.parametrize("name", CHARTS)
def test_natural_steps_reach_the_best_q_in_every_chart(name):
    path = gradient_ascent(START, name, natural=True, rho=0.5, n_steps=60)
    assert path[-1] == pytest.approx(one_patient.best_q(), abs=1e-3)


def test_a_step_to_a_negative_variance_ends_the_path():
    assert len(gradient_ascent((0, 2), "var", natural=False, rho=2, n_steps=5)) == 1
