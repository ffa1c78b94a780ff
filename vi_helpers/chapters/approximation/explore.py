"""The widget of 04_posterior_approximation."""

from vi_helpers.chapters.approximation.plots import Penalties
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["penalties"]


def penalties() -> Explorer:
    """An isotropic q over a posterior with two scales, and the penalty on each axis."""
    return Explorer(
        Penalties(),
        sigma1=slider("σ₁", 0.5, 4, 1),
        sigma2=slider("σ₂", 0.5, 4, 3),
        lam=slider("λ", 0.3, 4, 2),
    )
