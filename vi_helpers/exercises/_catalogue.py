"""Finding exercises by id. A notebook's mark scheme is imported when first asked for."""

import difflib
import pkgutil
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

from vi_helpers.checking import CourseError, Exercise


@dataclass(frozen=True)
class Sheet:
    """One notebook's exercises, by id. `examples` are worked for the reader, for no points."""

    notebook: str
    exercises: dict[str, Exercise]
    examples: dict[str, Exercise]


@cache
def prefixes() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return [module.name for module in modules if not module.name.startswith("_")]


@cache
def sheet(prefix: str) -> Sheet:
    module = import_module(f"vi_helpers.exercises.{prefix}")
    by_id = {f"{prefix}.{exercise.name}": exercise for exercise in module.EXERCISES}
    return Sheet(
        module.NOTEBOOK,
        exercises={key: exercise for key, exercise in by_id.items() if exercise.points},
        examples={key: exercise for key, exercise in by_id.items() if not exercise.points},
    )


def sheets() -> dict[str, Sheet]:
    """Every sheet, by its notebook's name, in the course's order."""
    return dict(sorted((each.notebook, each) for each in map(sheet, prefixes())))


def find(exercise_id: object) -> Exercise:
    if not isinstance(exercise_id, str):
        raise CourseError('The id comes first, in quotes: check("start.quadratic", quadratic).')
    prefix = exercise_id.partition(".")[0]
    candidates = [sheet(prefix)] if prefix in prefixes() else sheets().values()
    known = {key: e for each in candidates for key, e in (each.exercises | each.examples).items()}
    if exercise_id in known:
        return known[exercise_id]
    closest = [key for key in known if key.endswith(f".{exercise_id}")]
    closest = closest or difflib.get_close_matches(exercise_id, known, cutoff=0)
    raise CourseError(f"There is no exercise {exercise_id!r}. The closest: {', '.join(closest)}.")
