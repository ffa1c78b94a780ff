"""Exercises whose answer is a function, run on inputs that the student did not choose."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from vi_helpers.checking.explain.calls import (
    describe_layout,
    digits_to_tell_apart,
    name_place,
    show_argument,
    show_result,
)
from vi_helpers.checking.explain.patterns import diagnose_results
from vi_helpers.checking.kinds.calling import (
    Result,
    call,
    first_warning,
    quietly,
    same_numbers,
    watching_for,
)
from vi_helpers.checking.kinds.exercise import Checked, Mistake, Observation, Unusable
from vi_helpers.checking.verdict import CourseError, Verdict

SOMETIMES_NOTHING = "It sometimes returns nothing. Does every branch end in `return`?"
UNSURE = "I can't be sure of the cause, but it behaves like this mistake:"
STUDENTS_DRAWS, OUR_DRAWS = 1, 2  # two streams of random numbers

Case = tuple[Any, ...]
# From one case: the flat "values" with their "shape" and "layout", the arguments that it "changed",
# and NumPy's "warning" if some value is not finite.
Output = dict[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Function(Checked):
    """`inputs` draws tuples of arguments, simplest first, to pass by position.

    The answer returns a number, an array, or a tuple of them. `rebuilds` lists the library's
    functions that do the same job, which an answer may not call. `keeps` names the arguments that
    it may not change in place, and says what each is, as in `{"C0": "its prior"}`.

    `extra_check` is for what the numbers cannot show. It is given the student's function, and
    returns what is wrong with it, or "". That is told once the numbers are right.
    """

    answer: Callable[..., Any]
    inputs: Callable[[np.random.Generator], Iterable[Case]]
    mistakes: Sequence[Mistake] = ()
    rebuilds: Sequence[Callable[..., Any]] = ()
    keeps: Mapping[str, str] = field(default_factory=dict)
    extra_check: Callable[[Any], str] | None = None

    def _cases(self, seed: int) -> list[Case]:
        cases = list(self.inputs(np.random.default_rng(seed)))
        try:
            for case in cases:
                inspect.signature(self.answer).bind_partial(*case)
        except TypeError:
            why = "must give a list of tuples, each with the arguments of one call"
            raise CourseError(f"In the mark scheme, the `inputs` of {self.name} {why}.") from None
        if self.keeps and not all(map(self._can_keep, cases)):
            why = 'must be like {"x": "its data"}, and name arguments that hold numbers'
            raise CourseError(f"In the mark scheme, the `keeps` of {self.name} {why}.")
        return cases

    def _can_keep(self, case: Case) -> bool:
        given = self._named(case)
        return isinstance(self.keeps, Mapping) and all(
            name in given and same_numbers(given[name], given[name]) for name in self.keeps
        )

    def _named(self, arguments: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(inspect.signature(self.answer).parameters, arguments, strict=False))

    def _call(self, function: Any, case: Case, rng: np.random.Generator) -> Result:
        return call(function, case)

    def _run(self, function: Any, case: Case, rng: np.random.Generator) -> Output:
        result = self._call(function, case, rng)
        output = self._output(result, case)
        if not finite(output):
            output["warning"] = first_warning(lambda: self._call(function, case, rng), function)
        return output

    def _output(self, result: Result, case: Case) -> Output:
        before, after = self._named(case), self._named(result.arguments)
        return {
            "values": result.values.tolist(),
            "shape": result.shape,
            "layout": result.layout,
            "changed": [name for name in self.keeps if not same_numbers(before[name], after[name])],
        }

    def _observe(self, answer: Any, seed: int) -> Observation:
        if not callable(answer):
            raise Unusable(
                f"This is a `{type(answer).__name__}`, and a function was asked for. "
                f"Pass the function itself, `{self.name}`, with no brackets after its name."
            )
        rng, outputs = np.random.default_rng([seed, STUDENTS_DRAWS]), []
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
        with quietly():
            objection = self.extra_check(answer) if self.extra_check else ""
        return {"outputs": outputs, "objection": objection}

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
        changes = self._changes(got)
        if all(agreed):
            return self._with_right_numbers(changes, str(seen["objection"]))
        if mistake := self._known_mistake(got, seed):
            return mistake.verdict()
        first = agreed.index(False)
        gave, wanted = got[first], want[first]
        lines = [
            f"The simplest call that fails is {self._as_call(self._cases(seed)[first])}.",
            _shapes(gave, wanted),
            self._compare(gave, wanted),
            _warning(gave),
            self._pattern(got, want) or self._guess(got, seed),
            changes,
        ]
        return Verdict("wrong", "\n".join(filter(None, lines)))

    def _with_right_numbers(self, changes: str, objection: str) -> Verdict:
        if changes:
            return Verdict("wrong", changes)
        if objection:
            return Verdict("wrong", objection, known_mistake=True)
        return Verdict("correct", self.remark)

    def _agree(self, got: Output, want: Output) -> bool:
        return _same(got, want)

    def _changes(self, got: Sequence[Output]) -> str:
        changed = [name for name in self.keeps if any(name in each["changed"] for each in got)]
        if not changed:
            return ""
        what = " and ".join(f"{self.keeps[name]}, `{name}`," for name in changed)
        return (
            f"This changes {what} which the caller still needs. `a += b` and `a[i] = b` alter an "
            "array in place, under all of its names. `a = a + b` and `a.copy()` make a new one."
        )

    def _known_mistake(self, got: Sequence[Output], seed: int) -> Mistake | None:
        """The first that the answer matches on every input. A NaN or infinity matches nothing."""
        if not all(map(finite, got)):
            return None
        return next(iter(self._mistakes_where(self._matches, got, seed)), None)

    def _guess(self, got: Sequence[Output], seed: int) -> str:
        """The one mistake that the answer resembles on every input, offered as a guess, or ""."""
        if not any(map(finite, got)):
            return ""
        whys = {mistake.why for mistake in self._mistakes_where(self._resembles, got, seed)}
        return f"{UNSURE} {whys.pop()}" if len(whys) == 1 else ""

    def _mistakes_where(
        self, alike: Callable[[Output, Output], bool], got: Sequence[Output], seed: int
    ) -> list[Mistake]:
        return [
            mistake
            for mistake in self.mistakes
            if all(map(alike, got, _outputs(self, mistake.answer, seed, STUDENTS_DRAWS)))
        ]

    def _matches(self, got: Output, mistaken: Output) -> bool:
        return self._agree(got, mistaken)

    def _resembles(self, got: Output, mistaken: Output) -> bool:
        """The same numbers, and any NaNs in the same places after the same warning from NumPy."""
        if finite(mistaken):
            return self._matches(got, mistaken)
        theirs, ours = (each.get("warning", {}).get("what") for each in (got, mistaken))
        return bool(ours) and theirs == ours and _same(got, mistaken)

    def _compare(self, got: Output, want: Output) -> str:
        """What came out of one call and what should have, with the first wrong entry."""
        if not comparable(got, want):
            return _side_by_side(got, want)
        wrong = np.flatnonzero(~_close(got["values"], want["values"]))
        entry = int(wrong[0]) if wrong.size else 0
        gave, wanted = got["values"][entry], want["values"][entry]
        digits = digits_to_tell_apart(gave, wanted)
        lines = [_side_by_side(got, want, entry, digits)]
        if wrong.size and len(want["values"]) > 1:
            place = name_place(entry, want["layout"])
            several = f"{wrong.size} of the {len(want['values'])} numbers are wrong. Start with"
            which = f"{several} {place}" if wrong.size > 1 else f"Only {place} is wrong"
            values = f"it is {gave:.{digits}g}, and should be {wanted:.{digits}g}"
            lines.append(f"{which} (counting from 1): {values}.")
        return "\n".join(lines)

    def _pattern(self, got: Sequence[Output], want: Sequence[Output]) -> str:
        """What the results on all the inputs have in common, or ""."""
        if not all(map(comparable, got, want)):
            return ""
        gave, wanted = (np.concatenate([each["values"] for each in side]) for side in (got, want))
        return diagnose_results(gave, wanted)

    def _as_call(self, case: Case) -> str:
        arguments = (f"{name}={show_argument(value)}" for name, value in self._named(case).items())
        return f"`{self.name}({', '.join(arguments)})`"


@lru_cache(maxsize=256)
def _outputs(
    exercise: Function, function: Callable[..., Any], seed: int, stream: int = OUR_DRAWS
) -> list[Output]:
    """What the mark scheme's answer, or one of its mistakes, gives on each case."""
    rng = np.random.default_rng([seed, stream])
    with quietly():
        return [exercise._run(function, case, rng) for case in exercise._cases(seed)]


