"""A Gaussian fitted to any log density, with no gradient to derive and nothing to tune.

safeguarded.py takes one step. This module repeats it, and decides when to stop.
Ranganath, Gerrish and Blei, Black box variational inference (2014).
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

import numpy as np

from vi_helpers.inference.arrays import Seed, whole
from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.inference.mean_field import factorised
from vi_helpers.inference.monte_carlo import LogDensity, evaluate
from vi_helpers.inference.pareto import UNRELIABLE, pareto_k
from vi_helpers.inference.posterior import GaussianFit
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.inference.robbins_monro import Schedule, blend
from vi_helpers.inference.safeguarded import (
    State,
    antithetic_noise,
    natural_direction,
    retreat,
    step,
)

MOST_STEPS_AT_FULL_SIZE = 1000  # after these, ρ shrinks even if the steps are still being capped
BLOCKS = 4  # q has settled when its averages over this many blocks of steps agree,
TOLERANCE = 5e-4  # to this KL for each dimension: in a mean, that is 0.03 sd
MOST_RETREATS = 100
PARETO_DRAWS = 100_000  # with 20,000, k condemns a good fit to a small regression one time in five
CHUNK = 500
_REMEDY = "Check that every parameter has a proper prior. Then centre and rescale the parameters"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BlackBoxFit(GaussianFit):
    """`elbo` holds the Monte Carlo estimate that each step made from its own draws."""

    _log_density: LogDensity
    _seed: int

    @cached_property
    def pareto_k(self) -> float:
        """Whether q covers the posterior: good below 0.5, and not to be trusted above 0.7.

        It is computed when first read or shown, from the log density and its data as they are then.
        """
        rng = np.random.default_rng(self._seed)
        log_ratios = []
        try:
            for _ in with_progress(range(PARETO_DRAWS // CHUNK), "Pareto k"):
                z = self.q.sample(CHUNK, rng)
                log_q = self.q.log_density(z)
                log_ratios.append(evaluate(self._log_density, z, allow_zero=True) - log_q)
        except ValueError as error:
            warn(f"Pareto k could not be computed, and is taken as infinite. {error}", depth=2)
            return np.inf
        k = pareto_k(np.concatenate(log_ratios))
        if k > UNRELIABLE:
            why = "the posterior has mass where q seldom goes. Reparameterise, or use MCMC."
            warn(f"Pareto k = {k:.2f} is above {UNRELIABLE}: {why}", depth=2)
        return k

    def _caption(self) -> str:
        k = self.pareto_k
        if k <= 0.5:
            verdict = "good"
        elif k <= UNRELIABLE:
            verdict = "usable"
        else:
            verdict = "do not trust this fit"
        return f"Pareto k = {k:.2f}: {verdict}. {super()._caption()}".strip()


def fit(
    log_density: LogDensity,
    dim: int,
    *,
    names: Sequence[str] | None = None,
    family: str = "full",
    max_steps: int = 10_000,
    rng: Seed = 0,
) -> BlackBoxFit:
    """The Gaussian q with the highest ELBO, by stochastic natural-gradient ascent from N(0, I).

    `log_density` is log p(x, z), up to a constant, from shape (draws, dim) to shape (draws,).
    It must accept any real z: fit the log of a positive parameter, and add the log-Jacobian.
    `family` is "full", or "diagonal" for a mean-field q.
    """
    if not callable(log_density):
        raise ValueError(f"log_density = {log_density!r}. Pass the function itself, uncalled.")
    if family not in ("full", "diagonal"):
        raise ValueError(f'family = {family!r}. Choose "full" or "diagonal".')
    names = _checked_names(names, whole("dim", dim))
    max_steps = whole("max_steps", max_steps)
    rng = np.random.default_rng(rng)

    start = Gaussian(np.zeros(dim), np.eye(dim))
    q, elbo, fault = _run(start, steps(log_density, start, rng), max_steps)
    if family == "diagonal":
        # A diagonal q crawls along a correlated ridge, slowly enough to pass for settled.
        # So it starts from the full fit, which has crossed the ridge already.
        start = factorised(q.mean, q)
        q, elbo, later_fault = _run(start, steps(log_density, start, rng, diagonal=True), max_steps)
        fault = fault or later_fault
    if fault:
        warn(fault)
    return BlackBoxFit(
        names=names,
        q=q,
        elbo=np.array(elbo),
        converged=not fault,
        _log_density=log_density,
        _seed=int(rng.integers(2**63)),
    )


def steps(
    log_density: LogDensity, start: Gaussian, rng: np.random.Generator, *, diagonal: bool = False
) -> Iterator[tuple[State, float]]:
    """Robbins-Monro without end: each q in turn, with an estimate of its ELBO."""
    state = State(start.mean, start.cholesky, shift=np.zeros(start.dim))
    last_good = state
    # With dim² entries of the covariance to estimate, a long step would amplify its own noise.
    schedule = Schedule(first=min(0.5, 10 / (10 + start.dim)), hold=30, delay=10)
    t = 1  # the schedule's clock
    retreats = 0
    first_error = None  # since the last good step
    for attempt in count():
        noise = antithetic_noise(start.dim, t, rng)
        try:
            log_ratios = evaluate(log_density, state.draws(noise)) - state.log_q(noise)
        except ValueError as error:
            # An overflow far from the posterior goes away as q narrows. A boundary does not.
            first_error = first_error or error
            retreats += 1
            if retreats == MOST_RETREATS:
                raise first_error from None
            state = retreat(state, last_good)
            continue
        log_ratios = log_ratios.clip(-1e300, 1e300)  # so that their sums cannot overflow
        yield state, float(log_ratios.mean())

        last_good = state
        first_error = None
        shift, stretch = natural_direction(log_ratios, noise)
        state = step(state, shift, stretch, schedule(t), diagonal=diagonal)
        still_travelling = state.capped and attempt <= MOST_STEPS_AT_FULL_SIZE
        if not still_travelling:  # ρ shrinks only once q has come near the posterior
            t += 1


def until_settled(
    q: Gaussian, iterates: Iterator[tuple[State, float]]
) -> Iterator[tuple[Gaussian, float, str]]:
    """For each step: the average q, the ELBO, and why that q is not the answer, until it is.

    The steps are averaged in blocks, which lengthen so that the last four hold about half of them.
    The change is measured in KL, which has no units. A relative change in the ELBO would depend
    on the constant in log p, and look small whenever q is far from the posterior.
    """
    blocks: deque[Gaussian] = deque(maxlen=BLOCKS)
    mean, cov = q.mean, q.cov  # running averages over the block in hand
    in_block = 0
    for t, (state, elbo) in enumerate(iterates, start=1):
        in_block += 1
        mean = blend(mean, state.mean, 1 / in_block)
        cov = blend(cov, state.scale @ state.scale.T, 1 / in_block)
        if in_block >= max(10, t / 7):
            in_block = 0
            try:
                blocks.append(Gaussian(mean, cov))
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
    means_agree = np.all(np.abs(block.mean - q.mean) < 0.1 * q.sd)
    return bool(abs(kl(block, q)) < TOLERANCE * q.dim and means_agree)


def _run(
    start: Gaussian, iterates: Iterator[tuple[State, float]], max_steps: int
) -> tuple[Gaussian, list[float], str]:
    """The last average q, the ELBO at each step, and why that q is not the answer, or ""."""
    elbos = []
    run = islice(until_settled(start, iterates), max_steps)
    with np.errstate(all="ignore"):  # a runaway q may overflow, and is then reported
        for outcome in with_progress(run, "Steps"):
            q, elbo, fault = outcome
            elbos.append(elbo)
    return q, elbos, fault


def _average(blocks: Sequence[Gaussian]) -> Gaussian:
    mean = np.mean([block.mean for block in blocks], axis=0)
    cov = np.mean([block.cov for block in blocks], axis=0)
    return Gaussian(mean, cov)


def _checked_names(names: Sequence[str] | None, dim: int) -> tuple[str, ...]:
    if names is None:
        return tuple(f"z{i + 1}" for i in range(dim))
    listed = (names,) if isinstance(names, str) else tuple(map(str, names))
    if not len(set(listed)) == len(listed) == dim:
        raise ValueError(f"names = {names!r}. Give a different name to each of {dim} parameters.")
    return listed
