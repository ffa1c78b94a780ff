"""Reading what a release has stored. Each format has a version, and a later one is refused."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vi_helpers.checking import CourseError

# What reading JSON raises if its text is cut short, or its parts are not as they were written.
SIGNS_OF_DAMAGE = (ValueError, KeyError, TypeError, AttributeError)


def refuse_later_release(what: object, version: float, latest_known: int) -> None:
    if version > latest_known:
        raise CourseError(f"{what} was written by a later release. Upgrade the course.")


@contextmanager
def reading_json(
    path: Path, latest_known: int, if_damaged: str
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Gives a file's "format", and its other parts. Failing to make sense of them is damage too."""
    try:
        parts = json.loads(path.read_bytes())
        version = parts.pop("format")
        refuse_later_release(path, version, latest_known)
        yield version, parts
    except CourseError:
        raise
    except SIGNS_OF_DAMAGE:
        raise CourseError(if_damaged) from None
