"""A course: its chapters and its students' notebooks, found by looking in their folders."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from vi_helpers.checking import CourseError, Exercise
from vi_helpers.course import editions
from vi_helpers.course.assignment import Assignment
from vi_helpers.course.chapter import OUR_CHAPTERS, Chapter, load
from vi_helpers.course.editions import Editions


@dataclass(frozen=True, eq=False)
class Catalogue:
    """`folders` has each chapter's, by prefix. A mark scheme is imported when first asked for."""

    folders: Mapping[str, Path]
    notebooks: Path

    @classmethod
    def found_in(cls, chapters: Path, notebooks: Path) -> "Catalogue":
        schemes = sorted(chapters.glob("*/exercises.py"))
        return cls({path.parent.name: path.parent for path in schemes}, notebooks)

    def chapter(self, prefix: str) -> Chapter:
        return load(self.folders[prefix])

    @cached_property
    def chapters(self) -> dict[str, Chapter]:
        """Every chapter, by its notebook's name, in the course's order."""
        found: dict[str, Chapter] = {}
        for chapter in map(self.chapter, self.folders):
            first = found.setdefault(chapter.notebook, chapter)
            if first is not chapter:
                both = f"The chapters {first.prefix} and {chapter.prefix}"
                raise CourseError(f'{both} both have NOTEBOOK = "{chapter.notebook}".')
        return dict(sorted(found.items()))

    @cached_property
    def editions(self) -> dict[str, Editions]:
        """The cells that each students' notebook has or has had, by the notebook's name."""
        return {path.stem: editions.read(path) for path in sorted(self.notebooks.glob("*.ipynb"))}

    def assignment(self, notebooks: Iterable[str]) -> Assignment:
        chosen = tuple(sorted(set(notebooks)))
        chapters = {name: self.chapters[name] for name in chosen if name in self.chapters}
        return Assignment(chosen, chapters)

    def notebook_named(self, name: str) -> str:
        """A notebook with exercises, by how its name starts (`03`) or its prefix (`mean_field`)."""
        fits = [
            notebook
            for notebook, chapter in self.chapters.items()
            if notebook.startswith(Path(name).stem) or chapter.prefix == name
        ]
        if len(fits) != 1:
            choices = ", ".join(fits or self.chapters)
            raise CourseError(f"--notebooks {name}: choose one of {choices}.")
        return fits[0]

    def exercise(self, exercise_id: object) -> Exercise:
        if not isinstance(exercise_id, str):
            raise CourseError('The id comes first, in quotes: check("start.quadratic", quadratic).')
        prefix = exercise_id.partition(".")[0]
        chapters = [self.chapter(prefix)] if prefix in self.folders else self.chapters.values()
        known: dict[str, Exercise] = {}
        for chapter in chapters:
            known |= chapter.exercises | chapter.examples
        if exercise_id in known:
            return known[exercise_id]
        same_name = [key for key in known if key.endswith(f".{exercise_id}")]
        closest = ", ".join(same_name or difflib.get_close_matches(exercise_id, known, cutoff=0))
        raise CourseError(f"There is no exercise {exercise_id!r}. The closest: {closest}.")


@cache
def installed() -> Catalogue:
    """This course. A wheel carries its notebooks, and an editable install uses the checkout's."""
    here = Path(__file__).parent
    in_wheel, in_checkout = here / "notebooks", here.parents[1] / "notebooks"
    return Catalogue.found_in(OUR_CHAPTERS, in_wheel if in_wheel.is_dir() else in_checkout)
