"""The notebook's experiment: SVI with any of its parts switched off, to see what each is for."""

from collections.abc import Callable

import numpy as np

from vi_helpers.inference.arrays import Array, Seed
from vi_helpers.inference.natural import fisher
from vi_helpers.models.poisson_lognormal import by_hand


def path(
    counts: Array,
    *,
    batch_size: int,
    n_steps: int,
    schedule: Callable[[int], float],
    rescale: bool = True,
    natural: bool = True,
    rng: Seed = 0,
) -> tuple[Array, Array]:
    """The mean and the sd of q(μ), at the start and after each step.

    Without `rescale` a minibatch is treated as all the data. Without `natural` the steps
    follow the ordinary gradient in η.
    """
    n = len(counts) if rescale else batch_size
    batches = np.random.default_rng(rng).choice(counts, (n_steps, batch_size))
    etas = [by_hand.start(n)]
    for t, x in enumerate(batches, start=1):
        eta = etas[-1]
        m, v = by_hand.local_step(x, M=eta[0] / eta[1], tau=by_hand.shape(n) / eta[2])
        step = by_hand.global_step(eta, m, v, n, schedule(t)) - eta
        if not natural:
            step = fisher_matrix(eta, n) @ step
        etas.append(eta + step)
    eta1, eta2, _ = np.transpose(etas)
    return eta1 / eta2, eta2**-0.5


def fisher_matrix(eta: Array, n: int) -> Array:
    """The Fisher matrix of q(μ) q(σ²) in η. It turns a natural gradient into an ordinary one."""
    unit = np.array([1, -1 / 2])  # `fisher` takes −1/(2V), where η has 1/V
    matrix = np.diag([0, 0, by_hand.shape(n) / eta[2] ** 2])
    matrix[:2, :2] = fisher(eta[:2] * unit, coordinates="natural") * np.outer(unit, unit)
    return matrix
