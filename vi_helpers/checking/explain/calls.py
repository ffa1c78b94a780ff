"""A function's arguments and results as text, in their own shape and short enough to read."""

import ast
import inspect
import math
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from vi_helpers.checking.explain.patterns import describe_shape, name_entry

Layout = list[int] | dict[str, Any]  # an array's shape, or the layouts of a tuple's "items"

MOST_SHOWN = 24  # entries of one array


def show_argument(value: Any) -> str:
    if callable(value):
        return _show_function(value)
    if isinstance(value, tuple):
        return _as_tuple([show_argument(part) for part in value])
    if isinstance(value, list):
        more = ["…"] if len(value) > MOST_SHOWN else []
        return f"[{', '.join([*map(show_argument, value[:MOST_SHOWN]), *more])}]"
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and value.size:
        if _is_a_grid(value):
            return f"np.linspace({value[0]:g}, {value[-1]:g}, {len(value)})"
        return _show_array(value, int(np.abs(value).argmax()), _digits_to_write(value))
    if isinstance(value, np.ndarray | np.generic):
        return show_argument(value.tolist())
    if isinstance(value, float):
        return f"{value:.{_digits_to_write(np.array(value))}g}"
    return " ".join(repr(value).split())[:120]


def show_result(values: Sequence[float], layout: Layout, around: int = 0, digits: int = 6) -> str:
    """Flat values, put back in their layout. A long array keeps the entries near `around`."""
    if not isinstance(layout, dict):
        return _show_array(np.reshape(values, layout), around, digits)
    parts = _spans(layout)
    return _as_tuple([show_result(values[a:b], part, around - a, digits) for part, a, b in parts])


def describe_layout(layout: Layout) -> str:
    if not isinstance(layout, dict):
        return describe_shape(layout)
    return f"a tuple of {_as_tuple([describe_layout(part) for part in layout['items']])}"


def name_place(entry: int, layout: Layout) -> str:
    """Where an entry of the flat values sits, counting from 1. A lone number has no place."""
    if not isinstance(layout, dict):
        return name_entry(entry, layout) if math.prod(layout) > 1 else ""
    for number, (part, start, end) in enumerate(_spans(layout), start=1):
        if entry < end:
            return " of ".join(filter(None, [name_place(entry - start, part), f"item {number}"]))
    raise IndexError(entry)


def digits_to_tell_apart(a: float, b: float, fewest: int = 6) -> int:
    return next((n for n in range(fewest, 17) if f"{a:.{n}g}" != f"{b:.{n}g}"), fewest)


def _digits_to_write(array: np.ndarray) -> int:
    """Six, unless a few more give every entry in full, as for −44000.53."""
    in_full = all(math.isclose(float(f"{x:.10g}"), x, rel_tol=1e-14) for x in array.flat)
    return 10 if in_full else 6


def _spans(layout: dict[str, Any]) -> list[tuple[Layout, int, int]]:
    """Each item of a tuple, with where its values start and end."""
    spans, start = [], 0
    for part in layout["items"]:
        size = _spans(part)[-1][2] if isinstance(part, dict) else math.prod(part)
        spans.append((part, start, start + size))
        start += size
    return spans


def _show_array(array: np.ndarray, around: int, digits: int) -> str:
    if array.size <= MOST_SHOWN:
        return _nested(array, digits)
    centre = np.unravel_index(around if 0 <= around < array.size else 0, array.shape)
    return f"{_nested(array, digits, centre)} ({' × '.join(map(str, array.shape))} entries)"


def _nested(array: np.ndarray, digits: int, centre: Sequence[Any] = ()) -> str:
    """Given a centre, a long axis keeps only its ends, and the centre with its neighbours."""
    if not array.ndim:
        return f"{array + 0:.{digits}g}"  # adding 0 turns −0 into 0
    cut, items = bool(centre) and len(array) > 5, []
    for i, row in enumerate(array):
        if not cut or i in (0, len(array) - 1) or abs(i - centre[0]) <= 1:
            items.append(_nested(row, digits, centre[1:]))
        elif items[-1] != "…":
            items.append("…")
    return f"[{', '.join(items)}]"


def _as_tuple(items: Sequence[str]) -> str:
    return f"({', '.join(items)})"


def _is_a_grid(array: np.ndarray) -> bool:
    if array.ndim != 1 or array.size <= MOST_SHOWN:
        return False
    return np.allclose(array, np.linspace(array[0], array[-1], len(array)), rtol=1e-9, atol=0)


def _show_function(function: Any) -> str:
    """Its formula, if its code is nothing but a `return`, and otherwise its name."""
    match _statements(function):
        case [ast.Return(ast.expr() as formula)]:
            names = ", ".join(inspect.signature(function).parameters)
            return f"lambda {names}: {ast.unparse(formula)}"
    return f"<{getattr(function, '__name__', 'function').strip('<>')}>"


def _statements(function: Any) -> list[ast.stmt]:
    """The body of a `def` below its docstring, or [] if there is no such source."""
    with suppress(OSError, TypeError, SyntaxError):
        match ast.parse(textwrap.dedent(inspect.getsource(function))).body:
            case [ast.FunctionDef(body=body) as definition]:
                return body[1:] if ast.get_docstring(definition) else body
    return []
