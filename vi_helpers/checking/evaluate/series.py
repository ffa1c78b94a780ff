"""Sums, products and lists, and the best of some values."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np

from vi_helpers.checking.evaluate import matrices, quadrature
from vi_helpers.checking.evaluate.instances import MOST_TERMS
from vi_helpers.checking.evaluate.integrals import integral
from vi_helpers.checking.evaluate.quadrature import Rule
from vi_helpers.checking.evaluate.samples import side_by_side
from vi_helpers.checking.evaluate.scope import Scope
from vi_helpers.checking.evaluate.values import ONE, SAME, Value, exp
from vi_helpers.checking.evaluate.variables import binding
from vi_helpers.checking.parse.tree import (
    NAMED,
    NOTHING,
    Node,
    Unchecked,
    key_at,
    logged,
    symbol_in,
    whole_number,
)
from vi_helpers.checking.parse.vocabulary import REAL
from vi_helpers.checking.resolve.givens import whole_numbers_in
from vi_helpers.checking.resolve.indices import NO_RANGE

DATA_POINTS = 3  # in a set such as the D of x ∈ D
CANDIDATES = 12


def series(scope: Scope, node: Node) -> Value:
    index, low, high, _ = node.marks
    if high.bare.name in ("infty", "inf"):
        return _infinite(scope, node)
    if low.written and not high.written and low.kind != "number" and not _is_everything(low, index):
        scopes = _over_a_set(scope, node)
    elif not high.written and index.key not in scope.samples.ranges:
        return _over_all_values(scope, node)
    else:
        scopes = [
            scope.inner(indices={index.key: place})
            for place in scope.samples.places(node, scope.indices)
        ]
    return _joined(node, scopes)


def _joined(node: Node, scopes: list[Scope]) -> Value:
    parts = [scope.value(node.args[0]) for scope in scopes]
    if node.is_list:
        return matrices.column(parts) if parts else Value(np.nan)
    return (
        matrices.total(parts) if node.name == "sum" else reduce(matrices.multiply, parts or [ONE])
    )


def _is_everything(region: Node, index: Node) -> bool:
    """As the 𝒳 of x ∈ 𝒳 is, and ℤ."""
    letters = {symbol.letter.lower() for symbol in region.symbols()}
    return index.letter.lower() in letters or region.key in ("Z", "R", "Omega")


def _over_a_set(scope: Scope, node: Node) -> list[Scope]:
    index, region = node.marks[0], node.marks[1].bare
    variables = [index]
    if region.kind == "pow":  # z ∈ {−1, 1}ⁿ
        variables = scope.samples.members(index, scope.indices)
        if whole_number(region.args[1], scope.indices) == len(variables):
            region = region.args[0].bare
    members = [row.args[0] for row in region.args] if region.kind == "matrix" else [region]
    is_listed = region.kind == "matrix" or any(part.key == "pm" for part in region.args)
    if is_listed and (values := whole_numbers_in(members, scope.indices)):
        keys = [key_at(variable, scope.indices) for variable in variables]
        return _at_each(scope, keys, [values] * len(keys))
    parts = [part.head or part for part in node.args[0].walk(marks=True) if part.kind in NAMED]
    if region.kind != "symbol" or any(index.key in part.subscripts for part in parts):
        raise Unchecked("I cannot tell what this set holds.", region.start, region.end)
    scope.context.features.add("some values")
    keys = [f"{index.key}_{region.key}{k}" for k in range(DATA_POINTS)]
    return [scope.inner({index.key: scope.samples.value_of(index, key)}) for key in keys]


def _at_each(scope: Scope, keys: list[str], values: Sequence[Sequence[int]]) -> list[Scope]:
    """Each combination of the variables' values."""
    if math.prod(map(len, values)) > MOST_TERMS:
        raise Unchecked(f"This has over {MOST_TERMS:,} terms.")
    return [scope.inner(indices=dict(zip(keys, each, strict=True))) for each in product(*values)]


def _over_all_values(scope: Scope, node: Node) -> Value:
    """As in ∑_z q(z)."""
    index, samples = node.marks[0], scope.samples
    key = key_at(symbol_in(index), scope.indices)
    keys = [member.key for member in samples.members(index, scope.indices)]
    if keys[1:] and all(each in samples.steps and not samples.owner_of(each) for each in keys):
        return _joined(node, _at_each(scope, keys, list(map(samples.outcomes_of, keys))))
    if key in samples.whole and not samples.owner_of(key):
        low, high = samples.bounds.get(key, REAL)
        if np.isinf(high) and np.isfinite(low) and not index.marks:
            limits = index, Node("number", f"{low:.0f}"), Node("constant", "infty"), NOTHING
            return _infinite(scope, replace(node, marks=limits))
        if not high - low < MOST_TERMS:
            raise Unchecked("Write the limits of this sum.")
        scopes = [scope.inner({key: Value(x)}) for x in samples.outcomes_of(key)]
        return _joined(node, scopes)
    if node.name != "sum" or node.marks[3].written or node.marks[1].kind == "number":
        raise Unchecked(NO_RANGE.format(key))
    return integral(scope, Node("integral", args=node.args, marks=(index, NOTHING, NOTHING)))


def _infinite(scope: Scope, node: Node) -> Value:
    index, first = node.marks[0], whole_number(node.marks[1], scope.indices)
    body = node.args[0] if node.name == "sum" else logged(node.args[0])
    if first is None:
        raise Unchecked("The limits of this must be whole numbers, or sizes such as `n`.")
    if any(index.key in symbol.subscripts for symbol in body.symbols()):
        raise Unchecked("I cannot sum infinitely many symbols.")
    scope.context.features.add("quadrature")
    with scope.context.axis() as axis:
        rule = quadrature.counting_from(first, axis, scope.context.level)
        total = _total_if_shrinking(rule, scope.inner({index.key: rule.nodes}).value(body))
    return total if node.name == "sum" else exp(total)


def _total_if_shrinking(rule: Rule, summand: Value) -> Value:
    """The first 16 or 32 terms of 1 − 1 + 1 − … agree, and yet it has no sum."""
    sizes = np.maximum(abs(summand.value) - SAME * summand.error, 0) + 0 * rule.nodes.value
    _, early, _, late = (x.max(rule.axis, keepdims=True) for x in np.split(sizes, 4, rule.axis))
    total = rule.total(summand)
    return Value(total.value, np.where(late > 0.9 * early, np.inf, total.error))


def extremum(scope: Scope, node: Node) -> Value:
    """Among a few random values. Two maxima that agree among any such values are the same."""
    variable, samples = node.marks[0], scope.samples
    if variable.kind != "symbol":
        raise Unchecked("I take a maximum only over one symbol.", variable.start, variable.end)
    key = key_at(variable, scope.indices)
    drawn = [samples.drawn(variable, f"candidate {k} for {key}", key) for k in range(CANDIDATES)]
    scope.context.features.add("some values")
    with scope.context.axis() as axis:
        candidates = Value(side_by_side([each.value for each in drawn], axis))
        values = scope.inner(binding(scope, variable, candidates)).number(node.args[0])
        if not quadrature.varies_along(axis, values):
            raise Unchecked(f"I do not see how this depends on `{key}`.")
        heights = values.value * (1 if "max" in node.name else -1)
        is_best = heights == heights.max(axis, keepdims=True)  # nowhere, if one has no value
        weights = Value(is_best / is_best.sum(axis, keepdims=True))
        return Rule(axis, candidates, weights).total(candidates if "arg" in node.name else values)
