"""Drawn widgets are kept in the user's cache, under a hash of all that went into them."""

import hashlib
import pickle
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

import vi_helpers
from vi_helpers.book.sliders.frames import Drawn
from vi_helpers.book.sliders.recipes import Recipe
from vi_helpers.course.saving import save

PACKAGE = Path(vi_helpers.__file__).parent
DRAWS_WITH = ["book/sliders", "chapters", "datasets", "explore", "inference", "models", "plots"]
LIBRARIES = ["autograd", "contourpy", "matplotlib", "numpy", "pandas", "pillow", "scipy"]
DAYS_KEPT = 30  # since a build last used it


def recall(recipe: Recipe) -> list[Drawn] | None:
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        if _is_the_courses(recipe):
            widgets = pickle.loads(_path(recipe).read_bytes())
            _path(recipe).touch()
            return widgets
    return None


def keep(recipe: Recipe, widgets: list[Drawn]) -> None:
    if _is_the_courses(recipe):
        save(_path(recipe), pickle.dumps(widgets))


def forget_unused() -> None:
    for path in _folder().glob("*.pickle"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > DAYS_KEPT * 24 * 3600:
                path.unlink()


def _is_the_courses(recipe: Recipe) -> bool:
    """An instructor's own notebook may read any file, so its widgets are drawn at each build."""
    return (recipe.folder.parent / "vi_helpers").is_dir()


def _folder() -> Path:
    return user_cache_path("vi-course") / "sliders"


def _path(recipe: Recipe) -> Path:
    key = hashlib.sha256(repr((_code(), recipe.sources)).encode()).hexdigest()
    return _folder() / f"{key}.pickle"


@cache
def _code() -> str:
    digest = hashlib.sha256(repr([version(library) for library in LIBRARIES]).encode())
    for path in sorted(_files()):
        digest.update(path.relative_to(PACKAGE).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


def _files() -> Iterator[Path]:
    for folder in DRAWS_WITH:
        for path in (PACKAGE / folder).rglob("*"):
            if path.is_file() and path.suffix not in (".pyc", ".html", ".css", ".js"):
                yield path
