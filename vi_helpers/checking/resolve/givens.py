"""What a derivation takes as given: domains, distributions, indices, definitions and equations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vi_helpers.checking.parse.grammar import parse
from vi_helpers.checking.parse.tokens import KEYWORDS, Token, nesting, tokens_of
from vi_helpers.checking.parse.tree import NOTHING, Node, Unchecked, apply, factors
from vi_helpers.checking.parse.vocabulary import (
    ACCENTS,
    GREEK,
    LAWS,
    REAL,
    RELATIONS,
    Bounds,
    Vocabulary,
)

MOST_GIVENS = 40
MODEL = "p"  # the distribution that statements with ~ describe
# A word that a given is about, as in `ELBO = …`, `0 < rate < 1` or `loss(s) = …`.
SUBJECT = re.compile(r"(?:^|;)\s*(?:[-\d.]+\s*[<≤]=?\s*)?([A-Za-z]+)\s*(?=$|[=<>≤≥~;(])")


@dataclass(frozen=True)
class Condition:
    left: Node
    relation: str
    right: Node


@dataclass(frozen=True)
class Definition:
    """Of a symbol, or of a function such as J(s). Without a `body`, it is any function at all.

    It is `loose` if it holds only up to a constant.
    """

    head: Node
    body: Node = NOTHING
    loose: bool = False


@dataclass(frozen=True)
class Factor:
    """One variable of a distribution. Without a `law`, it is any distribution at all."""

    distribution: str
    variable: Node  # a symbol, or its square
    parents: tuple[Node, ...] = ()
    law: Node = NOTHING
    origin: str = ""  # "~", or the arbitrary distribution that first had it


@dataclass(frozen=True)
class Givens:
    vocabulary: Vocabulary = Vocabulary()
    bounds: tuple[tuple[Node, Bounds], ...] = ()
    whole: tuple[Node, ...] = ()  # the symbols that are whole numbers
    ranges: tuple[tuple[str, Node, Node], ...] = ()  # an index, its first value and its last
    factors: tuple[Factor, ...] = ()
    signatures: tuple[Node, ...] = ()  # how each distribution was first written
    definitions: tuple[Definition, ...] = ()
    conditions: tuple[Condition, ...] = ()

    def plus(self, **more: Iterable[object]) -> "Givens":
        longer: dict[str, Any] = {key: (*getattr(self, key), *more[key]) for key in more}
        return replace(self, **longer)

    def declaring(self, vocabulary: Vocabulary) -> "Givens":
        return replace(self, vocabulary=self.vocabulary | vocabulary)

    def trees(self) -> Iterator[Node]:
        yield from (symbol for symbol, _ in self.bounds)
        for factor in self.factors:
            yield from (factor.variable, factor.law, *factor.parents)
        for definition in self.definitions:
            yield from (definition.head, definition.body)
        for condition in self.conditions:
            yield from (condition.left, condition.right)

    @property
    def indices(self) -> set[str]:
        return {index for index, _, _ in self.ranges}

    def defines(self, head: Node) -> bool:
        variables = [symbol_in(factor.variable) for factor in self.factors]
        heads = [definition.head for definition in self.definitions]
        return head.key in {each.key for each in (*heads, *variables, *self.signatures)}


def read_givens(texts: Iterable[str], vocabulary: Vocabulary = Vocabulary()) -> Givens:  # noqa: B008
    texts = list(texts)
    if len(texts) > MOST_GIVENS:
        raise Unchecked(f"There are over {MOST_GIVENS} givens.")
    words = {word for text in texts for word in SUBJECT.findall(text) if _can_be_declared(word)}
    givens = Givens(vocabulary | Vocabulary(symbols=frozenset(words)))
    text = ""
    try:
        statements = []
        for text in texts:
            statements += [(text, each) for each in _statements(tokens_of(text, givens.vocabulary))]
        for text, statement in statements:  # noqa: B007
            givens = givens.declaring(_functions_declared(statement, givens.vocabulary))
        for text, statement in statements:  # noqa: B007
            givens = stated(givens, statement)
    except Unchecked as problem:
        raise Unchecked(f"I cannot use the given `{text[:80]}`. {problem}") from None
    return givens


def _can_be_declared(word: str) -> bool:
    is_accented = any(word.endswith(accent) and word != accent for accent in ACCENTS)
    return word != "E" and (word in GREEK or not (word in KEYWORDS or is_accented))


def split(tokens: list[Token], *signs: str) -> tuple[list[list[Token]], list[str]]:
    """The parts between those of the signs that are outside all brackets, and the signs found."""
    parts: list[list[Token]] = [[]]
    found, depth = [], 0
    for token in tokens:
        depth += nesting(token)
        if depth == 0 and token.kind == "sign" and token.text in signs:
            parts.append([])
            found.append(token.text)
        elif token.kind != "break" or token.text:
            parts[-1].append(token)
    return parts, found


def _statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """A semicolon ends a statement, and so does a comma between two relations."""
    for rest in filter(None, split(tokens, ";")[0]):
        while (comma := _comma_between_relations(rest)) is not None:
            yield rest[:comma]
            rest = rest[comma + 1 :]
        yield rest


def _comma_between_relations(tokens: list[Token]) -> int | None:
    for side in split(tokens, *RELATIONS)[0][1:-1]:
        first, *others = split(side, ",")[0]
        if first and others:
            return tokens.index(first[-1]) + 1
    return None


def head_in(tokens: list[Token], vocabulary: Vocabulary) -> Node | None:
    """The f(z) of a left side that is just `f(z)` or `log f(z)`, whether or not f is known."""
    try:
        node = parse(tokens, vocabulary, any_call=True)
    except Unchecked:
        return None
    node = node.args[0].bare if node.kind == "function" and node.name == "log" else node
    is_head = node.kind == "call" and "'" not in node.name
    return node if is_head and all(map(is_variable, node.args + node.marks)) else None


def _functions_declared(statement: list[Token], vocabulary: Vocabulary) -> Vocabulary:
    sides, relations = split(statement, *RELATIONS)
    if relations == ["~"]:
        return Vocabulary(functions=frozenset([MODEL]))
    lefts = [sides[0]] if relations else split(statement, ",")[0]
    heads = [head_in(left, vocabulary) for left in lefts if relations in ([], ["="], ["∝"])]
    return Vocabulary(functions=frozenset(head.name for head in heads if head))


def is_variable(node: Node) -> bool:
    """Whether it is a symbol, or a symbol's square as σ² is."""
    is_square = node.kind == "pow" and node.args[1].bare.key == "2"
    return (node.args[0] if is_square else node).kind == "symbol"


