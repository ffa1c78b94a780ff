"""Testing one step: are its two sides related as it says, in every sample that the givens allow?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from vi_helpers.checking.evaluate import matrices, relations
from vi_helpers.checking.evaluate.batches import batches_for
from vi_helpers.checking.evaluate.expressions import Evaluation, evaluate
from vi_helpers.checking.evaluate.relations import Truth
from vi_helpers.checking.evaluate.samples import Samples, SamplingPlan
from vi_helpers.checking.evaluate.scope import Budget, Quantity
from vi_helpers.checking.evaluate.solving import impose_conditions
from vi_helpers.checking.evaluate.values import Value
from vi_helpers.checking.parse.tree import Node, Unchecked
from vi_helpers.checking.resolve.givens import Givens

SAMPLES, SAMPLES_WITH_QUADRATURE, MANY_SAMPLES = 64, 32, 256
FEW_SAMPLES, ENOUGH_SAMPLES = 8, 5
INEQUALITIES = ("≤", "≥", "<", ">")


@dataclass(frozen=True)
class Step:
    """Besides the usual signs, `relation` may be "= + const"."""

    before: Node
    relation: str
    after: Node

    @property
    def is_paired(self) -> bool:
        return self.relation in ("= + const", "∝")


@dataclass(frozen=True)
class Failure:
    """How a step fails, with the batch of samples that shows it and which of them do."""

    kind: Literal["value", "shape", "undefined"]
    before: Evaluation
    after: Evaluation
    where: np.ndarray


@dataclass(eq=False)
class StepTester:
    """The givens, and samples that suit the `trees` that will be evaluated in them."""

    givens: Givens
    trees: Sequence[Node]
    budget: Budget
    varied: frozenset[str] = frozenset()
    has_inequality: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        self._evaluations: dict[tuple[Node, Samples], Evaluation] = {}

    @cached_property
    def _unsolved(self) -> list[Samples]:
        plan = SamplingPlan(self._count(), self.varied, self.seed)
        return batches_for(self.trees, self.givens, plan)

    @cached_property
    def batches(self) -> list[Samples]:
        """One for each size of the data, if there are any."""
        for samples in self._unsolved:
            impose_conditions(samples, self.budget)
        return self._unsolved

    def a_few_samples(self) -> Samples:
        """For a quick first look. Data have three values there, since with two, n − 1 is 1."""
        model = self._unsolved[:2][-1]
        plan = replace(model.plan, count=FEW_SAMPLES * (2 if self.varied else 1))
        samples = Samples(model.givens, plan, model.batch)
        impose_conditions(samples, self.budget)
        return samples

    def _count(self) -> int:
        """An inequality may fail in few samples, and a condition such as a < b rejects many."""
        inequalities = [each for each in self.givens.conditions if each.relation != "="]
        rejects = any(each.left.symbols() and each.right.symbols() for each in inequalities)
        if self.has_inequality or rejects:
            return MANY_SAMPLES
        trees = (*self.trees, *self.givens.trees())
        has_integral = any(node.kind == "integral" for tree in trees for node in tree.walk(True))
        return SAMPLES_WITH_QUADRATURE if has_integral or self.givens.factors else SAMPLES

    @property
    def has_samples(self) -> bool:
        return sum(samples.possible.sum() for samples in self.batches) >= ENOUGH_SAMPLES

    def evaluate(self, node: Node, samples: Samples) -> Evaluation:
        if (node, samples) not in self._evaluations:
            self._evaluations[node, samples] = evaluate(node, samples, self.budget)
        return self._evaluations[node, samples]

    def failure_of(self, step: Step) -> Failure | None:
        """None if the step holds. Raises `Unchecked` if too few samples can tell."""
        if not self.has_samples:
            raise Unchecked("I found no values for which all that is assumed holds.")
        confirmed, undefined, problem = 0, None, None
        for samples in self.batches:
            try:
                before, after = (
                    self.evaluate(step.before, samples),
                    self.evaluate(step.after, samples),
                )
            except Unchecked as met:  # more data may cost too much, where less did not
                problem = problem or met
                continue
            found = truth_of(step, before.value, after.value, samples)
            if found is None:
                return Failure("shape", before, after, samples.possible)
            refuting = found.no & ~_may_miss_a_peak(step, before, after)
            if refuting.any():
                return _trusted(step, Failure("value", before, after, refuting))
            confirmed += found.yes.sum()
            where = samples.possible & after.context.undefined & _is_defined(before)
            if where.any() and not step.is_paired:
                undefined = undefined or Failure("undefined", before, after, where)
        if undefined or confirmed >= ENOUGH_SAMPLES:
            return undefined
        if problem:
            raise problem
        if step.relation in ("<", ">") and not self.failure_of(replace(step, relation="=")):
            return Failure("value", before, after, samples.possible)
        raise Unchecked("I could not compute this step precisely: it may be infinite or undefined.")


def truth_of(step: Step, before: Quantity, after: Quantity, samples: Samples) -> Truth | None:
    """For every entry at once, or None if the shapes differ. A plain 0 has any shape."""
    lefts, rights = matrices.entries(before), matrices.entries(after)
    if step.after.bare.key == "0":
        rights *= len(lefts)
    elif step.before.bare.key == "0":
        lefts *= len(rights)
    elif _squeezed(before) != _squeezed(after):
        return None
    possible, relation, count = samples.possible, step.relation, samples.plan.count
    if step.is_paired:
        contrast = relations.ratio if relation == "∝" else relations.change
        lefts, rights = ([contrast(x, count) for x in side] for side in (lefts, rights))
        possible, relation = _true_pairs(samples), "="
    found = [relations.truth(a, relation, b) for a, b in zip(lefts, rights, strict=True)]
    yes = np.all(np.broadcast_arrays(possible, *(each.yes for each in found)), axis=0)
    no = np.any(np.broadcast_arrays(*(possible & each.no for each in found)), axis=0)
    return Truth(yes, no)


def _squeezed(value: Quantity) -> list[int]:
    return [size for size in matrices.shape_of(value) if size != 1]


def _true_pairs(samples: Samples) -> np.ndarray:
    """Solving an equation may have moved a symbol that should be the same in both of a pair."""
    first, second = np.split(samples.possible, 2)
    kept = first & second
    for key, x in samples.values.items() if samples.givens.conditions else ():
        if not samples.is_varied(key):
            kept &= np.equal(*np.split(x.value, 2))
    return kept


def _is_defined(side: Evaluation) -> np.ndarray:
    entries: list[Value] = matrices.entries(side.value)
    finite = [(np.isfinite(x.value) & np.isfinite(x.error)).reshape(-1) for x in entries]
    return np.all(np.broadcast_arrays(*finite), axis=0) & ~np.asarray(side.context.undefined)


def _may_miss_a_peak(step: Step, before: Evaluation, after: Evaluation) -> np.ndarray:
    """Where scales differ a hundredfold, two sets of nodes can agree only by both missing it.

    An inequality keeps those samples, since they may be the only ones in which it fails.
    """
    has_a_peak = any({"peak", "quadrature"} <= side.context.features for side in (before, after))
    far = before.context.samples.far
    if step.is_paired:
        far = np.logical_or(*np.split(far, 2))
    return far & (has_a_peak and step.relation not in INEQUALITIES)


def _trusted(step: Step, failure: Failure) -> Failure:
    features = failure.before.context.features | failure.after.context.features
    if "loose" in features and not step.is_paired:
        raise Unchecked("This uses something that was defined only up to a constant.")
    if step.relation in INEQUALITIES and {"any density", "position"} <= features:
        raise Unchecked(
            "I cannot try an inequality that mixes an arbitrary density with a formula."
        )
    return failure
