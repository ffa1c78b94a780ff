"""An exam question in several parts, as a family's function returns it."""

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, lru_cache
from string import ascii_lowercase
from typing import Any

import sympy as sp

from vi_helpers.checking.equivalence import FEW, Points
from vi_helpers.checking.kinds.exam_formula import ExamFormula
from vi_helpers.checking.kinds.exercise import Mistake
from vi_helpers.checking.kinds.formula import Formula
from vi_helpers.checking.parse.answers import Typesetter, read
from vi_helpers.checking.verdict import CourseError

GAP = re.compile(r"<<(\()?(\w+)\)?>>")


@dataclass(frozen=True, eq=False)
class Part:
    """`question` and `solution` are Markdown. The rest is as for a `Formula`."""

    question: str
    _: KW_ONLY
    answer: Any
    solution: str
    hints: Sequence[str]
    mistakes: Sequence[Mistake] = ()
    points: int = 2
    up_to_constant_in: Sequence[sp.Symbol] = ()
    inequality: sp.Rel | None = None

    @cached_property
    def formula(self) -> Formula:
        return ExamFormula(
            "part",
            question=self.question,
            answer=self.answer,
            mistakes=self._telling_mistakes(),
            hints=self.hints,
            points=self.points,
            up_to_constant_in=self.up_to_constant_in,
            inequality=self.inequality,
        )

    def _telling_mistakes(self) -> list[Mistake]:
        """With some numbers a slip does no harm, or two slips give the same result."""
        formulas = [read(self.answer), *(read(mistake.answer) for mistake in self.mistakes)]
        points = Points.among(formulas, self.up_to_constant_in, seed=0)
        tables = [points.table(formula, FEW) for formula in formulas]

        def are_equal(i: int, j: int) -> bool:
            is_alike = formulas[i].shape == formulas[j].shape
            return is_alike and bool(points.equal(tables[i], tables[j]))

        causes: dict[int, list[str]] = {}  # by the first formula with that value
        for j, mistake in enumerate(self.mistakes, start=1):
            first = next((i for i in range(j) if are_equal(i, j)), j)
            causes.setdefault(first, []).append(mistake.why)
        return [
            Mistake(self.mistakes[j - 1].answer, _any_of(why)) for j, why in causes.items() if j
        ]


def _any_of(causes: list[str]) -> str:
    causes = list(dict.fromkeys(causes))
    if len(causes) == 1:
        return causes[0]
    return "\n• ".join(["More than one slip gives this result. It may be any of these:", *causes])


@dataclass(frozen=True, eq=False)
class Problem:
    """In its Markdown, `<<name>>` stands for one of the `values`, typeset.

    `<<(name)>>` adds brackets around a sum, a fraction or a negative value. In a part's solution,
    `<<answer>>` is that part's answer.
    """

    title: str
    _: KW_ONLY
    setting: str
    parts: Sequence[Part]
    values: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def by_letter(self) -> dict[str, Part]:
        parts = [replace(part, question=_filled(part.question, self.values)) for part in self.parts]
        return dict(zip(ascii_lowercase, parts, strict=False))

    @cached_property
    def symbols(self) -> set[sp.Symbol]:
        """Those in any answer or known mistake."""
        formulas = [part.answer for part in self.parts]
        formulas += [mistake.answer for part in self.parts for mistake in part.mistakes]
        return {symbol for formula in formulas for symbol in read(formula).symbols}

    @property
    def introduction(self) -> str:
        return _filled(self.setting, self.values)

    def question(self, letter: str) -> str:
        return self.by_letter[letter].question

    def solution(self, letter: str) -> str:
        part = self.by_letter[letter]
        return _filled(part.solution, {**self.values, "answer": part.answer})


def _filled(text: str, values: Mapping[str, Any]) -> str:
    def fill(gap: re.Match[str]) -> str:
        if gap[2] not in values:
            raise CourseError(f"{gap[0]} is not among the problem's values: {', '.join(values)}.")
        value = values[gap[2]]
        is_bare = not gap[1] or re.fullmatch(r"\d+|\\?[a-zA-Z]+(_\{\w+\})?", tex(value))
        return tex(value) if is_bare else rf"\left({tex(value)}\right)"

    return GAP.sub(fill, inspect.cleandoc(text))


def tex(value: Any) -> str:
    """Text stays as it is, a list is a row in round brackets, and a list of lists is a matrix."""
    if isinstance(value, str):
        return value
    if isinstance(value, sp.MatrixBase):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return _typeset(value)
    if isinstance(value[0], list | tuple):
        rows = r" \\ ".join(" & ".join(map(tex, row)) for row in value)
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
    entries = r",\; ".join(map(tex, value))
    return rf"\left({entries}\right)"


@lru_cache(maxsize=4096, typed=True)  # a family's draws share many of their values
def _typeset(value: Any) -> str:
    return Typesetter().doprint(value)


def tex_sum(*terms: Any) -> str:
    """These terms added up, in this order and with nothing collected. Zeros are left out."""
    signed = [tex(term) for term in terms if term != 0] or ["0"]
    return " ".join([signed[0], *(t if t.startswith("-") else f"+ {t}" for t in signed[1:])])
