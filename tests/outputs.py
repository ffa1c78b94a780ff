"""How nbval compares what a cell shows now with what its solution stores.

The words must be the same, apart from their spacing, and the numbers are compared as numbers.
Run this file to count the cells that are compared.
"""

import re
from decimal import Decimal
from itertools import zip_longest

import nbformat
from numerals import NUMERAL, SOLUTIONS, Numeral, numeral, place_of, texts_shown

from vi_helpers.course.notebook.cells import VARIES

# Another processor, BLAS or NumPy changes last bits, and so may round the last of many digits the
# other way. A number may be off by 1 in its sixth significant digit, and one that is all rounding
# error may be any other such.
SURE_DIGITS = 5
ROUNDING_ERROR = Decimal("1e-12")


def first_difference(stored, now):
    """Between two lists of outputs, in words. It is "" if they agree."""
    for old_line, new_line in zip_longest(lines_of(stored), lines_of(now), fillvalue=""):
        for old, new in zip_longest(pieces_of(old_line), pieces_of(new_line), fillvalue=""):
            if not agree(old, new):
                return (
                    f"it stores {quoted(old)}, but now shows {quoted(new)}.\n"
                    f"  stored: {old_line}\n"
                    f"     now: {new_line}"
                )
    return ""


def lines_of(outputs):
    return [line for text in texts_shown(outputs) for line in text.splitlines() if line.strip()]


def pieces_of(line):
    """Its numbers, and the words between them, with no spaces."""
    pieces, start = [], 0
    for match in NUMERAL.finditer(line):
        pieces += ["".join(line[start : match.start()].split()), numeral(match)]
        start = match.end()
    return [*pieces, "".join(line[start:].split())]


def agree(old, new):
    if not (isinstance(old, Numeral) and isinstance(new, Numeral)):
        return old == new
    if not old.is_a_decimal:
        return old.value == new.value
    sixth_digit = Decimal(10) ** (old.value.adjusted() - SURE_DIGITS)
    return abs(old.value - new.value) <= max(sixth_digit, ROUNDING_ERROR)


def quoted(piece):
    if isinstance(piece, Numeral):
        return piece.text
    return f"“{piece}”" if piece else "nothing"


def prints_decimals(cell):
    """Whether a digit, a point and a digit are in a stream, or in an output's plain text."""
    texts = [each.get("text") or each.data.get("text/plain", "") for each in cell.outputs]
    return bool(re.search(r"\d\.\d", "\n".join(texts)))


def code_cells():
    """Of every solution, by their places."""
    return {
        place_of(cell, notebook, path.name): cell
        for path in SOLUTIONS
        for notebook in [nbformat.read(path, 4)]
        for cell in notebook.cells
        if cell.cell_type == "code"
    }


if __name__ == "__main__":
    cells = code_cells()
    with_decimals = list(filter(prints_decimals, cells.values()))
    n_compared = sum(VARIES not in cell.metadata for cell in with_decimals)
    print(f"{n_compared} of the {len(with_decimals)} cells that print decimals are compared.")
    for place, cell in cells.items():
        if VARIES in cell.metadata:
            print(f"{place}: {cell.metadata[VARIES]}")
