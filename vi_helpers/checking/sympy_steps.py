"""A derivation given as a list of SymPy formulas, each of which should equal the last."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from vi_helpers.checking.equivalence import Points, is_printable
from vi_helpers.checking.explain.formulas import Attempt, explain
from vi_helpers.checking.explain.patterns import describe_shape
from vi_helpers.checking.kinds.exercise import Unusable
from vi_helpers.checking.parse.answers import Expressions, read
from vi_helpers.checking.verdict import Verdict


def check_formulas(lines: Sequence[Any], varied: Sequence[sp.Symbol | str]) -> Verdict:
    formulas: list[Expressions] = []
    unread = None
    for number, line in enumerate(lines, start=1):
        try:
            formulas.append(read(line))
        except Unusable as problem:
            step = None if problem.status == "blank" else number
            unread = Verdict(problem.status, f"Line {number}: {problem}", step)
            break

    points = Points.among(formulas, varied, seed=0)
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
    rounded = before.is_rounded or after.is_rounded
    is_equal = after.shape == before.shape and points.equal(got, want, rounded)
    if is_equal:
        return None
    if is_equal is None:
        return Verdict("unchecked", f"I could not compute line {number} at enough points.", number)
    shown = after.shown() if is_printable(got) else {}
    latex = shown.get("latex", "")
    if after.shape != before.shape:
        why = f"It is {describe_shape(after.shape)}, after {describe_shape(before.shape)}."
    elif not points.comparable(got, want)[1]:
        why = f"Line {number - 1} has no real value at any point tried, so nothing follows from it."
        return Verdict("wrong", why, number - 1)
    else:
        written = after.written if shown and before.shown() else ""
        explanation = explain(
            Attempt(written, after.vocabulary, got, rounded), before, want, points
        )
        why = explanation.why.replace("what was asked", "the line before")
        latex = explanation.latex or latex
    message = f"Line {number} does not follow from line {number - 1}. {why}".strip()
    return Verdict("wrong", message, number, shown.get("text", ""), latex)
