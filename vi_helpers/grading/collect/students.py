"""Who handed a file in, as far as its name says."""

from dataclasses import dataclass
from typing import Literal

from vi_helpers.grading.collect.files import File

Platform = Literal["blackboard", "moodle", "canvas", "plain"]


@dataclass(frozen=True, order=True)
class Student:
    """It may be a team, if the platform names a team's files so."""

    name: str
    id: str
    platform: Platform

    @property
    def key(self) -> str:
        """Two students can share a name, and a name can change between two downloads."""
        return self.id or self.name

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id not in ("", self.name) else self.name


@dataclass(frozen=True)
class Upload:
    student: Student
    file: File
    late: bool = False
    attempt: int = 0  # larger is later, where the platform says
