"""A diffusion model: an autoencoder whose q is a fixed chain that turns x into noise.

Read chain.py for q, model.py for p and its sampler, and learning.py for the bound that trains it.
exact.py has data whose best model is known, and one_dimension.py has the model's own density.
"""

from vi_helpers.models.diffusion.chain import schedule
from vi_helpers.models.diffusion.exact import Mixture, ideal
from vi_helpers.models.diffusion.learning import train
from vi_helpers.models.diffusion.model import sample
from vi_helpers.models.diffusion.one_dimension import elbo, log_density, shortfall

__all__ = ["Mixture", "elbo", "ideal", "log_density", "sample", "schedule", "shortfall", "train"]
