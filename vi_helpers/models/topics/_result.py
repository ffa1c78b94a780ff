"""Fitted topics, and what they say about other documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vi_helpers.inference.arrays import Array, whole_number
from vi_helpers.inference.posterior import Result
from vi_helpers.models.topics._inputs import Names, in_chunks, read_counts, read_words
from vi_helpers.models.topics._sparse import Counts, LocalFit, local_steps


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TopicFit(Result):
    """q(βₖ) = Dirichlet(`lam[k]`).

    `elbo` has each step's estimate, from its batch, of the ELBO of the topics that it began with.
    With `held_out`, `scores[i]` is their score once `seen[i]` documents had been read.
    If the counts were a DataFrame, `columns` has its names, and other DataFrames are read by them.
    """

    lam: Array
    alpha: float
    elbo: Array
    seen: Array
    scores: Array
    columns: Names = None

    @property
    def topics(self) -> Array:
        """E[β], of shape (topics, words). Each row sums to 1."""
        return _normalised(self.lam)

    def top_words(self, words: Sequence[str], n: int = 10) -> list[list[str]]:
        """Each topic's n most probable words. `words` names the columns of the counts.

        They are taken in order, unless they are the names in `columns`, a Series with those names
        for its index, or a dictionary from each word to its column's number.
        """
        words = read_words(words, self.lam.shape[1], self.columns)
        return [[words[v] for v in np.argsort(-row)[: whole_number("n", n)]] for row in self.lam]

    def proportions(self, doc_word_counts: Any) -> Array:
        """E[θ] for each of these documents, given `topics`. Its shape is (documents, topics)."""
        counts = self._read(doc_word_counts, blank=True)
        fits = _fold_in(counts, self.lam, self.alpha)
        return np.vstack([_normalised(local.gamma) for local in fits])

    def score(self, doc_word_counts: Any) -> float:
        """A lower bound on log p(these documents | `topics`), per word. Higher is better."""
        return score_per_word(self._read(doc_word_counts), self.lam, self.alpha)

    def _read(self, table: Any, blank: bool = False) -> Counts:
        return read_counts("doc_word_counts", table, self.lam.shape[1], self.columns, blank)

    def __repr__(self) -> str:
        n_topics, n_words = self.lam.shape
        ending = "" if self.converged else " This fit did not converge."
        return f"{n_topics} topics over {n_words:,} words, after {len(self.elbo):,} steps.{ending}"


def _fold_in(counts: Counts, lam: Array, alpha: float) -> Iterator[LocalFit]:
    """Local steps with the topics held at their means, a few documents at a time."""
    log_beta = np.log(_normalised(lam))
    return (local_steps(chunk, log_beta, alpha) for chunk in in_chunks(counts))


def score_per_word(counts: Counts, lam: Array, alpha: float) -> float:
    bound = sum(local.elbo for local in _fold_in(counts, lam, alpha))
    return float(bound / counts.data.sum(dtype=float))


def _normalised(rows: Array) -> Array:
    return rows / rows.sum(axis=1, keepdims=True)
