"""Checks on what a topic model is given. None of them copies a whole sparse matrix in CSR form."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy

from vi_helpers.inference.arrays import finite_array, positive
from vi_helpers.models.topics._sparse import Counts

CHUNK = 512  # documents


def read_counts(name: str, table: Any, n_words: int | None = None, blank: bool = False) -> Counts:
    """`table` in CSR form, or a ValueError. Only with `blank` may every document be empty."""
    if not scipy.sparse.issparse(table):
        table = finite_array(name, table, 2)
    if table.ndim != 2 or 0 in table.shape:
        why = "Pass a row for each document and a column for each word."
        raise ValueError(f"{name} has shape {table.shape}. {why}")
    if n_words not in (None, table.shape[1]):
        why = f"Pass one for each of the {n_words} words that the topics cover, in their order."
        raise ValueError(f"{name} has {table.shape[1]} columns. {why}")
    if table.dtype.kind not in "biuf":
        raise ValueError(f"{name} holds values of type {table.dtype}. Pass counts of words.")
    counts = scipy.sparse.csr_array(table)
    for number, chunk in enumerate(in_chunks(counts)):
        x = chunk.data
        bad = ~np.isfinite(x) | (x < 0) | (x != np.floor(x))
        if bad.any():
            row, column = (axis[bad.argmax()] for axis in chunk.tocoo().coords)
            entry = f"{name}[{number * CHUNK + row}, {column}] = {x[bad.argmax()]}"
            why = "Pass how often each word occurs, not a frequency or a tf-idf weight."
            raise ValueError(f"{entry} is not a count. {why}")
    if not (blank or counts.data.any()):
        raise ValueError(f"{name} is all zeros. Pass at least one document with a word in it.")
    return counts


def in_chunks(counts: Counts) -> Iterator[Counts]:
    """The documents in order, as floats, a few at a time."""
    for start in range(0, counts.shape[0], CHUNK):
        yield counts[start : start + CHUNK].astype(float, copy=False)


def read_step_size(schedule: Callable[[int], float], t: int) -> float:
    if not callable(schedule):
        raise ValueError(f"schedule = {schedule!r}. Pass a Schedule, or a function of the step t.")
    rho = positive(f"schedule({t})", schedule(t))
    if rho > 1:
        raise ValueError(f"schedule({t}) = {rho} could make λ negative. Keep the steps at most 1.")
    return rho
