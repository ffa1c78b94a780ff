"""How long a student waits for a formula's verdict, and for a notebook's set-up cell.

Each formula exercise is checked with its answer and each known mistake, as the first check of
that exercise. Set-up cells are timed in new processes, in turn with the bare imports, and the
figure is the ratio of the medians of 5.
"""

import statistics
import subprocess
import sys
from functools import partial

import sympy as sp

from benchmarks._measure import report, timed
from vi_helpers import check
from vi_helpers.checking import Formula, formula
from vi_helpers.course.catalogue import installed

BARE = "import numpy, matplotlib.pyplot, sympy, ipywidgets"


def first_check(key: str, answer: object) -> float:
    formula._mark_scheme.cache_clear()
    return timed(lambda: check(key, answer)._repr_html_())[0]


def import_time(source: str) -> float:
    code = f"import time\nstarted = time.perf_counter()\n{source}\n"
    code += "print(time.perf_counter() - started)"
    return float(subprocess.check_output([sys.executable, "-c", code]).split()[-1])


def main() -> None:
    seconds = [
        first_check(key, answer)
        for chapter in installed().chapters.values()
        for key, exercise in chapter.exercises.items()
        if isinstance(exercise, Formula)
        for answer in [exercise.answer, *(mistake.answer for mistake in exercise.mistakes)]
    ]
    print(f"{len(seconds)} checks; the slowest took {max(seconds):.2f} s")
    report("median check, in seconds", statistics.median(seconds), at_most=0.1)

    x = sp.Symbol("x")
    tower = sp.exp(sp.exp(sp.exp(sp.exp(sp.exp(x)))))
    monsters = [tower, (x + 1) ** 10**30, sp.Integer(10) ** 10**5 * x, sp.gamma(sp.exp(x**8))]
    slowest = max(map(partial(first_check, "mean_field.fixed_point"), monsters))
    report("slowest check of a tower or a huge power, in seconds", slowest, at_most=0.1)

    ratios = {}
    for name, cells in installed().editions.items():
        pairs = [(import_time(cells.set_up), import_time(BARE)) for _ in range(5)]
        ours, bare = map(statistics.median, zip(*pairs, strict=True))
        ratios[name] = ours / bare
        print(f"{name}: set-up {ours:.2f} s, bare imports {bare:.2f} s")
    report("slowest set-up cell over the bare imports", max(ratios.values()), at_most=1.5)


if __name__ == "__main__":
    main()
