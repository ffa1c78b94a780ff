"""Cutting MathML into pieces that a style sheet can wrap, since a browser breaks no formula."""

import html
import re
from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

FORMULA = re.compile(r"(?P<mathml><math\b.*?</math>)(?P<punctuation>[.,;:?)]*)", re.S)
ENTITY = re.compile(r"&\w+;")
SIGNS = set("=≈∝∼<>≤≥+−×")
OPENING, CLOSING = set("([{⟨"), set(")]}⟩")
WIDE_SPACES = ("1em", "2em")

Rule = Callable[[Element, Element], bool]  # whether to cut between these two neighbours


def with_line_breaks(page: str) -> str:
    """Each formula is cut into clauses, each clause into terms, and each term into factors."""
    return FORMULA.sub(lambda formula: _in_pieces(*formula.groups()), page)


def _in_pieces(mathml: str, punctuation: str) -> str:
    """The punctuation that follows goes inside, or it could start a line."""
    formula = fromstring(ENTITY.sub(lambda name: html.escape(html.unescape(name[0])), mathml))
    if (annotated := formula.find("semantics")) is not None:
        formula[:] = list(annotated[0]) if annotated[0].tag == "mrow" else annotated[:1]
    if punctuation:
        SubElement(formula, "mtext").text = punctuation
    for sign in filter(_is_sign, formula[1:]):
        sign.set("form", "infix")  # or it would lose its spaces at the start of a piece
    formula[:] = [_row(list(formula), [_starts_a_clause, _starts_a_term, _starts_a_factor])]
    return tostring(formula, encoding="unicode", method="html")


def _row(elements: list[Element], rules: Sequence[Rule]) -> Element:
    if rules:
        row = Element("mrow", {"class": "pieces"})
        row.extend([_row(piece, rules[1:]) for piece in _cut(elements, rules[0])])
    else:
        row = Element("mrow")
        row.extend(elements)
    return row


def _cut(elements: list[Element], starts_a_piece: Rule) -> list[list[Element]]:
    """Never within brackets."""
    pieces: list[list[Element]] = []
    depth = 0
    for element in elements:
        if not pieces or (depth == 0 and starts_a_piece(pieces[-1][-1], element)):
            pieces.append([])
        pieces[-1].append(element)
        depth += sum((mo.text in OPENING) - (mo.text in CLOSING) for mo in element.iter("mo"))
    return pieces


def _starts_a_clause(before: Element, element: Element) -> bool:
    return before.get("width") in WIDE_SPACES


def _starts_a_term(before: Element, element: Element) -> bool:
    """At a sign, or after a comma."""
    return _is_sign(element) or (before.text == "," and element.tag != "mspace")


def _starts_a_factor(before: Element, element: Element) -> bool:
    """At a thin space after a bracket."""
    is_thin_space = element.tag == "mspace" and element.get("width") not in WIDE_SPACES
    return is_thin_space and "".join(before.itertext())[-1:] in CLOSING


def _is_sign(element: Element) -> bool:
    """One between two things, unlike the minus of a negative number."""
    return element.tag == "mo" and element.text in SIGNS and element.get("lspace") != "0"
