"""Figures for the KL divergence and the ELBO, with one unknown and a normal q."""

from collections.abc import Mapping

import numpy as np
from matplotlib.patches import Rectangle

from vi_helpers.inference.gaussian import log_normal
from vi_helpers.models import one_patient, two_modes
from vi_helpers.plots import words
from vi_helpers.plots.frame import Arrowheads, peak_note
from vi_helpers.plots.style import (
    APPROXIMATION,
    APPROXIMATIONS,
    GREY,
    INK,
    RED,
    TRUTH,
    Picture,
    legend,
    panels,
)

__all__ = ["bound", "integrand", "on_two_modes"]

FLOOR = -7.0  # of the axis that shows the ELBO
MEANS = np.linspace(-4, 4, 81)
Z = np.linspace(-7, 7, 400)


def integrand(m: float, s: float) -> Picture:
    """q = N(m, s²) over the patient's posterior, beside the function whose area is the KL."""
    z, log_p = one_patient.GRID, one_patient.log_posterior()
    log_q = log_normal(z, m, s)
    figure, [densities, charge] = panels(2, height=3.4)
    densities.plot(z, np.exp(log_p), label="posterior p", **TRUTH)
    densities.plot(z, np.exp(log_q), label="q", **APPROXIMATION)
    densities.set(xlim=(-2.5, 3.5), ylim=(0, None), xlabel="z", ylabel="density")
    height = np.exp(log_q) * (log_q - log_p)
    charge.plot(z, height, color=INK, linewidth=1.2)
    area = f"signed area: KL = {one_patient.kl(m, s):.3f}"
    charge.fill_between(z, height, color=GREY, alpha=0.4, linewidth=0, label=area)
    charge.set(xlim=(-2.5, 3.5), xlabel="z", ylabel="q (log q − log p)")
    legend(figure)
    figure.description = (
        f"On the left, q is a normal at {m:g} with sd {s:g}, over a posterior with "
        f"{words.peaks(z, np.exp(log_p))}. On the right, the curve q (log q − log p) is above zero "
        "where q is the higher, and below zero where p is. Its signed area is the KL, "
        f"{one_patient.kl(m, s):.3f}."
    )
    return figure


class Bound:
    """q over the patient's posterior, beside its ELBO with the KL stacked on top."""

    def __init__(self) -> None:
        self.figure, [densities, levels] = panels(2)
        posterior = np.exp(one_patient.log_posterior())
        densities.plot(one_patient.GRID, posterior, label="posterior", **TRUTH)
        [self.q] = densities.plot([], [], label="q", **APPROXIMATION)
        densities.set(xlim=(-2.5, 3.5), ylim=(0, 1.4), xlabel="z", ylabel="density")
        levels.axhline(one_patient.log_evidence(), **TRUTH)
        levels.text(0.02, one_patient.log_evidence() + 0.1, "log p(x)", color=TRUTH["color"])
        self.gap = Rectangle((0.35, 0), 0.3, 0, color=GREY, alpha=0.5, linewidth=0, label="KL")
        levels.add_patch(self.gap)
        [self.level] = levels.plot([], [], **APPROXIMATION)
        self.label = levels.text(0.98, 0, "ELBO", color=RED, ha="right", va="top", clip_on=True)
        levels.set(xlim=(0, 1), ylim=(FLOOR, -2), xticks=[], ylabel="nats")
        legend(self.figure)
        self.arrowheads = Arrowheads(self.q, self.level)
        self.moving = [self.q, self.gap, self.level, self.label, *self.arrowheads.artists]
        self.figure.description = (
            "On the left, a normal q lies over the patient's posterior, which peaks near z = 1. "
            "On the right, the ELBO is a level line below the fixed line of log p(x), and a bar "
            "that fills the gap between them is the KL."
        )

    def show(self, m: float, s: float) -> str:
        elbo, kl = one_patient.elbo(m, s), one_patient.kl(m, s)
        self.q.set_data(one_patient.GRID, np.exp(log_normal(one_patient.GRID, m, s)))
        self.gap.set(y=elbo, height=kl)
        self.level.set_data([0, 1], [elbo, elbo])
        self.label.set_y(elbo - 0.1)
        self.arrowheads.place()
        below = "  ·  the ELBO is below the picture" if elbo < FLOOR else ""
        above = peak_note("q", self.q)
        return f"ELBO + KL = {elbo:.3f} + {kl:.3f} = {elbo + kl:.3f}{below}{above}"


