"""What the prose of 16_autoencoders says of its trained models."""

from functools import cache

import numpy as np
import pytest
from scipy.spatial import KDTree
from seeds import holds

from vi_helpers import datasets
from vi_helpers.chapters.vae import digits
from vi_helpers.models import ppca, vae, vae_grid

pytestmark = pytest.mark.long

CENTRED = digits.training() - digits.training().mean(axis=0)
LABELS = datasets.load("digits")["digit"].to_numpy()[: digits.N_TRAINING]


def separation(means):
    """How often an image's nearest neighbour in the plane is the same digit."""
    _, nearest = KDTree(means).query(means, k=[2])
    return np.mean(LABELS[nearest[:, 0]] == LABELS)


@cache
def kls_by_beta(seed):
    models = digits.by_beta(seed).values()
    return [vae.kl_to_prior(*model.encode(digits.held_out())).mean() for model in models]


def test_fifty_rounds_of_em_agree_with_the_closed_form_to_four_places():
    best = ppca.closed_form(CENTRED, 2)

    def claim(seed):
        theta = ppca.em(CENTRED, 2, 50, rng=seed)[-1]
        short = ppca.log_likelihood(best, CENTRED) - ppca.log_likelihood(theta, CENTRED)
        return short < 5e-5 and abs(theta.variance - best.variance) < 5e-5

    assert holds(claim)


def test_the_digits_are_better_separated_than_by_pca_and_fill_the_priors_region():
    linear = separation(ppca.e_step(ppca.closed_form(CENTRED, 2), CENTRED).means)

    def claim(seed):
        m, _ = digits.trained(1, seed).encode(digits.training())
        is_like_the_prior = np.allclose(m.mean(axis=0), 0, atol=0.3) and np.allclose(
            m.std(axis=0), 1, atol=0.3
        )
        return separation(m) > linear + 0.1 and is_like_the_prior

    assert holds(claim)


def test_the_amortisation_gap_is_several_times_the_other_and_uneven():
    def claim(seed):
        comparison = digits.compared(seed)
        gap = comparison.amortisation_gap
        is_uneven = np.mean(gap < 1) > 0.6 and np.sum(gap > 3) >= 3
        return gap.mean() > 3 * comparison.approximation_gap.mean() and is_uneven

    assert holds(claim)


def test_ten_draws_close_over_half_of_the_gap_and_a_thousand_pass_the_best_q():
    def claim(seed):
        comparison = digits.compared(seed)
        log_ratios = vae.log_ratios(digits.trained(1, seed), digits.held_out(), 1000, rng=seed)
        bounds = np.array([vae.importance_weighted(log_ratios, K).mean() for K in (1, 10, 1000)])
        one, ten, thousand = (bounds - comparison.elbo.mean()) / comparison.encoder_kl.mean()
        best_q = comparison.amortisation_gap.mean() / comparison.encoder_kl.mean()
        return abs(one) < 0.02 and ten > 0.5 and max(0.8, best_q) < thousand < 1

    assert holds(claim)


def test_the_kl_falls_with_beta_and_is_gone_by_five_but_not_by_four():
    def claim(seed):
        kls = kls_by_beta(seed)
        return np.all(np.diff(kls) < 0) and kls[-2] > 0.02 and kls[-1] < 0.01

    assert holds(claim)


def test_the_collapsed_model_has_no_gap_and_is_several_nats_worse():
    def claim(seed):
        model, x = digits.trained(5, seed), digits.held_out()
        exact = vae_grid.log_evidence(model, x).mean()
        gap = exact - vae.log_ratios(model, x, 50, rng=seed).mean()
        return gap < 0.03 and exact < digits.compared(seed).elbo.mean() - 3

    assert holds(claim)
