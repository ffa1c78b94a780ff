"""The diffusion model, against simulation, closed forms and autograd."""

from functools import partial

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import elementwise_grad, grad
from autograd.misc import flatten
from scipy import integrate, stats

from vi_helpers.inference import FitWarning, Gaussian, network
from vi_helpers.models import diffusion
from vi_helpers.models.diffusion import learning
from vi_helpers.models.diffusion.model import Model

PLANE = diffusion.Mixture(
    [0.3, 0.7],
    [[-1.2, -1.0], [0.6, 0.5]],
    [[[0.1, 0.05], [0.05, 0.2]], [[0.2, -0.1], [-0.1, 0.3]]],
)
LINE = PLANE.marginal(0)
CHAIN = diffusion.schedule(12)
X = np.linspace(-7, 7, 561)
MODELS = {
    "ideal": diffusion.ideal(LINE, CHAIN),
    "one step": diffusion.ideal(LINE, diffusion.schedule(1)),
    "poor": Model(CHAIN, lambda z, t: 0.9 * z + 0.3 * np.sin(2 * z + t), 1),
}
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def within_error(draws, value):
    """Four standard errors, which a right answer misses once in 16,000."""
    return abs(draws.mean() - value) < 4 * stats.sem(draws)


def log_ratios(model, x, rng):
    """log p − log q along a path from each row of x, by the definition of the ELBO."""
    z, total = x, 0
    for t, beta in enumerate(model.chain.beta[1:], start=1):
        earlier, z = z, rng.normal(np.sqrt(1 - beta) * z, np.sqrt(beta))
        total += stats.norm.logpdf(earlier, model.mean(z, t), np.sqrt(beta))
        total -= stats.norm.logpdf(z, np.sqrt(1 - beta) * earlier, np.sqrt(beta))
    return np.sum(total + stats.norm.logpdf(z), axis=1)


@pytest.mark.parametrize("T", [1, 7, 40])
def test_every_schedule_ends_in_nearly_pure_noise(T):
    chain = diffusion.schedule(T)
    assert chain.T == T and np.all(np.diff(chain.beta) > 0) and chain.beta[-1] < 1
    assert chain.alpha[0] == 1 and chain.alpha[T] < 1e-3


def test_a_jump_and_the_noised_mixture_are_both_the_steps_taken_one_at_a_time():
    rng = np.random.default_rng(0)
    z = PLANE.sample(20_000, rng)
    for beta in CHAIN.beta[1:4]:
        z = rng.normal(np.sqrt(1 - beta) * z, np.sqrt(beta))
    jumped = CHAIN.jump(PLANE.sample(20_000, rng), 3, rng.normal(size=z.shape))
    noised = PLANE.noised(CHAIN.alpha[3]).sample(20_000, rng)
    for direction in ([1, 0], [1, -1]):
        assert stats.ks_2samp(z @ direction, jumped @ direction).pvalue > 1e-4
        assert stats.ks_2samp(z @ direction, noised @ direction).pvalue > 1e-4


def test_the_mixtures_draws_have_its_second_moments():
    draws = PLANE.sample(20_000)
    for i, j in [(0, 0), (0, 1), (1, 1)]:
        each = PLANE.covariances[:, i, j] + PLANE.means[:, i] * PLANE.means[:, j]
        assert within_error(draws[:, i] * draws[:, j], PLANE.weights @ each)


@pytest.mark.parametrize("t", [2, 12])
def test_the_step_back_is_the_conditional_of_the_joint_normal(t):
    x, z, shrink, before = 0.7, -0.3, np.sqrt(1 - CHAIN.beta[t]), CHAIN.alpha[t - 1]
    both = np.array([1, shrink])
    cov = (1 - before) * np.outer(both, both) + np.diag([0, CHAIN.beta[t]])
    exact = Gaussian(np.sqrt(before) * x * both, cov).condition({1: z})
    assert CHAIN.posterior(z, x, t) == pytest.approx((exact.mean.item(), exact.cov.item()))

    eps = (z - np.sqrt(CHAIN.alpha[t]) * x) / np.sqrt(1 - CHAIN.alpha[t])
    assert Model(CHAIN, lambda z, t: eps, 1).mean(z, t) == pytest.approx(exact.mean.item())


