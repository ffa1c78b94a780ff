"""The widget of 10_trusting_the_fit."""

from vi_helpers.chapters.trust.plots import Coverage
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["coverage"]


def coverage() -> Explorer:
    """How often 95% intervals cover the truth, when they are off centre or of the wrong width."""
    return Explorer(
        Coverage(),
        bias=slider("bias b", 0, 4, 0, step=0.1),
        ratio=slider("width ratio r", 0.1, 2, 1),
    )
