"""Helpers for the course on variational inference.

The names here load on first use, so that the numerical code imports without SymPy or widgets.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vi_helpers import _aliases

if TYPE_CHECKING:
    from vi_helpers.checking import check_steps
    from vi_helpers.course.student import check, hint, progress

__all__ = ["check", "check_steps", "hint", "progress"]

_aliases.install()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'vi_helpers' has no attribute {name!r}")
    home = "checking" if name == "check_steps" else "course.student"
    return getattr(import_module(f"vi_helpers.{home}"), name)
