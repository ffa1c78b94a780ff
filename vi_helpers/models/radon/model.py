"""The radon model's log density and its gradient, as a student would write them for a fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vi_helpers.inference import constraints
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.constraints import Constraint
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.models.radon._inputs import PRIOR_SD, Homes, read_homes


@dataclass(frozen=True)
class Model:
    """The three arguments of `inference.fit`. Each parameter has the draws as its first axis."""

    homes: Homes

    @property
    def parameters(self) -> dict[str, Constraint]:
        return {
            "mu": constraints.real(),
            "b": constraints.real(),
            "tau": constraints.positive(),
            "sigma": constraints.positive(),
            "a": constraints.real(self.homes.n_counties),
        }

    def log_joint(self, mu: Array, b: Array, tau: Array, sigma: Array, a: Array) -> Array:
        """log p(log_radon, μ, b, τ, σ, a), with every constant."""
        prior = log_normal(mu, 0, PRIOR_SD) + log_normal(b, 0, PRIOR_SD)
        counties = log_normal(a, mu[:, None], tau[:, None]).sum(axis=1)
        homes = log_normal(self._residuals(b, a), 0, sigma[:, None]).sum(axis=1)
        return prior + log_half_normal(tau) + log_half_normal(sigma) + counties + homes

    def gradient(self, mu: Array, b: Array, tau: Array, sigma: Array, a: Array) -> dict[str, Array]:
        residuals = self._residuals(b, a)
        offsets = a - mu[:, None]
        return {
            "mu": offsets.sum(axis=1) / tau**2 - mu / PRIOR_SD**2,
            "b": residuals @ self.homes.floor / sigma**2 - b / PRIOR_SD**2,
            "tau": np.sum(offsets**2 / tau[:, None] ** 2 - 1, axis=1) / tau - tau,
            "sigma": np.sum(residuals**2 / sigma[:, None] ** 2 - 1, axis=1) / sigma - sigma,
            "a": self.homes.totals(residuals) / sigma[:, None] ** 2 - offsets / tau[:, None] ** 2,
        }

    def _residuals(self, b: Array, a: Array) -> Array:
        return self.homes.log_radon - a[:, self.homes.county] - b[:, None] * self.homes.floor


def log_half_normal(x: Array) -> Array:
    return np.log(2) + log_normal(x, 0, 1)


def model(homes: Any) -> Model:
    """The model's `log_joint`, `gradient` and `parameters`, for `inference.fit` or `inference.hmc`.

    `homes` is a table with the columns of `datasets.load("radon")`: county, floor and log_radon.
    """
    return Model(read_homes(homes))
