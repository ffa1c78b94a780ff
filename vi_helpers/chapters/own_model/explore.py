"""The widget of 13_your_own_model."""

from vi_helpers import datasets
from vi_helpers.chapters.own_model.plots import Outliers
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["outliers"]


def outliers() -> Explorer:
    """Move Newcomb's worst reading, and both models are fitted again."""
    widest_and_tallest = [(-64, 100), (28, 1)]
    return Explorer(
        Outliers(datasets.load("newcomb")["time"], widest_and_tallest),
        worst=slider("worst reading", -64, 28, -44, step=2),
        nu=slider("ν", 1, 100, 4, step=1),
    )
