"""Exercises whose answer is a number, a formula, or a matrix of them, in SymPy or as text."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from vi_helpers.checking.compare.formulas import FormulaTester
from vi_helpers.checking.compare.readings import ADVICE
from vi_helpers.checking.explain.formulas import about_symbols, explain, place_of_slip
from vi_helpers.checking.explain.patterns import describe_shape
from vi_helpers.checking.kinds.containers import flatten
from vi_helpers.checking.kinds.exercise import Checked, Mistake, Observation, Unusable
from vi_helpers.checking.kinds.reading import NOT_WORKED_OUT, ParsedFormula, TextFormula, read
from vi_helpers.checking.kinds.thresholds import threshold_in
from vi_helpers.checking.parse.from_sympy import name_of, vocabulary_of
from vi_helpers.checking.parse.grammar import expression_in, parse_with_doubts
from vi_helpers.checking.parse.labels import Unlabelled, definitions_in, plainly, unlabelled
from vi_helpers.checking.parse.tree import Node, Unchecked, has_const
from vi_helpers.checking.parse.vocabulary import Vocabulary
from vi_helpers.checking.resolve.assumptions import givens_of, keys_among
from vi_helpers.checking.resolve.derivations import settled
from vi_helpers.checking.resolve.formulas import parse_formula, read_givens, resolve_formulas
from vi_helpers.checking.resolve.givens import Givens
from vi_helpers.checking.verdict import CourseError, Verdict

UNRECOGNISED = (
    "This differs from the answer, and I found no one slip that explains it. "
    "`check_steps` can find the line of your working where it goes wrong."
)
NO_FREE_CONSTANT = "This answer has no free constant. Write out what `const` stands for."
SEVERAL_MISTAKES = "More than one slip gives this result. It may be any of these:"
OTHER_LABEL = (
    "I cannot tell whether you are giving what the question asks for. The value alone, with no "
    "name in front, would leave no doubt. If you are, it is not right."
)
N_VALUES = 6  # enough to tell one draw's answer from another's


@dataclass(frozen=True, eq=False, kw_only=True)
class Formula(Checked):
    """The assumptions on the symbols of `answer` are the domain on which a formula must match.

    `given` says more of them, as in `check_steps`: that a name in text is a matrix, or that one is
    positive definite. If the answer is a threshold, `inequality` has it as its right side, and is
    accepted too. `rewrite_text` is applied to whatever is typed as text, to allow for other
    spellings.

    Text may have a name in front, as in `m = x/3`. A wrong value is crossed only if that name is
    in the `question`, since under another name it may be a true statement.
    """

    answer: Any
    mistakes: Sequence[Mistake] = ()
    given: Sequence[str] = ()
    up_to_constant_in: Sequence[sp.Symbol] = ()
    inequality: sp.Rel | None = None
    rewrite_text: Callable[[str], str] | None = None
    question: str = ""

    @cached_property
    def _stated(self) -> Givens:
        """What `given` and SymPy's symbols say, and then the answer's own use of its names."""
        answers = [self.answer, *(mistake.answer for mistake in self.mistakes)]
        entries = [entry for answer in answers for entry in flatten(answer)[0]]
        symbols = {x for entry in entries if not isinstance(entry, str) for x in entry.free_symbols}
        try:
            givens = read_givens(self.given, givens_of(symbols))
        except Unchecked as problem:
            raise CourseError(str(problem)) from None
        if not (self.given or any(isinstance(entry, str) for entry in entries)):
            return givens
        return settled(givens, [[read(self.answer, givens, NOT_WORKED_OUT).tree]])

    @cached_property
    def givens(self) -> Givens:
        """With which an answer is read."""
        names = vocabulary_of(self.symbols).symbols
        return replace(self._stated, vocabulary=self._stated.vocabulary.plus(symbols=names))

    @cached_property
    def right(self) -> ParsedFormula:
        return read(self.answer, self._stated, NOT_WORKED_OUT)

    @cached_property
    def _wrong(self) -> list[ParsedFormula]:
        return [read(mistake.answer, self._stated, NOT_WORKED_OUT) for mistake in self.mistakes]

    @cached_property
    def symbols(self) -> frozenset[sp.Symbol]:
        """Those in the answer or in any known mistake."""
        return self.right.symbols.union(*(formula.symbols for formula in self._wrong))

    @property
    def vocabulary(self) -> Vocabulary:
        return self.givens.vocabulary

    def _observe(self, answer: object, seed: int) -> Observation:
        if self.rewrite_text:
            answer = _rewritten(answer, self.rewrite_text)
        if not isinstance(answer, str):
            return self._observe_value(answer)
        return self._observe_text(answer, self._unlabelled(answer))

    def _observe_text(self, text: str, value: Unlabelled) -> Observation:
        formula = text if value.text == text else self._written_out(value.text, text)
        return self._observe_value(formula) | {"as_asked": value.as_asked}

    def _written_out(self, formula: str, text: str) -> str:
        """With each name that the text defines put in, as in `D = a - b, KL = log(1 + e^D)`."""
        meanings = definitions_in(text, self.vocabulary)
        for symbol in self.symbols:
            meanings.pop(plainly(name_of(symbol)), None)
        with suppress(Unchecked):  # reading it will say what is wrong
            for _ in meanings:  # one name may be defined by another
                formula = _with_meanings(formula, meanings, self.vocabulary)
        return formula

    def _unlabelled(self, text: str) -> Unlabelled:
        sizes = [size for size in self.right.shape if isinstance(size, int)]
        can_be_listed = len(sizes) == len(self.right.shape)
        size = math.prod(sizes) if can_be_listed else 1
        return unlabelled(text, self.question, size, self.vocabulary)

    def _observe_value(self, answer: object) -> Observation:
        if self.inequality is not None:
            answer = threshold_in(answer, self.inequality, self.vocabulary)
        is_text = isinstance(self.right, TextFormula)  # which may have a sum over data, say
        kinds = {node.kind for node in self.right.tree.walk()} if is_text else set()
        formula = read(answer, self.givens, may_have=kinds)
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
        verdict = self._judge_value(seen, seed)
        if verdict.status == "wrong" and not seen.get("as_asked", True):
            return Verdict("unchecked", f"{OTHER_LABEL} {verdict.message}", latex=verdict.latex)
        return verdict

    def _judge_value(self, seen: Observation, seed: int) -> Verdict:
        attempt = self.seen_in(seen)
        try:
            tester = self._tester([self.right.tree, attempt.tree], seed)
            if _matches(attempt, self.right, tester):
                return Verdict("correct", self.remark)
            if causes := self._known_causes(attempt, seed):
                why = "\n• ".join([SEVERAL_MISTAKES, *causes]) if causes[1:] else causes[0]
                return Verdict("wrong", why, known_mistake=True)
            self._refuse_if_right_otherwise(attempt, seed)
            return self._unknown_mistake(attempt, tester)
        except Unchecked as problem:
            return Verdict("unchecked", problem.placed_in(attempt.written))

    def _tester(self, trees: list[Node], seed: int) -> FormulaTester:
        varied = keys_among(self.up_to_constant_in, self.symbols)
        return FormulaTester(trees, resolve_formulas(self.givens, trees), varied, seed)

    def _known_causes(self, attempt: TextFormula, seed: int) -> list[str]:
        """With some of a problem's numbers, two mistakes give the same result."""
        tester = self._tester([attempt.tree, *(formula.tree for formula in self._wrong)], seed)
        causes = []
        for mistake, formula in zip(self.mistakes, self._wrong, strict=True):
            with suppress(Unchecked):
                if attempt.tree.key == formula.tree.key or _matches(attempt, formula, tester):
                    causes.append(mistake.why)
        return list(dict.fromkeys(causes))

    def _refuse_if_right_otherwise(self, attempt: TextFormula, seed: int) -> None:
        """As x/2s² is, if all of 2s² was meant to be below the bar."""
        if attempt.shape != self.right.shape:
            return
        tokens, right = expression_in(attempt.written, attempt.vocabulary), self.right.tree
        for doubt, place in parse_with_doubts(tokens, attempt.vocabulary)[1].items():
            is_right = False
            with suppress(Unchecked):
                tree = parse_formula(attempt.written, replace(attempt.vocabulary, otherwise=doubt))
                is_right = self._tester([right, tree], seed).are_equal(right, tree)
            if is_right:
                raise Unchecked(ADVICE[doubt], place.start, place.end)

    def _unknown_mistake(self, attempt: TextFormula, tester: FormulaTester) -> Verdict:
        if misfit := self._misfit(attempt, tester):
            is_general = bool(tester.sizes)
            place = place_of_slip(attempt, self.right.tree, tester) if is_general else None
            if not place:
                return Verdict("wrong", misfit)
            return Verdict("wrong", f"{misfit} {place.why}".strip(), latex=place.latex)
        explanation = explain(attempt, self.right.tree, tester)
        needed = {name_of(symbol): str(symbol) for symbol in self.right.symbols}
        used = {needed.get(name_of(symbol), str(symbol)) for symbol in attempt.symbols}
        sizes = set(tester.sizes)
        why = f"{explanation.why} {about_symbols(used - sizes, {*needed.values()} - sizes)}".strip()
        verdict = Verdict("wrong", why or UNRECOGNISED, latex=explanation.latex)
        return replace(verdict, is_one_slip=bool(explanation.slips))

    def _misfit(self, attempt: TextFormula, tester: FormulaTester) -> str:
        """What is wrong with its shape, or with the shapes of its parts."""
        if mismatch := tester.mismatch_in(attempt.tree):
            return mismatch
        got, wanted = map(describe_shape, (attempt.shape, self.right.shape))
        if attempt.shape == self.right.shape:
            return ""
        return f"This is {got}; it should be {wanted}{' of another size' * (got == wanted)}."

    def right_entries(self, seen: Observation, seed: int) -> np.ndarray:
        """Whether each is right, row by row, in an answer of the right shape."""
        right, attempt = self.right.tree, self.seen_in(seen).tree
        comparison = self._tester([right, attempt], seed).compare(right, attempt)
        entries = map(comparison.entry, range(len(comparison.want.value)))
        return np.array([bool(entry.is_equal()) for entry in entries])

    def values_of_entries(self, seed: int) -> np.ndarray:
        """A row for each entry of the answer."""
        return self._tester([self.right.tree], seed).everyday_values(self.right.tree).T

    def samples(self, seed: int, seen: Observation | None = None) -> list[float]:
        """A few values of what was seen, or of the answer, at points that other formulas share."""
        formula = self.seen_in(seen) if seen else self.right
        try:
            tester = replace(self._tester([formula.tree], seed), trees=[])
            return tester.everyday_values(formula.tree)[:N_VALUES].ravel().tolist()
        except Unchecked:
            return []

    def seen_in(self, seen: Observation) -> TextFormula:
        vocabulary = replace(self.vocabulary, symbols=frozenset(filter(None, seen["declared"])))
        symbols = frozenset(map(sp.Symbol, seen["symbols"]))
        return TextFormula(seen["written"], vocabulary, tuple(seen["shape"]), symbols)


def _rewritten(answer: object, rewrite: Callable[[str], str]) -> object:
    if isinstance(answer, list | tuple):
        return [rewrite(entry) if isinstance(entry, str) else entry for entry in answer]
    return rewrite(answer) if isinstance(answer, str) else answer


def _matches(attempt: ParsedFormula, reference: ParsedFormula, tester: FormulaTester) -> bool:
    if attempt.shape != reference.shape or tester.mismatch_in(attempt.tree):
        return False
    return tester.are_equal(reference.tree, attempt.tree)


def _with_meanings(formula: str, meanings: dict[str, str], vocabulary: Vocabulary) -> str:
    pieces, done = [], 0
    for symbol in sorted(parse_formula(formula, vocabulary).symbols(), key=lambda x: x.start):
        if meaning := meanings.get(plainly(symbol.key)):
            pieces += [formula[done : symbol.start], f"({meaning})"]
            done = symbol.end
    return "".join(pieces) + formula[done:]
