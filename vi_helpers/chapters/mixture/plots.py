"""Figures for the Gaussian mixture: its priors, its fits, and its components emptying."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.labels import columns_by_name
from vi_helpers.models.mixture._inputs import read_points, read_prior, scattered_start
from vi_helpers.models.mixture.cavi import MixtureFit
from vi_helpers.models.mixture.exact import Enumeration
from vi_helpers.models.mixture.updates import Components, sweeps
from vi_helpers.plots import words
from vi_helpers.plots.gaussians import rings
from vi_helpers.plots.style import APPROXIMATION, GREY, INK, RED, TRUTH, Picture, legend, panels

__all__ = ["ascent", "clusters", "dirichlets", "scatter", "weight", "wisharts"]

COMPONENTS, SWEEPS = 6, 200
FITTED = "components, at 1 and 2 sd"
THIN_TRUTH: dict[str, Any] = TRUTH | {"linewidth": 1}


def _draw_points(ax: Axes, points: ArrayLike) -> None:
    x, names = read_points(points)
    if x.shape[1] != 2:
        raise ValueError(f"points has {x.shape[1]} columns. Only two can be drawn.")
    ax.plot(*x.T, ".", color=GREY, markersize=4, label="data")
    ax.set(xlabel=names[0], ylabel=names[1])


def _in_the_order_of(fit: MixtureFit, points: ArrayLike) -> ArrayLike:
    """The points with their columns as the fit had them, if they have the same names."""
    _, names = read_points(points)
    if set(names) != set(fit.columns):
        return points
    return columns_by_name("points", points, fit.columns)


def _outlines(components: Components, sizes: Array) -> Array:
    """The contours of the components that hold at least half a point, as one broken line."""
    used = [each for each, size in zip(components, sizes, strict=True) if size >= 0.5]
    return np.hstack([rings(Gaussian(each.mean, each.scatter / each.nu)) for each in used])


def scatter(points: ArrayLike) -> Picture:
    """Points with two columns."""
    figure, [ax] = panels()
    _draw_points(ax, points)
    x, names = read_points(points)
    figure.description = (
        f"A scatter plot of {len(x):,} points, with {words.plain(names[0])} from "
        f"{words.span(x[:, 0])} across, and {words.plain(names[1])} from {words.span(x[:, 1])} up. "
        "Counted in six equal strips from left to right, there are "
        f"{words.listed(np.histogram(x[:, 0], 6)[0])}."
    )
    return figure


def dirichlets(alphas: Sequence[Sequence[float]]) -> Picture:
    """Draws of three weights from each Dirichlet, in the triangle of all that sum to 1."""
    figure, axes = panels(len(alphas), height=2.6)
    corners, rng = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]]), np.random.default_rng(0)
    for ax, alpha in zip(axes, alphas, strict=True):
        ax.fill(*corners.T, fill=False, edgecolor=GREY)
        ax.plot(*(rng.dirichlet(alpha, 300) @ corners).T, ".", color=INK, alpha=0.35)
        for k, (x, y) in enumerate(corners, start=1):
            ax.text(x, y + (0.07 if y else -0.09), f"$\\pi_{k} = 1$", ha="center", va="center")
        ax.set(title=f"α = {tuple(alpha)}", aspect="equal", xlim=(-0.15, 1.15), ylim=(-0.15, 1.02))
        ax.set_axis_off()
    places = [f"α = {tuple(alpha)} the draws {_lie(alpha)}" for alpha in alphas]
    figure.description = (
        "Triangles of 300 draws of three weights, where each corner gives all the weight to one "
        f"component. With {words.clauses(places)}."
    )
    return figure


def _lie(alpha: Sequence[float]) -> str:
    if max(alpha) < 1:
        return "are mostly in the corners and along the edges"
    if min(alpha) == max(alpha) == 1:
        return "fill the triangle evenly"
    means = np.divide(alpha, sum(alpha))
    sd = np.sqrt(np.max(means * (1 - means)) / (sum(alpha) + 1))
    return f"lie around the weights {words.point(means)}, with an sd of {sd:.2f}"


def wisharts(nus: Sequence[float]) -> Picture:
    """The shapes of Gaussians whose precisions are Wishart draws, all with the same mean."""
    figure, axes = panels(len(nus), height=3.6)
    cov, rng = np.array([[1, 0.6], [0.6, 1]]), np.random.default_rng(0)

    def outline(cov: Array) -> Array:
        return np.hsplit(rings(Gaussian([0, 0], cov)), 2)[0]

    for ax, nu in zip(axes, nus, strict=True):
        for precision in scipy.stats.wishart(nu, np.linalg.inv(nu * cov)).rvs(15, rng):
            drawn = outline(np.linalg.inv(precision))
            ax.plot(*drawn, color=GREY, linewidth=0.8, label="a draw of Λ, at 1 sd")
        ax.plot(*outline(cov), color=INK, linewidth=2, label="the mean precision, $\\nu C^{-1}$")
        ax.set(title=f"ν = {nu}", aspect="equal", xlim=(-3, 3), ylim=(-3, 3))
        ax.set(xlabel="first coordinate", ylabel="second coordinate")
    legend(figure)
    figure.description = (
        f"For ν = {words.listed(nus)}, the ellipses of 15 Gaussians whose precisions are Wishart "
        "draws, around the sloping ellipse of the mean precision. With a small ν they vary greatly "
        "in size and direction, and the larger ν is, the closer they are to it."
    )
    return figure


def clusters(
    points: ArrayLike, fits: Mapping[str, MixtureFit], truth: Sequence[Gaussian] = ()
) -> Picture:
    """A panel for each labelled fit, over the points and any clusters known to have made them."""
    figure, axes = panels(len(fits))
    results = []
    for ax, (label, fit) in zip(axes, fits.items(), strict=True):
        _draw_points(ax, _in_the_order_of(fit, points))
        for cluster in truth:
            ax.plot(*rings(cluster), label="true clusters", **THIN_TRUTH)
        sizes = fit.responsibilities.sum(axis=0)
        ax.plot(*_outlines(fit.components, sizes), label=FITTED, **APPROXIMATION)
        ax.set_title(f"{label}: ELBO {fit.elbo[-1]:.1f}")
        used = [each for each, size in zip(fit.components, sizes, strict=True) if size >= 0.5]
        centres = words.listed(words.point(each.mean) for each in used)
        results.append(f"{ax.get_title()}, with components at {centres}")
    legend(figure)
    true_centres = words.listed(words.point(cluster.mean) for cluster in truth)
    known = f" and the true clusters, which are at {true_centres}" if truth else ""
    figure.description = (
        f"The ellipses of each fit's components, over the points{known}. {words.clauses(results)}."
    )
    return figure


def weight(exact: Enumeration, fit: MixtureFit) -> Picture:
    """The posterior of the first weight. Given the assignments, and under q, it is a beta."""
    figure, [ax] = panels(height=3.3)
    grid = np.linspace(0.002, 0.998, 250)

    def density(alpha: Array) -> Array:
        return scipy.stats.beta.pdf(grid, alpha[0], alpha[1:].sum())

    alphas, which = np.unique(exact.alpha, axis=0, return_inverse=True)
    shares = np.bincount(which.ravel(), exact.probabilities)
    posterior = shares @ [density(alpha) for alpha in alphas]
    ax.plot(grid, posterior, label="exact posterior", **TRUTH)
    ax.plot(grid, density(fit.alpha), label="q", **APPROXIMATION)
    ax.set(xlabel="$\\pi_1$", ylabel="posterior density", xlim=(0, 1), ylim=(0, None))
    legend(figure)
    figure.description = (
        "Two densities of the first weight, from 0 to 1. The exact posterior has "
        f"{words.peaks(grid, posterior)}, and its height stays within {words.span(posterior)}. q "
        f"has {words.peaks(grid, density(fit.alpha))}, and rises to {density(fit.alpha).max():.1f}."
    )
    return figure


class Competition:
    """Six components part of the way through coordinate ascent, their sizes, and the ELBO."""

    def __init__(self, points: ArrayLike) -> None:
        self.figure, [plane, sizes, trace] = panels(3)
        self.points, _ = read_points(points)
        self.history = lru_cache(maxsize=32)(self._history)
        _draw_points(plane, points)
        plane.margins(0.2)  # room for the rings of a component that is becoming empty
        plane.autoscale_view()
        plane.set_autoscale_on(False)
        [self.outlines] = plane.plot([], [], label=FITTED, **APPROXIMATION)
        _, held, elbos = zip(*self.history(0.01, 0), strict=True)
        self.bars = sizes.bar(range(COMPONENTS), 0, color=RED)
        sizes.set(xlabel="component", ylabel="its points, $N_k$", ylim=(0, 1.1 * np.max(held)))
        sizes.set_xticks(range(COMPONENTS))
        [self.elbo] = trace.plot([], [], "o-", color=RED, markevery=[-1])
        rise = max(elbos[-1] - elbos[0], 1)  # other starts begin lower, so leave them room
        trace.set(xscale="log", xlim=(0.9, 1.1 * SWEEPS))
        trace.set(ylim=(elbos[0] - 0.4 * rise, elbos[-1] + 0.1 * rise))
        trace.set(xlabel="sweep", ylabel="ELBO")
        trace.set_xticks([1, 10, 100], ["1", "10", "100"])
        legend(self.figure)
        self.moving = [self.outlines, *self.bars, self.elbo]
        self.figure.description = (
            "Three panels of a mixture with six components: their ellipses over the points, a bar "
            "for the number of points in each, and the ELBO over the sweeps so far."
        )

    def _history(self, alpha0: float, seed: int) -> list[tuple[Components, Array, float]]:
        start = scattered_start(self.points, COMPONENTS, seed)
        states = sweeps(self.points, start, read_prior(self.points, alpha0=alpha0))
        return [(parts, r.sum(axis=0), elbo) for _, parts, r, elbo in islice(states, SWEEPS)]

    def show(self, sweep: int, alpha0: float, seed: int) -> str:
        history = self.history(alpha0, seed)[:sweep]
        components, sizes, elbo = history[-1]
        self.outlines.set_data(*_outlines(components, sizes))
        for bar, size in zip(self.bars, sizes, strict=True):
            bar.set_height(size)
        self.elbo.set_data(range(1, sweep + 1), [state[2] for state in history])
        return f"{np.sum(sizes >= 0.5)} of {COMPONENTS} components in use  ·  ELBO {elbo:.1f}"


def ascent(points: ArrayLike, sweep: int) -> Picture:
    """A fit of six components with the default prior, after so many sweeps (at most 200)."""
    if sweep not in range(1, SWEEPS + 1):
        raise ValueError(f"sweep = {sweep!r}. Pass a whole number from 1 to {SWEEPS}.")
    scene = Competition(points)
    scene.show(sweep, alpha0=0.01, seed=0)
    sizes = [round(bar.get_height()) for bar in scene.bars]
    scene.figure.description += (
        f" After {sweep} sweeps, the bars hold {words.listed(sizes)} points."
    )
    return scene.figure