def symbol_in(variable: Node) -> Node:
    return variable.args[0] if variable.kind == "pow" else variable


def stated(givens: Givens, statement: list[Token]) -> Givens:
    """The givens with one more."""

    def listed(tokens: list[Token]) -> list[Node]:
        return [parse(part, givens.vocabulary) for part in split(tokens, ",")[0]]

    sides, relations = split(statement, *RELATIONS)
    if not relations:
        for head in listed(statement):
            givens = _arbitrary(givens, head)
        return givens
    if relations == ["~"]:
        variables, *parents = map(listed, split(sides[0], "|")[0])
        law = parse(sides[1], givens.vocabulary)
        if law.kind != "law" or not all(map(is_variable, variables)):
            raise Unchecked("Write it as in `z ~ N(m, s^2)`, or `x | z ~ Poisson(e^z)`.")
        conditions = tuple(parent for each in parents for parent in each)
        found = [Factor(MODEL, variable, conditions, law, origin="~") for variable in variables]
        return _with_factors(givens, found)
    if relations == ["="] and (limits := split(sides[1], "..")[0])[1:]:
        low = next(filter(None, split(limits[0], ",")[0]), [])
        high = [token for token in limits[-1] if token.text != ","]
        first, last = parse(low, givens.vocabulary), parse(high, givens.vocabulary)
        return givens.plus(ranges=[(index.key, first, last) for index in listed(sides[0])])
    for lefts, relation, rights in zip(sides, relations, sides[1:], strict=False):
        for left in listed(lefts):
            for right in listed(rights):
                givens = related(givens, Condition(left, relation, right))
    return givens


def related(givens: Givens, condition: Condition) -> Givens:
    left, relation, right = condition.left, condition.relation, condition.right
    if relation in ("=", "∝") and can_define(givens, left, right):
        return _defined(givens, left, right, loose=relation == "∝" or has_const(right))
    if relation in ("∝", "≈", "~") or has_const(right):
        raise Unchecked("Only a new symbol or function can be given in this way.")
    return assuming(givens, condition)


def assuming(givens: Givens, condition: Condition) -> Givens:
    """An inequality between a symbol and a number also sets the range that it is drawn from."""
    left, relation, right = condition.left, condition.relation, condition.right
    givens = givens.plus(conditions=[condition])
    if relation in ("=", "≠"):
        return givens
    below, above = (left, right) if relation in ("<", "≤") else (right, left)
    if above.kind == "symbol" and (low := _literal(below)) is not None:
        return givens.plus(bounds=[(above, (low, np.inf))])
    if below.kind == "symbol" and (high := _literal(above)) is not None:
        return givens.plus(bounds=[(below, (-np.inf, high))])
    return givens


def has_const(node: Node) -> bool:
    return any(part.kind == "const" for part in node.walk())


def _literal(node: Node) -> float | None:
    if node.kind == "neg" and node.args[0].kind == "number":
        return -float(node.args[0].name)
    return float(node.name) if node.kind == "number" else None


