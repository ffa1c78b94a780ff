"""Which subscripted names are parts of others: xᵢ of x, Aᵢⱼ or aᵢⱼ of A, and the row xᵢ of X."""

from collections.abc import Iterator
from dataclasses import replace

from vi_helpers.checking.parse.tree import COUNTER, NOTHING, Node, apply, number, symbol_in
from vi_helpers.checking.resolve.givens import NUMBER, Definition, Givens, Range
from vi_helpers.checking.resolve.inference import COLUMN, MATRIX, ROW, Inference
from vi_helpers.checking.resolve.sizes import size_as_tree

INDEX_LETTERS = {*"ijklmnd", COUNTER.key}
PARTLY_DEFINED = "Only a part of `{0}` is defined. Define `{0}` itself, or all its entries at once."


def with_entries(givens: Givens, inference: Inference, nodes: list[Node]) -> Givens:
    """An entry that has a distribution of its own stays a variable, and the whole is made of it."""
    symbols = {node.key: node for node in nodes if node.kind == "symbol"}
    family = inference.families.of
    random, defined = set(map(family, givens.variables)), inference.definitions.keys()
    counters = inference.families.indices | INDEX_LETTERS | {x.key for x in givens.variables}
    found = list(nodes)
    for symbol in (each for each in symbols.values() if family(each) not in defined):
        is_random = family(symbol) in random
        for whole, marks in _cuts(symbol, symbols, counters):
            if _chances_of(givens, whole) and not is_random:  # as in a one-hot vector
                meaning: Node | None = Node("event", "=", (whole, marks[0]))
            elif _is_written_out(whole, givens):
                continue
            else:
                meaning = _entry(symbol, whole, marks, inference)
            if meaning:
                found += meaning.walk()
                givens = givens if is_random else givens.plus(entries=[(symbol.key, meaning)])
                break
    defined_parts = list(_defined_parts(givens, inference, symbols, counters))
    found += [part for _, part in defined_parts]
    for variable, outcomes in givens.outcomes:
        if (chances := _chances_of(givens, variable)) and outcomes.last.kind == "symbol":
            inference.sizes.match((inference.shape(chances) or NUMBER)[0], outcomes.last.key)
    for whole, indices in _picks(givens, found):
        rows, columns = inference.sizes.of(inference.shape(whole) or NUMBER)
        sizes = [columns] if rows == "1" else [rows, columns]
        for index, size in zip(indices, sizes, strict=False):
            givens = _with_index(givens, inference, index, size)
    for name, part in defined_parts:
        givens = _made_of_its_entries(givens, inference, name, part)
    return givens


def _defined_parts(
    givens: Givens, inference: Inference, symbols: dict[str, Node], counters: set[str]
) -> Iterator[tuple[Node, Node]]:
    """Each defined name such as mᵢ, and which part it is of an array that has no other meaning."""
    for name in (each.head for each in givens.definitions if each.head.kind == "symbol"):
        for whole, marks in _cuts(name, symbols, counters):
            if not givens.defines(whole) and (part := _entry(name, whole, marks, inference)):
                yield name, part
                break


def _made_of_its_entries(givens: Givens, inference: Inference, name: Node, part: Node) -> Givens:
    """Where mᵢ is defined, m is (m₁, …, mₙ). A matrix is a list of its rows."""
    whole, indices = part.symbols()[0], part.marks
    is_an_entry = part.kind == "entry" and not inference.is_array(inference.shape(name))
    if not is_an_entry or len({x.key for x in indices} & givens.indices) < len(indices):
        return givens.with_gaps([whole.key], PARTLY_DEFINED)
    rows, columns = inference.sizes.of(inference.shape(whole) or NUMBER)
    body = name
    if columns != "1":
        body = apply("transpose", _listed(body, indices[-1], columns))
    if rows != "1":
        body = _listed(body, indices[0], rows)
    return givens.plus(definitions=[Definition(whole, body)])


