"""Figures for 16_autoencoders. Those that need a trained model make the notebook's by default."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from vi_helpers.chapters.vae import digits
from vi_helpers.chapters.vae.drawing import (
    BEST,
    PLANE,
    draw_outlines,
    outlines,
    ranked,
    require_a_plane,
    show_pixels,
    square_around,
    tiled,
)
from vi_helpers.inference.arrays import Array
from vi_helpers.models import ppca, vae, vae_grid
from vi_helpers.plots.style import (
    APPROXIMATION,
    APPROXIMATIONS,
    GUIDE,
    INK,
    RED,
    TRUTH,
    Picture,
    legend,
    panels,
)

__all__ = [
    "climb",
    "codes",
    "collapse",
    "gaps",
    "images",
    "plane",
    "posteriors",
    "tightening",
    "touching_bounds",
]

HATCHED: dict[str, Any] = {"facecolor": "white", "edgecolor": RED, "hatch": "/////", "linewidth": 0}


def images(x: ArrayLike) -> Picture:
    """The first 40 images, in two rows."""
    figure, [ax] = panels(width=9, height=1.1)
    show_pixels(ax, tiled(np.asarray(x)[:40], columns=20))
    return figure


def touching_bounds() -> Picture:
    """Three rounds of EM in w, for one pixel whose mean square is 5, with σ = 1 held."""
    x, grid = np.array([[-1.0], [3.0]]), np.linspace(0, 3.5, 120)
    thetas = [ppca.Theta(np.array([[w]]), 1.0) for w in grid]
    figure, [ax] = panels(width=7, height=3.6)
    ax.plot(grid, [ppca.log_likelihood(each, x) for each in thetas], label="log p(x | w)", **TRUTH)
    theta = ppca.Theta(np.array([[0.2]]), 1.0)
    for number, style in enumerate(APPROXIMATIONS[:3], start=1):
        q = ppca.e_step(theta, x)
        bound = [ppca.elbo(each, q, x) for each in thetas]
        ax.plot(grid, bound, label=f"ELBO after E step {number}", **style)
        ax.plot(theta.W[0], ppca.elbo(theta, q, x), "o", color=INK, label="the present w")
        theta = ppca.Theta(ppca.m_step(q, x).W, 1.0)
        ax.plot(theta.W[0], ppca.elbo(theta, q, x), "^", color=INK, label="the M step's w")
    ax.set(xlim=(0, 3.5), ylim=(-3.6, -2.1), xlabel="w", ylabel="nats per image")
    legend(figure, columns=3)
    return figure


def climb(path: Sequence[ppca.Theta], x: Array) -> Picture:
    """The ELBO after every half step of EM, under the likelihood."""
    steps, bounds = [], []
    for t, (old, new) in enumerate(pairwise(path)):
        q = ppca.e_step(old, x)
        steps += [t, t + 1]
        bounds += [ppca.elbo(old, q, x), ppca.elbo(new, q, x)]
    best = ppca.log_likelihood(ppca.closed_form(x, path[0].W.shape[1]), x)
    figure, [ax] = panels(width=7, height=3.3)
    ax.plot([ppca.log_likelihood(theta, x) for theta in path], label="log likelihood", **TRUTH)
    ax.plot(steps, bounds, label="ELBO", **APPROXIMATION)
    ax.axhline(best, label="the maximum, in closed form", **GUIDE)
    ax.set(xlabel="rounds of EM", ylabel="nats per image")
    ax.locator_params(axis="x", integer=True)
    legend(figure)
    return figure


def codes(means: Array, labels: ArrayLike) -> Picture:
    """Each image's label, at the mean of its q."""
    figure, [ax] = panels(width=5, height=4)
    _write_labels(ax, means, labels)
    return figure


def _write_labels(ax: Axes, means: Array, labels: ArrayLike) -> None:
    require_a_plane(means.shape[1])
    for digit, colour in enumerate(colormaps["tab10"](range(10))):
        z1, z2 = means[np.asarray(labels) == digit].T
        ax.scatter(z1, z2, s=32, marker=f"${digit}$", color=colour, linewidths=0.2)
    ax.set(**PLANE)


