"""Figures for normalising flows: how a map moves density, and how near a flow comes."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from vi_helpers.chapters.flows import measures
from vi_helpers.chapters.flows.measures import Sampler, of_flow, of_gaussian, of_shape
from vi_helpers.inference import flows
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.flows import Flow, OfPoints
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.pareto import GOOD, UNRELIABLE
from vi_helpers.models.shapes import BANANA, FUNNEL, Bent, Peaks, Shape
from vi_helpers.plots import words
from vi_helpers.plots.frame import Mask, count_beyond
from vi_helpers.plots.style import (
    APPROXIMATION,
    APPROXIMATIONS,
    GREY,
    GUIDE,
    INK,
    RED,
    TRUTH,
    Picture,
    approximations,
    legend,
    panels,
)

__all__ = ["fits", "gaussians", "one_layer", "scores", "steps", "stretching", "tails"]

LEVELS = [-6, -3]  # of the log density, for p and q alike
NOISE = np.random.default_rng(0).normal(size=(500, 2))
SHAPES = {"banana": BANANA, "funnel": FUNNEL}


def gaussians() -> Picture:
    """The banana and the funnel, each with its best Gaussian."""
    figure, axes = panels(2, width=8, height=3.9)
    for ax, target in zip(axes, SHAPES.values(), strict=True):
        q = measures.best_gaussian(target)
        _posterior(ax, target)
        _contours(ax, target, q.log_density, "best Gaussian", APPROXIMATION)
        ax.set_title(f"The {target.name}: KL = {measures.kl(of_gaussian(q), target):.2f}")
    legend(figure)
    figure.description = (
        "Contours of two posteriors: a banana that curves up at both ends, and a funnel that "
        "narrows to a point on the left. Each one's best Gaussian is a small oval that covers the "
        "middle, and misses the banana's arms and both ends of the funnel. "
        f"{words.clauses(ax.get_title() for ax in axes)}."
    )
    return figure


def stretching() -> Picture:
    """Eight strips of equal probability, before and after an increasing map."""

    def bent(eps: Array) -> tuple[Array, Array]:
        z, slope = eps + np.tanh(2 * eps), 1 + 2 / np.cosh(2 * eps) ** 2
        return z, np.exp(log_normal(eps, 0, 1)) / slope

    figure, [before, between, after] = panels(3, height=2.9)
    eps, edges = np.linspace(-3, 3, 400), scipy.special.ndtri(np.arange(1, 8) / 8)
    before.plot(eps, np.exp(log_normal(eps, 0, 1)), color=INK)
    before.vlines(edges, 0, np.exp(log_normal(edges, 0, 1)), color=GREY, linewidth=1)
    between.plot(eps, bent(eps)[0], color=INK)
    between.plot(edges, bent(edges)[0], ".", color=GREY)
    after.plot(*bent(eps), **APPROXIMATION)
    after.vlines(bent(edges)[0], 0, bent(edges)[1], color=GREY, linewidth=1)
    before.set(
        xlim=(-4, 4), ylim=(0, 0.42), xlabel="ε", ylabel="q₀(ε)", title="The base distribution"
    )
    between.set(xlabel="ε", ylabel="z", title="z = ε + tanh 2ε")
    after.set(
        xlim=(-4, 4), ylim=(0, 0.42), xlabel="z", ylabel="q(z)", title="The transformed density"
    )
    figure.description = (
        "A normal density is cut into eight strips of equal probability, and sent through a "
        "rising map that is steepest at zero. The middle strips come out wider and lower, so the "
        "new density has a dip at zero between two peaks."
    )
    return figure


class OneLayer:
    """A coupling layer that is set by hand, over the banana and over the funnel."""

    def __init__(self) -> None:
        self.figure, [plain, *axes] = panels(3, height=3.5)
        _frame(plain, BANANA)
        plain.set_title("A square grid, after the layer")
        [self.grid] = plain.plot([], [], color=GREY, linewidth=0.8)
        self.clouds = [_cloud(ax) for ax in axes]
        for ax, target in zip(axes, SHAPES.values(), strict=True):
            _posterior(ax, target)
            ax.set_title(f"The {target.name}")
        self.moving = [self.grid, *self.clouds]
        legend(self.figure)
        self.figure.description = (
            "On the left is a square grid after one coupling layer, which slides and stretches "
            "each vertical line but keeps it vertical. The other two panels have the layer's draws "
            "as dots, over the contours of the banana and of the funnel."
        )

    def show(self, bend: float, flare: float, width: float) -> str:
        layer = Bent("q", bend, flare, width)
        self.grid.set_data(*_grid_through(of_shape(layer)))
        for cloud in self.clouds:
            cloud.set_data(*layer.from_noise(NOISE).T)
        gaps = {name: measures.kl(of_shape(layer), target) for name, target in SHAPES.items()}
        kls = "  ·  ".join(f"KL to the {name}: {abs(gap):,.2f}" for name, gap in gaps.items())
        return kls + _hidden(self.clouds[0])


def one_layer(bend: float = 0.5, flare: float = 0.3, width: float = 0.7) -> Picture:
    """The layer with m(u₁) = bend · (u₁² − 1) and s(u₁) = width · exp(flare · u₁)."""
    scene = OneLayer()
    scene.show(bend, flare, width)
    curve = "is straight" if not bend else f"bends {'up' if bend > 0 else 'down'} at both ends"
    lengths = f"lengthen to the {'right' if flare > 0 else 'left'}" if flare else "are equally long"
    scene.figure.description += (
        f" Here the grid's middle line {curve}, and its vertical lines {lengths}."
    )
    return scene.figure


def fits(target: Shape, trained: Sequence[Flow]) -> Picture:
    """A panel for each flow, over the posterior that it was trained on."""
    figure, axes = panels(len(trained), height=3.1)
    results = []
    for ax, flow in zip(axes, trained, strict=True):
        in_p = _posterior(ax, target)
        in_q = _contours(ax, target, partial(flows.log_density, flow), "flow", APPROXIMATION)
        ax.set_title(f"{_layers(len(flow))}: KL = {flows.exact_kl(flow, target.log_density):.2f}")
        ax.label_outer()
        if isinstance(target, Peaks):
            _mark_weights(ax, target)
        results.append(f"{ax.get_title()}, and it covers {in_q[in_p].mean():.0%} of that area")
    legend(figure)
    figure.description = (
        f"A trained flow's contours lie over those of the posterior “{target.name}”, and should "
        f"cover the area inside its outer contour. {words.clauses(results)}."
    )
    if isinstance(target, Peaks):
        weights = words.listed(f"{weight:.0%}" for weight in target.weights)
        figure.description += f" The peaks are marked with their weights, {weights}."
    return figure


def _mark_weights(ax: Axes, target: Peaks) -> None:
    for weight, (z1, z2) in zip(target.weights, target.centres, strict=True):
        ax.text(z1, z2, f"{weight:.0%}", color=TRUTH["color"], ha="center", va="center")


def scores(trained: Mapping[Bent, Sequence[Flow]]) -> Picture:
    """The exact KL and five estimates of Pareto k, for the best Gaussian and then for each flow."""
    depths = [[len(flow) for flow in row] for row in trained.values()]
    if any(each != depths[0] for each in depths):
        raise ValueError(f"The flows have {depths} layers. Give each posterior the same depths.")
    figure, [left, right] = panels(2, height=3.4)
    places, results = np.arange(1 + len(depths[0])), []
    for i, (target, style) in enumerate(zip(trained, approximations(), strict=False)):
        qs = [of_gaussian(measures.best_gaussian(target)), *map(of_flow, trained[target])]
        kls = [measures.kl(q, target) for q in qs]
        left.plot(kls, marker="o", label=target.name, **style)
        ks = [measures.pareto_ks(q, target) for q in qs]
        rounded = words.listed(f"{kl:.2f}" for kl in kls)
        results.append(f"the {target.name} has KLs of {rounded}, and k from {words.span(ks)}")
        beside = places + 0.2 * (i - (len(trained) - 1) / 2)
        right.plot(beside, ks, "o", color=style["color"], markersize=4, alpha=0.7)
    right.axhline(GOOD, label=f"k = {GOOD} and {UNRELIABLE}", **GUIDE)
    right.axhline(UNRELIABLE, **GUIDE)
    left.set(ylabel="exact KL(q ‖ p)", ylim=(0, None))
    right.set(ylabel="Pareto k", ylim=(min(0, right.get_ylim()[0]), None))
    for ax in (left, right):
        ax.set_xticks(places, ["Gaussian", *map(_layers, depths[0])])
    legend(figure)
    figure.description = (
        f"The exact KL, and five estimates of Pareto k beside lines at {GOOD} and {UNRELIABLE}, "
        f"for the best Gaussian and for flows of {words.listed(depths[0])} layers. In that order, "
        f"{words.clauses(results)}."
    )
    return figure


def steps(target: Shape, flow: Flow) -> Picture:
    """A square grid of the noise, and what each layer in turn makes of it."""
    figure, axes = panels(len(flow) + 1, height=2.5)
    for n, ax in enumerate(axes):
        _posterior(ax, target)
        grid = _grid_through(of_flow(flow[:n]))
        ax.plot(*grid, color=GREY, linewidth=0.6, label="a grid of the noise, from −2 to 2")
        ax.set_title(f"after layer {n}" if n else "before any layer", fontsize=10)
        ax.label_outer()
    legend(figure)
    figure.description = (
        f"A square grid of the noise over the contours of the {target.name} posterior, at the "
        f"start and after each of {_layers(len(flow))}. Each layer slides and stretches the grid "
        "along one axis, so that it bends but stays connected."
    )
    return figure


class Layers:
    """A trained flow, stopped part of the way through."""

    def __init__(self, target: Shape, flow: Flow) -> None:
        self.target, self.flow = target, flow
        self.figure, [left, right] = panels(2, width=8, height=3.9)
        [self.grid] = left.plot([], [], color=GREY, linewidth=0.8, label="a grid of the noise")
        self.cloud = _cloud(right)
        _posterior(left, target)
        _posterior(right, target)
        self.moving = [self.grid, self.cloud]
        legend(self.figure)
        self.figure.description = (
            f"Two panels with the contours of the {target.name} posterior. Over them are a grid of "
            "the noise, on the left, and draws, on the right, as far as the layers applied so far "
            "have carried them."
        )

    def show(self, applied: float) -> str:
        """A fraction of a layer has that fraction of its m and of its log s."""
        partway = self.flow.copy()
        partway[:, 2:] *= np.clip(applied - np.arange(len(partway)), 0, 1)[:, None, None]
        self.grid.set_data(*_grid_through(of_flow(partway)))
        self.cloud.set_data(*flows.forward(partway, NOISE)[0].T)
        gap = flows.exact_kl(partway, self.target.log_density)
        return f"After {applied:g} of {_layers(len(partway))}: KL = {gap:,.2f}{_hidden(self.cloud)}"


def tails(fitted: Mapping[Bent, Flow]) -> Picture:
    """How much probability is far from the origin, under each posterior and two fits to it."""
    figure, axes = panels(len(fitted), height=3.3)
    distances, falls = np.linspace(0, 15, 61), []
    for ax, (target, flow) in zip(axes, fitted.items(), strict=True):
        reaches = []
        for label, q, style in [
            ("posterior", of_shape(target), TRUTH),
            (f"flow of {_layers(len(flow))}", of_flow(flow), APPROXIMATION),
            ("best Gaussian", of_gaussian(measures.best_gaussian(target)), APPROXIMATIONS[1]),
        ]:
            mass = measures.mass_beyond(q, distances)
            ax.plot(distances, mass, label=label, **style)
            reaches.append(f"{distances[mass >= 1e-6].max():.0f} for the {label}")
        falls.append(f"with the {target.name}, {words.listed(reaches)}")
        ax.set(yscale="log", ylim=(1e-6, 1.5), xlim=(0, 15), title=f"The {target.name}")
        ax.set(xlabel="distance from the origin", ylabel="probability of a larger distance")
    legend(figure)
    figure.description = (
        "The probability of lying beyond each distance from the origin, out to 15, on a log "
        f"scale. It stays above one in a million as far as these distances: {words.clauses(falls)}."
    )
    return figure


def _layers(n: int) -> str:
    return "1 layer" if n == 1 else f"{n} layers"


def _window(target: Shape) -> tuple[tuple[float, float], tuple[float, float]]:
    if isinstance(target, Peaks):
        return (-4, 9), (-3, 5)
    return ((-6, 4), (-4, 6)) if target.degrees else ((-4.5, 4.5), (-4, 5))


def _frame(ax: Axes, target: Shape) -> None:
    across, up = _window(target)
    ax.set(xlim=across, ylim=up, xlabel="z₁", ylabel="z₂", aspect="equal")


def _posterior(ax: Axes, target: Shape) -> Mask:
    _frame(ax, target)
    return _contours(ax, target, target.log_density, "posterior", TRUTH)


def _contours(
    ax: Axes, target: Shape, log_density: OfPoints, label: str, style: Mapping[str, Any]
) -> Mask:
    """Returns which points of the window are inside the outer contour."""
    z1, z2 = np.meshgrid(*(np.linspace(*limits, 181) for limits in _window(target)))
    heights = log_density(np.column_stack([z1.ravel(), z2.ravel()])).reshape(z1.shape)
    look = {"colors": style["color"], "linestyles": style["linestyle"], "linewidths": 1.1}
    ax.contour(z1, z2, heights, LEVELS, **look)
    ax.plot([], [], label=label, **style)
    return heights > LEVELS[0]


def _cloud(ax: Axes) -> Line2D:
    return ax.plot([], [], ".", color=RED, markersize=2.5, label="draws from q")[0]


def _grid_through(q: Sampler) -> Array:
    """Where the lines of a square grid go, as two rows with a NaN between one line and the next."""
    along, across = np.meshgrid(np.linspace(-2, 2, 60), np.linspace(-2, 2, 9))
    lines = np.concatenate([np.dstack([along, across]), np.dstack([across, along])])
    moved = q(lines.reshape(-1, 2))[0].reshape(lines.shape)
    return np.pad(moved, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2).T


def _hidden(cloud: Line2D) -> str:
    """The end of a caption, if any of these draws is out of sight."""
    count = count_beyond(cloud)
    return f"  ·  draws beyond the frame: {count}" if count else ""
