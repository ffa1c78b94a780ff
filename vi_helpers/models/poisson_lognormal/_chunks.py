"""Working through many rows a few at a time, so that memory does not grow with the data."""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import add
from typing import Any, TypeVar

CHUNK = 16_384  # rows read at once

Record = TypeVar("Record", bound=tuple[Any, ...])


def chunks(n: int, size: int = CHUNK) -> Iterator[slice]:
    """Slices that cover n rows in order."""
    return (slice(start, min(start + size, n)) for start in range(0, n, size))


def total(parts: Iterable[Record]) -> Record:
    """Named tuples of sums over some rows, added field by field."""
    return reduce(lambda so_far, part: type(part)(*map(add, so_far, part)), parts)
