"""The course's data, shipped in the package. data/SOURCES.md has the columns and the credits."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["describe", "load"]

_FOLDER = Path(__file__).parent / "data"


def load(name: str) -> "pd.DataFrame":
    """A fresh copy of a data set, such as "randhie"."""
    import pandas as pd  # slow to import, and most of the course does without it

    path = _path(name)
    return pd.read_csv(path) if ".csv" in path.suffixes else pd.read_json(path, lines=True)


def describe(name: str) -> str:
    """What a data set's columns mean, and whom to credit for it."""
    sections = (_FOLDER / "SOURCES.md").read_text(encoding="utf-8").split("\n## ")
    return next(section for section in sections if section.startswith(_path(name).name)).strip()


def _path(name: str) -> Path:
    paths = {path.name.partition(".")[0]: path for path in sorted(_FOLDER.iterdir())}
    del paths["SOURCES"]
    if name not in paths:
        raise ValueError(f"name: there is no data set {name!r}. Choose from {', '.join(paths)}.")
    return paths[name]
