"""Algorithms that know no model. docs/contributing.md gives an order in which to read them.

What the notebooks teach is here, one method to a file. The machinery behind `fit` is in _fit/.
"""

from vi_helpers._lazy import submodules
from vi_helpers.inference.black_box import fit
from vi_helpers.inference.constraints import interval, positive, real, simplex
from vi_helpers.inference.effective_size import effective_sample_size
from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.inference.gradients import reparameterised_gradient, score, score_gradient
from vi_helpers.inference.hamiltonian import hmc
from vi_helpers.inference.mean_field import coordinate_ascent, sweep, update_on_grid
from vi_helpers.inference.metropolis import random_walk
from vi_helpers.inference.monte_carlo import monte_carlo_elbo
from vi_helpers.inference.natural import fisher, natural_gradient
from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.inference.pareto import pareto_k, pareto_threshold
from vi_helpers.inference.reporting import FitWarning
from vi_helpers.inference.robbins_monro import Schedule, blend, stochastic_ascent, tail_average

__all__ = [
    "FitWarning",
    "Gaussian",
    "NormalWishart",
    "Schedule",
    "blend",
    "coordinate_ascent",
    "effective_sample_size",
    "fisher",
    "fit",
    "hmc",
    "interval",
    "kl",
    "monte_carlo_elbo",
    "natural_gradient",
    "pareto_k",
    "pareto_threshold",
    "positive",
    "random_walk",
    "real",
    "reparameterised_gradient",
    "score",
    "score_gradient",
    "simplex",
    "stochastic_ascent",
    "sweep",
    "tail_average",
    "update_on_grid",
]

__getattr__ = submodules(__name__)
