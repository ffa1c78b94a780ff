"""The record of a mean-field fit's steps, and how far from the optimum it shows them to be.

Distances are in the `centre` of q. inference/convergence.py has the test itself.
"""

from dataclasses import dataclass, field

import numpy as np

from vi_helpers.inference import convergence
from vi_helpers.inference.arrays import Array
from vi_helpers.models.poisson_lognormal import updates
from vi_helpers.models.poisson_lognormal._batches import LocalStep
from vi_helpers.models.poisson_lognormal.prior import Prior
from vi_helpers.models.poisson_lognormal.updates import Globals, Sums


def centre(q: Globals) -> Array:
    """M, and then 1/√τ: roughly the means of the weights and σ."""
    return np.append(q.M, q.tau**-0.5)


def sds(q: Globals) -> Array:
    """Roughly their standard deviations."""
    return np.sqrt(np.append(q.V.diagonal(), 1 / (4 * q.a * q.tau)))


@dataclass(eq=False)
class Trace:
    """Each list has an entry for the start, and one for each step."""

    n: float
    prior: Prior
    path: list[Array] = field(default_factory=list)
    elbo: list[float] = field(default_factory=list)
    directions: list[Array] = field(default_factory=list)

    @property
    def n_steps(self) -> int:
        return len(self.path) - 1

    def record(self, q: Globals, batch: Sums) -> None:
        self.path.append(centre(q))
        self.elbo.append(updates.batch_elbo(q, batch, self.n, self.prior))
        self.directions.append(self.direction(q, batch))

    def forget_last(self) -> None:
        del self.path[-1], self.elbo[-1], self.directions[-1]

    def direction(self, q: Globals, batch: Sums) -> Array:
        """To first order, how a step with ρ = 1 would move the centre. At the optimum it is 0."""
        eta1, eta2 = updates.target_mu(q, batch, self.n, self.prior)
        b = updates.target_b(q, batch, self.n, self.prior)
        in_M = q.V @ (eta1 - eta2 @ q.M)
        in_sigma = (b / q.b - 1) / (2 * q.tau**0.5)
        return np.append(in_M, in_sigma)

    def slope(self, q: Globals, local_step: LocalStep) -> Array | None:
        """How the direction changes with the centre, or None if no optimum is near."""

        def direction_at(point: Array) -> Array:
            M, sigma = point[:-1], point[-1]
            batch = local_step(M, sigma**-2)
            sum_dd = self.n / batch.B * batch.sum_dd
            return self.direction(updates.centred_on(M, sigma, self.n, sum_dd, self.prior), batch)

        slope = convergence.slope_of(direction_at, centre(q), h=1e-4 * q.tau**-0.5)
        leads_back = np.linalg.eigvals(slope).real.max() < 0
        return slope if leads_back else None

    def is_within(self, allowed: Array | float, slope: Array) -> bool:
        """For steps with no noise: whether the last one ended that near to the optimum."""
        distance = convergence.distance_to_root(self.directions[-1][None], slope)
        return bool(np.all(distance <= allowed))

    def excess(self, allowed: Array | float, slope: Array | None) -> tuple[float, str]:
        """For noisy steps: how far their average may be from the optimum, over what is `allowed`.

        If that is above 1, it comes with a sentence that says so.
        """
        after = f"After {self.n_steps} steps"
        if self.n_steps < convergence.FEWEST_STEPS or slope is None:
            return np.inf, f"{after}, there is no telling how far off the optimum is."
        late = slice(len(self.path) // 2, None)
        directions = np.array(self.directions[late])
        distance = convergence.distance_to_root(directions, slope, standard_errors=3)
        distance += np.var(self.path[late], axis=0)  # the bias that jitter leaves in an average
        worst = np.argmax(distance / allowed)
        most = np.broadcast_to(allowed, distance.shape)[worst]
        excess = float(distance[worst] / most)
        fault = f"{after}, a mean may be {distance[worst]:.2g} off; {most:.2g} is allowed."
        return excess, "" if excess <= 1 else fault
