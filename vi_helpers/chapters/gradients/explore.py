"""The widget of 06_gradient_estimators."""

from vi_helpers.chapters.gradients.plots import Clouds
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["clouds"]


def clouds() -> Explorer:
    """Three estimators' clouds around the exact gradient."""
    return Explorer(
        Clouds(),
        n_draws=slider("draws S", 2, 100, 10, step=1),
        constant=slider("added to log p", -20, 20, 0, step=0.5),
    )
