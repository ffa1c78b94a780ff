"""Figures for checking whether a fit is accurate."""

from collections.abc import Mapping

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.posterior import Posterior
from vi_helpers.plots import words
from vi_helpers.plots.gaussians import rings
from vi_helpers.plots.style import APPROXIMATION, BLUE, GREY, RED, TRUTH, Picture, legend, panels

__all__ = ["funnels", "intervals", "priors"]


class Intervals:
    """A stack of intervals, one for each study, and the true value that they should contain."""

    def __init__(self, ax: Axes, truth: float) -> None:
        self.truth = truth
        ax.axvline(truth, label="the truth", **TRUTH)
        [self.hits] = ax.plot([], [], color=GREY, linewidth=0.8, label="interval that covers it")
        [self.misses] = ax.plot([], [], color=RED, linewidth=1.7, label="interval that misses")
        self.lines: list[Line2D] = [self.hits, self.misses]

    def show(self, ends: Array) -> float:
        """Draws the intervals, of shape (studies, 2), and returns the fraction that cover."""
        covers = (ends[:, 0] <= self.truth) & (self.truth <= ends[:, 1])
        broken = np.column_stack([ends, np.full(len(ends), np.nan)])
        for line, chosen in [(self.hits, covers), (self.misses, ~covers)]:
            line.set_data(broken[chosen].ravel(), np.flatnonzero(chosen).repeat(3) + 1)
        return float(covers.mean())


def intervals(studies: Mapping[str, ArrayLike], truth: float, *, name: str = "σ") -> Picture:
    """A panel for each labelled method, from its intervals' ends, of shape (studies, 2)."""
    figure, axes = panels(len(studies), height=4.2)
    stacks = [np.asarray(ends, dtype=float) for ends in studies.values()]
    reach = 1.05 * max(np.abs(ends - truth).max() for ends in stacks)
    results = []
    for ax, label, ends in zip(axes, studies, stacks, strict=True):
        covered = Intervals(ax, truth).show(ends)
        below, above = np.sum(ends[:, 1] < truth), np.sum(ends[:, 0] > truth)
        results.append(f"“{label}”: {covered:.0%} cover, with {below} below it and {above} above")
        ax.set(xlim=(truth - reach, truth + reach), ylim=(0, len(ends) + 1), xlabel=name)
        ax.set_title(f"{label}\n{covered:.0%} cover", fontsize="medium")
    axes[0].set_ylabel("simulated data set")
    legend(figure)
    figure.description = (
        f"Stacks of intervals for {words.plain(name)}, one for each simulated data set, across a "
        f"line at the truth, {truth:g}. {words.clauses(results)}."
    )
    return figure


def coverage(bias: float, ratio: Array | float) -> Array:
    """P(|e + bias| ≤ 1.96 ratio), where e ~ N(0, 1) is the error of an unbiased estimate."""
    return scipy.special.ndtr(1.96 * ratio - bias) - scipy.special.ndtr(-1.96 * ratio - bias)


class Coverage:
    """Sixty intervals with a given bias and width, beside how often such intervals cover."""

    def __init__(self) -> None:
        self.figure, [stack, curve] = panels(2, height=3.9)
        self.errors = np.random.default_rng(0).standard_normal(60)
        self.ratios, self.stack = np.linspace(0, 2, 100), Intervals(stack, 0)
        stack.set(xlim=(-7, 10), ylim=(0, 61), ylabel="simulated data set")
        stack.set_xlabel("distance from the truth, in exact sds")
        curve.axhline(95, color=GREY, linestyle=":", label="95%")
        [self.curve] = curve.plot([], [], label="at this bias", **APPROXIMATION)
        [self.marker] = curve.plot([], [], "o", color=RED)
        curve.set(xlim=(0, 2.05), ylim=(-3, 103), ylabel="coverage in the long run, %")
        curve.set_xlabel("r, the reported sd divided by the exact sd")
        legend(self.figure, columns=5)
        self.moving = [*self.stack.lines, self.curve, self.marker]
        self.figure.description = (
            "On the left are 60 intervals, stacked across a line at the truth, and those that "
            "miss it are marked. On the right, their coverage in the long run is a curve that "
            "rises with their width, with a dot at this width and a line at 95%."
        )

    def show(self, bias: float, ratio: float) -> str:
        covered = self.stack.show(self.errors[:, None] + bias + 1.96 * ratio * np.array([-1, 1]))
        self.curve.set_data(self.ratios, 100 * coverage(bias, self.ratios))
        self.marker.set_data([ratio], [100 * coverage(bias, ratio)])
        return f"{covered:.0%} of these 60 cover  ·  {coverage(bias, ratio):.1%} in the long run"


def funnels(exact: Array, centred: Gaussian, non_centred: Gaussian) -> Picture:
    """Exact draws of the eight schools' (μ, log σ, z₁, ...), under a q in each parameterisation."""
    figure, [left, right] = panels(2, height=4.0)
    mu, u, z = exact[:, :3].T
    views = [
        (left, "Centred", "$z_1 - μ$", 25, z - mu, centred, [-1, 0, 1]),
        (
            right,
            "Non-centred",
            "$ε_1 = (z_1 - μ)/σ$",
            4,
            (z - mu) / np.exp(u),
            non_centred,
            [0, 0, 1],
        ),
    ]
    ranges = []
    for ax, title, label, reach, across, q, weights in views:
        shown = np.array([weights, [0, 1, 0]]) @ np.eye(3, q.dim)
        ax.plot(across, u, ".", color=BLUE, markersize=2.5, alpha=0.4, label="exact draws")
        marginal = Gaussian(shown @ q.mean, shown @ q.cov @ shown.T)
        ranges.append(words.span(marginal.mean[1] + marginal.sd[1] * np.array([-2, 2])))
        ax.plot(*rings(marginal), label="q, at 1 and 2 sd", **APPROXIMATION)
        ax.set(title=title, xlabel=label, ylabel="log σ", xlim=(-reach, reach), ylim=(-4, 3.5))
    legend(figure)
    figure.description = (
        "Exact draws of the eight schools, with log σ upwards: centred, they form a funnel with a "
        "long narrow end, and non-centred, a rounded cloud. 95% of them have log σ from "
        f"{words.span(np.quantile(u, [0.025, 0.975]))}. The outer ellipse of q spans {ranges[0]} "
        f"when centred, and {ranges[1]} when non-centred."
    )
    return figure


def priors(posteriors: Mapping[str, Mapping[str, Posterior]]) -> Picture:
    """A panel for each data set, with the posterior of σ under up to four labelled priors."""
    figure, axes = panels(len(posteriors), height=3.5)
    results = []
    for ax, (title, fits) in zip(axes, posteriors.items(), strict=True):
        curves = {label: fit.marginal("sigma") for label, fit in fits.items()}
        ends = [curve.ppf([0.0002, 0.9998]) for curve in curves.values()]
        grid = np.linspace(np.min(ends), np.max(ends), 400)
        for (label, curve), dashes in zip(curves.items(), [":", "-", "--", "-."], strict=False):
            ax.plot(grid, curve.pdf(grid), dashes, label=label, color=BLUE, linewidth=1.8)
        tops = [
            f"{grid[each.pdf(grid).argmax()]:.2f} with {label}" for label, each in curves.items()
        ]
        results.append(f"for “{title}” at {words.listed(tops)}")
        ax.set(title=title, xlabel="σ", ylabel="exact posterior density", ylim=(0, None))
    legend(figure)
    figure.description = (
        "The exact posterior density of σ under each prior, with a panel for each data set. The "
        f"curves peak {words.clauses(results)}."
    )
    return figure
