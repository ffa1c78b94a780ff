"""Figures for noisy steps that stop early, stay noisy, converge or diverge."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array
from vi_helpers.inference.robbins_monro import Schedule, blend, tail_average
from vi_helpers.models import one_patient
from vi_helpers.plots import words
from vi_helpers.plots.frame import Arrowheads, count_beyond
from vi_helpers.plots.patient import landscape
from vi_helpers.plots.style import APPROXIMATIONS, GUIDE, INK, RED, TRUTH, Picture, legend, panels

__all__ = ["averaging", "four_fates", "on_the_elbo", "running_mean"]

START, STEPS = 4.0, 300
FATES = {
    "Stops early: ρ = 1/(t + 1)²": Schedule(first=0.25, power=2, delay=2),
    "Stays noisy: ρ = 0.5": Schedule(first=0.5, power=0),
    "Converges: ρ = 0.5 $t^{-0.7}$": Schedule(first=0.5, power=0.7),
    "Diverges at first: ρ = 20 $t^{-0.7}$": Schedule(first=20, power=0.7),
}


def runs(schedule: Schedule, shape: tuple[int, int], slope: float = 1, noise: float = 1) -> Array:
    """Steps along −slope·φ + noise, whose root is 0. `shape` is (steps, runs)."""
    path = [np.full(shape[1], START)]
    for t, error in enumerate(noise * np.random.default_rng(0).standard_normal(shape), start=1):
        path.append(blend(path[-1], error / slope, slope * schedule(t)))
    return np.array(path)


def _frame(ax: Axes) -> None:
    ax.axhline(0, label="root", **TRUTH)
    ax.set(xlim=(0, STEPS), ylim=(-3, 5), xlabel="step t", ylabel="φ")


def running_mean(draws: ArrayLike, truth: float) -> Picture:
    """The mean of the first t draws, beside the mean of all the data."""
    draws = finite_array("draws", draws, 1)
    t = np.arange(1, len(draws) + 1)
    figure, [ax] = panels(width=7, height=3.2)
    ax.axhline(truth, label="mean of all the data", **TRUTH)
    ax.semilogx(t, np.cumsum(draws) / t, label="running mean", **APPROXIMATIONS[0])
    ax.set(xlabel="draws so far, t", ylabel="estimate of the mean")
    legend(figure)
    figure.description = (
        f"The running mean of {len(draws):,} draws against their number, on a log scale, beside a "
        f"level line at the mean of all the data, {truth:.2f}. It starts at {draws[0]:g}, and ends "
        f"at {draws.mean():.2f}."
    )
    return figure


def four_fates() -> Picture:
    """One problem and one sequence of noise, under four schedules."""
    figure, axes = panels(2, rows=2, height=4)
    for ax, (title, schedule) in zip(axes, FATES.items(), strict=True):
        _frame(ax)
        ax.plot(runs(schedule, (STEPS, 1)), color=RED, linewidth=1, label="iterates")
        ax.set_title(title, fontsize=11)
    axes[-1].set_yscale("symlog", linthresh=10, linscale=2)
    axes[-1].set(ylim=(-1e13, 1e13), yticks=[-1e10, 0, 1e10], ylabel="φ, log scale")
    axes[-1].minorticks_off()
    for ax in axes[:2]:
        ax.set_xlabel("")
    legend(figure)
    figure.description = (
        f"Four runs of {STEPS} noisy steps from 4 towards a root at 0. Steps that shrink too fast "
        "stop near 2, and constant steps move randomly around the root. Steps that shrink slowly "
        "converge. With the same steps made far too long, the error first grows past ten billion, "
        "and then falls to zero."
    )
    return figure


class Steps:
    """One run and the average of its last half, beside their distances from the root."""

    # Steps that are too long change the error's sign, and a line through them all is a solid
    # block. So the iterates are dots, and the average is drawn only at every fourth step.
    EVERY, SOME = np.arange(STEPS + 1), np.arange(0, STEPS + 1, 4)

    def __init__(self) -> None:
        self.figure, [near, far] = panels(2, height=3.4)
        _frame(near)
        near.set(ylim=(-5, 5))
        far.set(xlim=(0, STEPS), ylim=(1e-4, 1e4), yscale="log", xlabel="step t")
        far.set(ylabel="distance from the root")
        far.minorticks_off()
        self.lines = []
        for ax in (near, far):
            self.lines += ax.plot([], [], ".", color=RED, markersize=3, label="iterates")
            self.lines += ax.plot([], [], "--", color=INK, label="average of the last half")
        legend(self.figure)
        self.arrowheads = Arrowheads(*self.lines)
        self.moving = self.lines + self.arrowheads.artists
        self.figure.description = (
            f"On the left, a run's {STEPS} iterates are dots, and the average of their last half "
            "is a line, against a root at 0. On the right are the distances of both from the "
            "root, on a log scale."
        )

    def show(self, first: float, power: float, slope: float, noise: float) -> str:
        path = runs(Schedule(first=first, power=power), (STEPS, 1), slope, noise)[:, 0]
        averages = np.array([tail_average(path[: t + 1]) for t in self.SOME])
        times = [self.EVERY, self.SOME] * 2
        heights = [path, averages, abs(path), abs(averages)]
        for line, t, height in zip(self.lines, times, heights, strict=True):
            line.set_data(t, np.clip(height, -1e6, 1e6))
        self.arrowheads.place()
        hidden = count_beyond(self.lines[0])
        outside = f"  ·  iterates beyond the left frame: {hidden}" if hidden else ""
        steps = "Σρ = ∞" if power <= 1 else "Σρ is finite"
        squares = "Σρ² is finite" if power > 0.5 else "Σρ² = ∞"
        errors = f"last iterate {abs(path[-1]):.2g}, average {abs(averages[-1]):.2g}"
        return f"{steps}  ·  {squares}  ·  distance from the root: {errors}{outside}"


def averaging() -> Picture:
    """The root mean square error of 200 runs, with and without averaging, at two slopes."""
    shape = (10_000, 200)
    t = np.unique(np.geomspace(1, shape[0], 60).astype(int))
    figure, axes = panels(2, height=3.8)
    for ax, slope in zip(axes, (1, 0.2), strict=True):
        short, long = runs(Schedule(power=1), shape, slope), runs(Schedule(), shape, slope)
        errors = {
            "ρ = 1/t": short[t],
            "ρ = $t^{-0.6}$": long[t],
            "ρ = $t^{-0.6}$, averaged": [tail_average(long[: each + 1]) for each in t],
        }
        for (label, error), style in zip(errors.items(), APPROXIMATIONS, strict=False):
            ax.loglog(t, np.sqrt(np.mean(np.square(error), axis=1)), label=label, **style)
        ax.loglog(t, 1 / (slope * np.sqrt(t)), label="σ/(a√t)", **GUIDE)
        ax.set(xlabel="step t", ylabel="root mean square error", ylim=(0.007, 6))
        ax.set_title(f"Slope a = {slope}")
    legend(figure)
    figure.description = (
        "The error of three schedules over 10,000 steps, on log scales, beside the line σ/(a√t). "
        "At slope 1, steps of 1/t follow that line, but at the smaller slope they fall far more "
        "slowly than the others. Longer steps end above the line in both panels, and averaging "
        "them brings them close to it."
    )
    return figure


def on_the_elbo(paths: Mapping[str, ArrayLike]) -> Picture:
    """A panel for each labelled path of (m, log s), over the contours of the patient's ELBO."""
    figure, axes = panels(len(paths), height=3.5)
    results = []
    for ax, (title, path) in zip(axes, paths.items(), strict=True):
        path = finite_array("path", path, 2)
        results.append(f"“{title}” goes from {words.point(path[0])} to {words.point(path[-1])}")
        landscape(ax)
        ax.plot(*path.T, ".-", color=RED, linewidth=0.7, markersize=3, label="iterates")
        ax.plot(*path[0], "o", color=INK, label="start")
        ax.set_title(title)
    legend(figure)
    m, s = one_patient.best_q()
    figure.description = (
        "Paths of noisy steps over the contours of the ELBO, in m and log s, with a star at the "
        f"best q, {words.point([m, np.log(s)])}. {words.clauses(results)}."
    )
    return figure
