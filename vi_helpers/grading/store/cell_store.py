"""The cells of each notebook handed in, and the pictures in answers, kept under their digests.

So a class is never all in memory, and marking needs nothing but the folder of results.
"""

import json
import re
from collections.abc import Collection
from dataclasses import astuple, dataclass
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.course.saving import write_all
from vi_helpers.pages.pictures import as_jpeg, data_address

FOLDER = "stored"
PICTURE_NAME = re.compile(r"!\[\]\(attachment:([0-9a-f]{32})\)")  # in a stored answer


@dataclass(frozen=True)
class CellStore:
    """It reads from `out`. What is new goes into `staging`, until the grading is finished."""

    out: Path
    staging: Path

    def has_cells(self, digest: str) -> bool:
        return self._find(f"{digest}.json") is not None

    def put_cells(self, digest: str, cells: tuple[Cell, ...]) -> None:
        self._put(f"{digest}.json", json.dumps([*map(astuple, cells)]).encode())

    def cells(self, digest: str) -> tuple[Cell, ...]:
        path = self._find(f"{digest}.json")
        if path is None:
            raise CourseError(f"A notebook is missing from {self.out / FOLDER}. Grade again.")
        return tuple(
            Cell(source, is_code, passed, cell_id, tuple(map(tuple, attachments)), *rest)
            for source, is_code, passed, cell_id, attachments, *rest in json.loads(
                path.read_bytes()
            )
        )

    def put_picture(self, digest: str, content: bytes) -> bool:
        """Whether it is a picture that can be shown."""
        if not self._find(f"{digest}.jpg") and (jpeg := as_jpeg(content)):
            self._put(f"{digest}.jpg", jpeg)
        return self._find(f"{digest}.jpg") is not None

    def picture(self, digest: str) -> str:
        """Its data address, or "" if it is not here."""
        path = self._find(f"{digest}.jpg")
        return data_address(path.read_bytes()) if path else ""

    def keep_only(self, digests: Collection[str]) -> None:
        for path in (self.out / FOLDER).glob("*.*"):
            if (
                path.suffix in (".json", ".jpg")
                and len(path.stem) == 32
                and path.stem not in digests
            ):
                path.unlink()

    def _put(self, name: str, content: bytes) -> None:
        write_all(self.staging, [(f"{FOLDER}/{name}", content)])

    def _find(self, name: str) -> Path | None:
        for top in (self.staging, self.out):
            path = top / FOLDER / name
            if path.is_file() and path.resolve().is_relative_to(top.resolve()):
                return path
        return None
