"""A problem's values as LaTeX. Nothing is collected, and no coefficient of 1 or 0 is printed.

A value is a number, a SymPy formula, or text that is LaTeX already.
"""

import re
from functools import lru_cache
from itertools import groupby
from typing import Any

import sympy as sp

from vi_helpers.checking.kinds.reading import Typesetter

ONE_SYMBOL = re.compile(r"\d+|\\?[a-zA-Z]+(_\{\w+\})?")
INNERMOST_BRACKET = re.compile(r"[({\[][^(){}\[\]]*[)}\]]")


def tex(value: Any) -> str:
    """A list is a row in round brackets, and a list of lists is a matrix."""
    if isinstance(value, str):
        return value
    if isinstance(value, sp.MatrixBase):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return _typeset(value)
    if isinstance(value[0], list | tuple):
        rows = r" \\ ".join(" & ".join(map(tex, row)) for row in value)
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
    entries = r",\; ".join(map(tex, value))
    return rf"\left({entries}\right)"


@lru_cache(maxsize=4096, typed=True)  # a family's draws share many of their values
def _typeset(value: Any) -> str:
    return Typesetter().doprint(value)


def bracketed(value: Any) -> str:
    """In brackets, unless it is one symbol or a whole number without a sign."""
    text = tex(value)
    return text if ONE_SYMBOL.fullmatch(text) else rf"\left({text}\right)"


def plus(*terms: Any) -> str:
    """The terms added up, in this order."""
    first, *others = [text for text in map(tex, terms) if text != "0"] or ["0"]
    return " ".join([first, *map(_signed, others)])


def times(*factors: Any) -> str:
    """The factors multiplied, in this order. A factor of −1 becomes a sign."""
    texts = list(map(tex, factors))
    if "0" in texts:
        return "0"
    is_negated = texts.count("-1") % 2 == 1
    first, *others = [text for text in texts if text not in ("1", "-1")] or ["1"]
    needs_brackets = (others and _is_a_sum(first)) or (is_negated and _has_a_sign(first))
    product = bracketed(first) if needs_brackets else first
    for text in others:
        is_a_number = text[0].isdigit() or text.startswith(r"\frac")
        product += r" \cdot " if is_a_number and not _has_a_sign(text) else r"\, "
        product += bracketed(text) if _has_a_sign(text) else text
    return f"-{product}" if is_negated else product


def over(numerator: Any, denominator: Any) -> str:
    above, below = tex(numerator), tex(denominator)
    if above == "0" or below in ("1", "-1"):
        return times(below, above)
    return rf"\frac{{{above}}}{{{below}}}"


def power(base: Any, exponent: Any) -> str:
    """For an exponent above 0."""
    if tex(exponent) == "1" or tex(base) in ("0", "1"):
        return tex(base)
    return f"{bracketed(base)}^{{{tex(exponent)}}}"


def equal(*sides: Any) -> str:
    """The sides joined by =, leaving out any that only repeats the one before."""
    spelt = groupby(map(tex, sides), key=lambda text: re.sub(r"\s|\\,", "", text))
    return " = ".join(next(same) for _, same in spelt)


def _signed(term: str) -> str:
    return f"- {term[1:].lstrip()}" if term.startswith("-") else f"+ {term}"


def _has_a_sign(text: str) -> bool:
    return text.startswith("-") or _is_a_sum(text)


def _is_a_sum(text: str) -> bool:
    while INNERMOST_BRACKET.search(text):
        text = INNERMOST_BRACKET.sub("x", text)
    return bool(re.search("[-+]", text[1:]))
