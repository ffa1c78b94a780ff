"""Two formulas are equal when they take the same values at seeded points."""

import random
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from vi_helpers.checking.evaluate import Number, evaluate, mp
from vi_helpers.checking.reading import Expressions

N_POINTS = 40
RELATIVE, FLOOR = 1e-12, 1e-15

Table = list[list[Number]]  # a row for each point, a column for each entry


def name_of(symbol: sp.Symbol | str) -> str:
    """The name that symbols are matched by: `m_2` is `m2`, and `lam` is `lambda`."""
    name = re.sub(r"[_{}\\]", "", str(symbol))
    return "lambda" if name in ("lam", "lamda") else name


@lru_cache(maxsize=4096)
def _draws(name: str, seed: int, sign: int, integer: bool) -> list[Number]:
    """Values from 0.1 to 10 in size, or 1 to 30 if whole. A sign of 0 allows both signs."""
    rng = random.Random(f"{seed} {name}")
    sizes = [rng.randint(1, 30) if integer else 10 ** rng.uniform(-1, 1) for _ in range(N_POINTS)]
    return [mp.mpf(size) * (sign or rng.choice([-1, 1])) for size in sizes]


@dataclass(frozen=True)
class Points:
    """Where formulas are compared.

    `domains` holds the symbols whose assumptions count; any other keeps its own. With `varied`
    names, points come in pairs that differ only in those, so a pair's difference loses every
    term that is constant in them.
    """

    seed: int
    domains: dict[str, sp.Symbol]
    varied: frozenset[str]

    @classmethod
    def among(
        cls, symbols: Iterable[sp.Symbol], varied: Iterable[sp.Symbol], seed: int
    ) -> "Points":
        # Of two symbols with one name, the one that assumes more comes last, and counts.
        ordered = sorted(symbols, key=lambda symbol: len(symbol.assumptions0))
        return cls(seed, {name_of(s): s for s in ordered}, frozenset(map(name_of, varied)))

    def _values(self, symbol: sp.Symbol) -> list[Number]:
        name = name_of(symbol)
        domain = self.domains.get(name, symbol)
        sign = 1 if domain.is_nonnegative else -1 if domain.is_nonpositive else 0
        draws = _draws(name, self.seed, sign, bool(domain.is_integer))
        held = self.varied and name not in self.varied
        return [draws[k - k % 2] for k in range(N_POINTS)] if held else draws

    def table(self, formula: Expressions) -> Table:
        values = {symbol: self._values(symbol) for symbol in formula.symbols}
        points = [{symbol: values[symbol][k] for symbol in values} for k in range(N_POINTS)]
        return [[evaluate(entry, point) for entry in formula.entries] for point in points]

    def comparable(self, got: Table, want: Table) -> tuple[Table, Table]:
        """The rows where the reference is real and finite, with any free constant removed."""
        usable = [all(map(is_real, row)) for row in want]
        if not self.varied:
            kept = [k for k in range(N_POINTS) if usable[k]]
            return [got[k] for k in kept], [want[k] for k in kept]
        pairs = [k for k in range(0, N_POINTS, 2) if usable[k] and usable[k + 1]]
        if not any(all(map(is_real, row)) for row in got):  # an imaginary constant is not free
            got = [[mp.nan] * len(row) for row in got]
        return _differences(got, pairs), _differences(want, pairs)

    def equal(self, got: Table, want: Table) -> bool:
        got, want = self.comparable(got, want)
        return bool(want) and not differing(got, want)


def _differences(table: Table, pairs: list[int]) -> Table:
    return [[a - b for a, b in zip(table[k], table[k + 1], strict=True)] for k in pairs]


def is_real(value: Number) -> bool:
    return mp.isfinite(value) and abs(value.imag) <= 1e-40 * abs(value.real)


def differing(got: Table, want: Table) -> list[int]:
    """The entries that disagree at some point."""
    return sorted(
        {
            entry
            for rows in zip(got, want, strict=True)
            for entry, (a, b) in enumerate(zip(*rows, strict=True))
            if not abs(a - b) <= RELATIVE * abs(b) + FLOOR
        }
    )


def is_printable(table: Table) -> bool:
    """SymPy's printers call `evalf` on constants, so each entry must have had a value somewhere."""
    return all(any(map(mp.isfinite, column)) for column in zip(*table, strict=True))
