"""A student's working folder, and JupyterLab on it."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.saving import save

FIRST_NOTEBOOK = "00_start_here.ipynb"
HAS_RUN = re.compile(rb'"execution_count": *\d')
LEFT_OUT = [
    "@jupyterlab/apputils-extension:announcements",  # a pop-up, which offers Jupyter's news
    # Earlier releases installed this. Once it is left on, every notebook opens as slides.
    "@deathbeds/jupyterlab-deck",
]


def init(folder: Path, course: Catalogue) -> list[str]:
    """Copy in the notebooks that `folder` lacks, and return their names. Nothing is overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    notebooks = sorted(course.notebooks.glob("*.ipynb"))
    missing = [notebook for notebook in notebooks if not (folder / notebook.name).exists()]
    for notebook in missing:
        save(folder / notebook.name, notebook.read_bytes())
    return [notebook.name for notebook in missing]


def program() -> str:
    """How to start `vi-course` in a shell. After `make lab` it is not on the PATH."""
    if shutil.which("vi-course"):
        return "vi-course"
    return quoted(Path(sysconfig.get_path("scripts"), "vi-course"))


def quoted(word: object) -> str:
    """A word of a command that we print, as this system's shell needs it."""
    return subprocess.list2cmdline([str(word)]) if os.name == "nt" else shlex.quote(str(word))


def last_worked_in(folder: Path) -> str:
    """Of the notebooks that have been run, the path in `folder` of the one that was saved last."""
    saved_at = {}
    for path in [*folder.glob("[!.]*.ipynb"), *folder.glob("[!.]*/[!.]*.ipynb")]:
        with suppress(OSError):
            if HAS_RUN.search(path.read_bytes()):
                saved_at[path.relative_to(folder).as_posix()] = path.stat().st_mtime_ns
    return max(saved_at, key=saved_at.__getitem__, default=FIRST_NOTEBOOK)


def lab(folder: Path, jupyter_arguments: Sequence[str]) -> None:
    """Run JupyterLab in this process until it is stopped."""
    from jupyterlab.labapp import LabApp

    # So that `!vi-course check` works in a cell, even if the environment was never activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    # So that its ticks and Greek letters reach the cell, whatever the code page of Windows.
    os.environ.setdefault("PYTHONIOENCODING", "utf-8")
    server = LabApp.initialize_server(
        [
            f"--ServerApp.root_dir={folder.resolve()}",
            f"--LabApp.default_url=/lab/tree/{quote(last_worked_in(folder))}",
            *jupyter_arguments,
        ]
    )
    server.web_app.settings["page_config_hook"] = _with_plugins_left_out
    server.start()


def _with_plugins_left_out(request: object, page: dict[str, Any]) -> dict[str, Any]:
    """For this server's pages alone, so none of the user's own settings is changed."""
    return page | {"disabledExtensions": [*page.get("disabledExtensions", []), *LEFT_OUT]}
