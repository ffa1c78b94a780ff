"""Mark scheme for the end of 12_topics: a topic's KL, and the whole of SVI for LDA."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import scipy

from vi_helpers.checking import Case, Derivation, Function, Mistake
from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array
from vi_helpers.models import lda, topics

SWEEPS = 100

Counts = Callable[[Array, Array, float], Array]  # from a batch, λ and α, the expected counts c


def responsibilities(x: Array, lam: Array, alpha: float, n_sweeps: int = SWEEPS) -> Array:
    """The local step of each document in a batch, which leaves r[d, k, v]."""
    gamma, b = np.ones((len(x), len(lam))), dirichlet.expected_log(lam)
    for _ in range(n_sweeps):
        r = scipy.special.softmax(dirichlet.expected_log(gamma)[:, :, None] + b, axis=1)
        gamma = alpha + np.sum(x[:, None, :] * r, axis=2)
    return r


def expected_counts(x: Array, lam: Array, alpha: float) -> Array:
    return lda.expected_counts(x, responsibilities(x, lam, alpha))


def run(counts: Counts, lam: Array, batches: Array, n: int, alpha: float, eta: float) -> Array:
    for t, x in enumerate(batches, start=1):
        lam = lda.svi_step(lam, counts(x, lam, alpha), eta, n / len(x), rho=t**-0.6)
    return lam


def run_svi(lam: Array, batches: Array, n: int, alpha: float, eta: float) -> Array:
    return run(expected_counts, lam, batches, n, alpha, eta)


def after_one_sweep(x: Array, lam: Array, alpha: float) -> Array:
    return lda.expected_counts(x, responsibilities(x, lam, alpha, n_sweeps=1))


def of_the_last_document(x: Array, lam: Array, alpha: float) -> Array:
    return expected_counts(x[-1:], lam, alpha)


def unweighted(x: Array, lam: Array, alpha: float) -> Array:
    return responsibilities(x, lam, alpha).sum(axis=0)


def scaled_by_the_steps(lam: Array, batches: Array, n: int, alpha: float, eta: float) -> Array:
    T, B, _ = batches.shape
    return run(lambda *step: B / T * expected_counts(*step), lam, batches, n, alpha, eta)


def with_the_first_topics(first: Array, batches: Array, n: int, alpha: float, eta: float) -> Array:
    return run(lambda x, *_: expected_counts(x, first, alpha), first, batches, n, alpha, eta)


def with_unit_steps(lam: Array, batches: Array, n: int, alpha: float, eta: float) -> Array:
    for x in batches:
        lam = run_svi(lam, x[None], n, alpha, eta)
    return lam


def corpora(rng: np.random.Generator) -> Iterator[Case]:
    """The documents are short and α is large, so that the local steps settle completely."""
    lam = np.array([[4.0, 2, 1], [1, 2, 6]])
    batches = np.array([[[3, 1, 0], [0, 1, 2]], [[2, 0, 1], [1, 2, 2]]])
    yield lam, batches[:1], 10, 2.0, 0.5
    yield lam, batches, 10, 2.0, 0.5
    batches = rng.multinomial(5, np.full(5, 0.2), size=(3, 4))
    yield rng.uniform(0.5, 9, (3, 5)).round(1), batches, 50, 1.5, 0.1


FURTHER = [
    Derivation(
        "derive_kl",
        optional=True,
        given=["q(beta) = Beta(lambda_1, lambda_2)", "p(beta) = Beta(eta, eta)"],
        start="KL(q || p)",
        end="(lambda_1 - eta) psi(lambda_1) + (lambda_2 - eta) psi(lambda_2)"
        " - (lambda_1 + lambda_2 - 2 eta) psi(lambda_1 + lambda_2)"
        " - log B(lambda_1, lambda_2) + log B(eta, eta)",
        hints=[
            "The KL is `E_q[log q(beta) - log p(beta)]`. Both logs are linear in log β and "
            "log(1 − β).",
            "You found the means of those two in Exercise #expected_log.",
        ],
        remark="With V words it has the same form, with a term for each word.",
    ),
    Function(
        "run_svi",
        optional=True,
        answer=run_svi,
        inputs=corpora,
        keeps={"batches": "the data"},
        rebuilds=[topics.svi, lda.sweep, lda.local_step, lda.responsibilities, lda.global_step],
        mistakes=[
            Mistake(
                partial(run, after_one_sweep),
                "Each r is the one from the starting γ. Sweep until r and γ agree with each other.",
            ),
            Mistake(
                partial(run, of_the_last_document),
                "Only the last document of each minibatch reaches c. Add them all up.",
            ),
            Mistake(
                partial(run, unweighted),
                "c adds up the responsibilities without weighting them by the counts.",
            ),
            Mistake(
                lambda lam, batches, _, *priors: run_svi(lam, batches, len(batches[0]), *priors),
                "The minibatch is treated as the whole corpus: see Exercise #target.",
            ),
            Mistake(
                scaled_by_the_steps,
                "The counts are scaled by n/T. `len(batches)` is the number of steps, and not of "
                "the documents in a minibatch.",
            ),
            Mistake(
                lambda lam, batches, n, _, eta: run_svi(lam, batches, n, eta, eta),
                "The update of γ uses η, which is the prior of the topics, and not of a document.",
            ),
            Mistake(
                with_the_first_topics,
                "Every local step uses the starting topics. E log β changes whenever λ does.",
            ),
            Mistake(with_unit_steps, "Every step has ρ = 1, so λ is always the last λ̂."),
        ],
        hints=[
            "There are three loops, one inside another: over the minibatches, over their "
            "documents, and over a document's sweeps. λ changes only in the outermost.",
            "A sweep is Exercise #sweep, but now you need its r as well. Add each document's "
            "`x * r`, of shape (K, V), to c, and then take the step of Exercise #svi_step.",
        ],
    ),
]
