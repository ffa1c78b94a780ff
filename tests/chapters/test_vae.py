"""Each answer of 16_autoencoders, derived afresh, and the answers that students will give."""

import numpy as np
import pytest
import sympy as sp
from results import has_the_result
from scipy import optimize, special, stats
from sympy.stats import E, Normal

from vi_helpers.chapters.vae import cases, digits, drawing, explore, plots
from vi_helpers.chapters.vae import exercises as scheme
from vi_helpers.models import ppca, vae

EXERCISES = {exercise.name: exercise for exercise in scheme.EXERCISES}
w, m, x, z = sp.symbols("w m x z", real=True)
s, sigma = scheme.s, scheme.sigma


def log_normal(at, mean, sd):
    return -sp.log(2 * sp.pi * sd**2) / 2 - (at - mean) ** 2 / (2 * sd**2)


def under_q(quadratic):
    noise = Normal("noise", 0, 1)
    return E(sp.expand(quadratic.subs(z, m + s * noise)))


REBUILT = under_q(log_normal(x, w * z, sigma))
KL = under_q(log_normal(z, m, s) - log_normal(z, 0, 1))


def verdict(name, answer):
    return EXERCISES[name].judge(EXERCISES[name].observe(answer))


def test_the_elbo_as_sympy_derives_it_is_the_result():
    assert has_the_result(verdict("derive_elbo", f"ELBO = {sp.latex(REBUILT - KL)}"))


def test_the_answer_to_e_step_is_derived_afresh():
    weights, image = [2, -1, 3], [1, 4, 2]
    elbo = sum(REBUILT.subs({w: wj, x: xj}) for wj, xj in zip(weights, image, strict=True)) - KL
    [best_m], [best_s] = sp.solve(elbo.diff(m), m), sp.solve(elbo.diff(s), s**2)
    sums = {scheme.a: np.dot(weights, image), scheme.b: np.dot(weights, weights)}
    for ours, best in zip(EXERCISES["e_step"].answer, [best_m, best_s], strict=True):
        assert sp.cancel(ours.subs(sums) - best) == 0


def test_the_iwae_bound_rises_at_every_k_towards_the_marginal_likelihood():
    """A ratio is 0.1 or 9.1, with mean 1, so each bound is a sum over the count of large ones."""

    def bound(K):
        large = np.arange(K + 1)
        return stats.binom.pmf(large, K, 0.1) @ np.log(0.1 + 9 * large / K)

    bounds = np.array([bound(K) for K in range(1, 501)])
    assert all(np.diff(bounds) > 0) and -0.01 < bounds[-1] < 0


def test_the_answer_to_m_step_is_derived_afresh():
    total = REBUILT.subs({x: 3, m: 1}) + REBUILT.subs({x: -1, m: -5})
    [best] = sp.solve(total.diff(w), w)
    assert sp.cancel(EXERCISES["m_step"].answer.subs({scheme.c: 4, scheme.u: 13}) - best) == 0


def test_em_is_the_librarys_with_one_dimension():
    *_, (data, *_) = cases.data_and_starts(np.random.default_rng(0))
    start, *_, end = ppca.em(data, 1, 7)
    weights, variance = EXERCISES["em"].answer(data, start.W[:, 0], start.variance, 7)
    assert weights == pytest.approx(end.W[:, 0]) and variance == pytest.approx(end.variance)


@pytest.mark.parametrize("pixel", [0, 1])
def test_the_answer_to_pixel_is_derived_afresh(pixel):
    ours = EXERCISES["pixel"].answer.subs({scheme.x: pixel, scheme.eta: -0.8})
    assert float(ours) == pytest.approx(stats.bernoulli.logpmf(pixel, special.expit(-0.8)))


@pytest.mark.parametrize(("beta", "collapses"), [(0.5, False), (3, False), (7, True)])
def test_the_answer_to_collapse_is_derived_afresh(beta, collapses):
    """Two images with the mean square 5, and σ² = 0.81. All five numbers are optimised."""
    objective = sp.lambdify([x, w, m, s], (REBUILT - beta * KL).subs(sigma, 0.9))

    def loss(at):
        return -objective(np.array([-1, 3]), at[0], at[1:3], np.exp(at[3:])).mean()

    best_w = optimize.minimize(loss, np.ones(5), tol=1e-9).x[0]
    ours = EXERCISES["collapse"].answer.subs({scheme.lam: 5, scheme.beta: beta, sigma: 0.9})
    assert (ours < 0) == collapses
    assert best_w**2 == pytest.approx(max(float(ours), 0), abs=1e-4)