def _listed(item: Node, index: Node, size: str) -> Node:
    return Node("series", "list", (item,), (index, number(1), size_as_tree(size), NOTHING))


def _picks(givens: Givens, nodes: list[Node]) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each array with the indices that pick from it. The k of z = k picks one of z's chances."""
    for node in nodes:
        if node.kind == "entry":
            yield node.args[0], node.marks
        elif node.kind == "event" and (chances := _chances_of(givens, node.args[0])):
            yield chances, node.args[1:]


def _cuts(
    symbol: Node, symbols: dict[str, Node], counters: set[str]
) -> Iterator[tuple[Node, list[Node]]]:
    """Each name in the text that it could be a part of, with the subscripts that pick the part."""
    lowered = [mark for mark in symbol.marks if mark.kind != "label"]
    labels = symbol.marks[len(lowered) :]
    for kept in reversed(range(len(lowered))):
        marks = places_in(lowered[kept:])
        names = {x.key for mark in marks for x in mark.symbols()}
        has_a_label = any(x.key == "0" or x.kind in ("separator", "neg") for x in marks)
        if names <= counters and not has_a_label:
            for name in (symbol.name, symbol.name.capitalize()):
                whole = replace(symbol, name=name, marks=(*lowered[:kept], *labels))
                if whole.key in symbols:
                    yield symbols[whole.key], marks


def places_in(marks: list[Node]) -> list[Node]:
    """The 12 of A₁₂ is two places."""
    is_a_pair = len(marks) == 1 and marks[0].name.isdigit() and len(marks[0].name) == 2
    return [number(int(digit)) for digit in marks[0].name] if is_a_pair else marks


def _entry(symbol: Node, whole: Node, marks: list[Node], inference: Inference) -> Node | None:
    own, shape = inference.shape(symbol) or NUMBER, inference.shape(whole) or NUMBER
    if not inference.is_array(shape) or inference.families.is_identity(whole):
        return None
    is_a_matrix = inference.kind_of(shape) == MATRIX
    entry = Node("entry", args=(whole,), marks=tuple(marks))
    if not inference.is_array(own):
        return entry if len(marks) == 1 + is_a_matrix else None
    if not is_a_matrix or marks[1:]:
        return None
    if inference.kind_of(own) == ROW:
        return apply("transpose", entry)
    if inference.kind_of(own) != COLUMN or symbol.name == whole.name:
        return None
    is_a_column = inference.sizes.found(own[0]) == inference.sizes.found(shape[0])
    inference.sizes.match(own[0], shape[0 if is_a_column else 1])
    return replace(entry, args=(apply("transpose", whole),)) if is_a_column else entry


def _chances_of(givens: Givens, symbol: Node) -> Node | None:
    """The π of z ~ Categorical(π)."""
    for factor in givens.factors:
        variable = symbol_in(factor.variables[0]) if factor.law.name == "Categorical" else None
        if variable and (variable.name, len(variable.marks)) == (symbol.name, len(symbol.marks)):
            return factor.law.args[-1]
    return None


def _is_written_out(whole: Node, givens: Givens) -> bool:
    """As x is by x = (x₁, x₂), whose entries are then free."""
    bodies = [each.body for each in givens.definitions if each.head.key == whole.key]
    return whole.letter.lower() in {x.letter.lower() for body in bodies for x in body.symbols()}


def _with_index(givens: Givens, inference: Inference, index: Node, size: str) -> Givens:
    """An index runs over the size of what it picks from."""
    if index.kind != "symbol" or index.key in {x.key for x in (COUNTER, *givens.variables)}:
        return givens
    for each in givens.ranges:
        if each.index == index.key:
            if each.last.kind in ("symbol", "number") and each.last.key not in givens.indices:
                inference.sizes.match(size, each.last.key)
            return givens
    if index.key in givens.sizes:
        return givens
    last = size_as_tree(inference.sizes.found(size))
    return givens.plus(ranges=[Range(index.key, number(1), last)])
