"""Ways out of a topic model's local optimum, tried on a sample of the documents.

With many topics, the steps often settle with two themes in one topic, while two other topics share
a theme. No step can fix that. So we join two topics, split another, take a few steps, and see
whether the ELBO is higher.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import scipy

from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.reporting import with_progress
from vi_helpers.models.topics._sparse import Counts, LocalFit, local_steps

DOCUMENTS_A_TOPIC = 200
FIRST_STEPS = 8
TRIAL_STEPS = 3
TRIALS = 3  # moves that must fail in a row for the search to end
SPLITTING_STEPS = 15
LEANING = 0.15  # the share of the start that comes from the sample's topics


def better_start(
    lam: Array, counts: Counts, alpha: float, eta: float, rng: np.random.Generator
) -> Array:
    """A start near topics that were fitted to a sample, with every move that raised their ELBO."""
    n = counts.shape[0]
    n_topics = len(lam)
    if n_topics < 3:  # a move needs three
        return lam
    sample = counts[rng.choice(n, min(n, DOCUMENTS_A_TOPIC * n_topics), replace=False)]
    sample = sample.astype(float)
    scale = n / sample.shape[0]

    def batch_updates(topic_words: Array, n_steps: int) -> tuple[float, LocalFit]:
        """The ELBO and the local factors after some batch updates."""
        for _ in range(n_steps):
            lam = eta + topic_words
            local = local_steps(sample, dirichlet.expected_log(lam), alpha)
            topic_words = local.expected_counts
        return local.elbo - dirichlet.kl(lam, eta).sum(), local

    _, local = batch_updates((lam - eta) / scale, FIRST_STEPS)
    for _ in with_progress(range(n_topics), "Moves"):
        moves = islice(_moves(sample, local, eta, rng), TRIALS)
        to_beat, local = batch_updates(local.expected_counts, TRIAL_STEPS)
        trials = (batch_updates(move, TRIAL_STEPS) for move in moves)
        better = next((fit for elbo, fit in trials if elbo > to_beat), None)
        if better is None:
            break
        local = better
    # The start only leans towards these topics. In full, they would tie each rare word to a topic
    # by the few times that the sample has it.
    return LEANING * (eta + scale * local.expected_counts) + (1 - LEANING) * lam.mean(axis=0)


def _moves(
    sample: Counts, local: LocalFit, eta: float, rng: np.random.Generator
) -> Iterator[Array]:
    """Each topic's word counts after a join and a split, with the most promising move first."""
    topic_words = local.expected_counts
    halves = [_halves(counts, rng) for counts in _by_topic(sample, local, eta)]
    gains = np.array([_cost_of_joining(first, second, eta) for first, second in halves])
    costs = np.array([_cost_of_joining(row, topic_words, eta) for row in topic_words])
    for k in np.argsort(-gains):
        allowed = costs + np.diag(np.full(len(costs), np.inf))
        allowed[k, :] = allowed[:, k] = np.inf
        kept, freed = np.unravel_index(allowed.argmin(), allowed.shape)
        moved = topic_words.copy()
        moved[kept] += moved[freed]
        moved[k], moved[freed] = halves[k]
        yield moved


def _by_topic(sample: Counts, local: LocalFit, eta: float) -> Iterator[Counts]:
    """For each topic, about how often it gave each word to each document."""
    lam = eta + local.expected_counts
    beta = lam / lam.sum(axis=1, keepdims=True)
    documents, words = sample.tocoo().coords
    normalisers = sum(local.gamma[documents, k] * beta[k, words] for k in range(len(beta)))
    for k in range(len(beta)):
        r = local.gamma[documents, k] * beta[k, words] / normalisers
        yield scipy.sparse.csr_array((sample.data * r, sample.indices, sample.indptr), sample.shape)


def _halves(counts: Counts, rng: np.random.Generator) -> Array:
    """The word counts of two groups of documents, found by EM for a mixture of two topics."""
    r = rng.dirichlet([50, 50], counts.shape[0])
    for _ in range(SPLITTING_STEPS):
        words = 1 + counts.T @ r
        r = scipy.special.softmax(counts @ np.log(words / words.sum(axis=0)), axis=1)
    return (counts.T @ r).T


def _cost_of_joining(first: Array, second: Array, eta: float) -> Array:
    """How much less probable two topics' words are if they come from one topic, in nats."""
    log_b = dirichlet.log_normaliser
    return log_b(eta + first) + log_b(eta + second) - log_b(eta + first + second)
