"""The widget of 21_structured_mean_field."""

from vi_helpers.chapters.ising.plots import FourAnswers
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["denoising"]


def denoising() -> Explorer:
    """The exact posterior of the digit, and its three approximations."""
    return Explorer(FourAnswers(), w=slider("coupling w", 0, 1, 0.6, step=0.1))
