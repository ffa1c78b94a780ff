"""Adding up what was computed a chunk of rows at a time."""

from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import Any, TypeVar

Record = TypeVar("Record", bound=tuple[Any, ...])


def total(parts: Iterable[Record]) -> Record:
    """Named tuples of sums over some rows, added field by field."""
    return reduce(lambda so_far, part: type(part)(*map(add, so_far, part)), parts)
