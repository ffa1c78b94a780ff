"""A look along each unknown, at many scales, for a peak of log p that q has missed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vi_helpers.inference._fit import scales
from vi_helpers.inference._fit.target import Target, read_target
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.diagonal import Diagonal
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.monte_carlo import LogDensity

FAR = 4  # of q's sds
REACH = 100  # of q's sds. On a plateau, q is as wide as the prior, so that is far enough
RISE = 0.5  # in log p, after a dip, that shows another peak
MUCH = 6.0  # a difference between two peaks, in log p or in the ELBO
MOST_WITH_SEVERAL_VIEWS = 10  # unknowns


class Peak(NamedTuple):
    z: Array
    log_p: float
    column: int  # the one that was moved to reach it
    has_dipped: bool  # whether log p fell on the way there


def other_peak(target: Target, q: Gaussian) -> Diagonal | None:
    """A rough q at a peak that is apart from q's own and not much lower, if one is found."""
    singles = scales.single_columns(target)
    lines = [(z, column) for z in viewpoints(q, singles) for column in singles]
    rows = [trial_points(q, z, column) for z, column in lines]
    if not rows:
        return None
    ends = np.cumsum([len(line) for line in rows])
    values = np.split(scales.log_p_or_minus_inf(target, np.vstack(rows)), ends[:-1])
    peaks = [
        peak
        for (_, column), line, log_p in zip(lines, rows, values, strict=True)
        for peak in peaks_on_line(q, column, line, log_p)
    ]
    if not peaks:
        return None
    highest = max(peaks, key=lambda peak: peak.log_p)
    found = scales.coordinate_search(target, highest.z, q.sd, jitter=0, local=highest.column)
    if not (is_beyond(found.mean, q) or is_beyond(q.mean, found)):
        return None
    # Compare like with like, and by the ELBO: a funnel's neck is high, but has no mass.
    variances = q.sd**2 if isinstance(q, Diagonal) else 1 / np.diag(q.precision)
    here = Diagonal(q.mean, variances)
    there = Diagonal(found.mean, np.where(is_single(q, singles), found.sd, here.sd) ** 2)
    gain = scales.rough_elbo(target, there) - scales.rough_elbo(target, here)
    least_gain = -MUCH if highest.has_dipped else 0
    return there if gain > least_gain else None


def missed_peak(log_density: LogDensity, draws: Array) -> str:
    """The place of a peak that is far higher than a chain's draws, or ""."""
    target = read_target(log_density, draws.shape[1], None, None, None)
    peak = other_peak(target, Diagonal(draws.mean(axis=0), draws.var(axis=0)))
    if peak is None:
        return ""
    some_draws = draws[:: len(draws) // 100]
    there, *seen = scales.log_p_or_minus_inf(target, np.vstack([peak.mean, some_draws]))
    return target.place(peak.mean) if there > max(seen) + MUCH + target.dim else ""


def viewpoints(q: Gaussian, singles: list[int]) -> list[Array]:
    """q's mean, or some points near it: an amplitude of just zero would hide its curve's shape."""
    is_zero = is_single(q, singles) & (np.abs(q.mean) < q.sd / 10)
    if not (1 < len(singles) <= MOST_WITH_SEVERAL_VIEWS and is_zero.any()):
        return [q.mean]
    return [np.where(is_zero, size * q.sd, q.mean) for size in (0.3, -0.3, 0.02, -0.02)]


def is_single(q: Gaussian, singles: list[int]) -> NDArray[np.bool_]:
    return np.isin(np.arange(q.dim), singles)


def trial_points(q: Gaussian, z: Array, column: int) -> Array:
    """z itself, and then z with this column at each of the trial values that is within reach."""
    distances = np.abs(scales.TRIAL_VALUES - z[column])
    within_reach = scales.TRIAL_VALUES[distances < REACH * q.sd[column]]
    rows = np.tile(z, (1 + len(within_reach), 1))
    rows[1:, column] = within_reach
    return rows


def peaks_on_line(q: Gaussian, column: int, rows: Array, log_p: Array) -> Iterator[Peak]:
    """On each side of the first row, the highest point after a rise in log p.

    A rise within q counts only after a dip: q's mean need not be at the top of its own peak.
    """
    points = rows[:, column]
    above = np.flatnonzero(points >= points[0])
    below = np.flatnonzero(points < points[0])
    for outwards in (above, np.append(0, below[::-1])):
        path = log_p[outwards]
        has_risen = path > np.minimum.accumulate(path) + RISE
        if has_risen.any():
            top = np.where(has_risen, path, -np.inf).argmax()
            has_dipped = bool(np.any(path[:top] < np.maximum.accumulate(path[:top])))
            if has_dipped or is_beyond(rows[outwards[top]], q):
                yield Peak(rows[outwards[top]], path[top], column, has_dipped)


def is_beyond(z: Array, q: Gaussian) -> bool:
    return bool(np.any(np.abs(z - q.mean) > FAR * q.sd))
