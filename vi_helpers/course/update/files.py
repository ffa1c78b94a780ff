"""Replacing a student's file, so that stopping at any moment leaves it whole."""

import shutil
import stat
from datetime import date
from itertools import count
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.saving import move_all, replacing, save, staging_folder
from vi_helpers.course.update.notebook import StudentNotebook

BACKUPS = ".backups"  # grading passes over hidden folders, so these are never a second version


def notebooks_at(place: Path) -> list[Path]:
    if place.is_dir():
        return sorted(place.glob("*.ipynb"))
    if not place.exists():
        raise CourseError(
            f"There is no {place}. Name the folder of your notebooks, or one of them."
        )
    return [place]


def next_backup_folder(folder: Path) -> Path:
    """One that does not exist yet. It is made when there is something to put in it."""
    paths = (folder / BACKUPS / f"{date.today()}-{number}" for number in count(1))
    return next(path for path in paths if not path.exists())


def replace(notebook: StudentNotebook, content: bytes, backups: Path, report: list[str]) -> None:
    """First the backup and the list of changes are on the disk, and only then the new file."""
    path = notebook.path
    if not path.stat().st_mode & stat.S_IWUSR:
        raise CourseError("it is read-only")
    with staging_folder(path.parent) as backup, replacing(path, content):
        save(backup / f"{path.name}.txt", "\n".join([*report, ""]).encode(errors="replace"))
        save(backup / path.name, notebook.content)
        shutil.copymode(path, backup / path.name)
        if path.read_bytes() != notebook.content:
            raise CourseError("it was saved during the update. Close it, and update again")
        move_all(backup, backups)
