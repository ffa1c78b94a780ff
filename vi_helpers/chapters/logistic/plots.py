"""Figures for logistic regression on the Challenger flights."""

from collections.abc import Mapping

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian, log_normal
from vi_helpers.models import logistic
from vi_helpers.plots import words
from vi_helpers.plots.frame import peak_note
from vi_helpers.plots.gaussians import rings
from vi_helpers.plots.style import APPROXIMATIONS, GUIDE, INK, TRUTH, Picture, legend, panels

__all__ = ["beside", "bound", "flights", "tilted"]

METHODS = {
    "Laplace": logistic.laplace,
    "Jaakkola–Jordan": logistic.jaakkola_jordan,
    "Gaussian VI": logistic.gaussian_vi,
    "EP": logistic.expectation_propagation,
}
LOOKS = dict(zip(METHODS, APPROXIMATIONS, strict=True))
SLOPE = "slope $w_2$, per 10 °F"


def flights(temperature: Array, y: Array) -> Picture:
    """Each flight's outcome against its temperature. Flights that would overlap are stacked."""
    figure, [ax] = panels(width=7, height=2.8)
    pairs = list(zip(temperature, y, strict=True))
    earlier = np.array([pairs[:n].count(pair) for n, pair in enumerate(pairs)])
    ax.plot(temperature, y + 0.09 * earlier, "o", color=INK, label="a flight")
    ax.axvline(31, label="the forecast for Challenger", **GUIDE)
    ax.set_yticks([0, 1], ["no distress", "distress"])
    ax.set(xlabel="temperature at launch, °F", ylim=(-0.2, 1.3))
    legend(figure)
    figure.description = (
        f"The flights with distress were at {words.span(temperature[y == 1])} °F, and those "
        f"without at {words.span(temperature[y == 0])} °F. The forecast of 31 °F is far below both."
    )
    return figure


def beside(grid: Array, mass: Array, fits: Mapping[str, Gaussian]) -> Picture:
    """`mass` is the posterior probability at each point of `grid`, of shape (rows, columns, 2)."""
    figure, [plane, line] = panels(2, height=3.9)
    falling = np.sort(mass, axis=None)[::-1]
    within_rings = 1 - np.exp(-(np.array([2, 1]) ** 2) / 2)
    levels = falling[np.searchsorted(falling.cumsum(), within_rings)]
    plane.contour(grid[..., 0], grid[..., 1], mass, levels, colors=TRUTH["color"])
    plane.plot(*grid.reshape(-1, 2)[mass.argmax()], "+", color=INK, label="mode")
    plane.plot(*np.tensordot(mass, grid), "o", color=TRUTH["color"], label="exact mean")
    slopes = grid[0, :, 1]
    density = mass.sum(axis=0) / (slopes[1] - slopes[0])
    line.plot(slopes, density, label="exact posterior", **TRUTH)
    for name, q in fits.items():
        plane.plot(*rings(q), **LOOKS[name])
        outline = {"color": LOOKS[name]["color"], "fillstyle": "none", "markersize": 11}
        plane.plot(*q.mean, "s", label="mean of q", **outline)
        line.plot(slopes, np.exp(log_normal(slopes, q.mean[1], q.sd[1])), label=name, **LOOKS[name])
    plane.set(xlim=(-3, 0.6), ylim=(-5, 0.5), xlabel="intercept $w_1$", ylabel=SLOPE)
    line.set(xlim=(-6.5, 1.5), ylim=(0, 0.6), xlabel=SLOPE, ylabel="density")
    legend(figure, columns=5)
    shapes = [f"{name} has {words.ellipses(q)}" for name, q in fits.items()]
    figure.description = (
        f"Contours of the exact posterior, beside the slope's density. That has "
        f"{words.peaks(slopes, density)}, and a longer tail to the left. {words.clauses(shapes)}."
    )
    return figure


