"""The files in a notebook, a folder or a zip. Nothing is ever unpacked onto the disk."""

import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path, PurePath, PureWindowsPath
from typing import IO

from vi_helpers.checking import CourseError

MB = 10**6
LARGEST_FILE = 50 * MB
CLASS_ZIP = (50_000, 5000 * MB)  # the most files, and the most bytes once unpacked
STUDENT_ZIP = (1000, 200 * MB)
NAMES_ARE_UTF8 = 0x800
FEEDBACK_COMMENT = b"Feedback from vi-course"  # in the zip that grading writes
COPY_NUMBER = re.compile(r"(?: ?\((\d+)\)|-Copy(\d+))$")  # as a browser or Jupyter adds it
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


@dataclass(frozen=True)
class File:
    parts: tuple[str, ...]
    modified: float
    size: int
    source: Callable[[], bytes]

    @property
    def name(self) -> str:
        return self.parts[-1]

    def read(self) -> bytes:
        if self.size > LARGEST_FILE:
            raise CourseError(f"it is over the limit of {LARGEST_FILE // MB} MB")
        try:
            return self.source()
        except (OSError, *_DAMAGED) as problem:
            raise CourseError(f"it could not be read ({problem})") from None


@contextmanager
def files_in(submissions: Path, out: Path) -> Iterator[list[File]]:
    """Every file that was handed in, leaving out our own results."""
    if submissions.is_dir():
        top, out = submissions.resolve(), out.resolve()
        paths = [path for path in sorted(top.rglob("*")) if path.is_symlink() or path.is_file()]
        files = [
            _on_disk(path, top) for path in paths if out not in path.parents or out in top.parents
        ]
        yield [file for file in files if not _is_litter(file.parts)]
    elif submissions.suffix.lower() == ".zip" or zipfile.is_zipfile(submissions):
        with submissions.open("rb") as stream:
            try:
                files = unzipped(stream, *CLASS_ZIP)
            except CourseError as problem:
                raise CourseError(f"{submissions} is refused: {problem}.") from None
            yield files
    else:
        yield [_on_disk(submissions.resolve(), submissions.resolve().parent)]


def unzipped(stream: IO[bytes], most_files: int, most_bytes: int) -> list[File]:
    try:
        archive = zipfile.ZipFile(stream)
    except _DAMAGED:
        raise CourseError("it is not a whole zip, and may have been cut short") from None
    if archive.comment == FEEDBACK_COMMENT:
        raise CourseError("it holds the grader's feedback, and no student's work")
    entries = archive.infolist()
    if len(entries) > most_files:
        raise CourseError(f"it holds over {most_files:,} files")
    if sum(entry.file_size for entry in entries) > most_bytes:
        raise CourseError(f"it unpacks to over {most_bytes // MB:,} MB")
    files = []
    for entry in entries:
        parts = tuple(part for part in re.split(r"[/\\]", _name_of(entry)) if part != ".")
        if ".." in parts or PureWindowsPath(entry.filename).anchor:
            raise CourseError(f"the path {entry.filename!r} leads outside it")
        if parts and parts[-1] and not _is_litter(parts):
            read = partial(_unzip, archive, entry)
            files.append(File(parts, _saved(entry), entry.file_size, read))
    return files


def _name_of(entry: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without the flag that says so, and Python then reads cp437."""
    if not entry.flag_bits & NAMES_ARE_UTF8:
        with suppress(UnicodeError):
            return _tidy(entry.filename.encode("cp437").decode("utf-8"))
    return _tidy(entry.filename)


def _unzip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)  # inflates no more than the size it declared


def _saved(entry: zipfile.ZipInfo) -> float:
    try:
        return datetime(*entry.date_time).timestamp()
    except ValueError:  # some programs write a date of zeros
        return 0.0


def _on_disk(path: Path, top: Path) -> File:
    def read() -> bytes:
        if path.is_symlink():
            raise OSError("links are not followed")
        return path.read_bytes()

    status = path.lstat()
    return File(
        tuple(map(_tidy, path.relative_to(top).parts)), status.st_mtime, status.st_size, read
    )


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores é as e and an accent


def _is_litter(parts: tuple[str, ...]) -> bool:
    litter = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
    hidden = r"\.(?! .*_assignsubmission_)"  # on Moodle, "." stands for a name that one lacks
    return any(re.match(hidden, part) or part in litter for part in parts)


def stem(file_name: str) -> str:
    return PurePath(file_name.replace(".ipynb.", ".")).stem
