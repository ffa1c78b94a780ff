"""A search that tries each unknown at many scales, since nothing says what its units are.

A fit feels only the slope under q. From N(0, I) it may have 10⁹ sds to go, or may be on a plateau:
exp(−kt) is zero for every k near 1 if t is in the thousands. This search looks much further, along
one unknown at a time. It gives a rough diagonal q, from which the fit can start.
"""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from vi_helpers.inference._fit.target import Target
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.constraints import Positive, Real
from vi_helpers.inference.diagonal import Diagonal, times_scale
from vi_helpers.inference.gaussian import Gaussian

POWERS = np.logspace(-12, 18, 31, dtype=np.float64)
UNITS = POWERS[::2]
HUGE_UNIT = 1e12
SIZES = np.union1d(POWERS, np.arange(2, 33, 2))  # the even ones suit an unknown that is a log
TRIAL_VALUES = np.union1d(-SIZES, SIZES)
MOST_SEARCHED_SINGLY = 30  # unknowns; beyond them, the entries of an array move together
MOST_SWEEPS = 5
MOST_ZOOMS = 20
ORDINARY = (5e-5, 500)  # the range of units that a fit soon reaches from N(0, I)
FAR_OFF = 1e13  # a range of log p over q's draws which shows that q is far from the posterior


def has_ordinary_units(target: Target) -> bool:
    return ORDINARY[0] <= best_unit(target) <= ORDINARY[1]


def seems_improper(target: Target) -> bool:
    """Whether a wider q is always better, as when the posterior is improper."""
    return bool(best_unit(target) == UNITS[-1])


def is_far_off(target: Target, q: Gaussian) -> bool:
    values = log_p_or_minus_inf(target, fixed_draws(q, 4))
    return not values.min() > values.max() - FAR_OFF


def search(target: Target, start: Gaussian) -> Gaussian:
    """The q with the best ELBO after a search from `start`, and from each of a few units.

    A tiny unit is clear of a plateau such as that of exp(−kt), and a large one of a funnel's neck.
    """
    if seems_improper(target):
        return start
    best = best_unit(target)
    found = [start, coordinate_search(target, start.mean, start.sd, jitter=0)]
    for unit in (UNITS[0], best, 100 * best, HUGE_UNIT):
        mean, sd = in_unit(target, unit)
        found += [Diagonal(mean, sd**2), coordinate_search(target, mean, sd, jitter=1)]
    return max(found, key=partial(rough_elbo, target))


def in_unit(target: Target, unit: float | Array) -> tuple[Array, Array]:
    """The mean and sd that N(0, I) stands for, if real and positive parameters are in this unit."""
    kinds = [each for _, each in target.parameters.constraints for _ in range(each.dim)]
    is_real = [isinstance(each, Real) for each in kinds]
    is_positive = [isinstance(each, Positive) for each in kinds]
    return np.where(is_positive, np.log(unit), 0.0), np.where(is_real, unit, 1.0)


def best_unit(target: Target) -> float:
    """The unit in which N(0, I) has the highest ELBO, as judged from one pair of draws."""
    means, sds = in_unit(target, UNITS[:, None])
    offsets = sds * signs(target.dim)
    log_p = log_p_or_minus_inf(target, np.vstack([means + offsets, means - offsets])).reshape(2, -1)
    return float(UNITS[np.argmax(log_p.mean(axis=0) + np.log(sds).sum(axis=1))])


def groups(target: Target) -> list[slice]:
    """The columns of z that move together along one line of the search."""
    if target.dim <= MOST_SEARCHED_SINGLY:
        return [slice(column, column + 1) for column in range(target.dim)]
    return [columns for _, _, columns in target.parameters.parts()]


def single_columns(target: Target) -> list[int]:
    return [group.start for group in groups(target) if group.stop == group.start + 1]