def bound(xis: tuple[float, ...] = (1, 4)) -> Picture:
    """log σ(a), and the parabola below it that touches at ±ξ."""
    figure, axes = panels(len(xis), height=3.3)
    a = np.linspace(-9, 9, 301)
    for ax, xi in zip(axes, xis, strict=True):
        touching = np.array([-xi, xi])
        heights = logistic.log_sigmoid(touching)
        parabola = heights[1] + (a - xi) / 2 - np.tanh(xi / 2) / (4 * xi) * (a**2 - xi**2)
        ax.plot(a, logistic.log_sigmoid(a), label="log σ(a)", **TRUTH)
        ax.plot(a, parabola, label="the bound", **LOOKS["Jaakkola–Jordan"])
        ax.plot(touching, heights, "o", color=INK, label="a = ±ξ")
        ax.set(ylim=(-9, 0.5), xlabel="log odds a", ylabel="log likelihood", title=f"ξ = {xi}")
    legend(figure)
    figure.description = (
        f"A panel for each of ξ = {words.listed(xis)}. The log sigmoid rises and becomes flat. A "
        "parabola touches it from below at minus ξ and at ξ, and falls away on both sides."
    )
    return figure


def tilted(mu: float, v: float) -> Picture:
    """One update of EP, for y = 1 and the cavity N(μ, v)."""
    figure, [ax] = panels(width=7, height=3.5)
    a = mu + np.sqrt(v) * np.linspace(-3.5, 4, 301)
    [log_z], [mean], [variance] = logistic.tilted(np.array([mu]), np.array([v]), np.ones(1))
    cavity = np.exp(log_normal(a, mu, np.sqrt(v)))
    ax.plot(a, cavity, label="cavity", **GUIDE)
    ax.plot(a, cavity * logistic.sigmoid(a) / np.exp(log_z), label="tilted distribution", **TRUTH)
    ax.plot(a, np.exp(log_normal(a, mean, variance**0.5)), label="matched Gaussian", **LOOKS["EP"])
    ax.set(xlabel="log odds a", ylabel="density")
    legend(figure)
    figure.description = (
        f"The cavity is a wide bell around {words.about(mu)}. The tilted distribution is narrower, "
        f"with a longer right tail. The matched Gaussian is near it, around {words.about(mean)}."
    )
    return figure


class FourFits:
    """The slope's posterior and the predicted risk, exactly and by each method."""

    def __init__(self, x: Array, y: Array) -> None:
        self.x, self.y = x, y
        self.figure, [left, right] = panels(2, height=3.9)
        looks = {"exact": TRUTH} | LOOKS
        self.densities = [left.plot([], [], label=name, **look)[0] for name, look in looks.items()]
        self.risks = [right.plot([], [], **look)[0] for look in looks.values()]
        self.zero = left.axvline(0, label="a slope of 0", **GUIDE)
        left.set(xlim=(-4, 4), ylim=(0, 0.8), ylabel="density")
        left.set_xlabel("slope, in exact sds from the exact mean")
        right.set(xlim=(30, 85), ylim=(-0.02, 1.02), ylabel="probability of distress")
        right.set_xlabel("temperature, °F")
        legend(self.figure, columns=6)
        self.moving = [*self.densities, *self.risks, self.zero]
        self.figure.description = (
            "On the left is the slope's density, exactly and by four methods. The Jaakkola–Jordan "
            "curve is the tallest, and a dotted line above the mean marks a slope of 0. "
            "On the right, each risk falls as the temperature rises."
        )

    def show(self, prior_sd: float, left_out: int) -> str:
        warmest = np.argsort(np.where(self.y == 1, -self.x, np.inf))[:left_out]
        x, y = np.delete(self.x, warmest), np.delete(self.y, warmest)
        exact = logistic.exact(x, y, prior_sd=prior_sd)
        fits = [method(x, y, prior_sd=prior_sd) for method in METHODS.values()]
        mean, sd = (slope := exact.marginal("w[0]")).mean(), slope.std()
        sds, degrees = np.linspace(-4, 4, 241), np.linspace(30, 85, 56)
        for k, fit in enumerate([exact, *fits]):
            self.densities[k].set_data(sds, sd * fit.marginal("w[0]").pdf(mean + sd * sds))
            self.risks[k].set_data(degrees, fit.predict((degrees - 70) / 10))
        self.zero.set_xdata([-mean / sd] * 2)
        shares = [f"{name} {fit.q.sd[1] / sd:.2f}" for name, fit in zip(METHODS, fits, strict=True)]
        return (
            f"exact slope: mean {mean:.2f}, sd {sd:.2f}"
            f"  ·  each sd divided by the exact sd: {', '.join(shares)}"
            f"{peak_note('Jaakkola–Jordan', self.densities[2])}"
        )
