"""Exercises whose answer is a random function, judged by its statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vi_helpers.checking.explain.calls import digits_to_tell_apart, name_place, show_result
from vi_helpers.checking.kinds.calling import Result, call, first_warning
from vi_helpers.checking.kinds.exercise import Unusable
from vi_helpers.checking.kinds.function import Case, Function, Output, comparable, finite

MOST_STANDARD_ERRORS = 5
MOST_FOR_A_LIKENESS = 3.5  # standard errors, in the mean and in the sd
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class RandomFunction(Function):
    """A function whose last argument is `rng`, which `inputs` leaves out.

    It is called `calls` times on each case, so keep the draws in a call few. Its mean must match
    the answer's, and its spread be at most `spread` times as wide. Any order of draws passes.
    """

    calls: int = 1000
    spread: float = 2.0

    def _call(self, function: object, case: Case, rng: np.random.Generator) -> Result:
        return call(function, case, rng)

    def _run(self, function: object, case: Case, rng: np.random.Generator) -> Output:
        def run() -> list[Result]:
            return [self._call(function, case, rng) for _ in range(self.calls)]

        state = rng.bit_generator.state
        results = run()
        if any(result.shape != results[0].shape for result in results):
            raise Unusable("What it returns changes shape from one call to the next.")
        values = np.array([result.values for result in results])
        mean, sd = values.mean(axis=0), values.std(axis=0, ddof=1)
        squares = (values - mean) ** 2
        return self._output(results[0], case) | {
            "values": mean.tolist(),
            "sd": sd.tolist(),
            "variance_error": (squares.std(axis=0) / np.sqrt(self.calls)).tolist(),
            "drew": rng.bit_generator.state != state,
            "warning": {} if np.isfinite(mean).all() else first_warning(run, function),
        }

    def _gaps(self, got: Output, want: Output) -> np.ndarray:
        """How far apart the means of each entry are, in standard errors of their difference."""
        with np.errstate(all="ignore"):
            error = np.hypot(got["sd"], want["sd"]) / np.sqrt(self.calls) + _rounding(want)
            return np.abs(np.subtract(got["values"], want["values"])) / error

    def standard_errors(self, got: Output, want: Output) -> float:
        """How far apart two means are, at worst, in standard errors of their difference."""
        return float(self._gaps(got, want).max())

    def _too_wide(self, got: Output, want: Output) -> np.ndarray:
        return got["sd"] > self.spread * np.array(want["sd"]) + _rounding(want)

    def _agree(self, got: Output, want: Output) -> bool:
        return (
            comparable(got, want)
            and self.standard_errors(got, want) <= MOST_STANDARD_ERRORS
            and not self._too_wide(got, want).any()
            and _varies(got) == _varies(want)
        )

    def _matches(self, got: Output, mistaken: Output) -> bool:
        """Given the same random numbers, the two gave the same results."""
        return comparable(got, mistaken) and all(
            np.allclose(got[key], mistaken[key], rtol=1e-7, atol=1e-10) for key in ("values", "sd")
        )

    def _resembles(self, got: Output, mistaken: Output) -> bool:
        """The means and the spreads are alike, as they would be with the draws in another order."""
        if not finite(mistaken):
            return super()._resembles(got, mistaken)
        if not comparable(got, mistaken):
            return False
        with np.errstate(all="ignore"):
            gap = np.abs(np.square(got["sd"]) - np.square(mistaken["sd"]))
        error = np.sqrt(2) * np.array(mistaken["variance_error"]) + _rounding(mistaken)
        return self.standard_errors(got, mistaken) <= MOST_FOR_A_LIKENESS and bool(
            np.all(gap <= MOST_FOR_A_LIKENESS * error)
        )

    def _compare(self, got: Output, want: Output) -> str:
        if not comparable(got, want):
            return ""
        if not finite(got):
            entry = int(np.isfinite(got["values"]).argmin())
            return f"It gives NaN or infinity on some calls, or on all.{_look_at(entry, want)}"
        if not _varies(got) and _varies(want):
            unused = "" if got["drew"] else " It never draws from the `rng` that it is given."
            return (
                f"It gives the same result every time, `{_show(got, 'values')}`.{unused}\n"
                f"It should average about `{_show(want, 'values')}`, "
                f"with an sd of about `{_show(want, 'sd')}`."
            )
        if self.standard_errors(got, want) > MOST_STANDARD_ERRORS:
            entry = int(self._gaps(got, want).argmax())
            gave, wanted = _show_both(got, want, "values", entry)
            return (
                f"Over {self.calls} calls it averages `{gave}`.\nIt should average about "
                f"`{wanted}`, and the gap is more than chance.{_look_at(entry, want)}"
            )
        entry = int(self._too_wide(got, want).argmax())
        gave, wanted = _show_both(got, want, "sd", entry)
        return (
            f"It varies too much from call to call: over {self.calls} calls its sd is `{gave}`.\n"
            f"It should be about `{wanted}`.{_look_at(entry, want)}"
        )

    def _pattern(self, got: Sequence[Output], want: Sequence[Output]) -> str:
        """Averages are too noisy to show one."""
        return ""


def _show(output: Output, key: str, around: int = 0, digits: int = 3) -> str:
    return show_result(output[key], output["layout"], around, digits)


def _show_both(got: Output, want: Output, key: str, entry: int) -> tuple[str, str]:
    digits = digits_to_tell_apart(got[key][entry], want[key][entry], fewest=3)
    return _show(got, key, entry, digits), _show(want, key, entry, digits)


def _look_at(entry: int, want: Output) -> str:
    place = name_place(entry, want["layout"])
    return place and f" Look at {place} (counting from 1)."


def _rounding(output: Output) -> np.ndarray:
    return ROUNDING * (1 + np.abs(output["values"]))


def _varies(output: Output) -> bool:
    return bool(np.any(output["sd"] > _rounding(output)))
