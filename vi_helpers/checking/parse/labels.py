"""An answer as it is written on paper: `λ² = 2σ²`, `m_1 = x/3, m_2 = x/2`, or `N(x, 1/2)`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

from vi_helpers.checking.parse.rows import OPERATIONS, Piece, Row, rows_of
from vi_helpers.checking.parse.tokens import split, tokens_of
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.parse.vocabulary import FUNCTIONS, LAWS, Vocabulary

NAMED = re.compile(r"\$+([^$]+)\$+|(\([a-z]+, [a-z]+\)|[A-Z]{2,})")  # maths, (shape, rate), ELBO
DECIMAL = re.compile(r"[-−]?\d*\.\d+")
LONGEST_LIST = 3
WITH_TWO_ARGUMENTS = {name for name, n_arguments in FUNCTIONS.items() if n_arguments > 1}


@dataclass(frozen=True)
class Unlabelled:
    """It is `as_asked` unless a label was passed over that the question does not use.

    That matters: where λ² is asked for, `λ = √2 σ` may be true, though its right side is no answer.
    """

    text: str
    as_asked: bool = True
    has_working: bool = False


def unlabelled(text: str, question: str, size: int, vocabulary: Vocabulary) -> Unlabelled:
    """The formula at the end of the text, or else the text. `size` counts the answer's entries."""
    try:
        rows = [row for row in rows_of(tokens_of(text, vocabulary)) if not row.is_aside]
    except Unchecked:
        return Unlabelled(text)
    last = _rows_with_the_answer(rows, size)
    found = _in_rows(last, text, question, size, vocabulary)
    if len(last) < len(rows) and found.text == text and len(last) == 1:
        found = Unlabelled(text[last[0].pieces[0].start :])  # alone, or as in … ⟹ ρ < 1/3
    has_steps = len(last) < len(rows) or any(map(_has_steps, last))
    return replace(found, has_working=has_steps and found.text != text)


def definitions_in(text: str, vocabulary: Vocabulary) -> dict[str, str]:
    """The last side of each equation, by its first side as `plainly` spells it."""
    rows = rows_of(tokens_of(text, vocabulary))
    equations = [row for row in rows if set(row.relations) == {"="}]
    return {_spelt(row.pieces[0], text): _value(row, text) for row in equations}


def plainly(name: str) -> str:
    return re.sub("[_{}]", "", name)


def _rows_with_the_answer(rows: list[Row], size: int) -> list[Row]:
    """The last, or one for each entry. Any before those are working, so each must say something."""
    is_whole = size > LONGEST_LIST or any(_has_entries(row.pieces[-1]) for row in rows[-1:])
    if is_whole or not all(row.relations for row in rows[:-size]):
        return rows[-1:] if all(row.relations for row in rows[:-1]) else rows
    conclusions = [row for row, after in pairwise([*rows, Row()]) if not after.arrow]
    return conclusions[-size:] if len(conclusions) >= size else rows[-size:]


def _has_entries(piece: Piece) -> bool:
    """Whether it is a list, a matrix or a law. The comma of a function such as max makes none."""
    words = {token.text for token in piece.tokens}
    return "begin" in words or ("," in words and words.isdisjoint(WITH_TWO_ARGUMENTS))


def _has_steps(row: Row) -> bool:
    """Whether it has more than a name in front of its value."""
    exact = [relation for relation in row.relations if relation in ("=", "∝")]
    in_front = [token.text for token in row.pieces[0].tokens]
    return len(exact) > 1 or (bool(exact) and bool(set(OPERATIONS) & set(in_front) - {"^"}))


def _in_rows(
    rows: list[Row], text: str, question: str, size: int, vocabulary: Vocabulary
) -> Unlabelled:
    if size == 2 and len(rows) == 1 and (pair := _as_pair(rows[0], text)):
        return Unlabelled(pair, as_asked=False)

    relations = {relation for row in rows for relation in row.relations}
    is_a_list = 1 < len(rows) == size <= LONGEST_LIST
    if not relations <= {"=", "≈"} or not (is_a_list or (len(rows) == 1 and relations)):
        return Unlabelled(text)
    if not relations:
        return Unlabelled(_values(rows, text))
    names = _names_in(question, vocabulary)
    for order in permutations(rows):
        if _listed([_spelt(row.pieces[0], text) for row in order]) in names:
            return Unlabelled(_values(order, text), as_asked="≈" not in relations)
    in_front = [token.kind for row in rows for token in row.pieces[0].tokens]
    is_arithmetic = "≈" not in relations and set(in_front) <= {"number", "sign"}
    return Unlabelled(_values(rows, text), as_asked=is_arithmetic)


def _as_pair(row: Row, text: str) -> str | None:
    """The parameters of N(a, b) or N(y; a, b), or the ends of (a, b] or of a < x ≤ b."""
    first, last = row.pieces[0], row.pieces[-1]
    signs = [token.text for token in last.tokens]
    if len(row.relations) == 2 and set(row.relations) <= {"<", "≤"}:
        return _listed([text[first.start : first.end], text[last.start : last.end]])
    if "," not in signs or set(row.relations[-1:]) - {"=", "~", "∝"}:
        return None
    if signs[0] in LAWS and signs[1] == "(":
        parameters = split(last.tokens[2:-1], ";", "|")[0][-1]  # after the y of N(y; a, b)
        return f"({text[parameters[0].start : parameters[-1].end]})" if parameters else None
    if signs[0] + signs[-1] in ("(]", "[)"):
        return f"({text[last.tokens[0].end : last.tokens[-1].start]})"
    return None


def _names_in(question: str, vocabulary: Vocabulary) -> set[str]:
    """Each side of an equation is a name of its own."""
    texts = [maths or words for maths, words in NAMED.findall(question)]
    rows = [(row, text) for text in texts for row in rows_of(tokens_of(text, vocabulary))]
    return {_spelt(piece, text) for row, text in rows for piece in row.pieces}


def _spelt(piece: Piece, text: str) -> str:
    """The same for m1, m_1, m_{1} and m₁."""
    words = [text[t.start : t.end] if t.kind == "unknown" else t.text for t in piece.tokens]
    return plainly("".join(words)).replace(",", ", ")


def _values(rows: Sequence[Row], text: str) -> str:
    return _listed([_value(row, text) for row in rows])


def _value(row: Row, text: str) -> str:
    """The last side, unless that is only the result rounded."""
    sides = [text[piece.start : piece.end] for piece in row.pieces]
    is_rounded = row.relations[-1:] == ["≈"] and DECIMAL.fullmatch(sides[-1])
    return sides[-2] if is_rounded else sides[-1]


def _listed(entries: list[str]) -> str:
    return f"({', '.join(entries)})" if entries[1:] else entries[0]
