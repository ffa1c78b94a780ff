"""A Bayesian mixture of Gaussians with full covariances.

    π ~ Dirichlet(α₀, ..., α₀)      (μₖ, Λₖ) ~ NormalWishart(m₀, κ₀, ν₀, C₀)
    zᵢ ~ Categorical(π)             xᵢ | zᵢ = k ~ N(μₖ, Λₖ⁻¹)

The approximation is q(π) Πₖ q(μₖ, Λₖ) Πᵢ q(zᵢ), and rᵢₖ = q(zᵢ = k) is a responsibility.
See Bishop, Pattern Recognition and Machine Learning (2006), section 10.2.

updates.py has one sweep, cavi.py the fit, and exact.py the truth for a handful of points. A file
whose name starts with _ checks the inputs, chooses the prior, or leaves a local optimum.
You can skip those.
"""

from vi_helpers.models.mixture.cavi import cavi
from vi_helpers.models.mixture.exact import exact
from vi_helpers.models.mixture.updates import global_step as global_step
from vi_helpers.models.mixture.updates import local_step as local_step
from vi_helpers.models.mixture.updates import normalise as normalise

__all__ = ["cavi", "exact"]
