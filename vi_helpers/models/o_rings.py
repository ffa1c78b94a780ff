"""The shuttle's O-rings: xᵢ ~ Binomial(6, θᵢ), with log odds α + β (°F − 70)/10.

The unknowns are z = (α, β), with a row for each draw, and each has the prior N(0, 10²).
Dalal, Fowlkes and Hoadley, Journal of the American Statistical Association 84 (1989).
"""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array, floats, positive_number, refuse
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.labels import row_orders, taken

__all__ = ["log_density", "probability", "risk"]

RINGS = 6


def log_odds(z: Array, temperature: Array | float) -> Array:
    return z[:, :1] + z[:, 1:] * (temperature - 70) / 10


def log_density(z: Array, temperature: ArrayLike, x: ArrayLike, *, prior_sd: float = 10.0) -> Array:
    """log p(x, α, β) with every constant, from shape (draws, 2) to shape (draws,)."""
    temperature, x = read_flights(temperature, x)
    eta = log_odds(z, temperature)
    terms = np.log(scipy.special.binom(RINGS, x)) + x * eta - RINGS * np.logaddexp(0, eta)
    return terms.sum(axis=1) + log_normal(z, 0, positive_number("prior_sd", prior_sd)).sum(axis=1)


def probability(z: Array, temperature: Array | float) -> Array:
    """θ, the chance of distress in one ring, of shape (draws, temperatures)."""
    return scipy.special.expit(log_odds(z, floats("temperature", temperature)))


def risk(z: Array, temperature: float) -> float:
    """The chance of distress in at least one of the six, averaged over the draws."""
    return float(np.mean(1 - (1 - probability(z, temperature)) ** RINGS))


def read_flights(temperature: ArrayLike, x: ArrayLike) -> tuple[Array, Array]:
    """Both as arrays, in the order of the temperatures."""
    order = row_orders({"temperature": temperature, "x": x})
    temperature = finite_array("temperature", temperature, 1)
    x = finite_array("x", x, 1)
    refuse("x", x, ~np.isin(x, range(RINGS + 1)), "is not a number of rings. Pass 0 to 6")
    if len(x) != len(temperature):
        raise ValueError(f"x has {len(x)} flights. Give one for each of {len(temperature)}.")
    return temperature, taken(x, order["x"])
