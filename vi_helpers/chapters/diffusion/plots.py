"""Figures for diffusion: Old Faithful into noise and back, and the bound beside the density."""

from functools import cache

import numpy as np
from matplotlib.axes import Axes

from vi_helpers.chapters.diffusion.geyser import CHAIN, eruptions, geyser, lengths, or_trained
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.models import diffusion
from vi_helpers.models.diffusion.model import Model, denoise
from vi_helpers.plots import words
from vi_helpers.plots.style import (
    APPROXIMATION,
    APPROXIMATIONS,
    BLUE,
    GREY,
    GUIDE,
    INK,
    RED,
    TRUTH,
    Picture,
    legend,
    panels,
)

__all__ = ["bound", "denoising", "errors", "noising", "scores", "steps_back"]

EDGE = 3.0
LINE = np.linspace(-EDGE, EDGE, 151)
DROPS = np.array([4, 2, 0.7])  # of the contours, below the highest log density
SHARES = (0, 1 / 8, 3 / 8, 1)  # of the way along the chain


def noising() -> Picture:
    """The real eruptions at four points of the chain, on the noised mixture's contours."""
    figure, axes = panels(4, height=3.0)
    eps = np.random.default_rng(0).normal(size=eruptions().shape)
    for ax, share in zip(axes, SHARES, strict=True):
        t = round(share * CHAIN.T)
        z = CHAIN.jump(eruptions(), t, eps)
        ax.plot(*z.T, ".", color=GREY, markersize=3, label="the 272 eruptions, noised")
        _contours(ax, t, CHAIN.alpha[t])
    legend(figure)
    figure.description = (
        f"The 272 eruptions, by length and waiting time, at four steps from t = 0 to {CHAIN.T}, on "
        "the contours of their exact density. Two separate clusters widen, merge into one, and "
        "end as a round cloud about the origin."
    )
    return figure


def denoising(model: Model | None = None) -> Picture:
    """500 runs of the sampler at four points of their way back, on the exact contours."""
    model = or_trained(model, geyser())
    figure, axes = panels(4, height=3.0)
    z = denoise(model, np.random.default_rng(0).normal(size=(model.chain.T + 1, 500, 2)))
    for ax, share in zip(axes, reversed(SHARES), strict=True):
        t = round(share * model.chain.T)
        ax.plot(*z[t].T, ".", color=RED, markersize=2.5, label="the sampler's draws")
        _contours(ax, t, model.chain.alpha[t])
    legend(figure)
    highest = geyser().log_density(_plane(LINE)).max()
    inside = np.mean(geyser().log_density(z[0]) > highest - DROPS[0])
    figure.description = (
        f"500 draws of the sampler at four steps from t = {model.chain.T} back to 0, as dots over "
        "the exact density's contours. The contours begin as one round cloud, and split into the "
        f"geyser's two clusters. At the end, {inside:.0%} of the dots are within the outermost "
        "contour."
    )
    return figure


def _contours(ax: Axes, t: int, alpha: float) -> None:
    log_q = geyser().noised(alpha).log_density(_plane(LINE)).reshape(len(LINE), -1)
    levels = log_q.max() - DROPS
    ax.contour(LINE, LINE, log_q, levels, colors=BLUE, linewidths=1, linestyles="-")
    ax.plot([], [], label="exact density", **TRUTH)
    _square(ax, f"t = {t},  α = {alpha:.2g}")
    ax.label_outer()


def _plane(ticks: Array) -> Array:
    return np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)


def _square(ax: Axes, title: str) -> None:
    ax.set(xlim=(-EDGE, EDGE), ylim=(-EDGE, EDGE), title=title)
    ax.set(xlabel="length", ylabel="waiting time")


