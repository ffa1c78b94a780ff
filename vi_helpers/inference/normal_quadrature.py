"""Averages over a ~ N(μ, v), for many μ and v at once, of functions such as σ(a) and log σ(a).

Such a function bends near a = 0, and is nearly straight elsewhere. Gauss–Hermite quadrature suits a
narrow normal. A wide one would leave too few points in the bend, so its range is cut into pieces.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.polynomial.legendre import leggauss
from numpy.typing import NDArray

from vi_helpers.inference.arrays import Array, chunks
from vi_helpers.inference.gaussian import LOG_2PI

HERMITE, LEGENDRE = hermegauss(24), leggauss(10)
CUTS_IN_SDS = np.array([-9, -5, -2, 0, 2, 5, 9])
CUTS_IN_THE_BEND = np.array([-35, -15, -6, -2, 2, 6, 15, 35])


def rules(mu: Array, v: Array) -> Iterator[tuple[NDArray[np.intp], Array, Array]]:
    """For some rows at a time: their numbers, points e in sds from μ, and weights that add to 1.

    Then E[f(a)] is the sum of weights · f(μ + e √v) along the last axis.
    """
    for is_in_group, rule in [(v <= 1, _gauss_hermite), (v > 1, _in_pieces)]:
        group = np.flatnonzero(is_in_group)
        for part in chunks(len(group), 1024):
            rows = group[part]
            yield rows, *rule(mu[rows, None], np.sqrt(v[rows, None]))


def average(f: Callable[[Array], Array], mu: Array, v: Array) -> Array:
    """E[f(aᵢ)] for each aᵢ ~ N(μᵢ, vᵢ)."""
    averages = np.empty(len(mu))
    for rows, e, weights in rules(mu, v):
        averages[rows] = np.sum(weights * f(mu[rows, None] + e * np.sqrt(v[rows, None])), axis=1)
    return averages


def _gauss_hermite(mu: Array, sd: Array) -> tuple[Array, Array]:
    e, weights = HERMITE
    return e[None], weights[None] / weights.sum()


def _in_pieces(mu: Array, sd: Array) -> tuple[Array, Array]:
    """Gauss–Legendre quadrature between each cut and the next."""
    bend = np.clip((CUTS_IN_THE_BEND - mu) / sd, CUTS_IN_SDS[0], CUTS_IN_SDS[-1])
    cuts = np.sort(np.hstack([np.tile(CUTS_IN_SDS, (len(mu), 1)), bend]))[:, :, None]
    half_widths = np.diff(cuts, axis=1) / 2
    e = cuts[:, :-1] + half_widths * (1 + LEGENDRE[0])
    weights = half_widths * LEGENDRE[1] * np.exp(-(e**2 + LOG_2PI) / 2)
    return e.reshape(len(mu), -1), weights.reshape(len(mu), -1)
