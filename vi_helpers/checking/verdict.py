"""What the checker says, and how that looks in a notebook and as plain text."""

import html
import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from vi_helpers.checking import markdown
from vi_helpers.checking.front_end import front_end

Status = Literal["correct", "wrong", "incomplete", "blank", "error", "unchecked"]

# The colours are JupyterLab's own variables, so they follow its light and dark themes.
LOOKS: dict[Status, tuple[str, str]] = {
    "correct": ("✓ Correct", "var(--jp-success-color1, #388e3c)"),
    "wrong": ("✗ Not yet", "var(--jp-warn-color1, #f57c00)"),
    "incomplete": ("◐ Incomplete", "var(--jp-warn-color1, #f57c00)"),
    "blank": ("○ Not attempted", "var(--jp-border-color1, #9e9e9e)"),
    "error": ("! Your code raised an error", "var(--jp-error-color1, #d32f2f)"),
    "unchecked": ("? Could not be checked", "var(--jp-info-color1, #0097a7)"),
}
PARTLY = "◐ Partly right"  # the heading of a wrong answer that earns something
TO_A_MARKER = "If you hand this in, a marker will look at it: {}."


class CourseError(ValueError):
    """A problem that its message explains in full, so IPython shows it without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class ShownStep(NamedTuple):
    """`latex` is "" if the step could not be read."""

    line: str
    text: str
    latex: str
    mark: str

    @property
    def markdown(self) -> str:
        step = markdown.maths(self.latex) or markdown.code_in_a_table(self.text)
        return f"| {self.line} | {step} | {self.mark} |"


@dataclass(frozen=True)
class Display:
    """A derivation to show: as plain text, as HTML, and as `rows` for a page that typesets it."""

    text: str = ""
    html: str = ""
    rows: tuple[ShownStep, ...] = field(default=(), repr=False)

    @property
    def markdown(self) -> str:
        head = ["| Line | Step | Mark |", "|--:|:--|:--|"]
        return "\n".join([*head, *(row.markdown for row in self.rows)]) if self.rows else ""


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of a check. As the last line of a cell, it displays itself."""

    status: Status
    message: str
    step: int | None = None  # from `check_steps`: the first bad expression, counted from 1
    text: str = ""  # the student's answer, as plain text
    latex: str = ""  # the same, to typeset
    title: str = ""  # in place of the status's usual heading
    footer: str = ""
    known_mistake: bool = False
    working: Display = Display()  # a derivation's lines, each with its mark
    is_one_slip: bool = False  # whether one change was found that would put a formula right
    points: float = 0  # that it earns, unless a marker gives others
    credit: str = ""  # why it earns a share of its points
    follows: tuple[str, ...] = ()  # the earlier parts whose wrong answers it was carried on from
    for_marker: str = ""  # why a person should look at it, if one should

    @property
    def heading(self) -> str:
        return self.title or LOOKS[self.status][0]

    @property
    def body(self) -> str:
        to_a_marker = self.for_marker and TO_A_MARKER.format(self.for_marker)
        return "\n".join(filter(None, [self.message, self.credit, to_a_marker]))

    def __repr__(self) -> str:
        first = f"{self.heading}: {self.text}" if self.text else self.heading
        return "\n".join(filter(None, [first, self.working.text, self.body, self.footer]))

    def _repr_html_(self) -> tuple[str, dict[str, Any]] | None:
        if front_end() != "Jupyter":  # the others typeset no maths in HTML, and prefer HTML
            return None
        answer = as_maths(self.latex) or (self.text and as_html(f"`{self.text}`"))
        footer = self.footer and f'<small style="opacity:.8">{as_html(self.footer)}</small>'
        lines = [answer, self.working.html, self.body and announced(as_html(self.body)), footer]
        return panel(announced(bold(self.heading)), lines, LOOKS[self.status][1]), self._metadata

    def _repr_markdown_(self) -> tuple[str, dict[str, Any]] | None:
        if front_end() == "Jupyter":
            return None
        paragraphs = [
            f"**{markdown.text(self.heading)}**",
            markdown.maths(self.latex) or markdown.code(self.text),
            self.working.markdown,
            markdown.text(self.body),
            markdown.text(self.footer),
        ]
        return "\n\n".join(filter(None, paragraphs)), self._metadata

    @property
    def _metadata(self) -> dict[str, Any]:
        """A share of the points is saved for `progress`, which needs it after a restart."""
        has_a_share = self.points and self.status != "correct"
        return {"verdict": self.status} | ({"points": self.points} if has_a_share else {})


def as_maths(latex: str) -> str:
    return f"\\(\\displaystyle {html.escape(latex)}\\)" if latex else ""


def as_html(text: str) -> str:
    """Plain text as HTML that MathJax leaves alone, with `backticks` set as code."""
    escaped = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text, quote=False))
    return f'<span class="mathjax_ignore" style="white-space:pre-wrap">{escaped}</span>'


def bold(text: str) -> str:
    return f"<b>{html.escape(text)}</b>"


def announced(words: str) -> str:
    """HTML that a screen reader speaks as it appears. Some do not speak a new role="status"."""
    return f'<div role="alert" aria-live="polite">{words}</div>'


def panel(heading: str, lines: list[str], colour: str) -> str:
    """A box with a coloured edge, around a heading and lines that are already HTML."""
    body = "".join(f'<div style="margin-top:.4em">{line}</div>' for line in lines if line)
    return (
        f'<div class="vi-panel" style="border-left:5px solid {colour};padding:.5em 1em;'
        f'max-width:48em;overflow-x:auto;background:rgba(128,128,128,.09)">'
        f"{heading}{body}</div>"
    )
