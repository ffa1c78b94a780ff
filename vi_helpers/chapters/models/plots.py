"""Figures for the normal and Poisson-lognormal models, and for a Metropolis chain."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array
from vi_helpers.inference.effective_size import effective_sample_size
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.metropolis import walk
from vi_helpers.models import one_patient
from vi_helpers.models.poisson_lognormal.log_pmf import log_pmf
from vi_helpers.models.poisson_lognormal.moment_estimates import mean_and_variance
from vi_helpers.plots import words
from vi_helpers.plots.frame import Arrowheads, peak_note
from vi_helpers.plots.style import (
    APPROXIMATION,
    BLUE,
    GREY,
    INK,
    RED,
    TRUTH,
    Picture,
    legend,
    panels,
)

__all__ = ["chain", "evidence", "measurements"]

COUNTS = np.arange(21)
LOG_RATES = np.linspace(-5, 5, 401)
STEPS, START, EDGES = 1000, -2.5, np.linspace(-3, 3, 31)


def measurements(x: ArrayLike, *, xlabel: str, today: float) -> Picture:
    """A histogram, the normal with its mean and sd, and the value that is accepted `today`."""
    x = finite_array("x", x, 1)
    figure, [ax] = panels(width=7.5, height=3.2)
    ax.hist(x, "fd", density=True, color=BLUE, alpha=0.45, rwidth=0.92, label="measurements")
    grid = np.linspace(x.min() - x.std(), x.max() + x.std(), 300)
    fitted = np.exp(log_normal(grid, x.mean(), x.std()))
    ax.plot(grid, fitted, label="best-fitting normal", **APPROXIMATION)
    ax.axvline(today, color=INK, linestyle=":", label="today's value")
    ax.set(xlabel=xlabel, ylabel="density")
    legend(figure)
    figure.description = (
        f"A histogram of {len(x)} measurements of {words.plain(xlabel)}, under the best-fitting "
        f"normal, which has mean {words.about(x.mean())} and sd {words.about(x.std())}. "
        f"{words.histogram(*np.histogram(x, 'fd'))}. A line marks today's value, {today:g}, with "
        f"{np.mean(x > today):.0%} of the measurements above it."
    )
    return figure


class Spread:
    """The distribution of the log rates, beside the counts that it predicts and those seen."""

    def __init__(self, observed: ArrayLike) -> None:
        self.observed = finite_array("observed", observed, 1)
        self.figure, [latent, seen] = panels(2)
        [self.rates] = latent.plot([], [], **APPROXIMATION)
        latent.set(xlim=(-5, 5), ylim=(0, 1.4), xlabel="log rate z", ylabel="density")
        shares = np.mean(self.observed[:, None] == COUNTS, axis=0)
        seen.bar(COUNTS, shares, color=BLUE, alpha=0.45, label="observed")
        [self.predicted] = seen.plot([], [], marker=".", label="model", **APPROXIMATION)
        seen.set(ylim=(0, 0.72), xticks=COUNTS[::5], xlabel="count x", ylabel="probability")
        legend(self.figure)
        self.arrowheads = Arrowheads(self.rates)
        self.moving = [self.rates, self.predicted, *self.arrowheads.artists]
        self.figure.description = (
            "On the left is the normal density of the log rates. On the right, the probabilities "
            f"that it gives to the counts from 0 to {COUNTS[-1]} are a curve over bars of the "
            f"observed shares, of which the tallest is at {shares.argmax()}."
        )

    def show(self, mu: float, sigma: float) -> str:
        self.rates.set_data(LOG_RATES, np.exp(log_normal(LOG_RATES, mu, sigma)))
        probabilities = np.exp(log_pmf(COUNTS, mu, sigma))
        self.predicted.set_data(COUNTS, probabilities)
        self.arrowheads.place()
        mean, variance = mean_and_variance(mu, sigma)
        model = _summary(mean, variance, max(1 - probabilities.sum(), 0))
        x = self.observed
        observed = _summary(x.mean(), x.var(), np.mean(x > COUNTS[-1]))
        return f"model: {model}  ·  observed: {observed}" + peak_note("the density", self.rates)


def _summary(mean: float, variance: float, tail: float) -> str:
    return f"mean {mean:.2f}, variance {variance:.1f}, {tail:.1%} above {COUNTS[-1]}"


def evidence() -> Picture:
    """The patient's prior and likelihood, and their product, whose area is the evidence."""
    z = one_patient.GRID
    log_prior = log_normal(z, one_patient.MU, one_patient.SIGMA)
    log_joint = one_patient.log_joint(z[:, None])
    figure, [factors, product] = panels(2, height=3.4)
    factors.plot(z, np.exp(log_prior), ":", color=GREY, linewidth=2, label="prior p(z)")
    factors.plot(z, np.exp(log_joint - log_prior), "-.", color=INK, label="likelihood p(x | z)")
    factors.set(ylabel="density, or probability")
    product.plot(z, np.exp(log_joint), label="their product", **TRUTH)
    area = f"its area, p(x) = {np.exp(one_patient.log_evidence()):.4f}"
    product.fill_between(z, np.exp(log_joint), color=GREY, alpha=0.3, linewidth=0, label=area)
    product.set(ylabel="joint p(x, z)")
    for ax in (factors, product):
        ax.set(xlim=(-3.5, 4), ylim=(0, None), xlabel="log rate z")
    legend(figure)
    figure.description = (
        "On the left, against the log rate z, are a wide prior and a narrower likelihood that "
        "peaks a little to its right. On the right, their product is a single bump near z = 1, "
        f"with {area}."
    )
    return figure


