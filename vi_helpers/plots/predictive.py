"""Does a model predict data like those that were seen?"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array, refuse, whole_number
from vi_helpers.inference.labels import is_numbering, row_labels
from vi_helpers.plots import words
from vi_helpers.plots.style import APPROXIMATIONS, BLUE, Picture, legend, panels

__all__ = ["counts"]

Prediction = Callable[[Array], ArrayLike] | ArrayLike
MOST_BARS = 60
_NOT_A_COUNT = "is not a count. Pass whole numbers from 0 up"


def counts(
    observed: ArrayLike,
    predictions: Mapping[str, Prediction] | None = None,
    *,
    up_to: int | None = None,
    xlabel: str = "count",
) -> Picture:
    """How often each count was observed, against up to four labelled predictions.

    A prediction is either a function from an array of counts to their probabilities, or replicated
    data sets, of shape (draws, len(observed)), such as `poisson_lognormal.replicate` makes. These
    are drawn as their mean, in a band that holds 95% of them.

    The left panel shows the bulk, from 0 to `up_to` (by default, the 99th percentile). The right
    one shows the tail, out to the largest count.
    """
    observed, predictions = _as_counts("observed", observed, 1), predictions or {}
    if len(predictions) > len(APPROXIMATIONS):
        most = len(APPROXIMATIONS)
        raise ValueError(f"predictions has {len(predictions)} entries. Plot {most} at a time.")
    top = max(np.quantile(observed, 0.99), 4) if up_to is None else whole_number("up_to", up_to)
    width = int(top // MOST_BARS) + 1
    edges = np.arange(0, top + width + 1, width)
    centres = edges[:-1] + (width - 1) / 2
    thresholds = np.unique(np.linspace(0, max(observed.max(), 4), 200).round())

    figure, [bulk, tail] = panels(2)
    seen = -np.diff(_at_least(observed, edges))
    bulk.bar(centres, seen, 0.8 * width, color=BLUE, alpha=0.45, label="observed")
    tail.plot(thresholds, _at_least(observed, thresholds), color=BLUE, linewidth=1.8)
    tallest, far = seen.argmax(), len(thresholds) // 2
    predicted = []
    for (label, prediction), style in zip(predictions.items(), APPROXIMATIONS, strict=False):
        rows = _predicted(label, prediction, len(observed), np.concatenate([edges, thresholds]))
        in_bars, in_tail = -np.diff(rows[:, : len(edges)]), rows[:, len(edges) :]
        both = f"{in_bars[:, tallest].mean():z,.0f} and {in_tail[:, far].mean():z,.0f}"
        predicted.append(f"“{label}” predicts {both}")
        for ax, x, y, marker in [(bulk, centres, in_bars, "."), (tail, thresholds, in_tail, "")]:
            ax.plot(x, y.mean(axis=0), label=label, marker=marker, **style)
            band = np.quantile(y, [0.025, 0.975], axis=0)
            ax.fill_between(x, *band, color=style["color"], alpha=0.18, linewidth=0)
    bulk.set(xlabel=xlabel, ylabel="rows with this count" if width == 1 else "rows in this range")
    tail.set_ylim(0.5, 2 * len(observed))
    tail.set(xlabel=xlabel, ylabel="rows with at least this count", yscale="log")
    for ax in (bulk, tail):
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    legend(figure, columns=3)
    figure.description = (
        f"Bars of how often each value of “{words.plain(xlabel)}” was observed, beside the tail, "
        f"on a log scale. The tallest bar, at {centres[tallest]:g}, holds {seen[tallest]:,.0f} "
        f"rows, and {np.sum(observed >= thresholds[far]):,} rows have {thresholds[far]:,.0f} or "
        "more."
    )
    if predicted:
        figure.description += f" For these two numbers, {words.clauses(predicted)}."
    return figure


def _as_counts(name: str, values: ArrayLike, ndim: int) -> Array:
    array = finite_array(name, values, ndim)
    refuse(name, array, (array < 0) | (array != array.round()), _NOT_A_COUNT)
    return array


def _at_least(values: Array, thresholds: Array) -> Array:
    """How many of the values reach each threshold."""
    return len(values) - np.searchsorted(np.sort(values), thresholds).astype(float)


def _probabilities(name: str, pmf: Callable[[Array], Any], k: Array) -> Array:
    """The probability of each count in k. If `pmf` gives a Series, its labels are the counts."""
    given = pmf(k)
    labels = row_labels(given)
    if labels is not None and not is_numbering(labels):
        if labels.has_duplicates or not set(k) <= set(labels):
            why = f"Label it with each count from 0 to {len(k) - 1} once, or give an array."
            raise ValueError(f"{name} gives a Series whose labels are not the counts. {why}")
        given = given.loc[k]
    probabilities = finite_array(name, given, 1)
    if len(probabilities) < len(k):
        why = f"Give one for each of the {len(k)} counts that it is passed."
        raise ValueError(f"{name} gives {len(probabilities)} probabilities. {why}")
    return probabilities


def _predicted(label: str, prediction: Prediction, n: int, thresholds: Array) -> Array:
    """How many of n rows reach each threshold, with a row for each replicated data set."""
    name = f"predictions[{label!r}]"
    if callable(prediction):
        if thresholds.max() > 1e6:
            why = "Counts above a million are too many to sum. Pass replicated data sets."
            raise ValueError(f"{name} is a function. {why}")
        probabilities = _probabilities(name, prediction, np.arange(thresholds.max()))
        below = np.concatenate([[0], np.cumsum(probabilities)])
        return n * (1 - below[None, thresholds.astype(int)])
    replicates = _as_counts(name, prediction, 2)
    if replicates.shape[1] != n:
        why = f"Give each replicated data set a row of {n} counts, as many as were observed."
        raise ValueError(f"{name} has shape {replicates.shape}. {why}")
    return np.array([_at_least(replicate, thresholds) for replicate in replicates])
