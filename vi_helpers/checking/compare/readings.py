"""The other ordinary readings of a step. It gets a ✓ or a ✗ only where they agree."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

from vi_helpers.checking.evaluate import work
from vi_helpers.checking.parse.grammar import parse
from vi_helpers.checking.parse.rows import Piece
from vi_helpers.checking.parse.tree import NOTHING, Node, Unchecked, factors
from vi_helpers.checking.parse.vocabulary import Doubt
from vi_helpers.checking.resolve.derivations import Resolved, shaped
from vi_helpers.checking.resolve.factors import DRAWS
from vi_helpers.checking.resolve.givens import DENSITY, NUMBER, Givens, names_in
from vi_helpers.checking.resolve.shorthand import with_stars
from vi_helpers.checking.resolve.sizes import is_named

USUAL_SIZES = set("dDkKMnN")
COVARIANCES = ("Sigma", "Lambda")
ADVICE: dict[Doubt, str] = {
    "denominator": "This holds if all of this is below the bar. If so, put brackets around it.",
    "mixed number": "This could be a sum or a product. Write a `+` or a `*` in it.",
    "label": "This holds if this is a power, and not a label. If so, leave its brackets out.",
    "sum": "This holds if the sum ends before its next term. If so, put brackets around the sum.",
    "product": "This holds if the product ends elsewhere. Put brackets around all that it takes.",
    "power of a mean": "Is the power inside the mean? Write `E[x^2]` or `E[x]^2`.",
    "gradient": "This holds if the derivative ends elsewhere. Put brackets around what it takes.",
    "layout": (
        "This holds with the derivative transposed. I give a gradient the shape of its variable, "
        "and a Jacobian a row for each entry of the function."
    ),
    "deviation": "This holds if σ is the standard deviation. I expect the variance, as in `σ^2`.",
    "short operand": "This holds if the function takes only the first factor. If so, bracket it.",
    "long operand": "This holds if the function takes all the rest of the term. If so, bracket it.",
    "log of a bracket": "This holds if the log takes what follows its bracket. If so, add another.",
    "braces": "This holds if these braces are no brackets. They do not show when it is typeset.",
    "norm": "This holds if these bars are a determinant, and not a norm. If so, write `det`.",
    "call": "This holds if this is a product. If so, write a `*` in it.",
}
NEW_ROW = "This holds if a new equation starts here. If so, put its first `=` on this line too."
WITH_A_STAR = "This holds for the best factor, which is given with a star. If so, write its `^*`."
WITHOUT_A_STAR = "This holds for the factor before the update. If so, write it with no constant."
SYMMETRIC = "This holds if `{0}` is symmetric. If so, give `{0} symmetric`."
OF_THAT_SIZE = "This holds if `{1}` is the size of `{0}`. If so, give `{0} in R^{2}`."
INDEPENDENT = "This needs independence. If it holds, give `{0}({1}, {2}) = {0}({1}) {0}({2})`."
FOR_NUMBERS = (
    "This holds for numbers, but not for matrices. If `{0}` is a matrix, give "
    "`{0} in R^{{n x n}}`. If it is a number, give `{0} in R`."
)


@dataclass(frozen=True)
class Reading:
    """The two sides and the givens, and what to say if they give another verdict."""

    before: Node
    after: Node
    givens: Givens
    advice: str
    place: Node = NOTHING


def against_a_cross(sides: Sequence[Piece], resolved: Resolved) -> Iterator[Reading]:
    doubts = {doubt for side in sides for doubt in side.doubts}
    if not resolved.givens.shapes:
        doubts.discard("layout")
    if _labels_only_draws(sides, resolved.givens):
        doubts.discard("label")
    for doubt in sorted(doubts):
        yield from _with_other_signs(sides, resolved, doubt)
    yield from _cut_at_a_new_line(sides, resolved)
    yield from _with_the_other_factor(sides, resolved)
    yield from _with_symmetric_matrices(sides, resolved)
    yield from _with_named_sizes(sides, resolved)
    yield from _under_the_other_law(sides, resolved)


def against_a_tick(sides: Sequence[Piece], resolved: Resolved) -> Iterator[Reading]:
    """Where the manual gives a rule for the signs, a step that holds by that rule has its tick."""
    if any("mixed number" in side.doubts for side in sides):
        yield from _with_other_signs(sides, resolved, "mixed number", on_each_side=False)
    yield from _with_capitals_as_matrices(sides, resolved)
    yield from _with_dependent_variables(sides, resolved)
    if all(x.origin.written and x.distribution is not DRAWS for x in resolved.givens.factors):
        yield from _under_the_other_law(sides, resolved)


def _trees(sides: Sequence[Piece]) -> list[Node]:
    return [side.node for side in sides if side.node]


def _labels_only_draws(sides: Sequence[Piece], givens: Givens) -> bool:
    """Where z₁, z₂, … are given to be random, z^{(j)} is one of them."""
    symbols = [x for tree in _trees(sides) for x in tree.walk(marks=True) if x.kind == "symbol"]
    labelled = {x.letter for x in symbols if any(mark.kind == "label" for mark in x.marks)}
    return labelled <= {each.letter for each in givens.variables if each.marks}


def _with_other_signs(
    sides: Sequence[Piece], resolved: Resolved, doubt: Doubt, on_each_side: bool = True
) -> Iterator[Reading]:
    vocabulary = replace(resolved.givens.vocabulary, otherwise=doubt)
    doubtful = [side for side in sides if doubt in side.doubts]
    choices = [doubtful, *([side] for side in doubtful if doubtful[1:] and on_each_side)]
    for changed in choices:
        with suppress(Unchecked):
            new = {side.node: parse(side.tokens, vocabulary) for side in changed}
            rows = [[new.get(tree, tree) for tree in row] for row in resolved.trees]
            before, after = (new.get(tree, tree) for tree in _trees(sides))
            work.count(0, times=10 * sum(len(tree.walk()) for row in rows for tree in row))
            givens = shaped(resolved.unshaped, rows)
            yield Reading(before, after, givens, ADVICE[doubt], changed[-1].doubts[doubt])


def _cut_at_a_new_line(sides: Sequence[Piece], resolved: Resolved) -> Iterator[Reading]:
    """A line of LaTeX with no sign in front goes on with a product, or else starts a new row."""
    for side in sides:
        for place, token in enumerate(side.tokens[1:], start=1):
            if resolved.text.startswith("\n\\", token.start - 1):
                kept = side.tokens[place:] if side is sides[0] else side.tokens[:place]
                with suppress(Unchecked):
                    cut = parse(kept, resolved.givens.vocabulary)
                    before, after = (cut if x is side.node else x for x in _trees(sides))
                    line = Node("nothing", start=token.start, end=side.end)
                    yield Reading(before, after, resolved.givens, NEW_ROW, line)


def _with_the_other_factor(sides: Sequence[Piece], resolved: Resolved) -> Iterator[Reading]:
    """Many books write q both for a factor and for its update, q*."""
    givens, (before, after) = resolved.givens, _trees(sides)
    starred = with_stars(before, givens), with_stars(after, givens)
    if starred != (before, after):
        yield Reading(*starred, givens, WITH_A_STAR)
    if resolved.known and any("*" in node.name for node in before.walk()):
        typed = parse(sides[0].tokens, givens.vocabulary)
        if typed.key != before.key:
            yield Reading(typed, after, givens, WITHOUT_A_STAR)


def _under_the_other_law(sides: Sequence[Piece], resolved: Resolved) -> Iterator[Reading]:
    givens, (before, after) = resolved.givens, _trees(sides)
    names = {factor.distribution.key for factor in givens.factors}
    averages = [x for x in (*before.walk(), *after.walk()) if x.kind == "average"] if names else []
    plain = [x for x in averages if not DENSITY.fullmatch(x.marks[0].letter)]
    if plain and len(names) > 1 and givens.sampled not in ("q", "Q"):
        advice = "It matters which distribution this is under. Say which, as in `E_q`."
        yield Reading(before, after, replace(givens, means_otherwise=True), advice, plain[0])


def _with_dependent_variables(sides: Sequence[Piece], resolved: Resolved) -> Iterator[Reading]:
    """To give p(x) and p(z) is not to say that x and z are independent."""
    givens, random = resolved.givens, names_in(resolved.givens.variables)
    stated = [x for x in resolved.stated.factors if not (x.law.written or x.replaces)]
    roots = [x for x in stated if x.variables and not names_in(x.parents) & random]
    for first, second in combinations(roots, 2):
        ours, theirs = (names_in(factor.variables) for factor in (first, second))
        if first.distribution.key == second.distribution.key and ours.isdisjoint(theirs):
            dependent = replace(second, parents=(*second.parents, *first.variables))
            others = tuple(dependent if each is second else each for each in givens.factors)
            advice = INDEPENDENT.format(first.distribution.key, min(ours), min(theirs))
            before, after = _trees(sides)
            yield Reading(before, after, replace(givens, factors=others), advice)


def _undeclared(sides: Sequence[Piece], resolved: Resolved) -> list[Node]:
    symbols = {symbol.key: symbol for tree in _trees(sides) for symbol in tree.symbols()}
    said = resolved.stated.names()
    return [x for key, x in symbols.items() if key not in said and not resolved.givens.defines(x)]


def _with_symmetric_matrices(sides: Sequence[Piece], resolved: Resolved) -> Iterator[Reading]:
    givens, (before, after) = resolved.givens, _trees(sides)
    shapes, structured = dict(givens.shapes), {symbol.key for symbol, _ in givens.structures}
    for symbol in _undeclared(sides, resolved) if shapes else ():
        rows, columns = shapes.get(symbol.key, NUMBER)
        if rows == columns != "1" and symbol.key not in structured:
            advice = SYMMETRIC.format(symbol.key)
            yield Reading(before, after, givens.plus(structures=[(symbol, "symmetric")]), advice)


def _with_named_sizes(sides: Sequence[Piece], resolved: Resolved) -> Iterator[Reading]:
    """Where the size of an array is not given, a letter such as n may be that size."""
    givens, (before, after) = resolved.givens, _trees(sides)
    shapes, used = dict(givens.shapes), givens.nodes_with([before, after])
    symbols = [x for x in used if x.kind == "symbol"]
    ranges = (*givens.ranges, *(each for _, each in givens.outcomes))
    letters = {each.last.key for each in ranges if each.last.kind == "symbol"}
    letters |= {x.key for x in symbols if shapes.get(x.key, NUMBER) == NUMBER} & USUAL_SIZES
    for (rows, columns), array in {shapes.get(x.key, NUMBER): x for x in symbols}.items():
        if is_named(rows) or columns not in ("1", rows):
            continue
        for size in sorted(filter(is_named, letters - givens.indices)):
            shape = (size, "1") if columns == "1" else (size, size)
            space = size if columns == "1" else f"{{{size} x {size}}}"
            declared = resolved.unshaped.plus(declared=[(array, shape)])
            work.count(0, times=10 * len(used))
            advice = OF_THAT_SIZE.format(array.key, size, space)
            yield Reading(before, after, shaped(declared, resolved.trees), advice)


def _with_capitals_as_matrices(sides: Sequence[Piece], resolved: Resolved) -> Iterator[Reading]:
    before, after = _trees(sides)
    nodes = (*before.walk(), *after.walk())
    if not any(node.kind == "symbol" and node.letter[:1].isupper() for node in nodes):
        return
    capitals = _open_capitals(sides, resolved)
    if names := [name for node in nodes for name in _where_it_matters(node, set(capitals))]:
        givens = shaped(resolved.unshaped, [[before, after]], list(capitals.values()))
        yield Reading(before, after, givens, FOR_NUMBERS.format(min(names)))


def _open_capitals(sides: Sequence[Piece], resolved: Resolved) -> dict[str, Node]:
    """Those that were taken for numbers with no given to say so. N(m, Σ) does not say so of Σ."""
    givens, shapes = resolved.givens, dict(resolved.givens.shapes)
    declared = names_in(dict(givens.declared))
    spreads = [x for tree in _trees(sides) for x in tree.symbols() if x.letter in COVARIANCES]
    spreads = [x for x in spreads if x.key not in declared and not givens.defines(x)]
    capitals = [x for x in (*_undeclared(sides, resolved), *spreads) if x.letter[:1].isupper()]
    return {x.key: x for x in capitals if x.key != "N" and shapes.get(x.key, NUMBER) == NUMBER}


def _where_it_matters(node: Node, capitals: set[str]) -> set[str]:
    """Those that it has between bars, or multiplies together."""
    if (node.kind, node.name) == ("function", "abs"):
        return names_in(node.args) & capitals
    if node.kind != "mul":
        return set()
    in_each = [names_in([factor]) & capitals for factor in factors(node)]
    names = set().union(*in_each)
    return names if len(names) > 1 and sum(map(bool, in_each)) > 1 else set()
