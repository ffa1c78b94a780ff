"""`python -m benchmarks._parts` prints the seconds to check a part, with the package it finds."""

import gc
import io
import json
from contextlib import redirect_stdout

import numpy as np
import sympy as sp

from benchmarks._measure import timed
from vi_helpers import practice
from vi_helpers.checking import Part, tex
from vi_helpers.course.catalogue import installed
from vi_helpers.course.problems.families import Family, families_in

N_DRAWS = 4
LATER = ("mixture", "topics", "regression", "logistic", "ising")  # the other side lacks these
# All parts of a problem are answered in one way, so each wrong one is tried for follow-through.
ANSWERS = {
    "right parts": lambda part: part.answer,
    "known mistakes": lambda part: part.mistakes[0].answer,
    "unknown mistakes": lambda part: np.array(
        np.array(part.answer) * sp.Rational(7, 3) + 2
    ).tolist(),
}


def seconds_to_check(family: Family, number: int, kind: str) -> float:
    with redirect_stdout(io.StringIO()):
        problem = practice(family.name, number)
    parts: dict[str, Part] = family.numbered(number).by_letter
    typed = {letter: tex(ANSWERS[kind](part)) for letter, part in parts.items()}
    return timed(lambda: [problem.check(*each)._repr_html_() for each in typed.items()])[0]


if __name__ == "__main__":
    folders = [folder for folder in installed().folders.values() if folder.name not in LATER]
    families = [each for folder in folders for each in families_in(folder)]
    for family in families:  # which may import
        seconds_to_check(family, 0, "unknown mistakes")
    gc.freeze()
    n_parts = N_DRAWS * sum(len(family.simplest.parts) for family in families)
    seconds = {}
    for place, kind in enumerate(ANSWERS):  # each has draws of its own, so that none is cached
        numbers = range(1 + place * N_DRAWS, 1 + (place + 1) * N_DRAWS)
        total = sum(seconds_to_check(family, n, kind) for family in families for n in numbers)
        seconds[kind] = total / n_parts
    print(json.dumps(seconds))
