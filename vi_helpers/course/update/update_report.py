"""What `update` says."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from vi_helpers.course.notebook.written_answers import opening
from vi_helpers.course.update.changes import Added, Change, Kept, Replaced
from vi_helpers.course.update.notebook import StudentNotebook

IF_OPEN = [
    "If one of them is open in JupyterLab, choose File ▸ Reload Notebook from Disk.",
    "If you have typed in it since it was saved, save first, choose Overwrite, and update again.",
]


def available(count: int, command: str) -> str:
    has = f"The course has an update for {count} of your notebooks, which keeps your answers."
    return f"{has} To get it, run: {command}"


def none_of_ours(place: Path) -> str:
    if place.is_dir():
        return f"None of the course's notebooks is in {place}."
    return f"{place} is not one of the course's notebooks."


def left_alone(path: Path, problem: Exception) -> str:
    why = problem.strerror if isinstance(problem, OSError) else problem
    return f"{path.name} was left alone: {why}."


def summary(updated: int, current: int, backups: Path) -> list[str]:
    if not updated:
        return [f"Nothing was changed. Notebooks already up to date: {current}."]
    return [
        "",
        f"Notebooks updated: {updated}. Already up to date: {current}.",
        "Your answers and your own cells are as you left them.",
        f"The earlier files, and these lists of changes, are in {backups}",
        *IF_OPEN,
    ]


def what_changed(notebook: StudentNotebook, changes: Sequence[Change]) -> list[str]:
    lines = [line for change in changes for line in _lines_about(change, notebook)]
    return [notebook.path.name, *(f"  {line}" for line in lines)]


def _lines_about(change: Change, notebook: StudentNotebook) -> Iterator[str]:
    match change:
        case Added(place, cells):
            headed = [cell for cell in cells[1:] if cell.source.startswith(("## ", "### "))]
            titles = ", ".join(_title(cell.source) for cell in [cells[0], *headed])
            number = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
            where = " at the end" if place == len(notebook.cells) else ""
            yield f"Added {number}{where}: {titles}"
        case Replaced(_, old, None):
            yield f"Removed {_title(old)}"
        case Replaced(_, old, _):
            yield f"Revised {_title(old)}"
        case Kept():
            yield from _kept(change, notebook)


def _kept(change: Kept, notebook: StudentNotebook) -> Iterator[str]:
    why = "you edited it" if change.is_edited else "your work depends on it"
    kept = f"Kept {_title(notebook.cells[change.place].source or change.old)}, because {why}."
    if change.new is None:
        yield f"{kept} The course has removed that cell."
        return
    yield f"{kept} The course has changed that cell."
    if change.copy_at is not None:
        side = "below yours" if change.copy_at > change.place else "above yours"
        where = "at the end" if change.copy_at == len(notebook.cells) else side
        yield f"  The new version has been put {where}."
    still_ours = {line for cell in notebook.ours.current for line in cell.source.split("\n")}
    old, new = change.old.split("\n"), change.new.source.split("\n")
    moved = still_ours if change.new.cell_type != "code" else set()
    was = [f"  Was: {line}" for line in old if line and line not in new and line not in moved]
    now = [f"  Now: {line}" for line in new if line and line not in old]
    yield from was + now or ["  The change only moves some of its lines."]


def _title(source: str) -> str:
    first_line = source.strip().partition("\n")[0].lstrip("# ")
    return f"“{opening(first_line, 50)}”"
