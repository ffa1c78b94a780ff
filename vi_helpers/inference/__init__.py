"""Algorithms that know no model."""

from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.inference.mean_field import coordinate_ascent, sweep, update_on_grid
from vi_helpers.inference.reporting import FitWarning
from vi_helpers.inference.robbins_monro import Schedule, blend, tail_average

__all__ = [
    "FitWarning",
    "Gaussian",
    "Schedule",
    "blend",
    "coordinate_ascent",
    "kl",
    "sweep",
    "tail_average",
    "update_on_grid",
]
