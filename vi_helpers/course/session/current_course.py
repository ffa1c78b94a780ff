"""The course as the running notebook has it: with its assignment, and any chapter of one's own."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from vi_helpers.course.catalogue import Catalogue, installed


@dataclass
class CurrentCourse:
    assigned: Catalogue | None = None  # once `assigned` has been called
    shown_for: dict[int, str] = field(default_factory=dict)  # the id, by each problem's number

    @property
    def course(self) -> Catalogue:
        return self.assigned or _around(Path.cwd())


@cache
def _around(folder: Path) -> Catalogue:
    """An instructor writes and tries their own chapter in a folder inside it."""
    is_inside = folder.name in ("solutions", "notebooks")
    if is_inside and (folder.parent / "exercises.py").exists():
        return installed().with_own([folder.parent])
    return installed()


current = CurrentCourse()
