"""Testing one step: are its two sides related as it says, in every world that the givens allow?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from vi_helpers.checking.compare import relations
from vi_helpers.checking.compare.relations import Truth
from vi_helpers.checking.evaluate.expressions import Evaluation, evaluate
from vi_helpers.checking.evaluate.samples import SIZES, Plan, Worlds
from vi_helpers.checking.evaluate.scope import Budget, Quantity
from vi_helpers.checking.evaluate.solving import impose_conditions
from vi_helpers.checking.evaluate.values import Value
from vi_helpers.checking.parse import matrices
from vi_helpers.checking.parse.tree import Node, Unchecked
from vi_helpers.checking.resolve.givens import Givens, with_parameters_of

WORLDS, WORLDS_WITH_QUADRATURE, WORLDS_FOR_AN_INEQUALITY = 64, 32, 256
FEW_WORLDS, ENOUGH_WORLDS = 8, 5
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
    """How a step fails, with the batch of worlds that shows it and which of them do."""

    kind: Literal["value", "shape", "undefined"]
    before: Evaluation
    after: Evaluation
    where: np.ndarray


@dataclass(eq=False)
class Setting:
    """The givens, and worlds that suit the `trees` that will be evaluated in them."""

    givens: Givens
    trees: Sequence[Node]
    budget: Budget
    varied: frozenset[str] = frozenset()
    has_inequality: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        self._evaluations: dict[tuple[Node, Worlds], Evaluation] = {}

    @cached_property
    def _unsolved(self) -> list[Worlds]:
        nodes = [node for tree in (*self.trees, *self.givens.trees()) for node in tree.walk(True)]
        givens = _with_what_the_text_implies(self.givens, nodes)
        n_batches = len(SIZES) if givens.ranges else 1
        plan = Plan(
            self._count(nodes, n_batches), _scales(nodes), self.varied, _sizes(givens), self.seed
        )
        return [Worlds(givens, plan, batch) for batch in range(n_batches)]

    @cached_property
    def batches(self) -> list[Worlds]:
        """One for each size of the data, if there are any."""
        for worlds in self._unsolved:
            impose_conditions(worlds, self.budget)
        return self._unsolved

    def a_few_worlds(self) -> Worlds:
        """For a quick first look. Data have three values there, since with two, n − 1 is 1."""
        model = self._unsolved[:2][-1]
        plan = replace(model.plan, count=FEW_WORLDS * (2 if self.varied else 1))
        worlds = Worlds(model.givens, plan, model.batch)
        impose_conditions(worlds, self.budget)
        return worlds

    def _count(self, nodes: list[Node], n_batches: int) -> int:
        is_slow = self.givens.factors or any(node.kind == "integral" for node in nodes)
        count = WORLDS_WITH_QUADRATURE if is_slow else WORLDS
        rejects = [each for each in self.givens.conditions if each.relation != "="]
        if self.has_inequality or any(
            each.left.symbols() and each.right.symbols() for each in rejects
        ):
            count = WORLDS_FOR_AN_INEQUALITY
        return max(count * (2 if self.varied else 1) // n_batches, 16)

    @property
    def has_worlds(self) -> bool:
        return sum(worlds.possible.sum() for worlds in self.batches) >= ENOUGH_WORLDS

    def evaluate(self, node: Node, worlds: Worlds) -> Evaluation:
        if (node, worlds) not in self._evaluations:
            self._evaluations[node, worlds] = evaluate(node, worlds, self.budget)
        return self._evaluations[node, worlds]

    def failure_of(self, step: Step) -> Failure | None:
        """None if the step holds. Raises `Unchecked` if too few worlds can tell."""
        if not self.has_worlds:
            raise Unchecked("I found no values for which all that is assumed holds.")
        confirmed, undefined, problem = 0, None, None
        for worlds in self.batches:
            try:
                before, after = (
                    self.evaluate(step.before, worlds),
                    self.evaluate(step.after, worlds),
                )
            except Unchecked as met:  # more data may cost too much, where less did not
                problem = problem or met
                continue
            found = truth_of(step, before.value, after.value, worlds)
            if found is None:
                return Failure("shape", before, after, worlds.possible)
            refuting = found.no & ~_may_miss_a_peak(step, before, after)
            if refuting.any():
                return _trusted(step, Failure("value", before, after, refuting))
            confirmed += found.yes.sum()
            where = worlds.possible & after.run.undefined & _is_defined(before)
            if where.any() and not step.is_paired:
                undefined = undefined or Failure("undefined", before, after, where)
        if undefined or confirmed >= ENOUGH_WORLDS:
            return undefined
        if problem:
            raise problem
        if step.relation in ("<", ">") and not self.failure_of(replace(step, relation="=")):
            return Failure("value", before, after, worlds.possible)
        raise Unchecked("I could not compute this step precisely: it may be infinite or undefined.")


def truth_of(step: Step, before: Quantity, after: Quantity, worlds: Worlds) -> Truth | None:
    """For every entry at once, or None if the shapes differ. A plain 0 has any shape."""
    lefts, rights = matrices.entries(before), matrices.entries(after)
    if step.after.bare.key == "0":
        rights *= len(lefts)
    elif step.before.bare.key == "0":
        lefts *= len(rights)
    elif _squeezed(before) != _squeezed(after):
        return None
    possible, relation, count = worlds.possible, step.relation, worlds.plan.count
    if step.is_paired:
        contrast = relations.ratio if relation == "∝" else relations.change
        lefts, rights = ([contrast(x, count) for x in side] for side in (lefts, rights))
        possible, relation = _true_pairs(worlds), "="
    found = [relations.truth(a, relation, b) for a, b in zip(lefts, rights, strict=True)]
    yes = np.all(np.broadcast_arrays(possible, *(each.yes for each in found)), axis=0)
    no = np.any(np.broadcast_arrays(*(possible & each.no for each in found)), axis=0)
    return Truth(yes, no)


def _squeezed(value: Quantity) -> list[int]:
    return [size for size in matrices.shape_of(value) if size != 1]


def _true_pairs(worlds: Worlds) -> np.ndarray:
    """Solving an equation may have moved a symbol that should be the same in both of a pair."""
    first, second = np.split(worlds.possible, 2)
    kept = first & second
    for key, x in worlds.values.items() if worlds.givens.conditions else ():
        if not worlds.is_varied(key):
            kept &= np.equal(*np.split(x.value, 2))
    return kept


def _is_defined(side: Evaluation) -> np.ndarray:
    entries: list[Value] = matrices.entries(side.value)
    finite = [(np.isfinite(x.value) & np.isfinite(x.error)).reshape(-1) for x in entries]
    return np.all(np.broadcast_arrays(*finite), axis=0) & ~np.asarray(side.run.undefined)


def _may_miss_a_peak(step: Step, before: Evaluation, after: Evaluation) -> np.ndarray:
    """Where scales differ a hundredfold, two sets of nodes can agree only by both missing it.

    An inequality keeps those worlds, since they may be the only ones in which it fails.
    """
    has_a_peak = any({"peak", "quadrature"} <= side.run.features for side in (before, after))
    far = before.run.worlds.far
    if step.is_paired:
        far = np.logical_or(*np.split(far, 2))
    return far & (has_a_peak and step.relation not in INEQUALITIES)


def _trusted(step: Step, failure: Failure) -> Failure:
    features = failure.before.run.features | failure.after.run.features
    if "loose" in features and not step.is_paired:
        raise Unchecked("This uses something that was defined only up to a constant.")
    if step.relation in INEQUALITIES and {"any density", "position"} <= features:
        raise Unchecked(
            "I cannot try an inequality that mixes an arbitrary density with a formula."
        )
    return failure


def _with_what_the_text_implies(givens: Givens, nodes: list[Node]) -> Givens:
    """A sum's limits are its index's range, and a density's variance is positive."""
    for node in nodes:
        if node.kind == "series" and node.marks[1].written and node.marks[2].bare.name != "infty":
            givens = givens.plus(ranges=[(node.marks[0].key, *node.marks[1:3])])
        elif node.kind in ("law", "density"):
            givens = with_parameters_of(givens, node)
    return givens


def _sizes(givens: Givens) -> tuple[str, ...]:
    limits = [limit for _, *limits in givens.ranges for limit in limits]
    names = {symbol.key for limit in limits for symbol in limit.symbols()}
    return tuple(sorted(names - {index for index, *_ in givens.ranges}))


def _scales(nodes: list[Node]) -> tuple[float, ...]:
    numbers = {float(node.name) for node in nodes if node.kind == "number"}
    return tuple(sorted(each for each in numbers if each > 4 or 0 < each < 0.25))
