"""Two formulas are equal when they take the same values at seeded points.

Most points are everyday ones. The rest lie far out, and on both sides of each large or small number
in the formulas, where |x − 12| parts from 12 − x. A far point counts only if it can be computed.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking.columns import EVERYDAY_POINTS, FAR_POINTS, Axis, Sample, column
from vi_helpers.checking.mp_evaluate import UNKNOWN, Number, mp
from vi_helpers.checking.parse.answers import Expressions
from vi_helpers.checking.parse.from_sympy import name_of as name_of

ENOUGH_POINTS = 5
FEW = 6  # enough to tell a mark scheme's own formulas apart
RELATIVE = 1e-12
FLOOR = 1e-15  # only for a formula that holds a rounded float
SWAMPED = 1e-30  # a difference this small beside its terms has too few digits left

Table = list[list[Number]]  # a row for each point, a column for each entry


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
    scales: tuple[float, ...] = ()

    @classmethod
    def among(
        cls,
        formulas: Iterable[Expressions],
        varied: Iterable[sp.Symbol | str],
        seed: int,
        scales: Iterable[float] = (),
    ) -> "Points":
        formulas = list(formulas)
        symbols = {symbol for formula in formulas for symbol in formula.symbols}
        # Of two symbols with one name, the one that assumes more comes last, and counts.
        ordered = sorted(symbols, key=lambda symbol: len(symbol.assumptions0))
        domains = {name_of(symbol): symbol for symbol in ordered}
        all_scales = {*scales, *(scale for formula in formulas for scale in formula.scales)}
        return cls(seed, domains, frozenset(map(name_of, varied)), tuple(sorted(all_scales)))

    def _axis(self, symbol: sp.Symbol) -> Axis:
        name = name_of(symbol)
        domain = self.domains.get(name, symbol)
        sign = 1 if domain.is_nonnegative else -1 if domain.is_nonpositive else 0
        is_held = bool(self.varied) and name not in self.varied
        return Axis(symbol, sign, bool(domain.is_integer), is_held)

    def table(self, formula: Expressions, count: int = 0) -> Table:
        """At all the points, or at the first `count`."""
        count = count or EVERYDAY_POINTS + FAR_POINTS + 8 * len(self.scales)
        # A rounding error may be magnified at a far point.
        n_known = min(count, EVERYDAY_POINTS) if formula.is_rounded and formula.symbols else count
        scales = self.scales if n_known > EVERYDAY_POINTS + FAR_POINTS else ()
        sample = Sample(self.seed, scales, n_known)
        columns = [
            column(entry, frozenset(map(self._axis, entry.free_symbols)), sample)
            for entry in formula.entries
        ]
        rows = [list(row) for row in zip(*columns, strict=True)]
        return rows + [[UNKNOWN] * len(columns)] * (count - n_known)

    def comparable(self, got: Table, want: Table, everyday: bool = False) -> tuple[Table, Table]:
        """The rows where the reference is real and finite, with any free constant removed."""
        if everyday:
            got, want = got[:EVERYDAY_POINTS], want[:EVERYDAY_POINTS]
        if self.varied:
            if not any(all(map(is_real, row)) for row in got):  # an imaginary constant is not free
                got = [[x if x == UNKNOWN else mp.nan for x in row] for row in got]
            want = [[x if is_real(x) else mp.nan for x in row] for row in want]
            got, want = _differences(got), _differences(want)
        pairs = zip(got, want, strict=True)
        kept = [(a, b) for a, b in pairs if UNKNOWN not in a and all(map(is_real, b))]
        return [a for a, _ in kept], [b for _, b in kept]

    def tell_apart(self, got: Table, want: Table, rounded: bool) -> bool:
        """Whether these first rows already show a difference. A free constant needs every row."""
        return not self.varied and bool(differing(*self.comparable(got, want), rounded))

    def equal(self, got: Table, want: Table, rounded: bool = False) -> bool | None:
        """None if they agree where both are known, but that is at too few points to say."""
        if self.tell_apart(got[:1], want[:1], rounded):
            return False  # most formulas that differ do so everywhere
        everyday = got[:EVERYDAY_POINTS] + want[:EVERYDAY_POINTS]
        is_partly_unknown = any(UNKNOWN in row for row in everyday)
        got, want = self.comparable(got, want)
        if differing(got, want, rounded):
            return False
        return None if is_partly_unknown and len(want) < ENOUGH_POINTS else bool(want)


def _differences(table: Table) -> Table:
    def difference(a: Number, b: Number, far: bool) -> Number:
        if UNKNOWN in (a, b):
            return UNKNOWN
        if abs(a - b) < SWAMPED * abs(a):
            return UNKNOWN if far or abs(a) > 1 / FLOOR else mp.zero
        return a - b

    return [
        [difference(a, b, k >= EVERYDAY_POINTS) for a, b in zip(*table[k : k + 2], strict=True)]
        for k in range(0, len(table), 2)
    ]


def is_real(value: Number) -> bool:
    return mp.isfinite(value) and (not value.imag or abs(value.imag) <= 1e-40 * abs(value.real))


def differing(got: Table, want: Table, rounded: bool = False) -> list[int]:
    """The entries that disagree at some point."""
    relative, floor = mp.mpf(RELATIVE), mp.mpf(FLOOR * rounded)
    return sorted(
        {
            entry
            for rows in zip(got, want, strict=True)
            for entry, (a, b) in enumerate(zip(*rows, strict=True))
            if not abs(a - b) <= relative * abs(b) + floor
        }
    )


def is_printable(table: Table) -> bool:
    """SymPy's printers call `evalf` on constants, so each entry must have had a value somewhere."""
    return all(any(map(mp.isfinite, values)) for values in zip(*table, strict=True))
