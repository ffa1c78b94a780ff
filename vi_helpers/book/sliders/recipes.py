"""Which cells show widgets, and the least code that makes each of those widgets again."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib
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


class Shell(InteractiveShell):
    def enable_gui(self, gui: object = None) -> None:
        """`%matplotlib` calls this, but there is no window to open."""


def start_in(folder: Path) -> None:
    """Make this process like a kernel that was started there, which can import its modules."""
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    matplotlib.use("agg")
    Shell.instance(config=Config(HistoryManager={"enabled": False}))


def explorers(recipe: Recipe) -> list[Explorer]:
    """Those that its last cell shows. The process must have called `start_in`."""
    shell: Any = Shell.instance()
    shown: list[Explorer] = []
    shell.display_formatter.ipython_display_formatter.for_type(Explorer, shown.append)
    shell.reset()
    with capture_output(display=False):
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
