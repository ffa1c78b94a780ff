"""`topics.svi` beside the online LDA of scikit-learn and of gensim, on the State of the Union.

A tenth of the passages are held out. Each library makes two passes over the rest, with the same
number of topics, priors and batch size, and the same rule for ending a local step (a mean change
under 0.001, or its own cap on sweeps: 100, but 50 in gensim). All run on one thread. The peers get
the passages already shuffled and in their own format, and compute no bound while they fit; our
time includes checking, shuffling, choosing a start and the ELBO. Each peer is run with several
step sizes, and is credited with its best speed and its best score, even if those come from
different runs. Speeds and scores are medians over three seeds.

One scorer, which shares no code with any of them, sees only the topics. It estimates a held-out
passage's proportions from a random half of its words, and scores the other half. The target is on
the perplexity, exp(−score), where 2% is a stricter margin than on the score itself.

Working memory is the peak beyond the data, in one pass over the passages and over ten copies.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

from benchmarks._measure import peak_megabytes, report, timed
from vi_helpers.datasets import passages
from vi_helpers.inference import FitWarning
from vi_helpers.inference.arrays import Array
from vi_helpers.models import topics

N_TOPICS, PASSES, BATCH_SIZE, PRIOR = 20, 2, 512, 0.1
# ρ = (offset + t)^−decay: gensim's default, scikit-learn's default, and two gentler starts.
STEPS = [(1, 0.5), (10, 0.7), (10, 0.5), (64, 0.5)]


def ours(counts: Any, seed: int, passes: int = PASSES) -> Array:
    settings: dict[str, Any] = {"batch_size": BATCH_SIZE, "alpha": PRIOR, "eta": PRIOR}
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        return topics.svi(counts, N_TOPICS, passes=passes, rng=seed, **settings).topics


def scikit_learn(counts: Any, offset: float, decay: float, seed: int) -> Array:
    model = LatentDirichletAllocation(
        N_TOPICS,
        doc_topic_prior=PRIOR,
        topic_word_prior=PRIOR,
        learning_offset=offset,
        learning_decay=decay,
        batch_size=BATCH_SIZE,
        total_samples=counts.shape[0],
        random_state=seed,
    )
    for _ in range(PASSES):
        model.partial_fit(counts)  # `fit` would end with one more pass, for its bound
    return model.components_ / model.components_.sum(axis=1, keepdims=True)


def gensim(documents: list[Any], n_words: int, offset: float, decay: float, seed: int) -> Array:
    return LdaModel(
        documents,
        num_topics=N_TOPICS,
        id2word={v: str(v) for v in range(n_words)},
        alpha=PRIOR,
        eta=PRIOR,
        offset=offset,
        decay=decay,
        chunksize=BATCH_SIZE,
        passes=PASSES,
        eval_every=None,
        random_state=seed,
    ).get_topics()


def completion_score(beta: Array, held_out: Any) -> float:
    """The log probability per word of half of each document, given the other half, by EM."""
    rng, total, n_scored = np.random.default_rng(0), 0.0, 0
    for row in np.split(np.arange(held_out.nnz), held_out.indptr[1:-1]):
        words = rng.permutation(np.repeat(held_out.indices[row], held_out.data[row]))
        shown, hidden = beta[:, words[::2]], beta[:, words[1::2]]
        theta = np.full(len(beta), 1 / len(beta))
        for _ in range(50):
            theta = PRIOR + theta * (shown @ (1 / (theta @ shown)))
            theta /= theta.sum()
        total, n_scored = total + np.log(theta @ hidden).sum(), n_scored + hidden.shape[1]
    return total / n_scored


def measure(name: str, fit: Callable[[int], Array], n: int, held_out: Any) -> tuple[float, float]:
    """Documents a second, and perplexity."""
    runs = [timed(partial(fit, seed)) for seed in range(3)]
    speed = PASSES * n / np.median([seconds for seconds, _ in runs])
    score = np.median([completion_score(beta, held_out) for _, beta in runs])
    print(f"{name:<34}{speed:>12,.0f}{score:>10.4f}{np.exp(-score):>12.0f}", flush=True)
    return speed, np.exp(-score)


def main() -> None:
    threadpool_limits(1)
    counts = passages.state_of_the_union().counts
    counts = counts[np.random.default_rng(0).permutation(counts.shape[0])]
    held_out, train = counts[: counts.shape[0] // 10], counts[counts.shape[0] // 10 :]
    n, n_words = train.shape
    floats = scipy.sparse.csr_matrix(train, dtype=float)
    peers = {
        "scikit-learn": partial(scikit_learn, floats),
        "gensim": partial(gensim, list(Sparse2Corpus(floats, documents_columns=False)), n_words),
    }

    print(f"{n:,} passages, {n_words:,} words, {N_TOPICS} topics, {PASSES} passes")
    print(f"{'':<34}{'documents/s':>12}{'score':>10}{'perplexity':>12}")
    speed, perplexity = measure("topics.svi", partial(ours, train), n, held_out)
    results = {
        name: [
            measure(f"{name}, ρ = ({a} + t)^−{b}", partial(fit, a, b), n, held_out)
            for a, b in STEPS
        ]
        for name, fit in peers.items()
    }
    corpora = train, scipy.sparse.vstack([train] * 10, format="csr")
    small, large = (peak_megabytes(partial(ours, each, 0, passes=1)) for each in corpora)
    print(f"working memory: {small:.1f} MB, and {large:.1f} MB at ten times the corpus")

    for name, runs in results.items():
        report(f"documents a second, over {name}'s best", speed / max(runs)[0], at_least=1.5)
    best = min(each for runs in results.values() for _, each in runs)
    report("held-out perplexity, over the best peer's", perplexity / best, at_most=1.02)
    report("working memory at ten times the corpus, as a ratio", large / small, at_most=1.05)


if __name__ == "__main__":
    main()
