"""Any fits, alone or beside the exact posterior, one parameter at a time."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

from vi_helpers.inference.parameters import gathered
from vi_helpers.inference.posterior import APPROXIMATE, EXACT, Posterior
from vi_helpers.inference.reporting import abridged
from vi_helpers.plots._overview import Layer, as_posterior, densities, description, intervals
from vi_helpers.plots.style import (
    APPROXIMATIONS,
    TRUTH,
    Picture,
    approximations,
    blank,
    legend,
    panels,
)

__all__ = ["marginals", "overview"]

COLUMNS = 4
MOST_DENSITIES = 8  # in an overview
MOST_PANELS = 100


def marginals(
    truth: Posterior,
    fits: Mapping[str, Posterior] | None = None,
    *,
    names: Sequence[str] | None = None,
    truth_label: str = EXACT,
) -> Picture:
    """A panel for each parameter in `names` (default all), with any labelled fits.

    If `truth` is a sampler's draws or an approximation, it is labelled as that.
    """
    names, styles = _chosen(truth, names), approximations()
    if len(names) > MOST_PANELS:
        raise ValueError(f"{len(names):,} panels are too many. Choose `names`, or use overview.")
    label = truth._kind if truth_label == EXACT else truth_label
    layers = [Layer(label, truth, next(styles) if label == APPROXIMATE else TRUTH)]
    layers += [Layer(label, fit, next(styles)) for label, fit in (fits or {}).items()]
    rows, columns = ceil(len(names) / COLUMNS), min(len(names), COLUMNS)
    figure, axes = panels(columns, rows=rows, height=1 + 2.3 * rows)
    parts = [densities(ax, name, layers, columns) for ax, name in zip(axes, names, strict=False)]
    figure.description = description(parts)
    for ax in axes[len(names) :]:
        ax.remove()
    legend(figure, columns=3)
    return figure


def overview(fit: Posterior, beside: Any = None, *, names: Sequence[str] | None = None) -> Picture:
    """One picture of a fit of any size: a density for each single parameter, and a row of
    intervals for each array of them. More than eight single ones also make a row of intervals.

    `beside` is another posterior, such as the exact one or `hmc`'s, or a table of draws.
    `names` picks parameters, where "a" stands for a[0], a[1], and so on.
    """
    chosen, layers = _chosen(fit, names), _layers(fit, beside)
    groups = gathered(chosen).values()
    singles = [chosen[places[0]] for places, shape in groups if not shape]
    arrays = [[chosen[place] for place in places] for places, shape in groups if shape]
    if len(singles) > MOST_DENSITIES:
        singles, arrays = [], [singles, *arrays]
    columns = min(max(len(singles), 1), COLUMNS)
    top_rows = ceil(len(singles) / columns)
    rows = top_rows + len(arrays)

    figure = blank(9.0 if arrays else min(9.0, 2 + 3.5 * columns), 0.8 + 2.4 * rows)
    grid = figure.add_gridspec(rows, columns)
    parts = []
    for i, name in enumerate(singles):
        parts.append(densities(figure.add_subplot(grid[divmod(i, columns)]), name, layers, columns))
    for row, entries in enumerate(arrays, start=top_rows):
        parts.append(intervals(figure.add_subplot(grid[row, :]), entries, layers))
    figure.description = description(parts)
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
    legend(figure)
    return figure


def _layers(fit: Posterior, beside: Any) -> list[Layer]:
    """Whichever is nearer to the truth comes first, and is blue unless it is an approximation."""
    if beside is None:
        labelled = [(fit._kind, fit)]
    elif isinstance(beside, Posterior):
        label = f"{beside._kind} beside it" if beside._kind == fit._kind else beside._kind
        labelled = [(label, beside), (fit._kind, fit)]
    else:
        labelled = [("draws", as_posterior(beside, fit.names)), (fit._kind, fit)]
    labelled.sort(key=lambda pair: (pair[1]._kind == APPROXIMATE, pair[1]._kind != EXACT))
    styles = iter(APPROXIMATIONS[::2])  # red and purple, which differ even in thin lines
    first_style = next(styles) if labelled[0][1]._kind == APPROXIMATE else TRUTH
    return [Layer(*pair, next(styles) if i else first_style) for i, pair in enumerate(labelled)]


def _chosen(fit: Posterior, names: Sequence[str] | None) -> list[str]:
    if not isinstance(fit, Posterior):
        raise ValueError(f"A {type(fit).__name__} is not a posterior. Pass the result of a fit.")
    chosen = []
    for name in [names] if isinstance(names, str) else [] if names is None else names:
        entries = [each for each in fit.names if name in (each, each.partition("[")[0])]
        if not entries:
            raise ValueError(f"names has {name!r}. Choose from {abridged(fit.names)}.")
        chosen += entries
    return list(dict.fromkeys(chosen or fit.names))
