"""Ways out of a mixture's local optimum, once the sweeps have settled.

A component can fit a few chance points so closely that no sweep takes them from it. Another can
cover two clusters, and no sweep cuts it in two. So we make such a move by hand, sweep a few
times, and see whether the ELBO is higher.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.models.mixture._inputs import Prior
from vi_helpers.models.mixture._widths import hardened, narrowed
from vi_helpers.models.mixture.updates import State, sweeps

IN_USE = 0.5  # points that a component must hold
TRIAL_SWEEPS = 50
ADJUSTING_SWEEPS = 3  # for a settled fit to get used to a narrower prior


def better_start(
    points: Array, r: Array, prior: Prior, tolerance: float
) -> tuple[Array, Prior] | None:
    """Responsibilities with a higher ELBO than r, and the prior under which they have it."""
    _, components, r, elbo = next(sweeps(points, r, prior))
    for start in _each_taken_out(points, components, r):
        if (better := _overtake(sweeps(points, start, prior), elbo + tolerance)) is not None:
            return better, prior
    for start in _each_split(points, r):
        # A prior that expects wide clusters joins two narrow ones, however clear the gap.
        narrower = narrowed(prior, points, start)
        if narrower is prior:
            to_beat = elbo
        else:
            to_beat = _elbo_after_adjusting(sweeps(points, hardened(r), narrower))
        if (better := _overtake(sweeps(points, start, narrower), to_beat + tolerance)) is not None:
            return better, narrower
    return None


def _each_taken_out(
    points: Array, components: Sequence[NormalWishart], r: Array
) -> Iterator[Array]:
    """For each component in use, from the smallest up, the points shared among the others."""
    sizes = r.sum(axis=0)
    used = [k for k in np.argsort(sizes) if sizes[k] >= IN_USE]
    if len(used) < 2:
        return
    scores = {k: np.log(sizes[k]) + components[k].expected_log_density(points) for k in used}
    for spare in used:
        others = [k for k in used if k != spare]
        start = np.zeros_like(r)
        start[:, others] = scipy.special.softmax([scores[k] for k in others], axis=0).T
        yield start


def _each_split(points: Array, r: Array) -> Iterator[Array]:
    """For each cluster that looks like several, its parts given to components that are not in use.

    It is cut in two, and then its parts are cut again: a row of four gains little from one cut.
    """
    labels = r.argmax(axis=1)
    sizes = r.sum(axis=0)
    for k in np.unique(labels):
        split = labels.copy()
        parts = [k]
        for free in np.flatnonzero(sizes < IN_USE):
            cuts = [cut for part in parts for cut in _cuts(points, np.flatnonzero(split == part))]
            if not cuts:
                break
            split[max(cuts, key=lambda cut: cut.gain).beyond] = free
            parts.append(free)
            yield np.eye(len(sizes))[split]


class Cut(NamedTuple):
    """What a cut adds to the log likelihood, and the numbers of the points that lie `beyond` it."""

    gain: float
    beyond: NDArray[np.intp]


def _cuts(points: Array, members: NDArray[np.intp]) -> Iterator[Cut]:
    """The best cut of each projection, if two normals of one width fit it better than one."""
    n = len(members)
    below = np.arange(1, n) / n  # the share of the points below each cut
    cost_of_labels = scipy.special.entr(below) + scipy.special.entr(1 - below)
    for values in _projections(points[members]):
        ordered = np.sort(values)
        between = (np.cumsum(ordered)[:-1] / n) ** 2 / (below * (1 - below))
        within = np.maximum(1 - between / values.var(), 1e-16)  # as a share of the variance
        gains = n * (-np.log(within) / 2 - cost_of_labels)
        if gains.max() > 0:
            yield Cut(gains.max(), members[values > ordered[gains.argmax()]])


def _projections(members: Array) -> list[Array]:
    """The points, centred, along each column that varies and along each principal axis."""
    varying = members[:, np.ptp(members, axis=0) > 0]
    standard = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    spreads, axes = np.linalg.eigh(standard.T @ standard)
    return [*standard.T, *(standard @ axes[:, spreads > 1e-12]).T]


def _elbo_after_adjusting(states: Iterator[State]) -> float:
    """The ELBO after a few sweeps. A fit that rounding defeats has none."""
    with _unless_singular():
        *_, last = islice(states, ADJUSTING_SWEEPS)
        return last.elbo
    return -np.inf


def _overtake(states: Iterator[State], to_beat: float) -> Array | None:
    """The first responsibilities whose ELBO is above `to_beat`, unless it rises too slowly."""
    before = -np.inf
    with _unless_singular():
        for sweeps_left in reversed(range(TRIAL_SWEEPS)):
            state = next(states)
            if state.elbo > to_beat:
                return state.r
            if state.elbo + sweeps_left * (state.elbo - before) < to_beat:
                break
            before = state.elbo
    return None


@contextmanager
def _unless_singular() -> Iterator[None]:
    """Give up a trial in which one component spans clusters so distant that their widths vanish."""
    with suppress(np.linalg.LinAlgError, FloatingPointError), np.errstate(invalid="raise"):
        yield
