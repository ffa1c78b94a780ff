"""The widgets of 16_autoencoders. Handed no trained model, they make the notebook's."""

from collections.abc import Mapping

import ipywidgets as widgets
import numpy as np

from vi_helpers.chapters.vae import digits
from vi_helpers.chapters.vae.drawing import (
    PLANE,
    draw_outlines,
    outlines,
    ranked,
    require_a_plane,
    show_pixels,
    square_around,
    tiled,
)
from vi_helpers.explore.explorer import Explorer, slider
from vi_helpers.inference.arrays import Array
from vi_helpers.models import vae, vae_grid
from vi_helpers.plots.style import APPROXIMATION, GUIDE, blank, legend

__all__ = ["collapse", "posteriors"]

CIRCLE = np.append(np.exp(1j * np.linspace(0, 2 * np.pi, 60)), complex(np.nan, np.nan))


class Posteriors:
    """One image, with its exact posterior and both q: in the whole plane, and from close by."""

    def __init__(self, comparison: vae_grid.Comparison) -> None:
        self.comparison, self.order = comparison, ranked(comparison)
        self.figure = blank(9, 3.8)
        picture, whole, close = self.figure.subplots(1, 3, width_ratios=(1, 3, 3))
        self.pixels = show_pixels(picture, np.zeros((8, 8)))
        picture.set_title("The image")
        self.whole, self.close = (
            draw_outlines(ax, [np.empty((2, 0))] * 3) for ax in (whole, close)
        )
        whole.set(**PLANE | {"xlim": (-4.5, 4.5), "ylim": (-4.5, 4.5)}, title="The whole plane")
        close.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1), xticks=[], yticks=[], aspect="equal")
        close.set(xlabel="$z_1$", ylabel="$z_2$", title="The same, enlarged to fit")
        for line in self.whole:
            line.set_linewidth(1)
        self.moving = [self.pixels, *self.whole, *self.close]
        legend(self.figure)
        self.figure.description = (
            "One image of a digit, beside the contours of its exact posterior, of the encoder's q "
            "and of the best q. They are drawn twice: in the whole plane of z, and enlarged."
        )

    def show(self, rank: int) -> str:
        comparison, image = self.comparison, self.order[rank - 1]
        self.pixels.set_data(comparison.images[image].reshape(8, 8))
        curves = outlines(comparison, image)
        centre, radius = square_around(curves)
        for curve, whole, close in zip(curves, self.whole, self.close, strict=True):
            whole.set_data(*curve)
            close.set_data(*(curve - centre[:, None]) / radius)
        return (
            f"log p(x) = {comparison.log_evidence[image]:.1f}  ·  "
            f"approximation gap {comparison.approximation_gap[image]:.2f}  ·  "
            f"amortisation gap {comparison.amortisation_gap[image]:.2f}"
        )


class Collapse:
    """The q of some images, and what the decoder makes of their means, for each β."""

    def __init__(self, models: Mapping[float, vae.Autoencoder], x: Array) -> None:
        self.models, self.x = models, x
        self.figure = blank(9, 3.8)
        self.figure.set_layout_engine("constrained", h_pad=0.12)
        axes = self.figure.subplot_mosaic([["q", "x"], ["q", "decoded"]], width_ratios=(2, 3))
        [self.rings] = axes["q"].plot([], [], label="q of one image, at 1 sd", **APPROXIMATION)
        self.rings.set_linewidth(0.9)
        axes["q"].plot(2 * CIRCLE.real, 2 * CIRCLE.imag, label="the prior, at 1 and 2 sd", **GUIDE)
        axes["q"].plot(CIRCLE.real, CIRCLE.imag, **GUIDE)
        axes["q"].set(**PLANE)
        self.label = axes["q"].text(0.04, 0.92, "", transform=axes["q"].transAxes)
        show_pixels(axes["x"], tiled(x[:16], columns=8))
        self.decoded = show_pixels(axes["decoded"], tiled(x[:16], columns=8))
        axes["x"].set_title("Images")
        axes["decoded"].set_title("The decoder's image at the mean of each q")
        self.moving = [self.rings, self.label, self.decoded]
        legend(self.figure)
        self.figure.description = (
            "On the left, the q of each of 30 images is a ring in the plane of z, over the "
            "prior's circles. On the right are 16 images, above what the decoder draws from the "
            "mean of each one's q."
        )

    def show(self, beta: float) -> str:
        model = self.models[beta]
        require_a_plane(model.dim)
        m, s = model.encode(self.x)
        z1 = m[:30, :1] + s[:30, :1] * CIRCLE.real
        z2 = m[:30, 1:] + s[:30, 1:] * CIRCLE.imag
        self.rings.set_data(z1.ravel(), z2.ravel())
        self.label.set_text(f"β = {beta:g}")
        self.decoded.set_data(tiled(model.decode(m[:16]), columns=8))
        first, second = (vae.kl_to_prior(m[:, [k]], s[:, [k]]).mean() for k in range(2))
        return f"Mean KL to the prior: {first:.2f} nats in z₁, and {second:.2f} in z₂"


def posteriors(comparison: vae_grid.Comparison | None = None) -> Explorer:
    """Each image's exact posterior beside its encoder's q, from the smallest gap to the largest."""
    scene = Posteriors(comparison or digits.compared(0))
    n_images = len(scene.order)
    return Explorer(scene, rank=slider("rank by gap", 1, n_images, (n_images + 1) // 2, step=1))


def collapse(
    models: Mapping[float, vae.Autoencoder] | None = None, x: Array | None = None
) -> Explorer:
    """The encoder's q and the decoder's images, as the weight β on the KL grows."""
    models = models or digits.by_beta()
    scene = Collapse(models, digits.held_out() if x is None else x)
    return Explorer(scene, beta=widgets.SelectionSlider(options=sorted(models), description="β"))
