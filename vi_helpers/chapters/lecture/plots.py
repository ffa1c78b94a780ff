"""The figures of the lecture that no notebook has."""

import warnings
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyBboxPatch

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.gradients import score_gradient
from vi_helpers.inference.reporting import FitWarning
from vi_helpers.inference.robbins_monro import Schedule, stochastic_ascent
from vi_helpers.models.one_patient import GRID, MU, SIGMA
from vi_helpers.plots.style import BLUE, GREY, INK, RED, TRUTH, Picture, legend, panels

__all__ = ["graphs", "runaway", "search"]

Place = tuple[float, float]
RADIUS = 0.36


def _node(ax: Axes, place: Place, name: str, observed: bool = False) -> None:
    ax.add_patch(Circle(place, RADIUS, facecolor="#cccccc" if observed else "white", edgecolor=INK))
    ax.text(*place, name, ha="center", va="center", fontsize=18)


def _arrow(ax: Axes, start: Place, end: Place) -> None:
    rim = RADIUS * np.subtract(end, start) / np.hypot(*np.subtract(end, start))
    ax.annotate("", tuple(end - rim), tuple(start + rim), arrowprops={"arrowstyle": "-|>"})


def graphs() -> Picture:
    """Both graphical models. Observed variables are shaded."""
    figure, axes = panels(2, height=2.9)
    models = {"Normal": ["$x_i$"], "Poisson-lognormal": ["$z_i$", "$x_i$"]}
    for ax, (title, chain) in zip(axes, models.items(), strict=True):
        places = [(1.6 + 1.4 * j, 0.0) for j in range(len(chain))]
        for place, name in [((0.0, 0.7), "$\\mu$"), ((0.0, -0.7), "$\\sigma$")]:
            _node(ax, place, name)
            _arrow(ax, place, places[0])
        for place, name in zip(places, chain, strict=True):
            _node(ax, place, name, observed=name == "$x_i$")
        for start, end in pairwise(places):
            _arrow(ax, start, end)
        right = places[-1][0] + 0.7
        ax.add_patch(FancyBboxPatch((1, -0.9), right - 1, 1.5, "round,pad=0.08", fill=False))
        ax.text(right, -0.85, "i = 1, …, n", ha="right", fontsize=13)
        ax.set(xlim=(right / 2 - 2.4, right / 2 + 2), ylim=(-1.15, 1.15), aspect="equal")
        ax.set_title(title, fontsize=15)
        ax.set_axis_off()
    figure.description = (
        "Two graphical models. In the normal model, μ and σ point to each observed "
        "xᵢ. In the Poisson-lognormal model, they point to each latent zᵢ, which points to its "
        "observed xᵢ."
    )
    return figure


def search() -> Picture:
    """A sketch: the family of q as a region, the posterior outside it, and the way towards it."""
    figure, [ax] = panels(width=9, height=3.2)
    angle = np.linspace(0, 2 * np.pi, 200)
    ax.fill(3 * np.cos(angle), 1.3 * np.sin(angle), color=RED, alpha=0.08)
    along = 1 - 0.72 ** np.append(np.arange(11), np.inf)
    ax.plot(5 * along - 2, 0.55 * (1 - along) * np.sin(7 * along - 1.5), "o--", color=RED)
    ax.plot([3, 4.8], [0, 0], ":", color=GREY, linewidth=2)
    ax.plot(4.8, 0, "*", color=BLUE, markersize=20)
    labels = [
        (0, 0.75, "the family: every $q(z \\mid \\phi)$", RED),
        (-1.75, -0.85, "initial $q$", RED),
        (2.5, -0.35, "best $q$", RED),
        (3.9, 0.15, "KL", GREY),
        (4.8, -0.45, "posterior", BLUE),
    ]
    for x, y, text, colour in labels:
        ax.text(x, y, text, color=colour, ha="center", fontsize=15)
    ax.set(xlim=(-3.1, 5.6), aspect="equal")
    ax.set_axis_off()
    figure.description = (
        "A sketch in which the family of every q is an oval, and the posterior is a star outside "
        "it. A path leads from the initial q to the best q, at the edge nearest the star. The gap "
        "that is left is the KL."
    )
    return figure


def runaway() -> Picture:
    """Ten runs of score-function ascent, with learning rate 1/t, for a patient with 100 visits."""

    def log_joint(z: Array) -> Array:
        return 100 * z[:, 0] - np.exp(z[:, 0]) + log_normal(z[:, 0], MU, SIGMA)

    figure, [ax] = panels(width=8, height=3.2)
    ax.axhline(GRID[log_joint(GRID[:, None]).argmax()], label="posterior mode", **TRUTH)
    for seed in range(10):
        with warnings.catch_warnings(action="ignore", category=FitWarning):
            run = stochastic_ascent(
                lambda phi, rng: score_gradient(log_joint, phi, rng=rng),
                start=[MU, np.log(SIGMA)],
                schedule=Schedule(power=1),
                n_steps=20,
                rng=seed,
            )
        size = np.abs(run.path[:, 0])
        ax.semilogy(size, ".--", color=RED, linewidth=1, label="one run")
        if len(size) <= 20:
            ax.plot(len(size) - 1, size[-1], "x", color=INK, label="its next step overflows")
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.set(xlabel="step t", ylabel="size of q's mean, |m|")
    legend(figure)
    figure.description = (
        "The size of q's mean in ten runs, step by step, on a log scale. Every run starts near "
        "the line of the posterior mode. By the second step each is dozens of powers of ten above "
        "it or more, and its next step overflows."
    )
    return figure
