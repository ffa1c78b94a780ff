"""A Gaussian fitted to any log density, with nothing to tune.

It finds a start on the right scale, and steps until q settles. Then it looks for a jump that a
gradient would hide, and for a better mode. One step is in safeguarded.py, or in by_gradient.py if
the model's gradient is known. The rest is in _fit/.
Ranganath, Gerrish and Blei, Black box variational inference (2014).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vi_helpers.inference._fit import scales
from vi_helpers.inference._fit.ascent import ascend
from vi_helpers.inference._fit.gradient_check import check_model
from vi_helpers.inference._fit.jumps import Jump, check_limits, check_smooth
from vi_helpers.inference._fit.modes import best_mode, better_start
from vi_helpers.inference._fit.result import BlackBoxFit, take_fingerprint
from vi_helpers.inference._fit.start import read_start
from vi_helpers.inference._fit.stopping import Candidate
from vi_helpers.inference._fit.target import Gradient, Target, read_target
from vi_helpers.inference.arrays import NotFinite, Seed, whole_number
from vi_helpers.inference.constraints import Constraint
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.reporting import warn

MOST_STEPS = 10_000
SLOW_WITHOUT_A_GRADIENT = 100  # unknowns
LARGEST_FULL_FAMILY = 2000  # unknowns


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

    The unknowns may be in any units. If `log_density` jumps, its gradient is not used.
    """
    target = read_target(log_density, dim, gradient, parameters, names)
    if family not in ("full", "diagonal"):
        raise ValueError(f'family = {family!r}. Choose "full" or "diagonal".')
    max_steps = whole_number("max_steps", max_steps)
    check_size(target, family, depth=2)
    result, fault = fit_target(target, start, family, max_steps, np.random.default_rng(rng))
    if fault:
        warn(fault)
    if result.caution:
        warn(result.caution)
    return result


def fit_target(
    target: Target, start: Any, family: str, max_steps: int, rng: np.random.Generator
) -> tuple[BlackBoxFit, str]:
    """The fit, and why it did not converge, or ""."""
    q = read_start(start, target)
    check_model(target, q)
    is_far_off = scales.is_far_off(target, q)
    if is_far_off or (start is None and not scales.has_ordinary_units(target)):
        q = scales.search(target, q)
    try:
        candidate, caution, seed = best_candidate(target, q, family, max_steps, rng)
    except Jump:
        if target.dim > SLOW_WITHOUT_A_GRADIENT:
            raise
        target = replace(target, slope=None)  # the score function sees a jump
        candidate, caution, seed = best_candidate(target, q, family, max_steps, rng)
    result = BlackBoxFit(
        names=target.names,
        q=candidate.q,
        elbo=np.array(candidate.elbo),
        converged=not candidate.fault,
        caution=caution,
        _target=target,
        _fingerprint=take_fingerprint(target, candidate.q),
        _seed=seed,
    )
    return result, candidate.fault


def best_candidate(
    target: Target, start: Gaussian, family: str, max_steps: int, rng: np.random.Generator
) -> tuple[Candidate, str, int]:
    """The candidate at the best mode, any caution about others, and a seed for later checks."""

    def is_hopeless(so_far: Candidate) -> bool:
        if better_start(target, so_far) is not None:
            return True
        check_smooth(target, so_far.q)  # a jump may be what keeps q from settling
        return False

    def checked(candidate: Candidate) -> Candidate:
        if not candidate.fault:
            check_model(target, candidate.q)  # far from the posterior, a large term can hide a slip
            check_smooth(target, candidate.q)
        return candidate

    def ascend_from(q: Gaussian) -> Candidate:
        return checked(ascend(target, q, family, max_steps, rng))

    try:
        first = checked(ascend(target, start, family, max_steps, rng, is_hopeless))
    except NotFinite:  # far from the posterior, the steps are long and may overshoot
        first = ascend_from(scales.search(target, start))
    seed = int(rng.integers(2**63))
    candidate, caution = best_mode(target, first, ascend_from, np.random.default_rng(seed))
    if candidate.fault:
        check_smooth(target, candidate.q)
    elif target.has_gradient:  # its steps have seen few values of log p
        check_limits(target, candidate.q)
    return candidate, caution, seed


def check_size(target: Target, family: str, depth: int) -> None:
    dim = target.dim
    if dim > LARGEST_FULL_FAMILY and not (family == "diagonal" and target.has_gradient):
        why = f'Beyond {LARGEST_FULL_FAMILY:,}, pass a gradient and family="diagonal".'
        raise ValueError(f"dim = {dim:,} is too many for a full covariance matrix. {why}")
    if dim > SLOW_WITHOUT_A_GRADIENT and not target.has_gradient:
        why = 'Pass gradient="auto", or a function.'
        warn(f"Without a gradient, {dim} unknowns may take many minutes. {why}", depth)
