"""finished.json: each student's last finished score, which may have gone to the platform.

It outlives every regrade, so that review/falling_scores.py can tell when a score would go down.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.formats import SIGNS_OF_DAMAGE, reading_json
from vi_helpers.grading.collect.gradebook import GradebookRow
from vi_helpers.grading.collect.platforms import read_gradebook
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.digests import digest
from vi_helpers.grading.spreadsheet import from_text, read_table
from vi_helpers.grading.store.results_json import StoredGrading

FILE = "finished.json"
FORMAT = 1
GRADES, UPLOAD = "grades.csv", "upload.csv"
DAMAGED = (
    "{}, which has the earlier scores, is damaged. "
    "Put it back as it was. If you delete it, a score can fall below it unnoticed."
)


@dataclass(frozen=True)
class FinishedScore:
    """`shares` has the part of each exercise's points that was earned, from 0 to 1."""

    score: float
    out_of: float
    shares: dict[str, float]
    works: list[str]  # the digests of the files that counted
    decided: list[str]  # the exercises whose points a person gave
    by_hand: bool  # one score for everything, which is spread evenly over the shares
    token: str = field(default="", compare=False)  # a new one for each score in turn

    def following(self, earlier: "FinishedScore | None") -> "FinishedScore":
        """With its token. Markers' files hold tokens, so this recipe must not change."""
        if earlier and earlier == self:
            return earlier
        fields = ", ".join(f"{name}={value!r}" for name, value in asdict(self).items())
        return replace(self, token=_token(earlier.token if earlier else "", f"Finished({fields})"))


@dataclass(frozen=True)
class History:
    """A score is kept for its student and for their rows, since either may change hands."""

    scores: dict[str, FinishedScore] = field(default_factory=dict)
    uploaded: dict[str, list[float]] = field(default_factory=dict)  # what the platform may have

    def of(self, student: Student, rows: Iterable[GradebookRow]) -> list[FinishedScore]:
        return [self.scores[name] for name in names_of(student, rows) if name in self.scores]

    def of_row(self, row: GradebookRow) -> FinishedScore | None:
        return self.scores.get(f"row {row.key}")

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}).encode()


def names_of(student: Student, rows: Iterable[GradebookRow]) -> list[str]:
    return [f"student {student.key}", *(f"row {row.key}" for row in rows)]


def _token(*parts: str) -> str:
    return "f" + digest(" ".join(parts), 10)


def read_history(out: Path, stored: StoredGrading) -> History:
    """In a folder that has none, it is what grades.csv and upload.csv say of the `stored` work."""
    if (out / FILE).exists():
        with reading_json(out / FILE, FORMAT, DAMAGED.format(out / FILE)) as (_, parts):
            scores = {name: FinishedScore(**each) for name, each in parts["scores"].items()}
            return History(scores, parts["uploaded"])
    try:
        return History(_in_grades(out / GRADES, stored), _in_upload(out / UPLOAD, stored))
    except SIGNS_OF_DAMAGE:
        raise CourseError(DAMAGED.format(out / GRADES)) from None


def _in_grades(path: Path, stored: StoredGrading) -> dict[str, FinishedScore]:
    if not path.exists():
        return {}
    header, *lines = read_table(path.read_bytes(), path, lambda row: "max_score" in row).rows
    rows = [dict(zip(header, map(from_text, line), strict=False)) for line in lines]
    return {
        f"student {row['id'] or row['student']}": _from_row(row, stored)
        for row in rows
        if row.get("status") == "graded" and row["score"] and _number(row["max_score"])
    }


def _from_row(row: dict[str, str], stored: StoredGrading) -> FinishedScore:
    score, out_of = _number(row["score"]), _number(row["max_score"])
    by_hand = "the score was given by hand" in row["notes"]
    shares = {
        each.id: score / out_of if by_hand else _number(row[each.id]) / each.points
        for each in stored.questions
        if each.id in row
    }
    student = row["id"] or row["student"]
    works = [
        file.work for file in stored.files + stored.replacements if file.student.key == student
    ]
    written = [each.id for each in stored.questions if each.is_written]
    return FinishedScore(score, out_of, shares, works, written, by_hand, _token(student))


def _in_upload(path: Path, stored: StoredGrading) -> dict[str, list[float]]:
    if stored.export and path.exists():
        with suppress(CourseError):  # it is of another column
            upload = read_gradebook(path.read_bytes(), path, stored.export.column)
            scores = {row.key: upload.score_in(row) for row in upload.students}
            return {key: [score] for key, score in scores.items() if score is not None}
    return {}


def _number(cell: str) -> float:
    return float(cell.replace(",", ".") or 0)
