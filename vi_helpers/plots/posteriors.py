"""Any fits beside the exact posterior, one parameter at a time."""

from collections.abc import Mapping, Sequence

import numpy as np

from vi_helpers.inference.posterior import Posterior
from vi_helpers.plots.style import APPROXIMATIONS, TRUTH, Picture, legend, panels

__all__ = ["marginals"]

_SYMBOLS = {"mu": "μ", "sigma": "σ", "tau": "τ"}


def marginals(
    truth: Posterior,
    fits: Mapping[str, Posterior] | None = None,
    *,
    names: Sequence[str] | None = None,
    truth_label: str = "exact posterior",
) -> Picture:
    """A panel for each parameter in `names` (default all), with up to four labelled fits."""
    names, fits = names or truth.names, fits or {}
    if len(fits) > len(APPROXIMATIONS):
        raise ValueError(f"fits has {len(fits)} entries. Plot {len(APPROXIMATIONS)} at a time.")
    figure, axes = panels(len(names), height=3.3)
    labelled = [(truth_label, truth), *fits.items()]
    for ax, name in zip(axes, names, strict=True):
        curves = {label: fit.marginal(name) for label, fit in labelled}
        ends = [curve.ppf([0.0005, 0.9995]) for curve in curves.values()]
        # Each curve gets points of its own, so that a narrow one is not stepped over.
        spans = [(np.min(ends), np.max(ends)), *ends]
        grid = np.unique([np.linspace(low, high, 150) for low, high in spans])
        for (label, curve), style in zip(curves.items(), [TRUTH, *APPROXIMATIONS], strict=False):
            ax.plot(grid, curve.pdf(grid), label=label, **style)
        ax.set(xlabel=_SYMBOLS.get(name, name), ylabel="posterior density", ylim=(0, None))
        ax.locator_params(axis="x", nbins=5)
    legend(figure, columns=3)
    return figure