@cache
def _patients_chain(proposal_sd: float) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    states, moved = walk(one_patient.log_joint, np.array([[START]]), proposal_sd, STEPS, rng)
    return states[:, 0], moved


class Chain:
    """A Metropolis chain on the patient's posterior, and the histogram of where it has been."""

    def __init__(self) -> None:
        self.figure, [trace, density] = panels(2)
        [self.path] = trace.plot([], [], color=RED, linewidth=0.7)
        trace.set(xlim=(-10, STEPS), ylim=(-3, 3), xlabel="step", ylabel="z")
        posterior = np.exp(one_patient.log_posterior())
        density.plot(one_patient.GRID, posterior, label="posterior", **TRUTH)
        [self.bars] = density.plot([], [], label="the chain's states", **APPROXIMATION)
        density.set(xlim=(-3, 3), ylim=(0, 1.3), xlabel="z", ylabel="density")
        legend(self.figure)
        self.arrowheads = Arrowheads(self.path, self.bars)
        self.moving = [self.path, self.bars, *self.arrowheads.artists]
        self.figure.description = (
            "On the left is the trace of a Metropolis chain, step by step, from a start far below "
            "the posterior. On the right, a histogram of its states lies over the posterior, "
            "which peaks near z = 1."
        )

    def show(self, proposal_sd: float, steps: int) -> str:
        states, moved = (values[:steps] for values in _patients_chain(proposal_sd))
        self.path.set_data(np.arange(steps + 1), np.append(START, states))
        heights = np.histogram(states, EDGES)[0] / (steps * (EDGES[1] - EDGES[0]))
        self.bars.set_data(EDGES.repeat(2)[1:-1], heights.repeat(2))
        self.arrowheads.place()
        worth = effective_sample_size(states)
        caption = f"{moved.mean():.0%} of proposals accepted  ·  effective sample size {worth:.0f}"
        return caption + peak_note("the histogram", self.bars)


def chain(proposal_sd: float) -> Picture:
    """A thousand Metropolis steps on the patient's posterior, from a poor start."""
    scene = Chain()
    caption = scene.show(proposal_sd, STEPS)
    scene.figure.description += f" With a proposal sd of {proposal_sd:g}, {words.spoken(caption)}."
    return scene.figure
