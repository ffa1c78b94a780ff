"""Figures for 16_autoencoders. Those that need a trained model make the notebook's by default."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import scipy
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
from vi_helpers.plots import words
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
    figure.description = (
        f"{len(np.asarray(x)[:40])} small images of handwritten digits in rows, each of 8 by 8 "
        "pixels, dark on white."
    )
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
        ax.plot(theta.W[0], ppca.elbo(theta, q, x), "o", color=INK, label="the current w")
        theta = ppca.Theta(ppca.m_step(q, x).W, 1.0)
        ax.plot(theta.W[0], ppca.elbo(theta, q, x), "^", color=INK, label="the M step's w")
    ax.set(xlim=(0, 3.5), ylim=(-3.6, -2.1), xlabel="w", ylabel="nats per image")
    legend(figure, columns=3)
    figure.description = (
        "The log marginal likelihood is a curve in w with its peak at 2, and three ELBO curves "
        "lie below it. Each touches it at the current w, and its own peak gives the next w. So "
        "the three rounds move towards the maximum, in smaller and smaller steps."
    )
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
    ax.plot(
        [ppca.log_likelihood(theta, x) for theta in path], label="log marginal likelihood", **TRUTH
    )
    ax.plot(steps, bounds, label="ELBO", **APPROXIMATION)
    ax.axhline(best, label="the maximum, in closed form", **GUIDE)
    ax.set(xlabel="rounds of EM", ylabel="nats per image")
    ax.locator_params(axis="x", integer=True)
    legend(figure)
    figure.description = (
        f"The log marginal likelihood over {len(path) - 1} rounds of EM, from "
        f"{ppca.log_likelihood(path[0], x):.1f} to {ppca.log_likelihood(path[-1], x):.1f}, under a "
        f"horizontal line at its maximum, {best:.1f}. The ELBO lies below it. It "
        "rises in each M step, and jumps up to meet the likelihood at each E step."
    )
    return figure


def codes(means: Array, labels: ArrayLike) -> Picture:
    """Each image's label, at the mean of its q."""
    figure, [ax] = panels(width=5, height=4)
    sorting = _write_labels(ax, means, labels)
    figure.description = (
        f"The digits of {len(means):,} images, each written at the mean of its q in the plane of "
        f"z. {sorting}."
    )
    return figure


def _write_labels(ax: Axes, means: Array, labels: ArrayLike) -> str:
    """Returns how well they are sorted, in words."""
    require_a_plane(means.shape[1])
    for digit, colour in enumerate(colormaps["tab10"](range(10))):
        z1, z2 = means[np.asarray(labels) == digit].T
        ax.scatter(z1, z2, s=32, marker=f"${digit}$", color=colour, linewidths=0.2)
    ax.set(**PLANE)
    _, neighbours = scipy.spatial.KDTree(means).query(means, k=2)
    labels = np.asarray(labels)
    alike = np.mean(labels == labels.take(neighbours[:, 1], mode="clip"))
    return f"For {alike:.0%} of them, the nearest neighbour is the same digit"


def plane(model: vae.Autoencoder, x: Array, labels: ArrayLike) -> Picture:
    """Where the encoder puts each image, and what the decoder draws at each place."""
    figure, [left, right] = panels(2, height=4)
    figure.set_layout_engine("constrained", h_pad=0.08)
    sorting = _write_labels(left, model.encode(x)[0], labels)
    left.set_title("The encoder's mean for each image")
    low, high = PLANE["xlim"]
    centres = np.linspace(low, high, 23)[1::2]
    z = np.array([(z1, z2) for z2 in centres[::-1] for z1 in centres])
    sheet = tiled(model.decode(z), columns=len(centres))
    right.imshow(sheet, cmap="gray_r", vmin=0, vmax=1, extent=(low, high, low, high))
    right.set(title="The decoder's image at each z", **PLANE)
    figure.description = (
        f"On the left, the digits of {len(x):,} images are written at the encoder's means in the "
        f"plane of z. {sorting}. On the right, a grid over the same plane has the decoder's image "
        "at each z, which changes gradually from one place to the next."
    )
    return figure


def posteriors(comparison: vae_grid.Comparison | None = None) -> Picture:
    """The exact posterior and both q, for images with a small, a medium and a large gap."""
    comparison = comparison or digits.compared(0)
    order = ranked(comparison)
    figure, axes = panels(3, height=3.7)
    results = []
    for ax, share in zip(axes, (0.1, 0.5, 0.95), strict=True):
        image = order[int(share * len(order))]
        results.append(f"{comparison.encoder_kl[image]:.2f} and {comparison.best_kl[image]:.2f}")
        curves = outlines(comparison, image)
        draw_outlines(ax, curves)
        centre, radius = square_around(curves)
        low, high = centre - 1.5 * radius, centre + 1.5 * radius  # with room for the image
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
        ax.set(xlabel="$z_1$", ylabel="$z_2$", title=f"KL = {comparison.encoder_kl[image]:.2f}")
        show_pixels(ax.inset_axes((0.02, 0.77, 0.2, 0.2)), comparison.images[image].reshape(8, 8))
    legend(figure)
    figure.description = (
        "For three images, the contours of the exact posterior in the plane of z, with the "
        "upright ellipses of the encoder's q and of the best q. The KLs of these two from the "
        f"posterior are, image by image: {words.clauses(results)}."
    )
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
    figure.description = (
        f"The gap between log p(x) and the ELBO for {len(order)} images, in rising order, from "
        f"{upper[0]:.2f} through a median of {np.median(upper):.2f} to {upper[-1]:.1f} nats. Each "
        "is split into the approximation gap, below, and the amortisation gap, above, which takes "
        f"{1 - lower.sum() / upper.sum():.0%} of the whole area."
    )
    return figure


def tightening(log_ratios: Array, comparison: vae_grid.Comparison) -> Picture:
    """The importance-weighted bound as K grows, under the exact log p(x)."""
    counts = np.unique(np.geomspace(1, len(log_ratios), 10).round().astype(int))
    bounds = [vae.importance_weighted(log_ratios, K).mean() for K in counts]
    figure, [ax] = panels(width=7.5, height=3.4)
    ax.axhline(comparison.log_evidence.mean(), label="log p(x), on the grid", **TRUTH)
    ax.plot(counts, bounds, marker="o", label="IWAE bound with K draws", **APPROXIMATION)
    best = (comparison.log_evidence - comparison.best_kl).mean()
    ax.axhline(best, label="ELBO of the best q", **BEST)
    ax.axhline(comparison.elbo.mean(), label="ELBO of the encoder's q", **GUIDE)
    ax.set(xscale="log", xlabel="K", ylabel="nats per image")
    legend(figure, columns=2)
    figure.description = (
        f"The IWAE bound against K, on a log scale, from {bounds[0]:.2f} at K = 1 "
        f"to {bounds[-1]:.2f} at K = {counts[-1]:,}. Lines mark the encoder's ELBO at "
        f"{comparison.elbo.mean():.2f}, the best q's at {best:.2f}, and log p(x) at "
        f"{comparison.log_evidence.mean():.2f}."
    )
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
    figure.description = (
        f"Two panels against β in training, from {betas[0]:g} to {betas[-1]:g}. On the left, the "
        f"KL from the encoder's q to the prior goes from {kls[0]:.1f} to {kls[-1]:.1f} nats. On "
        f"the right, log p(x) goes from {exact[0]:.1f} to {exact[-1]:.1f}, and the ELBO from "
        f"{bounds[0]:.1f} to {bounds[-1]:.1f}."
    )
    return figure
