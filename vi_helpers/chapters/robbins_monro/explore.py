"""The widget of 07_robbins_monro."""

from vi_helpers.chapters.robbins_monro.plots import Steps
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["steps"]


def steps() -> Explorer:
    """Noisy steps towards a root, of size first · t^−power."""
    return Explorer(
        Steps(),
        first=slider("first step", 0.05, 3, 0.5),
        power=slider("power κ", 0, 2, 0.7),
        slope=slider("slope a", 0.1, 2, 1),
        noise=slider("noise σ", 0, 3, 1),
    )
