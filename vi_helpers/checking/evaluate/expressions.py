"""The value of a tree in a batch of samples, with quadrature made finer until it settles."""

import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from vi_helpers.checking.evaluate import averages, calculus, matrices, names, values
from vi_helpers.checking.evaluate.distributions import LOG_DENSITIES
from vi_helpers.checking.evaluate.functions import FUNCTIONS, KINKED, Function
from vi_helpers.checking.evaluate.quadrature import LEVELS
from vi_helpers.checking.evaluate.samples import Samples
from vi_helpers.checking.evaluate.scope import Budget, Context, Quantity, Scope
from vi_helpers.checking.evaluate.values import ROUNDING, TooMuchWork, Value
from vi_helpers.checking.parse.tree import Node, Unchecked, terms, whole_number

SETTLED = 1e-8  # two levels agree if they differ by this much of the terms that were summed
ENOUGH_SETTLED = 0.6  # of the everyday samples
LEAST_LEVEL_FOR_A_KINK = 3  # coarser nodes may all lie on one side of it
MOST_WORK_TO_REFINE = 4e6


@dataclass(frozen=True)
class Evaluation:
    value: Quantity
    context: Context


def evaluate(
    node: Node, samples: Samples, budget: Budget, indices: dict[str, int] | None = None
) -> Evaluation:
    """Where quadrature does not settle, the error is infinite."""
    coarse = best = None
    for level in LEVELS:
        context, before = Context(samples, budget, level), budget.left
        try:
            fine = value_in(context, node, indices)
        except TooMuchWork:
            if best is None:
                raise
            break
        if "quadrature" not in context.features:
            return Evaluation(fine, context)
        is_fine_enough = "kink" not in context.features or level >= LEAST_LEVEL_FOR_A_KINK
        if coarse is not None and is_fine_enough:
            best = Evaluation(matrices.each(_refined, fine, coarse), context)
            if _share_settled(best.value, samples) >= ENOUGH_SETTLED:
                break
        if best and before - budget.left > MOST_WORK_TO_REFINE:
            break
        coarse = fine
    assert best is not None
    return best


def value_in(context: Context, node: Node, indices: dict[str, int] | None = None) -> Quantity:
    with np.errstate(all="ignore"):
        value = Scope(context, RULES).inner(indices=indices).value(node)
    return matrices.each(_without_spent_axes, value)


def _without_spent_axes(x: Value) -> Value:
    value, error = np.broadcast_arrays(x.value, x.error)
    return Value(value.reshape(value.shape[-2:]), error.reshape(value.shape[-2:]))


def _refined(fine: Value, coarse: Value) -> Value:
    with np.errstate(all="ignore"):
        gap = abs(fine.value - coarse.value)
        size = abs(fine.value) + np.minimum(fine.error / ROUNDING / 100, 1)
        settled = gap <= SETTLED * size + fine.error + coarse.error
        return Value(fine.value, np.where(settled, fine.error + gap, np.inf))


def _share_settled(value: Quantity, samples: Samples) -> float:
    asked = samples.possible & ~samples.far
    shares = [(np.isfinite(x.error) & asked).mean() for x in matrices.entries(value)]
    return min(shares) / max(asked.mean(), 1e-9)


def _add(scope: Scope, node: Node) -> Quantity:
    """A `+ const` adds nothing here. Whoever compares two lines allows for it."""
    parts = [term for term in terms(node) if not _is_const(term)]
    return reduce(matrices.add, map(scope.value, parts)) if parts else values.ZERO


def _is_const(term: Node) -> bool:
    return (term.args[0] if term.kind == "neg" else term).kind == "const"


def _power(scope: Scope, node: Node) -> Quantity:
    base, exponent = scope.value(node.args[0]), node.args[1].bare
    if matrices.is_matrix(base):
        is_transposed = exponent.key == "T"
        return base.T if is_transposed else matrices.power(base, whole_number(exponent, {}))
    if exponent.key == "T" and "T" not in {*scope.indices, *scope.samples.bounds}:
        return matrices.transpose(base)
    power = scope.number(exponent)
    if base.log:
        _note_a_peak(scope)
    is_fractional = abs(power.value - np.rint(power.value)) > power.error
    if is_fractional.any():
        scope.context.note_undefined(is_fractional & _is_negative(base))
    return _applied(scope, operator.pow, base, power)


