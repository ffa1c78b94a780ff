"""The radon model's table, checked, and sorted by county."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vi_helpers.inference.arrays import Array, finite_array, refuse
from vi_helpers.models._fixed_priors import refuse_beyond_prior

COLUMNS = ["county", "floor", "log_radon"]
PRIOR_SD = 10.0  # of μ and b


@dataclass(frozen=True, eq=False)
class Homes:
    """An entry for each home. `county` counts from 0, and never falls."""

    county: NDArray[np.intp]
    floor: Array
    log_radon: Array

    @property
    def n_counties(self) -> int:
        return int(self.county[-1]) + 1

    def totals(self, values: Array) -> Array:
        """Sums over each county's homes, which lie along the last axis."""
        firsts = np.searchsorted(self.county, np.arange(self.n_counties))
        return np.add.reduceat(values, firsts, axis=-1)


def read_homes(homes: Any) -> Homes:
    if not all(list(getattr(homes, "columns", [])).count(name) == 1 for name in COLUMNS):
        raise ValueError(f"homes must be a DataFrame with the columns {', '.join(COLUMNS)}.")
    floor, log_radon = (finite_array(name, homes[name], 1) for name in COLUMNS[1:])
    county, _ = homes["county"].factorize(sort=True)
    refuse("county", np.asarray(homes["county"]), county < 0, "is missing. Leave that home out")
    _check_units(floor, log_radon)
    order = np.argsort(county, kind="stable")
    return Homes(county[order], floor[order], log_radon[order])


def _check_units(floor: Array, log_radon: Array) -> None:
    """The least-squares line, and the spread around it, must be possible under the prior."""
    centred_floor = (floor - floor.mean())[:, None]
    [b] = np.linalg.lstsq(centred_floor, log_radon - log_radon.mean())[0]
    levels = log_radon - b * floor
    refuse_beyond_prior("The slope of log_radon on floor", b, 3 * PRIOR_SD)
    refuse_beyond_prior("The mean of log_radon at floor 0", levels.mean(), 3 * PRIOR_SD)
    refuse_beyond_prior("The sd of log_radon", levels.std(), 3)
