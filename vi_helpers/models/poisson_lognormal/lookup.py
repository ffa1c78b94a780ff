"""Local factors shared among rows that are alike.

Without covariates, rows with the same count have the same factor. With them, rows with the same
count and nearly the same mean have nearly the same factor. So millions of rows need only a table
of some thousands, and one step of Taylor's series from the nearest entry.
"""

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.models.poisson_lognormal.inputs import chunks
from vi_helpers.models.poisson_lognormal.response import row_terms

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
        counts, steps = np.divmod(np.arange(self.n_counts * self.n_means * 1.0), self.n_means)
        parts = chunks(len(counts), 2048)
        terms = [row_terms(counts[part], low + self.spacing * steps[part], tau) for part in parts]
        self.table = np.concatenate(terms, axis=1).T.copy()  # a row for each cell

    def __call__(self, x: Array, mean: Array) -> Array:
        position = (mean - self.low) / self.spacing
        nearest = np.rint(position)
        outside = (x >= self.n_counts) | (nearest < 0) | (nearest >= self.n_means)
        cells = (x * self.n_means + nearest).astype(np.intp)
        terms = self.table.take(cells, axis=0, mode="clip").T.copy()
        log_p, g_mean, g_l, h_mean, h_cross, _ = terms
        gap = (position - nearest) * self.spacing
        log_p += gap * (g_mean - gap * h_mean / 2)
        g_mean -= gap * h_mean
        g_l -= gap * h_cross
        if outside.any():
            terms[:, outside] = row_terms(x[outside], mean[outside], self.tau)
        return terms
