"""An assignment's terms, and the call of `assigned` that carries them in a set-up cell."""

import ast
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any

from vi_helpers.checking import Exercise
from vi_helpers.course.chapter import Chapter

VERSION = 2  # of the call. 1 had no `working`
CALL = re.compile(r"^from vi_helpers import assigned\s+(assigned\(.*?^\))", re.M | re.S)


@dataclass(frozen=True, eq=False)
class Terms:
    """`problems` are the names of families, and each student's are drawn with the `seed`.

    They may ask for `working`. Whether the feedback has their `solutions` is not in the call.
    """

    title: str
    drop: Sequence[str] = ()
    points: Mapping[str, float] = field(default_factory=dict)
    chapters: Sequence[str] = ()
    problems: Sequence[str] = ()
    seed: str = ""
    verdicts: bool = True
    working: bool = False
    solutions: bool = False

    def applied_to(self, chapter: Chapter) -> Chapter:
        """A dropped exercise becomes optional, and one that is given points counts."""

        def applied(key: str, exercise: Exercise) -> Exercise:
            if key in self.points:
                return replace(exercise, points=self.points[key], optional=False)
            return replace(exercise, optional=True) if key in self.drop else exercise

        exercises = {key: applied(key, each) for key, each in chapter.exercises.items()}
        return replace(chapter, exercises=exercises)

    def about(self, prefix: str) -> "Terms":
        """With only the drops and points of one chapter."""
        drop = [key for key in self.drop if key.startswith(f"{prefix}.")]
        points = {key: n for key, n in self.points.items() if key.startswith(f"{prefix}.")}
        return replace(self, drop=drop, points=points)

    def as_call(self) -> str:
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        usual = {"verdicts": True, "working": False, "solutions": self.solutions}
        arguments = [
            f"    {name}={_literal(value)},"
            for name, value in (given | {"version": VERSION}).items()
            if (value != usual[name] if name in usual else value)
        ]
        return "\n".join(["from vi_helpers import assigned", "", "assigned(", *arguments, ")"])


def _literal(value: Any) -> str:
    return repr(value) if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)


def terms_in(sources: Iterable[str]) -> Terms | None:
    """From the first call that is still much as it was handed out. Nothing is run."""
    for call in filter(None, map(CALL.search, sources)):
        with suppress(SyntaxError, ValueError, TypeError, AttributeError, RecursionError):
            node: Any = ast.parse(call[1], mode="eval").body
            given = {each.arg: ast.literal_eval(each.value) for each in node.keywords}
            given.pop("version", None)
            terms = Terms(**given)
            problems = list(map(str, terms.problems))
            return replace(terms, title=str(terms.title), problems=problems, seed=str(terms.seed))
    return None


def without_call(source: str) -> str:
    return CALL.sub("", source).rstrip()
