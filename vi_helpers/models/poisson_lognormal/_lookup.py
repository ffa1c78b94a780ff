"""Local factors shared among rows that are alike.

Without covariates, rows with the same count have the same factor. With them, rows with the same
count and nearly the same mean have nearly the same factor. So millions of rows need only a table
of some thousands, and one step of Taylor's series from the nearest entry.
"""

import numpy as np

from vi_helpers.inference.arrays import Array, chunks
from vi_helpers.models.poisson_lognormal._quadrature import nodes_for
from vi_helpers.models.poisson_lognormal.log_posterior import RowTerms, row_terms

MARGIN = 1.0  # beyond the typical rows' means
MOST_CELLS = 2**17


class Lookup:
    """`row_terms` at one τ, tabulated around the counts `x` and the means of some typical rows."""

    def __init__(self, x: Array, mean: Array, tau: float, most_cells: int) -> None:
        most_cells = min(most_cells, MOST_CELLS)
        low, high = np.quantile(mean, [0.001, 0.999]) + [-MARGIN, MARGIN]
        self.tau, self.low = tau, low
        # A slope's bias is spacing²/24 of a third derivative, and those grow with τ.
        self.spacing = min(1, 2 * tau**-0.5) / 64
        self.n_means = int(min((high - low) / self.spacing, most_cells))
        self.n_counts = int(min(4 * x.max() + 1, most_cells // self.n_means))

        cells = np.arange(self.n_counts * self.n_means, dtype=float)
        counts, steps = np.divmod(cells, self.n_means)
        means = low + self.spacing * steps
        parts = [self._computed(counts[part], means[part]) for part in chunks(len(cells), 2048)]
        self.table = np.concatenate(parts, axis=1).T.copy()  # a cell's six terms lie together

    def row_terms(self, x: Array, mean: Array) -> RowTerms:
        position = (mean - self.low) / self.spacing
        nearest = np.rint(position)
        cells = (x * self.n_means + nearest).astype(np.intp)
        columns = self.table.take(cells, axis=0, mode="clip").T.copy()
        terms = RowTerms(*columns)  # views of `columns`

        gap = (position - nearest) * self.spacing
        terms.log_p[:] += gap * (terms.slope_mean - gap * terms.bend_mean / 2)
        terms.slope_mean[:] -= gap * terms.bend_mean
        terms.slope_log_tau[:] -= gap * terms.bend_mixed

        outside = (x >= self.n_counts) | (nearest < 0) | (nearest >= self.n_means)
        if outside.any():
            columns[:, outside] = self._computed(x[outside], mean[outside])
        return terms

    def _computed(self, x: Array, mean: Array) -> Array:
        return np.array(row_terms(x, mean, self.tau, nodes_for(self.tau)))
