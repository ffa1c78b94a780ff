"""The radon model's table, checked, and sorted by county."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vi_helpers.inference.arrays import Array, finite_array, refuse

COLUMNS = ["county", "floor", "log_radon"]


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
    order = np.argsort(county, kind="stable")
    return Homes(county[order], floor[order], log_radon[order])