def comparable(got: Output, want: Output) -> bool:
    return got["shape"] == want["shape"] and np.shape(got["values"]) == np.shape(want["values"])


def finite(output: Output) -> bool:
    return bool(np.isfinite(output["values"]).all())


def _same(got: Output, want: Output) -> bool:
    return comparable(got, want) and bool(_close(got["values"], want["values"]).all())


def _close(got: Sequence[float], want: Sequence[float]) -> np.ndarray:
    return np.isclose(got, want, rtol=1e-7, atol=1e-10, equal_nan=True)


def _side_by_side(got: Output, want: Output, around: int = 0, digits: int = 6) -> str:
    gave, wanted = (show_result(it["values"], it["layout"], around, digits) for it in (got, want))
    return f"It gives `{gave}`.\nIt should give `{wanted}`."


def _shapes(got: Output, want: Output) -> str:
    if got["shape"] == want["shape"]:
        return ""
    gave, wanted = (describe_layout(each["layout"]) for each in (got, want))
    return f"It returns {gave}; it should return {wanted}."


def _warning(got: Output) -> str:
    if finite(got):
        return ""
    advice = "Look for an overflow, a division by zero, or the log or root of a negative number."
    if not (warning := got.get("warning")):
        return advice
    return f"{advice}\nNumPy's first warning was `{warning['what']}`. {warning['where']}".strip()