@pytest.mark.parametrize("t", [1, 4, 12])
def test_the_exact_score_is_autograds(t):
    alpha = CHAIN.alpha[t]

    def log_q(z):
        total = 0
        for weight, mean, cov in zip(PLANE.weights, PLANE.means, PLANE.covariances, strict=True):
            offset, cov = z - alpha**0.5 * mean, alpha * cov + (1 - alpha) * np.eye(2)
            square = anp.sum(offset @ np.linalg.inv(cov) * offset, axis=1)
            total += weight * anp.exp(-square / 2) / np.sqrt(np.linalg.det(2 * np.pi * cov))
        return anp.log(total)

    z = np.random.default_rng(t).normal(size=(20, 2))
    assert PLANE.noised(alpha).log_density(z) == pytest.approx(log_q(z))
    assert diffusion.ideal(PLANE, CHAIN).score(z, t) == pytest.approx(elementwise_grad(log_q)(z))


def test_the_score_is_finite_where_the_density_underflows():
    assert LINE.score(np.array([[100.0]])).item() == pytest.approx((0.6 - 100) / 0.2)


def test_the_ideal_guess_is_the_conditional_mean_of_the_noise():
    z, t = np.array([[-0.4], [1.5], [0.2]]), np.array([2, 7, 2])
    eps = (z - np.sqrt(CHAIN.alpha[t, None]) * X) / np.sqrt(1 - CHAIN.alpha[t, None])
    posterior = stats.norm.pdf(eps) * np.exp(LINE.log_density(X[:, None]))
    expected = np.average(eps, weights=posterior, axis=1)
    assert MODELS["ideal"].predict(z, t).ravel() == pytest.approx(expected)


@every_model
def test_the_grids_density_integrates_to_one_and_matches_the_samplers_draws(model):
    cdf = integrate.cumulative_simpson(np.exp(diffusion.log_density(model, X)), x=X, initial=0)
    assert cdf[-1] == pytest.approx(1, abs=1e-6)
    draws = diffusion.sample(model, 50_000)[:, 0]
    assert stats.kstest(draws, lambda x: np.interp(x, X, cdf)).pvalue > 1e-4


@pytest.mark.parametrize("T", [3, 100])
def test_the_grid_finds_the_normal_that_linear_steps_make(T):
    chain = diffusion.schedule(T)
    model, variance = diffusion.ideal(diffusion.Mixture([1], [[0]], [[[0.3]]]), chain), 1
    for t in range(T, 0, -1):
        variance = model.mean(np.ones((1, 1)), t).item() ** 2 * variance + chain.beta[t]
    x = [-2, 0, 0.123]
    exact = stats.norm.logpdf(x, scale=np.sqrt(variance))
    assert diffusion.log_density(model, x) == pytest.approx(exact, abs=1e-6)


@every_model
def test_the_bound_is_under_the_samplers_log_density_everywhere(model):
    x = np.linspace(-3, 3, 61)
    # The grid's ends lose 2e-9 of N(0, 1), which shows where a single step leaves no gap.
    assert np.all(diffusion.elbo(model, x) < diffusion.log_density(model, x) + 1e-8)


@every_model
@pytest.mark.parametrize("x", [-0.4, 1.0])
def test_the_bound_is_the_mean_log_ratio_of_whole_paths(model, x):
    ratios = log_ratios(model, np.full((20_000, 1), x), np.random.default_rng(0))
    assert within_error(ratios, diffusion.elbo(model, [x]).item())


@every_model
def test_the_parts_of_the_shortfall_add_up_to_the_datas_log_density_less_the_bound(model):
    log_q = LINE.log_density(X[:, None])
    whole = np.average(log_q - diffusion.elbo(model, X), weights=np.exp(log_q))
    parts = diffusion.shortfall(model, LINE)
    assert sum(parts) == pytest.approx(whole, abs=1e-5) and min(parts) >= 0
    assert (parts.mean > 1e-6) == (model is MODELS["poor"])


def test_with_normal_data_only_the_variance_and_the_prior_fall_short():
    data = diffusion.Mixture([1], [[0]], [[[0.3]]])
    noised = 0.3 * CHAIN.alpha + 1 - CHAIN.alpha
    ratios = np.append(noised[:-1] / noised[1:], noised[-1])  # of q's variances to p's
    kls = (ratios - 1 - np.log(ratios)) / 2
    parts = diffusion.shortfall(diffusion.ideal(data, CHAIN), data)
    assert parts == pytest.approx((kls[-1], 0, kls[:-1].sum(), 0), abs=1e-7)


