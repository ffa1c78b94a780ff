"""Where a topic model starts. Equal topics would stay equal, and similar ones often merge."""

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.models.topics._inputs import CHUNK, in_chunks
from vi_helpers.models.topics._sparse import Counts


def share_out(counts: Counts, n_topics: int, rng: np.random.Generator) -> Array:
    """The corpus's words divided among the topics, of shape (topics, words).

    Each topic has a seed document, and a fourfold claim on the words that it favours.
    """
    totals = sum(chunk.sum(axis=0) for chunk in in_chunks(counts))
    n = counts.shape[0]
    sample = counts[rng.choice(n, min(n, CHUNK), replace=False)].astype(float)
    seeds = sample[_far_apart(sample, n_topics)].toarray()
    favoured = seeds > np.outer(seeds.sum(axis=1), totals / np.sum(totals))
    noise = rng.gamma(100, 0.01, seeds.shape)  # so that two topics with one seed still differ
    claims = np.where(favoured, 4, 1) * noise
    return totals * claims / claims.sum(axis=0)


def _far_apart(counts: Counts, how_many: int) -> list[int]:
    """Documents chosen in turn, each the least like any before it, by the overlap Σ √(p·p′)."""
    lengths = counts.sum(axis=1)
    roots = (counts / np.maximum(lengths, 1)[:, None]).sqrt().tocsr()
    similarity = np.where(lengths > 0, 0, np.inf)  # an empty document is never chosen
    chosen = []
    for _ in range(how_many):
        chosen.append(int(similarity.argmin()))
        newest = roots[[chosen[-1]]].toarray()[0]
        similarity = np.maximum(similarity, roots @ newest)
    return chosen
