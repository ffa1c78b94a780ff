"""Checking the maths of a worked solution, with the notes that say how to check it.

docs/own-problems.md and docs/contributing.md describe the notes.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

from vi_helpers.checking.compare.chain import check_chain
from vi_helpers.checking.compare.lines import Line, Working
from vi_helpers.checking.explain.report import verdict_on
from vi_helpers.checking.parse.rows import rows_of
from vi_helpers.checking.parse.tokens import tokens_of
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.parse.vocabulary import Vocabulary
from vi_helpers.checking.resolve.derivations import resolve_derivation
from vi_helpers.course.notebook.cells import NOTE

NOTE_OR_DISPLAY = re.compile(rf"{NOTE.pattern}|\$\$((?s:.*?))\$\$", re.M)
INLINE = re.compile(r"(?<!\\)\$([^$]+)\$")
DECIMAL = re.compile(r"\.\d")
NO_GIVENS = "No `given` note says what its symbols stand for."
ROUNDED = "It does not hold exactly, and its decimal may be rounded."


@dataclass
class Display:
    """`excused` has the kind of note for each expression by its number, or under 0 for them all."""

    place: str
    text: str
    given: list[str]
    const: list[str]
    excused: dict[int, str]

    @property
    def n_relations(self) -> int:
        return _n_relations(self.text)

    @property
    def is_a_chain(self) -> bool:
        return self.n_relations > 0 and 0 not in self.excused

    def checked(self) -> Working:
        """A display that has no const or ∝ is held to exact equality."""
        const = self.const if re.search("const|propto", self.text) else []
        return _checked(self.text, tuple(self.given), tuple(const))


@dataclass
class Tally:
    """`faults` are steps that fail. `doubts` are those that could not be checked, with no note."""

    checked: int = 0
    unchecked: int = 0
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def displays_among(passages: Mapping[str, str]) -> Iterator[Display]:
    """`passages` has Markdown, in order, by its place."""
    given: list[str] = []
    const: list[str] = []
    also: list[str] = []
    excused: dict[int, str] = {}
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


def tally(displays: Iterable[Display]) -> Tally:
    count = Tally()
    for display in displays:
        try:
            if display.is_a_chain:
                _count_steps(display, count)
            elif display.excused.get(0) == "unchecked":
                count.unchecked += display.n_relations
        except Unchecked as problem:
            count.doubts.append(f"{display.place}: {problem}")
    return count


def false_arithmetic(passage: str) -> Iterator[str]:
    """In the maths within sentences. A step with a symbol there leans on the words around it."""
    for text in INLINE.findall(NOTE_OR_DISPLAY.sub("", passage)):
        with suppress(Unchecked):
            yield from _false_arithmetic(text)


def _false_arithmetic(text: str) -> Iterator[str]:
    for before, line in pairwise(_checked(text, (), ()).lines):
        if line.mark != "wrong":
            continue
        if _symbols(line) or _why_in_doubt(text, before, line):
            yield from _false_arithmetic(text[line.start :])
        else:
            yield text[before.start : line.end].strip()


@lru_cache(maxsize=1024)
def _n_relations(text: str) -> int:
    return sum(len(row.relations) for row in rows_of(tokens_of(text, Vocabulary())))


@lru_cache(maxsize=1024)  # the draws of a family share much of their working
def _checked(text: str, given: tuple[str, ...], const: tuple[str, ...]) -> Working:
    return check_chain(resolve_derivation(text, given, const))


def _count_steps(display: Display, count: Tally) -> None:
    working = display.checked()
    for before, line in pairwise(working.lines):
        excuse = display.excused.get(line.number)
        if line.opens_row or excuse == "definition":
            continue
        count.checked += line.mark in ("holds", "wrong")
        count.unchecked += line.mark == "unchecked"
        place = f"{display.place}, line {working.typed_line(line.start)}, expression {line.number}"
        if line.mark == "wrong":
            if excuse != "wrong":
                doubt = "" if display.given else _why_in_doubt(display.text, before, line)
                if not doubt:
                    count.faults.append(f"{place}:\n{verdict_on(working)!r}")
                    return
                count.doubts.append(f"{place}: {doubt}")
            _count_steps(replace(display, text=display.text[line.start :], excused={}), count)
            return
        if line.mark == "unchecked" and excuse != "unchecked":
            count.doubts.append(f"{place}: {line.problem or before.problem}")
        elif line.mark != "unchecked" and excuse:
            count.doubts.append(f"{place}: its note says {excuse}, and it is not.")


def _why_in_doubt(text: str, before: Line, line: Line) -> str:
    """Why a step that fails by itself may be right in its place, as a/(a + b) = 2/5 may. Or ""."""
    if _symbols(before) != _symbols(line):
        return NO_GIVENS
    return ROUNDED if DECIMAL.search(text[before.start : line.end]) else ""


def _symbols(line: Line) -> set[str]:
    return {symbol.key for symbol in line.node.symbols()} if line.node else set()
