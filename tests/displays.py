"""The displayed maths of a solution notebook, with the notes that say how to check it.

docs/contributing.md describes the notes. Run this file to count each notebook's steps.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import nbformat

from vi_helpers.checking.derivations.following import follow
from vi_helpers.checking.derivations.report import verdict_on
from vi_helpers.checking.notation.rows import rows_of
from vi_helpers.checking.notation.tokens import tokens_of
from vi_helpers.checking.notation.vocabulary import Vocabulary
from vi_helpers.checking.steps import keys_of
from vi_helpers.checking.worlds.givens import read_givens
from vi_helpers.course.cells import NOTE

SOLUTIONS = sorted((Path(__file__).parents[1] / "solutions").glob("*.ipynb"))
NOTE_OR_DISPLAY = re.compile(rf"{NOTE.pattern}|\$\$((?s:.*?))\$\$", re.M)


@dataclass
class Display:
    """`excused` has the kind of note for each expression by its number, or under 0 for them all."""

    place: str
    text: str
    given: list[str]
    const: list[str]
    excused: dict[int, str]

    @property
    def n_relations(self):
        return sum(len(row.relations) for row in rows_of(tokens_of(self.text, Vocabulary())))

    @property
    def is_a_chain(self):
        return self.n_relations > 0 and 0 not in self.excused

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
    cells = enumerate(nbformat.read(path, 4).cells, start=1)
    prose = [(number, cell.source) for number, cell in cells if cell.cell_type == "markdown"]
    return displays_among({f"{path.name}, cell {number}": source for number, source in prose})


def displays_among(passages):
    """`passages` has Markdown, in order, by its place."""
    given, const, also, excused = [], [], [], {}
    for place, passage in passages.items():
        for kind, numbers, note, text in NOTE_OR_DISPLAY.findall(passage):
            if kind == "given":
                given, const = [] if note == "nothing" else [note], []
            elif kind == "also":
                also.append(note)
            elif kind == "const":
                const = note.split(",")
            elif kind:
                excused |= dict.fromkeys(map(int, numbers.split() or [0]), kind)
            else:
                yield Display(place, text, given + also, const, excused)
                also, excused = [], {}


def tally(displays):
    count = Tally()
    for display in displays:
        if display.is_a_chain:
            _count_steps(display, count)
        elif display.excused.get(0) == "unchecked":
            count.unchecked += display.n_relations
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
            _count_steps(replace(display, text=display.text[line.start :], excused={}), count)
            return


if __name__ == "__main__":
    for notebook in SOLUTIONS:
        steps = tally(displays_in(notebook))
        print(f"{notebook.stem:<30} {steps.checked:>3} checked, {steps.unchecked:>2} unchecked")
