"""The folder that `--out` names. Only an earlier book's own files are ever replaced or removed."""

import json
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course import saving
from vi_helpers.course.assignments import secrecy
from vi_helpers.course.formats import reading_json

FORMAT = 1
FOR_THE_HOST = (".git", "CNAME")  # which a site that is published from a branch has


def refuse_unfit(out: Path, private: Iterable[Path]) -> None:
    """`private` has the instructor's files, and the folders of their chapters."""
    if out.exists() and not out.is_dir():
        raise CourseError(f"--out names the site's folder, and {out} is a file.")
    for path in private:
        if path.resolve().is_relative_to(out.resolve()):
            why = f"--out {out} holds {path.name}, which must not be published."
            raise CourseError(f"{why} Name a new folder.")
        if out.resolve().is_relative_to(path.resolve()):
            raise CourseError(f"--out {out} is inside a chapter's folder. Name a folder beside it.")
    saving.clear_leftovers(out)
    hosts = [name for name in _names_in(out) if name.split("/")[0] in FOR_THE_HOST]
    secrecy.refuse_other_files(out, {*_listed_in(out), *hosts, secrecy.BOOK_LIST})


def replace(out: Path, site: Path) -> None:
    """The list of files is true at every moment, so that the next build can follow a crash."""
    earlier, new = _listed_in(out), _names_in(site)
    with saving.staging_folder(out) as staging:
        shutil.copytree(site, staging, dirs_exist_ok=True, copy_function=shutil.copyfile)
        _save_list(out, earlier | new)
        saving.move_all(staging, out)
    for name in (earlier - new) & _names_in(out):
        (out / name).unlink()
    _save_list(out, new)


def _names_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _listed_in(out: Path) -> set[str]:
    path = out / secrecy.BOOK_LIST
    if not path.exists():
        return set()
    damaged = f"{path} is damaged, so the book's own files are not known. Name a new folder."
    with reading_json(path, FORMAT, if_damaged=damaged) as (_, stored):
        return set(stored["files"])


def _save_list(out: Path, names: Collection[str]) -> None:
    stored = json.dumps({"format": FORMAT, "files": sorted(names)}, indent=0)
    saving.save(out / secrecy.BOOK_LIST, stored.encode())
