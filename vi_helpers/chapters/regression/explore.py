"""The widget of 19_linear_regression."""

from vi_helpers.chapters.regression.plots import TwoColumns
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["two_columns"]


def two_columns() -> Explorer:
    """The posterior of two weights, beside its best factorised approximation."""
    return Explorer(
        TwoColumns(),
        correlation=slider("correlation of the columns", -0.95, 0.95, 0.9),
        N=slider("rows N", 5, 100, 20, step=5),
    )
