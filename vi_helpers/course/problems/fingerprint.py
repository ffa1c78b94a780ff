"""A digest of what a family draws. Correcting its wording, hints or answers changes nothing."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from numbers import Number

import sympy as sp

from vi_helpers.checking.problems.draw import Draw, Option
from vi_helpers.course.problems.families import Family

N_DRAWS = 100


class RecordingDraw(Draw):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.choices: list[str] = []

    def one_of(self, options: Sequence[Option]) -> Option:
        choice = super().one_of(options)
        self.choices.append(f"{_label(choice)} of {len(options)}")
        return choice


def fingerprint(family: Family) -> str:
    choices = []
    for number in range(N_DRAWS):
        draw = RecordingDraw(f"fingerprint {number}")
        with suppress(Exception):  # a draw that it refuses, or a fault that its trial will name
            family.function(draw)
            draw.choices.append("accepted")
        choices.append(draw.choices)
    return hashlib.sha256(str(choices).encode()).hexdigest()[:12]


def _label(option: object) -> str:
    """A number or a single word is known by its value, and a function or an object by its name."""
    if isinstance(option, list | tuple):
        return str([_label(each) for each in option])
    if isinstance(option, str):
        return "some words" if " " in option else option
    if isinstance(option, Number | sp.Rational | sp.Symbol):
        return str(option)
    return getattr(option, "__name__", type(option).__name__)
