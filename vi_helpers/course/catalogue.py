"""A course: its chapters and its students' notebooks, found by looking in their folders."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from vi_helpers.checking import CourseError, Exercise
from vi_helpers.course.assignments.assignment import Assignment
from vi_helpers.course.assignments.terms import Terms
from vi_helpers.course.chapter import OUR_CHAPTERS, Chapter, load
from vi_helpers.course.notebook import editions
from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.problems.families import Family, families_in
from vi_helpers.course.problems.sheet import PREFIX, Sheet
from vi_helpers.course.spelling import closest


@dataclass(frozen=True, eq=False)
class Catalogue:
    """`folders` has each chapter's, by prefix. A mark scheme is imported when first asked for.

    Those in `own` are an instructor's, and hold their own notebooks. Under an assignment's `terms`,
    chapters have its points, and its problems are one more chapter.
    """

    folders: Mapping[str, Path]
    notebooks: Path
    own: tuple[Path, ...] = ()
    terms: Terms | None = None
    sheet_name: str = PREFIX

    @classmethod
    def found_in(cls, chapters: Path, notebooks: Path) -> "Catalogue":
        schemes = sorted(chapters.glob("*/exercises.py"))
        return cls({path.parent.name: path.parent for path in schemes}, notebooks)

    def with_own(self, folders: Iterable[Path]) -> "Catalogue":
        own = tuple(folder.resolve() for folder in folders)
        by_prefix = dict(self.folders)
        for folder in own:
            if folder.name in [*by_prefix, PREFIX]:
                raise CourseError(f"The name {folder.name} is taken. Give your chapter another.")
            by_prefix[folder.name] = folder
        return replace(self, folders=by_prefix, own=self.own + own)

    def handed_out(self, terms: Terms, beside: Path) -> "Catalogue":
        """As a student has it, with the instructor's own chapters `beside` the notebook."""
        for name in terms.chapters:
            if not (beside / name / "exercises.py").exists():
                todo = "It was handed out with this notebook. Put it beside the notebook."
                raise CourseError(f"The folder {name} is not here. {todo}")
        return replace(self.with_own(beside / name for name in terms.chapters), terms=terms)

    @cached_property
    def sheet(self) -> Sheet | None:
        if not (self.terms and self.terms.problems):
            return None
        families = tuple(self.families(name)[0] for name in self.terms.problems)
        return Sheet(self.sheet_name, self.terms, families)

    @property
    def prefixes(self) -> list[str]:
        return [*self.folders, PREFIX] if self.sheet else [*self.folders]

    def chapter(self, prefix: str) -> Chapter:
        if prefix not in self._by_prefix:
            self._by_prefix[prefix] = self._load(prefix)
        return self._by_prefix[prefix]

    @cached_property
    def _by_prefix(self) -> dict[str, Chapter]:
        return {}

    def _load(self, prefix: str) -> Chapter:
        if self.sheet and prefix == PREFIX:
            return self.sheet.chapter()
        chapter = load(self.folders[prefix])
        return self.terms.applied_to(chapter) if self.terms else chapter

    def families(self, name: object) -> tuple[Family, ...]:
        """All of a chapter's, by its prefix, or the one that has this whole name."""
        folder = self.folders.get(str(name).partition(".")[0])
        families = families_in(folder) if folder else ()
        if named := tuple(each for each in families if name in (each.name, folder and folder.name)):
            return named
        every = [each.name for place in self.folders.values() for each in families_in(place)]
        prefixes = list(dict.fromkeys(each.partition(".")[0] for each in every))
        if str(name) in self.folders or str(name).isdigit():
            raise CourseError(f"{name!r} has no problems. These do: {', '.join(prefixes)}.")
        raise CourseError(f"There are no problems {name!r}. {closest(name, prefixes + every)}")

    @cached_property
    def chapters(self) -> dict[str, Chapter]:
        """Every chapter, by its notebook's name, in the course's order."""
        found: dict[str, Chapter] = {}
        for chapter in map(self.chapter, self.prefixes):
            first = found.setdefault(chapter.notebook, chapter)
            if first is not chapter:
                both = f"The chapters {first.prefix} and {chapter.prefix}"
                raise CourseError(f'{both} both have NOTEBOOK = "{chapter.notebook}".')
        return dict(sorted(found.items()))

    @cached_property
    def copies(self) -> dict[str, Path]:
        """The file of each students' notebook, by its name."""
        own = [path for folder in self.own for path in folder.glob("*notebooks/*.ipynb")]
        return {path.stem: path for path in sorted(self.notebooks.glob("*.ipynb")) + own}

    @cached_property
    def editions(self) -> dict[str, Editions]:
        """The cells that each students' notebook has or has had, by the notebook's name."""
        found = {name: editions.read(path) for name, path in self.copies.items()}
        return found | ({self.sheet.name: self.sheet.editions} if self.sheet else {})

    def assignment(self, notebooks: Iterable[str]) -> Assignment:
        chosen = tuple(sorted(set(notebooks)))
        chapters = {name: self.chapters[name] for name in chosen if name in self.chapters}
        return Assignment(chosen, chapters, self.sheet)

    def folders_for(self, assignment: Assignment) -> list[Path]:
        """Those that hold its mark schemes and its families, and the instructor's own."""
        names = [chapter.prefix for chapter in assignment.chapters.values()]
        names += [name.partition(".")[0] for name in self.terms.problems] if self.terms else []
        folders = [self.folders[name] for name in names if name != PREFIX]
        return list(dict.fromkeys([*folders, *self.own]))

    def notebook_named(self, name: str, where: str = "--notebooks") -> str:
        """A notebook with exercises, by how its name starts (`03`) or its prefix (`mean_field`)."""
        fits = [
            notebook
            for notebook, chapter in self.chapters.items()
            if notebook.startswith(Path(name).stem) or chapter.prefix == name
        ]
        if len(fits) != 1:
            choices = ", ".join(fits or self.chapters)
            near = "" if fits else closest(name, [*self.chapters, *self.folders])
            raise CourseError(f"{where} {name}: choose one of {choices}. {near}".strip())
        return fits[0]

    def exercise(self, exercise_id: object) -> Exercise:
        if not isinstance(exercise_id, str):
            raise CourseError('The id comes first, in quotes: check("start.quadratic", quadratic).')
        prefix = exercise_id.partition(".")[0]
        chapters = [self.chapter(prefix)] if prefix in self.prefixes else self.chapters.values()
        known: dict[str, Exercise] = {}
        for chapter in chapters:
            known |= chapter.exercises | chapter.examples
        if exercise_id in known:
            return known[exercise_id]
        same_name = [key for key in known if key.endswith(f".{exercise_id}")]
        near = ", ".join(same_name or difflib.get_close_matches(exercise_id, known, cutoff=0))
        raise CourseError(f"There is no exercise {exercise_id!r}. The closest: {near}.")


@cache
def installed() -> Catalogue:
    """This course. A wheel carries its notebooks, and an editable install uses the checkout's."""
    here = Path(__file__).parent
    in_wheel, in_checkout = here / "notebooks", here.parents[1] / "notebooks"
    return Catalogue.found_in(OUR_CHAPTERS, in_wheel if in_wheel.is_dir() else in_checkout)