def em_with_loops(x, w, variance, n_rounds):
    for _ in range(n_rounds):
        s2 = 1 / (1 + sum(w**2) / variance)
        m = np.array([s2 * np.dot(w, image) / variance for image in x])
        for j in range(len(w)):  # in place
            w[j] = np.mean(x[:, j] * m) / (np.mean(m**2) + s2)
        variance = np.mean(x**2) - np.mean(w * (m @ x) / len(x))  # as the textbooks simplify it
    return [w, variance]


def elbo_by_scipy(x, encoder, decoder, eps):
    elbos = []
    for image, noise in zip(x, eps, strict=True):
        m, log_s = encoder(image)
        q = stats.norm(m, np.exp(log_s))
        chances = 1 / (1 + np.exp(-decoder(q.mean() + q.std() * noise)))
        minus_kl = q.entropy() - (np.log(2 * np.pi) + q.moment(2)) / 2
        elbos.append(stats.bernoulli.logpmf(image, chances).sum() + minus_kl.sum())
    return elbos


def bound_by_scipy(log_joint, m, s, eps):
    q = stats.multivariate_normal(m, np.diag(s**2))
    logs = [log_joint(z) - q.logpdf(z) for z in m + s * eps]
    return special.logsumexp(logs, b=1 / len(logs))


WORKING = r"""
ELBO = E_q[log p(x|z)] - KL(q(z) || p(z))
     = -1/2 log(2 pi) - log sigma - E_q[x^2 - 2 x w z + w^2 z^2]/(2 sigma^2) - KL(q(z) || p(z))
     = -1/2 log(2 pi) + log(s/sigma) - (x^2 - 2xwm + w^2 (m^2 + s^2))/(2 sigma^2) + (1-m^2-s^2)/2
"""


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("derive_elbo", WORKING),
        ("e_step", "(a/sigma^2 / (1 + b/sigma^2), 1/(1 + b/sigma^2))"),
        ("em", em_with_loops),
        ("pixel", "x log(1/(1 + exp(-eta))) + (1 - x) log(1 - 1/(1 + exp(-eta)))"),
        ("vae_elbo", elbo_by_scipy),
        ("weighted_bound", bound_by_scipy),
    ],
)
def test_a_right_answer_by_another_route_is_accepted(name, answer):
    assert verdict(name, answer).status == "correct"


@pytest.mark.parametrize(
    ("name", "answer", "cause"),
    [
        ("pixel", "log(x sigmoid(eta) + (1 - x) sigmoid(-eta))", "not linear in x"),
        ("pixel", "log(sigmoid((2x - 1) eta))", "not linear in x"),
        ("collapse", "max(lambda - beta sigma^2, 0)", "true for every β"),
    ],
)
def test_a_true_formula_in_another_form_is_told_that_it_is_true(name, answer, cause):
    assert cause in verdict(name, answer).message


@pytest.mark.parametrize("name", ["vae_elbo", "weighted_bound"])
def test_the_call_that_fails_shows_its_formulas(name):
    assert "=lambda z: " in verdict(name, lambda *given: 0.0).message


def test_a_derivation_that_forgets_the_width_of_q_is_stopped_at_its_line():
    slipped = verdict("derive_elbo", WORKING.replace("w^2 (m^2 + s^2)", "w^2 m^2"))
    assert (slipped.status, slipped.step) == ("wrong", 4)


def test_the_contours_of_a_normal_posterior_are_its_rings():
    axis, mean, sd = np.linspace(-6, 6, 201), np.array([1.0, -2]), np.array([0.2, 0.5])
    first, second = stats.norm.logpdf(axis, mean[:, None], sd[:, None])
    points = drawing.contours_of(first[:, None] + second, axis).T
    radii = np.linalg.norm((points[~np.isnan(points[:, 0])] - mean) / sd, axis=1)
    assert set(radii.round(1)) == {1, 2}


def test_a_model_with_no_plane_to_draw_is_refused():
    model = vae.fit(digits.held_out(), dim=8, n_steps=1)
    with pytest.raises(ValueError, match="dim = 8"):
        plots.plane(model, digits.held_out(), np.zeros(297))
    with pytest.raises(ValueError, match="dim = 8"):
        explore.collapse({1: model})
