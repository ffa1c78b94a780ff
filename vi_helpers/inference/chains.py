"""Several Markov chains of one posterior, and the signs that they have not explored it.

Vehtari, Gelman, Simpson, Carpenter and Bürkner, Rank-normalization, folding, and localization
(2021). The functions take one parameter's draws, of shape (chains, draws).
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from vi_helpers.inference.arrays import Array, Seed
from vi_helpers.inference.draws import Draws
from vi_helpers.inference.effective_size import effective_draws, split, variances
from vi_helpers.inference.reporting import warn

LARGEST_R_HAT = 1.01
ENOUGH = 400  # effective draws, below which R-hat itself is unreliable


def normal_scores(chains: Array) -> Array:
    """Each draw replaced by the normal quantile of its rank, which removes any heavy tail."""
    ranks = scipy.stats.rankdata(chains).reshape(chains.shape)
    return scipy.special.ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))


def r_hat(chains: Array) -> float:
    """Split R-hat: the sd of all the draws over that within half a chain. It is 1 if all agree.

    Halves could share a centre and differ in width, so the distances from it are compared too.
    """
    halves = split(chains)
    if np.ptp(halves, axis=1).max() == 0:
        return np.inf
    distances = np.abs(halves - np.median(halves))
    ratios = []
    for values in (halves, distances):
        within, overall = variances(normal_scores(values))
        if within > 0:
            ratios.append(np.sqrt(overall / within))
    return float(max(ratios))


def tail_effective_draws(chains: Array) -> float:
    """How well the chains fix the 5% and the 95% quantile: the lower of the two counts."""
    below = [chains <= quantile for quantile in np.quantile(chains, [0.05, 0.95])]
    return min(effective_draws(split(each.astype(float))) for each in below)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Chains(Draws):
    """`draws` has one chain after another. `divergent` is 1 where its trajectory diverged.

    `r_hat`, `effective_draws` and `tail_effective_draws` have an entry for each parameter, and are
    computed from ranks. `caution` repeats the warning, if there was one.
    """

    divergent: Array  # of shape (chains, draws)
    r_hat: Array
    tail_effective_draws: Array
    step_size: float
    caution: str

    @property
    def chains(self) -> Array:
        """The draws, of shape (chains, draws, parameters)."""
        return self.draws.reshape(*self.divergent.shape, -1)

    @property
    def divergences(self) -> int:
        return int(self.divergent.sum())

    @property
    def standard_error(self) -> Array:
        effective = [effective_draws(split(each)) for each in np.moveaxis(self.chains, -1, 0)]
        return self.draws.std(axis=0, ddof=1) / np.sqrt(effective)

    def _as_chains(self, rng: Seed) -> Array:
        return self.chains

    def _sample_stats(self) -> dict[str, NDArray[np.bool_]]:
        return {"diverging": self.divergent.astype(bool)}

    def _caption(self) -> str:
        worth = f"worth at least {self.effective_draws.min():,.0f} independent ones"
        checks = f"Largest R-hat: {self.r_hat.max():.3f}. Divergences: {self.divergences}."
        return f"{len(self.draws):,} draws, {worth}. {checks} {self.caution}".rstrip()


def from_chains(
    chains: Array,
    names: tuple[str, ...],
    divergent: NDArray[np.bool_],
    acceptance: float,
    step_size: float,
    caution: str,
) -> Chains:
    """A sampler's result, from shape (chains, draws, parameters). It warns of every fault."""
    by_parameter = np.moveaxis(chains, -1, 0)
    r_hats = np.array([r_hat(each) for each in by_parameter])
    effective = np.array([effective_draws(normal_scores(split(each))) for each in by_parameter])
    in_tails = np.array([tail_effective_draws(each) for each in by_parameter])
    faults = [caution] if caution else []
    if divergent.any():
        faults.append(
            f"{divergent.sum()} of {divergent.size:,} trajectories diverged, so the draws may miss "
            "a sharply curved part of the posterior, or have met a limit that is not declared."
        )
    if r_hats.max() > LARGEST_R_HAT:
        worst = f"R-hat is {r_hats.max():.3f} for {names[r_hats.argmax()]}"
        faults.append(f"The chains disagree: {worst}, and should be at most {LARGEST_R_HAT}.")
    for where, counts in [("", effective), (" in the tails", in_tails)]:
        if counts.min() < ENOUGH:
            worth = f"are worth only {counts.min():.0f} independent ones{where}"
            faults.append(
                f"The draws of {names[counts.argmin()]} {worth}, and {ENOUGH} are needed."
            )
            break
    if faults and faults != [caution]:
        more = "acceptance" if divergent.any() else "n_draws"
        faults.append(f"Raise {more}, or reparameterise: in a hierarchy, try the non-centred form.")
    if faults:
        warn(" ".join(faults), depth=2)
    return Chains(
        names=names,
        draws=chains.reshape(-1, len(names)),
        effective_draws=effective,
        acceptance=acceptance,
        converged=not faults,
        divergent=divergent.astype(float),
        r_hat=r_hats,
        tail_effective_draws=in_tails,
        step_size=step_size,
        caution=" ".join(faults),
    )
