"""Metropolis, HMC and VI on the radon model, each with the same budget of work.

Work is counted in evaluations: the log density at one point is one, and so is its gradient.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from vi_helpers import datasets
from vi_helpers.inference import Gaussian, fit, hamiltonian
from vi_helpers.inference._fit.target import Target, read_target
from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.chains import r_hat
from vi_helpers.inference.effective_size import effective_draws, split
from vi_helpers.inference.posterior import Posterior
from vi_helpers.inference.reporting import with_progress
from vi_helpers.inference.surface import Surface
from vi_helpers.models import radon
from vi_helpers.models.radon.model import Model

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["on_radon"]

TAU = 2  # its place among the parameters
N_CHAINS = 4
WARM_UP = 50  # iterations, which tune the step size and are discarded
ACCEPTANCE = 0.8
THINNING = 10  # Metropolis's neighbouring states are so alike that one in ten tells as much
GUESSED_SD = 0.25  # of every unknown. With no q, this sets how long a trajectory is

Sampler = Callable[[Surface, np.random.Generator], Iterator[Array]]


@dataclass
class Meter:
    """The model, with a count of the points at which it has been evaluated."""

    model: Model
    count: int = 0

    def log_joint(self, **values: Array) -> Array:
        self.count += len(values["mu"])
        return self.model.log_joint(**values)

    def gradient(self, **values: Array) -> dict[str, Array]:
        self.count += len(values["mu"])
        return self.model.gradient(**values)

    @property
    def target(self) -> Target:
        return read_target(self.log_joint, None, self.gradient, self.model.parameters, None)


@dataclass(frozen=True, eq=False)
class TimedChains:
    """`chains` has shape (chains, draws, parameters). `work` is the total spent by each draw."""

    chains: Array
    work: Array

    @property
    def tau(self) -> Array:
        return self.chains[:, :, TAU]

    def means_so_far(self) -> Array:
        """Each parameter's mean over the draws up to each one, of shape (draws, parameters)."""
        return running_mean(self.chains)

    def tau_sd_so_far(self) -> Array:
        return np.sqrt(running_mean(self.tau**2) - running_mean(self.tau) ** 2)


def running_mean(chains: Array) -> Array:
    totals = chains.mean(axis=0).cumsum(axis=0)
    return (totals.T / np.arange(1, len(totals) + 1)).T


def metropolis(surface: Surface, rng: np.random.Generator) -> Iterator[Array]:
    """A random walk that remembers its own log density, so that a proposal costs one evaluation.

    Its scale is the best one for N(0, I): Roberts, Gelman and Gilks, Weak convergence and optimal
    scaling of random walk Metropolis algorithms (1997).
    """
    position = surface.starts(N_CHAINS, rng)
    log_p = surface.log_density(position)
    proposal_sd = 2.38 / np.sqrt(surface.q.dim)
    while True:
        for _ in range(THINNING):
            proposal = position + proposal_sd * rng.standard_normal(position.shape)
            log_p_there = surface.log_density(proposal)
            moved = -rng.standard_exponential(N_CHAINS) < log_p_there - log_p
            position = np.where(moved[:, None], proposal, position)
            log_p = np.where(moved, log_p_there, log_p)
        yield position


def hmc(surface: Surface, rng: np.random.Generator) -> Iterator[Array]:
    starts = surface.starts(N_CHAINS, rng)
    position, size = hamiltonian.warm_up(surface, starts, ACCEPTANCE, WARM_UP, rng)
    while True:
        position = hamiltonian.step(surface, position, size, rng).position
        yield position


def spend(
    budget: int, meter: Meter, sampler: Sampler, q: Gaussian, rng: np.random.Generator
) -> TimedChains:
    """Sample, with q as the mass matrix, until the budget is spent. A draw past it is dropped."""
    surface = Surface(meter.target, q)
    draws, work = [], []
    with np.errstate(all="ignore"):  # a divergent trajectory overflows, and is rejected
        for position in sampler(surface, rng):
            if meter.count > budget:
                break
            draws.append(surface.values(position))
            work.append(meter.count)
    return TimedChains(np.stack(draws, axis=1), np.array(work))


@dataclass(frozen=True, eq=False, repr=False)
class Race:
    """The `exact` posterior with its `means` and `sds`, VI's fit, and each sampler's run."""

    exact: Posterior
    means: Array
    sds: Array
    fitted: Posterior
    fitted_means: Array
    fit_work: int
    runs: dict[str, TimedChains]

    def error(self, means: Array) -> Any:
        """The root mean square error of the means, each in units of its posterior sd."""
        return np.sqrt(np.mean(((means - self.means) / self.sds) ** 2, axis=-1))

    def table(self) -> "pd.DataFrame":
        """A row for each method, as it stands at the end."""
        import pandas as pd

        tau_sd = self.fitted.marginal("tau").std()
        rows = {"VI": self._scores(self.fit_work, self.fitted_means, tau_sd)}
        for name, run in self.runs.items():
            scores = self._scores(run.work[-1], run.means_so_far()[-1], run.tau.std())
            rows[name] = scores | {
                "R-hat of τ": r_hat(run.tau),
                "effective draws of τ": effective_draws(split(run.tau)),
            }
        return pd.DataFrame.from_dict(rows, orient="index")

    def _scores(self, work: int, means: Array, tau_sd: float) -> dict[str, float]:
        return {
            "evaluations": work,
            "error in the means": self.error(means),
            "sd of τ ÷ exact": tau_sd / self.sds[TAU],
        }


def on_radon(budget: int = 30_000, *, rng: Seed = 0) -> Race:
    """Run each method for `budget` evaluations. A sampler that uses q is charged for the fit."""
    budget, rng = whole_number("budget", budget, least=20_000), np.random.default_rng(rng)
    homes = datasets.load("radon")
    model, exact = radon.model(homes), radon.exact(homes)

    meter = Meter(model)
    fitted = fit(meter.log_joint, gradient=meter.gradient, parameters=model.parameters, rng=rng)
    guess = Gaussian(np.zeros(fitted.q.dim), GUESSED_SD**2 * np.eye(fitted.q.dim))
    entrants = [
        ("HMC alone", hmc, guess, 0),
        ("HMC with q", hmc, fitted.q, meter.count),
        ("Metropolis with q", metropolis, fitted.q, meter.count),
    ]
    runs = {
        name: spend(budget, Meter(model, already_spent), sampler, q, rng)
        for name, sampler, q, already_spent in with_progress(entrants, "Samplers")
    }
    means, sds = exact.summary()[["mean", "sd"]].to_numpy().T
    return Race(exact, means, sds, fitted, fitted.summary()["mean"].to_numpy(), meter.count, runs)
