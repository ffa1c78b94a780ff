"""Figures for an isotropic q fitted to a posterior with two scales."""

import numpy as np

from vi_helpers.inference.gaussian import kl
from vi_helpers.models import two_scales
from vi_helpers.plots.frame import Arrowheads, count_beyond
from vi_helpers.plots.gaussians import rings
from vi_helpers.plots.style import APPROXIMATION, GREY, INK, RED, TRUTH, Picture, legend, panels

__all__ = ["penalties"]

SDS = np.linspace(0.15, 4.2, 150)


class Penalties:
    """Both distributions' contours, beside J(λ) and each axis's share of it."""

    def __init__(self) -> None:
        self.figure, [plane, curve] = panels(2, height=3.9)
        [self.truth] = plane.plot([], [], label="posterior p", **TRUTH)
        [self.q] = plane.plot([], [], label="q", **APPROXIMATION)
        plane.set(
            xlim=(-8.5, 8.5), ylim=(-8.5, 8.5), xlabel="$x_1$", ylabel="$x_2$", aspect="equal"
        )
        [self.first] = curve.plot([], [], ":", color=GREY, linewidth=2, label="penalty on $x_1$")
        [self.second] = curve.plot([], [], "-.", color=GREY, label="penalty on $x_2$")
        [self.total] = curve.plot([], [], color=INK, label="their sum, J(λ)")
        [self.marker] = curve.plot([], [], "o", color=RED, label="this q")
        curve.set(xlim=(0, SDS[-1]), ylim=(-0.1, 4), xlabel="λ", ylabel="KL(q ‖ p), in nats")
        legend(self.figure, columns=6)
        self.arrowheads = Arrowheads(self.first, self.second, self.total, dots=(self.marker,))
        self.moving = [self.truth, self.q, self.first, self.second, self.total, self.marker]
        self.moving += self.arrowheads.artists
        self.figure.description = (
            "On the left, the circular contours of q lie over those of a posterior with its own sd "
            "on each axis. On the right, each axis's penalty is a U-shaped curve in λ, which is "
            "zero at that axis's sd, and a dot marks this q on their sum, J."
        )

    def show(self, sigma1: float, sigma2: float, lam: float) -> str:
        p, q = two_scales.posterior(sigma1, sigma2), two_scales.approximation(lam)
        first, second = two_scales.penalty(SDS, sigma1), two_scales.penalty(SDS, sigma2)
        self.truth.set_data(*rings(p))
        self.q.set_data(*rings(q))
        self.first.set_data(SDS, first)
        self.second.set_data(SDS, second)
        self.total.set_data(SDS, first + second)
        self.marker.set_data([lam], [kl(q, p)])
        self.arrowheads.place()
        above = "  ·  this q's dot is above the picture" if count_beyond(self.marker) else ""
        on_first, on_second = two_scales.penalty(lam, sigma1), two_scales.penalty(lam, sigma2)
        return (
            f"J = {on_first:.3f} on x₁ + {on_second:.3f} on x₂"
            f" = {kl(q, p):.3f}  ·  smallest at λ = {two_scales.best_sd(p):.2f}{above}"
        )


def penalties(sigma1: float, sigma2: float, lam: float) -> Picture:
    """q with sd `lam` over the posterior, and the penalty on each axis."""
    scene = Penalties()
    scene.show(sigma1, sigma2, lam)
    height = kl(two_scales.approximation(lam), two_scales.posterior(sigma1, sigma2))
    scene.figure.description += (
        f" Here the posterior's sds are {sigma1:g} and {sigma2:g}, and the dot is at λ = "
        f"{lam:.1f}, where J is {height:.1f}."
    )
    return scene.figure
