"""Sums, products, integrals and derivatives."""

from functools import partial, reduce

import numpy as np

from vi_helpers.checking.evaluate import matrices, quadrature
from vi_helpers.checking.evaluate.quadrature import OFFSETS, Rule, along
from vi_helpers.checking.evaluate.relations import SAME
from vi_helpers.checking.evaluate.scope import Quantity, Scope
from vi_helpers.checking.evaluate.values import HALF, ONE, ROUNDING, ZERO, Value, exp
from vi_helpers.checking.parse.tree import (
    NOTHING,
    Node,
    Unchecked,
    apply,
    key_at,
    terms,
    whole_number,
)
from vi_helpers.checking.parse.vocabulary import REAL
from vi_helpers.checking.resolve.givens import is_variable, symbol_in

MOST_TERMS = 1000
STEP = 0.01  # of a derivative's differences, as a share of the variable's own scale


def series(scope: Scope, node: Node) -> Quantity:
    (index, low, high, left_out), body, samples = node.marks, node.args[0], scope.samples
    if not low.written and index.key in samples.nonparametric:
        return integral(scope, Node("integral", args=(body,), marks=(index, NOTHING, NOTHING)))
    if not low.written and index.key in samples.whole:
        low, high = (Node("number", f"{x:.0f}") for x in samples.bounds[index.key])
    elif not low.written and index.key in samples.ranges:
        low, high = samples.ranges[index.key]
    elif not low.written:
        raise Unchecked(
            f"No given says what `{index.key}` runs over, as `{index.key} = 1..n` would."
        )
    first, last, skipped = (whole_number(each, scope.indices) for each in (low, high, left_out))
    if first is not None and high.bare.name in ("infty", "inf"):
        if node.name == "sum":
            return _infinite_sum(scope, index, first, body)
        logs = _infinite_sum(scope, index, first, apply("function", body, name="log"))
        return exp(logs)
    if first is None or last is None or (left_out.written and skipped is None):
        raise Unchecked("The limits of this must be whole numbers, or sizes such as `n`.")
    if last - first > MOST_TERMS:
        raise Unchecked(f"This has over {MOST_TERMS:,} terms.")
    places = [place for place in range(first, last + 1) if place != skipped]
    parts = [scope.inner(indices={index.key: place}).value(body) for place in places]
    combine, empty = (matrices.add, ZERO) if node.name == "sum" else (matrices.multiply, ONE)
    return reduce(combine, parts) if parts else empty


def _infinite_sum(scope: Scope, index: Node, first: int, body: Node) -> Quantity:
    if any(mark.key == index.key for symbol in body.symbols() for mark in symbol.marks):
        raise Unchecked("I cannot sum infinitely many symbols.")
    scope.context.features.add("quadrature")
    with scope.context.axis() as axis:
        rule = quadrature.counting_from(first, axis, scope.context.level)
        summand = scope.inner({index.key: rule.nodes}).value(body)
        return matrices.each(partial(_total_if_shrinking, rule), summand)


def _total_if_shrinking(rule: Rule, summand: Value) -> Value:
    """The first 16 or 32 terms of 1 − 1 + 1 − … agree, and yet it has no sum."""
    sizes = np.maximum(abs(summand.value) - SAME * summand.error, 0) + 0 * rule.nodes.value
    _, early, _, late = (x.max(rule.axis, keepdims=True) for x in np.split(sizes, 4, rule.axis))
    total = rule.total(summand)
    return Value(total.value, np.where(late > 0.9 * early, np.inf, total.error))


def everywhere(scope: Scope, key: str, axis: int) -> Rule:
    """A rule for integrating over all of a variable's range."""
    samples = scope.samples
    if key in samples.nonparametric:
        shape = (-1, *[1] * (-axis - 2), samples.plan.count)
        atoms, widths = (np.reshape(x, shape) for x in (samples.atoms(key), samples.widths(key)))
        return Rule(axis, Value(atoms), Value(widths, ROUNDING * widths))
    if key in samples.whole:
        raise Unchecked(f"`{key}` is a whole number, so sum over it.")
    scope.context.features.add("quadrature")
    return _in_everyday_samples(
        scope, quadrature.within(samples.bounds.get(key, REAL), axis, scope.context.level)
    )


def _in_everyday_samples(scope: Scope, rule: Rule) -> Rule:
    """Elsewhere a narrow peak could fall between the nodes, and go unnoticed."""
    kept = Value(np.where(scope.samples.far, np.nan, 1))
    return Rule(rule.axis, rule.nodes, rule.weights * kept, rule.open)


