"""Pairing pandas objects by their labels, which NumPy would drop without a word.

Lists and arrays have no labels, and are paired by position. Nothing here imports pandas, or copies
data whose labels already agree. Lengths that differ are left for the caller to report.
"""

import sys
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Labels = Any  # a pandas Index, or None for a list or an array
Order = NDArray[np.intp] | None  # the positions to take, or None to leave things as they are

_BY_POSITION = "To pair them by position, pass arrays, from `.to_numpy()`."


def row_labels(values: Any) -> Labels:
    """The index of a Series or a DataFrame."""
    pd = sys.modules.get("pandas")  # if nobody has imported it, there are no pandas objects
    return values.index if pd and isinstance(values, pd.Series | pd.DataFrame) else None


def column_labels(values: Any) -> Labels:
    """The columns of a DataFrame."""
    return values.columns if row_labels(values) is not None and values.ndim == 2 else None


def labels_along(values: Any, axis: int) -> Labels:
    """The labels of one axis, numbered as in NumPy."""
    return None if row_labels(values) is None else values.axes[axis]


def aligned(arguments: Mapping[str, Any]) -> list[Any]:
    """The arguments, given by name, with the rows of each in the order of the first one's labels.

    None and single numbers go with every row, and are passed through.
    """
    order = row_orders(arguments)
    return [taken(values, order.get(name)) for name, values in arguments.items()]


def aligned_to_broadcast(arguments: Mapping[str, Any]) -> list[Any]:
    """The same for arguments that broadcast, where a Series runs along a DataFrame's columns."""
    moved = dict(arguments)
    if all(row_labels(values) is None for values in moved.values()):
        return list(moved.values())
    for axis in (-1, -2):
        long = [name for name, values in moved.items() if _length(values, axis) > 1]
        for name, order in orders({name: labels_along(moved[name], axis) for name in long}).items():
            moved[name] = taken(moved[name], order, axis=np.ndim(moved[name]) + axis)
    return list(moved.values())


def row_orders(arguments: Mapping[str, Any]) -> dict[str, Order]:
    """How `aligned` would move the rows of each argument that has any."""
    with_rows = {name: values for name, values in arguments.items() if _has_rows(values)}
    return orders({name: row_labels(values) for name, values in with_rows.items()})


def taken(values: Any, order: Order, axis: int = 0) -> Any:
    """The rows of a pandas object or an array in this order, or with `axis=1` its columns."""
    return values if order is None else values.take(order, axis=axis)


def orders(axes: Mapping[str, Labels]) -> dict[str, Order]:
    """For each of several axes that list the same things, how to put it in the first one's order.

    If their orders differ, then all of them need labels: an array could be in either order.
    """
    labelled = {name: labels for name, labels in axes.items() if labels is not None}
    order: dict[str, Order] = dict.fromkeys(axes)
    if all(_are_same(one, other) for one, other in pairwise(labelled.values())):
        return order
    first = min(labelled, key=lambda name: is_numbering(labelled[name]))  # real labels, if any
    for name, labels in labelled.items():
        order[name] = matching(name, labels, first, labelled[first])
    moved = [name for name in axes if order[name] is not None]
    bare = [name for name in axes if name not in labelled or is_numbering(labelled[name])]
    if moved and bare:
        raise ValueError(
            f"{moved[0]} and {first} have their labels in different orders, and {bare[0]} has no "
            "labels to say which order it is in. Give it labels, or put them all in one order."
        )
    return order


