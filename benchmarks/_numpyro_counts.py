"""The Poisson-lognormal model in NumPyro, with our priors and each zᵢ integrated out."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import Array


def log_pmf(x: Array, mean: Array, tau: Array, n_nodes: int) -> Array:
    """log p(x) + log x!, by Gauss-Hermite quadrature about the integrand's mode.

    The nodes are held fixed under differentiation, which spares JAX the Newton steps' gradients.
    """
    nodes, weights = np.polynomial.hermite_e.hermegauss(n_nodes)
    m, t = jax.lax.stop_gradient((mean, tau))
    mode = ((x + 0.5) * jnp.log(x + 0.5) + t * m) / (x + 0.5 + t)
    for _ in range(3):
        rate = jnp.exp(mode)
        mode += jnp.clip((x - rate - t * (mode - m)) / (rate + t), -1, 1)
    scale = jax.lax.rsqrt(jnp.exp(mode) + t)
    z = mode + scale * nodes[:, None]
    log_joint = x * z - jnp.exp(z) - tau * (z - mean) ** 2 / 2
    terms = log_joint + (np.log(weights) + nodes**2 / 2)[:, None]
    return jax.nn.logsumexp(terms, axis=0) + jnp.log(scale) + jnp.log(tau / (2 * np.pi)) / 2


def marginal_model(x: Array, design: Array, weight: Array | float, n_nodes: int) -> None:
    """Each row counts `weight` times: its multiplicity, or n/B in a minibatch."""
    w = numpyro.sample("w", dist.Normal(0, 10).expand(design.shape[1:]).to_event())
    variance = numpyro.sample("variance", dist.InverseGamma(1, 0.1))
    numpyro.factor("counts", jnp.sum(weight * log_pmf(x, design @ w, 1 / variance, n_nodes)))
