"""Lets a package hand out modules as attributes, importing each when first asked for."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

CHAPTERS = Path(__file__).parent / "chapters"


def submodules(package: str, *, in_chapters: str | None = None) -> Callable[[str], ModuleType]:
    """A module-level `__getattr__` for `package`, which gives its own modules.

    With `in_chapters="plots"`, a chapter's name also gives that chapter's plots.py.
    """

    def load(name: str) -> ModuleType:
        if find_spec(f"{package}.{name}") is not None:
            return import_module(f"{package}.{name}")
        if in_chapters and (CHAPTERS / name / f"{in_chapters}.py").exists():
            return import_module(f"vi_helpers.chapters.{name}.{in_chapters}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load
