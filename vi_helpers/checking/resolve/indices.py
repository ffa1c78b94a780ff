"""What each index runs over, and which values each discrete variable has."""

from collections.abc import Sequence
from dataclasses import replace

from vi_helpers.checking.parse.symbols import INDEX_LETTERS
from vi_helpers.checking.parse.tree import COUNTER, NAMED, Node, number, symbol_in
from vi_helpers.checking.resolve.factors import DRAWS, is_among
from vi_helpers.checking.resolve.givens import NUMBER, Givens, Range, computed_with, is_density

NO_RANGE = "No given says what `{0}` runs over, as `{0} = 1..n` would."
NO_VALUES = "No given says which values `{0}` has, as `{0} in {{1..K}}` would."
ANY_INTEGRAL = "Of an integral over `{}` of any function, I know only what holds for any sum."


def with_written_ranges(givens: Givens, trees: Sequence[Node]) -> Givens:
    """A sum's limits are its index's range. Where xᵢ and xⱼ are both used, j runs as i does."""
    nodes = givens.nodes_with(trees)
    series = [node for node in nodes if node.kind == "series"]
    written = [
        Range(index.key, first, last)
        for index, first, last, _ in (each.marks for each in series)
        if index is not COUNTER and last.written and last.bare.name != "infty"
    ]
    givens = _with_like_ranges(givens.plus(ranges=written), nodes)
    named = [x for factor in givens.factors for x in factor.variables if factor.distribution.marks]
    arguments = [x for node in nodes if is_density(node) for x in node.args]
    plain = {x.letter.lower() for x in arguments if not x.marks}
    for variable in givens.variables:
        is_one_of_many = variable in named or variable.letter.lower() in plain
        for index in variable.subscripts & {*INDEX_LETTERS} - givens.indices:
            if is_one_of_many or any(each.marks[0].key == index for each in series):
                givens = _with_like_ranges(_with_any_range(givens, index), nodes)
    return givens


def _with_like_ranges(givens: Givens, nodes: list[Node]) -> Givens:
    ranges = {each.index: each for each in reversed(givens.ranges)}
    lists = [node for node in nodes if node.is_list and node.args[0].kind == "symbol"]
    if not (ranges or lists):
        return givens
    symbols = [node.head or node for node in nodes if node.kind in NAMED]
    places = [(x.letter, place, mark) for x in symbols for place, mark in enumerate(x.marks)]
    ended = [x for x in lists if x.marks[2].written]
    known = {(x.args[0].letter, 0): Range("t", x.marks[1], x.marks[2]) for x in ended}
    known |= {(x, place): ranges[mark.key] for x, place, mark in places if mark.key in ranges}
    summed = {node.marks[0].key for node in nodes if node.kind == "series"} - {COUNTER.key}
    limits = {x.key for each in (*givens.ranges, *known.values()) for x in each.last.symbols()}
    for letter, place, mark in places:
        like = known.get((letter, place))
        for name in {symbol.key for symbol in mark.symbols()} - limits - givens.indices:
            if like and name in (*INDEX_LETTERS, *summed, like.index):
                givens = givens.plus(ranges=[replace(like, index=name)])
    return givens


def _with_any_range(givens: Givens, index: str) -> Givens:
    return givens.plus(ranges=[Range(index, number(1), Node("symbol", f"the size of {index}"))])


def with_any_ranges(givens: Givens, trees: Sequence[Node]) -> Givens:
    """For the sums and integrals that are still over nothing in particular."""
    nodes = givens.nodes_with(trees)
    for node in nodes:
        if node.kind == "integral" and all(map(_is_no_limit, node.marks[1:])):
            givens = _with_integrated(givens, node)
        elif node.kind == "series" and not node.marks[2].written and node.marks[1].kind != "matrix":
            givens = _with_summed(givens, node, nodes)
    return givens


def _is_no_limit(limit: Node) -> bool:
    return not limit.written or "infty" in limit.key


