"""The widgets of 01_two_models."""

import ipywidgets as widgets

from vi_helpers import datasets
from vi_helpers.chapters.models.plots import STEPS, Chain, Spread
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["chain", "spread"]


def spread() -> Explorer:
    """Fit the Poisson-lognormal model to the doctor visits by hand."""
    return Explorer(
        Spread(datasets.load("randhie")["mdvis"]),
        mu=slider("μ", -1, 2, 1),
        sigma=slider("σ", 0.05, 2, 0.3),
    )


def chain() -> Explorer:
    """What the size of its proposals does to a Metropolis chain."""
    proposal_sd = widgets.SelectionSlider(
        options=[0.03, 0.1, 0.3, 1, 1.5, 3, 10, 30],
        value=0.1,
        description="proposal sd",
        style={"description_width": "initial"},
    )
    return Explorer(Chain(), proposal_sd=proposal_sd, steps=slider("steps", 20, STEPS, STEPS, 20))
