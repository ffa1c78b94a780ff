"""One run of the black-box fit: steps that suit the model and the family, until q settles.

safeguarded.py takes one step, or by_gradient.py if the model's gradient is known. This module
repeats it, until stopping.py says that it may stop.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np

from vi_helpers.inference._fit.diagonal_step import DiagonalState, diagonal_step, flat_ridge
from vi_helpers.inference._fit.stopping import Candidate, run_until_settled
from vi_helpers.inference._fit.target import Target
from vi_helpers.inference.by_gradient import MANY_UNKNOWNS, gradient_step, orthogonal_noise
from vi_helpers.inference.diagonal import Diagonal
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.mean_field import factorised
from vi_helpers.inference.safeguarded import Clock, State, retreat, score_step

MOST_STEPS_AT_FULL_SIZE = 1000  # after these, ρ shrinks even if q is still travelling
MOST_FAILURES = 200  # steps that meet a value which is not finite
MOST_LATE_RETREATS = 5
LATE = 30  # on the schedule's clock

StepFunction = Callable[[State, Clock], tuple[float, State]]
"""From q to an estimate of its ELBO, and the next q."""


def ascend(
    target: Target,
    start: Gaussian,
    family: str,
    max_steps: int,
    rng: np.random.Generator,
    is_hopeless: Callable[[Candidate], bool] | None = None,
) -> Candidate:
    """Step from `start` until q settles, or until a long run is found to be hopeless."""

    def run_from(q: Gaussian, take_step: StepFunction, shortest_block: int = 10) -> Candidate:
        iterates = steps(take_step, q, target.has_gradient)
        return run_until_settled(q, iterates, max_steps, shortest_block, is_hopeless)

    if family == "diagonal" and target.has_gradient:
        start = Diagonal(start.mean, start.sd**2)
        candidate = run_from(start, partial(diagonal_step, target, rng))
        if candidate.fault:
            return candidate
        return candidate._replace(fault=flat_ridge(target, candidate.q, rng))
    start = Gaussian(start.mean, start.cov)
    if target.has_gradient:
        take_step = partial(gradient_step, target, orthogonal_noise(target.dim, rng))
        # Blocks cannot agree by luck in a hundred unknowns at once, so they may then be shorter.
        return run_from(start, take_step, shortest_block=5 if target.dim >= MANY_UNKNOWNS else 10)
    full = run_from(start, partial(score_step, target.log_density, rng, diagonal=False))
    if family == "full":
        return full
    # A diagonal q crawls along a correlated ridge, slowly enough to pass for settled.
    # So it starts from the full fit, which has crossed the ridge already.
    start = factorised(full.q.mean, full.q)
    if full.fault:
        return full._replace(q=start)
    return run_from(start, partial(score_step, target.log_density, rng, diagonal=True))


def steps(
    take_step: StepFunction, start: Gaussian, is_precise: bool
) -> Iterator[tuple[State, float]]:
    """Robbins-Monro without end: each q in turn, with an estimate of its ELBO.

    If the steps are precise, two in the same direction show a drift and not noise (Kesten, 1958).
    """
    state = last_good = _state_at(start)
    t = 1  # the schedule's clock
    failures = late_retreats = 0
    first_error = None  # since the last good step
    for attempt in count():
        try:
            elbo, moved = take_step(state, Clock(t, attempt))
        except ValueError as error:
            # One stray draw is simply drawn again. An overflow far from the posterior goes away
            # as q narrows. A boundary does not, and would keep q too narrow for ever.
            failures += 1
            if first_error:
                state = retreat(state, last_good)
                if t > LATE:
                    late_retreats += 1
            else:
                first_error = error
            if failures == MOST_FAILURES or late_retreats == MOST_LATE_RETREATS:
                raise first_error from None
            continue
        yield state, elbo

        last_good, state = state, moved
        first_error = None
        is_drifting = is_precise and state.shift @ last_good.shift > 0
        still_travelling = (state.capped or is_drifting) and attempt <= MOST_STEPS_AT_FULL_SIZE
        if not still_travelling:  # ρ shrinks only once q has come near the posterior
            t += 1


def _state_at(q: Gaussian) -> State:
    if isinstance(q, Diagonal):
        return DiagonalState(q.mean, q.sd, shift=np.zeros(q.dim))
    return State(q.mean, q.cholesky, shift=np.zeros(q.dim))
