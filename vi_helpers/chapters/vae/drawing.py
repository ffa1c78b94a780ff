"""What this chapter's figures and widgets share: sheets of images, and contours in the plane."""

from typing import Any

import numpy as np
import scipy
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.models.vae_grid import Comparison
from vi_helpers.plots.gaussians import rings
from vi_helpers.plots.style import APPROXIMATION, APPROXIMATIONS, TRUTH

BEST = APPROXIMATIONS[1]
PLANE: dict[str, Any] = {
    "xlim": (-3.3, 3.3),
    "ylim": (-3.3, 3.3),
    "xlabel": "$z_1$",
    "ylabel": "$z_2$",
    "aspect": "equal",
}
SHARES = 1 - np.exp(-(np.array([1, 2]) ** 2) / 2)  # of a normal's mass, inside 1 and 2 sds
BREAK = np.full((1, 2), np.nan)  # between two pieces of one line


def require_a_plane(dim: int) -> None:
    if dim != 2:
        raise ValueError(f"The model has dim = {dim}, and this draws a plane. Fit one with dim=2.")


def tiled(images: Array, columns: int) -> Array:
    """Images of 8 × 8 pixels as one sheet, row by row, each in a white margin."""
    n_missing = -len(images) % columns
    squares = np.pad(images.reshape(-1, 8, 8), [(0, n_missing), (1, 1), (1, 1)])
    return np.vstack([np.hstack(list(row)) for row in squares.reshape(-1, columns, 10, 10)])


def show_pixels(ax: Axes, pixels: Array) -> AxesImage:
    ax.set_axis_off()
    return ax.imshow(pixels, cmap="gray_r", vmin=0, vmax=1)


def ranked(comparison: Comparison) -> NDArray[np.intp]:
    """The images, from the one whose q is nearest its posterior to the one whose q is farthest."""
    return np.argsort(comparison.encoder_kl)


def rings_of(phi: Array) -> Array:
    """The contours at 1 and 2 sds of the q with this (m₁, m₂, log s₁, log s₂)."""
    return rings(Gaussian(phi[:2], np.diag(np.exp(2 * phi[2:]))))


def contours_of(log_mass: Array, axis: Array) -> Array:
    """The contours that hold as much of the mass as those rings, as one line (2, points)."""
    likely = np.nonzero(log_mass > log_mass.max() - 10)
    z1, z2 = (np.linspace(axis[each.min()], axis[each.max()], 150) for each in likely)
    smooth = scipy.interpolate.RectBivariateSpline(axis, axis, log_mass)(z1, z2)
    heights = np.sort(smooth, axis=None)[::-1]
    above = np.cumsum(np.exp(heights - heights[0]))
    levels = heights[np.searchsorted(above, SHARES * above[-1])]
    tracer = contour_generator(z1, z2, smooth.T)
    pieces: list[Any] = [piece for level in levels for piece in tracer.lines(level)]
    return np.vstack([part for piece in pieces for part in (piece, BREAK)]).T


def outlines(comparison: Comparison, image: int) -> list[Array]:
    """The contours of one image's exact posterior, of its encoder's q, and of its best q."""
    [log_mass] = comparison.grid.log_masses(comparison.images[[image]])
    exact = contours_of(log_mass, comparison.grid.axis)
    return [exact, rings_of(comparison.encoder_q[image]), rings_of(comparison.best_q[image])]


def draw_outlines(ax: Axes, curves: list[Array]) -> list[Any]:
    looks = {"exact posterior": TRUTH, "the encoder's q": APPROXIMATION, "the best q": BEST}
    return [
        ax.plot(*curve, label=label, **look)[0]
        for curve, (label, look) in zip(curves, looks.items(), strict=True)
    ]


def square_around(curves: list[Array]) -> tuple[Array, float]:
    """The centre of the smallest square that holds the curves, and half of its side."""
    points = np.hstack(curves)
    low, high = np.nanmin(points, axis=1), np.nanmax(points, axis=1)
    return (low + high) / 2, np.max(high - low) / 2
