"""Something other than a verdict to show a student."""

from collections.abc import Sequence
from dataclasses import dataclass

from vi_helpers.checking.verdict import as_html, panel

COLOUR = "var(--jp-info-color1, #0097a7)"


@dataclass(frozen=True, repr=False)
class Note:
    """It displays itself in a notebook, as HTML or as plain text."""

    text: str
    html: str

    @classmethod
    def boxed(cls, heading: str, lines: Sequence[str]) -> "Note":
        return cls("\n".join([heading, *lines]), panel(heading, list(map(as_html, lines)), COLOUR))

    @classmethod
    def aside(cls, line: str) -> "Note":
        return cls(line, f'<small style="opacity:.8">{as_html(line)}</small>')

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html
