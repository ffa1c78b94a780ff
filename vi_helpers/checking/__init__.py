"""Kinds of answer, and how each is judged. This package knows no particular exercise."""

from vi_helpers.checking.kinds.choice import Choice
from vi_helpers.checking.kinds.derivation import Derivation
from vi_helpers.checking.kinds.draw import Draw
from vi_helpers.checking.kinds.exercise import Checked as Checked
from vi_helpers.checking.kinds.exercise import Exercise as Exercise
from vi_helpers.checking.kinds.exercise import Mistake, Written
from vi_helpers.checking.kinds.formula import Formula
from vi_helpers.checking.kinds.function import Function
from vi_helpers.checking.kinds.problem import Part, Problem
from vi_helpers.checking.kinds.problem import tex as tex
from vi_helpers.checking.kinds.problem import tex_sum as tex_sum
from vi_helpers.checking.kinds.random_function import RandomFunction
from vi_helpers.checking.steps import check_steps
from vi_helpers.checking.verdict import CourseError as CourseError
from vi_helpers.checking.verdict import Verdict

__all__ = [
    "Choice",
    "Derivation",
    "Draw",
    "Formula",
    "Function",
    "Mistake",
    "Part",
    "Problem",
    "RandomFunction",
    "Verdict",
    "Written",
    "check_steps",
]
