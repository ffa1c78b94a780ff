from functools import cache

import numpy as np
import pytest
from autograd import grad
from autograd import numpy as anp
from autograd.misc import flatten
from scipy import special, stats

from vi_helpers.chapters.vae import digits
from vi_helpers.inference import FitWarning, network
from vi_helpers.models import vae, vae_grid
from vi_helpers.models.vae._gradient import elbo_gradient
from vi_helpers.models.vae_grid import AXIS

X = np.array([[1.0, 0, 1, 1, 0], [0, 0, 1, 0, 1], [1, 1, 1, 0, 0]])
NODES, WEIGHTS = special.roots_hermitenorm(60)
EPS = np.stack(np.meshgrid(NODES, NODES), axis=-1).reshape(-1, 2)
EPS_WEIGHTS = np.outer(WEIGHTS, WEIGHTS).ravel() / (2 * np.pi)


def untrained(dim=2, hidden=(4,)):
    rng = np.random.default_rng(0)
    sizes = [5, *hidden, 2 * dim], [dim, *hidden, 5]
    networks = [network.initial(each, rng, last_scale=0.5) for each in sizes]
    return vae.Autoencoder(*([(W, rng.normal(size=len(b)) / 4) for W, b in n] for n in networks))


def log_likelihood(model, image, z):
    return stats.bernoulli.logpmf(image, model.decode(z)).sum(axis=1)


def elbo_by_quadrature(model, image, phi):
    m, s = phi[:2], np.exp(phi[2:])
    z = m + s * EPS
    logits = model.logits(z)
    log_p = np.where(image, special.log_expit(logits), special.log_expit(-logits)).sum(axis=1)
    return EPS_WEIGHTS @ (log_p + np.sum(stats.norm.logpdf(z) - stats.norm.logpdf(z, m, s), axis=1))


@pytest.mark.parametrize(("dim", "hidden", "beta"), [(2, (4,), 1), (3, (4, 6), 2.5), (1, (), 0.3)])
def test_the_hand_gradient_is_autograds(dim, hidden, beta):
    model, eps = untrained(dim, hidden), np.random.default_rng(1).normal(size=(3, dim))
    networks = model.encoder, model.decoder
    automatic = grad(lambda n: anp.mean(vae.elbo(vae.Autoencoder(*n), X, eps, beta)))(networks)
    by_hand = elbo_gradient(*networks, X, eps, beta)
    assert flatten(by_hand)[0] == pytest.approx(flatten(automatic)[0], abs=1e-12)


def test_the_kls_hand_gradient_is_autograds():
    [log_mass] = vae_grid.Grid(untrained()).log_masses(X[:1])
    log_posterior = log_mass - special.logsumexp(log_mass)

    def kl(phi):
        first, second = (((AXIS - phi[k]) / anp.exp(phi[k + 2])) ** 2 for k in range(2))
        log_q = -(first[:, None] + second) / 2
        log_q = log_q - anp.log(anp.sum(anp.exp(log_q)))
        return anp.sum(anp.exp(log_q) * (log_q - log_posterior))

    phi = np.array([0.4, -0.9, -1.2, 0.3])
    value, slope = vae_grid.kl_and_gradient(phi, log_posterior)
    assert value == pytest.approx(kl(phi)) and slope == pytest.approx(grad(kl)(phi))


def test_the_one_draw_estimate_averages_to_the_elbo():
    model = untrained()
    m, s = model.encode(X[:1])
    estimates = vae.elbo(model, np.tile(X[0], (len(EPS), 1)), EPS)
    expected = elbo_by_quadrature(model, X[0], np.append(m, np.log(s)))
    assert EPS_WEIGHTS @ estimates == pytest.approx(expected)


def test_the_grids_evidence_is_quadratures_and_sums_to_one_over_all_images():
    model, every_image = untrained(), np.array(list(np.ndindex(2, 2, 2, 2, 2)) * 2)  # two blocks
    evidence = np.exp(vae_grid.log_evidence(model, every_image))
    expected = [EPS_WEIGHTS @ np.exp(log_likelihood(model, image, EPS)) for image in every_image]
    assert evidence == pytest.approx(expected, rel=1e-4)
    assert evidence.sum() == pytest.approx(2)


def test_the_bound_takes_the_draws_in_groups_and_does_not_underflow():
    ratios = np.array([[1.0], [3], [2], [6], [100]])
    assert vae.importance_weighted(np.log(ratios) - 1000, 2) == pytest.approx(np.log(8) / 2 - 1000)


@cache
def on_held_out_digits():
    return digits.trained(1, 0), digits.held_out(), digits.compared(0)


@pytest.mark.long
def test_the_grid_is_fine_enough_and_wide_enough_for_the_held_out_digits():
    model, x, comparison = on_held_out_digits()
    finer = vae_grid.Grid(model, np.linspace(-7.5, 7.5, 376))  # 0.04 apart, where ours is 0.06
    totals = [np.log(np.exp(each).sum()) for each in finer.log_masses(x)]
    assert comparison.log_evidence == pytest.approx(totals, abs=1e-4)


