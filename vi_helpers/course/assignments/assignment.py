"""What building and grading are handed: the chosen notebooks, and their mark schemes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from vi_helpers.checking import Exercise
from vi_helpers.course.chapter import Chapter
from vi_helpers.course.problems.sheet import Sheet


@dataclass(frozen=True, eq=False)
class Assignment:
    """`chapters` are by their notebook's name. A notebook with no exercises has none.

    The `sheet`, if there is one, is among the notebooks, and has a mark scheme for each student.
    """

    notebooks: tuple[str, ...]
    chapters: Mapping[str, Chapter]
    sheet: Sheet | None = None

    def sheet_named(self, notebook: str) -> Sheet | None:
        return self.sheet if self.sheet and self.sheet.name == notebook else None

    def exercises_in(self, notebook: str) -> dict[str, Exercise]:
        """Those that count towards the score, by id."""
        return self.chapters[notebook].required

    @cached_property
    def exercises(self) -> dict[str, Exercise]:
        return {
            key: each for name in self.chapters for key, each in self.exercises_in(name).items()
        }

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises.values())
