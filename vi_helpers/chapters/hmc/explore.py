"""The widgets of 15_hamiltonian."""

from vi_helpers.chapters.hmc.scenes import MOST_LEAPS, Divergences, Path
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["divergences", "path"]


def path() -> Explorer:
    """One leapfrog trajectory across a correlated Gaussian, and its error in energy."""
    return Explorer(
        Path(),
        size=slider("step size h", 0.02, 0.7, 0.2, step=0.02),
        n_leaps=slider("leapfrog steps", 1, MOST_LEAPS, 20, step=1),
    )


def divergences() -> Explorer:
    """The parts of the eight schools' posterior that a given step size cannot explore."""
    return Explorer(Divergences(), size=slider("step size h", 0.05, 1, 0.4))
