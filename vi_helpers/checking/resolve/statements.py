"""Reading the givens: `s > 0`, `x in R^d`, `i = 1..n`, `z ~ N(m, s^2)`, `q(z)` or `J(s) = …`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import cast, get_args

from vi_helpers.checking.parse.grammar import parse, parse_list
from vi_helpers.checking.parse.scanner import KEYWORDS, NEW_ROW
from vi_helpers.checking.parse.tokens import Token, split, tokens_of
from vi_helpers.checking.parse.tree import Node, Unchecked, apply, is_variable, number
from vi_helpers.checking.parse.vocabulary import ACCENTS, GREEK, POSITIVE, RELATIONS, Vocabulary
from vi_helpers.checking.resolve.definitions import is_head, related
from vi_helpers.checking.resolve.factors import with_any_density, with_draws
from vi_helpers.checking.resolve.givens import (
    NUMBER,
    Condition,
    Definition,
    Givens,
    Range,
    Shape,
    Structure,
    is_density,
    literal,
    whole_numbers_in,
)

MOST_GIVENS = 40
LARGEST_SIZE = 10  # that can be given as a number
# A word that a given is about, as in `ELBO = …`, `0 < rate < 1` or `loss(s) = …`.
SUBJECT = re.compile(r"(?:^|;)\s*(?:[-\d.]+\s*[<≤]=?\s*)?([A-Za-z]+)\s*(?=$|[=<>≤≥~;(∈]| in )")
STRUCTURES = {name.split()[-1]: name for name in get_args(Structure)}
STRUCTURE = re.compile(
    r"(?:\\text\{|\s|^)\s*(?:is |are )?(?:symmetric,? (?:and )?(?=positive))?"
    r"(?:positive[ -](?:semi-?)?(definite)|lower[ -](triangular)|(symmetric|diagonal|hollow))\b\}?"
)
HOLLOW = re.compile(r"symmetric,? with (?:a )?zero diagonal")
REGIONS = "Write it as in `x in R^d`, `A in R^{n x d}`, `r in (0, 1)` or `z in {1..K}`."
UNREAD_REGION = "I could not read where `{}` lies. Say that in `given`."


@dataclass(frozen=True, eq=False)
class Statement:
    """One thing that is given, and the text that it came in."""

    tokens: list[Token]
    text: str


Statements = tuple[Statement, ...]


@lru_cache(maxsize=256)  # an exercise has the same givens every time
def statements_in(texts: tuple[str, ...], declared: Vocabulary) -> tuple[Statements, Vocabulary]:
    """With the vocabulary that has the words which they are about."""
    if len(texts) > MOST_GIVENS:
        raise Unchecked(f"There are over {MOST_GIVENS} givens.")
    words = {word for text in texts for word in SUBJECT.findall(text) if _can_be_declared(word)}
    vocabulary, statements = declared.plus(symbols=words), []
    for text in texts:
        with _blaming(text):
            tokens = tokens_of(STRUCTURE.sub(_as_a_set, HOLLOW.sub("hollow", text)), vocabulary)
        tokens = [each for each in tokens if each.kind != "break" or each.text == NEW_ROW]
        statements += [Statement(each, text) for each in _apart(tokens)]
    return tuple(statements), vocabulary


def _as_a_set(words: re.Match[str]) -> str:
    """`S is symmetric` is read as `S ∈ symmetric`."""
    return rf" ∈ \text{{{words[words.lastindex or 0]}}}"


@lru_cache(maxsize=256)
def with_statements(givens: Givens, statements: Statements) -> Givens:
    for statement in statements:
        with _blaming(statement.text):
            givens = stated(givens, statement.tokens)
    return givens


def with_remarks(givens: Givens, remarks: Sequence[list[Token]]) -> Givens:
    """Those in the text, such as `where x in {0, 1}`. One that cannot be read leaves a gap."""
    for remark in remarks[:MOST_GIVENS]:
        try:
            givens = stated(givens, remark)
        except Unchecked:
            givens = givens.with_gaps([remark[0].text], UNREAD_REGION)
    return givens


@contextmanager
def _blaming(text: str) -> Iterator[None]:
    try:
        yield
    except Unchecked as problem:
        raise Unchecked(f"I cannot use the given `{text[:80]}`. {problem}") from None


def _can_be_declared(word: str) -> bool:
    is_accented = any(word.endswith(accent) and word != accent for accent in ACCENTS)
    return word not in "EV" and (word in GREEK or not (word in KEYWORDS or is_accented))


def _apart(tokens: list[Token]) -> Iterator[list[Token]]:
    """A semicolon ends a statement, and so does a comma between two relations."""
    for rest in filter(None, split(tokens, ";")[0]):
        while (comma := _comma_between_relations(rest)) is not None:
            yield rest[:comma]
            rest = rest[comma + 1 :]
        yield rest


def _comma_between_relations(tokens: list[Token]) -> int | None:
    is_conditional = "|" in split(split(tokens, "~")[0][0], "|")[1]  # x | z = k, m ~ …
    for side in split(tokens, *(["~"] if is_conditional else [*RELATIONS, "∈"]))[0][1:-1]:
        first, *others = split(side, ",")[0]
        if first and others:
            return tokens.index(first[-1]) + 1
    return None


def stated(givens: Givens, statement: list[Token]) -> Givens:
    """The givens with one more."""

    def listed(tokens: list[Token]) -> list[Node]:
        return [parse(part, givens.vocabulary) for part in split(tokens, ",")[0]]

    sides, relations = split(statement, *RELATIONS, "∈")
    if not relations:
        for head in listed(statement):
            givens = _with_anything(givens, head)
        return givens
    if "∈" in relations and set(relations) != {"∈"}:
        raise Unchecked("Give where a name lies apart from any equation.")
    if "∈" in relations:
        for member in listed(sides[0]):
            for region in sides[1:]:
                givens = _with_member(givens, member, region)
        return givens
    if relations[-1] == "~":
        drawn, law = split(statement, "~")[0][-2:]
        variables, *parents = split(drawn, "|")[0]
        conditions = [x for each in parents for x in parse_list(each, givens.vocabulary)]
        return with_draws(givens, listed(variables), conditions, parse(law, givens.vocabulary))
    if relations == ["="] and split(sides[1], "..")[1] and _is_a_range(sides[1]):
        return _with_ranges(givens, listed(sides[0]), sides[1])
    for lefts, relation, rights in zip(sides, relations, sides[1:], strict=False):
        for left in listed(lefts):
            for right in listed(rights):
                if is_head(left) and relation in ("<", ">", "≤", "≥") and not is_density(left):
                    givens = _with_anything(givens, left)
                givens = related(givens, Condition(left, relation, right))
    return givens


def _with_anything(givens: Givens, head: Node) -> Givens:
    """`p(x, z)` or `q(z)` is any distribution, `f(z)` any function, and `dm` just a number."""
    if head.kind == "symbol":
        return givens.plus(declared=[(head, NUMBER)])
    if not is_head(head):
        raise Unchecked("It needs a sign such as `=`, `>`, `~` or `in`.")
    if is_density(head):
        return with_any_density(givens, head)
    return givens if givens.defines(head) else givens.plus(definitions=[Definition(head)])


def _is_a_range(tokens: list[Token]) -> bool:
    """As 1..n and 1, 2, …, n are, and x₁ + … + xₙ is not."""
    return tokens[0].kind == "number" and tokens[1].text in ("..", ",")


def _with_ranges(givens: Givens, indices: list[Node], tokens: list[Token]) -> Givens:
    parts = [part for part in split(tokens, ",", "..")[0] if part]
    first, last = (parse(part, givens.vocabulary) for part in (parts[0], parts[-1]))
    ranges = [(index, Range(index.key, first, last)) for index in indices]
    givens = givens.plus(ranges=[each for index, each in ranges if not index.marks])
    return givens.plus(outcomes=[(index, each) for index, each in ranges if index.marks])


def _with_member(givens: Givens, member: Node, region: list[Token]) -> Givens:
    texts = [token.text for token in region]
    if member.kind == "call":
        givens = _with_anything(givens, member)
    elif not is_variable(member):
        raise Unchecked("Only a name can be given in this way.")
    if len(texts) == 1 and texts[0] in STRUCTURES:
        return givens.plus(structures=[(member, cast(Structure, STRUCTURES[texts[0]]))])
    if texts[:1] == ["R"]:
        is_positive = bool(re.match(r"R[_^]\{?[+>]", "".join(texts)))
        shape = shape_of(texts[texts.index("^") + 1 :]) if "^" in texts else NUMBER
        return givens.plus(declared=[(member, shape)], bounds=[(member, POSITIVE)] * is_positive)
    ends = [parse(part, givens.vocabulary) for part in split(region[1:-1], ",", "..")[0] if part]
    if ".." in texts and ends and all(len(end.marks) == 1 for end in ends):
        return _with_classes(givens, member, ends[0], ends[-1])
    is_a_set = texts[0] == "{" or region[0].end - region[0].start > 1  # as \{ is
    if is_a_set and ".." not in texts:
        outcomes = _evenly_spaced(member, whole_numbers_in(ends, {}))
        return givens.plus(outcomes=[(member, outcomes)], declared=[(member, NUMBER)])
    if not ends or literal(ends[0]) is None:
        raise Unchecked(REGIONS)
    if ".." in texts:
        return _with_ranges(givens, [member], region[1:-1])
    if len(ends) != 2:
        raise Unchecked(REGIONS)
    givens = related(givens, Condition(ends[0], "<", member))
    return givens if ends[1].name == "infty" else related(givens, Condition(member, "<", ends[1]))


def _evenly_spaced(member: Node, values: list[int]) -> Range:
    """As {0, 1, 2} and {−1, 1} are."""
    steps = {after - before for before, after in pairwise(values)} or {1}
    if not values or len(steps) > 1:
        raise Unchecked("List whole numbers that are evenly spaced, as in `z in {-1, 1}`.")
    first, last = (
        apply("neg", number(-x)) if x < 0 else number(x) for x in (values[0], values[-1])
    )
    return Range(member.key, first, last, steps.pop())


def _with_classes(givens: Givens, variable: Node, first: Node, last: Node) -> Givens:
    """In z ∈ {C₁, …, C_K}, Cₖ is another name for k."""
    index = Node("symbol", "the class")
    places = Range(index.key, first.marks[0], last.marks[0])
    name = Definition(replace(first, marks=(index,)), index)
    return givens.plus(outcomes=[(variable, places)], ranges=[places], definitions=[name])


def shape_of(texts: list[str]) -> Shape:
    """Of what follows the ^ of R^{n x d}."""
    kept = [text for text in texts if text not in "{}()"]
    sizes = "".join(" " if text in ("x", "×", "*") else text for text in kept).split(" ")
    if sizes == ["+"]:
        return NUMBER
    parts = [part for size in sizes for part in size.split("+")]
    if len(sizes) > 2 or not all(re.fullmatch(r"\d+|[A-Za-z]\w*", part) for part in parts):
        raise Unchecked("A size is a letter, a number, or a sum of them, as in `R^{n x (d + 1)}`.")
    if not all(0 < int(part) <= LARGEST_SIZE for part in parts if part.isdigit()):
        raise Unchecked(f"A size is at most {LARGEST_SIZE}. A letter stands for any size.")
    return sizes[0], sizes[1] if sizes[1:] else "1"
