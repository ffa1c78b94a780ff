"""The file in which the running notebook was last saved."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.folder import program
from vi_helpers.course.recognising import Cell, read_cells


@dataclass(frozen=True, eq=False)
class Saved:
    """It lacks whatever the student has typed since."""

    name: str
    cells: tuple[Cell, ...]


def saved_notebook() -> Saved:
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
def _read(path: Path, version: tuple[int, int]) -> Saved:
    """`version` is only there so that a file saved again is read again."""
    return Saved(path.name, read_cells(path.read_bytes()))
