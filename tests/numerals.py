"""The numbers that a notebook shows a reader: in its prose, and in what its cells print."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from bs4 import BeautifulSoup

SOLUTIONS = sorted((Path(__file__).parents[1] / "solutions").glob("*.ipynb"))
DIGITS = r"""
    (?: [0-9]{1,3} (?: (?:,|\{,\}) [0-9]{3} )+ (?![0-9]) | [0-9]+ | (?=\.[0-9]) )  # 1,000 or 1000
    (?: \.[0-9]+ )?
    (?: [eE][-+]?[0-9]+ )?
"""
POWER = r"\^\{[-−]?[0-9]+\} | \^[-−]?[0-9] | ⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+"
NUMERAL = re.compile(
    rf"""
    (?P<minus> (?<![\w)\]}}%]) [-−] )?  # it is no sign in 3-4 or x-4
    (?<![0-9.])
    (?:
        (?: (?P<factor>{DIGITS}) \s* (?:×|·|\\times|\\cdot) \s* )? 10 (?P<power>{POWER})
        | (?P<digits>{DIGITS})
    )
    (?P<percent> (?:\\,|[ ])? (?: \\?% | per[ ]?cent\b ) )?
    """,
    re.VERBOSE,
)
AS_PYTHON_READS = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", "^{},")
PLAIN_TEXTS = ("text/plain", "text/markdown", "text/latex")


@dataclass(frozen=True)
class Numeral:
    """A number as it is written. Its `value` keeps the digits, so 2.50% is Decimal("0.0250")."""

    text: str
    value: Decimal

    @property
    def last_place(self):
        """What a 1 in its last digit is worth."""
        return Decimal(1).scaleb(self.value.as_tuple().exponent)

    @property
    def is_a_decimal(self):
        """0.5, 50% and 5e-1 are, and so are 5.0 and 5e3. 5 and 10^5 are not."""
        return self.last_place < 1 or bool(re.search(r"[.eE×·\\]", self.text))

    def is_a_rounding_of(self, value):
        return abs(self.value - value) <= self.last_place / 2


def numeral(match):
    digits = f"{match['factor'] or 1}e{match['power']}" if match["power"] else match["digits"]
    value = Decimal(digits.translate(AS_PYTHON_READS))
    if match["percent"]:
        value = value.scaleb(-2)
    return Numeral(match[0], -value if match["minus"] else value)


def numerals_in(text):
    return [numeral(match) for match in NUMERAL.finditer(text)]


def texts_shown(outputs):
    """What a reader can read in a cell's outputs. A table comes twice: as text, and as HTML."""
    texts = []
    for output in outputs:
        data = output.get("data", {})
        if output.output_type == "stream":
            texts.append(output.text)
        if "text/html" in data:
            texts.append(BeautifulSoup(data["text/html"], "html.parser").get_text(" "))
        texts += [data[kind] for kind in PLAIN_TEXTS if kind in data]
    return texts


def place_of(cell, notebook, name):
    """Cells are counted from 1, prose too, as `vi-course build` counts them."""
    number = [each.id for each in notebook.cells].index(cell.id) + 1
    return f"{name}, cell {number} ({cell.id})"
