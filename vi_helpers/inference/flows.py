"""A normalising flow in the plane: coupling layers transform a normal base distribution into q.

Rezende and Mohamed, Variational inference with normalizing flows (2015). Coupling layers are from
Dinh, Krueger and Bengio, NICE: non-linear independent components estimation (2015). Their scale is
from Dinh, Sohl-Dickstein and Bengio, Density estimation using Real NVP (2017).
"""

from collections.abc import Callable

import autograd.numpy as np

from vi_helpers.inference import adam
from vi_helpers.inference.arrays import Array, Seed, positive_number, whole_number
from vi_helpers.inference.gaussian import LOG_2PI
from vi_helpers.inference.reporting import warn

__all__ = ["elbo", "elbo_gradient", "exact_kl", "fit", "forward", "log_density"]

# Gradient clipping. One draw where p is tiny can give a huge gradient. Adam would remember its
# square, and take tiny steps for a long time. So a longer gradient is scaled down to this length,
# which adds a little bias.
LONGEST_GRADIENT = 5.0
CHECKING_DRAWS = 2000

Flow = Array
"""The weights, of shape (layers, 4, units). Layer 0 keeps the first coordinate and moves the
second, layer 1 does the opposite, and so on in turn."""
OfPoints = Callable[[Array], Array]
"""From points of shape (draws, 2) to a log density (draws,), or to its gradient (draws, 2)."""


def network(layer: Array, kept: Array) -> tuple[Array, Array, Array]:
    """The shift m and the log of the scale s at each kept value, and the units that made them."""
    slopes, offsets, to_m, to_log_s = layer
    units = np.tanh(kept[:, None] * slopes + offsets)
    return units @ to_m, units @ to_log_s, units


def log_base(eps: Array) -> Array:
    """log q₀(ε), for two independent standard normals."""
    return -np.sum(eps**2, axis=1) / 2 - LOG_2PI


def forward(flow: Flow, eps: Array) -> tuple[Array, Array]:
    """The draws z that the noise ε becomes, (draws, 2), and log q at each, (draws,)."""
    u = _columns("eps", eps)
    log_q = log_base(eps)
    for i, layer in enumerate(flow):
        keep, move = i % 2, 1 - i % 2
        m, log_s, _ = network(layer, u[keep])
        u[move] = m + np.exp(log_s) * u[move]
        log_q = log_q - log_s
    return np.stack(u, axis=1), log_q


def log_density(flow: Flow, z: Array) -> Array:
    """log q at any points z, by undoing the layers from the last to the first."""
    u = _columns("z", z)
    log_det = np.zeros(len(z))
    for i in reversed(range(len(flow))):
        keep, move = i % 2, 1 - i % 2
        m, log_s, _ = network(flow[i], u[keep])
        u[move] = (u[move] - m) / np.exp(log_s)
        log_det = log_det + log_s
    return log_base(np.stack(u, axis=1)) - log_det


def elbo(flow: Flow, log_joint: OfPoints, eps: Array) -> float:
    """The mean of log p(x, z) − log q(z), over the draws that this noise becomes."""
    return np.mean(_log_ratios(flow, log_joint, eps))


def elbo_gradient(flow: Flow, gradient: OfPoints, eps: Array) -> Flow:
    """The gradient of `elbo` in the weights, given the log joint's `gradient` in z.

    This is reverse mode written out, which is several times quicker than autograd for such small
    networks. `d_name` is the derivative in `name` of each draw's term of the ELBO.
    """
    u = _columns("eps", eps)
    tape = []
    for i, layer in enumerate(flow):
        keep, move = i % 2, 1 - i % 2
        m, log_s, units = network(layer, u[keep])
        s = np.exp(log_s)
        tape.append((u[keep], u[move], s, units))
        u[move] = m + s * u[move]

    d_u = _columns("The gradient", gradient(np.transpose(u)))
    d_flow = np.zeros(flow.shape)
    for i in reversed(range(len(flow))):
        keep, move = i % 2, 1 - i % 2
        kept, moved, s, units = tape[i]
        slopes, _, to_m, to_log_s = flow[i]
        d_m = d_u[move]
        d_log_s = d_u[move] * s * moved + 1  # the 1 is from the log determinant
        d_inside = (d_m[:, None] * to_m + d_log_s[:, None] * to_log_s) * (1 - units**2)
        d_flow[i] = kept @ d_inside, d_inside.sum(axis=0), d_m @ units, d_log_s @ units
        d_u[keep] = d_u[keep] + d_inside @ slopes
        d_u[move] = d_u[move] * s
    return d_flow / len(eps)


