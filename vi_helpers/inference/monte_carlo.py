"""The ELBO without algebra: an average of log p(x, z) − log q(z) over draws from q."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, NotFinite, Seed, whole_number
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.reporting import brief

LogDensity = Callable[[Array], Array]  # from shape (draws, dim) to shape (draws,)


class Estimate(NamedTuple):
    """An average over random draws, and its standard deviation from one run to the next."""

    value: float
    standard_error: float


def evaluate(
    function: Callable[[Array], ArrayLike],
    z: Array,
    *,
    allow_zero: bool = False,
    name: str = "log_density",
    shape: tuple[int, ...] | None = None,
) -> Array:
    """A user's log density or slope at the rows of z, or a ValueError that says where it fails.

    With `allow_zero`, the density may be zero, so its log may be −∞.
    """
    with np.errstate(all="ignore"):
        values = np.asarray(function(z), dtype=float)
    if values.shape != (shape or (len(z),)):
        if shape:
            why = f"shape {shape}, with a row for each draw"
        else:
            why = "one value for each row of z: "
            why += "take a parameter as z[:, 0], and sum data with `axis`"
        raise ValueError(
            f"{name} gave shape {values.shape} for z of shape {z.shape}. Return {why}."
        )
    bad = ~(values < np.inf) if allow_zero else ~np.isfinite(values)
    if bad.any():
        place = brief(z[np.argwhere(bad)[0, 0]])
        raise NotFinite(
            f"{name} is {values[bad][0]} at z = {place}. Look for an overflow, and transform any "
            "parameter with limits so that it has none: use log σ for σ, and add the log-Jacobian."
        )
    return values


def log_ratios(log_density: LogDensity, q: Gaussian, n_draws: int, rng: Seed) -> Array:
    """log p(x, z) − log q(z) at draws z from q, of shape (n_draws,)."""
    z = q.sample(n_draws, rng)
    return evaluate(log_density, z) - q.log_density(z)


def monte_carlo_elbo(
    log_density: LogDensity, q: Gaussian, *, n_draws: int = 1000, rng: Seed = 0
) -> Estimate:
    """An unbiased estimate of E_q[log p(x, z) − log q(z)], with its standard error.

    `log_density` is the log joint, from shape (draws, dim) to shape (draws,). The ELBO bounds
    log p(x) only if that keeps all its constants.
    """
    terms = log_ratios(log_density, q, whole_number("n_draws", n_draws, least=2), rng)
    return Estimate(float(terms.mean()), float(terms.std(ddof=1) / np.sqrt(n_draws)))
