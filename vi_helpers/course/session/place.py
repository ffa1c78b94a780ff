"""Where the running notebook's file is. Each front end says so in its own way, if at all."""

from pathlib import Path
from typing import NamedTuple

from vi_helpers.checking import CourseError
from vi_helpers.checking.front_end import VS_CODES_SUFFIX, file_in_vs_code, front_end, session


class Place(NamedTuple):
    """It `may_be_a_copy` if it was found by its name alone, on a server that VS Code uses."""

    path: Path
    may_be_a_copy: bool = False


def notebooks_place() -> Place:
    """As it was when the kernel started. Raises `CourseError`, with the reason, if not known."""
    if front_end() == "Colab":
        raise CourseError("Colab keeps this notebook where Python cannot read it")
    if front_end() == "VS Code":
        return _place_in_vs_code()
    if not session():
        raise CourseError("only JupyterLab and VS Code tell Python which file this notebook is")
    return Place(Path(session()))


def _place_in_vs_code() -> Place:
    """With a kernel on a server, the editor's own path may be on another computer."""
    edited = file_in_vs_code()
    if edited and (Path(edited).is_file() or not session()):
        return Place(Path(edited))
    home, name = Path(session()).parent, VS_CODES_SUFFIX.sub("", Path(session()).name)
    folders = [home, home / "my-course", *home.glob("my-course/[!.]*/")]
    found = [folder / name for folder in folders if (folder / name).is_file()]
    if len(found) != 1:
        how_many = "more than one file" if found else "no file"
        raise CourseError(f"Python runs on a server, where I found {how_many} called {name}")
    return Place(found[0], may_be_a_copy=True)
