"""Which names are vectors and matrices.

The givens say so, or a bold letter does, or the use that inference.py finds.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from vi_helpers.checking.parse.tree import COUNTER, NAMED, Node, has_power_t, number
from vi_helpers.checking.resolve.entries import places_in, with_entries
from vi_helpers.checking.resolve.families import Families, pattern_of
from vi_helpers.checking.resolve.givens import NUMBER, Givens, Range, Shape, computed_with
from vi_helpers.checking.resolve.inference import COLUMN, MATRIX, OF_ARRAYS, Inference
from vi_helpers.checking.resolve.sizes import is_unnamed, size_as_tree

MOST_PASSES = 6
COVARIANCES = ("Sigma", "Sigmahat", "Lambda")

Rows = Sequence[Sequence[Node]]  # the trees of each are equal


def with_shapes(givens: Givens, rows: Rows, matrices: Collection[Node] = ()) -> Givens:
    """The names in `matrices` are taken as such."""
    rows = [*_rows_of(givens), *rows]
    inference = _inferred(givens, rows, matrices)
    if not inference:
        return givens
    nodes = _nodes_in(rows)
    givens = with_entries(givens, inference, nodes)
    shapes = _shapes_of_names(inference, [*nodes, *givens.variables])
    return givens.plus(
        shapes=[*shapes.items(), *_shapes_that_fit(inference, shapes)],
        structures=[(x, "positive definite") for x in _covariances(givens, nodes, shapes)],
        outcomes=_categories(givens, inference, nodes),
    )


def shape_of(tree: Node, givens: Givens) -> Shape:
    inference = _inferred(givens, [*_rows_of(givens), [tree]], ())
    return inference.sizes.of(inference.shape(tree) or NUMBER) if inference else NUMBER


def _nodes_in(rows: Rows) -> list[Node]:
    return [node for row in rows for tree in row for node in tree.walk(marks=True)]


def _rows_of(givens: Givens) -> Iterator[Sequence[Node]]:
    for symbol, _ in (*givens.declared, *givens.structures):
        yield [symbol]
    for factor in givens.factors:
        if factor.law.written:
            at_its_variable = (factor.variables[0], *factor.law.args)
            yield [replace(factor.law, kind="density", args=at_its_variable)]
    for definition in givens.definitions:
        yield [definition.head, definition.body] if definition.body.written else [definition.head]
    for condition in givens.conditions:
        sides = [condition.left, condition.right]
        yield from [sides] if condition.relation == "=" else ([side] for side in sides)


def _inferred(givens: Givens, rows: Rows, matrices: Collection[Node]) -> Inference | None:
    """None if there are only numbers."""
    nodes = _nodes_in(rows)
    bold = _bold(rows, nodes)
    has_identity = any(node.key == "I" and not node.style for node in nodes)
    is_said = bold or matrices or givens.has_arrays
    if not (is_said or has_identity or any(map(_needs_arrays, nodes))):
        return None

    plain = [symbol for symbol, shape in givens.declared if shape != NUMBER and not symbol.style]
    inference = Inference(givens, Families(givens, nodes), has_bold=bool(bold) and not plain)
    inference.numbers |= set(map(inference.families.of, _counts(givens, nodes)))
    for symbol in bold:
        inference.need_array(symbol)
    for symbol in matrices:
        inference.need_array(symbol, MATRIX)
    for symbol, structure in givens.structures:
        inference.need_array(symbol, COLUMN if structure == "simplex" else MATRIX)
    for node in filter(_needs_arrays, nodes):  # the surest signs come first
        if node.args[0].bare.kind in NAMED:
            inference.shape(node)
    for _ in range(MOST_PASSES):
        found = len(inference.kinds)
        inference.restart()
        for row in rows:
            inference.alike(row, is_a_step=True)
        if len(inference.kinds) == found:
            break
    return inference


def _needs_arrays(node: Node) -> bool:
    if node.kind in ("law", "density"):
        return node.name in ("Categorical", "Dirichlet", "Wishart")
    if node.kind == "function":
        return node.name in OF_ARRAYS
    return node.kind in ("transpose", "matrix") or has_power_t(node)


def _bold(rows: Rows, nodes: list[Node]) -> list[Node]:
    """The bold names that are computed with. A text that squares its vectors means each entry."""
    bold = [x for row in rows for tree in row for x in computed_with(tree) if x.style == "bold"]
    capitals = {symbol.key for symbol in bold if symbol.letter[0].isupper()}
    bold = [x for x in bold if not (x.name in capitals and len(x.marks) == 2)]  # as 𝐀ᵢⱼ is
    squares = [node for node in nodes if node.kind == "pow" and node.args[1].bare.key == "2"]
    squared = {x.letter for square in squares for x in square.symbols() if x.style == "bold"}
    if any(map(str.islower, squared - {"sigma"})) and not any(map(_needs_arrays, nodes)):
        return []
    return bold + [x for x in nodes if x.kind != "symbol" and (x.head or x).style == "bold"]


def _counts(givens: Givens, nodes: list[Node]) -> Iterator[Node]:
    """The indices, their limits and the sizes. T is one, if it is ever more than a superscript."""
    limits = [limit for each in givens.ranges for limit in (each.first, each.last)]
    limits += [limit for node in nodes if COUNTER in node.marks[:1] for limit in node.marks[1:]]
    yield from (symbol for limit in limits for symbol in limit.symbols())
    yield from (Node("symbol", name) for name in givens.sizes | givens.indices)
    superscripts = {node.args[1].bare for node in nodes if has_power_t(node)}
    others = [*nodes, *dict(givens.bounds)]
    yield from (x for x in others if x.key == "T" and x not in superscripts and not x.style)


def _shapes_of_names(inference: Inference, nodes: list[Node]) -> dict[str, Shape]:
    shapes = {}
    for node in nodes:
        if node.kind in NAMED and not inference.families.is_identity(node):
            shape = inference.sizes.of(inference.shape(node) or NUMBER)
            shapes[node.key if node.kind == "symbol" else f"{node.name}()"] = shape
            if node.kind == "symbol" and inference.families.is_indexed(node):
                shapes[pattern_of(node)] = shape
    return shapes


def _shapes_that_fit(
    inference: Inference, shapes: dict[str, Shape]
) -> Iterator[tuple[Node, Shape]]:
    """The I of tr(I) has the size of the rest, if they have just one. With several, it has none.

    But the I of xᵀx + I is a slip at any size, so it takes one of them.
    """
    in_use = {size for shape in shapes.values() for size in shape} - {"1"}
    for rows, _ in inference.added_to_numbers:
        if in_use and inference.sizes.found(rows) not in in_use:
            inference.sizes.match(rows, min(in_use))
    for node, shape in inference.fitted.items():
        size = inference.sizes.found(shape[0])
        is_free = is_unnamed(size) and size not in in_use
        if is_free and len(in_use) == 1:
            inference.sizes.match(size, min(in_use))
        if not is_free or len(in_use) <= 1:
            yield node, inference.sizes.of(shape)


def _covariances(givens: Givens, nodes: list[Node], shapes: dict[str, Shape]) -> Iterator[Node]:
    """A square Σ or Λ, unless it is a block such as Σ₁₂ or a given says what it is."""
    stated = {symbol.key for symbol, _ in givens.structures}
    for node in nodes:
        if node.kind == "symbol" and node.letter in COVARIANCES and node.key not in stated:
            rows, columns = shapes[node.key]
            is_a_block = len({mark.key for mark in places_in(list(node.marks))}) > 1
            if rows == columns != "1" and not is_a_block:
                yield node


def _categories(
    givens: Givens, inference: Inference, nodes: list[Node]
) -> Iterator[tuple[Node, Range]]:
    """A categorical variable has as many outcomes as there are weights."""
    for node in nodes:
        if (node.kind, node.name) == ("density", "Categorical"):
            variable, shape = node.args[0], inference.shape(node.args[1])
            if variable.kind == "symbol" and variable.key not in givens.indices and shape:
                yield variable, Range("", number(1), size_as_tree(inference.sizes.found(shape[0])))
