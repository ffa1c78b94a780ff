"""The two figures of 15_hamiltonian that move under sliders."""

from typing import Any

import numpy as np

from vi_helpers.chapters.hmc.funnel import N_DRAWS, forms
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.hamiltonian import leapfrog
from vi_helpers.plots.gaussians import rings
from vi_helpers.plots.style import APPROXIMATION, BLUE, INK, RED, TRUTH, legend, panels

RIDGE = Gaussian([0, 0], [[1, 0.9], [0.9, 1]])
START, MOMENTUM = np.array([-1.5, -1.2]), np.array([1.0, -0.1])
MOST_LEAPS = 30
EDGE = 3.0  # of the plane that is shown
LEAPS: dict[str, Any] = APPROXIMATION | {"marker": "o", "markersize": 3.5, "linewidth": 1.2}


def leaps(target: Gaussian, z: Array, r: Array, size: float, n_leaps: int) -> tuple[Array, Array]:
    """The position and the momentum, at the start and after each leapfrog step."""

    def gradient(z: Array) -> Array:
        return target.precision @ (target.mean - z)

    states = [(z, r)]
    for _ in range(n_leaps):
        states.append(leapfrog(gradient, *states[-1], size, 1))
    positions, momenta = np.swapaxes(states, 0, 1)
    return positions, momenta


def exact_path(target: Gaussian, z: Array, r: Array, duration: float) -> Array:
    """The particle oscillates along each principal axis, with the angular frequency 1/sd."""
    variances, axes = np.linalg.eigh(target.cov)
    sds = np.sqrt(variances)
    angles = np.linspace(0, duration, 600)[:, None] / sds
    swings = (z - target.mean) @ axes * np.cos(angles) + r @ axes * sds * np.sin(angles)
    return target.mean + swings @ axes.T


class Path:
    """One leapfrog trajectory across the ridge, beside the energy along it."""

    def __init__(self) -> None:
        self.figure, [plane, trace] = panels(2, height=3.9)
        plane.plot(*rings(RIDGE), label="exact posterior", **TRUTH)
        [self.exact] = plane.plot(
            [], [], color=BLUE, linewidth=0.7, alpha=0.6, label="exact trajectory"
        )
        [self.leaps] = plane.plot([], [], label="leapfrog", **LEAPS)
        [start] = plane.plot(*START, "s", color=INK, label="start")
        plane.set(xlim=(-EDGE, EDGE), ylim=(-EDGE, EDGE), xlabel="$z_1$", ylabel="$z_2$")
        plane.set_aspect("equal")
        trace.axhline(0, color=BLUE, linewidth=0.7)
        [self.rise] = trace.plot([], [], **LEAPS)
        trace.set_yscale("symlog", linthresh=0.1)
        trace.set_yticks([-1, -0.1, 0, 0.1, 1, 10], ["−1", "−0.1", "0", "0.1", "1", "10"])
        trace.set(xlim=(-0.5, MOST_LEAPS + 0.5), ylim=(-1, 100), xlabel="leapfrog step")
        trace.set_ylabel("change in energy since the start")
        legend(self.figure)
        self.moving = [self.exact, self.leaps, start, self.rise]
        self.figure.description = (
            "On the left, a leapfrog trajectory and the exact one start from the lower left of a "
            "narrow, sloping posterior. On the right is the change in energy after each step, "
            "beside a line at zero for the exact trajectory."
        )

    def show(self, size: float, n_leaps: int) -> str:
        z, r = leaps(RIDGE, START, MOMENTUM, size, n_leaps)
        energy = np.sum(r**2, axis=1) / 2 - RIDGE.log_density(z)
        rise = energy - energy[0]
        self.exact.set_data(*exact_path(RIDGE, START, MOMENTUM, size * n_leaps).T)
        self.leaps.set_data(*z[np.abs(z).max(axis=1) < 10 * EDGE].T)
        self.rise.set_data(range(n_leaps + 1), rise)
        outside = "  ·  the particle has left the picture" if np.abs(z).max() > EDGE else ""
        return f"by the last step, the energy has changed by {rise[-1]:+.3g}{outside}"


class Divergences:
    """The eight schools in both forms, with a cross on each draw that leads to a divergence."""

    def __init__(self) -> None:
        self.forms = forms()
        self.figure, axes = panels(2, height=3.9)
        mu, log_sigma, z = self.forms[0].draws.T[:3]
        self.dots = np.array([[z - mu, log_sigma], [(z - mu) / np.exp(log_sigma), log_sigma]])
        self.moving = []
        for ax, dots in zip(axes, self.dots, strict=True):
            ax.plot(*dots, ".", color=BLUE, markersize=3, alpha=0.5, label="exact draws")
            self.moving += ax.plot(
                [], [], "x", color=RED, markersize=4, label="a trajectory from here diverges"
            )
            ax.set_ylabel("log σ")
        axes[0].set(title="centred", xlabel=r"$z_1 - \mu$")
        axes[1].set(title="non-centred", xlabel=r"$\varepsilon_1$")
        legend(self.figure)
        self.figure.description = (
            "Exact draws of the eight schools, with log σ upwards and a cross on each draw from "
            "which a trajectory diverges. In the centred form they make a funnel, with a thin "
            "neck at low σ, and in the non-centred form a rounded cloud."
        )

    def show(self, size: float) -> str:
        counts = []
        for crosses, dots, form in zip(self.moving, self.dots, self.forms, strict=True):
            diverges = form.diverges(size)
            crosses.set_data(*dots[:, diverges])
            counts.append(diverges.sum())
        centred, non_centred = counts
        return (
            f"divergences in {N_DRAWS:,} trajectories: centred {centred}, non-centred {non_centred}"
        )
