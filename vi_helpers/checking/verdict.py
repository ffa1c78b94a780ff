"""What the checker says, and how that looks in a notebook and as plain text."""

import html
import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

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


@dataclass(frozen=True)
class Display:
    """A derivation to show: as plain text, as HTML, and as `rows` for a page that typesets it."""

    text: str = ""
    html: str = ""
    rows: tuple[ShownStep, ...] = field(default=(), repr=False)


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

    def _repr_html_(self) -> tuple[str, dict[str, Any]]:
        answer = as_maths(self.latex) or (self.text and as_html(f"`{self.text}`"))
        footer = self.footer and f'<small style="opacity:.8">{as_html(self.footer)}</small>'
        lines = [answer, self.working.html, self.body and as_html(self.body), footer]
        metadata: dict[str, Any] = {"verdict": self.status}
        if self.points and self.status != "correct":  # for `progress`, after a restart
            metadata["points"] = self.points
        return panel(self.heading, lines, LOOKS[self.status][1]), metadata


def as_maths(latex: str) -> str:
    return f"\\(\\displaystyle {html.escape(latex)}\\)" if latex else ""


def as_html(text: str) -> str:
    """Plain text as HTML that MathJax leaves alone, with `backticks` set as code."""
    escaped = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text, quote=False))
    return f'<span class="mathjax_ignore" style="white-space:pre-wrap">{escaped}</span>'


def panel(heading: str, lines: list[str], colour: str) -> str:
    """A box with a coloured edge, around lines that are already HTML."""
    body = "".join(f'<div style="margin-top:.4em">{line}</div>' for line in lines if line)
    return (
        f'<div class="vi-panel" style="border-left:5px solid {colour};padding:.5em 1em;'
        f'max-width:48em;overflow-x:auto;background:rgba(128,128,128,.09)">'
        f"<b>{html.escape(heading)}</b>{body}</div>"
    )