def integral(scope: Scope, node: Node) -> Quantity:
    (variable, low, high), body = node.marks, node.args[0]
    if not is_variable(variable.bare):
        raise Unchecked("I integrate only over a symbol.", variable.start, variable.end)
    key = key_at(symbol_in(variable.bare), scope.indices)
    limits = [_limit(scope, low, "-"), _limit(scope, high, "+")] if low.written else []
    with scope.context.axis() as axis:
        if any(limits):
            scope.context.features.add("quadrature")
            rule = _in_everyday_samples(
                scope, quadrature.over(limits[0], limits[1], axis, scope.context.level)
            )
        else:
            rule = everywhere(scope, key, axis)
        is_square = variable.bare.kind == "pow"
        inner = scope.inner({key: rule.nodes**HALF if is_square else rule.nodes})
        if key in scope.samples.nonparametric and not any(limits):
            parts = [_against_an_arbitrary_density(inner, term, key) for term in terms(body)]
            return matrices.each(rule.total, reduce(matrices.add, parts))
        return matrices.each(rule.total, inner.value(body))


def _limit(scope: Scope, node: Node, sign: str) -> Value | None:
    """None for the infinity of that sign."""
    bare = node.bare.args[0].bare if node.bare.kind == "neg" and sign == "-" else node.bare
    is_infinite = bare.name == "infty" and (sign == "+" or bare is not node.bare)
    return None if is_infinite else scope.number(node)


def _against_an_arbitrary_density(scope: Scope, term: Node, key: str) -> Quantity:
    """The atoms can stand for the whole line only in a term that is arbitrary between them."""
    known, scope.context.features = scope.context.features, set()
    try:
        value, is_arbitrary = scope.value(term), "arbitrary" in scope.context.features
    finally:
        scope.context.features |= known
    if not is_arbitrary:
        why = f"`{key}` has an arbitrary distribution, so I cannot integrate a formula over it."
        raise Unchecked(why, term.start, term.end)
    return value


def derivative(scope: Scope, node: Node) -> Quantity:
    """In log s, or any other function of one symbol, it is the ratio of two derivatives in s."""
    variable, body, samples = node.marks[0].bare, node.args[0], scope.samples
    keys = {key_at(symbol, scope.indices): symbol for symbol in variable.symbols()}
    if len(keys) != 1:
        raise Unchecked("I differentiate only in one symbol.", variable.start, variable.end)
    [(key, symbol)] = keys.items()
    if key in scope.indices or (key in samples.definitions and scope.find(key) is None):
        raise Unchecked(f"`{key}` is not free to vary, so I cannot differentiate in it.")
    if body.bare.kind == "symbol" and body.bare.key != symbol.key and _is_open(scope, body.bare):
        raise Unchecked(f"No given says how `{body.bare.key}` depends on `{key}`.")
    at, (low, high) = scope.number(symbol), samples.bounds.get(key, REAL)
    room = np.minimum(abs(at.value - low), abs(high - at.value))
    step = STEP * np.minimum(np.clip(abs(at.value), 0.05, 1), room)
    with scope.context.axis() as axis:
        inner = scope.inner({key: at + Value(step * along(axis, OFFSETS))})
        rise = matrices.each(lambda x: quadrature.slope(x, step, axis), inner.value(body))
        if variable is symbol:
            return rise
        return matrices.divide(rise, quadrature.slope(inner.number(variable), step, axis))


def _is_open(scope: Scope, symbol: Node) -> bool:
    """Whether nothing has been said about what the symbol depends on."""
    givens = scope.samples.givens
    heads = [definition.head for definition in givens.definitions] + list(givens.signatures)
    return not any(head.name in (symbol.name, symbol.key) for head in heads)


def gradient(scope: Scope, node: Node) -> Quantity:
    """In φ, unless it has a subscript. Where φ = (m, s) is given, it is a column of derivatives."""
    variables = [node.marks[0]]
    definition = scope.samples.definitions.get(node.marks[0].key)
    if definition and definition.given.body.bare.kind == "matrix":
        variables = [entry for row in definition.given.body.bare.args for entry in row.args]
    elif not node.marks[0].end and not _mentions(scope, "phi"):
        raise Unchecked("Say what this gradient is in, as in `∇_m`, or give `phi = (m, s)`.")
    parts = [Node("derivative", args=node.args, marks=(variable,)) for variable in variables]
    return matrices.of_rows([[derivative(scope, part)] for part in parts])


def _mentions(scope: Scope, key: str) -> bool:
    trees = scope.samples.givens.trees()
    return any(part.key == key for tree in trees for part in tree.walk(marks=True))
