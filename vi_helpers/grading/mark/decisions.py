"""What people have decided about each key, from all their files together."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from vi_helpers.grading.digests import digest
from vi_helpers.grading.mark.sheets import (
    CHOICE,
    OVERRULES,
    Row,
    Sheet,
    out_of,
    read_sheet,
    sheet_paths,
)
from vi_helpers.grading.spreadsheet import as_number, from_text


@dataclass(frozen=True, slots=True)
class Entry:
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
    def of(cls, marker: str, row: Row, worth: Mapping[str, float]) -> "Entry":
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
        """It changes if the marker decides anew, so that the two can clash again."""
        typed = " ".join(self.choice) or as_number(self.typed)
        return "e" + digest(f"{self.marker} {typed} {self.overrules}", 10)

    @property
    def stamp(self) -> str:
        """It changes with the comment too."""
        return f"{self.token}{digest(self.comment, 6)}"


@dataclass(frozen=True, slots=True)
class Ruling:
    """Every entry about one key. If those that stand disagree, nothing is decided."""

    entries: tuple[Entry, ...] = ()
    standing: tuple[Entry, ...] = ()
    is_clash: bool = False
    points: float | None = None
    choice: tuple[str, ...] = ()
    comment: str = ""

    @classmethod
    def of(cls, entries: tuple[Entry, ...]) -> "Ruling":
        overruled = {token for entry in entries for token in entry.overrules}
        standing = tuple(entry for entry in entries if entry.token not in overruled)
        deciding = [entry for entry in standing if entry.value]
        if len({entry.value for entry in deciding}) > 1:
            return cls(entries, standing, is_clash=True)
        comment = "\n\n".join(dict.fromkeys(entry.comment for entry in standing if entry.comment))
        if not deciding:
            return cls(entries, standing, comment=comment)
        points, choice = deciding[0].points, deciding[0].choice
        return cls(entries, standing, points=points, choice=choice, comment=comment)

    @property
    def was_clash(self) -> bool:
        return len({entry.value for entry in self.entries if entry.value}) > 1


UNDECIDED = Ruling()


class Decisions:
    def __init__(self, sheets: Iterable[Sheet], worth: Mapping[str, float]) -> None:
        self.worth = worth
        self.sheets = {sheet.path.name: sheet for sheet in sheets}
        self._rulings: dict[str, dict[str, Ruling]] = defaultdict(dict)  # by place, and then key
        for key in dict.fromkeys(key for sheet in self.sheets.values() for key in sheet.typed):
            self.refresh(key)

    @classmethod
    def read(cls, out: Path, worth: Mapping[str, float]) -> "Decisions":
        return cls((read_sheet(path, worth) for path in sheet_paths(out)), worth)

    @property
    def answers(self) -> str:
        """The text of all that was ever marked."""
        return " ".join(row["text"] for each in self.sheets.values() for row in each.typed.values())

    def refresh(self, key: str) -> None:
        """After a sheet's row for this key has changed."""
        sheets = [sheet for sheet in self.sheets.values() if key in sheet.typed]
        entries = tuple(Entry.of(sheet.marker, sheet.typed[key], self.worth) for sheet in sheets)
        self._rulings[key.partition("-")[0]][key] = Ruling.of(entries)

    def about(self, key: str) -> Ruling:
        return self._rulings.get(key.partition("-")[0], {}).get(key, UNDECIDED)

    def lapsed(self, key: str) -> list[Entry]:
        """The marks that were given for other work in the same place, with the highest last."""
        rulings = self._rulings.get(key.partition("-")[0], {})
        earlier = [each for other in rulings if other != key for each in rulings[other].standing]
        marks = [entry for entry in earlier if entry.points is not None]
        return sorted(marks, key=lambda entry: entry.points or 0)
