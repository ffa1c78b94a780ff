"""Other people's programs that the book carries. npm and pip fetch each once, into a cache."""

import shutil
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from vi_helpers.checking import CourseError

FROM_NPM = {"katex": "0.19.6", "markdown-it": "15.2.2", "pyodide": "314.0.8"}
# NumPy is compiled for one Python and one platform, so change these together with Pyodide.
NUMPY = "numpy==2.6.0"
FOR_PYODIDE = ["--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32"]


def npm_package(name: str) -> Path:
    """The folder of its files."""
    npm = shutil.which("npm")
    if npm is None:
        raise CourseError("The book needs npm, to fetch KaTeX and Pyodide. Install Node.js.")
    pinned = f"{name}@{FROM_NPM[name]}"
    archive = _fetched(pinned, [npm, "pack", pinned])
    folder = archive.parent / "package"
    if not folder.exists():
        with TemporaryDirectory(dir=archive.parent) as scratch, tarfile.open(archive) as files:
            files.extractall(scratch, filter="data")
            Path(scratch, "package").rename(folder)
    return folder


def numpy_wheel() -> Path:
    """For the browser's Python."""
    download = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    return _fetched(NUMPY, [*download, *FOR_PYODIDE, NUMPY])


def _fetched(pinned: str, command: Sequence[str]) -> Path:
    """The one file that the command writes."""
    folder = user_cache_path("vi-course", ensure_exists=True) / pinned
    if not folder.exists():
        with TemporaryDirectory(dir=folder.parent) as scratch:
            download = Path(scratch, "download")
            download.mkdir()
            run = subprocess.run(command, cwd=download, capture_output=True, text=True)
            if run.returncode:
                raise CourseError(f"{pinned} could not be fetched:\n{run.stderr.strip()[-800:]}")
            download.rename(folder)
    return next(path for path in folder.iterdir() if path.is_file())
