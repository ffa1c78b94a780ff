"""The prior that every way of fitting the model shares."""

from dataclasses import dataclass

import numpy as np

from vi_helpers.inference.arrays import Array, finite_array, positive_number


@dataclass(frozen=True)
class Prior:
    """μ ~ N(m0, s0²) and σ² ~ InvGamma(a0, b0).

    With covariates, the intercept has μ's prior and each coefficient N(0, s0²), all on the scale
    of the standardised columns. A fit adapts the defaults of m0 and b0 to its data.
    """

    m0: float = 0.0
    s0: float = 10.0
    a0: float = 1.0
    b0: float = 0.1

    def __post_init__(self) -> None:
        finite_array("m0", self.m0, 0)
        for name in ("s0", "a0", "b0"):
            positive_number(name, getattr(self, name))

    def mean(self, dim: int) -> Array:
        """The prior mean of the intercept and `dim` − 1 coefficients."""
        mean = np.zeros(dim)
        mean[0] = self.m0
        return mean

    def shape(self, n: float) -> float:
        """The a of σ²'s inverse gamma after n counts, which their values never change."""
        return self.a0 + n / 2
