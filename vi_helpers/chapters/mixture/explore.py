"""The widget of 11_mixtures."""

import ipywidgets as widgets

from vi_helpers import datasets
from vi_helpers.chapters.mixture.plots import SWEEPS, Competition
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["ascent"]


def ascent() -> Explorer:
    """Six components competing for Old Faithful's eruptions, sweep by sweep."""
    return Explorer(
        Competition(datasets.load("old_faithful")),
        sweep=slider("sweep", 1, SWEEPS, 1, step=1),
        alpha0=widgets.SelectionSlider(
            options=[0.01, 1, 10, 100], description="α₀", style={"description_width": "initial"}
        ),
        seed=slider("start", 0, 9, 0, step=1),
    )
