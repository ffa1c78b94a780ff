"""The widget of 20_logistic_regression."""

from vi_helpers import datasets
from vi_helpers.chapters.logistic.plots import FourFits
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["four_fits"]


def four_fits() -> Explorer:
    """The four methods, as the prior widens and the warmest flights with distress are left out."""
    flights = datasets.load("challenger")
    x = (flights["temperature_f"].to_numpy() - 70) / 10
    return Explorer(
        FourFits(x, flights["any_distress"].to_numpy()),
        prior_sd=slider("prior sd", 0.5, 10, 2.5, step=0.5),
        left_out=slider("flights left out", 0, 3, 0, step=1),
    )
