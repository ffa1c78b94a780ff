"""Which cells of a copy of a notebook would only repeat what nbval runs in its solution."""

from pathlib import Path

import nbformat

from vi_helpers.course.notebook.dependencies import Dependencies
from vi_helpers.course.notebook.names import names_in

SOLUTIONS = Path(__file__).parents[1] / "solutions"
VERDICTS = {"check", "check_steps", "progress"}


def code_of(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def makers(sources):
    """For each cell, the places of the cells that made the names that it needs."""
    dependencies = Dependencies(sources)
    return [sorted(set(dependencies.makers(place).values())) for place in range(len(sources))]


def histories(sources):
    """Each cell's code, with that of the cells that it depends on, but for the set-up cell."""
    found = []
    for source, places in zip(sources, makers(sources), strict=True):
        found.append((source, *(found[place] for place in places if place > 0)))
    return found


def worth_running(sources, solution):
    """The places of the checks, of the cells that the solution lacks, and of what those need."""
    already_run, needs = set(histories(solution)), makers(sources)
    chosen = {0}
    for place, history in reversed(list(enumerate(histories(sources)))):
        if history not in already_run or names_in(sources[place]).needs & VERDICTS:
            chosen.add(place)
        if place in chosen:
            chosen.update(needs[place])
    return chosen


def solution_of(name):
    return nbformat.read(SOLUTIONS / f"{name}.ipynb", 4)


def repeats_in(notebook, name):
    """The cells of this copy that compute just what they do in solutions/NAME.ipynb."""
    chosen = worth_running(code_of(notebook), code_of(solution_of(name)))
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [cell for place, cell in enumerate(code) if place not in chosen]