def coordinate_search(
    target: Target, mean: Array, sd: Array, jitter: float, local: int | None = None
) -> Diagonal:
    """Move each group in turn to the top of its line, and note the width there.

    The other unknowns are held up to `jitter` sds from their means. With none, the search would
    follow a hierarchy down its funnel, to where log p is highest and there is no mass. The column
    `local` keeps to the peak that it is on.
    """
    mean = mean.copy()
    sd = sd.copy()
    offsets = jitter * sd * signs(target.dim)
    for _ in range(MOST_SWEEPS):
        gained = 0.0
        for group in groups(target):
            line = partial(along, target, mean + offsets, group)
            here = float(mean[group].mean())
            points, values = scan(line, trial_values(here, is_local=group.start == local))
            [value_here] = values[points == here]
            if values.max() == -np.inf:
                continue
            if values.max() > value_here + 0.1:  # on a level line, it stays where it is
                [mean] = moved(mean, group, points[[values.argmax()]])
                gained += values.max() - value_here
            if width := width_of_peak(points, values):
                sd[group] = width * np.sqrt(len(sd[group]))
                offsets[group] = offsets[group].clip(-sd[group], sd[group])
        if gained < target.dim:
            break
    finest = 10 * np.spacing(np.abs(mean))  # any narrower, and q's draws would all be one number
    return Diagonal(mean, np.maximum(sd, finest) ** 2)


def trial_values(here: float, *, is_local: bool) -> Array:
    """This point among all the trial values, or else only between its two neighbours."""
    points = np.union1d(TRIAL_VALUES, [here])
    place = int(np.searchsorted(points, here))
    return points[max(place - 1, 0) : place + 2] if is_local else points


def scan(line: Callable[[Array], Array], points: Array) -> tuple[Array, Array]:
    """These points, and others that close in on the highest, in order and with log p at each."""
    values = line(points)
    for _ in range(MOST_ZOOMS):
        top = int(values.argmax())
        around = [max(top - 1, 0), min(top + 1, len(points) - 1)]
        closer = np.setdiff1d(np.linspace(points[around[0]], points[around[1]], 14), points)
        is_resolved = values[around].min() >= values[top] - 1 - rounding(values[top])
        if is_resolved or closer.size == 0:
            break
        places = np.searchsorted(points, closer)
        points = np.insert(points, places, closer)
        values = np.insert(values, places, line(closer))
    return points, values


def width_of_peak(points: Array, values: Array) -> float | None:
    """The sd of a normal that falls as log p does at the nearest point which is clearly lower."""
    distances = np.abs(points - points[values.argmax()])
    falls = values.max() - values
    is_lower = falls > 0.5 + rounding(values.max())
    if not is_lower.any():
        return None
    nearest = np.where(is_lower, distances, np.inf).argmin()
    return float(distances[nearest] / np.sqrt(2 * min(falls[nearest], 50)))


def rounding(log_p: float) -> float:
    return 1e-14 * abs(log_p)


def along(target: Target, z: Array, group: slice, points: Array) -> Array:
    """log p at z, with the group moved to each of the points in turn."""
    return log_p_or_minus_inf(target, moved(z, group, points))


def moved(z: Array, group: slice, points: Array) -> Array:
    """A copy of z for each point, in which the group's columns have that point as their mean."""
    rows = np.tile(z, (len(points), 1))
    rows[:, group] = z[group] - z[group].mean() + points[:, None]
    return rows


def log_p_or_minus_inf(target: Target, z: Array) -> Array:
    """log p, or −∞ where it fails. Few models are written with such extreme values in mind."""
    try:
        with warnings.catch_warnings(action="ignore"):
            values = target.unchecked_log_density(z)
    except Exception:  # a fault that is also there at q's own draws is raised by the fit
        if len(z) == 1:
            return np.array([-np.inf])
        return np.concatenate([log_p_or_minus_inf(target, half) for half in np.array_split(z, 2)])
    return np.where(np.abs(values) < 1e300, values, -np.inf)


def signs(dim: int) -> Array:
    return np.sign(np.random.default_rng(0).standard_normal(dim))


def fixed_draws(q: Gaussian, n_pairs: int) -> Array:
    """Antithetic draws. The noise is always the same, which makes a comparison fair."""
    e = np.random.default_rng(0).standard_normal((n_pairs, q.dim))
    return q.mean + times_scale(q, np.concatenate([e, -e]))


def rough_elbo(target: Target, q: Gaussian) -> float:
    return float(log_p_or_minus_inf(target, fixed_draws(q, 16)).mean() + q.entropy())
