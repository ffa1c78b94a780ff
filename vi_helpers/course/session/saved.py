"""The file in which the running notebook was last saved."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from vi_helpers.checking import CourseError
from vi_helpers.course.notebook.recognise import Cell, read_cells
from vi_helpers.course.session.place import Place, notebooks_place

VERDICT = re.compile(r"[✓◐✗○!?◆] [^:\n]*")  # its heading
SHOWN_AS = ("text/html", "text/markdown")  # a verdict's metadata is under the one that it used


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

    place: Place
    cells: tuple[Cell, ...]
    runs: tuple[LastRun, ...]


def saved_notebook() -> SavedNotebook:
    """Raises `CourseError`, with the reason, if the file cannot be read."""
    place = notebooks_place()
    try:
        status = place.path.stat()
        return _read(place, (status.st_mtime_ns, status.st_size))
    except FileNotFoundError:
        remedy = "If you have renamed or moved it, restart the kernel"
        raise CourseError(f"{place.path.name} is no longer there. {remedy}") from None
    except (OSError, CourseError) as problem:
        raise CourseError(f"{place.path.name}: {problem}") from None


@lru_cache(maxsize=1)
def _read(place: Place, version: tuple[int, int]) -> SavedNotebook:
    """`version` is only there so that a file saved again is read again."""
    content = place.path.read_bytes()
    cells = read_cells(content)
    return SavedNotebook(place, cells, tuple(map(_last_run, json.loads(content)["cells"])))


def _last_run(cell: dict[str, Any]) -> LastRun:
    outputs = cell.get("outputs") or []
    shown = ["".join(output.get("data", {}).get("text/plain", "")) for output in outputs]
    headings = [found[0] for text in shown if (found := VERDICT.match(text))]
    notes = [output.get("metadata", {}).get(kind, {}) for output in outputs for kind in SHOWN_AS]
    points = [note["points"] for note in notes if isinstance(note.get("points"), int | float)]
    count = cell.get("execution_count") or 0
    return LastRun(count, headings[-1] if headings else "", points[-1] if points else None)