def bound(m: float, s: float) -> Picture:
    """How far under log p(x) the ELBO of q = N(m, s²) lies."""
    scene = Bound()
    scene.show(m, s)
    scene.figure.description += (
        f" With m = {m:g} and s = {s:g}, the ELBO is near {one_patient.elbo(m, s):.1f} and the bar "
        f"is {one_patient.kl(m, s):.1f} tall."
    )
    return scene.figure


def on_two_modes(candidates: Mapping[str, tuple[float, float]], d: float = 2.0) -> Picture:
    """Labelled normals, each given as (m, s), over the posterior with peaks at ±d."""
    figure, [ax] = panels(width=7.5, height=3.3)
    posterior = np.exp(two_modes.log_posterior(Z, d))
    ax.plot(Z, posterior, label="posterior p", **TRUTH)
    highest = Z[posterior.argmax()]
    shapes = [f"A posterior density with {words.peaks(Z, posterior)}, highest at {highest:z.1f}"]
    for (label, (m, s)), style in zip(candidates.items(), APPROXIMATIONS, strict=False):
        ax.plot(Z, np.exp(log_normal(Z, m, s)), label=label, **style)
        shapes.append(f"“{label}” is a normal at {m:z.1f}, with sd {s:.1f}")
    ax.set(xlim=(-6, 6), ylim=(0, None), xlabel="z", ylabel="density")
    legend(figure)
    figure.description = f"{words.clauses(shapes)}."
    return figure


class TwoOrders:
    """q over two modes, beside the KL in each order as q's mean moves."""

    def __init__(self) -> None:
        self.figure, [densities, curves] = panels(2)
        [self.truth] = densities.plot([], [], label="posterior p", **TRUTH)
        [self.q] = densities.plot([], [], label="q", **APPROXIMATION)
        densities.set(xlim=(-6, 6), ylim=(0, 1.05), xlabel="z", ylabel="density")
        [self.reverse] = curves.plot([], [], color=INK, label="KL(q ‖ p)")
        [self.forward] = curves.plot([], [], "-.", color=GREY, label="KL(p ‖ q)")
        [self.markers] = curves.plot([], [], "o", color=RED, label="this q")
        curves.set(xlim=(-4.2, 4.2), ylim=(0.015, 150), yscale="log")
        curves.set(xlabel="m, with s held", ylabel="KL, in nats")
        legend(self.figure, columns=5)
        self.moving = [self.truth, self.q, self.reverse, self.forward, self.markers]
        self.figure.description = (
            "On the left, a normal q lies over a posterior that is a mixture of two normals, with "
            "the taller on the right. On the right, KL(q ‖ p) and KL(p ‖ q) are curves against "
            "q's mean m, on a log scale, and a dot on each marks this q."
        )

    def show(self, m: float, s: float, d: float) -> str:
        self.truth.set_data(Z, np.exp(two_modes.log_posterior(Z, d)))
        self.q.set_data(Z, np.exp(log_normal(Z, m, s)))
        reverse, forward = two_modes.divergences(np.append(MEANS, m), s, d)
        self.reverse.set_data(MEANS, reverse[:-1])
        self.forward.set_data(MEANS, forward[:-1])
        self.markers.set_data([m, m], [reverse[-1], forward[-1]])
        return f"KL(q ‖ p) = {reverse[-1]:.3f}  ·  KL(p ‖ q) = {forward[-1]:.3f}"
