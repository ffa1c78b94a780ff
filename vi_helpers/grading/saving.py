"""Writing files so that an interrupt or a crash leaves the earlier ones whole."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vi_helpers.checking import CourseError


@contextmanager
def folder_aside(out: Path) -> Iterator[Path]:
    """A temporary folder in `out`, from which a file can be moved into place at one stroke."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        aside = tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out)
    except OSError as problem:
        raise CourseError(f"Nothing can be written in {out}: {problem.strerror}.") from None
    with aside:
        yield Path(aside.name)


def write_all(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def move_all(aside: Path, out: Path, first: str = "") -> None:
    """After the `first`, the files in folders go, since those above them name them."""
    written = [path for path in aside.rglob("*") if path.is_file()]
    with _uninterrupted():
        for path in sorted(written, key=lambda path: (path.name != first, -len(path.parts))):
            _move(path, out / path.relative_to(aside))


def save(path: Path, content: bytes) -> None:
    """One file, which is on the disk when this returns."""
    with folder_aside(path.parent) as aside:
        with (aside / path.name).open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        _move(aside / path.name, path)


def _move(written: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    try:
        written.replace(place)
    except PermissionError:
        why = "If it is open in a spreadsheet, close it and try again."
        raise CourseError(f"{place} cannot be replaced. {why}") from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # which alone hears Ctrl-C
        yield
        return
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
