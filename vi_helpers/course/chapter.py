"""One chapter's mark scheme, read from its folder."""

import re
import shutil
import sys
import traceback
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from vi_helpers.checking import CourseError, Exercise, Mistake

OUR_CHAPTERS = Path(__file__).parents[1] / "chapters"
REFERENCE = re.compile(r"(?<!\S)#([A-Za-z_]\w*)")  # as in "Use Exercise #variance."
FIELDS_WITH_TEXT = ("hints", "remark", "options", "mistakes")


@dataclass(frozen=True, eq=False)
class Chapter:
    """`exercises` are by id, in the notebook's order. `examples` are worked, for no points."""

    folder: Path
    notebook: str
    exercises: dict[str, Exercise]
    examples: dict[str, Exercise]

    @property
    def prefix(self) -> str:
        return self.folder.name

    @property
    def required(self) -> dict[str, Exercise]:
        """The exercises that make up the notebook's total."""
        return {key: each for key, each in self.exercises.items() if not each.optional}

    def number(self, exercise_id: str) -> int:
        """The N of the heading "Exercise N"."""
        return list(self.exercises).index(exercise_id) + 1


@cache
def load(folder: Path) -> Chapter:
    try:
        return _read(folder)
    except CourseError as problem:
        raise CourseError(f"{folder.name}/exercises.py: {problem}") from None


def _read(folder: Path) -> Chapter:
    if not folder.name.isidentifier():
        raise CourseError(
            "name its folder as you would a Python variable, since ids begin with it."
        )
    scheme = module_in(folder, "exercises")
    for name in ("NOTEBOOK", "EXERCISES"):
        if not hasattr(scheme, name):
            raise CourseError(f"it must define {name}.")
    for name, count in Counter(each.name for each in scheme.EXERCISES).items():
        if count > 1:
            raise CourseError(f"{count} exercises are named {name!r}.")

    names = [each.name for each in scheme.EXERCISES if each.points]
    numbers = {name: number for number, name in enumerate(names, start=1)}
    by_id = {
        f"{folder.name}.{each.name}": _with_numbers(each, numbers) for each in scheme.EXERCISES
    }
    return Chapter(
        folder,
        scheme.NOTEBOOK,
        exercises={key: each for key, each in by_id.items() if each.points},
        examples={key: each for key, each in by_id.items() if not each.points},
    )


def module_in(folder: Path, name: str) -> ModuleType:
    if folder.parent == OUR_CHAPTERS:
        return import_module(f"vi_helpers.chapters.{folder.name}.{name}")
    path = folder / f"{name}.py"
    module = sys.modules[f"{folder.name}_{name}"] = ModuleType(f"{folder.name}_{name}")
    module.__file__ = str(path)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))  # so no cache can be stale
    except CourseError:
        raise
    except Exception as error:
        raise CourseError(described(error, path)) from None
    return module


def copy_beside(folder: Path, place: Path) -> None:
    """As much of an instructor's own chapter as a student gets."""
    private = shutil.ignore_patterns("solutions", "notebooks", "test_*.py", "__pycache__", ".*")
    shutil.copytree(folder, place / folder.name, ignore=private, dirs_exist_ok=True)


def described(error: Exception, path: Path) -> str:
    """An error in an instructor's own file, with the line on which it arose."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    return f"{f'line {lines[-1]}: ' if lines else ''}{type(error).__name__}: {error}"


def _with_numbers(exercise: Exercise, numbers: Mapping[str, int]) -> Exercise:
    """The exercise, with a number in place of each `#name` in what it tells the student."""

    def number(reference: re.Match[str]) -> str:
        if reference[1] not in numbers:
            raise CourseError(
                f"{exercise.name} refers to {reference[0]}, which is no exercise here."
            )
        return str(numbers[reference[1]])

    def fill(text: Any) -> Any:
        if isinstance(text, str):
            return REFERENCE.sub(number, text)
        if isinstance(text, Mistake):
            return replace(text, why=fill(text.why))
        if isinstance(text, Mapping):
            return {letter: fill(why) for letter, why in text.items()}
        return [fill(each) for each in text]

    fields = [name for name in FIELDS_WITH_TEXT if hasattr(exercise, name)]
    return replace(exercise, **{name: fill(getattr(exercise, name)) for name in fields})