def _with_integrated(givens: Givens, integral: Node) -> Givens:
    variable = symbol_in(integral.marks[0].bare)
    functions = {each.head.letter for each in givens.definitions if not each.body.written}
    calls = [x for x in integral.walk(marks=True) if x.kind == "call"]
    is_arbitrary = any(call.letter in functions for call in calls)
    if not is_arbitrary or is_among(givens, variable, givens.variables):
        return givens
    return givens.plus(integrated=[variable]).with_gaps([variable.key], ANY_INTEGRAL)


def _with_summed(givens: Givens, series: Node, nodes: list[Node]) -> Givens:
    """∑_z is over the values of a variable, and ∑ᵢ over those of an index."""
    symbol = symbol_in(series.marks[0])
    if symbol.key in givens.indices:
        return givens
    if is_among(givens, symbol, [*givens.variables, *givens.discrete]):
        return givens.plus(summed=[symbol])
    names = [x.head or x for x in series.args[0].walk(marks=True) if x.kind in NAMED]
    if symbol.key not in INDEX_LETTERS and not any(symbol.key in x.subscripts for x in names):
        return givens.plus(summed=[symbol]).with_gaps([symbol.key], NO_VALUES)
    if series.marks[1].written:
        return givens
    givens = _with_like_ranges(_with_any_range(givens, symbol.key), nodes)
    return givens.with_gaps([symbol.key], NO_RANGE)


def with_outcomes(givens: Givens, trees: Sequence[Node]) -> Givens:
    """In p(z = k), z has the values that k runs over. In p(y = 1), they are 0 and 1."""
    random = {each.key for each in givens.variables}
    stated = [(Node("symbol", each.index), each) for each in givens.ranges if each.index in random]
    indices = tuple(each for each in givens.ranges if each.index not in random)
    givens = replace(givens, ranges=indices).plus(outcomes=stated)

    values: dict[str, set[str]] = {}
    for node in givens.nodes_with(trees):
        if (node.kind, node.name) == ("event", "=") and node.args[1].letter != node.args[0].letter:
            values.setdefault(node.args[0].letter, set()).add(node.args[1].key)
    lawful = [symbol_in(factor.variables[0]) for factor in givens.factors if factor.law.written]
    said = {symbol.letter for symbol in (*lawful, *dict(givens.outcomes))}
    parents = [symbol_in(parent) for factor in givens.factors for parent in factor.parents]
    for variable in {each.key: each for each in (*givens.variables, *parents)}.values():
        if variable.letter in said or not (named := values.get(variable.letter)):
            continue
        ranges = [each for each in givens.ranges if each.index in named]
        ranges += [Range("", number(0), number(1))] * (named <= {"0", "1"})
        givens = givens.plus(outcomes=[(variable, each) for each in ranges[:1]])
        givens = givens if ranges else givens.with_gaps([variable.key], NO_VALUES)
    return givens


def with_groups(givens: Givens, trees: Sequence[Node]) -> Givens:
    """z or Z is all of z₁, z₂, …, unless it is a number or has a meaning of its own."""
    counters = givens.indices | {COUNTER.key, *"123456789"}
    own = [symbol_in(x) for f in givens.factors if f.distribution is not DRAWS for x in f.variables]
    marked = [
        (x.letter, x.subscripts | {mark.key for mark in x.marks}) for x in (*own, *givens.discrete)
    ]
    letters = {letter for letter, marks in marked if marks & counters}
    if not letters:
        return givens
    shapes = dict(givens.shapes)
    formulas = [*trees, *(x.law for x in givens.factors), *(x.body for x in givens.definitions)]
    computed = {symbol.key for tree in formulas for symbol in computed_with(tree)}
    numbers = {key for key in computed if shapes.get(key, NUMBER) == NUMBER}
    lawful = {symbol_in(x.variables[0]).key for x in givens.factors if x.law.written}
    defined = {each.head.key for each in givens.definitions}
    names = letters | {letter.capitalize() for letter in letters}
    return givens.plus(groups=sorted(names - numbers - lawful - defined))
