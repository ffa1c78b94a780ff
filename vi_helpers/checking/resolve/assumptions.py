"""What SymPy symbols assume of themselves, such as `positive=True`, as givens."""

from collections.abc import Iterable

import numpy as np
import sympy as sp

from vi_helpers.checking.parse.from_sympy import name_of, node_of, spelling
from vi_helpers.checking.parse.tree import Node
from vi_helpers.checking.parse.vocabulary import REAL, Bounds
from vi_helpers.checking.resolve.givens import Definition, Givens


def givens_of(symbols: Iterable[sp.Symbol], trees: Iterable[Node] = ()) -> Givens:
    """A name in the `trees` may be another spelling of a symbol, as `N_k` is of `Nk`."""
    by_name = _by_name(symbols)
    nodes = {name: node_of(symbol) for name, symbol in by_name.items()}
    written = {node.key: node for tree in trees for node in tree.symbols()}
    same = {key: nodes.get(name_of(key), node) for key, node in written.items()}
    strangers = [node for key, node in written.items() if name_of(key) not in nodes]
    return Givens().plus(
        bounds=[(nodes[name], _bounds(symbol)) for name, symbol in by_name.items()]
        + [(node, REAL) for node in strangers],
        whole=[nodes[name] for name, symbol in by_name.items() if symbol.is_integer],
        definitions=[Definition(written[k], node) for k, node in same.items() if node.key != k],
    )


def signs_of(symbols: Iterable[sp.Symbol]) -> list[str]:
    """What the symbols assume of their sign, as text to go with a derivation's own givens."""
    signs = {x: ">" if x.is_nonnegative else "<" if x.is_nonpositive else "" for x in symbols}
    return sorted(f"{spelling(symbol)} {sign} 0" for symbol, sign in signs.items() if sign)


def keys_among(names: Iterable[sp.Symbol | str], symbols: Iterable[sp.Symbol]) -> frozenset[str]:
    """The keys of the symbols that are named, however the names are spelt."""
    by_name = _by_name(symbols)
    return frozenset(node_of(by_name[name]).key for name in map(name_of, names) if name in by_name)


def _by_name(symbols: Iterable[sp.Symbol]) -> dict[str, sp.Symbol]:
    """Of two symbols with one name, the one that assumes more counts."""
    ordered = sorted(symbols, key=lambda symbol: (len(symbol.assumptions0), symbol.name))
    return {name_of(symbol): symbol for symbol in ordered}


def _bounds(symbol: sp.Symbol) -> Bounds:
    least = 1 if symbol.is_integer and symbol.is_nonzero else 0
    if symbol.is_nonnegative:
        return least, np.inf
    return (-np.inf, -least) if symbol.is_nonpositive else REAL
