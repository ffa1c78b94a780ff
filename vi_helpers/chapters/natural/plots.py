"""Figures for the natural gradient: what a step does to q, and where steps lead."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.gaussian import Gaussian, kl, log_normal
from vi_helpers.inference.natural import fisher
from vi_helpers.models import one_patient, patient_gradient
from vi_helpers.plots import words
from vi_helpers.plots.frame import Arrowheads, count_beyond
from vi_helpers.plots.patient import landscape
from vi_helpers.plots.style import APPROXIMATIONS, GREY, INK, RED, Picture, legend, panels

__all__ = ["equal_steps", "paths", "rulers", "seeds"]

COORDINATES = {
    "log_sd": "(m, log s)",
    "sd": "(m, s)",
    "var": "(m, s²)",
    "natural": "(m/s², −1/(2s²))",
}
START = (-1.5, 0.3)  # m and s


def equal_steps() -> Picture:
    """A wide q and a narrow one, each with its mean moved by 1."""
    figure, axes = panels(2, height=3.2)
    for ax, s in zip(axes, (5, 0.2), strict=True):
        z = np.linspace(-3.5 * s, 1 + 3.5 * s, 400)
        for m, label, style in zip((0, 1), ("before", "after"), APPROXIMATIONS, strict=False):
            ax.plot(z, np.exp(log_normal(z, m, s)), label=f"{label}: m = {m}", **style)
        gap = kl(Gaussian([0], [[s**2]]), Gaussian([1], [[s**2]]))
        ax.set(xlabel="z", ylabel="density", ylim=(0, None), title=f"s = {s}:  KL = {gap:.3g}")
    legend(figure)
    figure.description = (
        "Two normal densities, each before and after its mean moves by 1. The wide pair almost "
        "coincide, and the narrow pair hardly overlap. The panels have the titles "
        f"{words.listed(ax.get_title() for ax in axes)}."
    )
    return figure


def rulers() -> Picture:
    """Around several q, the steps of one Euclidean length, and the steps of one KL."""
    figure, [flat, curved] = panels(2, height=3.3)
    angles = np.linspace(0, 2 * np.pi, 80)
    unit = np.array([np.cos(angles), np.sin(angles)])
    for centre in [(m, s) for m in (-1.5, 0, 1.5) for s in (0.3, 0.8, 1.4, 2.2)]:
        radii = np.sqrt(2 * 0.02 / np.diag(fisher(centre, coordinates="sd")))
        for ax, ring in [(flat, 0.2 * unit), (curved, radii[:, None] * unit)]:
            ax.plot(*(np.c_[list(centre)] + ring), color=INK, linewidth=1)
            ax.plot(*centre, ".", color=RED, markersize=3)
    for ax, title in [(flat, "Steps of length 0.2"), (curved, "Steps with ½ δᵀFδ = 0.02")]:
        ax.set(xlim=(-2.2, 2.2), ylim=(0, 2.7), xlabel="m", ylabel="s", aspect="equal", title=title)
    figure.description = (
        "Rings around twelve points in the plane of m and s. On the left, the steps of one length "
        "make equal circles everywhere. On the right, the steps of one KL make ellipses that are "
        "wider than tall, tiny at small s and large at large s, and the same at every m."
    )
    return figure


def paths() -> Picture:
    """Short steps up the patient's ELBO in four sets of coordinates, all drawn in one."""
    figure, axes = panels(2, height=3.7)
    for ax, natural in zip(axes, (False, True), strict=True):
        landscape(ax)
        for (name, label), style in zip(COORDINATES.items(), APPROXIMATIONS, strict=True):
            m, s = patient_gradient.gradient_ascent(
                START, name, natural=natural, rho=0.01, n_steps=800
            ).T
            ax.plot(m, np.log(s), label=f"steps in {label}", **style)
        ax.plot(START[0], np.log(START[1]), "o", color=INK, label="start")
        ax.set_title("Natural gradient" if natural else "Ordinary gradient")
    legend(figure, columns=3)
    figure.description = (
        "Paths up the contours of the ELBO from one start, with steps taken in four sets of "
        "coordinates. With the ordinary gradient the paths differ, and the one in natural "
        "parameters goes downwards and stops far from the best q. With the natural gradient, "
        "all four follow one arc to it."
    )
    return figure


class Race:
    """Twenty steps of each gradient, with one step size, in the chosen coordinates."""

    def __init__(self) -> None:
        self.figure, axes = panels(2, height=3.5)
        self.paths = []
        for ax, title in zip(axes, ("Ordinary gradient", "Natural gradient"), strict=True):
            landscape(ax)
            self.paths += ax.plot([], [], ".--", color=RED, linewidth=1, label="20 steps")
            ax.plot(START[0], np.log(START[1]), "o", color=INK, label="start")
            ax.set_title(title)
        legend(self.figure)
        self.arrowheads = Arrowheads(dots=tuple(self.paths))
        self.moving = self.paths + self.arrowheads.artists
        self.figure.description = (
            "Two maps of the ELBO's contours over m and log s, with a star at the best q. Each "
            "has a path of up to 20 steps from the same start at the lower left: the ordinary "
            "gradient's on the left, and the natural gradient's on the right."
        )

    def show(self, rho: float, coordinates: str) -> str:
        ends, best = [], one_patient.elbo(*one_patient.best_q())
        for line, natural in zip(self.paths, (False, True), strict=True):
            path = patient_gradient.gradient_ascent(
                START, coordinates, natural=natural, rho=rho, n_steps=20
            )
            line.set_data(path[:, 0], np.log(path[:, 1]))
            m, s = path[-1]
            if len(path) <= 20:
                end = f"fails at step {len(path)}"
            elif abs(m) < 5 and 0.05 < s < 2:
                end = f"ends {abs(best - one_patient.elbo(m, s)):.3f} nats below the maximum"
            else:
                end = "ends far from the maximum"
            ends.append(f"leaves the frame, and {end}" if count_beyond(line) else end)
        self.arrowheads.place()
        return f"Ordinary: {ends[0]}  ·  natural: {ends[1]}"


def seeds(ends: Mapping[str, Sequence[ArrayLike]]) -> Picture:
    """For each labelled method, how far from the patient's best q each run's (m, log s) is."""
    figure, axes = panels(len(ends), height=3.2)
    m, s = one_patient.best_q()
    results = []
    for ax, (title, phis) in zip(axes, ends.items(), strict=True):
        distance = np.abs(np.array(phis) - [m, np.log(s)]).max(axis=1)
        median, worst = words.about(np.median(distance)), words.about(distance.max())
        results.append(f"“{title}” has a median error of {median}, and a worst of {worst}")
        seed, lost = np.arange(len(phis)), distance > 100
        ax.plot(seed[~lost], distance[~lost], "o", color=RED, label="one run", clip_on=False)
        if lost.any():
            ax.plot(seed[lost], np.full(lost.sum(), 100), "^", color=INK, label="off the scale")
        ax.set(yscale="log", ylim=(1e-4, 200), title=title, xticks=seed[::5])
        ax.set(xlabel="seed", ylabel="larger error, in m or log s")
        ax.grid(axis="y", color=GREY, alpha=0.25)
    legend(figure)
    figure.description = (
        "A dot for each seed's final error, on a log scale, with a panel for each method. "
        f"{words.clauses(results)}."
    )
    return figure
