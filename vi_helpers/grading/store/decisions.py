"""What people have decided about each key, from all their files together."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from vi_helpers.grading.digests import digest
from vi_helpers.grading.spreadsheet import as_number, from_text
from vi_helpers.grading.store.marker_files import (
    CHOICE,
    OVERRULES,
    MarkerFile,
    Row,
    marker_file_paths,
    out_of,
    read_marker_file,
)


@dataclass(frozen=True, slots=True)
class MarkerEntry:
    """One marker's row. It `overrules` what they had in front of them, by each one's `token`.

    If the exercise's worth has changed, `points` keeps the proportion that was `typed`.
    """

    marker: str
    points: float | None
    typed: float | None
    choice: tuple[str, ...]
    comment: str
    overrules: tuple[str, ...]
    text: str  # the answer that it is about

    @classmethod
    def of(cls, marker: str, row: Row, worth: Mapping[str, float]) -> "MarkerEntry":
        points = typed = float(row["points"].replace(",", ".")) if row["points"] else None
        then, now = out_of(row), worth.get(row["exercise"])
        if typed and then and now and not math.isclose(then, now):
            points = typed * now / then
        choice, overrules = (
            tuple(sorted(row.get(each, "").split())) for each in (CHOICE, OVERRULES)
        )
        comment, text = from_text(row["comment"]), from_text(row["text"])
        return cls(marker, points, typed, choice, comment, overrules, text)

    @property
    def value(self) -> str:
        return " ".join(self.choice) or as_number(self.points)

    @property
    def says_something(self) -> bool:
        """One that does not has only taken others back."""
        return bool(self.value or self.comment)

    @property
    def token(self) -> str:
        """It changes if the marker decides anew, so that the two can disagree again."""
        typed = " ".join(self.choice) or as_number(self.typed)
        return "e" + digest(f"{self.marker} {typed} {self.overrules}", 10)

    @property
    def stamp(self) -> str:
        """It changes with the comment too."""
        return f"{self.token}{digest(self.comment, 6)}"


@dataclass(frozen=True, slots=True)
class Decision:
    """Every entry about one key. If those that stand disagree, nothing is decided."""

    entries: tuple[MarkerEntry, ...] = ()
    standing: tuple[MarkerEntry, ...] = ()
    is_disputed: bool = False
    points: float | None = None
    choice: tuple[str, ...] = ()
    comment: str = ""

    @classmethod
    def of(cls, entries: tuple[MarkerEntry, ...]) -> "Decision":
        overruled = {token for entry in entries for token in entry.overrules}
        standing = tuple(entry for entry in entries if entry.token not in overruled)
        deciding = [entry for entry in standing if entry.value]
        if len({entry.value for entry in deciding}) > 1:
            return cls(entries, standing, is_disputed=True)
        comment = "\n\n".join(dict.fromkeys(entry.comment for entry in standing if entry.comment))
        if not deciding:
            return cls(entries, standing, comment=comment)
        points, choice = deciding[0].points, deciding[0].choice
        return cls(entries, standing, points=points, choice=choice, comment=comment)

    @property
    def was_disputed(self) -> bool:
        return len({entry.value for entry in self.entries if entry.value}) > 1


UNDECIDED = Decision()


class Decisions:
    def __init__(self, marker_files: Iterable[MarkerFile], worth: Mapping[str, float]) -> None:
        self.worth = worth
        self.marker_files = {marker_file.path.name: marker_file for marker_file in marker_files}
        self._by_prefix: dict[str, dict[str, Decision]] = defaultdict(dict)  # and then by key
        for key in dict.fromkeys(
            key for marker_file in self.marker_files.values() for key in marker_file.typed
        ):
            self.refresh(key)

    @classmethod
    def read(cls, out: Path, worth: Mapping[str, float]) -> "Decisions":
        return cls((read_marker_file(path, worth) for path in marker_file_paths(out)), worth)

    @property
    def answers(self) -> str:
        """The text of all that was ever marked."""
        return " ".join(
            row["text"] for each in self.marker_files.values() for row in each.typed.values()
        )

    def refresh(self, key: str) -> None:
        """After a file's row for this key has changed."""
        marker_files = [
            marker_file for marker_file in self.marker_files.values() if key in marker_file.typed
        ]
        entries = tuple(
            MarkerEntry.of(marker_file.marker, marker_file.typed[key], self.worth)
            for marker_file in marker_files
        )
        self._by_prefix[key.partition("-")[0]][key] = Decision.of(entries)

    def about(self, key: str) -> Decision:
        return self._by_prefix.get(key.partition("-")[0], {}).get(key, UNDECIDED)

    def lapsed(self, key: str) -> list[MarkerEntry]:
        """The marks that were given for other work by the same student for the same exercise.

        The highest comes last.
        """
        by_key = self._by_prefix.get(key.partition("-")[0], {})
        earlier = [each for other in by_key if other != key for each in by_key[other].standing]
        marks = [entry for entry in earlier if entry.points is not None]
        return sorted(marks, key=lambda entry: entry.points or 0)
