"""Who handed a file in, as far as its name says."""

from dataclasses import dataclass
from typing import Literal

from vi_helpers.grading.collect.files import File

# A student of the "gradebook" is known only by their row, to which a marker gave some files.
Platform = Literal["blackboard", "moodle", "canvas", "plain", "gradebook"]


@dataclass(frozen=True, order=True)
class Student:
    """It may be a team, if the platform names a team's files so."""

    name: str
    id: str
    platform: Platform
    former_name: str = ""  # of a file or folder that has been renamed

    @property
    def key(self) -> str:
        """Two students can share a name, and a name can change between two downloads."""
        return self.id or self.former_name or self.name

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id not in ("", self.name) else self.name


@dataclass(frozen=True)
class Upload:
    student: Student
    file: File
    late: bool = False
    attempt: int = 0  # larger is later, where the platform says