def matching(name: str, labels: Labels, other: str, wanted: Labels) -> Order:
    """Where each of the `wanted` labels, which are those of `other`, is among `labels`."""
    if labels is None or wanted is None or len(labels) != len(wanted):
        return None
    labels = _with_levels_like(labels, wanted)
    if labels.equals(wanted):
        return None
    if is_numbering(labels) or is_numbering(wanted):
        if not _may_be_row_numbers(wanted if is_numbering(labels) else labels):
            return None
        numbered, rest = (name, other) if is_numbering(labels) else (other, name)
        raise ValueError(
            f"{name} and {other} have different labels, or labels in different orders. Those of "
            f"{numbered} are just 0, 1, 2, ..., which may or may not stand for those of {rest}. "
            f"To pair them by label, put both in one order with `.loc`. {_BY_POSITION}"
        )
    for whose, each in [(name, labels), (other, wanted)]:
        if each.has_duplicates:
            raise ValueError(
                f"{name} and {other} differ in their labels, and {whose} has the label "
                f"{_first(each, each.duplicated())!r} more than once, so they can't be matched. "
                f"Take both from one table, or make the labels unique. {_BY_POSITION}"
            )
    comparable = labels.nlevels == wanted.nlevels
    order = labels.get_indexer(wanted) if comparable else np.full(len(wanted), -1)
    if (order < 0).any():
        raise ValueError(
            f"{other} has the label {_first(wanted, order < 0)!r}, and {name} does not. "
            f"Give both the same labels. {_BY_POSITION}"
        )
    return None if (order == np.arange(len(order))).all() else order


def columns_by_name(name: str, table: Any, names: Sequence[str] | None) -> Any:
    """A DataFrame with its columns in the order of `names`, which are those that a fit was given.

    Columns go by position if the table or the fit has no names for them, or only 0, 1, 2, ...
    """
    if names is None or (labels := column_labels(table)) is None:
        return table
    return taken(table, column_order(name, [str(label) for label in labels], names), axis=1)


def column_order(name: str, given: Sequence[str], names: Sequence[str]) -> Order:
    """Where each of a fit's `names` is among the `given` names of the columns of `name`."""
    given = list(given)
    names = list(names)
    is_unnamed = [str(j) for j in range(len(names))] in (given, names)
    if given == names or (is_unnamed and not all(map(str.isdigit, given + names))):
        return None
    remedy = "Pass the columns that the fit had, or an array with them in the fit's order."
    place = {column: j for j, column in enumerate(given)}
    if missing := [column for column in names if column not in place]:
        raise ValueError(f"{name} has no column {missing[0]!r}. {remedy}")
    if extra := sorted(set(given) - set(names)):
        raise ValueError(f"{name} has a column {extra[0]!r}, which the fit had not. {remedy}")
    if not len(given) == len(place) == len(set(names)) == len(names):
        raise ValueError(f"{name} can't be matched by name, as two columns share one. {remedy}")
    return np.array([place[column] for column in names])


def is_numbering(labels: Labels) -> bool:
    """Are these the 0, 1, 2, ... that pandas gives to whatever has no labels of its own?"""
    if labels.name is not None or labels.dtype.kind not in "iu":
        return False
    return bool(labels.equals(sys.modules["pandas"].RangeIndex(len(labels))))


def _are_same(labels: Labels, others: Labels) -> bool:
    return bool(_with_levels_like(labels, others).equals(others))


def _may_be_row_numbers(labels: Labels) -> bool:
    """Could these be what sorting or filtering has left of a numbering? Names and dates can't."""
    if labels.inferred_type not in ("integer", "floating"):
        return False
    return labels.name is None or bool(labels.isin(range(len(labels))).all())


def _with_levels_like(labels: Labels, wanted: Labels) -> Labels:
    """A MultiIndex of (year, town) turned into one of (town, year), if that is what is wanted."""
    is_swapped = labels.names != wanted.names and set(labels.names) == set(wanted.names)
    is_clear = len(set(labels.names)) == labels.nlevels == wanted.nlevels
    return labels.reorder_levels(wanted.names) if is_swapped and is_clear else labels


def _has_rows(values: Any) -> bool:
    return isinstance(values, list | tuple) or np.ndim(values) > 0


def _length(values: Any, axis: int) -> int:
    """Along an axis counted from the end. As in broadcasting, one that is lacking has length 1."""
    return (1, 1, *np.shape(values))[axis]


def _first(labels: Labels, where: NDArray[np.bool_]) -> Any:
    return labels[where][:1].tolist()[0]
