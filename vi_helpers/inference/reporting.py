"""How a fit tells its user that it is working, or that it should not be trusted."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Item = TypeVar("Item")


class FitWarning(UserWarning):
    """A fit did not converge, or is not to be trusted on these data."""


def warn(message: str, depth: int = 1) -> None:
    """Warn at the line that called the public function, which is `depth` calls above this one."""
    warnings.warn(message, FitWarning, stacklevel=depth + 2)


def with_progress(items: Iterable[Item], label: str) -> Iterator[Item]:
    """The items, with a progress bar once they have taken over a second."""
    from tqdm import tqdm

    total = len(items) if isinstance(items, Sized) else None
    place: dict[str, Any] = {"file": _CellLine(), "position": 0} if _in_notebook() else {}
    with tqdm(total=total, desc=label, delay=1, leave=False, **place) as bar:
        for item in items:
            yield item
            bar.update()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class _CellLine:
    """A line under the running cell, which each `write` replaces, and a blank one takes away.

    A widget would outlive its kernel in the saved notebook, and reopen as an error.
    """

    encoding = "utf-8"  # so that tqdm draws its bar with blocks

    def __init__(self) -> None:
        self.output: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        line = text.strip()
        if line and self.output is None:
            self.output = display({}, raw=True, display_id=True)
        if self.output is not None:
            self.output.update({"text/plain": line} if line else {}, raw=True)


def brief(values: ArrayLike) -> str:
    """A number or an array on one line. A long array shows only its ends."""
    if np.ndim(values) == 0:
        return f"{float(np.asarray(values)):.6g}"
    return f"[{abridged([f'{each:.6g}' for each in np.ravel(values)], most=6)}]"


def abridged(words: Sequence[str], most: int = 12) -> str:
    shown = words if len(words) <= most else [*words[: most // 2], "...", words[-1]]
    return ", ".join(shown)
