"""Exercises whose answer is a random function, judged by its statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vi_helpers.checking.calling import Numbers, brief, call
from vi_helpers.checking.exercise import Unusable
from vi_helpers.checking.function import Case, Function, Output

MOST_STANDARD_ERRORS = 5
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class RandomFunction(Function):
    """A function whose last argument is `rng`, which `inputs` leaves out.

    It is called `calls` times on each case, so keep the draws in a call few. Its mean must match
    the answer's, and its spread be at most `spread` times as wide. Any order of draws passes.
    """

    calls: int = 1000
    spread: float = 2.0

    def _call(self, function: object, case: Case, rng: np.random.Generator) -> Numbers:
        return call(function, case, rng)

    def _run(self, function: object, case: Case, rng: np.random.Generator) -> Output:
        calls = (self._call(function, case, rng) for _ in range(self.calls))
        results, shapes = zip(*calls, strict=True)
        if any(shape != shapes[0] for shape in shapes):
            raise Unusable("What it returns changes shape from one call to the next.")
        mean, sd = np.mean(results, axis=0), np.std(results, axis=0, ddof=1)
        return {"shape": shapes[0], "values": mean.tolist(), "sd": sd.tolist()}

    def standard_errors(self, got: Output, want: Output) -> float:
        """How far apart two means are, at worst, in standard errors of their difference."""
        with np.errstate(all="ignore"):
            error = np.hypot(got["sd"], want["sd"]) / np.sqrt(self.calls) + _rounding(want)
            return float(np.max(np.abs(np.subtract(got["values"], want["values"])) / error))

    def _too_wide(self, got: Output, want: Output) -> bool:
        return bool(np.any(got["sd"] > self.spread * np.array(want["sd"]) + _rounding(want)))

    def _agree(self, got: Output, want: Output) -> bool:
        return (
            got["shape"] == want["shape"]
            and self.standard_errors(got, want) <= MOST_STANDARD_ERRORS
            and not self._too_wide(got, want)
            and _varies(got) == _varies(want)
        )

    def _explain(self, got: list[Output], want: Sequence[Output], first: int, the_call: str) -> str:
        gave, wanted = got[first], want[first]
        if not np.isfinite(gave["values"]).all():
            return f"{the_call} sometimes gives NaN or infinity."
        if not _varies(gave):
            return f"{the_call} gives the same result every time. Do draws from `rng` reach it?"
        if self.standard_errors(gave, wanted) > MOST_STANDARD_ERRORS:
            mean = brief(np.squeeze(gave["values"]))
            return f"Over {self.calls} calls, {the_call} averages {mean}: off by more than chance."
        return f"{the_call} varies much more from call to call than it should. Is every draw used?"


def _rounding(output: Output) -> np.ndarray:
    return ROUNDING * (1 + np.abs(output["values"]))


def _varies(output: Output) -> bool:
    return bool(np.any(output["sd"] > _rounding(output)))
