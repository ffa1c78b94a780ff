"""The widget of 09_stochastic_vi."""

import ipywidgets as widgets

from vi_helpers import datasets
from vi_helpers.chapters.svi.plots import Steps
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["steps"]


def steps() -> Explorer:
    """SVI on the doctor visits, with each of its parts under a control."""
    return Explorer(
        Steps(datasets.load("randhie")["mdvis"].to_numpy()),
        batch_size=slider("batch size B", 10, 500, 100, step=10),
        power=slider("power κ", 0, 2, 0.6, step=0.1),
        rescale=widgets.Checkbox(True, description="factor n/B", indent=False),
        natural=widgets.Checkbox(True, description="natural gradient", indent=False),
    )
