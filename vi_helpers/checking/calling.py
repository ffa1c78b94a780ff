"""Calling a student's function: quietly, and turning whatever happens into numbers or advice."""

import copy
import inspect
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import FrameType
from typing import Any

import numpy as np

from vi_helpers.checking.exercise import Unusable

Numbers = tuple[np.ndarray, list[Any]]  # a result's values, flat, and its shape

MOST_OUTPUTS = 10_000
BLANK = "The function returns nothing. Write its body so that every path ends in `return`."


class _Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def quietly() -> Iterator[None]:
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        redirect_stdout(_Discard()),
        redirect_stderr(_Discard()),
    ):
        yield


@contextmanager
def watching_for(helpers: Sequence[Callable[..., Any]]) -> Iterator[set[str]]:
    """Collects the names of those helpers that get called, under whatever alias."""
    names = {inspect.unwrap(helper).__code__: helper.__name__ for helper in helpers}
    called: set[str] = set()

    def notice(frame: FrameType, event: str, arg: object) -> None:
        if event == "call" and frame.f_code in names:
            called.add(names[frame.f_code])

    previous = sys.getprofile()
    sys.setprofile(notice if names else previous)
    try:
        yield called
    finally:
        sys.setprofile(previous)


def call(function: Any, arguments: Sequence[Any], *shared: Any) -> Numbers:
    """The result's numbers, flat, and its shape. `arguments` are copied; `shared` ones are not."""
    try:
        result = function(*copy.deepcopy(arguments), *shared)
    except NotImplementedError:
        raise Unusable(BLANK, "blank") from None
    except (Exception, SystemExit) as error:
        raise Unusable(_explain(error, function), "error", error) from None
    if result is None or result is ...:
        raise Unusable(BLANK, "blank")
    try:
        values, shape = _numbers(result)
    except (TypeError, ValueError, OverflowError, RecursionError):
        why = f"It should return real numbers, but the `{type(result).__name__}` it returns is not."
        raise Unusable(why) from None
    if values.size > MOST_OUTPUTS:
        raise Unusable(f"It returns {values.size} numbers, far more than were asked for.")
    return values, shape


def _numbers(result: Any) -> Numbers:
    """Axes of length 1 don't count. Parts of unequal shapes give a list of their shapes."""
    if isinstance(result, list | tuple) and result:
        parts, shapes = zip(*map(_numbers, result), strict=True)
        if all(shape == shapes[0] for shape in shapes):
            return np.concatenate(parts), ([len(parts)] if parts[1:] else []) + shapes[0]
        return np.concatenate(parts), list(shapes)
    if result is None or isinstance(result, str) or np.iscomplexobj(result):
        raise TypeError
    array = np.asarray(result, dtype=float).squeeze()
    return array.ravel(), list(array.shape)


def _explain(error: BaseException, function: Any) -> str:
    """The error, and the last line of the student's own code on the way to it."""
    source = getattr(getattr(function, "__code__", None), "co_filename", None)
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source]
    message = f"{type(error).__name__}: {str(error)[:300]}"
    if own and own[-1].line:
        return f"{message}\nIt came from line {own[-1].lineno} of the cell: `{own[-1].line}`"
    if isinstance(error, TypeError) and not own:
        return f"{message}\nKeep the arguments as they were in the exercise's `def` line."
    return message


def brief(value: Any) -> str:
    """An argument or a result, short enough for a message."""
    if callable(value):
        return f"<{getattr(value, '__name__', 'function').strip('<>')}>"
    if isinstance(value, np.ndarray) and value.size > 12:
        return f"<array of shape {value.shape}>"
    if isinstance(value, np.ndarray | np.generic):
        return brief(value.tolist())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(brief, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else " ".join(repr(value).split())[:120]
