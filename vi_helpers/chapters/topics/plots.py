"""Figures for topic models."""

import numpy as np
import scipy
from numpy.typing import NDArray

from vi_helpers.datasets.passages import Passages
from vi_helpers.inference.arrays import Array
from vi_helpers.models import two_topics
from vi_helpers.models.topics import TopicFit
from vi_helpers.plots import words
from vi_helpers.plots.style import (
    APPROXIMATION,
    APPROXIMATIONS,
    GUIDE,
    RED,
    TRUTH,
    Picture,
    legend,
    panels,
)

__all__ = ["one_document", "over_time", "race", "recovered"]


class OneDocument:
    """p(θ | x) and q(θ) for a document of two words, of which 60% are the first."""

    def __init__(self) -> None:
        self.figure, [ax] = panels(width=6.5, height=3.4)
        [self.truth] = ax.plot([], [], label="exact posterior", **TRUTH)
        [self.q] = ax.plot([], [], label="q", **APPROXIMATION)
        ax.set(xlim=(0, 1), ylim=(0, 8.5), xlabel="θ₁, the proportion of topic 1", ylabel="density")
        legend(self.figure)
        self.moving = [self.truth, self.q]
        self.figure.description = (
            "Two densities of the proportion of topic 1 in one document, from 0 to 1: the exact "
            "posterior, and q."
        )

    def show(self, purity: float, length: int) -> str:
        war = round(0.6 * length)
        x = war, length - war
        p, q = two_topics.exact(x, purity), two_topics.approximation(x, purity)
        self.truth.set_data(two_topics.THETA, p)
        self.q.set_data(two_topics.THETA, q)
        p_is, q_is = ("{:.2f} ± {:.3f}".format(*two_topics.mean_and_sd(each)) for each in (p, q))
        return f"{x[0]} of “war” and {x[1]} of “tax”  ·  exact θ₁: {p_is}  ·  q: {q_is}"


def one_document(purity: float, length: int) -> Picture:
    """The exact posterior of one document's proportions, and its q."""
    scene = OneDocument()
    caption = scene.show(purity, length)
    scene.figure.suptitle(caption, fontsize="medium")
    scene.figure.description += f" The document has {words.spoken(caption)}."
    return scene.figure


def recovered(planted: Array, fitted: Array) -> Picture:
    """Each true topic under the fitted one that matches it, since their order is arbitrary."""
    distances = np.abs(planted[:, None] - fitted).sum(axis=-1)
    figure, axes = panels(len(planted), height=2.7)
    trues, founds = scipy.optimize.linear_sum_assignment(distances)
    for ax, true, found in zip(axes, trues, founds, strict=True):
        ax.plot(planted[true], label="true topic", **TRUTH)
        ax.plot(fitted[found], label="its mean under q", **APPROXIMATION)
        ax.set(xlabel="word", ylim=(0, 1.1 * max(planted.max(), fitted.max())))
    axes[0].set_ylabel("probability")
    legend(figure)
    furthest = np.abs(planted[trues] - fitted[founds]).max()
    figure.description = (
        "Each true topic's probabilities over the words, with those of the fitted topic that "
        f"matches it. The true ones peak at words {words.listed(planted.argmax(axis=1))}, with "
        f"heights up to {words.about(planted.max())}. No fitted curve is more than "
        f"{words.about(furthest)} from its true one."
    )
    return figure


def race(fits: dict[str, TopicFit], baseline: float) -> Picture:
    """Held-out scores against the documents read, above the score of a single topic."""
    figure, [ax] = panels(width=7)
    for (label, fit), style in zip(fits.items(), APPROXIMATIONS, strict=False):
        ax.plot(fit.seen, fit.scores, marker="o", markersize=4, label=label, **style)
    ax.axhline(baseline, label="one topic", **GUIDE)
    ax.set(xscale="log", xlabel="documents read", ylabel="held-out score, in nats per word")
    legend(figure)
    results = [
        f"“{label}” goes from {fit.scores[0]:.2f} after {fit.seen[0]:,.0f} documents"
        f" to {fit.scores[-1]:.2f} after {fit.seen[-1]:,.0f}"
        for label, fit in fits.items()
        if len(fit.scores)
    ]
    figure.description = (
        "Held-out scores against the documents read, on a log scale, with a horizontal line at "
        f"{baseline:.2f} for one topic. {words.clauses(results)}."
    )
    return figure


def by_year(fit: TopicFit, corpus: Passages) -> tuple[NDArray[np.int64], Array, list[str]]:
    """The years, each topic's mean proportion in them, and its top words, oldest topic first."""
    years, theta = np.unique(corpus.years), fit.proportions(corpus.counts)
    shares = np.array([theta[corpus.years == year].mean(axis=0) for year in years])
    order, top = np.argsort(years @ shares / shares.sum(axis=0)), fit.top_words(corpus.words, 4)
    return years, shares[:, order], [", ".join(top[k]) for k in order]


def over_time(fit: TopicFit, corpus: Passages) -> Picture:
    """A panel for each topic: its share of each year's passages."""
    years, shares, labels = by_year(fit, corpus)
    rows = (len(labels) + 1) // 2
    figure, axes = panels(2, rows=rows, height=0.4 + 1.35 * rows)
    for ax, share, label in zip(axes, shares.T, labels, strict=False):
        ax.fill_between(years, share, color=RED, alpha=0.7, linewidth=0)
        ax.set(xlim=(years[0], years[-1]), ylim=(0, shares.max()))
        ax.set_title(label, fontsize="medium", loc="left")
    for ax in axes[len(labels) :]:
        ax.remove()
    figure.supxlabel("year", fontsize="medium")
    figure.supylabel("mean proportion of a passage", fontsize="medium")
    peaks = [
        f"{label} in {years[share.argmax()]}" for label, share in zip(labels, shares.T, strict=True)
    ]
    figure.description = (
        f"A panel for each of {len(labels)} topics, with its share of the passages in each year "
        f"from {years[0]} to {years[-1]}. By their top words, they peak as follows: "
        f"{words.clauses(peaks)}."
    )
    return figure


class OneYear:
    """A bar for each topic: its share of one year's passages."""

    def __init__(self, fit: TopicFit, corpus: Passages) -> None:
        self.years, self.shares, labels = by_year(fit, corpus)
        self.figure, [ax] = panels(width=8)
        self.moving = list(ax.barh(range(len(labels)), 0, color=RED, alpha=0.7, tick_label=labels))
        ax.set(xlim=(0, self.shares.max()), xlabel="mean proportion of a passage")
        ax.invert_yaxis()
        self.figure.description = (
            "A bar for each topic's share of one year's passages. From the oldest topic to the "
            f"newest, their top words are: {words.clauses(labels)}."
        )

    def show(self, year: int) -> str:
        nearest = np.abs(self.years - year).argmin()
        for bar, share in zip(self.moving, self.shares[nearest], strict=True):
            bar.set_width(share)
        top = self.shares[nearest].max()
        return f"In {self.years[nearest]}, the leading topic takes {top:.0%}."