def initial(n_layers: int, n_units: int, rng: np.random.Generator) -> Flow:
    """Random units with zero output weights, so m = 0, s = 1 and q is the base distribution."""
    flow = np.zeros((n_layers, 4, n_units))
    flow[:, 0] = rng.normal(size=(n_layers, n_units))
    flow[:, 1] = rng.normal(scale=1.5, size=(n_layers, n_units))
    return flow


def fit(
    gradient: OfPoints,
    n_layers: int,
    *,
    n_units: int = 12,
    n_steps: int = 1000,
    n_draws: int = 100,
    rho: float = 0.02,
    rng: Seed = 0,
) -> Flow:
    """Maximise the ELBO by Adam, with new noise at each step. The learning rate falls from ρ to 0.

    `gradient` is that of the log joint in z. q starts as a standard normal, so the defaults suit a
    posterior within a few units of the origin. It warns if q ends in the wrong place or too
    narrow or wide.
    """
    generator = np.random.default_rng(rng)
    start = initial(whole_number("n_layers", n_layers), whole_number("n_units", n_units), generator)
    step_sizes = np.linspace(
        positive_number("rho", rho), 0, whole_number("n_steps", n_steps), endpoint=False
    )
    size = (whole_number("n_draws", n_draws), 2)

    def uphill(flow: Flow, generator: np.random.Generator) -> Flow:
        slope = elbo_gradient(flow, gradient, generator.normal(size=size))
        return slope / max(1, np.linalg.norm(slope) / LONGEST_GRADIENT)

    flow = adam.ascend(uphill, start, step_sizes, rng=generator, label="Training a flow")
    if not is_level(flow, gradient):
        warn(
            "The ELBO is not level where training ended, so this is not the best flow. Centre and "
            "rescale the unknowns, so that each is of about size 1, or raise n_steps."
        )
    return flow


def is_level(flow: Flow, gradient: OfPoints) -> bool:
    """Whether the ELBO would gain little if q were shifted or stretched along either axis."""
    z, _ = forward(flow, np.random.default_rng(0).normal(size=(CHECKING_DRAWS, 2)))
    slopes = gradient(z)
    in_shift = z.std(axis=0) * slopes
    in_stretch = (z - z.mean(axis=0)) * slopes + 1
    terms = np.stack([in_shift, in_stretch], axis=1)  # of shape (draws, 2, 2), in q's own units
    is_small = np.abs(terms.mean(axis=0)) < 0.5 + 3 * terms.std(axis=0) / np.sqrt(len(z))
    if len(flow) == 1:  # one layer moves only the second coordinate
        return bool(is_small[:, 1].all())
    return bool(is_small.all())


def noise_grid(n_points: int = 121) -> tuple[Array, Array]:
    """Values of ε out to six sds, (n_points², 2), with weights that turn a mean into a sum."""
    axis = np.linspace(-6, 6, n_points)
    eps = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    weights = np.exp(log_base(eps))
    return eps, weights / weights.sum()


def exact_kl(flow: Flow, log_posterior: OfPoints) -> float:
    """KL(q ‖ p) by a sum over a grid of the noise, for a `log_posterior` that is normalised."""
    eps, weights = noise_grid()
    return -float(weights @ _log_ratios(flow, log_posterior, eps))


def _log_ratios(flow: Flow, log_joint: OfPoints, eps: Array) -> Array:
    z, log_q = forward(flow, eps)
    log_p = log_joint(z)
    if np.shape(log_p) != log_q.shape:
        raise ValueError(f"log p has shape {np.shape(log_p)}. Give one value for each row of z.")
    return log_p - log_q


def _columns(name: str, points: Array) -> list[Array]:
    shape = np.shape(points)
    if len(shape) != 2 or shape[1] != 2:
        raise ValueError(f"{name} has shape {shape}. A flow in the plane needs (draws, 2).")
    return [points[:, 0], points[:, 1]]
