"""Writing files so that an interrupt or a crash leaves the earlier ones whole."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from vi_helpers.checking import CourseError

UNFINISHED = ".unfinished-"


@contextmanager
def folder_aside(out: Path) -> Iterator[Path]:
    """A temporary folder in `out`, from which a file can be moved into place at one stroke.

    It is not one of `tempfile`'s: on Windows, a file keeps their owner-only rights when it moves.
    """
    aside = out / f"{UNFINISHED}{secrets.token_hex(8)}"
    lock = _lock_of(aside)
    try:
        out.mkdir(parents=True, exist_ok=True)
        clear_leftovers(out)
        lock.acquire()
        aside.mkdir()
    except OSError as problem:
        _remove(aside, lock)
        raise CourseError(f"Nothing can be written in {out}: {problem.strerror}.") from None
    try:
        yield aside
    finally:
        _remove(aside, lock)


@contextmanager
def only_one(lock_file: Path, refusal: str) -> Iterator[None]:
    """Refuses while another program is in here. One that is killed holds nobody up."""
    try:
        held = FileLock(lock_file).acquire(blocking=False)
    except Timeout:
        raise CourseError(refusal) from None
    with held:
        yield


def clear_leftovers(out: Path) -> None:
    """Removes the temporary folders of programs that were killed. A running one holds a lock."""
    for aside in filter(Path.is_dir, out.glob(f"{UNFINISHED}*")):
        lock = _lock_of(aside)
        with suppress(OSError):
            lock.acquire(blocking=False)
            _remove(aside, lock)


def _lock_of(aside: Path) -> FileLock:
    return FileLock(f"{aside}.lock")


def _remove(aside: Path, lock: FileLock) -> None:
    shutil.rmtree(aside, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def write_all(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def move_all(aside: Path, out: Path, first: Collection[str] = ()) -> None:
    """After the `first`, the files in folders go, since those above them name them."""
    written = [path for path in aside.rglob("*") if path.is_file()]
    with _uninterrupted():
        for path in sorted(written, key=lambda path: (path.name not in first, -len(path.parts))):
            _move(path, out / path.relative_to(aside))


def save(path: Path, content: bytes) -> None:
    """One file, which is on the disk when this returns. A link stays a link."""
    path = path.resolve()
    with folder_aside(path.parent) as aside:
        with (aside / path.name).open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, aside / path.name)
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
