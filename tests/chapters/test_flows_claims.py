"""What 17_flows says of its trained flows, with the notebook's own settings."""

from functools import cache

import numpy as np
import pytest
from seeds import holds

from vi_helpers.chapters.flows import measures
from vi_helpers.inference import flows
from vi_helpers.models import shapes

pytestmark = pytest.mark.long

BANANA, FUNNEL = shapes.BANANA.turned(45), shapes.FUNNEL.turned(45)
PEAKS = shapes.TWO_PEAKS
both_shapes = pytest.mark.parametrize("target", [BANANA, FUNNEL], ids=lambda target: target.name)


@cache
def trained(target, n_layers, seed):
    return flows.fit(target.gradient, n_layers, rng=seed)


def kl(target, n_layers, seed):
    return flows.exact_kl(trained(target, n_layers, seed), target.log_density)


def log_ratios(target, seed, n_draws):
    noise = np.random.default_rng(2).normal(size=(n_draws, 2))
    z, log_q = flows.forward(trained(target, 4, seed), noise)
    return target.log_density(z) - log_q


@both_shapes
def test_one_layer_is_not_enough_two_are_better_and_four_leave_under_a_fifth(target):
    gaussian = measures.kl(measures.of_gaussian(measures.best_gaussian(target)), target)

    def claim(seed):
        one, two, four = (kl(target, n_layers, seed) for n_layers in (1, 2, 4))
        return one > gaussian / 2 and one > two > four and four < gaussian / 5

    assert holds(claim)


@both_shapes
def test_four_more_layers_gain_little(target):
    assert holds(lambda seed: abs(kl(target, 4, seed) - kl(target, 8, seed)) < 0.05)


def test_pareto_k_of_the_deep_flows_is_noisy_and_mostly_above_a_half():
    def claim(seed):
        ks = np.array(
            [
                measures.pareto_ks(measures.of_flow(trained(target, n_layers, seed)), target)
                for target in (BANANA, FUNNEL)
                for n_layers in (4, 8)
            ]
        )
        return np.mean(ks > 0.5) >= 0.75 and np.ptp(ks, axis=1).mean() > 0.15

    assert holds(claim)


@both_shapes
def test_the_tails_outreach_the_gaussians_but_have_under_a_tenth_of_the_mass_at_12(target):
    distances = np.array([4.0, 12.0])
    exact = measures.mass_beyond(measures.of_shape(target), distances)
    gaussian = measures.mass_beyond(measures.of_gaussian(measures.best_gaussian(target)), distances)

    def claim(seed):
        near, far = measures.mass_beyond(measures.of_flow(trained(target, 8, seed)), distances)
        return near > 100 * gaussian[0] and far < exact[1] / 10

    assert holds(claim)


def test_the_flow_fits_the_nearer_peak_alone():
    assert holds(lambda seed: abs(kl(PEAKS, 4, seed) + np.log(0.3)) < 0.01)


def test_annealing_finds_both_peaks_and_a_lower_kl_than_the_heavier_peak_alone():
    def claim(seed):
        powers = iter(np.geomspace(0.02, 1, 1000))
        flow = flows.fit(lambda z: next(powers, 1) * PEAKS.gradient(z), 4, n_steps=2000, rng=seed)
        return 0.01 < flows.exact_kl(flow, PEAKS.log_density) < -np.log(max(PEAKS.weights))

    assert holds(claim, including=[0])


def test_the_ratios_at_the_nearer_peak_vary_less_than_those_of_the_bananas_flow():
    assert holds(
        lambda seed: log_ratios(PEAKS, seed, 4000).std() < log_ratios(BANANA, seed, 4000).std() / 2
    )


@pytest.mark.parametrize("target", [BANANA, FUNNEL, PEAKS], ids=lambda target: target.name)
def test_a_trained_flow_integrates_to_one_and_its_elbo_is_minus_its_kl(target):
    axis = np.linspace(-15, 15, 301)
    z = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)

    def claim(seed):
        area = np.exp(flows.log_density(trained(target, 4, seed), z)).sum() * 0.1**2
        terms = log_ratios(target, seed, 20_000)
        error = terms.std() / np.sqrt(len(terms))
        return abs(area - 1) < 1e-3 and abs(terms.mean() + kl(target, 4, seed)) < 4 * error

    assert holds(claim)
