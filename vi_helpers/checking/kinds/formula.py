"""Exercises whose answer is a number, a formula, or a matrix of them, in SymPy or as text."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from vi_helpers.checking.compare.formulas import FormulaTester
from vi_helpers.checking.explain.formulas import about_symbols, explain
from vi_helpers.checking.explain.patterns import describe_shape
from vi_helpers.checking.kinds.exercise import Checked, Mistake, Observation, Unusable
from vi_helpers.checking.kinds.reading import ParsedFormula, TextFormula, read
from vi_helpers.checking.kinds.thresholds import threshold_in
from vi_helpers.checking.parse.from_sympy import name_of, vocabulary_of
from vi_helpers.checking.parse.tree import Node, Unchecked
from vi_helpers.checking.parse.vocabulary import Vocabulary
from vi_helpers.checking.resolve.assumptions import givens_of, keys_among
from vi_helpers.checking.resolve.givens import has_const
from vi_helpers.checking.verdict import Verdict

UNRECOGNISED = (
    "This differs from the answer, and I found no one slip that explains it. "
    "`check_steps` can find the line of your working where it goes wrong."
)
NO_FREE_CONSTANT = "This answer has no free constant. Write out what `const` stands for."
SEVERAL_MISTAKES = "More than one slip gives this result. It may be any of these:"
N_VALUES = 6  # enough to tell one draw's answer from another's


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(Checked):
    """The assumptions on the symbols of `answer` are the domain on which a formula must match.

    If the answer is a threshold, `inequality` has it as its right side, and is accepted too.
    `rewrite_text` is applied to whatever is typed as text, to allow for other spellings.
    """

    answer: Any
    mistakes: Sequence[Mistake] = ()
    up_to_constant_in: Sequence[sp.Symbol] = ()
    inequality: sp.Rel | None = None
    rewrite_text: Callable[[str], str] | None = None

    @cached_property
    def right(self) -> ParsedFormula:
        return read(self.answer)

    @cached_property
    def _wrong(self) -> list[ParsedFormula]:
        return [read(mistake.answer) for mistake in self.mistakes]

    @cached_property
    def symbols(self) -> frozenset[sp.Symbol]:
        """Those in the answer or in any known mistake."""
        return self.right.symbols.union(*(formula.symbols for formula in self._wrong))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return vocabulary_of(self.symbols)

    def _observe(self, answer: object, seed: int) -> Observation:
        if self.rewrite_text:
            answer = _rewritten(answer, self.rewrite_text)
        if self.inequality is not None:
            answer = threshold_in(answer, self.inequality, self.vocabulary)
        formula = read(answer, self.vocabulary)
        if has_const(formula.tree) and not self.up_to_constant_in:
            raise Unusable(NO_FREE_CONSTANT)
        return {
            "written": formula.written,
            "declared": sorted(formula.vocabulary.symbols),
            "shape": list(formula.shape),
            "symbols": sorted(map(str, formula.symbols)),
            **formula.shown(),
        }

    def _judge(self, seen: Observation, seed: int) -> Verdict:
        attempt = _formula_in(seen)
        try:
            tester = self._tester([attempt.tree, self.right.tree], seed)
            if _matches(attempt, self.right, tester):
                return Verdict("correct", self.remark)
            if causes := self._known_causes(attempt, seed):
                why = "\n• ".join([SEVERAL_MISTAKES, *causes]) if causes[1:] else causes[0]
                return Verdict("wrong", why, known_mistake=True)
            return self._unknown_mistake(attempt, tester)
        except Unchecked as problem:
            return Verdict("unchecked", problem.placed_in(attempt.written))

    def _tester(self, trees: list[Node], seed: int) -> FormulaTester:
        varied = keys_among(self.up_to_constant_in, self.symbols)
        return FormulaTester(trees, givens_of(self.symbols, trees), varied, seed)

    def _known_causes(self, attempt: TextFormula, seed: int) -> list[str]:
        """With some of a problem's numbers, two mistakes give the same result."""
        tester = self._tester([attempt.tree, *(formula.tree for formula in self._wrong)], seed)
        causes = []
        for mistake, formula in zip(self.mistakes, self._wrong, strict=True):
            with suppress(Unchecked):
                if _matches(attempt, formula, tester):
                    causes.append(mistake.why)
        return list(dict.fromkeys(causes))

    def _unknown_mistake(self, attempt: TextFormula, tester: FormulaTester) -> Verdict:
        if attempt.shape != self.right.shape:
            got, wanted = map(describe_shape, (attempt.shape, self.right.shape))
            return Verdict("wrong", f"This is {got}; it should be {wanted}.")
        explanation = explain(attempt, self.right.tree, tester)
        needed = {name_of(symbol): str(symbol) for symbol in self.right.symbols}
        used = {needed.get(name_of(symbol), str(symbol)) for symbol in attempt.symbols}
        why = f"{explanation.why} {about_symbols(used, set(needed.values()))}".strip()
        return Verdict("wrong", why or UNRECOGNISED, latex=explanation.latex)

    def samples(self, seed: int, seen: Observation | None = None) -> list[float]:
        """A few values of what was seen, or of the answer, at points that other formulas share."""
        formula = _formula_in(seen) if seen else self.right
        try:
            givens = givens_of(self.symbols, [formula.tree])
            varied = keys_among(self.up_to_constant_in, self.symbols)
            values = FormulaTester([], givens, varied, seed).everyday_values(formula.tree)
        except Unchecked:
            return []
        return values[:N_VALUES].ravel().tolist()


def _rewritten(answer: object, rewrite: Callable[[str], str]) -> object:
    if isinstance(answer, list | tuple):
        return [rewrite(entry) if isinstance(entry, str) else entry for entry in answer]
    return rewrite(answer) if isinstance(answer, str) else answer


def _formula_in(seen: Observation) -> TextFormula:
    vocabulary = Vocabulary(symbols=frozenset(filter(None, seen["declared"])))
    symbols = frozenset(map(sp.Symbol, seen["symbols"]))
    return TextFormula(seen["written"], vocabulary, tuple(seen["shape"]), symbols)


def _matches(attempt: ParsedFormula, reference: ParsedFormula, tester: FormulaTester) -> bool:
    return attempt.shape == reference.shape and tester.are_equal(reference.tree, attempt.tree)
