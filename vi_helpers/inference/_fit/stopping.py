"""When the noisy steps of a fit may stop, and the average q that is then its answer."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.diagonal import Diagonal, diagonal_kl
from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.inference.reporting import with_progress
from vi_helpers.inference.robbins_monro import blend
from vi_helpers.inference.safeguarded import State

BLOCKS = 4  # q has settled when its averages over this many blocks of steps agree,
TOLERANCE = 5e-4  # to this KL for each dimension: in a mean, that is 0.03 sd
CLIFF = 100  # in the ELBO, by which a few draws pull its mean below its median
PATIENCE = 400  # steps
_REMEDY = (
    "Check the sign of log_density, and that every parameter has a proper prior. Then centre and "
    "rescale the parameters"
)


class Candidate(NamedTuple):
    """What one run of steps found. A fit may make several, and keep the best.

    It holds the last average q, the ELBO at each step, and why that q is not the answer, or "".
    """

    q: Gaussian
    elbo: list[float]
    fault: str

    @property
    def final_elbo(self) -> float:
        """The ELBO at the end, as the median of the last quarter of its estimates."""
        return float(np.median(self.elbo[3 * len(self.elbo) // 4 :]))


def run_until_settled(
    start: Gaussian,
    iterates: Iterator[tuple[State, float]],
    max_steps: int,
    shortest_block: int,
    is_hopeless: Callable[[Candidate], bool] | None,
) -> Candidate:
    """Step until q settles. A long run is asked once whether a new start would do better."""
    elbos = []
    outcomes = islice(running_average(start, iterates, shortest_block), max_steps)
    with np.errstate(all="ignore"):  # a runaway q may overflow, and is then reported
        for outcome in with_progress(outcomes, "Steps"):
            q, elbo, fault = outcome
            elbos.append(elbo)
            if len(elbos) == PATIENCE and is_hopeless and is_hopeless(Candidate(q, elbos, fault)):
                break
    return Candidate(q, elbos, fault or why_stalled(q, elbos))


def why_stalled(q: Gaussian, elbos: Sequence[float]) -> str:
    """Why a q that has stopped moving is not the answer, or ""."""
    if np.any(q.sd < 5 * np.spacing(np.abs(q.mean))):
        return f"An sd of q is lost in the rounding of its mean. {_REMEDY}."
    late = elbos[len(elbos) // 2 :]
    if np.mean(late) < np.median(late) - CLIFF:
        return (
            "A few of q's draws fall off a cliff in log_density, which keeps q too narrow. If that "
            "is a limit, declare it in `parameters`."
        )
    return ""


def running_average(
    q: Gaussian, iterates: Iterator[tuple[State, float]], shortest_block: int
) -> Iterator[tuple[Gaussian, float, str]]:
    """For each step: the average q, the ELBO, and why that q is not the answer, until it is.

    The steps are averaged in blocks, which lengthen so that the last four hold about half of them.
    The change is measured in KL, which has no units. A relative change in the ELBO would depend
    on the constant in log p, and look small whenever q is far from the posterior.
    """
    blocks: deque[Gaussian] = deque(maxlen=BLOCKS)
    # These are running averages over the block in hand.
    mean = q.mean
    cov = _cov(q)
    in_block = 0
    for t, (state, elbo) in enumerate(iterates, start=1):
        if state.retreated:  # to be narrowed again and again is not to have settled
            blocks.clear()
        in_block += 1
        mean = blend(mean, state.mean, 1 / in_block)
        cov = blend(cov, state.cov, 1 / in_block)
        if in_block >= max(shortest_block, t / 7):
            in_block = 0
            try:
                blocks.append(_gaussian(mean, cov))
                q = _average(blocks)
            except ValueError:
                yield q, elbo, f"By step {t}, q had stretched without limit. {_REMEDY}."
                return
            if len(blocks) == BLOCKS and all(agree(block, q) for block in blocks):
                yield q, elbo, ""
                return
        yield q, elbo, f"q was still changing after {t} steps. {_REMEDY}, or raise max_steps."


def agree(block: Gaussian, q: Gaussian) -> bool:
    """Close in KL. Its allowance grows with the dimension, and no one mean may use it all."""
    if not np.all(np.abs(block.mean - q.mean) < 0.1 * q.sd):
        return False
    if isinstance(block, Diagonal) and isinstance(q, Diagonal):
        return diagonal_kl(block, q) < TOLERANCE * q.dim
    return abs(kl(block, q)) < TOLERANCE * q.dim


def _average(blocks: Sequence[Gaussian]) -> Gaussian:
    mean = np.mean([block.mean for block in blocks], axis=0)
    cov = np.mean([_cov(block) for block in blocks], axis=0)
    return _gaussian(mean, cov)


def _cov(q: Gaussian) -> Array:
    """The covariance matrix, or only the variances if there is nothing else in it."""
    return q.variances if isinstance(q, Diagonal) else q.cov


def _gaussian(mean: Array, cov: Array) -> Gaussian:
    return Diagonal(mean, cov) if cov.ndim == 1 else Gaussian(mean, cov)
