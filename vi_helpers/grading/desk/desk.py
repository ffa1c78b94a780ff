"""One marker's view of a folder of results, and the saving of what they decide."""

import getpass
import re
from dataclasses import dataclass, replace
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.saving import save
from vi_helpers.grading.mark import finished
from vi_helpers.grading.mark.decisions import Entry
from vi_helpers.grading.mark.marking import Marking
from vi_helpers.grading.mark.results import Answer, Choice, Result
from vi_helpers.grading.mark.sheets import (
    CHOICE,
    FORMAT,
    OVERRULES,
    VERSION,
    Row,
    as_points,
    read_sheet,
    sheet_paths,
)
from vi_helpers.grading.mark.stored import FILE, stored_in
from vi_helpers.grading.publish.tables import row_of
from vi_helpers.grading.spreadsheet import as_number

LONGEST_COMMENT = 10_000
WORTH = "of"  # begins the stamp of what an answer is out of


@dataclass(frozen=True)
class Typed:
    """What was in the form. `seen` is what `on_show` gave when the form was made."""

    points: str
    choice: list[str]
    comment: str
    seen: list[str]


def marker_named(name: str | None) -> str:
    if name is None:
        return re.sub(r"\W+", "-", getpass.getuser())
    if not re.fullmatch(r"\w[\w -]{0,39}", name):
        why = "It goes into a file's name, so use up to 40 letters, digits, spaces and hyphens."
        raise CourseError(f"--marker {name!r}: {why}")
    return name


class Desk:
    """It follows the folder, where `grade`, a spreadsheet or another marker may be at work too."""

    def __init__(self, out: Path, marker: str) -> None:
        name = f"written-{marker}.csv"  # which most disks take as the same file in any case
        known = [path for path in sheet_paths(out) if path.name.casefold() == name.casefold()]
        self.out, self.path = out, known[0] if known else out / name
        self.marker = self.path.stem.partition("-")[2]
        self._stamps: list[object] = []
        self.catch_up()

    def catch_up(self) -> None:
        if (stamps := self._stamps_now()) != self._stamps:
            self.marking = Marking.read(self.out, stored_in(self.out))
            self._stamps = stamps

    def decide(self, result: Result, item: Answer | Choice, typed: Typed) -> None:
        """It is on the disk when this returns, in place of every entry that was on show."""
        decisions, comment = self.marking.decisions, typed.comment.replace("\0", "").strip()
        if len(comment) > LONGEST_COMMENT:
            raise CourseError(f"A comment may have {LONGEST_COMMENT:,} characters at most.")
        if isinstance(item, Answer):
            row = _points(result, item, typed)
        else:
            row = _choice(result, item, typed)
        if item.ruling.is_clash and not row["points"] and not row[CHOICE]:
            raise CourseError("Markers disagree about this. Decide between them before you save.")
        others = [each for each in item.ruling.entries if each.marker != self.marker]
        overruled = [each.token for each in others if each.stamp in typed.seen]
        if isinstance(item, Answer) and result.earlier and result.earlier.token in typed.seen:
            overruled.append(result.earlier.token)
        row |= {"comment": comment, OVERRULES: " ".join(overruled), VERSION: str(FORMAT)}
        self._refuse_to_overwrite(item, Entry.of(self.marker, row, decisions.worth), typed.seen)

        sheet = decisions.sheets.get(self.path.name) or read_sheet(self.path, {})
        rows = sheet.typed | {item.key: sheet.typed.get(item.key, {}) | row}
        if not any(row[name] for name in ("points", CHOICE, "comment", OVERRULES)):
            del rows[item.key]
        in_utf8 = replace(sheet.table, encoding="utf-8", byte_order_mark="\ufeff")
        save(self.path, sheet.holding(rows.values(), in_utf8))
        self._stamps[0] = _stamp(self.path)

        decisions.sheets[self.path.name] = replace(sheet, typed=rows)
        decisions.refresh(item.key)
        if isinstance(item, Answer):
            self.marking.refresh(result.student.key)
        else:
            self.marking = Marking(self.marking.stored, decisions, self.marking.history)

    def _refuse_to_overwrite(self, item: Answer | Choice, new: Entry, seen: list[str]) -> None:
        for entry in item.ruling.entries:
            if entry.marker == self.marker and entry.stamp not in [*seen, new.stamp]:
                raise CourseError("You have saved this in another tab. Reload the page to see it.")

    def _stamps_now(self) -> list[object]:
        others = [path for path in sheet_paths(self.out) if path != self.path]
        return [*map(_stamp, [self.path, self.out / FILE, self.out / finished.FILE, *others])]


def on_show(result: Result, item: Answer | Choice) -> list[str]:
    """A stamp for each thing that a marker sees beside the form, and so decides in view of."""
    stamps = [entry.stamp for entry in item.ruling.entries]
    if isinstance(item, Answer):
        stamps.append(f"{WORTH}{item.question.points:g}")
        stamps += [result.earlier.token] if result.earlier else []
    return stamps


def needs_a_reason(answer: Answer) -> bool:
    """An override does, since it goes against the grader where the grader had no doubt."""
    return answer.mark.status != "written" and not answer.reason and not answer.ruling.is_clash


def _points(result: Result, answer: Answer, typed: Typed) -> Row:
    most, points = answer.question.points, None
    if any(stamp.startswith(WORTH) and stamp != f"{WORTH}{most:g}" for stamp in typed.seen):
        raise CourseError(f"This is now out of {as_number(most)}. Reload the page.")
    if typed.points.strip():
        try:
            points = as_points(typed.points.strip(), most)
        except CourseError:
            raise CourseError(f"Type a number from 0 to {as_number(most)}.") from None
        if needs_a_reason(answer) and not typed.comment.strip():
            raise CourseError("Give your reason in the comment. The student will see it.")
    return row_of(result, answer) | {"points": as_number(points), CHOICE: ""}


def _choice(result: Result, choice: Choice, typed: Typed) -> Row:
    is_too_many = len(typed.choice) > 1 and not choice.takes_several
    if is_too_many or not set(typed.choice) <= set(choice.options):
        raise CourseError("That is no longer on offer. Reload the page, and choose again.")
    return {
        "student": result.student.name,
        "id": result.student.id,
        "exercise": choice.subject,
        "text": f"{choice.title} {'; '.join(choice.options[token] for token in typed.choice)}",
        "max_points": "",
        "points": "",
        "key": choice.key,
        CHOICE: " ".join(typed.choice),
    }


def _stamp(path: Path) -> object:
    status = path.stat() if path.exists() else None
    return status and (path.name, status.st_mtime_ns, status.st_size, status.st_ino)
