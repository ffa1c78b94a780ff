"""What a symbol stands for: an index, a variable, a definition, an entry, or a sample's value."""

import numpy as np

from vi_helpers.checking.evaluate import averages, matrices
from vi_helpers.checking.evaluate.calls import body_of
from vi_helpers.checking.evaluate.scope import Scope
from vi_helpers.checking.evaluate.values import ONE, Value
from vi_helpers.checking.parse.tree import Node, Unchecked, key_at, substituted, whole_number
from vi_helpers.checking.resolve.gaps import ARGUMENT
from vi_helpers.checking.resolve.givens import DENSITY

OUTCOME = Node("symbol", "the outcome")


def symbol(scope: Scope, node: Node) -> Value:
    key, samples = key_at(node, scope.indices), scope.samples
    if key in samples.nonparametric:
        scope.context.features.add("position")
    if key in scope.indices:
        return Value(scope.indices[key])
    if (found := scope.find(key)) is not None:
        return found
    if chosen := [mark for mark in node.marks if _outcomes_of(scope, mark)]:
        return _picked(scope, node, chosen[0])
    if definition := samples.definitions.get(key):
        return body_of(scope.inner(indices=definition.indices), definition.given)
    if node.name == "I" and (identity := _identity(scope, node)):
        return identity
    if meaning := samples.entries.get(node.key) or _written_out(scope, node):
        return scope.elsewhere(meaning)
    if node.name in samples.givens.groups and (members := samples.members(node, scope.indices))[1:]:
        return matrices.column([matrices.transpose(scope.elsewhere(each)) for each in members])
    if node.name == "delta" and len(node.subscripts & scope.indices.keys()) == len(node.marks) == 2:
        return Value(len({whole_number(mark, scope.indices) for mark in node.marks}) == 1)
    scope.context.read[key] = node
    return samples.value_of(node, key)


def _identity(scope: Scope, node: Node) -> Value | None:
    """None if this I is a number. Where bold names are read as numbers, a bold I is 1."""
    samples = scope.samples
    if node in samples.shapes:
        return matrices.exactly(np.eye(max(samples.shape_of(node), default=1)))
    if samples.shapes and node.key not in samples.shapes:
        raise Unchecked("I cannot tell the size of this `I`. Write it as in `I_d`.")
    return ONE if node.style and not samples.shapes else None


def _outcomes_of(scope: Scope, mark: Node) -> range:
    """Of a subscript that differs between samples, as the z of μ_z does if it is one of 1, …, K."""
    samples, key = scope.samples, key_at(mark, scope.indices)
    if mark.kind != "symbol" or key in scope.indices:
        return range(0)
    if key in samples.ranges:
        return samples.values_in(samples.ranges[key])
    if key in samples.whole and any(x.letter == mark.letter for x, _ in samples.givens.outcomes):
        return samples.outcomes_of(key)
    return range(0)


def _picked(scope: Scope, node: Node, mark: Node) -> Value:
    """μ_z is ∑ₖ [z = k] μₖ."""
    outcome = scope.value(mark).value
    indexed = substituted(scope.samples.entries.get(node.key, node), mark.key, OUTCOME)
    choices = {k: scope.inner(indices={OUTCOME.key: k}) for k in _outcomes_of(scope, mark)}
    return matrices.total([Value(outcome == k) * at.value(indexed) for k, at in choices.items()])


def _written_out(scope: Scope, name: Node) -> Node | None:
    """A bare `q` or `f` stands for `q(z)` or `f(z)`, as it was given."""
    givens = scope.samples.givens
    if not (name.key in givens.vocabulary.functions or DENSITY.fullmatch(name.name)):
        return None
    heads = [each.head for each in givens.definitions if each.head.kind == "call"]
    named = {head.key: head for head in heads if head.name == name.key}
    if len(named) > 1 or any(ARGUMENT in key for key in named):
        raise Unchecked(f"Say which variables `{name.key}` is of, as in `{name.key}(z)`.")
    if named:
        return named.popitem()[1]
    is_a_parameter = name.key in scope.samples.bounds  # the p of Bernoulli(p)
    is_a_density = givens.is_a_distribution(name) and not is_a_parameter
    return averages.bare_density(scope, name) if is_a_density else None
