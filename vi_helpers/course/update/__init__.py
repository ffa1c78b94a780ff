"""`vi-course update`: bringing a student's notebooks to the current edition.

notebook.py reads a student's file, matching.py finds the course's cells in it, and changes.py
lists what the course has changed since. harmless_changes.py holds back whatever could alter a
mark, and files.py replaces the file.
"""

from contextlib import suppress
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.saving import clear_leftovers
from vi_helpers.course.update import files, update_report
from vi_helpers.course.update.changes import changes_to, rewritten
from vi_helpers.course.update.notebook import StudentNotebook, read
from vi_helpers.course.working_folder import program, quoted

__all__: list[str] = []

DEFAULT_FOLDER = Path("my-course")


def update(place: Path, course: Catalogue) -> list[str]:
    """Update a notebook, or those in a folder, and return the lines that say what changed."""
    paths = files.notebooks_at(place)
    folder = place if place.is_dir() else place.parent
    clear_leftovers(folder)
    backups = files.next_backup_folder(folder)
    lines: list[str] = []
    updated = current = 0
    for path in paths:
        try:
            notebook = read(path, course)
            if notebook is None:
                continue
            report = _update(notebook, backups)
        except (CourseError, OSError) as problem:
            lines.append(update_report.left_alone(path, problem))
            continue
        lines += report
        updated += bool(report)
        current += not report
    if updated or current:
        return lines + update_report.summary(updated, current, backups)
    raise CourseError("\n".join(lines) or update_report.none_of_ours(place))


def update_notice(folder: Path, course: Catalogue) -> str:
    """One line if any notebook in the folder is out of date. This writes nothing."""
    count = 0
    for path in folder.glob("*.ipynb"):
        with suppress(CourseError, OSError):
            notebook = read(path, course)
            count += bool(notebook and changes_to(notebook))
    if not count:
        return ""
    where = "" if folder == DEFAULT_FOLDER else f" {quoted(folder)}"
    return update_report.available(count, f"{program()} update{where}")


def _update(notebook: StudentNotebook, backups: Path) -> list[str]:
    from vi_helpers.course.update.harmless_changes import (
        harmless,  # it loads IPython, which is slow
    )

    changes = harmless(changes_to(notebook), notebook)
    if not changes:
        return []
    report = update_report.what_changed(notebook, changes)
    files.replace(notebook, rewritten(notebook, changes), backups, report)
    return report
