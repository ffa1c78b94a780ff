"""Something other than a verdict to show a student."""

from collections.abc import Sequence
from dataclasses import dataclass

from vi_helpers.checking.verdict import CourseError, announced, as_html, bold, panel

COLOUR = "var(--jp-info-color1, #0097a7)"


@dataclass(frozen=True, repr=False)
class Note:
    """It displays itself in a notebook, as HTML or as plain text."""

    text: str
    html: str

    @classmethod
    def boxed(cls, heading: str, lines: Sequence[str]) -> "Note":
        box = panel(bold(heading), list(map(as_html, lines)), COLOUR)
        return cls("\n".join([heading, *lines]), announced(box))

    @classmethod
    def aside(cls, line: str) -> "Note":
        return cls(line, f'<small style="opacity:.8">{as_html(line)}</small>')

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


@dataclass(frozen=True, repr=False)
class Prose:
    """Markdown with LaTeX, which a notebook typesets."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.text


def hint_among(hints: Sequence[str], number: object, call: str, after_the_last: str) -> Note:
    """`call` is how the call that asks for these hints begins, up to the hint's number."""
    if not isinstance(number, int) or number < 1:
        raise CourseError(f"Hints count from 1: the second is {call}, 2).")
    if not hints:
        return Note.boxed("No hint", ["This one has no hints."])
    number = min(number, len(hints))
    then = f"For the next, run `{call}, {number + 1})`." if hints[number:] else after_the_last
    return Note.boxed(f"Hint {number} of {len(hints)}", [hints[number - 1], then])
