"""Whether an answer equals a reference formula. That is one step, from the reference to it.

It is tested as a derivation's step is, with two differences. Only the samples in which the
reference is real count, so `log(a b)` passes for `log a + log b`. And a part of either may be
complex, so `log a - log b` passes for `log(a/b)`, although a and b may both be negative.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from vi_helpers.checking.compare.step_tester import ENOUGH_SAMPLES, MANY_SAMPLES
from vi_helpers.checking.compare.steps import Step
from vi_helpers.checking.evaluate import matrices
from vi_helpers.checking.evaluate.batches import batches_for
from vi_helpers.checking.evaluate.expressions import evaluate
from vi_helpers.checking.evaluate.relations import change, truth
from vi_helpers.checking.evaluate.samples import Samples, SamplingPlan
from vi_helpers.checking.evaluate.solving import impose_conditions
from vi_helpers.checking.evaluate.values import SAME, Value, real
from vi_helpers.checking.evaluate.work import Budget
from vi_helpers.checking.parse.tree import Node, Unchecked
from vi_helpers.checking.resolve.givens import Givens

WORK = 4e7  # for an answer and all its references
MOST_SAMPLES = 4096
LEAST_SHARE_CONFIRMED = 0.5  # of the everyday samples in which the reference can be computed
TOO_FEW_POINTS = "I could not compute this at enough points. Work it out, and give the result."


@dataclass(frozen=True)
class Comparison:
    """Each array has a row for each entry, and a column for each sample."""

    got: Value
    want: Value
    is_everyday: np.ndarray  # one row

    @property
    def expected(self) -> np.ndarray:
        """The everyday samples in which the reference is real, and precise enough to be met."""
        return self.is_everyday & truth(self.want, "=", self.want).yes.all(axis=0)

    @property
    def reference_has_value(self) -> bool:
        return bool((~np.isnan(self.want.value)).all(axis=0).any())

    def entry(self, k: int) -> "Comparison":
        got, want = (Value(x.value[k : k + 1], x.error[k : k + 1]) for x in (self.got, self.want))
        return Comparison(got, want, self.is_everyday)

    def is_equal(self) -> bool | None:
        """None if too few samples can tell."""
        equal = truth(self.got, "=", self.want)
        if equal.no.any() or not self.reference_has_value:
            return False
        expected, confirmed = self.expected, equal.yes.all(axis=0)
        if expected.any() and not _has_value(self.got):
            return False
        is_enough = (confirmed & expected).sum() >= LEAST_SHARE_CONFIRMED * expected.sum()
        return True if is_enough and confirmed.sum() >= ENOUGH_SAMPLES else None


@dataclass(frozen=True, eq=False)
class FormulaTester:
    """Samples that suit all of the `trees`. A term without any `varied` symbol does not count."""

    trees: Sequence[Node]
    givens: Givens
    varied: frozenset[str]
    seed: int = 0
    count: int = MANY_SAMPLES
    _budget: Budget = field(default_factory=lambda: Budget(WORK), init=False)
    _values: dict[tuple[Node, Samples], Value] = field(default_factory=dict, init=False)

    def are_equal(self, reference: Node, answer: Node) -> bool:
        """Raises `Unchecked` if it cannot tell. (x − a)⁶⁰⁰⁰ has a value in very few samples."""
        is_equal = self.compare(reference, answer).is_equal()
        if is_equal is None:
            is_equal = replace(self, count=MOST_SAMPLES).compare(reference, answer).is_equal()
        if is_equal is None:
            raise Unchecked(TOO_FEW_POINTS)
        return is_equal

    @property
    def sizes(self) -> tuple[str, ...]:
        return self._batches[0].plan.sizes

    def mismatch_in(self, tree: Node) -> str:
        """Which of its parts have shapes that do not fit together, if any do."""
        for samples in self._batches if self.sizes else ():
            try:
                self._value(tree, samples)
            except matrices.Mismatch as mismatch:
                return mismatch.in_the_words_of(samples.name_of_size)
        return ""

    def step(self, reference: Node, answer: Node) -> Step:
        return Step(reference, "= + const" if self.varied else "=", answer)

    def compare(self, reference: Node, answer: Node) -> Comparison:
        """For two formulas with as many entries. Raises `Unchecked` if one cannot be evaluated."""
        model, declared = self._batches[0], {symbol.key for symbol, _ in self.givens.declared}
        sides = {size for _, shape in self.givens.declared for size in shape}
        if declared & set(model.plan.sizes) - model.whole - sides:  # a sum up to a real number
            raise Unchecked(TOO_FEW_POINTS)
        got = [self._value(answer, samples) for samples in self._batches]
        want = [real(self._value(reference, samples)) for samples in self._batches]
        if not any(_has_value(real(x)) for x in got):  # an imaginary constant is not free
            got = list(map(real, got))
        return Comparison(self._joined(got), self._joined(want), self._everyday)

    def everyday_values(self, tree: Node) -> np.ndarray:
        """A row for each everyday sample in which it is real. Rounding noise is made zero."""
        own = self.compare(tree, tree)
        is_noise = abs(own.want.value) <= SAME * own.want.error
        return np.where(is_noise, 0, own.want.value).T[own.expected]

    @cached_property
    def _batches(self) -> list[Samples]:
        plan = SamplingPlan(self.count, self.varied, self.seed, is_for_formulas=True)
        batches = batches_for(self.trees, self.givens, plan)
        for samples in batches:
            impose_conditions(samples, self._budget)
        return batches

    @property
    def _everyday(self) -> np.ndarray:
        far = self._batches[0].far
        far = far[: len(far) // 2] if self.varied else far
        return np.tile(~far, len(self._batches))

    def _value(self, tree: Node, samples: Samples) -> Value:
        if (tree, samples) not in self._values:
            self._values[tree, samples] = self._evaluated(tree, samples)
        return self._values[tree, samples]

    def _evaluated(self, tree: Node, samples: Samples) -> Value:
        entries = matrices.flat(evaluate(tree, samples, self._budget).value)
        filling = np.where(samples.possible, 0, np.nan)
        return Value(entries.value[:, 0] + filling, entries.error[:, 0] + filling)

    def _joined(self, batches: list[Value]) -> Value:
        """All the batches side by side, with any free constant taken out.

        Where a matrix has any size, the entries of the smaller ones are repeated.
        """
        if self.sizes:
            rows = np.arange(max(len(x.value) for x in batches))
            batches = [_repeated(x, rows) for x in batches]
        if self.varied:
            batches = [change(x, x.value.shape[1]) for x in batches]
        return Value(np.hstack([x.value for x in batches]), np.hstack([x.error for x in batches]))


def _repeated(x: Value, rows: np.ndarray) -> Value:
    again = rows % len(x.value)
    return Value(x.value[again], x.error[again])


def _has_value(x: Value) -> bool:
    return bool(np.isfinite(x.value).all(axis=0).any())
