"""Kinds of answer, and how each is judged. This package knows no particular exercise."""

from vi_helpers.checking.choice import Choice
from vi_helpers.checking.exercise import Checked, Exercise, Mistake, Observation, Written
from vi_helpers.checking.formula import Formula
from vi_helpers.checking.function import Function
from vi_helpers.checking.random_function import RandomFunction
from vi_helpers.checking.steps import check_steps
from vi_helpers.checking.verdict import CourseError, Verdict

__all__ = [
    "Checked",
    "Choice",
    "CourseError",
    "Exercise",
    "Formula",
    "Function",
    "Mistake",
    "Observation",
    "RandomFunction",
    "Verdict",
    "Written",
    "check_steps",
]
