"""Helpers for the course on variational inference.

The names here load on first use, so that the numerical code imports without SymPy or widgets.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vi_helpers import _aliases

if TYPE_CHECKING:
    from vi_helpers.checking import check_steps
    from vi_helpers.course.student import check, hint, progress
    from vi_helpers.course.student_problems import assigned, assigned_problem, practice

__all__ = ["assigned", "assigned_problem", "check", "check_steps", "hint", "practice", "progress"]
_HOMES = {
    "checking": ["check_steps"],
    "course.student": ["check", "hint", "progress"],
    "course.student_problems": ["assigned", "assigned_problem", "practice"],
}

_aliases.install()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'vi_helpers' has no attribute {name!r}")
    [home] = [module for module, names in _HOMES.items() if name in names]
    return getattr(import_module(f"vi_helpers.{home}"), name)
