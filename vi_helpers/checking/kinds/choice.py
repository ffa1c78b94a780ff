"""Multiple choice, and predictions."""

from collections.abc import Mapping
from dataclasses import dataclass

from vi_helpers.checking.kinds.exercise import Checked, Observation, Unusable
from vi_helpers.checking.verdict import CourseError, Verdict


@dataclass(frozen=True, eq=False, kw_only=True)
class Choice(Checked):
    """A letter. `options` explains each one; `answer=None` makes a prediction: any earns."""

    answer: str | None
    options: Mapping[str, str]

    def __post_init__(self) -> None:
        if not isinstance(self.options, Mapping):
            raise CourseError(f"{self.name}: `options` is a dictionary from letter to explanation.")
        if self.answer is not None and self.answer not in self.options:
            letters = ", ".join(self.options)
            raise CourseError(f"{self.name}: the answer {self.answer!r} is not one of {letters}.")

    def _observe(self, answer: object, seed: int) -> Observation:
        letter = answer.strip(" ().\n").lower() if isinstance(answer, str) else None
        if letter not in self.options:
            letters = ", ".join(f'`"{option}"`' for option in self.options)
            raise Unusable(f"Answer with one letter, in quotes: {letters}.")
        return {"text": letter}

    def _judge(self, seen: Observation, seed: int) -> Verdict:
        why = self.options[seen["text"]]
        if self.answer is None:
            return Verdict("correct", why, title="✓ Prediction made")
        if seen["text"] == self.answer:
            return Verdict("correct", why)
        return Verdict("wrong", why, known_mistake=True)
