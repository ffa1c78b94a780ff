"""The mark schemes: one module for each notebook, named as its ids begin.

A module holds `NOTEBOOK`, the notebook's file name without its ending, and `EXERCISES`, in order.
"""

from vi_helpers.exercises._student import check, hint, progress

__all__ = ["check", "hint", "progress"]
