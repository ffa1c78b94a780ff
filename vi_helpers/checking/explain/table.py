"""A derivation as it was read: each step on a line of its own, typeset, with its mark."""

import html
from collections.abc import Collection

from vi_helpers.checking.compare.lines import Line, Mark, Working
from vi_helpers.checking.parse.tree import Node, on_one_line
from vi_helpers.checking.parse.typeset import RELATIONS, typeset
from vi_helpers.checking.verdict import LOOKS, Display, ShownStep, as_maths

MARKS: dict[Mark, tuple[str, str]] = {
    "holds": ("✓", LOOKS["correct"][1]),
    "wrong": ("✗", LOOKS["error"][1]),
    "unchecked": ("?", LOOKS["unchecked"][1]),
    "defines": ("definition", "currentColor"),
    "assumed": ("assumed", "currentColor"),
}
CELL = "padding:.25em .3em;border:0;white-space:nowrap;max-width:none;vertical-align:baseline"


def table_of(working: Working, boxed: Collection[Node] = ()) -> Display:
    texts, rows, shown, last_label = [], [], [], ""
    for head, line in _steps(working):
        marked = line or head
        assert marked
        number = str(working.typed_line(marked.start))
        label, last_label = "" if number == last_label else number, number
        mark, colour = MARKS.get(marked.mark, ("", "currentColor"))
        plain = " ".join(_plain(working, each) for each in (head, line) if each)
        texts.append(f"{label:>3}  {plain}  {mark}".rstrip())
        shown.append(ShownStep(label, plain, _latex(head, line, boxed), mark))
        cells = [
            (label, "opacity:.8;font-size:85%;padding-right:1em"),
            (_typeset(working, head, boxed), "text-align:right"),
            (_typeset(working, line, boxed), "text-align:left"),
            (mark, f"text-align:left;padding-left:1em;font-weight:bold;color:{_readable(colour)}"),
        ]
        row = "".join(f'<td style="{CELL};{style}">{cell}</td>' for cell, style in cells)
        rows.append(f'<tr style="background:none" class="vi-{marked.mark}">{row}</tr>')
    table = f'<table style="margin:0;table-layout:auto;font-size:inherit">{"".join(rows)}</table>'
    return Display("\n".join(texts), table, tuple(shown))


def _readable(colour: str) -> str:
    """Mixed with the text's colour, so that it stands out on a light page and on a dark one."""
    return f"color-mix(in srgb, {colour} 65%, currentColor)"


def _steps(working: Working) -> list[tuple[Line | None, Line | None]]:
    """A row's left side shares a line with its first step."""
    steps: list[tuple[Line | None, Line | None]] = []
    for line in working.lines:
        if line.opens_row:
            steps.append((line, None))
        elif steps[-1][1] is None:
            steps[-1] = (steps[-1][0], line)
        else:
            steps.append((None, line))
    return steps


def _plain(working: Working, line: Line) -> str:
    return f"{line.relation} {on_one_line(working.text[line.start : line.end])}".strip()


def _latex(head: Line | None, line: Line | None, boxed: Collection[Node]) -> str:
    sides = [each for each in (head, line) if each]
    read = [f"{_sign(each)} {typeset(each.node, boxed)}" for each in sides if each.node]
    return " ".join(read).strip() if len(read) == len(sides) else ""


def _sign(line: Line) -> str:
    return line.relation and f"{{}} {RELATIONS.get(line.relation, line.relation)} {{}}"


def _typeset(working: Working, line: Line | None, boxed: Collection[Node]) -> str:
    if not line:
        return ""
    relation = _sign(line)
    if line.node:
        return as_maths(f"{relation} {typeset(line.node, boxed)}".strip())
    start, end = (line.problem.start, line.problem.end) if line.problem else (0, 0)
    start, end = (min(max(place, line.start), line.end) for place in (start, end))
    cuts = [(line.start, start), (start, end), (end, line.end)]
    before, inside, after = (html.escape(working.text[a:b]) for a, b in cuts)
    unread = f'<code class="mathjax_ignore">{before}<mark>{inside}</mark>{after}</code>'
    return as_maths(relation) + unread
