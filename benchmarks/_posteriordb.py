"""posteriordb's four regressions, for the benchmark and for the tests.

Each is y ~ N(Xβ, σ²), as a log density in (β, log σ) that runs on NumPy or on JAX.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import autograd
import numpy as np

from vi_helpers.inference.arrays import Array

NAMES = [
    "earnings-logearn_height",
    "kidiq-kidscore_momiq",
    "mesquite-logmesquite_logvolume",
    "sblrc-blr",
]


@dataclass(frozen=True)
class Regression:
    """`mean` and `sd` are those of (β, σ) in the reference draws."""

    x: Array
    y: Array
    log_prior: Callable[[Any, Any, Any], Any]
    mean: Array
    sd: Array

    @property
    def dim(self) -> int:
        return len(self.mean)

    def log_density(self, z: Any, xp: Any = np) -> Any:
        """From shape (..., dim) to shape (...), up to a constant. `xp` is numpy or jax.numpy."""
        beta, log_sigma = z[..., :-1], z[..., -1]
        sigma = xp.exp(log_sigma)
        squares = xp.sum((self.y - beta @ self.x.T) ** 2, axis=-1)
        log_likelihood = -len(self.y) * log_sigma - squares / (2 * sigma**2)
        return log_likelihood + self.log_prior(beta, sigma, xp) + log_sigma

    def gradient(self, z: Array) -> Array:
        """From shape (draws, dim) to the same, by autograd."""
        return autograd.elementwise_grad(lambda z: self.log_density(z, autograd.numpy))(z)

    def errors(self, mean: Array, sd: Array) -> tuple[float, float]:
        """For a Gaussian over (β, log σ): the worst error of a mean, in sds, and of an sd."""
        sigma_mean = np.exp(mean[-1] + sd[-1] ** 2 / 2)
        sigma_sd = sigma_mean * np.sqrt(np.expm1(sd[-1] ** 2))
        mean, sd = np.append(mean[:-1], sigma_mean), np.append(sd[:-1], sigma_sd)
        return np.max(np.abs(mean - self.mean) / self.sd), np.max(np.abs(sd / self.sd - 1))


def flat(beta: Any, sigma: Any, xp: Any) -> Any:
    return 0.0


def half_cauchy(beta: Any, sigma: Any, xp: Any) -> Any:
    return -xp.log1p((sigma / 2.5) ** 2)


def normal(beta: Any, sigma: Any, xp: Any) -> Any:
    return -(xp.sum(beta**2, axis=-1) + sigma**2) / (2 * 10**2)


def load(reference: Path, name: str) -> Regression:
    entry = json.loads((reference / "posteriordb" / f"{name}.json").read_text(encoding="utf-8"))
    data = {key: np.array(values, dtype=float) for key, values in entry["data"].items()}
    match name.partition("-")[0]:
        case "earnings":
            x, y, prior = with_intercept(data["height"]), np.log(data["earn"]), flat
        case "kidiq":
            x, y, prior = with_intercept(data["mom_iq"]), data["kid_score"], half_cauchy
        case "mesquite":
            volume = data["diam1"] * data["diam2"] * data["canopy_height"]
            x, y, prior = with_intercept(np.log(volume)), np.log(data["weight"]), flat
        case _:
            x, y, prior = data["X"], data["y"], normal
    return Regression(x, y, prior, np.array(entry["mean"]), np.array(entry["sd"]))


def with_intercept(column: Array) -> Array:
    return np.column_stack([np.ones_like(column), column])
