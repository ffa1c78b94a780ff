"""What `fit` returns: q, its summary on each parameter's own scale, and whether to trust it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from vi_helpers.inference._fit.target import Target
from vi_helpers.inference.arrays import Array, Seed
from vi_helpers.inference.constraints import Positive, Real
from vi_helpers.inference.diagonal import marginal_of
from vi_helpers.inference.draws import Sampled
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.pareto import GOOD, pareto_k_of_a_fit, pareto_threshold
from vi_helpers.inference.posterior import GaussianFit, Marginal
from vi_helpers.inference.reporting import warn, with_progress

PARETO_DRAWS = 100_000  # with 20,000, k condemns a good fit to a small regression one time in five
FEWEST_PARETO_DRAWS = 4000
CHUNK = 500
SUMMARY_DRAWS = 40_000  # where no formula gives a mean, they fix it to 0.005 sd
CHANGED = (
    "The log density has changed since this fit, so its data have probably been replaced. Fit "
    "again."
)


class Fingerprint(NamedTuple):
    """The log density at a few points, by which to notice that it has changed since the fit.

    A loop over data sets changes it, since a function looks up a name only when it is called.
    """

    z: Array
    values: Array

    def matches(self, target: Target) -> bool:
        now = target.unchecked_log_density(self.z)
        return np.allclose(now, self.values, rtol=1e-12, atol=1e-3, equal_nan=True)


def take_fingerprint(target: Target, q: Gaussian) -> Fingerprint | None:
    """A log density that is random has none, and nor does one that fails at q's draws."""
    z = q.sample(8)
    try:
        fingerprint = Fingerprint(z, target.unchecked_log_density(z))
        return fingerprint if fingerprint.matches(target) else None
    except ValueError:
        return None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BlackBoxFit(GaussianFit):
    """`q` is over the unconstrained values, and all else is on each parameter's own scale.

    `elbo` holds the Monte Carlo estimate that each step made from its own draws. `caution` repeats
    the warning that the posterior has several modes, if there was one.
    """

    caution: str
    _target: Target
    _fingerprint: Fingerprint | None
    _seed: int

    @property
    def _has_changed(self) -> bool:
        return self._fingerprint is not None and not self._fingerprint.matches(self._target)

    @property
    def _pareto_draws(self) -> int:
        """Beyond 100 unknowns, fewer draws keep the cost the same."""
        affordable = 100 * PARETO_DRAWS // self.q.dim
        return int(np.clip(affordable, FEWEST_PARETO_DRAWS, PARETO_DRAWS))

    def sample(self, n: int, rng: Seed = 0) -> Array:
        return self._target.parameters.constrain(self.q.sample(n, rng))

    @cached_property
    def pareto_k(self) -> float:
        """Whether q covers the posterior: good below 0.5, and not to be trusted above 0.7.

        It is computed when first read or shown, and is NaN if the data have changed by then.
        """
        rng = np.random.default_rng(self._seed)
        log_ratios = []
        try:
            if self._has_changed:
                warn(f"Pareto k is unknown. {CHANGED}", depth=2)
                return np.nan
            for _ in with_progress(range(self._pareto_draws // CHUNK), "Pareto k"):
                z = self.q.sample(CHUNK, rng)
                log_q = self.q.log_density(z)
                log_ratios.append(self._target.log_density(z, allow_zero=True) - log_q)
        except ValueError as error:
            warn(f"Pareto k could not be computed, and is taken as infinite. {error}", depth=2)
            return np.inf
        k = pareto_k_of_a_fit(np.concatenate(log_ratios))
        threshold = pareto_threshold(self._pareto_draws)
        if k > threshold:
            warn(
                f"Pareto k = {k:.2f} is above {threshold:.2g}: the posterior has mass where q "
                "seldom goes. Reparameterise, or pass this fit to MCMC: inference.hmc(fitted)",
                depth=2,
            )
        return k

    def _marginal(self, index: int) -> Marginal:
        constraint, columns, entry = self._target.parameters.entry_at(index)
        if constraint.dim < constraint.size:  # each entry depends on several columns
            u = marginal_of(self.q, columns).sample(SUMMARY_DRAWS, self._seed)
            return Sampled(constraint.constrain(u)[:, entry])
        mean, sd = self.q.mean[columns][entry], self.q.sd[columns][entry]
        if isinstance(constraint, Real):
            return scipy.stats.norm(mean, sd)
        if isinstance(constraint, Positive):
            return scipy.stats.lognorm(sd, scale=np.exp(mean))
        evenly_spread = scipy.special.ndtri((np.arange(SUMMARY_DRAWS) + 0.5) / SUMMARY_DRAWS)
        return Sampled(constraint.constrain(mean + sd * evenly_spread))

    def _caption(self) -> str:
        if self.caution:
            return f"{self.caution} {super()._caption()}".strip()
        k = self.pareto_k
        if np.isnan(k):
            verdict = "unknown, since the data have changed"
        elif k <= GOOD:
            verdict = "good"
        elif k <= pareto_threshold(self._pareto_draws):
            verdict = "usable"
        else:
            verdict = "do not trust this fit"
        return f"Pareto k = {k:.2f}: {verdict}. {super()._caption()}".strip()
