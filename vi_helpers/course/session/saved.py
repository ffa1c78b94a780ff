"""The file in which the running notebook was last saved."""

import json
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from vi_helpers.checking import CourseError
from vi_helpers.course.notebook.recognise import Cell, read_cells
from vi_helpers.course.working_folder import program

VERDICT = re.compile(r"[✓◐✗○!?◆] [^:\n]*")  # its heading


@dataclass(frozen=True)
class LastRun:
    """Of a cell. `count` is the number beside it, or 0. `verdict` is a heading, or "".

    It has `points` if that verdict gave a share.
    """

    count: int
    verdict: str
    points: float | None


@dataclass(frozen=True, eq=False)
class SavedNotebook:
    """It lacks whatever the student has typed since. Each of its `cells` has one of the `runs`."""

    name: str
    cells: tuple[Cell, ...]
    runs: tuple[LastRun, ...]


def saved_notebook() -> SavedNotebook:
    """Raises `CourseError`, with the reason, if the file cannot be read."""
    path = _path()
    if path is None:
        raise CourseError("only JupyterLab tells Python which file this notebook is")
    try:
        status = path.stat()
        return _read(path, (status.st_mtime_ns, status.st_size))
    except FileNotFoundError:
        remedy = "If you have renamed or moved it, restart the kernel"
        raise CourseError(f"{path.name} is no longer there. {remedy}") from None
    except (OSError, CourseError) as problem:
        raise CourseError(f"{path.name}: {problem}") from None


def how_to_check() -> str:
    """What to do, in this notebook, to run `vi-course check` on it."""
    path = _path()
    if path is None or not path.exists():  # no path is shown, as the solutions store this output
        return "save, and run `vi-course check NOTEBOOK` in a terminal, with this file's name"
    file = path.name if path.parent == Path.cwd() else path
    return f'save, and run `!{program()} check "{file}"` in a new cell'


def _path() -> Path | None:
    """JupyterLab sets this as a kernel starts, so it misses a rename until the next restart."""
    name = os.environ.get("JPY_SESSION_NAME")
    return Path(name) if name else None


@lru_cache(maxsize=1)
def _read(path: Path, version: tuple[int, int]) -> SavedNotebook:
    """`version` is only there so that a file saved again is read again."""
    content = path.read_bytes()
    cells = read_cells(content)
    return SavedNotebook(path.name, cells, tuple(map(_last_run, json.loads(content)["cells"])))


def _last_run(cell: dict[str, Any]) -> LastRun:
    outputs = cell.get("outputs") or []
    shown = ["".join(output.get("data", {}).get("text/plain", "")) for output in outputs]
    headings = [found[0] for text in shown if (found := VERDICT.match(text))]
    notes = [output.get("metadata", {}).get("text/html", {}) for output in outputs]
    points = [note["points"] for note in notes if isinstance(note.get("points"), int | float)]
    count = cell.get("execution_count") or 0
    return LastRun(count, headings[-1] if headings else "", points[-1] if points else None)
