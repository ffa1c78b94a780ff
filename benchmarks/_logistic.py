"""A simulated hierarchical logistic regression, for the benchmarks and for the tests.

Group j has the intercept aⱼ ~ N(μ, τ²), and each of its 20 rows the log odds aⱼ + βᵀx.
μ and the five slopes are N(0, 5²), and τ is half-normal(1).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vi_helpers import inference
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.constraints import Constraint

SLOPES = np.array([0.8, -0.5, 0.3, 0.0, -0.2])
ROWS_IN_A_GROUP = 20
PRIOR_SD = 5.0


@dataclass(frozen=True)
class Logistic:
    """`x` has shape (rows, slopes) and `y` shape (rows,). Row i is in group i mod `n_groups`."""

    x: Array
    y: Array
    n_groups: int

    @property
    def parameters(self) -> dict[str, Constraint]:
        return {
            "mu": inference.real(),
            "tau": inference.positive(),
            "beta": inference.real(len(SLOPES)),
            "a": inference.real(self.n_groups),
        }

    @cached_property
    def in_single_precision(self) -> "Logistic":
        return Logistic(self.x.astype(np.float32), self.y.astype(np.float32), self.n_groups)

    def log_odds(self, beta: Array, a: Array) -> Array:
        beta, a = beta.astype(self.x.dtype), a.astype(self.x.dtype)
        by_group = (beta @ self.x.T).reshape(len(a), ROWS_IN_A_GROUP, self.n_groups)
        by_group += a[:, None, :]
        return by_group.reshape(len(a), -1)

    def log_joint(self, mu: Array, tau: Array, beta: Array, a: Array) -> Array:
        eta = self.log_odds(beta, a)
        likelihood = eta @ self.y - np.log(1 + np.exp(eta)).sum(axis=1)
        squares = np.sum((a - mu[:, None]) ** 2, axis=1)
        groups = -squares / (2 * tau**2) - self.n_groups * np.log(tau)
        prior = -(mu**2 + np.sum(beta**2, axis=1)) / (2 * PRIOR_SD**2) - tau**2 / 2
        return likelihood + groups + prior

    def gradient(self, mu: Array, tau: Array, beta: Array, a: Array) -> dict[str, Array]:
        """The rows are summed in single precision, as JAX would do it."""
        rows = self.in_single_precision
        residuals = rows.y - 1 / (1 + np.exp(-rows.log_odds(beta, a)))
        by_group = residuals.reshape(len(a), ROWS_IN_A_GROUP, self.n_groups).sum(axis=1)
        offsets = a - mu[:, None]
        return {
            "mu": offsets.sum(axis=1) / tau**2 - mu / PRIOR_SD**2,
            "tau": np.sum(offsets**2, axis=1) / tau**3 - self.n_groups / tau - tau,
            "beta": residuals @ rows.x - beta / PRIOR_SD**2,
            "a": by_group - offsets / tau[:, None] ** 2,
        }


def simulate(n_unknowns: int) -> Logistic:
    rng = np.random.default_rng(0)
    n_groups = n_unknowns - len(SLOPES) - 2
    a = rng.normal(-0.5, 1.0, n_groups)
    x = rng.standard_normal((ROWS_IN_A_GROUP * n_groups, len(SLOPES)))
    chance = 1 / (1 + np.exp(-(np.tile(a, ROWS_IN_A_GROUP) + x @ SLOPES)))
    return Logistic(np.asfortranarray(x), rng.binomial(1, chance).astype(float), n_groups)