def steps_back() -> Picture:
    """From one noisy length, the exact distribution of an earlier one, by Bayes' rule."""
    t, seen = 15, -0.3
    figure, axes = panels(3, height=3.1)
    for ax, earlier in zip(axes, (0, 7, 14), strict=True):
        kept = CHAIN.alpha[t] / CHAIN.alpha[earlier]
        log_prior = lengths().noised(CHAIN.alpha[earlier]).log_density(LINE[:, None])
        density = np.exp(log_prior + log_normal(seen - np.sqrt(kept) * LINE, 0, np.sqrt(1 - kept)))
        mean = np.average(LINE, weights=density)
        sd = np.sqrt(np.average((LINE - mean) ** 2, weights=density))
        ax.plot(LINE, density / density.sum() / (LINE[1] - LINE[0]), label="exact", **TRUTH)
        normal = np.exp(log_normal(LINE, mean, sd))
        ax.plot(LINE, normal, label="normal of the same mean and variance", **APPROXIMATION)
        ax.axvline(seen, label=f"the value at t = {t}", **GUIDE)
        ax.set(xlabel="length", ylim=(0, None), title=f"From t = {t} back to {earlier}")
    axes[0].set_ylabel("density")
    legend(figure)
    figure.description = (
        f"The exact density of an earlier length, given one value at t = {t}, beside the normal of "
        "the same mean and variance. Back at step 0 it has two separate peaks, and at step 7 two "
        "that overlap, which the normal misses. One step back it has a single narrow peak, which "
        "the normal matches."
    )
    return figure


def mean_square_errors(model: Model) -> Array:
    """Of one coordinate of the predicted noise, at t = 1, ..., T."""
    rng = np.random.default_rng(0)
    x, eps = geyser().sample(4000, rng), rng.normal(size=(4000, 2))
    steps = range(1, model.chain.T + 1)
    predicted = np.array([model.predict(model.chain.jump(x, t, eps), t) for t in steps])
    return np.mean((eps - predicted) ** 2, axis=(1, 2))


def errors(model: Model | None = None) -> Picture:
    """How well the noise can be predicted at each step, and how well the model predicts it."""
    model = or_trained(model, geyser())
    figure, [ax] = panels(width=6.5, height=3.4)
    t = np.arange(1, model.chain.T + 1)
    best = diffusion.ideal(geyser(), model.chain)
    least, learnt = mean_square_errors(best), mean_square_errors(model)
    ax.plot(t, least, label="the best possible", **TRUTH)
    ax.plot(t, learnt, label="learnt", **APPROXIMATION)
    # An untrained model makes the best prediction for data of variance 1, whose error is α.
    ax.plot(t, model.chain.alpha[t], label="before training", **GUIDE)
    ax.set(xlabel="t", ylabel="mean squared error in ε", xlim=(0, None), ylim=(0, 1.05))
    legend(figure)
    figure.description = (
        "The mean squared error of the predicted noise, against the step t. The best possible goes "
        f"from {least[0]:.2f} at the first step to {least[-1]:.2f} at the last. The learnt curve "
        f"is at most {np.max(learnt - least):.3f} above it, and the curve before training up to "
        f"{np.max(model.chain.alpha[t] - least):.2f} above it."
    )
    return figure


class Scores:
    """The exact score and the learnt one: as arrows in the plane, and along its diagonal."""

    def __init__(self, model: Model | None = None) -> None:
        self.model = or_trained(model, geyser())
        self.figure, [left, middle, cut] = panels(3, height=3.5)
        rng = np.random.default_rng(0)
        self.x, self.eps = geyser().sample(1000, rng), rng.normal(size=(1000, 2))
        self.tails = _plane(np.linspace(-2.5, 2.5, 11))
        self.dots, self.arrows = [], []
        for ax, title, colour in [(left, "Exact score", BLUE), (middle, "Learnt score", RED)]:
            self.dots += ax.plot([], [], ".", color=GREY, markersize=1.5, label="noised data")
            ax.plot(LINE, LINE, label="the diagonal", **GUIDE)
            arrows = ax.quiver(*self.tails.T, *self.tails.T, color=colour, scale=13, width=0.006)
            self.arrows.append(arrows)
            _square(ax, title)
        self.curves = [
            *cut.plot([], [], label="exact", **TRUTH),
            *cut.plot([], [], label="learnt", **APPROXIMATION),
        ]
        cut.axhline(0, color=GREY, linewidth=0.5)
        cut.set(xlim=(-EDGE, EDGE), ylim=(-16, 16), title="On the diagonal")
        cut.set(xlabel="length", ylabel="score's first coordinate")
        self.moving = [*self.dots, *self.arrows, *self.curves]
        legend(self.figure)
        self.figure.description = (
            "Two fields of arrows over the noised eruptions, for the exact score and the learnt "
            "one, where the exact arrows point towards the dense parts of the cloud. A third "
            "panel has both scores as curves along the diagonal."
        )

    def show(self, t: int) -> str:
        chain = self.model.chain
        if t not in range(1, chain.T + 1):
            raise ValueError(f"t = {t!r}. Pass a whole number from 1 to {chain.T}.")
        z = chain.jump(self.x, t, self.eps)
        exact, learnt = geyser().noised(chain.alpha[t]).score, lambda z: self.model.score(z, t)
        usual = np.linalg.norm(exact(self.tails), axis=1).mean()  # one scale for both panels
        for i, score in enumerate((exact, learnt)):
            self.dots[i].set_data(*z.T)
            self.arrows[i].set_UVC(*score(self.tails).T / usual)
            self.curves[i].set_data(LINE, score(np.c_[LINE, LINE])[:, 0])
        error = np.linalg.norm(learnt(z) - exact(z)) / np.linalg.norm(exact(z))
        return f"α = {chain.alpha[t]:.3g}  ·  over the dots, the error is {error:.0%} of the score"


