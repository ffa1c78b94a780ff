"""The widgets of 02_kl_and_elbo."""

from vi_helpers.chapters.elbo.plots import Bound, TwoOrders
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["bound", "two_orders"]


def bound() -> Explorer:
    """As q moves, the ELBO and the KL change, and their sum stays at log p(x)."""
    return Explorer(Bound(), m=slider("m", -1, 2, 0, 0.02), s=slider("s", 0.1, 1.6, 1, 0.02))


def two_orders() -> Explorer:
    """One normal on two modes, with its reverse KL and its forward KL."""
    return Explorer(
        TwoOrders(),
        m=slider("m", -4, 4, 1),
        s=slider("s", 0.4, 3, 0.5),
        d=slider("peaks at ±", 0.6, 3, 2),
    )
