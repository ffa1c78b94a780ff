"""Figures for a Student t fitted to Newcomb's readings, and for the shuttle's O-rings."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array
from vi_helpers.inference.black_box import fit
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.labels import aligned
from vi_helpers.inference.posterior import GaussianFit, Posterior
from vi_helpers.models import normal, o_rings, student_t, two_unknowns
from vi_helpers.plots import words
from vi_helpers.plots.posteriors import overview
from vi_helpers.plots.style import (
    APPROXIMATION,
    APPROXIMATIONS,
    BLUE,
    GREY,
    GUIDE,
    INK,
    RED,
    TRUTH,
    Picture,
    legend,
    panels,
)

__all__ = ["contours", "forecast", "jacobian", "outliers", "readings"]

TEMPERATURES = np.linspace(28, 85, 58)


def _read(x: ArrayLike) -> Array:
    x = finite_array("x", x, 1)
    if len(np.unique(x)) < 2:
        raise ValueError("x has no spread to draw. Pass at least two different readings.")
    return x


def _bins(x: Array) -> list[float]:
    """About 30 of them. If the readings are whole numbers, each bin has room for equally many."""
    if np.any(x != x.round()):
        return list(np.linspace(x.min(), x.max(), 31))
    width = np.ceil(np.ptp(x) / 30)
    return list(np.arange(x.min(), x.max() + width + 0.5, width) - 0.5)


def _around(x: Array) -> Array:
    """A grid that reaches a little beyond the readings."""
    margin = np.ptp(x) / 5
    return np.linspace(x.min() - margin, x.max() + margin, 600)


def readings(x: ArrayLike) -> Picture:
    """A histogram of the readings, under the normal density with their mean and sd."""
    x = _read(x)
    grid = _around(x)
    figure, [ax] = panels(width=7, height=3.2)
    ax.hist(x, _bins(x), density=True, color=GREY, alpha=0.6, label="readings")
    ax.plot(grid, np.exp(log_normal(grid, x.mean(), x.std())), label="best normal", color=INK)
    ax.set(xlabel="reading", ylabel="density")
    legend(figure)
    figure.description = (
        f"A histogram of {len(x)} readings, under the best normal, which has mean "
        f"{words.about(x.mean())} and sd {words.about(x.std())}. "
        f"{words.histogram(*np.histogram(x, _bins(x)))}."
    )
    return figure


def jacobian() -> Picture:
    """Draws of log σ from the prior, under its density with the Jacobian and without."""
    u = np.linspace(-5, 5, 300)
    draws = np.log(np.random.default_rng(0).exponential(student_t.MEAN_OF_SIGMA, 50_000))
    figure, [ax] = panels(width=7, height=3.2)
    ax.hist(draws, list(u[::5]), density=True, color=GREY, alpha=0.4, label="logs of draws of σ")
    ax.plot(u, np.exp(student_t.log_prior(u)), label="with the Jacobian", **TRUTH)
    ax.plot(u, np.exp(student_t.log_prior(u) - u), label="without it", **APPROXIMATION)
    ax.set(xlabel="u = log σ", ylabel="density")
    legend(figure)
    figure.description = (
        "A histogram of the logs of draws of σ, with a peak a little above 2 and a long tail to "
        "the left. The density with the Jacobian follows it closely. The curve without it has no "
        "peak: it is level on the left, and falls to zero on the right."
    )
    return figure


def contours(truth: Posterior, result: GaussianFit) -> Picture:
    """The regions that hold 50%, 90% and 99% of the exact posterior, and of a fit.

    That takes a grid over two unknowns. For any other `truth`, such as `hmc`'s, each unknown is
    drawn by itself.
    """
    if not isinstance(truth, two_unknowns.Plane):
        return overview(result, truth)
    figure, [ax] = panels(height=4.2)
    points = np.stack(np.meshgrid(*truth.grid, indexing="ij"), axis=-1)
    layers = {
        "exact posterior": (truth.mass, TRUTH),
        "q": (np.exp(result.q.log_density(points)), APPROXIMATION),
    }
    for label, (mass, style) in layers.items():
        ordered = np.sort(mass, axis=None)
        levels = np.interp([0.01, 0.1, 0.5], ordered.cumsum() / ordered.sum(), ordered)
        look = {"colors": style["color"], "linestyles": style["linestyle"]}
        ax.contour(*truth.grid, mass.T, levels, **look)
        ax.plot([], [], label=label, **style)
    xlim, ylim = result.q.mean[:, None] + np.outer(result.q.sd, [-4.5, 4.5])
    ax.set(xlim=xlim, ylim=ylim, xlabel=truth.names[0], ylabel=truth.names[1])
    ax.set_title("Regions that hold 50%, 90% and 99%")
    legend(figure)
    ranges = [
        f"{name}, {words.span(truth.marginal(name).ppf([0.01, 0.99]))} exactly"
        f" and {words.span(result.marginal(fitted).ppf([0.01, 0.99]))} under q"
        for name, fitted in zip(truth.names, result.names, strict=True)
    ]
    figure.description = (
        "Contours that hold 50%, 90% and 99% of the exact posterior over "
        f"{words.listed(truth.names)}, and the three ellipses that hold as much of q. The middle "
        f"98% is, for {words.clauses(ranges)}."
    )
    return figure


class Outliers:
    """The fitted Student t over the readings, beside the posterior of μ under both models.

    The frame is made to hold each of the `extremes`, which are arguments of `show`.
    """

    def __init__(self, x: ArrayLike, extremes: Sequence[tuple[float, float]]) -> None:
        x = _read(x)
        self.others = np.sort(x)[1:]
        self.grid = _around(np.append(x, [worst for worst, _ in extremes]))
        self.figure, [data, posterior] = panels(2, height=3.7)
        data.hist(self.others, _bins(x), density=True, color=GREY, alpha=0.4)
        [self.reading] = data.plot([], [], "^", color=INK, clip_on=False, label="worst reading")
        [self.curve] = data.plot([], [], color=INK, linewidth=1.2, label="t density at q's mean")
        data.set(xlabel="reading", ylabel="density")
        [self.truth] = posterior.plot([], [], label="t model, exact", **TRUTH)
        [self.q] = posterior.plot([], [], label="t model, q", **APPROXIMATION)
        [self.normal] = posterior.plot([], [], label="normal model", **APPROXIMATIONS[1])
        posterior.set(xlabel="μ", ylabel="posterior density")
        legend(self.figure, columns=5)
        self.moving = [self.reading, self.curve, self.truth, self.q, self.normal]
        for extreme in extremes:
            self.caption = self.show(*extreme)
            for ax in (data, posterior):
                ax.update_datalim(np.vstack([line.get_xydata() for line in ax.lines]))
        for ax in (data, posterior):
            ax.autoscale_view()
            ax.set(xlim=ax.get_xlim(), ylim=(0, ax.get_ylim()[1]))
        self.figure.description = (
            "On the left, the fitted Student t density lies over a histogram of the readings, "
            "with the worst reading marked. On the right are three posteriors of μ: the t model's "
            "exact one, its q, and the normal model's."
        )

    def show(self, worst: float, nu: float) -> str:
        x = np.append(self.others, worst)
        log_density = partial(student_t.log_density, x=x, nu=nu)
        result = fit(log_density, 2, names=["mu", "u"])
        mu, u = result.q.mean
        robust, plain = result.marginal("mu"), normal.exact(x).marginal("mu")
        truth = two_unknowns.exact(log_density, around=result).marginal("mu")
        self.reading.set_data([worst], [0])
        density = np.exp(student_t.log_likelihood(self.grid, mu, np.exp(u), nu))
        self.curve.set_data(self.grid, density)
        for line, marginal in [(self.truth, truth), (self.q, robust), (self.normal, plain)]:
            low, high = marginal.ppf([0.0002, 0.9998])
            mus = np.linspace(low, high, 150)
            line.set_data(mus, marginal.pdf(mus))
        return (
            f"t model: μ = {mu:.2f} ± {robust.std():.2f}  ·  "
            f"normal model: μ = {plain.mean():.2f} ± {plain.std():.2f}"
        )


def outliers(x: ArrayLike) -> Picture:
    """A Student t and a normal model, each fitted to the readings. The lowest is marked."""
    setting = (_read(x).min(), student_t.NU)
    scene = Outliers(x, [setting])
    scene.figure.description += (
        f" The worst reading is {setting[0]:g}; {words.spoken(scene.caption)}."
    )
    return scene.figure


def forecast(truth: Posterior, result: Posterior, temperature: Array, x: Array) -> Picture:
    """The chance of distress in one ring against temperature, and its posterior at 31 °F."""
    temperature, x = aligned({"temperature": temperature, "x": x})
    figure, [curve, launch] = panels(2, height=3.7)
    medians = []
    for label, posterior, style, colour in [
        ("exact posterior", truth, TRUTH, BLUE),
        ("q", result, APPROXIMATION, RED),
    ]:
        z = posterior.sample(40_000)
        low, middle, high = np.quantile(o_rings.probability(z, TEMPERATURES), [0.05, 0.5, 0.95], 0)
        medians.append(f"“{label}” goes from {middle[0]:.2f} to {middle[-1]:.2f}")
        curve.plot(TEMPERATURES, middle, label=label, **style)
        curve.fill_between(TEMPERATURES, low, high, color=colour, alpha=0.13, linewidth=0)
        heights, edges = np.histogram(o_rings.probability(z, 31), 25, (0, 1), density=True)
        launch.stairs(heights, edges, baseline=None, **style)
    curve.plot(temperature, x / o_rings.RINGS, "o", color=INK, alpha=0.5, label="earlier flights")
    curve.axvline(31, label="31 °F", **GUIDE)
    curve.set(xlabel="temperature, in °F", ylabel="θ: median and 90% band")
    launch.set(xlabel="θ at 31 °F", ylabel="posterior density", ylim=(0, None))
    legend(figure)
    figure.description = (
        "On the left is the chance of distress against temperature, as a median in a 90% band, "
        f"with dots for the earlier flights, of which the coldest was at {np.min(temperature):g} "
        f"°F. Over {words.span(TEMPERATURES)} °F, the median of {words.listed(medians)}. On the "
        "right are both posteriors of that chance at 31 °F, as histograms."
    )
    return figure
