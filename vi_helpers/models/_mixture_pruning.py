"""Taking a spare component out of a mixture, when the sweeps have settled with it still in use.

A component can fit a few chance points so closely that no sweep takes them from it, although the
ELBO would be higher without it. This is common with many columns. So we hand all of its points to
the other components, sweep a few times, and see.

A higher ELBO is not quite enough. A prior that expects wide clusters prefers to join two narrow
ones, however clear the gap between them. So the ELBO must also rise under a narrower prior.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.models.mixture_inputs import Prior, least_scatter

Ascent = Iterator[tuple[Array, Sequence[NormalWishart], Array, float]]
Sweeps = Callable[[Array, Array, Prior], Ascent]  # `mixture.sweeps`

IN_USE = 0.5  # points that a component must hold
TRIAL_SWEEPS = 50
ADJUSTING_SWEEPS = 3  # for a settled fit to get used to the narrower prior


def without_a_component(
    sweeps: Sweeps, points: Array, r: Array, prior: Prior, tolerance: float
) -> Array | None:
    """Responsibilities with a higher ELBO than r, if taking out some component leads to any."""
    _, components, r, elbo = next(sweeps(points, r, prior))
    for start in _each_taken_out(points, components, r):
        better = _overtake(sweeps(points, start, prior), elbo + tolerance)
        if better is not None and _narrower_prior_agrees(sweeps, points, r, better, prior):
            return better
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


def _overtake(ascent: Ascent, to_beat: float) -> Array | None:
    """The first responsibilities whose ELBO is above `to_beat`, unless it rises too slowly."""
    before = -np.inf
    for sweeps_left in reversed(range(TRIAL_SWEEPS)):
        _, _, r, elbo = next(ascent)
        if elbo > to_beat:
            return r
        if elbo + sweeps_left * (elbo - before) < to_beat:
            break
        before = elbo
    return None


def _narrower_prior_agrees(
    sweeps: Sweeps, points: Array, old: Array, new: Array, prior: Prior
) -> bool:
    """Whether `new` also beats `old` under a prior that expects clusters as narrow as `old` has."""
    narrower = replace(prior, component=_narrowed(prior.component, points, old.argmax(axis=1)))
    *_, (_, _, _, elbo) = islice(sweeps(points, old, narrower), ADJUSTING_SWEEPS)
    return _overtake(sweeps(points, new, narrower), elbo) is not None


def _narrowed(prior: NormalWishart, points: Array, labels: Array) -> NormalWishart:
    """The prior, shrunk from the spread of all the data to the spread within these clusters.

    κ₀ shrinks too, so that the clusters may lie as far apart as before.
    """
    clusters = [points[labels == k] for k in np.unique(labels)]
    within = sum(len(members) * members.var(axis=0) for members in clusters) / len(points)
    wanted = within * prior.nu / prior.dim  # the default C₀, if these were all the variances
    shrink = np.where(wanted > least_scatter(points), wanted / np.diag(prior.scatter), 1).clip(
        max=1
    )
    scatter = prior.scatter * np.sqrt(np.outer(shrink, shrink))
    return replace(prior, kappa=prior.kappa * shrink.min(), scatter=scatter)
