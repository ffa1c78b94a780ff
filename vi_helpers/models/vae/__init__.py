"""A variational autoencoder for images whose pixels are 0 or 1.

The model is z ~ N(0, I), with pixel j on with probability sigmoid(ηⱼ). The decoder, whose weights
are θ, gives those logits η from z. The encoder, whose weights are φ, gives the m and log s of
q(z) = N(m, diag s²) from x. Both maximise one ELBO.

model.py has the networks, their ELBO and their training, and importance.py has the IWAE bounds.
../vae_grid.py has the truth that they approximate.
"""

from vi_helpers.models.vae.importance import importance_weighted, log_ratios
from vi_helpers.models.vae.model import Autoencoder as Autoencoder
from vi_helpers.models.vae.model import elbo, fit, log_likelihood
from vi_helpers.models.vae.model import kl_to_prior as kl_to_prior

__all__ = ["elbo", "fit", "importance_weighted", "log_likelihood", "log_ratios"]