def plane(model: vae.Autoencoder, x: Array, labels: ArrayLike) -> Picture:
    """Where the encoder puts each image, and what the decoder draws at each place."""
    figure, [left, right] = panels(2, height=4)
    figure.set_layout_engine("constrained", h_pad=0.08)
    _write_labels(left, model.encode(x)[0], labels)
    left.set_title("The encoder's mean for each image")
    low, high = PLANE["xlim"]
    centres = np.linspace(low, high, 23)[1::2]
    z = np.array([(z1, z2) for z2 in centres[::-1] for z1 in centres])
    sheet = tiled(model.decode(z), columns=len(centres))
    right.imshow(sheet, cmap="gray_r", vmin=0, vmax=1, extent=(low, high, low, high))
    right.set(title="The decoder's image at each z", **PLANE)
    return figure


def posteriors(comparison: vae_grid.Comparison | None = None) -> Picture:
    """The exact posterior and both q, for images with a small, a middling and a large gap."""
    comparison = comparison or digits.compared(0)
    order = ranked(comparison)
    figure, axes = panels(3, height=3.7)
    for ax, share in zip(axes, (0.1, 0.5, 0.95), strict=True):
        image = order[int(share * len(order))]
        curves = outlines(comparison, image)
        draw_outlines(ax, curves)
        centre, radius = square_around(curves)
        low, high = centre - 1.5 * radius, centre + 1.5 * radius  # with room for the image
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        ax.set(xlabel="$z_1$", ylabel="$z_2$", title=f"KL = {comparison.encoder_kl[image]:.2f}")
        show_pixels(ax.inset_axes((0.02, 0.77, 0.2, 0.2)), comparison.images[image].reshape(8, 8))
    legend(figure)
    return figure


def gaps(comparison: vae_grid.Comparison | None = None) -> Picture:
    """Each image's gap between log p(x) and the ELBO, in its two parts."""
    comparison = comparison or digits.compared(0)
    order = ranked(comparison)
    rank, lower = np.arange(1, len(order) + 1), comparison.approximation_gap[order]
    figure, [ax] = panels(width=8, height=3.2)
    ax.fill_between(rank, 0, lower, step="mid", color=BEST["color"], label="approximation gap")
    upper = comparison.encoder_kl[order]
    ax.fill_between(rank, lower, upper, step="mid", label="amortisation gap", **HATCHED)
    ax.set(xlabel="images, in order of their gap", ylabel="log p(x) − ELBO, in nats")
    ax.set(xlim=(0, len(order) + 2), ylim=(0, None))
    legend(figure)
    return figure


def tightening(log_ratios: Array, comparison: vae_grid.Comparison) -> Picture:
    """The importance-weighted bound as K grows, under the exact log p(x)."""
    counts = np.unique(np.geomspace(1, len(log_ratios), 10).round().astype(int))
    bounds = [vae.importance_weighted(log_ratios, K).mean() for K in counts]
    figure, [ax] = panels(width=7.5, height=3.4)
    ax.axhline(comparison.log_evidence.mean(), label="log p(x), on the grid", **TRUTH)
    ax.plot(counts, bounds, marker="o", label="the bound with K draws", **APPROXIMATION)
    best = (comparison.log_evidence - comparison.best_kl).mean()
    ax.axhline(best, label="ELBO of the best q", **BEST)
    ax.axhline(comparison.elbo.mean(), label="ELBO of the encoder's q", **GUIDE)
    ax.set(xscale="log", xlabel="K", ylabel="nats per image")
    legend(figure, columns=2)
    return figure


def collapse(
    models: Mapping[float, vae.Autoencoder] | None = None, x: Array | None = None
) -> Picture:
    """For the model trained with each β: how much z says of these images, and how good it is."""
    models = models or digits.by_beta()
    x = digits.held_out() if x is None else x
    betas = sorted(models)
    kls = [vae.kl_to_prior(*models[beta].encode(x)).mean() for beta in betas]
    exact = [vae_grid.log_evidence(models[beta], x).mean() for beta in betas]
    bounds = [vae.log_ratios(models[beta], x, 50).mean() for beta in betas]
    figure, [left, right] = panels(2, height=3.3)
    left.plot(betas, kls, "o-", color=INK, clip_on=False)
    left.set(xlabel="β in training", ylabel="nats per image", xticks=betas, ylim=(0, None))
    left.set_title("KL from the encoder's q to the prior")
    right.plot(betas, exact, marker="o", label="log p(x), on the grid", **TRUTH)
    right.plot(betas, bounds, marker=".", label="ELBO, with no weight on its KL", **APPROXIMATION)
    right.set(xlabel="β in training", ylabel="nats per image", xticks=betas)
    right.set_title("The model and its bound")
    legend(figure)
    return figure
