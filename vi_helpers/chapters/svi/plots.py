"""Figures for stochastic variational inference on the Poisson-lognormal model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from vi_helpers.chapters.svi import switches
from vi_helpers.inference.arrays import Array, positive_number
from vi_helpers.inference.robbins_monro import Schedule, tail_average
from vi_helpers.models.poisson_lognormal import exact
from vi_helpers.plots import words
from vi_helpers.plots.frame import Arrowheads
from vi_helpers.plots.style import APPROXIMATIONS, BLUE, GUIDE, RED, TRUTH, Picture, legend, panels

__all__ = ["race", "switched_off"]

STEPS = 200
LOW, HIGH = -0.25, 0.9  # the frame, in μ


class Track:
    """q(μ) from step to step, over the exact posterior's mean and 95% interval."""

    def __init__(self, ax: Axes, counts: Array) -> None:
        self.counts, self.truth = counts, exact(counts).marginal("mu")
        ax.axhspan(*self.truth.ppf([0.025, 0.975]), color=BLUE, alpha=0.2, linewidth=0)
        ax.axhline(self.truth.mean(), label="exact mean and 95% interval", **TRUTH)
        self.band = Polygon(np.zeros((1, 2)), color=RED, alpha=0.2, linewidth=0)
        ax.add_patch(self.band)
        [self.line] = ax.plot([], [], "--", color=RED, linewidth=1.2, label="the same for q(μ)")
        ax.set(xlim=(0, STEPS), ylim=(LOW, HIGH), xlabel="step", ylabel="μ")

    def run(self, **options: Any) -> tuple[Array, Array]:
        mean, sd = switches.path(self.counts, n_steps=STEPS, **options)
        steps = np.arange(STEPS + 1)
        low, high = (np.column_stack([steps, mean + z * sd]) for z in (-1.96, 1.96))
        self.line.set_data(steps, mean)
        self.band.set_xy(np.concatenate([low, high[::-1]]))
        return mean, sd


def switched_off(counts: Array, batch_size: int = 100) -> Picture:
    """SVI, and SVI without each of three of its parts, all on the same batches."""
    variants: dict[str, dict[str, Any]] = {
        "SVI": {},
        "without the factor n/B": {"rescale": False},
        "without shrinking steps": {"schedule": Schedule(power=0)},
        "without the natural gradient": {"natural": False},
    }
    figure, axes = panels(2, rows=2, height=5.6)
    results = []
    for ax, (title, change) in zip(axes, variants.items(), strict=True):
        track = Track(ax, counts)
        mean, sd = track.run(**{"batch_size": batch_size, "schedule": Schedule(), **change})
        late, width = (
            words.span(mean[STEPS // 2 :].round(3)),
            words.about(sd[-1] / track.truth.std()),
        )
        results.append(f"{title}, {late} and {width} times")
        ax.set_title(title)
    legend(figure)
    figure.description = (
        f"Four runs of q(μ) over {STEPS} steps, each as a line in its 95% band, against the exact "
        f"posterior's band around {track.truth.mean():.2f}. The line's range in the last half, and "
        f"its band's width against the exact one, are: {words.clauses(results)}."
    )
    return figure


class Steps:
    """One run of SVI, whose batch size, schedule and parts can be changed."""

    def __init__(self, counts: Array) -> None:
        self.figure, [ax] = panels(width=8)
        self.track = Track(ax, counts)
        self.arrowheads = Arrowheads(self.track.line)
        self.moving = [self.track.band, self.track.line, *self.arrowheads.artists]
        legend(self.figure)
        self.figure.description = (
            f"The mean of q(μ) over {STEPS} steps of SVI, as a line in its 95% band. Behind it are "
            "the exact posterior's mean and 95% interval, as a level band."
        )

    def show(self, batch_size: int, power: float, rescale: bool, natural: bool) -> str:
        mean, sd = self.track.run(
            batch_size=batch_size, schedule=Schedule(power=power), rescale=rescale, natural=natural
        )
        self.arrowheads.place()
        truth = self.track.truth
        errors = (mean - truth.mean()) / truth.std()
        typical, average = np.sqrt(tail_average(errors**2)), abs(tail_average(errors))
        hidden = np.sum((mean - 1.96 * sd < LOW) | (mean + 1.96 * sd > HIGH))
        outside = f"  ·  its band leaves the frame at {hidden} of the steps" if hidden else ""
        return (
            f"Late errors, in posterior sds: a typical step {typical:.1f}, average {average:.1f}"
            f"  ·  q is {sd[-1] / truth.std():.2f} times as wide as the posterior{outside}"
        )


def race(
    errors: Mapping[str, Array], seconds: float | None = None, *, passes: float | None = None
) -> Picture:
    """Each method's error after each of its steps, which are spread evenly over the same budget.

    That is a number of `passes` over the data, or else of `seconds`, which vary with the machine.
    """
    if passes is not None and seconds is None:
        budget, unit = positive_number("passes", passes), "work done, in passes over the data"
    elif seconds is not None and passes is None:
        budget, unit = seconds, "seconds, roughly"
    else:
        raise ValueError("Pass the budget of each method either as passes or as seconds.")
    figure, [ax] = panels(width=7)
    for (label, error), style in zip(errors.items(), APPROXIMATIONS, strict=False):
        spent = np.linspace(0, budget, len(error))
        ax.semilogy(spent, error, drawstyle="steps-post", label=label, **style)
    ax.axhline(0.01, **GUIDE)
    ax.set(xlabel=unit, ylabel="largest error in any parameter", xlim=(0, None))
    legend(figure)
    results = [
        f"“{label}” goes from {words.about(error[0])} to {words.about(error[-1])}"
        for label, error in zip(errors, map(np.asarray, errors.values()), strict=True)
    ]
    figure.description = (
        f"Each method's largest error, on a log scale, against the {unit}, up to {budget:g}. "
        f"{words.clauses(results)}."
    )
    return figure
