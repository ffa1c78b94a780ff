"""Keeping keys, seeds, solutions and marks out of a folder that is handed out."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.terms import terms_in
from vi_helpers.course.notebook.recognise import read_cells

LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")  # a system makes these for itself
BOOK_LIST = ".vi-book.json"  # a built book has this list of its files
PRIVATE = ("*.seed.json", "key-[0-9]*", "paper-[0-9]*", "results.json", "*.ipynb")


def refuse_other_files(out: Path, names: Collection[str]) -> None:
    """Any file might be a secret, so a folder to hand out holds only those that are named."""
    others = [
        path
        for path in sorted(out.rglob("*"))
        if (path.is_file() or path.is_symlink())
        and path.name not in LITTER
        and path.relative_to(out).as_posix() not in names
    ]
    if others:
        more = f", and {len(others) - 1} more" if others[1:] else ""
        why = f"Everything in {out} is to be handed out, and it has other files: {others[0]}{more}."
        raise CourseError(f"{why} Move them, or name a new folder for --out.")


def refuse_private_files(names: Iterable[str]) -> None:
    """Among those of a chapter's folder that would be handed out, such as its data."""
    for name in names:
        if any(map(Path(name).match, PRIVATE)):
            todo = "Move it out of that folder, or into its solutions/."
            raise CourseError(f"{name} would be handed out with its chapter. {todo}")


def refuse_handout(out: Path, *private: Path) -> None:
    """Before a secret goes into `out`. A folder that holds a `private` path is no handout."""
    refuse_book(out)
    for folder in [out.resolve(), *out.resolve().parents]:
        if any(path.resolve().is_relative_to(folder) for path in private):
            return
        if any(map(_is_assigned, folder.glob("*.ipynb"))):
            why = f"{folder} is handed out to students, and this must not be."
            raise CourseError(f"{why} Name a folder outside it.")


def refuse_book(place: Path) -> None:
    for folder in [place.resolve(), *place.resolve().parents]:
        if (folder / BOOK_LIST).exists():
            why = f"{folder} is a book that is published, and this must not be."
            raise CourseError(f"{why} Use a folder outside it.")


def _is_assigned(notebook: Path) -> bool:
    with suppress(CourseError, OSError):
        return terms_in(cell.source for cell in read_cells(notebook.read_bytes())) is not None
    return False
