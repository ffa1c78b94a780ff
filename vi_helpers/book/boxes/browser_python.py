"""The Python that a page downloads: Pyodide, and one archive with the checker and its libraries."""

import hashlib
import io
import json
import re
import subprocess
import sys
import tarfile
from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from vi_helpers.book.registries import npm_package, numpy_wheel
from vi_helpers.checking import CourseError
from vi_helpers.course.authoring.own_chapter import files_to_hand_out
from vi_helpers.course.saving import write_all

PACKAGE = Path(__file__).parents[2]
# These are plain Python, so the browser gets the very versions that the instructor grades with.
LIBRARIES = ("autograd", "jinja2", "markupsafe", "mpmath", "sympy")
PYODIDE = {
    "loader": "pyodide.mjs",
    "runtime": "pyodide.asm.mjs",
    "wasm": "pyodide.asm.wasm",
    "stdlib": "python_stdlib.zip",
    "lock": "pyodide-lock.json",
}
NEEDED = re.compile(r"\.py$|wasm32-emscripten\.so$|LICEN[SC]E")
NOT_NEEDED = re.compile(r"^\.\.|/(tests|benchmarks|f2py)/|__pycache__")

Files = dict[str, bytes]


def write(folder: Path, own_chapters: Iterable[Path]) -> None:
    """Each file is named by its content, so a browser never mixes two editions."""
    files = {f"lib/{name}": content for name, content in _library().items()}
    files |= {f"own/{name}": content for name, content in _own(own_chapters).items()}
    contents = {
        part: (npm_package("pyodide") / name).read_bytes() for part, name in PYODIDE.items()
    }
    contents["course"] = _archive(files)
    folder.mkdir()
    index = {}
    for part, content in contents.items():
        digest = hashlib.sha256(content)
        name = f"{part}-{digest.hexdigest()[:12]}{Path(PYODIDE.get(part, 'course.txz')).suffix}"
        (folder / name).write_bytes(content)
        index[part] = {"name": name, "integrity": f"sha256-{b64encode(digest.digest()).decode()}"}
    (folder / "index.json").write_text(json.dumps(index))


def refuse_unless_it_runs(own_chapter: Path) -> None:
    rehearsal = "vi_helpers.book.in_browser.rehearsal"
    command = [sys.executable, "-m", rehearsal, *LIBRARIES, "numpy", "vi_helpers"]
    with TemporaryDirectory() as scratch:
        write_all(Path(scratch), files_to_hand_out(own_chapter).items())
        run = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    if run.returncode:
        why = f"{own_chapter.name} cannot be checked in a browser. {run.stderr.strip()}"
        has = "NumPy, SymPy, autograd and the common functions of scipy.special"
        raise CourseError(f"{why}\nIn the book, its exercises and problems can use only {has}.")


def edition(own_chapters: Iterable[Path]) -> str:
    """It changes whenever a verdict might, and a saved verdict counts only under its own."""
    return _digest({"library": _digest_of_library().encode()} | _own(own_chapters))


@cache
def _digest_of_library() -> str:
    return _digest(_library())


def _digest(files: Mapping[str, bytes]) -> str:
    return hashlib.sha256(b"".join(files[name] for name in sorted(files))).hexdigest()[:12]


def _own(chapters: Iterable[Path]) -> Files:
    return {name: each for folder in chapters for name, each in files_to_hand_out(folder).items()}


@cache
def _library() -> Files:
    ours = [*PACKAGE.rglob("*.py"), *PACKAGE.glob("chapters/*/*.md")]
    files = {path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in ours}
    for library in LIBRARIES:
        for path in distribution(library).files or []:
            if _is_needed(path.as_posix()):
                files[path.as_posix()] = path.read_binary()
    with ZipFile(numpy_wheel()) as numpy:
        return files | {name: numpy.read(name) for name in numpy.namelist() if _is_needed(name)}


def _is_needed(name: str) -> bool:
    return bool(NEEDED.search(name)) and not NOT_NEEDED.search(name)


def _archive(files: Mapping[str, bytes]) -> bytes:
    """With no dates in it, so that the same files are not downloaded again after each build."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz") as archive:
        for name in sorted(files):
            entry = tarfile.TarInfo(name)
            entry.size = len(files[name])
            archive.addfile(entry, io.BytesIO(files[name]))
    return packed.getvalue()
