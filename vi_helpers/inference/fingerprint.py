"""Has a fit's log density changed since the fit? It does if it reads data that have been replaced.

A loop over data sets does that, since a function looks up a name only when it is called.
"""

from typing import NamedTuple

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.target import Target

CHANGED = (
    "The log density has changed since this fit, so its data have probably been replaced. Fit "
    "again."
)


class Fingerprint(NamedTuple):
    """The log density at a few points."""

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
