"""Calling a student's function: quietly, and turning whatever happens into numbers or advice."""

import copy
import inspect
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from vi_helpers.checking.explain.calls import Layout
from vi_helpers.checking.kinds.exercise import Unusable

MOST_OUTPUTS = 10_000
MOST_ITEMS = 8  # of a tuple that is shown item by item
BLANK = "The function returns nothing. Write its body so that every path ends in `return`."


class Result(NamedTuple):
    values: np.ndarray  # flat
    shape: list[Any]  # to compare: a tuple is as good as an array, and a column as a row
    layout: Layout  # to show: just as it was returned
    arguments: Sequence[Any]  # as the function left them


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


def call(function: Any, arguments: Sequence[Any], *shared: Any) -> Result:
    """The function is given copies of the `arguments`, and then the `shared` ones themselves."""
    copies = copy.deepcopy(arguments)
    try:
        result = function(*copies, *shared)
    except (Exception, SystemExit) as error:
        if _says_unwritten(error, function):
            raise Unusable(BLANK, "blank") from None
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
    return Result(values, shape, _layout(result), copies)


def same_numbers(before: Any, after: Any) -> bool:
    """Whether an argument still holds what it did, apart from rounding."""
    try:
        (old, old_shape), (new, new_shape) = _numbers(before), _numbers(after)
    except (TypeError, ValueError, OverflowError, RecursionError):
        return False
    return old_shape == new_shape and np.allclose(new, old, rtol=1e-9, atol=1e-12, equal_nan=True)


def first_warning(run: Callable[[], object], function: Any) -> dict[str, str]:
    """NumPy's first warning during `run`: "what" it said, and "where" in the function's cell."""
    try:
        with np.errstate(all="raise", under="ignore"):
            run()
    except Unusable as problem:
        if isinstance(error := problem.raised, FloatingPointError):
            # NumPy words it differently for a scalar and for an array.
            return {"what": str(error).replace("scalar ", ""), "where": _own_line(error, function)}
    return {}


def _numbers(result: Any) -> tuple[np.ndarray, list[Any]]:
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


def _layout(result: Any) -> Layout:
    """A list of like parts is shown as an array, and so is a long tuple of them."""
    if not (isinstance(result, list | tuple) and result):
        return list(np.shape(result))
    items = [_layout(item) for item in result]
    is_record = isinstance(result, tuple) and len(result) <= MOST_ITEMS
    if not is_record and all(item == items[0] for item in items):
        with suppress(ValueError):  # each part may itself be ragged
            return list(np.shape(result))
    return {"items": items}


def _says_unwritten(error: BaseException, function: Any) -> bool:
    """The student's own `raise NotImplementedError`, and not one from a library, as autograd's."""
    *_, (raiser, _) = traceback.walk_tb(error.__traceback__)
    is_own = raiser.f_globals is getattr(function, "__globals__", raiser.f_globals)
    return isinstance(error, NotImplementedError) and is_own


def _explain(error: BaseException, function: Any) -> str:
    message = f"{type(error).__name__}: {str(error)[:300]}"
    if where := _own_line(error, function):
        return f"{message}\n{where}"
    if isinstance(error, TypeError) and not _own_frames(error, function):
        return f"{message}\nKeep the arguments as they were in the exercise's `def` line."
    return message


def _own_line(error: BaseException, function: Any) -> str:
    """The last line of the student's own code on the way to the error, or ""."""
    own = _own_frames(error, function)
    if own and own[-1].line:
        return f"It came from line {own[-1].lineno} of the cell: `{own[-1].line}`"
    return ""


def _own_frames(error: BaseException, function: Any) -> list[traceback.FrameSummary]:
    source = getattr(getattr(function, "__code__", None), "co_filename", None)
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if frame.filename == source]
