"""The displayed maths of a solution notebook, with the notes that say how to check it.

docs/contributing.md describes the notes.
"""

import re
from dataclasses import dataclass, field

import nbformat

from vi_helpers.checking.derivations.following import follow
from vi_helpers.checking.derivations.report import verdict_on
from vi_helpers.checking.notation.rows import rows_of
from vi_helpers.checking.notation.tokens import tokens_of
from vi_helpers.checking.notation.vocabulary import Vocabulary
from vi_helpers.checking.steps import keys_of
from vi_helpers.checking.worlds.givens import read_givens
from vi_helpers.course.cells import NOTE

NOTE_OR_DISPLAY = re.compile(rf"{NOTE.pattern}|\$\$((?s:.*?))\$\$", re.M)


@dataclass
class Display:
    """`excused` has the kind of note for each expression by its number, or under 0 for them all."""

    place: str
    text: str
    given: list[str]
    const: list[str]
    excused: dict[int, str]

    def followed(self):
        """A display that has no const or ∝ is held to exact equality."""
        givens = read_givens(self.given)
        const = self.const if re.search("const|propto", self.text) else []
        return follow(self.text, givens, keys_of(const, givens.vocabulary))


@dataclass
class Tally:
    checked: int = 0
    unchecked: int = 0
    faults: list[str] = field(default_factory=list)


def displays_in(path):
    given, const, also, excused = [], [], [], {}
    for number, cell in enumerate(nbformat.read(path, 4).cells, start=1):
        found = NOTE_OR_DISPLAY.findall(cell.source) if cell.cell_type == "markdown" else []
        for kind, numbers, note, text in found:
            if kind == "given":
                given, const = [] if note == "nothing" else [note], []
            elif kind == "also":
                also.append(note)
            elif kind == "const":
                const = note.split(",")
            elif kind:
                excused |= dict.fromkeys(map(int, numbers.split() or [0]), kind)
            else:
                yield Display(f"{path.name}, cell {number}", text, given + also, const, excused)
                also, excused = [], {}


def tally(displays):
    count = Tally()
    for display in displays:
        rows = rows_of(tokens_of(display.text, Vocabulary()))
        signs = sum(len(row.relations) for row in rows)
        if display.excused.get(0) == "unchecked":
            count.unchecked += signs
        elif signs and 0 not in display.excused:
            _count_steps(display, count)
    return count


def _count_steps(display, count):
    working = display.followed()
    for line in working.lines:
        excuse = display.excused.get(line.number)
        if line.opens_row or excuse == "definition":
            continue
        count.checked += line.mark in ("holds", "wrong")
        count.unchecked += line.mark == "unchecked"
        if (line.mark if line.mark in ("wrong", "unchecked") else None) != excuse:
            place = f"{display.place}, line {working.typed_line(line.start)}"
            count.faults.append(f"{place}, expression {line.number}:\n{verdict_on(working)!r}")
            return
        if excuse == "wrong":  # on purpose, and the rest must follow from it
            rest = display.text[line.start :]
            count.checked += (more := tally([Display(display.place, rest, display.given, display.const, {})])).checked
            count.faults += more.faults
            return
