"""How a fit tells its user that it is working, or that it should not be trusted."""

import warnings
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import TypeVar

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
    from tqdm.auto import tqdm  # in a notebook this loads ipywidgets

    total = len(items) if isinstance(items, Sized) else None
    bar = tqdm(total=total, desc=label, delay=1, leave=False)
    try:
        for item in items:
            yield item
            bar.update()
    finally:
        bar.total = bar.n  # or a notebook would show a loop that ends early as a failure
        bar.close()


def brief(values: ArrayLike) -> str:
    """A number or an array on one line. A long array shows only its ends."""
    if np.ndim(values) == 0:
        return f"{float(np.asarray(values)):.6g}"
    return f"[{abridged([f'{each:.6g}' for each in np.ravel(values)], most=6)}]"


def abridged(words: Sequence[str], most: int = 12) -> str:
    shown = words if len(words) <= most else [*words[: most // 2], "...", words[-1]]
    return ", ".join(shown)
