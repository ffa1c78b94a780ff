"""Contours of two-dimensional Gaussians."""

from collections.abc import Mapping

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian, in_the_order_of
from vi_helpers.plots import style, words
from vi_helpers.plots.style import TRUTH, Picture, legend, panels

__all__ = ["contours"]


def rings(gaussian: Gaussian) -> Array:
    """The contours at 1 and 2 sd as one broken line, of shape (2, points): `ax.plot(*rings)`."""
    angles = np.append(np.linspace(0, 2 * np.pi, 100), np.nan)
    circle = np.array([np.cos(angles), np.sin(angles)])
    return gaussian.mean[:, None] + gaussian.cholesky @ np.hstack([circle, 2 * circle])


def contours(
    truth: Gaussian,
    approximations: Mapping[str, Gaussian] | None = None,
    *,
    names: tuple[str, str] = ("$z_1$", "$z_2$"),
) -> Picture:
    """The exact posterior, and any labelled approximations, at 1 and 2 standard deviations."""
    figure, [ax] = panels(height=4.6)
    ax.plot(*rings(truth), label="exact posterior", **TRUTH)
    shapes = [f"The exact posterior has {words.ellipses(truth)}"]
    looks = style.approximations()
    for label, q in (approximations or {}).items():
        q = in_the_order_of(truth, q)
        ax.plot(*rings(q), label=label, **next(looks))
        shapes.append(f"“{label}” has {words.ellipses(q)}")
    ax.set(xlabel=names[0], ylabel=names[1], title="Contours at 1 and 2 standard deviations")
    ax.set_aspect("equal", adjustable="datalim")
    legend(figure, columns=2)
    figure.description = (
        f"Contours at 1 and 2 standard deviations, in the plane of {words.listed(names)}. "
        f"{words.clauses(shapes)}."
    )
    return figure
