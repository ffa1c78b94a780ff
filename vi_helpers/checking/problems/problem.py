"""An exam question in several parts, as a family's function returns it."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from string import ascii_lowercase
from typing import Any, Literal

import sympy as sp

from vi_helpers.checking.kinds.exercise import Mistake
from vi_helpers.checking.parse.typeset import typeset
from vi_helpers.checking.problems.exam_formula import ExamFormula
from vi_helpers.checking.problems.latex import bracketed, tex
from vi_helpers.checking.verdict import CourseError

GAP = re.compile(r"<<(\()?(\w+)\)?>>")
NOTE = re.compile(r"^<!-- (given|const): (.*) -->$\n?", re.M)

Route = Callable[..., Any]  # from earlier answers, each named by its part's letter, to a later one


@dataclass(frozen=True, eq=False)
class Part:
    """`question` and `solution` are Markdown. Most of the rest is as for a `Formula`.

    `follows` has each route by which the answer follows from earlier ones. `positive` picks from an
    answer whatever must be above 0, such as a variance. `marks` has each step's marks, with what
    earns them.
    """

    question: str
    _: KW_ONLY
    answer: Any
    solution: str
    hints: Sequence[str]
    mistakes: Sequence[Mistake] = ()
    points: float = 2
    given: Sequence[str] = ()
    up_to_constant_in: Sequence[sp.Symbol] = ()
    inequality: sp.Rel | None = None
    follows: Sequence[Route] = ()
    positive: Callable[[Any], Any] | None = None
    marks: Sequence[tuple[float, str]] = ()

    @cached_property
    def formula(self) -> ExamFormula:
        return ExamFormula(
            "part",
            question=NOTE.sub("", self.question),
            answer=self.answer,
            mistakes=self.mistakes,
            given=self.given,
            hints=self.hints,
            points=self.points,
            up_to_constant_in=self.up_to_constant_in,
            inequality=self.inequality,
        )

    @property
    def follows_from(self) -> list[str]:
        """The letters of the parts that any route starts from."""
        return sorted({letter for route in self.follows for letter in letters_of(route)})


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
        return dict(zip(ascii_lowercase, map(self._with_values, self.parts), strict=False))

    def _with_values(self, part: Part) -> Part:
        marks = [(worth, _filled(step, self.values)) for worth, step in part.marks]
        return replace(part, question=_filled(part.question, self.values), marks=marks)

    @cached_property
    def symbols(self) -> set[sp.Symbol]:
        """Those in any answer or known mistake."""
        return {symbol for part in self.by_letter.values() for symbol in part.formula.symbols}

    @property
    def introduction(self) -> str:
        return NOTE.sub("", _filled(self.setting, self.values)).strip()

    def question(self, letter: str) -> str:
        return NOTE.sub("", self.by_letter[letter].question).strip()

    def notes(self, letter: str, kind: Literal["given", "const"]) -> list[str]:
        """Those in the setting and the question, which say how a student's working is checked."""
        text = f"{_filled(self.setting, self.values)}\n{self.by_letter[letter].question}"
        return [note for its_kind, note in NOTE.findall(text) if its_kind == kind]

    def solution(self, letter: str) -> str:
        part = self.by_letter[letter]
        is_text = isinstance(part.answer, str)
        answer = typeset(part.formula.right.tree) if is_text else part.answer
        return _filled(part.solution, {**self.values, "answer": answer})


def letters_of(route: Route) -> list[str]:
    return list(inspect.signature(route).parameters)


def _filled(text: str, values: Mapping[str, Any]) -> str:
    def fill(gap: re.Match[str]) -> str:
        if gap[2] not in values:
            raise CourseError(f"{gap[0]} is not among the problem's values: {', '.join(values)}.")
        return bracketed(values[gap[2]]) if gap[1] else tex(values[gap[2]])

    return GAP.sub(fill, inspect.cleandoc(text))