def test_the_training_loss_estimates_a_bound_that_is_under_the_likelihood():
    model, rng, estimates = MODELS["ideal"], np.random.default_rng(0), []
    for _ in range(50):
        x, t, eps = LINE.sample(4000, rng), rng.integers(1, 13, 4000), rng.normal(size=(4000, 1))
        loss = learning.loss(model.predict, CHAIN, x, t, eps)
        estimates.append(learning.constant(CHAIN, x).mean() - loss)
    curves = [diffusion.elbo(model, X), diffusion.log_density(model, X)]
    bound, likelihood = np.average(curves, weights=np.exp(LINE.log_density(X[:, None])), axis=1)
    assert within_error(np.array(estimates), bound)
    assert np.mean(estimates) + 4 * stats.sem(estimates) < likelihood


@pytest.mark.slow
def test_in_two_dimensions_the_loss_estimates_the_definition():
    model, rng, differences = diffusion.ideal(PLANE, CHAIN), np.random.default_rng(0), []
    for _ in range(30):
        x, t, eps = PLANE.sample(1000, rng), rng.integers(1, 13, 1000), rng.normal(size=(1000, 2))
        bound = learning.constant(CHAIN, x).mean() - learning.loss(model.predict, CHAIN, x, t, eps)
        differences.append(bound - log_ratios(model, x, rng).mean())
    assert within_error(np.array(differences), 0)


def test_autograd_sees_all_of_the_loss():
    rng = np.random.default_rng(0)
    theta, unflatten = flatten(network.initial([3, 4, 2], rng))
    batch = PLANE.sample(8, rng), rng.integers(1, 13, 8), rng.normal(size=(8, 2))

    def loss(theta):
        return learning.loss(partial(learning.guess, unflatten(theta), CHAIN), CHAIN, *batch)

    slopes = [(loss(theta + h) - loss(theta - h)) / 2e-6 for h in 1e-6 * np.eye(len(theta))]
    assert grad(loss)(theta) == pytest.approx(slopes, rel=1e-5, abs=1e-7)


@pytest.mark.slow
def test_training_on_a_table_raises_the_bound_of_new_data():
    table, new = LINE.sample(500, rng=1), LINE.sample(200, rng=2)[:, 0]
    untrained = diffusion.ideal(diffusion.Mixture([1], [[0]], [[[1]]]), CHAIN)
    trained = diffusion.train(table, CHAIN, n_steps=200)
    assert diffusion.elbo(trained, new).mean() > diffusion.elbo(untrained, new).mean() + 0.02


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, [0, 70])])
def test_data_on_another_scale_are_refused(unit, origin):
    with pytest.raises(ValueError, match="standardise each column"):
        diffusion.train(unit * PLANE.sample(50) + origin, CHAIN, n_steps=1)


def test_a_density_that_leaves_the_grid_says_so():
    far = diffusion.ideal(diffusion.Mixture([1], [[6]], [[[1]]]), CHAIN)
    with pytest.warns(FitWarning, match="left the grid"):
        diffusion.log_density(far, [6])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: diffusion.schedule(0), "T = 0"),
        (lambda: diffusion.sample(MODELS["ideal"], 2.5), "n = 2.5"),
        (lambda: diffusion.train([0.1, 0.2], CHAIN), "data has shape"),
        (lambda: diffusion.train(LINE, CHAIN, n_steps=0), "n_steps = 0"),
        (lambda: diffusion.elbo(diffusion.ideal(PLANE, CHAIN), [0]), "2 coordinates"),
        (lambda: diffusion.shortfall(MODELS["ideal"], PLANE), "data has 2"),
        (
            lambda: diffusion.shortfall(MODELS["ideal"], diffusion.Mixture([1], [[6]], [[[1]]])),
            "beyond the grid",
        ),
        (lambda: diffusion.log_density(MODELS["ideal"], [np.nan]), "not finite"),
        (lambda: diffusion.Mixture([1, 1], LINE.means, LINE.covariances), "add up to 2"),
        (lambda: diffusion.Mixture([2, -1], LINE.means, LINE.covariances), "not above zero"),
        (lambda: diffusion.Mixture([1], [[0]], [1]), r"pass \(1, d\) and \(1, d, d\)"),
        (lambda: diffusion.Mixture([1], [[0]], [[[-1]]]), "not positive definite"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
