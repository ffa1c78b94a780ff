"""Exercises whose answer is a function, run on inputs that the student did not choose."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from vi_helpers.checking.calling import Numbers, brief, call, quietly, watching_for
from vi_helpers.checking.diagnose import describe_shape, diagnose
from vi_helpers.checking.exercise import Checked, Mistake, Observation, Unusable
from vi_helpers.checking.verdict import CourseError, Verdict

SOMETIMES_NOTHING = "It sometimes returns nothing. Does every branch end in `return`?"

Case = tuple[Any, ...]
Output = dict[str, Any]  # from one case: its "shape" and its flat "values"


@dataclass(frozen=True, eq=False, kw_only=True)
class Function(Checked):
    """`inputs` draws tuples of arguments, simplest first, to pass by position.

    The answer returns a number, an array, or a tuple of them. `rebuilds` lists the library's
    functions that do the same job, which an answer may not call.
    """

    answer: Callable[..., Any]
    inputs: Callable[[np.random.Generator], Iterable[Case]]
    mistakes: Sequence[Mistake] = ()
    rebuilds: Sequence[Callable[..., Any]] = ()

    def _cases(self, seed: int) -> list[Case]:
        cases = list(self.inputs(np.random.default_rng(seed)))
        try:
            for case in cases:
                inspect.signature(self.answer).bind_partial(*case)
        except TypeError:
            why = "must give a list of tuples, each with the arguments of one call"
            raise CourseError(f"In the mark scheme, the `inputs` of {self.name} {why}.") from None
        return cases

    def _call(self, function: Any, case: Case, rng: np.random.Generator) -> Numbers:
        return call(function, case)

    def _run(self, function: Any, case: Case, rng: np.random.Generator) -> Output:
        values, shape = self._call(function, case, rng)
        return {"shape": shape, "values": values.tolist()}

    def _agree(self, got: Output, want: Output) -> bool:
        return got["shape"] == want["shape"] and bool(
            np.allclose(got["values"], want["values"], rtol=1e-7, atol=1e-10, equal_nan=True)
        )

    def _observe(self, answer: Any, seed: int) -> Observation:
        if not callable(answer):
            raise Unusable(
                f"This is a `{type(answer).__name__}`, and a function was asked for. "
                f"Pass the function itself, `{self.name}`, with no brackets after its name."
            )
        rng, outputs = np.random.default_rng([seed, 1]), []
        for case in self._cases(seed):
            try:
                with quietly(), watching_for(self.rebuilds) as borrowed:
                    outputs.append(self._run(answer, case, rng))
            except Unusable as problem:
                if problem.status == "blank" and self._never_returns(answer, seed):
                    raise
                why = SOMETIMES_NOTHING if problem.status == "blank" else problem
                status: Any = "wrong" if problem.status == "blank" else problem.status
                message = f"{why}\nThe call was {self._as_call(case)}."
                raise Unusable(message, status, problem.raised) from None
            if borrowed:
                return {"borrowed": min(borrowed)}
        return {"outputs": outputs}

    def _never_returns(self, answer: Any, seed: int) -> bool:
        """Whether it is unwritten, and not just short of a `return` on one branch."""
        rng = np.random.default_rng(seed)
        for case in self._cases(seed) * 10:
            with quietly(), suppress(Unusable):
                self._call(answer, case, rng)
                return False
        return True

    def _judge(self, seen: Observation, seed: int) -> Verdict:
        if "borrowed" in seen:
            why = f"This calls `{seen['borrowed']}` from vi_helpers, which does the job for you."
            return Verdict("wrong", f"{why} Write the steps yourself.")
        got, want = seen["outputs"], _outputs(self, self.answer, seed)
        agreed = [self._agree(*pair) for pair in zip(got, want, strict=True)]
        if all(agreed):
            return Verdict("correct", self.remark)
        for mistake in self.mistakes:
            if all(map(self._agree, got, _outputs(self, mistake.answer, seed))):
                return mistake.verdict()
        first = agreed.index(False)
        the_call = self._as_call(self._cases(seed)[first])
        if got[first]["shape"] != want[first]["shape"]:
            gave, wanted = (_describe(outputs[first]["shape"]) for outputs in (got, want))
            return Verdict("wrong", f"{the_call} returns {gave}; it should return {wanted}.")
        return Verdict("wrong", self._explain(got, want, first, the_call))

    def _explain(self, got: list[Output], want: Sequence[Output], first: int, the_call: str) -> str:
        gave, wanted = ([v for output in each for v in output["values"]] for each in (got, want))
        pattern = diagnose(gave, wanted) if len(gave) == len(wanted) else ""
        if not np.isfinite(got[first]["values"]).all():
            pattern = "Look for an overflow, a division by zero, or the log of zero or less."
        result = brief(np.squeeze(got[first]["values"]))
        why = f"The simplest call that fails is {the_call}, where it gives {result}."
        return f"{why} {pattern}".strip()

    def _as_call(self, case: Case) -> str:
        names = inspect.signature(self.answer).parameters
        arguments = (f"{name}={brief(value)}" for name, value in zip(names, case, strict=False))
        return f"`{self.name}({', '.join(arguments)})`"


@lru_cache(maxsize=256)
def _outputs(exercise: Function, function: Callable[..., Any], seed: int) -> list[Output]:
    """What the mark scheme's answer, or one of its mistakes, gives on each case."""
    rng = np.random.default_rng([seed, 2])
    with quietly():
        return [exercise._run(function, case, rng) for case in exercise._cases(seed)]


def _describe(shape: list[Any]) -> str:
    if any(isinstance(part, list) for part in shape):
        parts = (_describe(part) if isinstance(part, list) else f"{part} times" for part in shape)
        return f"({', '.join(parts)})"
    return describe_shape(shape)
