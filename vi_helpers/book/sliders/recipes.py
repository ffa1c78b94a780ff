"""Which cells show widgets, and the least code that makes each of those widgets again."""

import re
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

import nbformat
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbformat import NotebookNode
from traitlets.config import Config

from vi_helpers.course.authoring.build import RUN_ME, WIDGET
from vi_helpers.course.notebook.dependencies import Dependencies
from vi_helpers.explore.explorer import Explorer

READY_MADE = re.compile(r"(live\()?(?P<call>explore\.\w+\.\w+\(\))(?(1)\))")


@dataclass(frozen=True)
class Recipe:
    """The last of the `sources` shows the widget. Equal recipes make the same widget."""

    sources: tuple[str, ...]
    folder: Path
    place: str = field(compare=False)  # for a message


def recipes_in(solution: Path) -> Iterator[tuple[str, Recipe]]:
    """Each with the id of its cell."""
    cells = nbformat.read(solution, as_version=4).cells
    sources = [cell.source if cell.cell_type == "code" else "" for cell in cells]
    for number, cell in enumerate(cells, start=1):
        if _shows_a_widget(cell):
            place = f"{solution.name}, cell {number}"
            yield cell.id, Recipe(_needed(sources[:number]), solution.resolve().parent, place)


def explorers(recipe: Recipe) -> list[Explorer]:
    """Run it as a kernel would, and give what its last cell shows. This needs its own process."""
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shown: list[Explorer] = []
    shell.display_formatter.ipython_display_formatter.for_type(Explorer, shown.append)
    shell.reset()
    with chdir(recipe.folder), capture_output(display=False):
        for source in recipe.sources:
            shown.clear()
            shell.run_cell(source).raise_error()
    return shown


def _shows_a_widget(cell: NotebookNode) -> bool:
    shown = [output.get("data", {}) for output in cell.get("outputs", [])]
    return any(WIDGET in data or data.get("text/plain") == RUN_ME for data in shown)


def _needed(sources: list[str]) -> tuple[str, ...]:
    """For the last of the `sources`. A ready-made widget is the same wherever it is shown."""
    if ready_made := READY_MADE.fullmatch(sources[-1].strip()):
        return "from vi_helpers import explore", ready_made["call"]
    return tuple(sources[place] for place in Dependencies(sources).closure([len(sources) - 1]))
