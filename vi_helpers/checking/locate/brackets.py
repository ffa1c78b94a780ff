"""The ways to read an expression with one pair of brackets more, or one fewer."""

from collections.abc import Iterator
from itertools import accumulate

from vi_helpers.checking.parse.grammar import parse
from vi_helpers.checking.parse.tokens import Token, closing, nesting
from vi_helpers.checking.parse.tree import Node, Unchecked
from vi_helpers.checking.parse.vocabulary import Vocabulary

MOST_READINGS = 300


def rebracketed(tokens: list[Token], vocabulary: Vocabulary) -> Iterator[tuple[Node, int, int]]:
    """Each reading, with the start and the end of the text whose brackets were changed."""
    seen = set()
    for first, last, changed in _changes(tokens):
        try:
            node = parse(changed, vocabulary)
        except Unchecked:
            continue
        if node.key not in seen:
            seen.add(node.key)
            yield node, tokens[first].start, tokens[last].end
        if len(seen) == MOST_READINGS:
            return


def _changes(tokens: list[Token]) -> Iterator[tuple[int, int, list[Token]]]:
    depths = [0, *accumulate(map(nesting, tokens))]
    for first, token in enumerate(tokens):
        if token.text in ("(", "[") and (last := closing(tokens, first)) < len(tokens):
            yield first, last, [*tokens[:first], *tokens[first + 1 : last], *tokens[last + 1 :]]
    for first, token in enumerate(tokens):
        if not _can_open(tokens, first):
            continue
        for last in range(first + 1, len(tokens)):
            if depths[last + 1] < depths[first]:
                break
            if depths[last + 1] == depths[first] and _can_close(tokens, last):
                opener = Token("sign", "(", token.start, token.start)
                closer = Token("sign", ")", tokens[last].end, tokens[last].end)
                inside = [opener, *tokens[first : last + 1], closer]
                yield first, last, [*tokens[:first], *inside, *tokens[last + 1 :]]


def _can_open(tokens: list[Token], place: int) -> bool:
    is_operand = tokens[place].kind != "sign" or tokens[place].text in ("(", "[", "-")
    return is_operand and not (place and tokens[place - 1].text == "_")


def _can_close(tokens: list[Token], place: int) -> bool:
    is_operand = tokens[place].kind in ("name", "number") or tokens[place].text in (*")]}!",)
    return is_operand and [token.text for token in tokens[place + 1 : place + 2]] != ["_"]
