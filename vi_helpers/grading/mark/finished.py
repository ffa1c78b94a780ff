"""finished.json: each student's last finished score, which may have gone to the platform.

It outlives every regrade, so that falls.py can tell when a score would go down.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.grading.collect.gradebook import Gradebook, Listed
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.digests import digest
from vi_helpers.grading.mark.stored import Stored
from vi_helpers.grading.spreadsheet import from_text, read_table

FILE = "finished.json"
FORMAT = 1
GRADES, UPLOAD = "grades.csv", "upload.csv"


@dataclass(frozen=True)
class Finished:
    """`shares` has the part of each exercise's points that was earned, from 0 to 1."""

    score: float
    out_of: float
    shares: dict[str, float]
    works: list[str]  # the digests of the files that counted
    decided: list[str]  # the exercises whose points a person gave
    by_hand: bool  # one score for everything, which is spread evenly over the shares
    token: str = field(default="", compare=False)  # a new one for each score in turn


@dataclass(frozen=True)
class History:
    """A score is kept for its student and for their rows, since either may change hands."""

    scores: dict[str, Finished] = field(default_factory=dict)
    uploaded: dict[str, list[float]] = field(default_factory=dict)  # what the platform may have

    def of(self, student: Student, rows: Iterable[Listed]) -> list[Finished]:
        return [self.scores[name] for name in names_of(student, rows) if name in self.scores]

    def of_row(self, row: Listed) -> Finished | None:
        return self.scores.get(f"row {row.key}")

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}).encode()


def names_of(student: Student, rows: Iterable[Listed]) -> list[str]:
    return [f"student {student.key}", *(f"row {row.key}" for row in rows)]


def token_after(*earlier: str) -> str:
    return "f" + digest(" ".join(earlier), 10)


def read_history(out: Path, stored: Stored) -> History:
    """In a folder that has none, it is what grades.csv and upload.csv say of the `stored` work."""
    path = out / FILE
    try:
        if not path.exists():
            path = out / GRADES
            return History(_in_grades(path, stored), _in_upload(out / UPLOAD, stored))
        parts = json.loads(path.read_bytes())
        if parts["format"] <= FORMAT:
            scores = {name: Finished(**each) for name, each in parts["scores"].items()}
            return History(scores, parts["uploaded"])
    except (ValueError, KeyError, TypeError, AttributeError):
        todo = "Put it back as it was. If you delete it, a score can fall below it unnoticed."
        raise CourseError(f"{path}, which has the earlier scores, is damaged. {todo}") from None
    raise CourseError(f"{path} was written by a later release. Upgrade the course.")


def _in_grades(path: Path, stored: Stored) -> dict[str, Finished]:
    if not path.exists():
        return {}
    header, *lines = read_table(path.read_bytes(), path, lambda row: "max_score" in row).rows
    rows = [dict(zip(header, map(from_text, line), strict=False)) for line in lines]
    return {
        f"student {row['id'] or row['student']}": _from_row(row, stored)
        for row in rows
        if row.get("status") == "graded" and row["score"] and _number(row["max_score"])
    }


def _from_row(row: dict[str, str], stored: Stored) -> Finished:
    score, out_of = _number(row["score"]), _number(row["max_score"])
    by_hand = "the score was given by hand" in row["notes"]
    shares = {
        each.id: score / out_of if by_hand else _number(row[each.id]) / each.points
        for each in stored.questions
        if each.id in row
    }
    student = row["id"] or row["student"]
    works = [file.work for file in stored.files + stored.mended if file.student.key == student]
    written = [each.id for each in stored.questions if each.is_written]
    return Finished(score, out_of, shares, works, written, by_hand, token_after(student))


def _in_upload(path: Path, stored: Stored) -> dict[str, list[float]]:
    if stored.export and path.exists():
        with suppress(CourseError):  # it is of another column
            upload = Gradebook.read(path.read_bytes(), path, stored.export.column)
            scores = {row.key: upload.score_in(row) for row in upload.students}
            return {key: [score] for key, score in scores.items() if score is not None}
    return {}


def _number(cell: str) -> float:
    return float(cell.replace(",", ".") or 0)
