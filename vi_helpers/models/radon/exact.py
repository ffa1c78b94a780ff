"""The radon model's true posterior. Given τ and σ it is Gaussian, so a grid over those two does it.

Below, w = (μ, b), and a home has the row d = (1, floor). County j has nⱼ homes, whose means are
d̄ⱼ and ȳⱼ. With aⱼ integrated out, ȳⱼ ~ N(wᵀd̄ⱼ, τ² + σ²/nⱼ), and the homes' differences from their
county's mean tell only of b and σ.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.gaussian import LOG_2PI, log_normal
from vi_helpers.inference.on_grid import Tabulated
from vi_helpers.inference.parameters import read_parameters
from vi_helpers.inference.posterior import EXACT, Marginal, Posterior
from vi_helpers.inference.reporting import warn
from vi_helpers.models.radon._inputs import PRIOR_SD, Homes, read_homes
from vi_helpers.models.radon.model import Model, log_half_normal

CELLS = 80  # along each side of the grid
NEGLIGIBLE = 15  # a cell whose log probability is this far below the largest
MOST_GRIDS = 30


class Conditional(NamedTuple):
    """What holds given τ and σ. The first axis of each array runs over the pairs (τ, σ)."""

    log_joint: Array  # log p(y, τ, σ)
    w_mean: Array
    w_cov: Array
    a_level: Array  # given w too, aⱼ ~ N(levelⱼ + wᵀslopeⱼ, varianceⱼ)
    a_slope: Array
    a_variance: Array


def given_sds(homes: Homes, tau: Array, sigma: Array) -> Conditional:
    n = homes.totals(np.ones(len(homes.county)))
    y_bar = homes.totals(homes.log_radon) / n
    floor_bar = homes.totals(homes.floor) / n
    y_off = homes.log_radon - y_bar[homes.county]
    floor_off = homes.floor - floor_bar[homes.county]
    d_bar = np.column_stack([np.ones_like(n), floor_bar])
    noise = sigma[:, None] ** 2 / n  # the variance of ȳⱼ given aⱼ and b
    variance = tau[:, None] ** 2 + noise  # and given only w

    # log p(y, w) = const + wᵀ linear − ½ wᵀ precision w
    precision = np.eye(2) / PRIOR_SD**2 + (d_bar.T / variance[:, None]) @ d_bar
    precision[:, 1, 1] += floor_off @ floor_off / sigma**2
    linear = (y_bar / variance) @ d_bar
    linear[:, 1] += floor_off @ y_off / sigma**2
    cov = np.linalg.inv(precision).astype(float)
    mean = (cov @ linear[:, :, None])[:, :, 0]

    # Its integral over w is its height at the peak, times the peak's width.
    between = np.sum(log_normal(y_bar, mean @ d_bar.T, np.sqrt(variance)) - np.log(n) / 2, axis=1)
    b = mean[:, 1]
    squares = y_off @ y_off - 2 * b * (floor_off @ y_off) + b**2 * (floor_off @ floor_off)
    within = -squares / (2 * sigma**2) - np.sum(n - 1) * (np.log(sigma) + LOG_2PI / 2)
    log_height = between + within + log_normal(mean, 0, PRIOR_SD).sum(axis=1)
    log_width = np.linalg.slogdet(cov).logabsdet / 2 + LOG_2PI
    weight = tau[:, None] ** 2 / variance  # on the county's own homes, as against μ
    return Conditional(
        log_joint=log_height + log_width + log_half_normal(tau) + log_half_normal(sigma),
        w_mean=mean,
        w_cov=cov,
        a_level=weight * y_bar,
        a_slope=np.stack([1 - weight, -weight * floor_bar], axis=-1),
        a_variance=weight * noise,
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RadonPosterior(Posterior):
    """`mass[i, j]` is the probability of the cell around (`tau[i]`, `sigma[j]`)."""

    tau: Array
    sigma: Array
    mass: Array
    log_evidence: float
    _homes: Homes
    _conditional: Conditional
    _kind: ClassVar[str] = EXACT

    def sample(self, n: int, rng: Seed = 0) -> Array:
        rng = np.random.default_rng(rng)
        cells = rng.choice(self.mass.size, whole_number("n", n), p=self.mass.ravel())
        i, j = np.unravel_index(cells, self.mass.shape)
        tau = self.tau[i] + _width(self.tau) * rng.uniform(-0.5, 0.5, n)
        sigma = self.sigma[j] + _width(self.sigma) * rng.uniform(-0.5, 0.5, n)
        conditional = given_sds(self._homes, tau, sigma)
        root = np.linalg.cholesky(conditional.w_cov)
        w = conditional.w_mean + np.vecdot(root, rng.standard_normal((n, 1, 2)))
        a_mean = conditional.a_level + np.vecdot(conditional.a_slope, w[:, None])
        return np.column_stack([w, tau, sigma, rng.normal(a_mean, np.sqrt(conditional.a_variance))])

    def _marginal(self, index: int) -> Marginal:
        name, conditional = self.names[index], self._conditional
        if name == "tau":
            return Tabulated(self.tau, self.mass.sum(axis=1) / _width(self.tau))
        if name == "sigma":
            return Tabulated(self.sigma, self.mass.sum(axis=0) / _width(self.sigma))
        if name in ("mu", "b"):
            return self._mixture(conditional.w_mean[:, index], conditional.w_cov[:, index, index])
        county = index - self.names.index("a[0]")
        slope = conditional.a_slope[:, county]
        mean = conditional.a_level[:, county] + np.vecdot(slope, conditional.w_mean)
        from_w = np.einsum("gi,gij,gj->g", slope, conditional.w_cov, slope)
        return self._mixture(mean, conditional.a_variance[:, county] + from_w)

    def _mixture(self, means: Array, variances: Array) -> Tabulated:
        """A normal for each cell of the grid, weighted by the cell's mass."""
        mass = self.mass.ravel()
        kept = mass > 1e-6 * mass.max()
        means = means[kept]
        sds = np.sqrt(variances[kept])
        points = np.linspace(np.min(means - 5 * sds), np.max(means + 5 * sds), 300)
        return Tabulated(points, np.exp(log_normal(points[:, None], means, sds)) @ mass[kept])


