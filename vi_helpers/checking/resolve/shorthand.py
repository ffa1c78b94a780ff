"""What a student may leave out in an exercise, since its givens and its ends say what is meant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from vi_helpers.checking.parse.grammar import parse_with_doubts
from vi_helpers.checking.parse.rows import Piece, Row
from vi_helpers.checking.parse.tokens import Token, tokens_of
from vi_helpers.checking.parse.tree import Node, has_const, is_free
from vi_helpers.checking.resolve.givens import Givens, names_in


def fill_in_shorthand(row: Row, givens: Givens, ends: Sequence[Node]) -> None:
    first, *others = row.pieces
    if not first.node:
        return
    if "∝" in row.relations or any(has_const(each.node) for each in others if each.node):
        first.node = with_stars(first.node, givens)  # an update, so it is about the best factor
    names = names_in([first.node])
    if names and names <= givens.names() | names_in(ends):
        unused = {i for i in givens.indices if not any(is_free(i, x) for x in (first.node, *ends))}
        for piece in others:
            _sum_over_pairs(piece, unused, givens)


def with_stars(tree: Node, givens: Givens) -> Node:
    """With qᵢ*(zᵢ) for each qᵢ(zᵢ), q(zᵢ) or q*(zᵢ), if a given defines it."""
    heads = [each.head for each in givens.definitions if each.head.kind == "call"]
    for best in heads:
        for call in tree.walk():
            if _is_short_for(call, best):
                tree = tree.with_(call, replace(call, name=best.name, head=best.head))
    return tree


def _is_short_for(call: Node, best: Node) -> bool:
    if not (call.head and best.head and best.head.name.endswith("*")):
        return False
    letter = best.head.name.removesuffix("*")
    spellings = replace(best.head, name=letter).key, letter, best.head.name
    return call.name in spellings and replace(call, name=best.name).key == best.key != call.key


def _sum_over_pairs(piece: Piece, unused: set[str], givens: Givens) -> None:
    """∑_{i<j} is ∑ⱼ ∑_{i<j}, where nothing else could give j a value."""
    if not piece.node:
        return
    missing = dict(_missing_sums(piece.node, unused))
    tokens: list[Token] = []
    for token in piece.tokens:
        if index := missing.pop(token.start, ""):
            added = tokens_of(f"sum_{{{index}}}", givens.vocabulary)
            tokens += [each._replace(start=token.start, end=token.start) for each in added]
        tokens.append(token)
    if tokens != piece.tokens:
        piece.tokens = tokens
        piece.node, piece.doubts = parse_with_doubts(tokens, givens.vocabulary)


def _missing_sums(node: Node, unused: set[str]) -> Iterator[tuple[int, str]]:
    """Where each belongs in the text, and its index."""
    if node.kind == "series":
        index, _, last, left_out = node.marks
        unused = unused - {index.key}
        for partner in names_in([last, left_out]) & unused:
            if node.name == "sum" and is_free(partner, node.args[0]):
                yield node.start, partner
                unused = unused - {partner}
    for part in node.args:
        yield from _missing_sums(part, unused)
