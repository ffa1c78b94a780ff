"""A family is a function from a `Draw` to a `Problem`. A chapter's problems.py lists its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

from vi_helpers.checking import CourseError, Draw, Problem
from vi_helpers.checking.problems.draw import FirstOptions, Redraw
from vi_helpers.course.chapter import described, module_in

MOST_TRIES = 2000
AnyDraw = TypeVar("AnyDraw", bound=Draw)


@dataclass(frozen=True)
class Family:
    """Its `name` is its chapter's prefix and its function's name, as in `mean_field.noisy_sum`."""

    name: str
    function: Callable[[Draw], Problem]

    def numbered(self, number: int) -> Problem:
        """One to practise on."""
        return self.drawn(f"practice {number}") if number else self.simplest

    @cached_property
    def simplest(self) -> Problem:
        try:
            return self.function(FirstOptions())
        except Redraw:
            return self.drawn("practice 0")

    def drawn(self, text: str) -> Problem:
        return _drawn(self, text)

    def accepted(self, next_draw: Callable[[], AnyDraw]) -> tuple[Problem, AnyDraw]:
        """The first problem that it does not refuse, with the draw that made it."""
        for _ in range(MOST_TRIES):
            draw = next_draw()
            try:
                return self.function(draw), draw
            except Redraw:
                continue
        why = f"{self.name} refused {MOST_TRIES:,} draws in a row."
        raise CourseError(f"{why} Require less of one.")


def numbered_among(families: Sequence[Family], number: int) -> Problem:
    """One to practise on. A chapter's families take turns."""
    return families[number % len(families)].numbered(number)


@lru_cache(maxsize=64)
def _drawn(family: Family, text: str) -> Problem:
    draw = Draw(f"{family.name} {text}")
    problem, _ = family.accepted(lambda: draw)
    return problem


@contextmanager
def blaming(family: Family, place: str) -> Iterator[None]:
    """Turns any error into a message with its `place`, and its line in the family's file."""
    try:
        yield
    except CourseError as problem:
        raise CourseError(f"{place}: {problem}") from None
    except Exception as error:
        file = Path(family.function.__code__.co_filename)
        raise CourseError(f"{place}: {described(error, file)}") from None


@cache
def families_in(folder: Path) -> tuple[Family, ...]:
    if not (folder / "problems.py").exists():
        return ()
    try:
        functions = getattr(module_in(folder, "problems"), "FAMILIES", None)
    except CourseError as problem:
        raise CourseError(f"{folder.name}/problems.py: {problem}") from None
    if not functions:
        raise CourseError(f"{folder.name}/problems.py must list its functions in FAMILIES.")
    return tuple(Family(f"{folder.name}.{each.__name__}", each) for each in functions)
