"""Samples that suit a text: its numbers, the sizes of its data, and what its constants may hold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from vi_helpers.checking.evaluate.samples import SIZES, Samples, SamplingPlan
from vi_helpers.checking.parse.tree import Node
from vi_helpers.checking.resolve.givens import Givens, with_parameters_of

FEWEST_IN_A_BATCH = 16


def batches_for(trees: Sequence[Node], givens: Givens, plan: SamplingPlan) -> list[Samples]:
    """One batch for each size of the data, if there are any. They share the plan's count."""
    nodes = [node for tree in (*trees, *givens.trees()) for node in tree.walk(marks=True)]
    givens = _with_what_the_text_implies(givens, nodes)
    n_batches = len(SIZES) if givens.ranges else 1
    n_samples = 2 * plan.count if plan.varied else plan.count
    plan = replace(
        plan,
        count=max(n_samples // n_batches, FEWEST_IN_A_BATCH),
        scales=_scales(nodes),
        sizes=_sizes(givens),
        varied_families=_families(plan.varied, trees, givens),
    )
    return [Samples(givens, plan, batch) for batch in range(n_batches)]


def _with_what_the_text_implies(givens: Givens, nodes: list[Node]) -> Givens:
    """A sum's limits are its index's range, and a density's variance is positive."""
    for node in nodes:
        if node.kind == "series" and node.marks[1].written and node.marks[2].bare.name != "infty":
            givens = givens.plus(ranges=[(node.marks[0].key, *node.marks[1:3])])
        elif node.kind in ("law", "density"):
            givens = with_parameters_of(givens, node)
    return givens


def _sizes(givens: Givens) -> tuple[str, ...]:
    limits = [limit for _, *limits in givens.ranges for limit in limits]
    names = {symbol.key for limit in limits for symbol in limit.symbols()}
    return tuple(sorted(names - givens.indices))


def _scales(nodes: list[Node]) -> tuple[float, ...]:
    numbers = {float(node.name) for node in nodes if node.kind == "number"}
    return tuple(sorted(each for each in numbers if each > 4 or 0 < each < 0.25))


def _families(varied: frozenset[str], trees: Sequence[Node], givens: Givens) -> frozenset[str]:
    """Naming `x`, or `x_i` where i is an index, varies every one of x₁, x₂, …

    But where the text computes with μ itself, μ₀ is another number, and stays as it is.
    """
    bodies = [definition.body for definition in givens.definitions]
    defined = {definition.head.key for definition in givens.definitions}
    numbers = {key for tree in (*trees, *bodies) for key in _computed_with(tree)} - defined
    families = set()
    for name in varied:
        stem, _, subscripts = name.partition("_")
        if set(subscripts) & givens.indices or (not subscripts and stem not in numbers):
            families.add(stem)
    return frozenset(families)


def _computed_with(tree: Node) -> Iterator[str]:
    """Its symbols, but for those in a call: the z of q(z) may stand for z₁ and z₂."""
    if tree.kind == "symbol":
        yield tree.key
    elif tree.kind != "call":
        for part in tree.args:
            yield from _computed_with(part)
