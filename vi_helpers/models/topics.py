"""A topic model, latent Dirichlet allocation, fitted by stochastic variational inference.

`lda` states the model and holds its two steps. Hoffman, Blei, Wang and Paisley, Stochastic
variational inference (2013).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array, Seed, positive, whole
from vi_helpers.inference.posterior import Result
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.inference.robbins_monro import Schedule, blend
from vi_helpers.models import lda
from vi_helpers.models.lda import Counts
from vi_helpers.models.lda_inputs import in_chunks, read_counts, read_step_size
from vi_helpers.models.lda_start import share_out

__all__ = ["svi"]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TopicFit(Result):
    """q(βₖ) = Dirichlet(`lam[k]`).

    `elbo` has each step's estimate, from its batch, of the ELBO of the topics that it began with.
    With `held_out`, `scores[i]` is their score once `seen[i]` documents had been read.
    """

    lam: Array
    alpha: float
    elbo: Array
    seen: Array
    scores: Array

    @property
    def topics(self) -> Array:
        """E[β], of shape (topics, words). Each row sums to 1."""
        return _normalised(self.lam)

    def top_words(self, words: Sequence[str], n: int = 10) -> list[list[str]]:
        """Each topic's n likeliest words. `words` names the columns of the counts."""
        if len(words := list(words)) != self.lam.shape[1]:
            raise ValueError(f"words has {len(words)} entries. Pass {self.lam.shape[1]}.")
        return [[words[v] for v in np.argsort(-row)[: whole("n", n)]] for row in self.lam]

    def proportions(self, doc_word_counts: Any) -> Array:
        """E[θ] for each of these documents, given `topics`. Its shape is (documents, topics)."""
        counts = read_counts("doc_word_counts", doc_word_counts, self.lam.shape[1], blank=True)
        fits = _fold_in(counts, self.lam, self.alpha)
        return np.vstack([_normalised(local.gamma) for local in fits])

    def score(self, doc_word_counts: Any) -> float:
        """A lower bound on log p(these documents | `topics`), per word. Higher is better."""
        counts = read_counts("doc_word_counts", doc_word_counts, self.lam.shape[1])
        return _score(counts, self.lam, self.alpha)

    def __repr__(self) -> str:
        n_topics, n_words = self.lam.shape
        ending = "" if self.converged else " This fit did not converge."
        return f"{n_topics} topics over {n_words:,} words, after {len(self.elbo):,} steps.{ending}"


def svi(
    doc_word_counts: Any,
    n_topics: int,
    *,
    passes: int = 1,
    batch_size: int | None = 512,
    alpha: float = 0.1,
    eta: float = 0.1,
    schedule: Callable[[int], float] | None = None,
    held_out: Any = None,
    tolerance: float = 0.02,
    rng: Seed = 0,
) -> TopicFit:
    """Fit topics to a matrix, sparse or dense, with a row of word counts for each document.

    Each pass reads every document once, in random batches of at most `batch_size`. The default
    steps are ρ₁ (1 + (t − 1)/10)^−0.6, where ρ₁ is 0.3, or more if there are few batches. With one
    batch (`batch_size=None`) they are all 1, which is coordinate ascent. The priors are
    Dir(`alpha`) on a document's proportions and Dir(`eta`) on a topic. `held_out` documents are
    scored after steps 1, 2, 4, ... and after each pass.

    It has converged if, over the later half of the steps, the share of the words that changed
    topic was under `tolerance` for each unit of ρ. The optimum is a local one: try several `rng`.
    """
    counts = read_counts("doc_word_counts", doc_word_counts)
    n, n_words = counts.shape
    if held_out is not None:
        held_out = read_counts("held_out", held_out, n_words)
    alpha, eta = positive("alpha", alpha), positive("eta", eta)
    tolerance, rng = positive("tolerance", tolerance), np.random.default_rng(rng)
    n_batches = 1 if batch_size is None else ceil(n / whole("batch_size", batch_size))
    n_steps = whole("passes", passes) * n_batches
    schedule = _default_schedule(n_batches) if schedule is None else schedule
    rhos = [read_step_size(schedule, t) for t in range(1, n_steps + 1)]

    lam = eta + share_out(counts, whole("n_topics", n_topics), rng)
    batches, elbo, n_read, seen, scores = _batches(counts, n_batches, rng), [], 0, [], []
    for t, rho in enumerate(with_progress(rhos, "Steps"), start=1):
        if t == n_steps // 2 + 1:
            halfway = lam
        batch = next(batches)
        local = lda.local_step(batch, dirichlet.expected_log(lam), alpha)
        elbo.append(n_batches * local.elbo - dirichlet.kl(lam, eta).sum())
        lam = blend(lam, lda.global_step(local.topic_words, eta, n_batches), rho)  # n/B

        n_read += batch.shape[0]
        if held_out is not None and (t.bit_count() == 1 or t % n_batches == 0):
            seen.append(n_read)
            scores.append(_score(held_out, lam, alpha))

    moved = np.abs(lam - halfway).sum() / 2 / counts.data.sum(dtype=float)
    drift = moved / sum(rhos[n_steps // 2 :])
    if not (converged := bool(drift < tolerance)):
        why = f"a full step would reassign about {drift:.1%} of the words"
        warn(f"The topics are still moving with passes={passes}: {why}. Raise passes.")
    traces = {"elbo": np.array(elbo), "seen": np.array(seen), "scores": np.array(scores)}
    return TopicFit(lam=lam, alpha=alpha, converged=converged, **traces)


def _default_schedule(n_batches: int) -> Schedule:
    """A first step of 1 would let a small batch tie each of its rarer words to a topic for good."""
    if n_batches == 1:
        return Schedule(power=0)
    return Schedule(first=max(0.3, n_batches**-0.5), delay=10)


def _batches(counts: Counts, n_batches: int, rng: np.random.Generator) -> Iterator[Counts]:
    """Pass after pass, the documents dealt into batches, with no list of them all to shuffle.

    Each run of `n_batches` neighbours gives one to every batch, at random. So every batch spans
    the corpus, however that is sorted.
    """
    starts = np.arange(0, counts.shape[0], n_batches)
    while True:
        offsets = rng.integers(n_batches, size=len(starts))
        for turn in rng.permutation(n_batches):
            rows = starts + (offsets + turn) % n_batches
            yield counts[rows[rows < counts.shape[0]]].astype(float, copy=False)


def _fold_in(counts: Counts, lam: Array, alpha: float) -> Iterator[lda.LocalFit]:
    """Local steps with the topics held at their means, a few documents at a time."""
    log_beta = np.log(_normalised(lam))
    return (lda.local_step(chunk, log_beta, alpha) for chunk in in_chunks(counts))


def _score(counts: Counts, lam: Array, alpha: float) -> float:
    bound = sum(local.elbo for local in _fold_in(counts, lam, alpha))
    return float(bound / counts.data.sum(dtype=float))


def _normalised(rows: Array) -> Array:
    return rows / rows.sum(axis=1, keepdims=True)
