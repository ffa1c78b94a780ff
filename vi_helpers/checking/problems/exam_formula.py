"""The answer to one part of a problem, which may come with working in front of it."""

from dataclasses import dataclass

from vi_helpers.checking.kinds.exercise import Observation
from vi_helpers.checking.kinds.formula import Formula
from vi_helpers.checking.parse.labels import Unlabelled
from vi_helpers.checking.verdict import Verdict

REMAINDER = "I cannot evaluate a remainder such as O(ρ³). Give only the terms that you keep."
POLYGAMMAS = ("digamma", "trigamma", "polygamma")
EULER = "If γ is Euler's constant, I cannot evaluate it. Leave ψ in your answer instead."


@dataclass(frozen=True, eq=False, kw_only=True)
class ExamFormula(Formula):
    def _observe_text(self, text: str, value: Unlabelled) -> Observation:
        seen = super()._observe_text(text, value)
        return seen | {"chain": text} if value.has_working else seen

    def _judge(self, seen: Observation, seed: int) -> Verdict:
        verdict = super()._judge(seen, seed)
        if verdict.status != "wrong":
            return verdict
        if "O" in seen["symbols"]:
            return Verdict("unchecked", REMAINDER)
        has_digamma = any(node.name in POLYGAMMAS for node in self.right.tree.walk())
        if has_digamma and "gamma" in seen["symbols"]:
            return Verdict("unchecked", EULER)
        return verdict
