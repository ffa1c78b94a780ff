"""What an expression is made of, without its padding: + x − x, · 2/2, exp(log(…)) and so on."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vi_helpers.checking.compare.algebra import Algebra, Signed, rounded, signed_factors
from vi_helpers.checking.parse.tree import Node


class Makeup(NamedTuple):
    """Order, brackets and numbers make no difference to it."""

    n_terms: int
    names: frozenset[tuple[str, int]]  # each symbol and function, with how often it comes


def makeup(node: Node, algebra: Algebra) -> Makeup:
    terms = _uncancelled(_terms(_core(node, algebra)), algebra.what_counts)
    terms = [part for term in terms for _, part in _terms(_core(term, algebra))]
    names = Counter(name for term in terms for name in _names(term, algebra))
    return Makeup(sum(not algebra.is_number(term) for term in terms), frozenset(names.items()))


def numbers_in(node: Node, algebra: Algebra) -> list[str]:
    return sorted(part.name for part in _core(node, algebra).walk() if part.kind == "number")


def _names(node: Node, algebra: Algebra) -> list[str]:
    node = _core(node, algebra)
    if algebra.is_number(node):
        return []
    if node.kind in ("add", "neg"):
        parts = _uncancelled(_terms(node), algebra.value)
    elif node.kind in ("mul", "div"):
        parts = _uncancelled(signed_factors(node), lambda x: np.log(abs(algebra.value(x)) + 1e-300))
    else:
        parts = list(node.args)
    is_arithmetic = node.kind in ("add", "neg", "mul", "div", "pow") or node.name == "sqrt"
    own = [] if is_arithmetic else [algebra.name_of(node)]
    return own + [name for part in parts for name in _names(part, algebra)]


def _core(node: Node, algebra: Algebra) -> Node:
    """Its smallest part that is equal to all of it."""
    whole = algebra.fingerprint(node)
    same = [part for part in node.walk() if algebra.fingerprint(part) == whole]
    return min(same, key=lambda part: len(part.walk()))


def _terms(node: Node, sign: int = 1) -> list[Signed]:
    if node.kind in ("add", "group", "neg"):
        sign = -sign if node.kind == "neg" else sign
        return [term for part in node.args for term in _terms(part, sign)]
    return [(sign, node)]


def _uncancelled(parts: list[Signed], value: Callable[[Node], np.ndarray]) -> list[Node]:
    """Without any two that cancel, or any run of them that adds up to nothing."""
    kept: list[tuple[Node, np.ndarray]] = []
    for sign, part in parts:
        opposite = rounded(-sign * value(part))
        twins = [k for k, (_, other) in enumerate(kept) if rounded(other) == opposite]
        if twins:
            del kept[twins[-1]]
            continue
        kept.append((part, sign * value(part)))
        run = np.cumsum([each for _, each in reversed(kept)], axis=0)
        if lengths := [k + 1 for k, total in enumerate(run) if (abs(total) < 1e-9).all()]:
            del kept[-lengths[-1] :]
    return [part for part, _ in kept]
