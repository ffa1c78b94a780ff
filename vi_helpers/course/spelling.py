"""Naming what was probably meant."""

import difflib
from collections.abc import Iterable


def closest(typed: object, known: Iterable[str]) -> str:
    """A sentence to follow "There is no …"."""
    names = list(known)
    same_end = [name for name in names if name.endswith(f".{typed}")]
    matches = same_end or difflib.get_close_matches(str(typed), names, n=1, cutoff=0)
    return f"The closest is {matches[0]!r}." if matches else ""
