"""Checking a derivation line by line, with no mark scheme."""

from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp

from vi_helpers.checking.diagnose import describe_shape
from vi_helpers.checking.equivalence import Points, is_printable
from vi_helpers.checking.exercise import Unusable
from vi_helpers.checking.formula import explain
from vi_helpers.checking.reading import Expressions, read
from vi_helpers.checking.verdict import CourseError, Verdict


def check_steps(
    lines: Sequence[Any], up_to_constant_in: Iterable[sp.Symbol] | sp.Symbol = ()
) -> Verdict:
    """Check that each line of a derivation equals the one before, and name the first that doesn't.

    Symbols are real unless they assume more. With `up_to_constant_in=[y]`, a line may gain or
    lose terms that do not depend on y.
    """
    named = up_to_constant_in
    varied = list(named) if isinstance(named, Iterable) else [named]
    if not all(isinstance(symbol, sp.Symbol) for symbol in varied):
        raise CourseError("`up_to_constant_in` takes symbols, without quotes: for example [y1].")
    if lines is ...:
        lines = [...]
    if not isinstance(lines, list | tuple):
        return Verdict("wrong", "Give the lines as a list: `check_steps([line1, line2])`.")

    formulas: list[Expressions] = []
    unread = None
    for number, line in enumerate(lines, start=1):
        try:
            formulas.append(read(line))
        except Unusable as problem:
            step = None if problem.status == "blank" else number
            unread = Verdict(problem.status, f"Line {number}: {problem}", step)
            break

    points = Points.among(set().union(*(formula.symbols for formula in formulas)), varied, seed=0)
    if formulas and not unread and (absent := points.varied - set(points.domains)):
        return Verdict("wrong", f"No line contains `{min(absent)}`, so every line is a constant.")
    for number in range(2, len(formulas) + 1):
        if slip := _slip(formulas[number - 2], formulas[number - 1], number, points):
            return slip
    if unread:
        return unread
    if len(formulas) < 2:
        return Verdict("blank", "A derivation needs at least two lines to compare.")
    but = f", but for terms without {' or '.join(map(str, varied))}" if varied else ""
    return Verdict("correct", f"Each of these {len(formulas)} lines equals the one before it{but}.")


def _slip(before: Expressions, after: Expressions, number: int, points: Points) -> Verdict | None:
    """What is wrong with the step from line `number - 1` to line `number`, if anything."""
    got, want = points.table(after), points.table(before)
    if after.shape != before.shape:
        why = f"It is {describe_shape(after.shape)}, after {describe_shape(before.shape)}."
    elif points.equal(got, want):
        return None
    elif not points.comparable(got, want)[1]:
        why = f"Line {number - 1} has no real value at any point tried, so nothing follows from it."
        return Verdict("wrong", why, number - 1)
    else:
        why = explain(*points.comparable(got, want), after.shape, set(), set())
        why = why.replace("what was asked", "the line before")
    message = f"Line {number} does not follow from line {number - 1}. {why}".strip()
    shown = after.shown() if is_printable(got) else {}
    return Verdict("wrong", message, number, shown.get("text", ""), shown.get("latex", ""))
