"""What the checker says, and how that looks in a notebook and as plain text."""

import html
import re
from dataclasses import dataclass
from typing import Any, Literal

Status = Literal["correct", "wrong", "blank", "error", "unchecked"]

# The colours are JupyterLab's own variables, so they follow its light and dark themes.
LOOKS: dict[Status, tuple[str, str]] = {
    "correct": ("✓ Correct", "var(--jp-success-color1, #388e3c)"),
    "wrong": ("✗ Not yet", "var(--jp-warn-color1, #f57c00)"),
    "blank": ("○ Not attempted", "var(--jp-border-color1, #9e9e9e)"),
    "error": ("! Your code raised an error", "var(--jp-error-color1, #d32f2f)"),
    "unchecked": ("? Could not be checked", "var(--jp-info-color1, #0097a7)"),
}


class CourseError(ValueError):
    """A problem that its message explains in full, so IPython shows it without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@dataclass(frozen=True)
class Display:
    """Something to show, as plain text and as HTML."""

    text: str = ""
    html: str = ""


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

    @property
    def heading(self) -> str:
        return self.title or LOOKS[self.status][0]

    def __repr__(self) -> str:
        first = f"{self.heading}: {self.text}" if self.text else self.heading
        return "\n".join(filter(None, [first, self.working.text, self.message, self.footer]))

    def _repr_html_(self) -> tuple[str, dict[str, Any]]:
        answer = as_maths(self.latex) or (self.text and as_html(f"`{self.text}`"))
        footer = self.footer and f'<small style="opacity:.8">{as_html(self.footer)}</small>'
        lines = [answer, self.working.html, self.message and as_html(self.message), footer]
        return panel(self.heading, lines, LOOKS[self.status][1]), {"verdict": self.status}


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
