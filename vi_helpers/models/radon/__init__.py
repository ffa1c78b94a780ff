"""Radon in Minnesota's homes: a regression in which each county has an intercept of its own.

    aⱼ ~ N(μ, τ²) for each county j        log_radonᵢ ~ N(aⱼ + b · floorᵢ, σ²) for a home i in j

The priors are μ, b ~ N(0, 10²) and τ, σ ~ half-normal(1). a[0] is the first county in sorted order.
Gelman and Hill, Data Analysis Using Regression and Multilevel/Hierarchical Models (2006), ch. 12.
"""

from vi_helpers.models.radon.exact import exact
from vi_helpers.models.radon.model import model

__all__ = ["exact", "model"]
