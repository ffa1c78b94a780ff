"""Exercises whose answer is a number, a formula, or a matrix of them, in SymPy or as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp

from vi_helpers.checking.equivalence import FEW, Points, Table, is_printable, name_of
from vi_helpers.checking.explain.formulas import Attempt, Explanation, about_symbols, explain
from vi_helpers.checking.explain.patterns import describe_shape
from vi_helpers.checking.kinds.exercise import Checked, Mistake, Observation, Unusable
from vi_helpers.checking.mp_evaluate import Number, mp
from vi_helpers.checking.parse.answers import Expressions, read
from vi_helpers.checking.parse.from_sympy import vocabulary_of
from vi_helpers.checking.parse.grammar import parse_text
from vi_helpers.checking.parse.thresholds import threshold_in
from vi_helpers.checking.parse.vocabulary import Vocabulary
from vi_helpers.checking.resolve.givens import has_const
from vi_helpers.checking.verdict import Verdict

UNRECOGNISED = (
    "This differs from the answer, and I found no one slip that explains it. "
    "`check_steps` can find the line of your working where it goes wrong."
)
TOO_FEW_POINTS = "I could not compute this at enough points. Work it out, and give the result."


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(Checked):
    """The assumptions on the symbols of `answer` are the domain on which a formula must match.

    If the answer is a threshold, `inequality` has it as its right side, and is accepted too.
    """

    answer: Any
    mistakes: Sequence[Mistake] = ()
    up_to_constant_in: Sequence[sp.Symbol] = ()
    inequality: sp.Rel | None = None

    @cached_property
    def _formulas(self) -> list[Expressions]:
        """The answer, and then each mistake."""
        return [read(self.answer), *(read(mistake.answer) for mistake in self.mistakes)]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return vocabulary_of(symbol for formula in self._formulas for symbol in formula.symbols)

    def _observe(self, answer: object, seed: int) -> Observation:
        if self.inequality is not None:
            answer = threshold_in(answer, self.inequality, self._vocabulary)
        formula = read(answer, self._vocabulary)
        if formula.typed and not self.up_to_constant_in:
            self._refuse_const(formula.typed)
        table = _points(self, seed, tuple(formula.scales)).table(formula)
        shown = formula.shown() if formula.typed or is_printable(table) else {}
        return {
            "shape": list(formula.shape),
            "symbols": sorted(map(str, formula.symbols)),
            "scales": formula.scales,
            "rounded": formula.is_rounded,
            "values": [[[str(value.real), str(value.imag)] for value in row] for row in table],
            "written": formula.written if shown else "",
            **shown,
        }

    def _refuse_const(self, text: str) -> None:
        if has_const(parse_text(text, self._vocabulary)):
            raise Unusable("This answer has no free constant. Write out what `const` stands for.")

    def _judge(self, seen: Observation, seed: int) -> Verdict:
        got, shape = _table_in(seen), tuple(seen["shape"])
        matches = (self._matches(seen, got, seed, k) for k in range(len(self._formulas)))
        is_right = next(matches)
        if is_right is None:
            return Verdict("unchecked", TOO_FEW_POINTS)
        if is_right:
            return Verdict("correct", self.remark)
        for mistake, is_made in zip(self.mistakes, matches, strict=True):
            if is_made:
                return mistake.verdict()
        right = self._formulas[0]
        if shape != right.shape:
            why = f"This is {describe_shape(shape)}; it should be {describe_shape(right.shape)}."
            return Verdict("wrong", why)
        explanation = self._explain(seen, seed)
        wanted = {name_of(symbol): str(symbol) for symbol in right.symbols}
        used = {wanted.get(name_of(name), name) for name in seen["symbols"]}
        why = f"{explanation.why} {about_symbols(used, set(wanted.values()))}".strip()
        return Verdict("wrong", why or UNRECOGNISED, latex=explanation.latex)

    def _matches(self, seen: Observation, got: Table, seed: int, index: int) -> bool | None:
        """A few points settle it for constants, and for most formulas that differ."""
        formula, scales = self._formulas[index], tuple(seen["scales"])
        if formula.shape != tuple(seen["shape"]):
            return False
        points, rounded = _points(self, seed, scales), seen["rounded"] or formula.is_rounded
        few = got[:FEW], _table(self, seed, scales, index, FEW)
        if not formula.symbols and not seen["symbols"]:
            return points.equal(*few, rounded)
        if points.tell_apart(*few, rounded):
            return False
        return points.equal(got, _table(self, seed, scales, index), rounded)

    def _explain(self, seen: Observation, seed: int) -> Explanation:
        scales = tuple(seen["scales"])
        points, want = _points(self, seed, scales), _table(self, seed, scales, 0)
        vocabulary = vocabulary_of(map(sp.Symbol, seen["symbols"]))
        attempt = Attempt(seen["written"], vocabulary, _table_in(seen), seen["rounded"])
        return explain(attempt, self._formulas[0], want, points)

    def samples(self, seed: int, seen: Observation | None = None) -> list[float]:
        """A few values of what was seen, or of the answer, at points that other formulas share."""
        points = _points(self, seed, ())
        table = _table_in(seen)[:FEW] if seen else _table(self, seed, (), 0, FEW)
        return [float(value.real) for row in points.comparable(table, table)[0] for value in row]


def _table_in(seen: Observation) -> Table:
    return [[_number(*parts) for parts in row] for row in seen["values"]]


@lru_cache(maxsize=4096)
def _number(real: str, imaginary: str) -> Number:
    """A constant entry is the same in every row."""
    return mp.mpc(real, imaginary)


@lru_cache(maxsize=256)
def _points(exercise: Formula, seed: int, scales: tuple[float, ...]) -> Points:
    return Points.among(exercise._formulas, exercise.up_to_constant_in, seed, scales)


@lru_cache(maxsize=1024)
def _table(
    exercise: Formula, seed: int, scales: tuple[float, ...], index: int, count: int = 0
) -> Table:
    """The values of the answer, whose `index` is 0, or of one of the mistakes."""
    return _points(exercise, seed, scales).table(exercise._formulas[index], count)
