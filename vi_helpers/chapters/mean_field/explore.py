"""The widget of 03_gaussian_mean_field."""

from vi_helpers.chapters.mean_field.plots import MOST_SWEEPS, Sweeps
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["ascent"]


def ascent() -> Explorer:
    """Coordinate ascent on the noisy sum, sweep by sweep."""
    return Explorer(
        Sweeps(),
        x=slider("x", -3, 3, 3, step=0.1),
        noise_var=slider("noise variance", 0.05, 3, 1),
        sweeps=slider("sweeps", 1, MOST_SWEEPS, 1, step=1),
    )
