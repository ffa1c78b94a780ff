"""What all kinds of exercise share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from vi_helpers.checking.verdict import Status, Verdict

# Plain data, fit for JSON, so that an answer can be observed in one process and judged in another.
Observation = dict[str, Any]

BLANK = "Replace the `...` with your answer, run that cell, then run this one again."


class Unusable(Exception):
    """An answer that cannot be compared with anything: blank, of the wrong type, or raising."""

    def __init__(
        self, message: str, status: Status = "wrong", raised: BaseException | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.raised = raised  # by the student's own code

    def observation(self) -> Observation:
        return {
            "unusable": self.status,
            "message": str(self),
            "undefined": undefined_name(self.raised),
            "obstructed": isinstance(self.raised, ImportError | OSError),
            "out_of_memory": isinstance(self.raised, MemoryError),
        }


def undefined_name(error: BaseException | None) -> str:
    """The name that Python could not find, if that is the error."""
    return (error.name or "") if type(error) is NameError else ""


@dataclass(frozen=True)
class Mistake:
    """A wrong answer that students give, and why it is wrong, without giving the right one."""

    answer: Any
    why: str

    def verdict(self) -> Verdict:
        return Verdict("wrong", self.why, known_mistake=True)


@dataclass(frozen=True, eq=False)
class Exercise:
    """`name` is the last part of the id. With no points, it is a worked example.

    An `optional` exercise is checked like any other, but is left out of the notebook's total.
    In a hint or an explanation, `#name` stands for the number of the exercise of that name.
    """

    name: str
    _: KW_ONLY
    hints: Sequence[str]
    points: float = 1
    optional: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Written(Exercise):
    """A few sentences of Markdown, which the instructor marks."""

    points: float = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Checked(Exercise, ABC):
    """An exercise that the checker marks. `remark` is shown with a right answer."""

    remark: str = ""

    def observe(self, answer: object, seed: int = 0) -> Observation:
        """Turn an answer into plain data. The seed picks the points or inputs."""
        try:
            if answer is ... or answer is None:
                raise Unusable(BLANK, "blank")
            return self._observe(answer, seed)
        except Unusable as problem:
            return problem.observation()

    def judge(self, seen: Observation, seed: int = 0) -> Verdict:
        """Turn what `observe` saw, with the same seed, into a verdict."""
        if "unusable" in seen:
            # Looked up, so that no observation can declare itself correct.
            statuses: dict[str, Status] = {
                "blank": "blank",
                "error": "error",
                "unchecked": "unchecked",
            }
            return Verdict(statuses.get(seen["unusable"], "wrong"), str(seen["message"]))
        verdict = self._judge(seen, seed)
        latex = verdict.latex or str(seen.get("latex", ""))
        points = self.points if verdict.status == "correct" else verdict.points
        return replace(verdict, text=str(seen.get("text", "")), latex=latex, points=points)

    @abstractmethod
    def _observe(self, answer: Any, seed: int) -> Observation: ...

    @abstractmethod
    def _judge(self, seen: Observation, seed: int) -> Verdict: ...