@pytest.mark.long
def test_the_grids_elbos_are_quadratures():
    model, x, comparison = on_held_out_digits()
    best = comparison.log_evidence - comparison.best_kl
    for i in np.argsort(comparison.encoder_kl)[[0, 100, 200, -2, -1]]:
        for phi, elbo in [(comparison.encoder_q, comparison.elbo), (comparison.best_q, best)]:
            assert elbo[i] == pytest.approx(elbo_by_quadrature(model, x[i], phi[i]), abs=1e-3)


@pytest.mark.long
def test_on_held_out_digits_the_elbo_is_under_each_weighted_bound_and_they_are_under_the_evidence():
    """The images are fixed, so the only error is from the draws, which give it image by image."""
    model, x, comparison = on_held_out_digits()
    log_ratios = vae.log_ratios(model, x, 1000)

    def bound_and_error(K):
        repeats = [vae.importance_weighted(each, K) for each in np.split(log_ratios, 10)]
        return np.mean(repeats), np.sqrt(np.var(repeats, axis=0, ddof=1).sum() / 10) / len(x)

    bounds, errors = np.transpose([bound_and_error(K) for K in (1, 5, 20, 100)])
    assert abs(bounds[0] - comparison.elbo.mean()) < 4 * errors[0]
    assert np.all(np.diff(bounds) > 4 * (errors[1:] + errors[:-1]))
    assert bounds[-1] < comparison.log_evidence.mean() - 4 * errors[-1]
    assert comparison.approximation_gap.min() > 0 and comparison.amortisation_gap.min() > 0


@pytest.mark.long
def test_no_q_on_a_lattice_beats_the_best_q():
    """Every pair of a factor for z₁ and a factor for z₂ is tried, for the hardest images."""
    _, x, comparison = on_held_out_digits()
    m, s = np.meshgrid(np.arange(-3.5, 3.5, 0.1), np.geomspace(0.08, 0.8, 8))
    factors = stats.norm.pdf(AXIS, m.reshape(-1, 1), s.reshape(-1, 1)) * (AXIS[1] - AXIS[0])
    factors /= factors.sum(axis=1, keepdims=True)
    entropy = special.entr(factors).sum(axis=1)
    hardest = np.argsort(comparison.best_kl)[-30:]
    for i, log_mass in zip(hardest, comparison.grid.log_masses(x[hardest]), strict=True):
        elbos = factors @ log_mass @ factors.T + entropy + entropy[:, None]
        assert comparison.best_kl[i] <= comparison.log_evidence[i] - elbos.max() + 1e-6


def test_the_best_q_may_be_at_neither_the_start_nor_the_highest_peak():
    """The higher mode is narrow, and holds only a fifth of the mass."""
    narrow, wide = stats.norm.pdf(AXIS, -3, 0.1), stats.norm.pdf(AXIS, 2, 0.4)
    mass = 0.2 * np.outer(narrow, narrow) + 0.8 * np.outer(wide, wide)
    kl, phi = vae_grid.closest_q(np.log(mass / mass.sum()), np.array([-3, -3, -2, -2]))
    assert kl == pytest.approx(-np.log(0.8))
    assert phi == pytest.approx([2, 2, np.log(0.4), np.log(0.4)], abs=1e-3)


@pytest.mark.parametrize(
    ("weights", "biases"),
    [([500, -500], [5, 5]), ([20, 20], [-160, -160])],
    ids=["too coarse", "too narrow"],
)
def test_a_posterior_that_the_grid_cannot_hold_is_warned_of(weights, biases):
    decoder = [(np.array([weights, [0, 0]], dtype=float), np.array(biases, dtype=float))]
    model = vae.Autoencoder([(np.zeros((2, 4)), np.zeros(4))], decoder)
    for on_the_grid in (vae_grid.log_evidence, vae_grid.compare):
        with pytest.warns(FitWarning, match="1 of the 1 posteriors"):
            on_the_grid(model, [[1, 1]])


@pytest.mark.slow
def test_a_fit_repeats_with_its_seed_in_any_dimension():
    first, again, other = (
        vae.fit(X, dim=3, n_steps=5, rng=seed).encode(X)[0] for seed in (1, 1, 2)
    )
    assert first.shape == (3, 3) and np.array_equal(first, again) and not np.allclose(first, other)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vae.fit(16 * X), r"x\[0, 0\] = 16.0 is not 0 or 1"),
        (lambda: vae.fit(X[0]), "table of rows"),
        (lambda: vae.fit(X, beta=0), "beta = 0"),
        (lambda: vae.fit(X, n_steps=0), "n_steps = 0"),
        (lambda: vae.log_ratios(untrained(), X[:, :4], 5), "4 pixels a row, and the model has 5"),
        (lambda: vae.importance_weighted(np.zeros((3, 2)), 4), "only 3 rows"),
        (lambda: vae_grid.compare(untrained(dim=3), X), "dim = 3"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
