"""The chance in a problem. Released draws are frozen, so no recipe here may change."""

import random
from collections.abc import Sequence
from typing import Any, TypeVar

import sympy as sp

from vi_helpers.checking.kinds.containers import flatten

Option = TypeVar("Option")


class Redraw(Exception):
    """These choices make a poor problem, so the family is called again for others."""


class Draw:
    """Choices that are the same for the same `text`, on every machine and version of Python."""

    def __init__(self, text: str) -> None:
        self._uniform = random.Random(text).random

    def one_of(self, options: Sequence[Option]) -> Option:
        return options[int(self._uniform() * len(options))]

    def number(self, *options: int | str) -> sp.Rational:
        """One of these, as an exact number. Write a fraction as text: `number(1, 2, "1/2")`."""
        return sp.Rational(self.one_of(options))

    def require(self, condition: object) -> None:
        """Draw the whole problem again unless this holds."""
        if not condition:
            raise Redraw

    def keep_small(self, *formulas: Any, most: int = 60) -> None:
        """Draw again if any numerator or denominator in these formulas is above `most`."""
        entries = [entry for formula in formulas for entry in flatten(formula)[0]]
        numbers = {number for entry in entries for number in entry.atoms(sp.Rational)}
        self.require(all(abs(number.p) <= most and number.q <= most for number in numbers))


class FirstOptions(Draw):
    """It makes problem number 0, which is the simplest of its family."""

    def __init__(self) -> None:
        self._uniform = lambda: 0.0