def scores(model: Model | None = None, t: int = 5) -> Picture:
    """The exact and the learnt score after t steps of noise."""
    scene = Scores(model)
    caption = scene.show(t)
    scene.figure.description += f" At t = {t}, {words.spoken(caption)}."
    return scene.figure


class Bound:
    """For the lengths alone: the data's density, a model's, and its ELBO, plain and in logs."""

    def __init__(self) -> None:
        self.figure, [self.plain, logs, gap] = panels(3, height=3.4)
        self.log_q = lengths().log_density(LINE[:, None])
        self.moving = []
        for ax, truth in [(self.plain, np.exp(self.log_q)), (logs, self.log_q)]:
            ax.plot(LINE, truth, label="the data, q(x)", **TRUTH)
            self.moving += ax.plot([], [], label="the model, p(x)", **APPROXIMATION)
            self.moving += ax.plot([], [], label="its bound, exp ELBO(x)", **APPROXIMATIONS[1])
        self.moving += gap.plot([], [], color=INK)
        gap.axhline(0, **GUIDE)
        for ax in self.figure.axes:
            ax.set(xlim=(-2.5, 2.5), xlabel="length, x")
        self.plain.set(ylim=(0, 0.85), ylabel="density")
        logs.set(ylim=(-7, 0), ylabel="log density")
        gap.set(ylim=(-0.05, 0.8), ylabel="log p(x) − ELBO(x)")
        self.figure.description = (
            "The data's two-peaked density of lengths, with a model's density and its bound just "
            "beneath that, first plain and then in logs. A third panel has the gap between log "
            "p(x) and the ELBO at each length."
        )

    def draw(self, log_p: Array, elbo: Array) -> str:
        curves = [np.exp(log_p), np.exp(elbo), log_p, elbo, log_p - elbo]
        for line, y in zip(self.moving, curves, strict=True):
            line.set_data(LINE, y)
        means = np.average([self.log_q, log_p, elbo], weights=np.exp(self.log_q), axis=1)
        return "Means over the data:  log q {:.3f}  ·  log p {:.3f}  ·  ELBO {:.3f}".format(*means)


def bound(model: Model | None = None) -> Picture:
    """A model of the lengths: its draws, its density by the grid, and its bound."""
    model = or_trained(model, lengths())
    scene, draws = Bound(), diffusion.sample(model, 20_000)[:, 0]
    edges = list(LINE[::2])
    scene.plain.hist(draws, edges, density=True, color=GREY, alpha=0.35, label="its draws")
    log_p, elbo = diffusion.log_density(model, LINE), diffusion.elbo(model, LINE)
    scene.draw(log_p, elbo)
    legend(scene.figure)
    gaps = (log_p - elbo)[np.abs(LINE) <= 2.5]
    scene.figure.description += (
        f" This model, over a histogram of its draws, has {words.peaks(LINE, np.exp(log_p))}, and "
        f"its gap runs from {words.span(gaps)} nats."
    )
    return scene.figure


class Steps(Bound):
    """The ideal model, when the same noise is added in T steps."""

    def __init__(self) -> None:
        super().__init__()
        legend(self.figure)

    def show(self, T: int) -> str:
        return self.draw(*_ideal_curves(T))


@cache
def _ideal_curves(T: int) -> tuple[Array, Array]:
    model = diffusion.ideal(lengths(), diffusion.schedule(T))
    return diffusion.log_density(model, LINE), diffusion.elbo(model, LINE)
