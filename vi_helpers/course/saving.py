"""Writing files so that an interrupt or a crash leaves the earlier ones whole."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from vi_helpers.checking import CourseError

UNFINISHED = ".unfinished-"


@contextmanager
def staging_folder(out: Path) -> Iterator[Path]:
    """A temporary folder in `out`, from which a file can be moved into place at one stroke.

    It is not one of `tempfile`'s: on Windows, a file keeps their owner-only rights when it moves.
    """
    staging = out / f"{UNFINISHED}{secrets.token_hex(8)}"
    lock = _lock_of(staging)
    try:
        out.mkdir(parents=True, exist_ok=True)
        clear_leftovers(out)
        lock.acquire()
        staging.mkdir()
    except OSError as problem:
        _remove(staging, lock)
        raise CourseError(f"Nothing can be written in {out}: {problem.strerror}.") from None
    try:
        yield staging
    finally:
        _remove(staging, lock)


@contextmanager
def exclusive_lock(lock_file: Path, refusal: str) -> Iterator[None]:
    """Refuses while another program is in here. One that is killed holds nobody up."""
    try:
        held = FileLock(lock_file).acquire(blocking=False)
    except Timeout:
        raise CourseError(refusal) from None
    with held:
        yield


def clear_leftovers(out: Path) -> None:
    """Removes the temporary folders of programs that were killed. A running one holds a lock."""
    for staging in filter(Path.is_dir, out.glob(f"{UNFINISHED}*")):
        lock = _lock_of(staging)
        with suppress(OSError):
            lock.acquire(blocking=False)
            _remove(staging, lock)


def _lock_of(staging: Path) -> FileLock:
    return FileLock(f"{staging}.lock")


def _remove(staging: Path, lock: FileLock) -> None:
    shutil.rmtree(staging, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def write_all(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def move_all(staging: Path, out: Path, first: Collection[str] = ()) -> None:
    """After the `first`, the files in folders go, since those above them name them."""
    written = [path for path in staging.rglob("*") if path.is_file()]
    with _uninterrupted():
        for path in sorted(written, key=lambda path: (path.name not in first, -len(path.parts))):
            _move(path, out / path.relative_to(staging))


def save_all(out: Path, files: Mapping[str, bytes]) -> None:
    """No file is replaced until all are written."""
    with staging_folder(out) as staging:
        write_all(staging, files.items())
        move_all(staging, out)


def save(path: Path, content: bytes) -> None:
    """One file, which is on the disk when this returns."""
    with replacing(path, content):
        pass


@contextmanager
def replacing(path: Path, content: bytes) -> Iterator[None]:
    """Writes the `content` now, and puts it in place after the block. A link stays a link."""
    path = path.resolve()
    with staging_folder(path.parent) as staging:
        with (staging / path.name).open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, staging / path.name)
        yield
        _move(staging / path.name, path)


def _move(written: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    try:
        written.replace(place)
    except PermissionError:
        why = "If it is open in another program, close it and try again."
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
