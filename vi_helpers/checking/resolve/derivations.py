"""A derivation's rows, read with what its givens, its definitions and the conventions say."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from vi_helpers.checking.parse.grammar import expression_in, parse, parse_text, parse_with_doubts
from vi_helpers.checking.parse.rows import Piece, Row, memberships_in, rows_of
from vi_helpers.checking.parse.tokens import Token, tokens_of
from vi_helpers.checking.parse.tree import COUNTER, Node, Unchecked
from vi_helpers.checking.parse.vocabulary import Vocabulary
from vi_helpers.checking.resolve import indices
from vi_helpers.checking.resolve.conventions import with_conventions
from vi_helpers.checking.resolve.factors import at_its_variables
from vi_helpers.checking.resolve.functions import vocabulary_for
from vi_helpers.checking.resolve.gaps import with_gaps
from vi_helpers.checking.resolve.givens import NUMBER, Givens, is_density
from vi_helpers.checking.resolve.roles import with_definitions
from vi_helpers.checking.resolve.shapes import Rows, with_shapes
from vi_helpers.checking.resolve.shorthand import fill_in_shorthand
from vi_helpers.checking.resolve.sizes import fixed
from vi_helpers.checking.resolve.statements import statements_in, with_remarks, with_statements
from vi_helpers.checking.verdict import CourseError


@dataclass(frozen=True)
class Resolved:
    """`stated` has only what was given, and `unshaped` is `givens` before the shapes."""

    text: str
    rows: list[Row]
    known: list[Node]
    varied: frozenset[str]
    stated: Givens
    unshaped: Givens
    givens: Givens

    @property
    def trees(self) -> Rows:
        return _trees(self.known, self.rows)


def resolve_derivation(
    text: str,
    given: Sequence[str] = (),
    up_to_constant_in: Iterable[object] = (),
    assumed: Givens = Givens(),  # noqa: B008
    known: Sequence[str] = (),
) -> Resolved:
    """`assumed` is what SymPy's symbols say. An exercise's start and end are `known`.

    In an exercise, the givens and those two settle what each of their names is.
    """
    statements, vocabulary = statements_in(tuple(given), assumed.vocabulary)
    tokens = tokens_of(text, vocabulary)
    rows = _as_one_chain(rows_of(tokens))
    ends = [expression_in(each, vocabulary) for each in known]
    in_givens = [statement.tokens for statement in statements]
    vocabulary = vocabulary_for(in_givens, [*ends, *(row.tokens for row in rows)], vocabulary)

    _parse_each_piece(text, rows, vocabulary)
    known_trees = [parse(end, vocabulary) for end in ends]
    stated = with_statements(replace(assumed, vocabulary=vocabulary), statements)
    if known:
        stated = settled(stated, [known_trees])
        for row in rows:
            fill_in_shorthand(row, stated, known_trees)
    else:
        stated = with_remarks(stated, memberships_in(tokens))
    trees = _trees(known_trees, rows)
    unshaped = explained(with_definitions(stated, text, rows, known_trees), trees)
    varied = _keys_of(up_to_constant_in, vocabulary)
    return Resolved(text, rows, known_trees, varied, stated, unshaped, shaped(unshaped, trees))


def explained(givens: Givens, rows: Rows) -> Givens:
    """With a meaning for every name that has none yet, but no shapes."""
    trees = [tree for row in rows for tree in row]
    givens = indices.with_written_ranges(givens, trees)
    givens = with_gaps(with_conventions(givens, trees), trees)
    return indices.with_outcomes(givens, trees)


def shaped(givens: Givens, rows: Rows, matrices: Collection[Node] = ()) -> Givens:
    """The last steps of this stage, which are taken again for another reading."""
    trees = [tree for row in rows for tree in row]
    givens = with_shapes(givens, rows, matrices)
    return indices.with_groups(indices.with_any_ranges(givens, trees), trees)


def settled(givens: Givens, rows: Rows) -> Givens:
    """With every name in the rows and the givens declared to have the shape that it has there."""
    trees = [tree for row in rows for tree in row]
    found = with_shapes(indices.with_written_ranges(givens, trees), rows)
    shapes = dict(found.shapes)
    said = {symbol.key for symbol, _ in givens.declared} | {x.head.key for x in givens.definitions}
    said |= {symbol.key for each in found.ranges for symbol in each.last.symbols()}
    said |= found.indices | found.sizes | dict(found.entries).keys() | {COUNTER.key, "T"}
    symbols = {x.key: x for x in givens.nodes_with(trees) if x.kind == "symbol" and x not in shapes}
    declared = [
        (x, fixed(shapes.get(key, NUMBER))) for key, x in symbols.items() if key not in said
    ]
    return replace(givens, structures=found.structures).plus(declared=declared)


def _trees(known: list[Node], rows: list[Row]) -> Rows:
    return [known, *([piece.node for piece in row.pieces if piece.node] for row in rows)]


def _as_one_chain(rows: list[Row]) -> list[Row]:
    """Lines with no sign between them are each equal to the last."""
    if not rows or any(row.relations or row.arrow or row.beside for row in rows):
        return rows
    first, *others = (row.pieces[0] for row in rows)
    equal = [Piece(Token("sign", "=", each.start, each.start), each.tokens) for each in others]
    return [Row(pieces=[first, *equal])]


def _parse_each_piece(text: str, rows: list[Row], vocabulary: Vocabulary) -> None:
    for piece in (piece for row in rows for piece in row.pieces):
        try:
            piece.node, piece.doubts = parse_with_doubts(piece.tokens, vocabulary)
        except Unchecked as problem:
            piece.problem = problem
    for row in rows:
        _give_laws_their_variable(row)
    for above, row in pairwise(rows):  # the comma of 1,000 or 0,5 has started a new row
        before, after = above.pieces[-1], row.pieces[0]
        start, end = before.end - 1, after.start + 1
        if re.fullmatch(r"\d,\d", text[start:end]):
            why = "Write a number with no comma in it, as in `1000` and `0.5`."
            before.node = after.node = None
            before.problem = after.problem = Unchecked(why, start, end)


def _give_laws_their_variable(row: Row) -> None:
    """In log p(w) = … = log N(0, S), the last side is at w."""

    def unlogged(node: Node) -> Node:
        return node.args[0].bare if (node.kind, node.name) == ("function", "log") else node

    first, *others = row.pieces
    head = first.node and unlogged(first.node)
    for piece in others if head and is_density(head) else ():
        may_define = piece is others[0] and head is first.node
        if head and piece.node and not may_define:
            law = unlogged(piece.node)
            piece.node = piece.node.with_(law, at_its_variables(law, head))


def _keys_of(names: Iterable[object], vocabulary: Vocabulary) -> frozenset[str]:
    r"""Of the symbols in `up_to_constant_in`, however they are spelt: `\sigma^2` is `sigma`."""
    try:
        trees = [parse_text(str(name), vocabulary) for name in names]
    except Unchecked as problem:
        raise CourseError(f"I cannot read a name in `up_to_constant_in`. {problem}") from None
    symbols = [symbol for tree in trees for symbol in tree.symbols()]
    return frozenset(x.letter if COUNTER.key in x.subscripts else x.key for x in symbols)
