"""Steps whose verdict, as they were read, may not be their verdict as they were meant.

Each function raises `Unchecked` if it has such a doubt, with what to write instead.
"""

import re
from dataclasses import replace

from vi_helpers.checking.compare.lines import Refutation
from vi_helpers.checking.compare.step_tester import Step, StepTester
from vi_helpers.checking.parse.tree import Node, Unchecked, number
from vi_helpers.checking.resolve.givens import Givens

BEFORE_A_STATEMENT = r"(?:\n|,|quad|where|with|and)[\s}$]*"


def late_definitions(step: Step, text: str, earlier: set[str]) -> None:
    """As in "… = a + R, where R = …". The names in `earlier` were in use before this step."""
    for symbol in step.after.symbols():
        name = re.escape(text[symbol.start : symbol.end])
        stated = re.search(rf"{BEFORE_A_STATEMENT}{name}[\s&:]*=", text[step.after.end :])
        if stated and symbol.key not in earlier:
            why = "If this is short for something, define it on a line before this one."
            raise Unchecked(why, symbol.start, symbol.end)


def strange_symbols(refutation: Refutation, known: set[str]) -> None:
    """An exercise has no use for a symbol that may be anything, so it stands for something."""
    step, failure = refutation.step, refutation.failure
    strange = (failure.before.context.read | failure.after.context.read) - known
    for symbol in (*step.before.symbols(), *step.after.symbols()):
        if symbol.key in strange and not symbol.subscripts & refutation.tester.givens.indices:
            why = (
                "The exercise has no such symbol. Define it on a line before this one, "
                "or write `const` if it is a constant."
            )
            raise Unchecked(why, symbol.start, symbol.end)


def sums_over_pairs(step: Step) -> None:
    """∑_{i≠j} is read as a sum over i alone, but often means one over both."""
    for side, other in ((step.before, step.after), (step.after, step.before)):
        for node in side.walk():
            left_out = node.marks[3].key if node.kind == "series" else ""
            if left_out and _is_free(left_out, side) and not _is_free(left_out, other):
                why = "For a sum over pairs, write both sums, as in `sum_i sum_{j != i}`."
                raise Unchecked(why, node.start, node.end)


def _is_free(index: str, node: Node) -> bool:
    if node.kind == "series" and node.marks[0].key == index:
        return False
    if node.kind == "symbol":
        return index in (node.key, *node.subscripts)
    return any(_is_free(index, part) for part in (*node.args, *node.marks))


def unnamed_distributions(step: Step, givens: Givens) -> None:
    """In KL(q ‖ p), p may be the prior, the posterior or the joint."""

    def variables(name: str) -> set[str]:
        return {each.variable.key for each in givens.factors if each.distribution == name}

    for node in (*step.before.walk(), *step.after.walk()):
        if node.kind == "KL" and node.marks[1].kind == "symbol":
            q, p = node.marks
            if variables(p.name) > variables(q.name):
                why = "Say which distribution you mean, as in `p(z)` or `p(z | x)`."
                raise Unchecked(why, p.start, p.end)


def proportional_logs(refutation: Refutation, head: Node) -> None:
    """After log q, people write ∝ for "equal up to a constant"."""
    step = refutation.step
    if step.relation != "∝" or not any(node.name == "log" for node in head.walk()):
        return
    if not refutation.tester.failure_of(Step(step.before, "= + const", step.after)):
        raise Unchecked("`∝` allows a constant factor. For a constant term, write `= … + const`.")


def zero_derivatives(step: Step, tester: StepTester) -> None:
    """Where J′(s) = 0 is given, twice the derivative is equal to it too."""
    left, conditions = step.before, tester.givens.conditions
    is_derivative = left.kind in ("derivative", "gradient") or "'" in left.name
    inequalities = tuple(each for each in conditions if each.relation != "=")
    if not is_derivative or inequalities == conditions or step.after.key == "0":
        return
    if step.relation != "=" or tester.failure_of(Step(left, "=", number(0))):
        return
    anywhere = replace(tester, givens=replace(tester.givens, conditions=inequalities))
    if anywhere.failure_of(step):
        raise Unchecked(
            "This holds only because both sides are 0 here, as any multiple of them is. "
            "For other values, it is not the derivative."
        )
