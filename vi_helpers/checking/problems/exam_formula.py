"""The answer to one part of a problem, which may come with a label or working in front of it."""

import math
from dataclasses import dataclass

from vi_helpers.checking.kinds.exercise import Observation
from vi_helpers.checking.kinds.formula import Formula
from vi_helpers.checking.parse.labels import unlabelled
from vi_helpers.checking.verdict import Verdict

OTHER_LABEL = (
    "I cannot tell whether you are giving what the question asks for. If so, it is not right. "
    "The value alone, with no name in front, would leave no doubt."
)
REMAINDER = "I cannot evaluate a remainder such as O(ρ³). Give only the terms that you keep."
POLYGAMMAS = ("digamma", "trigamma", "polygamma")
EULER = "If γ is Euler's constant, I cannot evaluate it. Leave ψ in your answer instead."


@dataclass(frozen=True, eq=False, kw_only=True)
class ExamFormula(Formula):
    question: str

    def _observe(self, answer: object, seed: int) -> Observation:
        if not isinstance(answer, str):
            return super()._observe(answer, seed)
        sizes = [size for size in self.right.shape if isinstance(size, int)]
        size = (
            math.prod(sizes) if len(sizes) == len(self.right.shape) else 1
        )  # of what can be listed
        value = unlabelled(answer, self.question, size, self.vocabulary)
        seen = super()._observe(value.text, seed) | {"as_asked": value.as_asked}
        return seen | {"chain": answer} if value.has_working else seen

    def _judge(self, seen: Observation, seed: int) -> Verdict:
        verdict = super()._judge(seen, seed)
        if verdict.status != "wrong":
            return verdict
        if not seen.get("as_asked", True):
            return Verdict("unchecked", OTHER_LABEL)
        if "O" in seen["symbols"]:
            return Verdict("unchecked", REMAINDER)
        has_digamma = any(node.name in POLYGAMMAS for node in self.right.tree.walk())
        if has_digamma and "gamma" in seen["symbols"]:
            return Verdict("unchecked", EULER)
        return verdict
