"""Figures for the noisy digit, and for how far each method is from the exact answer."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from vi_helpers.chapters.ising import digit
from vi_helpers.inference.arrays import Array
from vi_helpers.models import ising
from vi_helpers.plots import words
from vi_helpers.plots.style import APPROXIMATIONS, RED, TRUTH, Picture, legend, panels

__all__ = ["beside_exact", "denoised", "errors", "square", "without_field"]

METHODS = ["naive mean field", "structured mean field", "belief propagation"]


def _image(ax: Axes, means: Array, title: str) -> AxesImage:
    """Black is a mean of 1, and white is −1."""
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, fontsize="medium")
    ax.spines[:].set_visible(True)
    return ax.imshow(means, cmap="gray_r", vmin=-1, vmax=1)


def _solved(field: Array, coupling: ising.Coupling) -> tuple[Array, Array]:
    """The exact means and then each method's, and how far each method's value is above log Z."""
    exact = ising.exact(field, coupling)
    naive = ising.mean_field(field, coupling)
    rows = ising.structured_mean_field(field, coupling)
    beliefs = ising.belief_propagation(field, coupling)
    means = np.array([each.means for each in (exact, naive, rows, beliefs)])
    return means, np.array([naive.elbo[-1], rows.elbo[-1], beliefs.bethe]) - exact.log_z


def denoised(clean: Array, noisy: Array, means: Array) -> Picture:
    """An image before and after the noise, and its exact posterior means."""
    figure, axes = panels(3, height=2.8)
    _image(axes[0], clean, "the clean image")
    _image(axes[1], noisy, "what we see, x")
    figure.colorbar(_image(axes[2], means, "exact posterior"), label="mean of the pixel")
    figure.description = (
        f"Three small images: a clean digit, the same with {np.sum(clean != noisy)} pixels "
        "flipped, and the posterior means in shades of grey. The means have the wrong sign at "
        f"{np.sum(np.sign(means) != clean)} pixels."
    )
    return figure


def beside_exact(exact: Array, approximate: Array, label: str) -> Picture:
    """Two tables of means as images, and one against the other."""
    figure, [left, middle, right] = panels(3, height=3.0)
    _image(left, exact, "exact posterior")
    _image(middle, approximate, label)
    right.plot([-1, 1], [-1, 1], **TRUTH)
    right.plot(exact.ravel(), approximate.ravel(), "o", color=RED, markersize=4)
    right.set(xlabel="exact mean", ylabel="approximate mean", aspect="equal")
    right.set_title("a dot for each pixel", fontsize="medium")
    figure.description = (
        f"The exact means and those of {label}, as images and as dots around a diagonal line. At "
        f"{np.sum(abs(approximate) > abs(exact))} of {exact.size} pixels the approximate mean is "
        f"further from 0. The largest error is {words.about(abs(approximate - exact).max())}."
    )
    return figure


def without_field(couplings: list[float]) -> Picture:
    """The free energy per spin, if every spin has four neighbours, no field and the same mean."""
    figure, [ax] = panels(height=3.4, width=6)
    m = np.linspace(-0.999, 0.999, 401)
    entropy = ising.log_2cosh(np.arctanh(m)) - m * np.arctanh(m)
    minima = []
    for w, style in zip(couplings, APPROXIMATIONS, strict=False):
        free_energy = -2 * w * m**2 - entropy
        ax.plot(m, free_energy, label=f"w = {w:g}", **style)
        minima.append(f"for w = {w:g} it is lowest where |m| is {abs(m[free_energy.argmin()]):.1f}")
    ax.set(xlabel="the mean m of every spin", ylabel="free energy per spin, in nats")
    legend(figure)
    figure.description = f"The free energy is symmetric about m = 0: {words.clauses(minima)}."
    return figure


def errors(field: Array) -> Picture:
    """Each method's error in log Z and in the means, as the coupling grows."""
    figure, [left, right] = panels(2)
    couplings = np.linspace(0, 1, 21)
    means, excess = map(np.array, zip(*(_solved(field, w) for w in couplings), strict=True))
    mean_errors = abs(means[:, 1:] - means[:, :1]).mean(axis=(2, 3))
    left.axhline(0, label="exact", **TRUTH)
    for k, method in enumerate(METHODS):
        left.plot(couplings, excess[:, k], label=method, **APPROXIMATIONS[k])
        right.plot(couplings, mean_errors[:, k], **APPROXIMATIONS[k])
    left.set(xlabel="coupling w", ylabel="estimate − log Z, in nats")
    right.set(xlabel="coupling w", ylabel="average error of a pixel's mean")
    legend(figure)
    worst = (
        f"{words.about(-x)} for {name}" for x, name in zip(excess.min(0), METHODS, strict=True)
    )
    figure.description = (
        "The errors in log Z and in the means start from 0 where the coupling is 0. The furthest "
        f"that an estimate falls below log Z, in nats, is {words.listed(worst)}."
    )
    return figure


def square(w: float) -> Picture:
    """Four spins in a ring with no field. Three couplings are w, and the fourth varies."""
    figure, [ax] = panels(height=3.6, width=7)
    fourth = np.linspace(-2, 2, 20)
    excess = np.array([_solved(np.zeros((2, 2)), (w, [[w, each]]))[1] for each in fourth])
    ax.axhline(0, label="exact", **TRUTH)
    for k, method in enumerate(METHODS):
        ax.plot(fourth, excess[:, k], label=method, **APPROXIMATIONS[k])
    ax.set(xlabel="the fourth coupling", ylabel="estimate − log Z, in nats")
    legend(figure, columns=2)
    figure.description = (
        "Both mean-field estimates stay below log Z. That of belief propagation crosses it where "
        f"the fourth coupling is 0, and its error runs from {words.span(excess[:, 2])} nats."
    )
    return figure


class FourAnswers:
    """The digit's posterior means, exactly and by each method."""

    def __init__(self) -> None:
        self.figure, axes = panels(4, height=2.5)
        titled = zip(axes, ["exact posterior", *METHODS], strict=True)
        self.moving = [_image(ax, np.zeros((8, 8)), title) for ax, title in titled]
        self.figure.description = (
            "Four images of the digit's posterior means, from white for −1 to black for 1: the "
            f"exact ones, and those of {words.listed(METHODS)}."
        )

    def show(self, w: float) -> str:
        means, excess = _solved(digit.field(), w)
        for image, each in zip(self.moving, means, strict=True):
            image.set_data(each)
        wrong = (np.sign(means) != digit.clean()).sum(axis=(1, 2))
        return (
            f"pixels with the wrong sign: {words.listed(wrong)}"
            f"  ·  estimate − log Z: {words.listed(f'{each:z.2f}' for each in excess)}"
        )
