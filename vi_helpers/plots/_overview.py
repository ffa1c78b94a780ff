"""The panels of `posteriors.overview`: a density for a single parameter, intervals for many."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from vi_helpers.inference.arrays import finite_array
from vi_helpers.inference.draws import Draws
from vi_helpers.inference.labels import columns_by_name
from vi_helpers.inference.posterior import Posterior
from vi_helpers.plots import words

MOST_INTERVALS = 200  # in one panel
MOST_NAMED = 30  # entries whose names fit under a panel
MOST_DESCRIBED = 8  # panels
_SYMBOLS = {"mu": "μ", "sigma": "σ", "tau": "τ"}


class Layer(NamedTuple):
    label: str
    posterior: Posterior
    style: dict[str, Any]


def densities(ax: Axes, name: str, layers: Sequence[Layer], columns: int) -> str:
    """One of so many `columns` of panels. Returns its part of the figure's description."""
    curves = [layer.posterior.marginal(name) for layer in layers]
    ends = [curve.ppf([0.0005, 0.9995]) for curve in curves]
    # Each curve gets points of its own, so that a narrow one is not stepped over.
    spans = [(np.min(ends), np.max(ends)), *ends]
    grid = np.unique([np.linspace(low, high, 150) for low, high in spans])
    for layer, curve in zip(layers, curves, strict=True):
        ax.plot(grid, curve.pdf(grid), label=layer.label, **layer.style)
    ax.set(xlabel=_SYMBOLS.get(name, name), ylabel="posterior density", ylim=(0, None))
    ax.locator_params(axis="x", nbins=5 if columns < 4 else 3)
    middles = [words.span(curve.ppf([0.025, 0.975])) for curve in curves]
    return f"the middle 95% of {ax.get_xlabel()} is {_for_each(layers, middles)}"


def intervals(ax: Axes, names: Sequence[str], layers: Sequence[Layer]) -> str:
    """Each entry's mean and 95% interval, with the layers side by side. Returns words likewise."""
    stride = -(-len(names) // MOST_INTERVALS)
    shown = names[::stride]
    places = np.arange(len(shown))
    thickness = np.clip(60 / len(shown), 0.6, 1.8)
    widths = []
    for i, layer in enumerate(layers):
        marginals = [layer.posterior.marginal(name) for name in shown]
        low, high = np.transpose([marginal.ppf([0.025, 0.975]) for marginal in marginals])
        widths.append(words.about(np.mean(high - low)))
        x = places + 0.3 * (i - (len(layers) - 1) / 2)
        means = [marginal.mean() for marginal in marginals]
        ax.vlines(x, low, high, **(layer.style | {"linewidth": thickness}))
        ax.plot(x, means, "o", color=layer.style["color"], markersize=1 + 2 * thickness)
        ax.plot([], [], label=layer.label, **layer.style)
    ticks = places if len(shown) <= MOST_NAMED else places[:: len(shown) // 10]
    ax.set_xticks(ticks, [shown[tick] for tick in ticks], rotation=90 if len(ticks) > 12 else 0)
    ax.set(xlim=(-0.7, len(shown) - 0.3), ylabel="mean and 95% interval")
    if stride > 1:
        ax.set_xlabel(f"one in {stride} of {len(names):,} entries")
    row = f"a row of {len(shown)} intervals, {shown[0]} to {shown[-1]}"
    return f"{row}, has a mean width of {_for_each(layers, widths)}"


def _for_each(layers: Sequence[Layer], values: Sequence[str]) -> str:
    pairs = zip(layers, values, strict=True)
    return words.listed(f"{value} for “{layer.label}”" for layer, value in pairs)


def description(parts: Sequence[str]) -> str:
    """From what `densities` and `intervals` returned, panel by panel."""
    more = f" There are {len(parts)} panels in all." if len(parts) > MOST_DESCRIBED else ""
    return f"Posteriors, one parameter at a time: {words.clauses(parts[:MOST_DESCRIBED])}.{more}"


def as_posterior(draws: Any, names: tuple[str, ...]) -> Posterior:
    """A table of draws, with a column for each of `names`. It is only drawn, so needs no checks."""
    table = finite_array("beside", columns_by_name("beside", draws, names), 2)
    if table.shape[1] != len(names) or len(table) < 2:
        why = f"Pass a row for each draw, and a column for each of {len(names)} parameters."
        raise ValueError(f"beside has shape {table.shape}. {why}")
    unknown = np.full(len(names), np.nan)
    return Draws(names=names, draws=table, effective_draws=unknown, acceptance=1, converged=True)