def exact(homes: Any) -> RadonPosterior:
    """The posterior of μ, b, τ, σ and each aⱼ, with its `log_evidence`.

    `homes` is a table with the columns of `datasets.load("radon")`: county, floor and log_radon.
    """
    homes = read_homes(homes)
    widest = 8 + np.ptp(homes.log_radon) + np.abs(homes.log_radon).max()
    tau = sigma = _centres(0, widest)
    for _ in range(MOST_GRIDS):  # each grid closes in on the cells that mattered in the last
        log_p = _on_grid(homes, tau, sigma).log_joint.reshape(CELLS, CELLS)
        matters = log_p > log_p.max() - NEGLIGIBLE
        rows = matters.any(axis=1)
        columns = matters.any(axis=0)
        tau = _around(tau, rows)
        sigma = _around(sigma, columns)
        converged = bool(min(rows.sum(), columns.sum()) > CELLS / 2)
        if converged:
            break
    else:
        warn("No grid resolves this posterior. Does log_radon vary within the counties?")
    conditional = _on_grid(homes, tau, sigma)
    log_total = float(scipy.special.logsumexp(conditional.log_joint))
    return RadonPosterior(
        names=read_parameters(Model(homes).parameters).names,
        tau=tau,
        sigma=sigma,
        mass=np.exp(conditional.log_joint - log_total).reshape(CELLS, CELLS),
        log_evidence=log_total + float(np.log(_width(tau) * _width(sigma))),
        converged=converged,
        _homes=homes,
        _conditional=conditional,
    )


def _on_grid(homes: Homes, tau: Array, sigma: Array) -> Conditional:
    return given_sds(homes, tau.repeat(len(sigma)), np.tile(sigma, len(tau)))


def _centres(low: float, high: float) -> Array:
    return low + (high - low) * (np.arange(CELLS) + 0.5) / CELLS


def _around(points: Array, matters: NDArray[np.bool_]) -> Array:
    margin = 1.5 * _width(points)
    return _centres(max(0, points[matters].min() - margin), points[matters].max() + margin)


def _width(points: Array) -> float:
    return float(points[1] - points[0])
