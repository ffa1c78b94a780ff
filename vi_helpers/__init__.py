"""Helpers for the course on variational inference.

The names here load on first use, so that the numerical code imports without SymPy or widgets.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vi_helpers.checking import check_steps
    from vi_helpers.course.student import check, hint, progress
    from vi_helpers.course.student_problems import assigned, assigned_problem, practice

__all__ = ["assigned", "assigned_problem", "check", "check_steps", "hint", "practice", "progress"]
_HOMES = {
    "assigned": "course.student_problems",
    "assigned_problem": "course.student_problems",
    "check": "course.student",
    "check_steps": "checking",
    "hint": "course.student",
    "practice": "course.student_problems",
    "progress": "course.student",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'vi_helpers' has no attribute {name!r}")
    return getattr(import_module(f"vi_helpers.{_HOMES[name]}"), name)
