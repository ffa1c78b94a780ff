"""The sparse, padded steps against the plain ones, a Monte Carlo ELBO and quadrature."""

import numpy as np
import pytest
from scipy import integrate, sparse, special, stats

from vi_helpers.inference import dirichlet
from vi_helpers.models import lda, two_topics
from vi_helpers.models.topics._sparse import local_steps


def responsibilities(gamma, log_beta):
    return special.softmax(special.digamma(gamma)[:, None] + log_beta, axis=0)


@pytest.mark.parametrize("alpha", [0.001, 0.1, 2])
def test_a_batch_of_uneven_documents_is_fitted_as_each_would_be_alone(alpha):
    rng = np.random.default_rng(0)
    x = rng.poisson(np.geomspace(0.001, 5, 60)[:, None], (60, 40)).astype(float)
    log_beta = dirichlet.expected_log(0.05 + rng.gamma(0.5, 4, (4, 40)))
    local = local_steps(sparse.csr_array(x), log_beta, alpha)
    gammas, r = zip(*(lda.local_step(row, log_beta, alpha) for row in x), strict=True)
    assert not x[0].any()
    np.testing.assert_allclose(local.gamma, gammas, rtol=1e-9)
    np.testing.assert_allclose(
        local.expected_counts, lda.expected_counts(x, np.array(r)), atol=1e-9
    )


def test_a_batch_carries_on_from_its_start_and_leaves_that_unchanged():
    x, beta = np.array([[5.0, 5], [1, 0]]), np.array([[0.6, 0.4], [0.5, 0.5]])
    start = np.array([[10.01, 0.01], [0.01, 1.01]])  # each document wholly in its worse topic
    before = start.copy()
    local = local_steps(sparse.csr_array(x), np.log(beta), 0.01, start)
    np.testing.assert_allclose(local.gamma, before)
    np.testing.assert_array_equal(start, before)


def test_a_sweep_shares_each_word_by_its_responsibilities():
    rng = np.random.default_rng(0)
    x, gamma, beta = rng.poisson(2, (3, 5)), rng.uniform(0.5, 4, (3, 2)), rng.random((3, 5, 2))
    wanted = [0.1 + responsibilities(gamma[d], np.log(beta[d].T)) @ x[d] for d in range(3)]
    np.testing.assert_allclose(lda.sweep(x, gamma, beta, 0.1), wanted)
    np.testing.assert_allclose(lda.sweep(x[:1, :2], gamma[:1], np.eye(2)[None], 0), x[:1, :2])


def test_the_elbo_is_the_mean_of_log_p_less_log_q():
    rng, alpha, n_draws = np.random.default_rng(0), 0.8, 100_000
    x, lam = np.array([3.0, 0, 1, 2]), np.array([[6.0, 1, 2, 1], [1, 3, 2, 5]])
    local = local_steps(sparse.csr_array([x]), dirichlet.expected_log(lam), alpha)
    [gamma] = local.gamma
    r = responsibilities(gamma, dirichlet.expected_log(lam))

    theta, draw = rng.dirichlet(gamma, n_draws), np.arange(n_draws)
    beta = np.stack([rng.dirichlet(row, n_draws) for row in lam], axis=1)
    terms = stats.dirichlet.logpdf(theta.T, [alpha] * 2) - stats.dirichlet.logpdf(theta.T, gamma)
    for word in np.repeat(np.arange(4), x.astype(int)):
        z = rng.choice(2, n_draws, p=r[:, word])
        terms += np.log(theta[draw, z] * beta[draw, z, word] / r[z, word])
    assert local.elbo == pytest.approx(terms.mean(), abs=5 * stats.sem(terms))


@pytest.mark.parametrize(("purity", "most_gap"), [(0.7, 1), (0.9, 0.5), (1 - 1e-9, 1e-6)])
def test_the_bound_is_below_the_evidence_and_tight_when_words_reveal_their_topic(purity, most_gap):
    beta, x = np.array([[purity, 1 - purity], [1 - purity, purity]]), np.array([7, 3])
    evidence, _ = integrate.quad(lambda t: np.prod(([t, 1 - t] @ beta) ** x), 0, 1)
    bound = local_steps(sparse.csr_array([x]), np.log(beta), alpha=1).elbo
    assert 0 < np.log(evidence) - bound < most_gap


def test_with_pure_topics_both_posteriors_are_the_conjugate_beta():
    want = stats.beta(8, 4)
    for method in (two_topics.exact, two_topics.approximation):
        density = method((7, 3), purity=1 - 1e-9)
        np.testing.assert_allclose(density, want.pdf(two_topics.THETA), atol=1e-5)
        assert two_topics.mean_and_sd(density) == pytest.approx((want.mean(), want.std()))


def test_with_overlapping_topics_the_exact_posterior_is_a_truncated_beta_and_q_is_narrower():
    first_word = 0.3 + 0.4 * two_topics.THETA
    beta = stats.beta(19, 13)
    want = 0.4 * beta.pdf(first_word) / (beta.cdf(0.7) - beta.cdf(0.3))
    np.testing.assert_allclose(two_topics.exact((18, 12), 0.7), want, rtol=1e-5)
    q = two_topics.approximation((18, 12), 0.7)
    assert two_topics.mean_and_sd(q)[1] < two_topics.mean_and_sd(want)[1]
