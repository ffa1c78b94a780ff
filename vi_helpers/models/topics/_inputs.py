"""Checks on what a topic model is given. None of them copies a whole sparse matrix in CSR form."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import scipy

from vi_helpers.inference import labels
from vi_helpers.inference.arrays import chunks, finite_array, positive_number
from vi_helpers.models.topics._sparse import Counts

CHUNK = 512  # documents
Names = tuple[str, ...] | None  # of the columns, if the counts came in a DataFrame


def column_names(table: Any) -> Names:
    columns = labels.column_labels(table)
    return None if columns is None else tuple(map(str, columns))


def read_counts(
    name: str, table: Any, n_words: int | None = None, columns: Names = None, blank: bool = False
) -> Counts:
    """`table` in CSR form, or a ValueError. Only with `blank` may every document be empty.

    A DataFrame's columns are put in the order of `columns`.
    """
    table = labels.columns_by_name(name, table, columns)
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


def read_words(words: Iterable[Any], n_words: int, columns: Names) -> list[Any]:
    """What to call each column of the counts, in the order of the columns."""
    listed = list(words)
    if len(listed) != n_words:
        raise ValueError(f"words has {len(listed)} entries. Pass {n_words}.")
    if isinstance(words, Mapping) and set(words.values()) == set(range(n_words)):
        return sorted(words, key=words.__getitem__)  # each word's column, as scikit-learn gives it
    if columns is None:
        return listed
    names = [str(word) for word in listed]
    index = labels.row_labels(words)
    if set(names) != set(columns):  # they stand for the columns' names, as a translation would
        if index is None:
            return listed
        names = [str(label) for label in index]
    order = labels.column_order("words", names, columns)
    return listed if order is None else [listed[v] for v in order]


def in_chunks(counts: Counts) -> Iterator[Counts]:
    """The documents in order, as floats, a few at a time."""
    for rows in chunks(counts.shape[0], CHUNK):
        yield counts[rows].astype(float, copy=False)


def read_step_size(schedule: Callable[[int], float], t: int) -> float:
    if not callable(schedule):
        raise ValueError(f"schedule = {schedule!r}. Pass a Schedule, or a function of the step t.")
    rho = positive_number(f"schedule({t})", schedule(t))
    if rho > 1:
        raise ValueError(f"schedule({t}) = {rho} could make λ negative. Keep the steps at most 1.")
    return rho
