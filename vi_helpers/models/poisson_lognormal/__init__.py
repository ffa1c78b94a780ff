"""Counts with a latent log rate each: zᵢ ~ N(μ, σ²), xᵢ ~ Poisson(exp zᵢ).

`fit` is the one to use. `exact` and `mcmc` give the truth, and `cavi` and `svi` the textbook's
mean-field fits. Each is in the file of its name. They are built from:

    local.py           the best factor q(zᵢ) for one count (notebook 05)
    updates.py         the ELBO, and the updates of q(μ) and q(σ²) (notebook 09)
    log_posterior.py   the posterior with every zᵢ integrated out, and its derivatives (notebook 10)

A file whose name starts with _ does the housekeeping: checking inputs, going fast, keeping
records. You can skip those.
"""

from vi_helpers.models.poisson_lognormal.cavi import cavi
from vi_helpers.models.poisson_lognormal.exact import exact
from vi_helpers.models.poisson_lognormal.fit import fit
from vi_helpers.models.poisson_lognormal.log_pmf import log_pmf
from vi_helpers.models.poisson_lognormal.mcmc import mcmc
from vi_helpers.models.poisson_lognormal.moment_estimates import moment_estimates
from vi_helpers.models.poisson_lognormal.replicate import replicate
from vi_helpers.models.poisson_lognormal.svi import svi

__all__ = ["cavi", "exact", "fit", "log_pmf", "mcmc", "moment_estimates", "replicate", "svi"]
