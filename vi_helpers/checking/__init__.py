"""How an answer is judged. This package knows no particular exercise.

Start at kinds/, which has a file for each kind of exercise. A formula or a derivation goes on
through the other folders, in this order:

parse/     text and SymPy become one kind of tree
resolve/   the givens say what each name is
evaluate/  the tree gets a value in each of many random samples
compare/   the two sides of each step are compared
locate/    if a step is false, one small change that would put it right is looked for
explain/   the outcome is put into words

problems/ is built on those, and has exam problems in several parts.

Chapters import only the names below. Those in `__all__` are in the manual too.
"""

from vi_helpers.checking.kinds.choice import Choice
from vi_helpers.checking.kinds.derivation import Density as Density
from vi_helpers.checking.kinds.derivation import Derivation
from vi_helpers.checking.kinds.exercise import Checked as Checked
from vi_helpers.checking.kinds.exercise import Exercise as Exercise
from vi_helpers.checking.kinds.exercise import Mistake, Written
from vi_helpers.checking.kinds.formula import Formula
from vi_helpers.checking.kinds.function import Case as Case
from vi_helpers.checking.kinds.function import Function
from vi_helpers.checking.kinds.log_density import LogDensity
from vi_helpers.checking.kinds.random_function import RandomFunction
from vi_helpers.checking.kinds.steps import check_steps
from vi_helpers.checking.problems.draw import Draw
from vi_helpers.checking.problems.latex import tex as tex
from vi_helpers.checking.problems.problem import Part, Problem
from vi_helpers.checking.problems.routes import Maximum, Minimum, coefficients
from vi_helpers.checking.problems.routes import is_same as is_same
from vi_helpers.checking.problems.text import Answer, ProblemText
from vi_helpers.checking.verdict import CourseError as CourseError
from vi_helpers.checking.verdict import Verdict

__all__ = [
    "Answer",
    "Choice",
    "Derivation",
    "Draw",
    "Formula",
    "Function",
    "LogDensity",
    "Maximum",
    "Minimum",
    "Mistake",
    "Part",
    "Problem",
    "ProblemText",
    "RandomFunction",
    "Verdict",
    "Written",
    "check_steps",
    "coefficients",
]
