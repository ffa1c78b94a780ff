"""How a fit tells its user that it is working, or that it should not be trusted."""

import warnings
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


class FitWarning(UserWarning):
    """A fit did not converge, or is not to be trusted on these data."""


def warn(message: str, depth: int = 1) -> None:
    """Warn at the line that called the public function, which is `depth` calls above this one."""
    warnings.warn(message, FitWarning, stacklevel=depth + 2)


def with_progress(items: Iterable[Item], label: str) -> Iterable[Item]:
    """The items, with a progress bar once they have taken over a second."""
    from tqdm.auto import tqdm  # in a notebook this loads ipywidgets

    return tqdm(items, desc=label, delay=1, leave=False)
