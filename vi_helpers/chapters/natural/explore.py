"""The widgets of 08_natural_gradient."""

import ipywidgets as widgets

from vi_helpers.chapters.natural.plots import COORDINATES, Race
from vi_helpers.explore.explorer import Explorer, slider
from vi_helpers.plots.globe import Globe

__all__ = ["globe", "race"]


def globe() -> Explorer:
    """The straight line on a flat map, beside the shortest route on the globe."""
    return Explorer(
        Globe(),
        latitude=slider("latitude", 0, 80, 40, step=5),
        gap=slider("degrees apart", 10, 170, 120, step=10),
    )


def race() -> Explorer:
    """Ordinary and natural steps up the patient's ELBO, in a choice of coordinates."""
    options = [(label, name) for name, label in COORDINATES.items()]
    return Explorer(
        Race(),
        rho=slider("step size ρ", 0.02, 1, 0.3, step=0.02),
        coordinates=widgets.Dropdown(options=options, description="steps in"),
    )