def head_of(left: Node) -> Node:
    is_log = left.kind == "function" and left.name == "log" and left.args[0].bare.kind == "call"
    return left.args[0].bare if is_log else left


def can_define(givens: Givens, left: Node, right: Node) -> bool:
    """Whether the left side is a name with no meaning yet, on which the right does not depend."""
    head = head_of(left)
    if head.kind == "call":
        is_plain = "'" not in head.name and all(map(is_variable, head.args + head.marks))
        variables = {each.variable.key for each in givens.factors if each.distribution == head.name}
        is_known = {each.key for each in head.args} <= variables
        return is_plain and not is_known and not givens.defines(head)
    bodies = {each.head.key: each.body for each in givens.definitions}
    reached: set[str] = set()
    waiting = [right]
    while waiting:
        new = {symbol.key for symbol in waiting.pop().symbols()} - reached
        reached |= new
        waiting += [bodies[key] for key in new if key in bodies]
    return head.kind == "symbol" and not givens.defines(head) and head.key not in reached


def _defined(givens: Givens, left: Node, right: Node, loose: bool) -> Givens:
    head = head_of(left)
    if head is not left:
        right = apply("function", right, name="exp")
    elif head.kind == "call" and (found := _as_factors(givens, head, right.bare)):
        return _with_factors(givens.plus(signatures=[head]), found)
    if head.kind == "symbol" and right.bare.kind == "law":  # q = N(m, s²) names no variable
        raise Unchecked(f"Name its variable, as in `{head.key}(z) = N(m, s^2)`.")
    return givens.plus(definitions=[Definition(head, right, loose)])


def _as_factors(givens: Givens, head: Node, right: Node) -> list[Factor]:
    """The factors of `q(z) = N(m, s²)`, or of a product with a density for each variable."""
    if right.kind == "law":
        return [Factor(head.name, each, head.marks, right) for each in head.args]
    found = []
    for part in factors(right):
        if part.kind == "density":
            law = replace(part, kind="law", args=part.args[1:])
            found.append(Factor(head.name, part.args[0], head.marks, law))
        elif part.kind == "call" and not part.args[1:]:
            known = [each for each in givens.factors if each.distribution == part.name]
            found += [each for each in known if each.variable.key == part.args[0].key]
    variables = sorted(each.variable.key for each in found)
    is_whole = len(found) == len(factors(right)) and variables == sorted(a.key for a in head.args)
    return [replace(each, distribution=head.name) for each in found] if is_whole else []


def _arbitrary(givens: Givens, head: Node) -> Givens:
    """`p(x, z)` or `q(z)` is any distribution, `f(z)` any function, and `dm` just a symbol."""
    if head.kind == "symbol":
        return givens
    if head.kind != "call" or not all(map(is_variable, head.args + head.marks)):
        raise Unchecked("It needs a sign such as `=`, `>` or `~`.")
    if not re.match(r"[pq](?:$|_|tilde|hat|bar|\*)", head.name):
        return givens.plus(definitions=[Definition(head)])
    known = {each.variable.key for each in givens.factors if each.distribution == head.name}
    parents = [*head.marks, *(each for each in head.args if each.key in known)]
    for variable in head.args:
        if variable.key not in known:
            factor = Factor(head.name, variable, tuple(parents), origin=head.name)
            givens = givens.plus(factors=[factor])
            parents.append(variable)
    return givens.plus(signatures=[head])


def _with_factors(givens: Givens, found: list[Factor]) -> Givens:
    """A named law also says where its variable and its parameters lie."""
    for factor in found:
        givens = givens.plus(factors=[factor])
        if factor.law.written:
            law, symbol = LAWS[factor.law.name], symbol_in(factor.variable)
            givens = givens.plus(bounds=[(symbol, law.support)], whole=[symbol] * law.discrete)
            givens = with_parameters_of(givens, factor.law)
    return givens


def with_parameters_of(givens: Givens, law: Node) -> Givens:
    """The s of N(m, s²) is positive, and the r of Bernoulli(r) lies between 0 and 1."""
    ranges = LAWS[law.name].parameters
    for parameter, bounds in zip(law.args[-len(ranges) :], ranges, strict=True):
        kinds = {part.kind for part in parameter.walk()}
        is_product = kinds <= {"symbol", "number", "mul", "div", "pow", "group"}
        exponents = [part.args[1] for part in parameter.walk() if part.kind == "pow"]
        is_product = is_product and not any(exponent.symbols() for exponent in exponents)
        if bounds != REAL and (parameter.kind == "symbol" or (is_product and bounds[1] == np.inf)):
            givens = givens.plus(bounds=[(symbol, bounds) for symbol in parameter.symbols()])
    return givens
