"""The functions of 15_hamiltonian as students get them wrong, each beside the right one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vi_helpers.inference import Gaussian, chains, gibbs
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.hamiltonian import leapfrog

Field = Callable[[Array], Array]  # a log density or its gradient, at one point
State = tuple[Array, Array]  # a position and a momentum


class End(NamedTuple):
    """The two parts of the energy, at one end of a trajectory."""

    potential: float
    kinetic: float

    @property
    def energy(self) -> float:
        return self.potential + self.kinetic


def gibbs_sweep(z: Array, mu: Array, precision: Array, noise: Array) -> Array:
    return gibbs.sweep(z, Gaussian(mu, np.linalg.inv(precision)), noise)


def sweep_scaled_by_variance(z: Array, mu: Array, precision: Array, noise: Array) -> Array:
    return gibbs_sweep(z, mu, precision, noise / np.sqrt(np.diag(precision)))


def sweep_scaled_by_precision(z: Array, mu: Array, precision: Array, noise: Array) -> Array:
    return gibbs_sweep(z, mu, precision, noise * np.diag(precision))


def sweep_with_marginal_sds(z: Array, mu: Array, precision: Array, noise: Array) -> Array:
    ratios = np.diag(np.linalg.inv(precision)) * np.diag(precision)
    return gibbs_sweep(z, mu, precision, noise * np.sqrt(ratios))


def sweep_with_noise_last(z: Array, mu: Array, precision: Array, noise: Array) -> Array:
    return gibbs_sweep(z, mu, precision, 0 * noise) + noise / np.sqrt(np.diag(precision))


def parallel_sweep(z: Array, mu: Array, precision: Array, noise: Array) -> Array:
    diagonal = np.diag(precision)
    return z - precision @ (z - mu) / diagonal + noise / np.sqrt(diagonal)


def sweep_with_own_term(z: Array, mu: Array, precision: Array, noise: Array) -> Array:
    for i, row in enumerate(precision):
        z[i] = mu[i] - row @ (z - mu) / row[i] + noise[i] / np.sqrt(row[i])
    return z


def sweep_with_the_sum_added(z: Array, mu: Array, precision: Array, noise: Array) -> Array:
    return gibbs_sweep(z, mu, 2 * np.diag(np.diag(precision)) - precision, noise)


def leaps(gradient: Field, z: Array, r: Array, h: float, n_leaps: int) -> State:
    return leapfrog(gradient, z, r, h, n_leaps)


def leaps_downhill(gradient: Field, z: Array, r: Array, h: float, n_leaps: int) -> State:
    return leapfrog(lambda z: -gradient(z), z, r, h, n_leaps)


def leaps_with_whole_kicks(gradient: Field, z: Array, r: Array, h: float, n_leaps: int) -> State:
    return leapfrog(lambda z: 2 * gradient(z), z, r, h, n_leaps)


def leaps_with_stale_force(gradient: Field, z: Array, r: Array, h: float, n_leaps: int) -> State:
    for _ in range(n_leaps):
        force = gradient(z)
        z, r = z + h * (r + h / 2 * force), r + h * force
    return z, r


def leaps_with_stale_drift(gradient: Field, z: Array, r: Array, h: float, n_leaps: int) -> State:
    for _ in range(n_leaps):
        z, r = z + h * r, r + h / 2 * (gradient(z) + gradient(z + h * r))
    return z, r


def leaps_with_momentum_reversed(
    gradient: Field, z: Array, r: Array, h: float, n_leaps: int
) -> State:
    z, r = leapfrog(gradient, z, r, h, n_leaps)
    return z, -r


def chain_with(accepts: Callable[[float, End, End], bool]) -> Callable[..., Array]:
    """HMC, with a test that `accepts` a proposal or not, given u and the trajectory's two ends."""

    def hmc_chain(
        log_density: Field,
        gradient: Field,
        z: Array,
        h: float,
        n_leaps: int,
        momenta: Array,
        uniforms: Array,
    ) -> Array:
        def at(z: Array, r: Array) -> End:
            return End(potential=-float(log_density(z)), kinetic=float(r @ r) / 2)

        states = []
        for r, u in zip(momenta, uniforms, strict=True):
            z_end, r_end = leapfrog(gradient, z, r, h, n_leaps)
            if accepts(u, at(z, r), at(z_end, r_end)):
                z = z_end
            states.append(z)
        return np.array(states)

    return hmc_chain


hmc_chain = chain_with(lambda u, old, new: np.log(u) < old.energy - new.energy)
chain_always_moving = chain_with(lambda u, old, new: True)
chain_without_momentum = chain_with(lambda u, old, new: np.log(u) < old.potential - new.potential)
chain_upside_down = chain_with(lambda u, old, new: np.log(u) < new.energy - old.energy)
chain_without_log_u = chain_with(lambda u, old, new: u < old.energy - new.energy)
chain_without_the_half = chain_with(
    lambda u, old, new: np.log(u) < old.potential - new.potential + 2 * (old.kinetic - new.kinetic)
)
chain_with_plus_log_p = chain_with(
    lambda u, old, new: np.log(u) < new.potential - old.potential + old.kinetic - new.kinetic
)
chain_that_underflows = chain_with(
    lambda u, old, new: u < np.exp(-new.energy) / np.exp(-old.energy)
)


def chain_with_its_start(log_density: Field, gradient: Field, z: Array, *rest: Any) -> Array:
    return np.vstack([z, hmc_chain(log_density, gradient, z, *rest)])


def chain_of_moves_only(*arguments: Any) -> Array:
    states = chain_with_its_start(*arguments)
    return states[1:][np.diff(states, axis=0).any(axis=1)]


def gradient_in_units(eps: Array, gradient: Field, m: Array, L: Array) -> Array:
    return L.T @ gradient(m + L @ eps)


def r_hat(draws: Array) -> float:
    return r_hat_unsplit(chains.split(draws))


def r_hat_unsplit(draws: Array) -> float:
    within, overall = chains.variances(draws)
    return float(np.sqrt(overall / within))


def r_hat_without_ddof(draws: Array) -> float:
    halves = chains.split(draws)
    n = halves.shape[1]
    return float(np.sqrt((n - 1) / n + halves.mean(axis=1).var() / halves.var(axis=1).mean()))


def r_hat_with_b_scaled(draws: Array, factor: float) -> float:
    shrinking = 1 - 1 / (draws.shape[1] // 2)
    return float(np.sqrt(shrinking + factor * (r_hat(draws) ** 2 - shrinking)))


def r_hat_without_ddof_in_b(draws: Array) -> float:
    return r_hat_with_b_scaled(draws, 1 - 1 / (2 * len(draws)))


def r_hat_with_b_over_n(draws: Array) -> float:
    return r_hat_with_b_scaled(draws, 1 / (draws.shape[1] // 2))


def r_hat_without_shrinking(draws: Array) -> float:
    return float(np.sqrt(r_hat(draws) ** 2 + 1 / (draws.shape[1] // 2)))


def r_hat_with_whole_length(draws: Array) -> float:
    return float(np.sqrt(r_hat(draws) ** 2 + 1 / draws.shape[1]))
