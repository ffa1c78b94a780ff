"""An expression with each defined name replaced by what it stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from vi_helpers.checking.parse.tree import Node, Unchecked, apply
from vi_helpers.checking.resolve.givens import Definition

MOST_NODES = 3000
TOO_LONG = "This is too long for me, once its abbreviations are spelt out."


def unfolded(tree: Node, definitions: Sequence[Definition]) -> Node:
    """A name inside its own definition stays as it is."""
    n_nodes = count()

    def unfold(node: Node, usable: Mapping[str, Definition], arguments: Mapping[str, Node]) -> Node:
        if next(n_nodes) > MOST_NODES:
            raise Unchecked(TOO_LONG)
        if node.kind == "symbol" and node.key in arguments:
            return unfold(arguments[node.key], {}, {})
        parts = tuple(unfold(part, usable, arguments) for part in node.args)
        definition = usable.get(_name(node))
        if not definition:
            return node if parts == node.args else replace(node, args=parts)
        others = {name: each for name, each in usable.items() if each is not definition}
        passed = {x.key: part for x, part in zip(definition.head.args, parts, strict=True)}
        return apply("group", unfold(definition.body, others, passed))

    with_a_body = [each for each in definitions if each.body.written]
    return unfold(tree, {_name(each.head): each for each in with_a_body}, {})


def _name(node: Node) -> str:
    if node.kind == "call":
        return f"{node.name} of {len(node.args)} given {len(node.marks)}"
    return node.key if node.kind == "symbol" else f"the {node.key}"
