"""What 18_diffusion says of its trained and its ideal models, with the notebook's settings."""

from functools import cache

import numpy as np
import pytest
from scipy import signal
from seeds import holds

from vi_helpers.chapters.diffusion.geyser import CHAIN, geyser, lengths
from vi_helpers.chapters.diffusion.plots import LINE, mean_square_errors
from vi_helpers.models import diffusion

pytestmark = pytest.mark.long

VALLEY = -0.45


@cache
def learnt(seed):
    return diffusion.train(geyser(), CHAIN, n_steps=1000, rng=seed)


@cache
def curves(model):
    """log q, log p and the ELBO, along the line of lengths."""
    log_q = lengths().log_density(LINE[:, None])
    return np.array([log_q, diffusion.log_density(model, LINE), diffusion.elbo(model, LINE)])


@cache
def learnt_curves(seed):
    return curves(diffusion.train(lengths(), CHAIN, n_steps=1000, rng=seed))


@cache
def ideal_curves(T):
    return curves(diffusion.ideal(lengths(), diffusion.schedule(T)))


def means(three):
    return np.average(three, weights=np.exp(three[0]), axis=1)


def test_the_error_is_largest_at_first_and_the_network_is_nearly_on_the_floor():
    floor = mean_square_errors(diffusion.ideal(geyser(), CHAIN))
    assert floor.argmax() == 0 and floor[0] > 0.9 and floor[-1] < 0.01
    assert holds(lambda seed: np.abs(mean_square_errors(learnt(seed)) - floor).max() < 0.03)


def score_error(seed, t):
    """As a share of the exact score, over the noised data."""
    noised = geyser().noised(CHAIN.alpha[t])
    z = noised.sample(2000, seed)
    exact = noised.score(z)
    return np.linalg.norm(learnt(seed).score(z, t) - exact) / np.linalg.norm(exact)


def test_the_score_is_close_where_there_are_data_and_worst_at_the_first_step():
    assert holds(lambda seed: score_error(seed, 40) < score_error(seed, 5) < 0.15)
    assert holds(lambda seed: score_error(seed, 1) > 2 * score_error(seed, 5))


def test_the_arrows_are_too_short_in_the_empty_corners():
    corners = np.array([[-2.5, 2.5], [2.5, -2.5]])
    exact = np.linalg.norm(geyser().noised(CHAIN.alpha[5]).score(corners), axis=1)
    assert holds(lambda seed: all(np.linalg.norm(learnt(seed).score(corners, 5), axis=1) < exact))


def test_both_samplers_get_the_shares_about_right_and_overfill_the_valley():
    def shares(draws):
        return np.mean(draws[:, 0] < VALLEY), np.mean(abs(draws[:, 0] - VALLEY) < 0.2)

    def claim(seed):
        short, valley = shares(geyser().sample(10_000, seed))
        models = diffusion.ideal(geyser(), CHAIN), learnt(seed)
        found = [shares(diffusion.sample(model, 10_000, seed)) for model in models]
        return all(abs(a - short) < 0.04 and b > 1.3 * valley for a, b in found)

    assert holds(claim)


def test_the_bound_is_just_under_the_models_density_and_above_the_datas_in_the_valley():
    def claim(seed):
        log_q, log_p, elbo = learnt_curves(seed)
        gap = (log_p - elbo)[abs(LINE) <= 2.5]
        return gap.min() > 0 and gap.max() < 0.4 and np.interp(VALLEY, LINE, elbo - log_q) > 0.5

    assert holds(claim)


def test_the_learnt_model_is_within_a_few_hundredths_of_the_ideal():
    def claim(seed):
        ours, ideal = means(learnt_curves(seed)), means(ideal_curves(40))
        return all(np.diff(ours) < 0) and ours[2] < ideal[2] and all(abs(ideal - ours) < 0.05)

    assert holds(claim)


def test_more_steps_raise_the_bound_though_the_gap_first_grows():
    steps = [1, 2, 3, 5, 10, 20, 40, 60]
    log_q, log_p, elbo = np.transpose([means(ideal_curves(T)) for T in steps])
    assert all(np.diff(elbo) > 0) and all(np.diff(log_p) > 0) and all(log_p < log_q)
    gap = log_p - elbo
    assert gap[0] < 1e-3 and 0 < gap.argmax() < len(steps) - 1
    assert [len(signal.find_peaks(ideal_curves(T)[1])[0]) for T in (1, 10)] == [1, 2]


def test_the_fixed_variance_costs_as_much_as_non_normality_at_5_steps_and_far_more_at_40():
    few, many = (
        diffusion.shortfall(diffusion.ideal(lengths(), diffusion.schedule(T)), lengths())
        for T in (5, 40)
    )
    assert few.variance == pytest.approx(few.non_normality, rel=0.1)
    assert many.variance > 5 * many.non_normality and many.prior + many.mean < 1e-5
