"""A Gaussian fitted to any log density, with nothing to tune.

safeguarded.py takes one step, or by_gradient.py if the model's gradient is known. This module
repeats it, until settling.py says that it may stop.
Ranganath, Gerrish and Blei, Black box variational inference (2014).
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from vi_helpers.inference.arrays import Seed, whole
from vi_helpers.inference.black_box_fit import BlackBoxFit
from vi_helpers.inference.by_gradient import gradient_step, orthogonal_noise
from vi_helpers.inference.by_gradient_diagonal import DiagonalState, diagonal_step, flat_ridge
from vi_helpers.inference.constraints import Constraint
from vi_helpers.inference.diagonal import Diagonal
from vi_helpers.inference.fingerprint import take_fingerprint
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.gradient_check import check_model
from vi_helpers.inference.mean_field import factorised
from vi_helpers.inference.modes import narrowed, peak_beside_a_valley
from vi_helpers.inference.reporting import warn
from vi_helpers.inference.safeguarded import Clock, State, retreat, score_step
from vi_helpers.inference.settling import Run, run
from vi_helpers.inference.starts import read_start
from vi_helpers.inference.target import Gradient, Target, read_target

MOST_STEPS = 10_000
MOST_STEPS_AT_FULL_SIZE = 1000  # after these, ρ shrinks even if q is still travelling
MOST_RETREATS = 100
SLOW_WITHOUT_A_GRADIENT = 100  # unknowns
LARGEST_FULL_FAMILY = 2000  # unknowns

Step = Callable[[State, Clock], tuple[float, State]]  # to an estimate of the ELBO, and the next q


def fit(
    log_density: Callable[..., Any],
    dim: int | None = None,
    *,
    gradient: Gradient = None,
    parameters: Mapping[str, Constraint] | None = None,
    start: Any = None,
    names: Sequence[str] | None = None,
    family: str = "full",
    max_steps: int = MOST_STEPS,
    rng: Seed = 0,
) -> BlackBoxFit:
    """The Gaussian q with the highest ELBO, by stochastic natural-gradient ascent.

    `log_density` is log p(x, z), up to a constant, with one value for each draw. Give it either

    - `dim`: it then takes z of shape (draws, dim), and must accept any real values; or
    - `parameters`, such as {"mu": real(), "tau": positive()}: it then takes each by name, on its
      own scale, with the draws along the first axis. The log-Jacobians are added for you.

    `gradient` takes the same arguments, and returns z's shape, or a dict like `parameters`. It is
    "auto" if `log_density` is written with autograd.numpy. Beyond about 50 unknowns, give one.
    `start` is a row z, a dict of values by name, or an earlier fit. `family` is "full", or
    "diagonal" for a mean-field q.
    """
    target = read_target(log_density, dim, gradient, parameters, names)
    if family not in ("full", "diagonal"):
        raise ValueError(f'family = {family!r}. Choose "full" or "diagonal".')
    max_steps = whole("max_steps", max_steps)
    check_size(target, family, depth=2)
    result, fault = fit_target(target, start, family, max_steps, np.random.default_rng(rng))
    for message in filter(None, [fault, result.caution]):
        warn(message)
    return result


def fit_target(
    target: Target, start: Any, family: str, max_steps: int, rng: np.random.Generator
) -> tuple[BlackBoxFit, str]:
    """The fit, and why it did not converge, or ""."""
    q = read_start(start, target, diagonal=family == "diagonal" and target.has_gradient)
    check_model(target, q)
    q, elbo, fault = ascend(target, q, family, max_steps, rng)
    seed = int(rng.integers(2**63))
    caution = ""
    peak = None
    if not fault:
        check_model(target, q)  # far from the posterior, a large term can hide a small one's slip
        peak = peak_beside_a_valley(target, q, np.random.default_rng(seed))
    if peak is not None:
        caution = (
            f"The posterior seems to have several modes, and q does not describe them all. One "
            f"is near {target.place(peak)}. Look for others with `start`."
        )
        q, elbo, fault = ascend(target, narrowed(q, peak), family, max_steps, rng)
    result = BlackBoxFit(
        names=target.names,
        q=q,
        elbo=np.array(elbo),
        converged=not fault,
        caution=caution,
        _target=target,
        _fingerprint=take_fingerprint(target, q),
        _seed=seed,
    )
    return result, fault


def ascend(
    target: Target, start: Gaussian, family: str, max_steps: int, rng: np.random.Generator
) -> Run:
    """Step from `start` until q settles, by steps that suit the model and the family."""

    def run_from(q: Gaussian, take_step: Step, shortest_block: int = 10) -> Run:
        return run(q, steps(take_step, q, target.has_gradient), max_steps, shortest_block)

    if isinstance(start, Diagonal):
        q, elbo, fault = run_from(start, partial(diagonal_step, target, rng))
        return Run(q, elbo, fault or flat_ridge(target, q, rng))
    if target.has_gradient:
        take_step = partial(gradient_step, target, orthogonal_noise(target.dim, rng))
        # Blocks cannot agree by luck in a hundred unknowns at once, so they may then be shorter.
        return run_from(start, take_step, shortest_block=5 if target.dim >= 100 else 10)
    full = run_from(start, partial(score_step, target.log_density, rng, diagonal=False))
    if family == "full":
        return full
    # A diagonal q crawls along a correlated ridge, slowly enough to pass for settled.
    # So it starts from the full fit, which has crossed the ridge already.
    start = factorised(full.q.mean, full.q)
    q, elbo, fault = run_from(start, partial(score_step, target.log_density, rng, diagonal=True))
    return Run(q, elbo, full.fault or fault)


def steps(take_step: Step, start: Gaussian, is_precise: bool) -> Iterator[tuple[State, float]]:
    """Robbins-Monro without end: each q in turn, with an estimate of its ELBO.

    If the steps are precise, two in the same direction show a drift and not noise (Kesten, 1958).
    """
    state = last_good = _state_at(start)
    t = 1  # the schedule's clock
    retreats = 0
    first_error = None  # since the last good step
    for attempt in count():
        try:
            elbo, moved = take_step(state, Clock(t, attempt))
        except ValueError as error:
            # An overflow far from the posterior goes away as q narrows. A boundary does not.
            first_error = first_error or error
            retreats += 1
            if retreats == MOST_RETREATS:
                raise first_error from None
            state = retreat(state, last_good)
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


def check_size(target: Target, family: str, depth: int) -> None:
    dim = target.dim
    if dim > LARGEST_FULL_FAMILY and not (family == "diagonal" and target.has_gradient):
        why = f'Beyond {LARGEST_FULL_FAMILY:,}, pass a gradient and family="diagonal".'
        raise ValueError(f"dim = {dim:,} is too many for a full covariance matrix. {why}")
    if dim > SLOW_WITHOUT_A_GRADIENT and not target.has_gradient:
        why = 'Pass gradient="auto", or a function.'
        warn(f"Without a gradient, {dim} unknowns may take many minutes. {why}", depth)
