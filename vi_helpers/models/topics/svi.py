"""Stochastic variational inference for topics: the loop of notebook 12. Its steps are in lda.py.

Hoffman, Blei, Wang and Paisley, Stochastic variational inference (2013).
"""

from collections.abc import Callable, Iterator
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array, Seed, positive_number, whole_number
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.inference.robbins_monro import Schedule
from vi_helpers.models import lda
from vi_helpers.models.topics._inputs import column_names, read_counts, read_step_size
from vi_helpers.models.topics._moves import better_start
from vi_helpers.models.topics._result import TopicFit, score_per_word
from vi_helpers.models.topics._sparse import Counts, local_steps
from vi_helpers.models.topics._start import share_out

MOST_PASSES = 256


class StepResult(NamedTuple):
    """The new λ, the batch's γ, and the batch's estimate of the ELBO before λ moved."""

    lam: Array
    gamma: Array
    elbo: float


def step(
    lam: Array,
    batch: Counts,
    scale: float,
    rho: float,
    alpha: float,
    eta: float,
    start: Array | None = None,
) -> StepResult:
    """Local steps, from γ = `start` or equal proportions, then a global step. `scale` is n/B."""
    local = local_steps(batch, dirichlet.expected_log(lam), alpha, start)
    elbo = scale * local.elbo - dirichlet.kl(lam, eta).sum()
    new_lam = lda.svi_step(lam, local.expected_counts, eta, scale, rho)
    return StepResult(new_lam, local.gamma, elbo)


def svi(
    doc_word_counts: Any,
    n_topics: int,
    *,
    passes: int | None = None,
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
    batch (`batch_size=None`) they are all 1, which is coordinate ascent, and the ELBO never falls.
    The priors are Dir(`alpha`) on a document's proportions and Dir(`eta`) on a topic. `held_out`
    documents are scored after steps 1, 2, 4, ... and after each pass.

    It has converged if, judging by the later half of the steps, a step with ρ = 1 would move less
    than the share `tolerance` of the words to another topic. By default it doubles its passes until
    then. It also starts by joining and splitting topics on a sample of the documents, which leads
    out of poor local optima. If you give `passes`, it takes just those, from a plain start.
    """
    counts = read_counts("doc_word_counts", doc_word_counts)
    n, n_words = counts.shape
    columns = column_names(doc_word_counts)
    if held_out is not None:
        held_out = read_counts("held_out", held_out, n_words, columns)
    alpha = positive_number("alpha", alpha)
    eta = positive_number("eta", eta)
    tolerance = positive_number("tolerance", tolerance)
    rng = np.random.default_rng(rng)
    n_batches = 1 if batch_size is None else ceil(n / whole_number("batch_size", batch_size))
    schedule = _default_schedule(n_batches) if schedule is None else schedule
    n_steps = n_batches * (2 if passes is None else whole_number("passes", passes))
    most_steps = n_batches * MOST_PASSES if passes is None else n_steps

    lam = eta + share_out(
        counts, whole_number("n_topics", n_topics), rng
    )  # topics that start apart
    if passes is None:
        lam = better_start(lam, counts, alpha, eta, rng)
    batches = _batches(counts, n_batches, rng)
    rhos, elbos, seen, scores = [], [], [], []
    n_read = 0
    gamma = None
    elbo = -np.inf
    for t in with_progress(range(1, most_steps + 1), "Steps"):
        if t == n_steps // 2 + 1:
            halfway = lam
        rho = read_step_size(schedule, t)
        rhos.append(rho)
        batch = next(batches)
        new = step(lam, batch, n_batches, rho, alpha, eta)
        if n_batches == 1 and new.elbo < elbo:
            # Starting afresh lets a document change its topics, but it may reach a lower peak.
            # Continuing from the last γ can only go up.
            new = step(lam, batch, n_batches, rho, alpha, eta, start=gamma)
        lam, gamma, elbo = new
        elbos.append(elbo)

        n_read += batch.shape[0]
        is_power_of_two = t.bit_count() == 1
        ends_a_pass = t % n_batches == 0
        if held_out is not None and (is_power_of_two or ends_a_pass):
            seen.append(n_read)
            scores.append(score_per_word(held_out, lam, alpha))

        if t == n_steps:
            drift = _share_moved(lam, halfway, counts) / sum(rhos[t // 2 :])
            converged = bool(drift < tolerance)
            if converged:
                break
            n_steps *= 2

    if not converged:
        why = f"a full step would reassign about {drift:.1%} of the words"
        warn(f"The topics are still moving with passes={t // n_batches}: {why}. Raise passes.")
    return TopicFit(
        lam=lam,
        alpha=alpha,
        elbo=np.array(elbos),
        seen=np.array(seen),
        scores=np.array(scores),
        columns=columns,
        converged=converged,
    )


def _share_moved(lam: Array, before: Array, counts: Counts) -> float:
    """Of all the words. λ is far too large for the Jacobian that inference/convergence.py needs."""
    return np.abs(lam - before).sum() / 2 / counts.data.sum(dtype=float)


def _default_schedule(n_batches: int) -> Schedule:
    """A first step of 1 would let a small batch tie each of its rarer words to a topic for good."""
    if n_batches == 1:
        return Schedule(power=0)
    return Schedule(first=max(0.3, n_batches**-0.5), delay=10)


def _batches(counts: Counts, n_batches: int, rng: np.random.Generator) -> Iterator[Counts]:
    """Pass after pass, the documents dealt into batches, with no list of them all to shuffle.

    The corpus is cut into groups of `n_batches` consecutive documents, and each batch takes a
    random one from every group. So every batch spans the corpus, however that is sorted.
    """
    starts = np.arange(0, counts.shape[0], n_batches)
    while True:
        offsets = rng.integers(n_batches, size=len(starts))
        for turn in rng.permutation(n_batches):
            rows = starts + (offsets + turn) % n_batches
            yield counts[rows[rows < counts.shape[0]]].astype(float, copy=False)
