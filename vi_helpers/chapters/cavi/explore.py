"""The widget of 05_coordinate_ascent."""

from vi_helpers.chapters.cavi.plots import LocalFactor
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["local_factor"]


def local_factor() -> Explorer:
    """One count's free-form factor, beside the best Gaussian."""
    return Explorer(
        LocalFactor(),
        x=slider("count x", 0, 20, 0, step=1),
        M=slider("M", -2, 2, 0.4, step=0.1),
        sigma=slider("σ = 1/√τ", 0.3, 3, 2, step=0.1),
    )