def _is_negative(x: Value) -> np.ndarray:
    return np.asarray(x.value.real < -1000 * x.error)


def _function(scope: Scope, node: Node) -> Quantity:
    if node.name in ("tr", "det", "abs", "beta") and not node.args[1:]:
        argument = scope.value(node.args[0])
        if node.name == "beta":
            return FUNCTIONS["beta"](*matrices.entries(argument))
        if node.name != "abs" or matrices.is_matrix(argument):
            return (matrices.trace if node.name == "tr" else matrices.determinant)(argument)
        arguments = [argument]
    else:
        arguments = list(map(scope.number, node.args))
    if node.name in ("log", "sqrt"):
        scope.context.note_undefined(_is_negative(arguments[0]))
    if node.name in KINKED and scope.context.axes:
        scope.context.features.add("kink")
    if node.name == "exp":
        _note_a_peak(scope)
    return _applied(scope, FUNCTIONS[node.name], *arguments)


def _applied(scope: Scope, function: Function, *arguments: Value) -> Value:
    """In a formula, the log or the root of a negative number is complex. Elsewhere it is NaN."""
    value = function(*arguments)
    if scope.samples.plan.is_for_formulas and (value.is_complex or np.isnan(value.value).any()):
        return function(*map(values.as_complex, arguments))
    return value


def _note_a_peak(scope: Scope) -> None:
    """Inside an average, an exponential may have a peak that is narrower than the nodes' gaps."""
    if scope.context.axes:
        scope.context.features.add("peak")


def _density(scope: Scope, node: Node) -> Value:
    at = scope.value(node.args[0])
    is_multivariate = node.name == "N" and matrices.is_matrix(at)
    arguments = list(map(scope.value if is_multivariate else scope.number, node.args))
    _note_a_peak(scope)
    return values.exp(LOG_DENSITIES[node.name](*arguments))


def _choice(scope: Scope, node: Node) -> Value:
    """The alternatives, side by side on the axis before the samples'."""
    found = []
    for alternative in node.args:
        try:
            found.append(scope.number(alternative))
        except TooMuchWork:
            raise
        except Unchecked:
            found.append(Value(np.nan))
    arrays = np.broadcast_arrays(np.zeros((1, 1)), *(x.value for x in found))
    if arrays[0].size * len(found) > values.LARGEST_ARRAY:
        raise TooMuchWork
    return Value(np.concatenate(arrays[1:], axis=-2))


def _refusal(why: str) -> Any:
    def refuse(scope: Scope, node: Node) -> None:
        raise Unchecked(why)

    return refuse


def _constant(scope: Scope, node: Node) -> Value:
    if node.name != "infty":
        return values.CONSTANTS[node.name]
    if scope.samples.plan.is_for_formulas:
        return Value(np.nan)
    raise Unchecked("I read ∞ only as the limit of a sum or an integral.")


RULES = {
    "number": lambda scope, node: values.of_literal(node.name),
    "constant": _constant,
    "group": lambda scope, node: scope.value(node.args[0]),
    "add": _add,
    "neg": lambda scope, node: matrices.each(operator.neg, scope.value(node.args[0])),
    "mul": lambda scope, node: reduce(matrices.multiply, map(scope.value, node.args)),
    "div": lambda scope, node: matrices.divide(*map(scope.value, node.args)),
    "pow": _power,
    "function": _function,
    "matrix": lambda scope, node: matrices.of_rows(
        [list(map(scope.value, row.args)) for row in node.args]
    ),
    "transpose": lambda scope, node: matrices.transpose(scope.value(node.args[0])),
    "density": _density,
    "choice": _choice,
    "symbol": names.symbol,
    "call": names.call,
    "average": averages.average,
    "KL": averages.divergence,
    "series": calculus.series,
    "integral": calculus.integral,
    "derivative": calculus.derivative,
    "gradient": calculus.gradient,
    "law": _refusal("For a density, say where it is taken, as in `N(z; m, s^2)`."),
    "const": _refusal("I read `const` only as a term that is added."),
}
