"""Has q settled in the wrong place? Neither the ELBO's trace nor Pareto k would say.

It may lie across a valley between modes, with its mean where the posterior has no mass. So find the
directions in which log p is least like log q near that mean, and look along each for a dip.
Or it may have missed a peak, which peaks.py looks for. Then fit that too, and compare the ELBOs.
"""

from collections.abc import Callable

import numpy as np

from vi_helpers.inference._fit import scales
from vi_helpers.inference._fit.peaks import is_beyond, other_peak
from vi_helpers.inference._fit.stopping import Candidate
from vi_helpers.inference._fit.target import Target
from vi_helpers.inference.arrays import Array, NotFinite
from vi_helpers.inference.diagonal import Diagonal, in_own_units, times_scale
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.safeguarded import antithetic_noise, natural_direction

DEPTH = 2.0  # a dip in log p that counts as a valley
NEAR = 0.2  # the probes are this many of q's sds from its mean
LINE = np.linspace(-3, 3, 49)  # in q's sds
MOST_RESTARTS = 5
FAR_BETTER = 3.0  # in the ELBO: the other mode then has 20 times the mass


def best_mode(
    target: Target,
    best: Candidate,
    ascend_from: Callable[[Gaussian], Candidate],
    rng: np.random.Generator,
) -> tuple[Candidate, str]:
    """This candidate or a better one, and a caution if there are modes of a similar mass."""
    caution = ""
    peak = None if best.fault else peak_beside_a_valley(target, best.q, rng)
    if peak is not None:
        best = ascend_from(narrowed(best.q, peak))
        caution = several_modes(target, peak)
    for _ in range(MOST_RESTARTS):
        start = better_start(target, best) if best.fault else other_peak(target, best.q)
        if start is None:
            break
        try:
            rival = ascend_from(start)
        except NotFinite:
            if best.fault:
                raise
            break  # that peak is at the edge of what the model can compute
        margin = 0 if best.fault else FAR_BETTER
        if rival.final_elbo < best.final_elbo + margin:
            is_another = not (best.fault or rival.fault) and is_beyond(rival.q.mean, best.q)
            if is_another and rival.final_elbo > best.final_elbo - FAR_BETTER:
                caution = several_modes(target, rival.q.mean)
            break
        best = rival
        caution = ""
    return best, caution


def better_start(target: Target, candidate: Candidate) -> Gaussian | None:
    """A rough q that is already far better than where this run has got to, if one is found."""
    if scales.seems_improper(target):
        return None
    start = scales.search(target, other_peak(target, candidate.q) or candidate.q)
    return start if scales.rough_elbo(target, start) > candidate.final_elbo + FAR_BETTER else None


def several_modes(target: Target, peak: Array) -> str:
    return (
        f"The posterior seems to have several modes, and q does not describe them all. One "
        f"is near {target.place(peak)}. Look for others with `start`."
    )


def peak_beside_a_valley(target: Target, q: Gaussian, rng: np.random.Generator) -> Array | None:
    """The highest point of a line through q's mean that crosses a valley, if one is found."""
    for direction in least_gaussian_directions(target, q, rng):
        z = q.mean + times_scale(q, np.outer(LINE, direction))
        log_p = np.nan_to_num(target.unchecked_log_density(z), nan=-1e300, neginf=-1e300)
        peak_before = np.maximum.accumulate(log_p)
        peak_after = np.maximum.accumulate(log_p[::-1])[::-1]
        if np.max(np.minimum(peak_before, peak_after) - log_p) > DEPTH:
            return z[log_p.argmax()]
    return None


def least_gaussian_directions(target: Target, q: Gaussian, rng: np.random.Generator) -> Array:
    """Two unit vectors in q's own units, or none if the probes meet a value that is not finite."""
    if target.has_gradient:
        noise = rng.standard_normal((32, q.dim))
    else:
        noise = antithetic_noise(q.dim, 1, rng)
    z = q.mean + times_scale(q, NEAR * noise)
    try:
        if target.has_gradient:
            h = in_own_units(q, target.gradient(z)) + NEAR * noise
            return np.linalg.svd(h - h.mean(axis=0), full_matrices=False).Vh[:2]
        _, stretch = natural_direction(target.log_density(z) - q.log_density(z), noise)
        return np.linalg.eigh(stretch).eigenvectors.T[[0, -1]]
    except ValueError:
        return np.empty((0, q.dim))


def narrowed(q: Gaussian, mean: Array) -> Gaussian:
    """A q at this mean that is too narrow to reach across the valley."""
    if isinstance(q, Diagonal):
        return Diagonal(mean, q.variances / 100)
    return Gaussian(mean, q.cov / 100)
