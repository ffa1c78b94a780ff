"""A flow is a density, and its determinants and gradient are those that autograd finds."""

import autograd
import numpy as np
import pytest
from scipy import stats

from vi_helpers.inference import FitWarning, Gaussian, flows, kl
from vi_helpers.inference.arrays import NotFinite
from vi_helpers.models.shapes import BANANA, FUNNEL, TWO_PEAKS

every_depth = pytest.mark.parametrize("n_layers", [1, 2, 3, 4, 8])
NOISE = np.random.default_rng(0).normal(size=(7, 2))


def random_flow(n_layers):
    rng = np.random.default_rng(n_layers)
    flow = flows.initial(n_layers, 5, rng)
    flow[:, 2] = rng.normal(scale=0.3, size=(n_layers, 5))
    flow[:, 3] = rng.normal(scale=0.2 / n_layers**0.5, size=(n_layers, 5))
    return flow


def on_a_grid(flow):
    """Points of z, log q at each by the inverse, and the area of a cell."""
    axis = np.linspace(-16, 16, 321)
    z = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    return z, flows.log_density(flow, z), (axis[1] - axis[0]) ** 2


@every_depth
def test_the_density_integrates_to_one_and_its_kl_is_the_sum_over_the_noise(n_layers):
    flow = random_flow(n_layers)
    z, log_q, area = on_a_grid(flow)
    assert np.exp(log_q).sum() * area == pytest.approx(1, abs=1e-4)
    direct = np.exp(log_q) @ (log_q - TWO_PEAKS.log_density(z)) * area
    assert flows.exact_kl(flow, TWO_PEAKS.log_density) == pytest.approx(direct, rel=1e-3)


@every_depth
def test_the_log_determinant_is_that_of_autograds_jacobian(n_layers):
    flow = random_flow(n_layers)
    jacobian = autograd.jacobian(lambda eps: flows.forward(flow, eps[None])[0][0])
    log_dets = [np.linalg.slogdet(jacobian(eps))[1] for eps in NOISE]
    _, log_q = flows.forward(flow, NOISE)
    assert log_q == pytest.approx(stats.norm.logpdf(NOISE).sum(axis=1) - log_dets)


@every_depth
def test_the_inverse_gives_each_draw_the_density_that_it_came_with(n_layers):
    flow, noise = random_flow(n_layers), NOISE.copy()
    z, log_q = flows.forward(flow, noise)
    assert flows.log_density(flow, z) == pytest.approx(log_q)
    assert np.array_equal(noise, NOISE)


@every_depth
@pytest.mark.parametrize("target", [BANANA.turned(45), FUNNEL, TWO_PEAKS], ids=lambda t: t.name)
def test_the_hand_gradient_is_autograds(n_layers, target):
    flow = random_flow(n_layers)
    expected = autograd.grad(flows.elbo)(flow, target.log_density, NOISE)
    assert flows.elbo_gradient(flow, target.gradient, NOISE) == pytest.approx(expected)


def test_a_new_flow_is_the_noise_and_has_the_kl_of_a_standard_normal():
    flow = flows.initial(3, 4, np.random.default_rng(0))
    p = Gaussian([1, -2], [[2, 0.5], [0.5, 1]])
    assert np.array_equal(flows.forward(flow, NOISE)[0], NOISE)
    assert flows.exact_kl(flow, p.log_density) == pytest.approx(kl(Gaussian([0, 0], np.eye(2)), p))


@pytest.mark.slow
def test_two_layers_learn_a_correlated_gaussian():
    p = Gaussian([1, -1], [[1.5, 0.6], [0.6, 0.5]])
    flow = flows.fit(lambda z: (p.mean - z) @ p.precision, 2)
    assert flows.exact_kl(flow, p.log_density) < 0.01


@pytest.mark.long
@pytest.mark.parametrize(("mean", "sd"), [(0, 1e-9), (1e9, 1)])
def test_a_posterior_beyond_the_flows_reach_gives_a_warning(mean, sd):
    with pytest.warns(FitWarning, match="not level"):
        flows.fit(lambda z: (mean - z) / sd**2, 2)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The ELBO is not level")
def test_a_seed_gives_one_flow():
    first, again, other = (flows.fit(BANANA.gradient, 2, n_steps=5, rng=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("name", ["n_layers", "n_units", "n_steps", "n_draws", "rho"])
def test_a_setting_of_zero_is_refused_by_name(name):
    with pytest.raises(ValueError, match=f"{name} = 0"):
        flows.fit(BANANA.gradient, **{"n_layers": 1, name: 0})


def test_wrong_shapes_and_values_are_refused_with_their_cause():
    flow = random_flow(2)
    with pytest.raises(ValueError, match=r"eps has shape \(2,\)"):
        flows.forward(flow, np.zeros(2))
    with pytest.raises(ValueError, match=r"z has shape \(4, 3\)"):
        flows.log_density(flow, np.zeros((4, 3)))
    with pytest.raises(ValueError, match=r"The gradient has shape \(100,\)"):
        flows.fit(BANANA.log_density, 1)
    with pytest.raises(ValueError, match=r"log p has shape \(7, 1\)"):
        flows.elbo(flow, lambda z: z[:, :1], NOISE)
    with pytest.raises(NotFinite, match="at step 1"):
        flows.fit(lambda z: z * np.nan, 1)
