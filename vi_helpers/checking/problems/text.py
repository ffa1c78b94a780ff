"""A family's words, in a Markdown file that Jinja fills with the values of each draw.

docs/own-problems.md describes the file. Jinja's usual braces would clash with LaTeX's, so a value
goes in `<< >>`, a statement in `<% %>` and a comment in `<# #>`.
"""

import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import jinja2
import sympy as sp

from vi_helpers.checking.kinds.exercise import Mistake
from vi_helpers.checking.problems.latex import bracketed, equal, over, plus, power, tex, times
from vi_helpers.checking.problems.problem import Part, Problem, Route
from vi_helpers.checking.verdict import CourseError

IN_BRACKETS = re.compile(r"<<\(([^()<>]+)\)>>")
NEGATED = re.compile(r"<<-(?=\S)")  # Jinja would take this sign to mean "strip the space before"
PART = re.compile(r"^## \(([a-z])\)[ \t]*$", re.M)
SECTIONS = ("Hints", "Mistakes", "Solution", "Marks")

jinja = jinja2.Environment(
    "<%", "%>", "<<", ">>", "<#", "#>",
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: str(value) if isinstance(value, jinja2.Undefined) else tex(value),
)  # fmt: skip
jinja.globals |= {each.__name__: each for each in (bracketed, equal, over, plus, power, times)}


@dataclass(frozen=True, eq=False)
class Answer:
    """The maths of one part. `mistakes` are by their names in the Markdown. See `Part`."""

    value: Any
    _: KW_ONLY
    mistakes: Mapping[str, Any] = field(default_factory=dict)
    follows: Sequence[Route] = ()
    positive: Callable[[Any], Any] | None = None
    given: Sequence[str] = ()
    up_to_constant_in: Sequence[sp.Symbol] = ()
    inequality: sp.Rel | None = None


class ProblemText:
    """The Markdown file called `name`, in the folder of the file `beside`."""

    def __init__(self, beside: str, name: str) -> None:
        self.path = Path(beside).with_name(name)

    def filled(self, answers: Sequence[Answer], /, **values: Any) -> Problem:
        """The problem with these answers, one for each part, and with these values in its text."""
        by_letter = {k: answer.value for k, answer in zip(ascii_lowercase, answers, strict=False)}
        try:
            return _problem(self._template.render(values, answers=by_letter), answers, values)
        except jinja2.TemplateSyntaxError as error:
            why = f"line {error.lineno}: {error.message}"
        except jinja2.UndefinedError as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
            why = f"line {lines[-1]}: {error}"
        except CourseError as error:
            why = str(error)
        raise CourseError(f"{self.path.name}: {why}")

    @cached_property
    def _template(self) -> jinja2.Template:
        """Under each part's heading, `answer` is that part's."""
        source = IN_BRACKETS.sub(r"<<bracketed(\1)>>", self.path.read_text("utf-8-sig"))
        source = NEGATED.sub("<< -", source)
        return jinja.from_string(PART.sub(r"<% set answer = answers.\1 %>\g<0>", source))


def _problem(markdown: str, answers: Sequence[Answer], values: Mapping[str, Any]) -> Problem:
    opening, parts = _under_headings(markdown, "##")
    _, titled = _under_headings(opening, "#")
    if len(titled) != 1:
        raise CourseError("it must start with one title, as in `# a bent coin`.")
    headings = [f"({letter})" for letter in ascii_lowercase[: len(answers)]]
    if list(parts) != headings:
        raise CourseError(f"its parts must have the headings ## {', ## '.join(headings)}.")
    [(title, setting)] = titled.items()
    return Problem(
        title,
        setting=setting,
        parts=list(map(_part, headings, parts.values(), answers)),
        values=values,
    )


def _part(heading: str, markdown: str, answer: Answer) -> Part:
    question, sections = _under_headings(markdown, "###")
    if unknown := sections.keys() - SECTIONS:
        raise CourseError(f"{heading} has ### {min(unknown)}. Use only {', '.join(SECTIONS)}.")
    if missing := [name for name in ("Solution", "Marks") if not sections.get(name)]:
        raise CourseError(f"{heading} has nothing under ### {missing[0]}.")
    messages = dict(_labelled(sections.get("Mistakes", "")))
    if unexplained := answer.mistakes.keys() - messages:
        raise CourseError(f"{heading} needs `- {min(unexplained)}: why` under ### Mistakes.")
    marks = [(_number(label), step) for label, step in _labelled(sections["Marks"])]
    return Part(
        question,
        answer=answer.value,
        solution=sections["Solution"],
        hints=_items(sections.get("Hints", "")),
        mistakes=[Mistake(wrong, messages[name]) for name, wrong in answer.mistakes.items()],
        points=sum(worth for worth, _ in marks),
        marks=marks,
        follows=answer.follows,
        positive=answer.positive,
        given=answer.given,
        up_to_constant_in=answer.up_to_constant_in,
        inequality=answer.inequality,
    )


def _under_headings(markdown: str, level: str) -> tuple[str, dict[str, str]]:
    """What comes before the first heading of this level, and what is under each."""
    before, *rest = map(str.strip, re.split(rf"^{level} (.*)$", markdown, flags=re.M))
    headings = rest[::2]
    if twice := [heading for heading in headings if headings.count(heading) > 1]:
        raise CourseError(f"it has the heading {level} {twice[0]} twice.")
    return before, dict(zip(headings, rest[1::2], strict=True))


def _items(markdown: str) -> list[str]:
    """Those of a list, each on one line."""
    before, *items = re.split(r"^[-*] ", markdown, flags=re.M)
    if before.strip():
        raise CourseError(f"start each item of a list with a dash, as in `- {before.strip()}`.")
    return [" ".join(item.split()) for item in items]


def _labelled(markdown: str) -> list[tuple[str, str]]:
    items = [item.partition(": ") for item in _items(markdown)]
    if unlabelled := [label for label, colon, _ in items if not colon]:
        raise CourseError(f"`- {unlabelled[0]}` needs a name or its marks, and a colon, in front.")
    return [(label, text) for label, _, text in items]


def _number(marks: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", marks):
        raise CourseError(f"`{marks}` is no number of marks. Write `- 1: …` or `- 0.5: …`.")
    return int(marks) if marks.isdigit() else float(marks)
