"""The versions of one problem on an exam paper. Papers get printed, so no recipe here may change.

A choice among numbers, or among tuples of numbers, is a number. Any other is part of the model,
and so is the length of such a tuple.
"""

from collections.abc import Iterator, Sequence
from itertools import count, cycle, islice
from numbers import Number
from operator import eq

import sympy as sp

from vi_helpers.checking import Draw, Problem
from vi_helpers.checking.problems.draw import Option, Redraw
from vi_helpers.course.problems.families import Family

MOST_REPEATS = 100
MOST_TRIES = 2000  # for other numbers, counting those that the family refuses
N_CANDIDATES = 3  # for each version, of which the least like the earlier ones is kept
Answers = tuple[str, ...]


def with_any_model(family: Family, seed: str) -> Iterator[Problem]:
    """Without end. No two are alike, unless the family is too small for that."""
    seen: set[Answers] = set()
    for version in count(1):
        for attempt in range(MOST_REPEATS):
            problem = family.drawn(f"{seed} version {version} {attempt}")
            if answers_of(problem) not in seen:
                break
        seen.add(answers_of(problem))
        yield problem


def with_one_model(family: Family, seed: str) -> Iterator[Problem]:
    """Without end. When the model has no more problems, they come round again."""
    return cycle(_all_of_one_model(family, Draw(f"{family.name} {seed} one model")))


def answers_of(problem: Problem) -> Answers:
    """Two versions are alike if these are."""
    return tuple(str(part.answer) for part in problem.parts)


class ModelDraw(Draw):
    """It keeps to the choices in `model`, and adds to them any further ones that it makes."""

    def __init__(self, chance: Draw, model: Sequence[int] = ()) -> None:
        self._chance = chance
        self._to_repeat = iter(model)
        self.model: list[int] = []

    def number(self, *options: int | str) -> sp.Rational:
        return self._chance.number(*options)

    def one_of(self, options: Sequence[Option]) -> Option:
        kinds = _kinds(options)
        if len(set(kinds)) == 1:
            return self._chance.one_of(options)
        kind = next(self._to_repeat, self._chance.one_of(kinds))
        self.require(kind in kinds)
        self.model.append(kind)
        allowed = [option for option, its in zip(options, kinds, strict=True) if its == kind]
        return self._chance.one_of(allowed)


def _kinds(options: Sequence[object]) -> list[int]:
    """Options of one kind make the same model."""
    if all(map(_is_numeric, options)):
        return [len(option) if isinstance(option, tuple | list) else 0 for option in options]
    return list(range(len(options)))


def _is_numeric(option: object) -> bool:
    if isinstance(option, tuple | list | sp.MatrixBase):
        return all(map(_is_numeric, option))
    if isinstance(option, sp.Basic):
        return bool(option.is_number)
    return isinstance(option, Number) and not isinstance(option, bool)


def _all_of_one_model(family: Family, chance: Draw) -> Iterator[Problem]:
    """The first that the family accepts sets the model, so the model is sure to have a problem."""
    first, draw = family.accepted(lambda: ModelDraw(chance))
    earlier = [answers_of(first)]
    yield first
    while others := list(islice(_others(family, draw.model, chance, earlier), N_CANDIDATES)):
        problem = min(others, key=lambda other: _most_shared(answers_of(other), earlier))
        earlier.append(answers_of(problem))
        yield problem


def _others(
    family: Family, model: list[int], chance: Draw, earlier: list[Answers]
) -> Iterator[Problem]:
    """Problems of this model that are new, until it seems to have no more."""
    n_repeats = 0
    for _ in range(MOST_TRIES):
        draw = ModelDraw(chance, model)
        try:
            problem = family.function(draw)
            draw.require(draw.model == model)
        except Redraw:
            continue
        if answers_of(problem) in earlier:
            n_repeats += 1
        else:
            yield problem
        if n_repeats == MOST_REPEATS:
            return


def _most_shared(answers: Answers, earlier: list[Answers]) -> int:
    """The most parts that could be copied from any one earlier version."""
    return max(sum(map(eq, answers, each)) for each in earlier)
