"""Draws of each family, for the tests. `make test-long` asks for 200, and `make test` a few."""

import os
from functools import cache

import numpy as np
import sympy as sp
from seeds import ALL_SEEDS

from vi_helpers.checking.kinds.reading import read
from vi_helpers.course.chapter import OUR_CHAPTERS
from vi_helpers.course.problems.families import families_in

FAMILIES = {
    family.name: family
    for path in sorted(OUR_CHAPTERS.glob(f"{os.environ.get('CHAPTER', '*')}/problems.py"))
    for family in families_in(path.parent)
}


@cache
def drawn(name, number):
    return FAMILIES[name].numbered(number)


def draws(name, usually=20):
    return [drawn(name, number) for number in range(200 if ALL_SEEDS else usually)]


def floats(problem, names):
    """Some of a problem's values, named with spaces between."""
    return [float(problem.values[name]) for name in names.split()]


def answer(problem, letter, **point):
    """One part's answer as an array, with these numbers for its symbols."""
    formula = read(problem.by_letter[letter].answer)
    values = {symbol: point[str(symbol).replace("lambda", "lam")] for symbol in formula.symbols}
    entries = [float(sp.S(entry).subs(values)) for entry in formula.entries]
    return np.reshape(entries, formula.shape)
