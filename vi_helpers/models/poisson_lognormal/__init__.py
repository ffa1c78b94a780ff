"""Counts with a latent log rate each: zᵢ ~ N(μ, σ²), xᵢ ~ Poisson(exp zᵢ).

`fit` is the one to use. `exact` and `mcmc` give the truth, and `cavi` and `svi` the textbook's
mean-field fits. To read the code, start with local.py, which all but `mcmc` build on.
"""

from vi_helpers.models.poisson_lognormal.calibrated import fit
from vi_helpers.models.poisson_lognormal.coordinate_ascent import cavi
from vi_helpers.models.poisson_lognormal.grid import exact
from vi_helpers.models.poisson_lognormal.likelihood import log_pmf
from vi_helpers.models.poisson_lognormal.matching import moment_estimates
from vi_helpers.models.poisson_lognormal.prediction import replicate
from vi_helpers.models.poisson_lognormal.sampler import mcmc
from vi_helpers.models.poisson_lognormal.stochastic import svi

__all__ = ["cavi", "exact", "fit", "log_pmf", "mcmc", "moment_estimates", "replicate", "svi"]
