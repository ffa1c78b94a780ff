"""feedback.zip: the feedback pages, each in the format that its name in the zip calls for."""

import zipfile
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

from vi_helpers.grading.collect.files import FEEDBACK_COMMENT
from vi_helpers.pages.notebook import as_notebook

FILE = "feedback.zip"
MOSTLY_PHOTOS = 500_000  # bytes. A longer page is slow to compress, and shrinks little
UNIX = 3  # as the system that made a zip. Python's default depends on the one that it runs on


def write(path: Path, pages: Mapping[str, Path]) -> None:
    """`pages` are by their names in the zip. They are read one at a time."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.comment = FEEDBACK_COMMENT
        for name, page in pages.items():
            _add(archive, name, _content(name, page.read_bytes()))


def is_ours(path: Path) -> bool:
    """The instructor may have a zip of their own by this name."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == FEEDBACK_COMMENT
    except (OSError, zipfile.BadZipFile):
        return False


def _content(name: str, page: bytes) -> bytes:
    if name.endswith(".ipynb"):
        return as_notebook(page)
    if name.endswith(".zip"):
        stream = BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            _add(archive, "feedback.html", page)
        return stream.getvalue()
    return page


def _add(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    entry = zipfile.ZipInfo(name)  # with a fixed date, so that the bytes stay the same
    entry.create_system = UNIX
    method = zipfile.ZIP_DEFLATED if len(content) < MOSTLY_PHOTOS else zipfile.ZIP_STORED
    archive.writestr(entry, content, method, compresslevel=1)
