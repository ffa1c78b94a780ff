"""Holds each decimal in a solution's prose to what its code shows or sets.

A decimal must be in a code cell nearby, or in that cell's stored output, which nbval keeps true.
Any other needs a note, on a line of its own in the same cell. So does a rounded one, since most
tables have something that rounds to a wrong number too.

    <!-- number 0.48, 1.07 in cell-39 -->    They round what the cell with that id shows or sets.
    <!-- number 0.4 = one_patient.MU -->     It rounds what the library gives.
    <!-- number 33.02: the modern value -->  It is an exception, for this reason.

Run this file to count the decimals, and to see what share of planted changes is caught.
"""

import ast
import inspect
import pkgutil
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from importlib import import_module

import nbformat
import numpy as np
from numerals import NUMERAL, SOLUTIONS, numeral, numerals_in, place_of, texts_shown

from vi_helpers import datasets, inference, models
from vi_helpers.course.notebook.cells import NUMBER_NOTE, VARIES, as_python

NEARBY = 2  # cells, above and below
SNIPPET = re.compile(r"^```\w*\n(.*?)^```", re.M | re.S)
SECTIONS = r"\b[Ss]ections? [0-9.]+(?:(?:, | and | to )[0-9.]+)*"
TIME_ESTIMATE = "may take 50% longer"
# Snippets, comments, the targets of links, the sections of a book, and the estimate of the time.
NOT_PROSE = re.compile(
    rf"{SNIPPET.pattern}|<!--.*?-->|\]\([^\s)]*\)|{SECTIONS}|{TIME_ESTIMATE}", re.M | re.S
)
NOTE_PARTS = re.compile(r"(.+?)(:| =| in) (\S.*)")
KINDS = {":": "exception", " =": "library", " in": "cell"}


@dataclass(frozen=True)
class Note:
    """`says` is a reason, an expression, or a cell's id. `place` counts the note's numbers."""

    kind: str
    says: str
    place: int


@dataclass(frozen=True)
class Passage:
    """One cell of Markdown. `nearby` has the numbers that the code around it shows or sets."""

    place: str
    source: str
    nearby: list[Decimal]
    by_cell_id: dict[str, list[Decimal]]

    @property
    def matches(self):
        """Where each decimal is in the source."""
        prose = NOT_PROSE.sub(lambda match: " " * len(match[0]), self.source)
        return [match for match in NUMERAL.finditer(prose) if numeral(match).is_a_decimal]

    @property
    def decimals(self):
        return [numeral(match) for match in self.matches]

    @property
    def notes(self):
        """By the number that each is for."""
        notes = {}
        for parts in filter(None, map(NOTE_PARTS.fullmatch, NUMBER_NOTE.findall(self.source))):
            for place, number in enumerate(numerals_in(parts[1])):
                notes[number] = Note(KINDS[parts[2]], parts[3], place)
        return notes


def passages_in(notebook, name):
    numbers = [numbers_of(cell) for cell in notebook.cells]
    by_cell_id = {cell.id: each for cell, each in zip(notebook.cells, numbers, strict=True)}
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            nearby = sum(numbers[max(index - NEARBY, 0) : index + NEARBY + 1], [])
            yield Passage(place_of(cell, notebook, name), cell.source, nearby, by_cell_id)


def numbers_of(cell):
    """Those that a cell's code sets or shows. An output that nbval leaves out proves nothing."""
    if cell.cell_type != "code":
        return [number for code in SNIPPET.findall(cell.source) for number in literals_in(code)]
    texts = [] if VARIES in cell.metadata else texts_shown(cell.outputs)
    return literals_in(cell.source) + [each.value for each in numerals_in("\n".join(texts))]


def literals_in(code):
    with suppress(SyntaxError):  # a snippet need not be Python
        return list(_literals(ast.parse(as_python(code))))
    return []


def _literals(node):
    match node:
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(value) | float(value))):
            yield -Decimal(repr(value))
        case ast.Constant(value=value) if type(value) in (int, float):
            yield Decimal(repr(value))
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _literals(child)


def faults_in(passage):
    faults = [fault_of(number, passage) for number in dict.fromkeys(passage.decimals)]
    for number, note in passage.notes.items():
        if number not in passage.decimals:
            faults.append(f"a note is for {number.text}, which the prose does not have.")
        elif note.kind != "library" and number.value in passage.nearby:
            faults.append(f"{number.text} needs no note, since a cell nearby has it.")
    for note in NUMBER_NOTE.findall(passage.source):
        if not NOTE_PARTS.fullmatch(note):
            faults.append(f"the note on {note} gives no reason.")
    return [f"{passage.place}: {fault}" for fault in faults if fault]


def fault_of(number, passage):
    """Why this decimal of the passage is in doubt, or ""."""
    match passage.notes.get(number):
        case None if number.value not in passage.nearby:
            return (
                f"the prose has {number.text}, which no cell nearby shows or sets."
                f"{closest_to(number, passage.nearby)}"
                " If it is right, show it, or add a note that says where it is from or what it"
                " rounds: see tests/prose.py."
            )
        case Note("cell", cell_id):
            if not any(map(number.is_a_rounding_of, passage.by_cell_id.get(cell_id, []))):
                return f"the prose has {number.text}, which {cell_id} does not show or set."
        case Note("library", expression, place):
            try:
                value = evaluate(expression)[place]
            except Exception as error:
                return f"for {number.text}, `{expression}` fails with {error!r}."
            if not number.is_a_rounding_of(Decimal(str(value))):
                return f"the prose has {number.text}, but `{expression}` gives {value:g}."
    return ""


def closest_to(number, values):
    closest = min(values, key=lambda value: abs(value - number.value), default=None)
    return "" if closest is None else f" The closest there is {closest}."


@cache
def evaluate(expression):
    """It may use `np`, `datasets`, `inference`, any model's module, and `default`."""
    names = {"np": np, "datasets": datasets, "inference": inference, "default": default}
    for module in pkgutil.iter_modules(models.__path__):
        if module.name in expression:
            names[module.name] = import_module(f"{models.__name__}.{module.name}")
    return np.ravel(eval(expression, names)).astype(float)


def default(function, parameter):
    return inspect.signature(function).parameters[parameter].default


def slips_of(number):
    """Typical wrong numbers: the last digit is off by up to three, or the point or sign is off."""
    value = number.value
    wrong = [value + steps * number.last_place for steps in (-3, -2, -1, 1, 2, 3)]
    wrong += [value.scaleb(1), value.scaleb(-1), -value]
    return [each for each in wrong if each != value]


def share_caught(passages):
    """Plants each slip in each decimal, one at a time."""
    caught = []
    for passage in passages:
        known = faults_in(passage)
        for match in passage.matches:
            before, after = passage.source[: match.start()], passage.source[match.end() :]
            for slip in slips_of(numeral(match)):
                planted = replace(passage, source=f"{before} {slip:e}{after}")
                caught.append(bool(set(faults_in(planted)) - set(known)))
    return sum(caught) / len(caught)


def count_by_kind(passages):
    return Counter(
        passage.notes[number].kind if number in passage.notes else "nearby"
        for passage in passages
        for number in passage.decimals
    )


def every_passage():
    notebooks = {path.name: nbformat.read(path, 4) for path in SOLUTIONS}
    return [each for name, book in notebooks.items() for each in passages_in(book, name)]


if __name__ == "__main__":
    passages = every_passage()
    print("Decimals, by what each is held to:", dict(count_by_kind(passages)))
    print(f"{share_caught(passages):.1%} of the planted slips are caught.")
