"""One marker's view of a folder of results, and the saving of what they decide."""

import getpass
import re
from dataclasses import dataclass, replace
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.saving import save
from vi_helpers.grading.publish.tables import row_of
from vi_helpers.grading.review.class_results import ClassResults
from vi_helpers.grading.score.results import Answer, ReviewChoice, StudentResult
from vi_helpers.grading.spreadsheet import as_number
from vi_helpers.grading.store import finished_json
from vi_helpers.grading.store.decisions import MarkerEntry
from vi_helpers.grading.store.marker_files import (
    CHOICE,
    FORMAT,
    OVERRULES,
    VERSION,
    Row,
    as_points,
    marker_file_paths,
    read_marker_file,
)
from vi_helpers.grading.store.results_json import FILE, stored_in

LONGEST_COMMENT = 10_000
WORTH = "of"  # begins the stamp of what an answer is out of


@dataclass(frozen=True)
class FormInput:
    """What was in the form. `seen` is what `stamps_shown` gave when the form was made."""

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


class MarkerSession:
    """It follows the folder, where `grade`, a spreadsheet or another marker may be at work too."""

    def __init__(self, out: Path, marker: str) -> None:
        name = f"written-{marker}.csv"  # which most disks take as the same file in any case
        known = [path for path in marker_file_paths(out) if path.name.casefold() == name.casefold()]
        self.out, self.path = out, known[0] if known else out / name
        self.marker = self.path.stem.partition("-")[2]
        self._stamps: list[object] = []
        self.catch_up()

    def catch_up(self) -> None:
        if (stamps := self._stamps_now()) != self._stamps:
            self.class_results = ClassResults.read(self.out, stored_in(self.out))
            self._stamps = stamps

    def decide(self, result: StudentResult, item: Answer | ReviewChoice, form: FormInput) -> None:
        """It is on the disk when this returns, in place of every entry that was on show."""
        decisions, comment = self.class_results.decisions, form.comment.replace("\0", "").strip()
        if len(comment) > LONGEST_COMMENT:
            raise CourseError(f"A comment may have {LONGEST_COMMENT:,} characters at most.")
        if isinstance(item, Answer):
            row = _points(result, item, form)
        else:
            row = _choice(result, item, form)
        if item.decision.is_disputed and not row["points"] and not row[CHOICE]:
            raise CourseError("Markers disagree about this. Decide between them before you save.")
        others = [each for each in item.decision.entries if each.marker != self.marker]
        overruled = [each.token for each in others if each.stamp in form.seen]
        if isinstance(item, Answer) and result.earlier and result.earlier.token in form.seen:
            overruled.append(result.earlier.token)
        row |= {"comment": comment, OVERRULES: " ".join(overruled), VERSION: str(FORMAT)}
        entry = MarkerEntry.of(self.marker, row, decisions.worth)
        self._refuse_to_overwrite(item, entry, form.seen)

        marker_file = decisions.marker_files.get(self.path.name) or read_marker_file(self.path, {})
        rows = marker_file.typed | {item.key: marker_file.typed.get(item.key, {}) | row}
        if not any(row[name] for name in ("points", CHOICE, "comment", OVERRULES)):
            del rows[item.key]
        in_utf8 = replace(marker_file.table, encoding="utf-8", byte_order_mark="\ufeff")
        save(self.path, marker_file.holding(rows.values(), in_utf8))
        self._stamps[0] = _stamp(self.path)

        decisions.marker_files[self.path.name] = replace(marker_file, typed=rows)
        decisions.refresh(item.key)
        if isinstance(item, Answer):
            self.class_results.refresh(result.student.key)
        else:
            self.class_results = ClassResults(
                self.class_results.stored, decisions, self.class_results.history
            )

    def _refuse_to_overwrite(
        self, item: Answer | ReviewChoice, new: MarkerEntry, seen: list[str]
    ) -> None:
        for entry in item.decision.entries:
            if entry.marker == self.marker and entry.stamp not in [*seen, new.stamp]:
                raise CourseError("You have saved this in another tab. Reload the page to see it.")

    def _stamps_now(self) -> list[object]:
        others = [path for path in marker_file_paths(self.out) if path != self.path]
        return [*map(_stamp, [self.path, self.out / FILE, self.out / finished_json.FILE, *others])]


def stamps_shown(result: StudentResult, item: Answer | ReviewChoice) -> list[str]:
    """A stamp for each thing that a marker sees beside the form, and so decides in view of."""
    stamps = [entry.stamp for entry in item.decision.entries]
    if isinstance(item, Answer):
        stamps.append(f"{WORTH}{item.question.points:g}")
        stamps += [result.earlier.token] if result.earlier else []
    return stamps


def needs_a_reason(answer: Answer) -> bool:
    """An override does, since it goes against the grader where the grader had no doubt."""
    return answer.mark.status != "written" and not answer.reason and not answer.decision.is_disputed


def _points(result: StudentResult, answer: Answer, form: FormInput) -> Row:
    most, points = answer.question.points, None
    if any(stamp.startswith(WORTH) and stamp != f"{WORTH}{most:g}" for stamp in form.seen):
        raise CourseError(f"This is now out of {as_number(most)}. Reload the page.")
    if form.points.strip():
        try:
            points = as_points(form.points.strip(), most)
        except CourseError:
            raise CourseError(f"Type a number from 0 to {as_number(most)}.") from None
        if needs_a_reason(answer) and not form.comment.strip():
            raise CourseError("Give your reason in the comment. The student will see it.")
    return row_of(result, answer) | {"points": as_number(points), CHOICE: ""}


def _choice(result: StudentResult, choice: ReviewChoice, form: FormInput) -> Row:
    is_too_many = len(form.choice) > 1 and not choice.takes_several
    if is_too_many or not set(form.choice) <= set(choice.options):
        raise CourseError("That is no longer on offer. Reload the page, and choose again.")
    return {
        "student": result.student.name,
        "id": result.student.id,
        "exercise": choice.subject,
        "text": f"{choice.title} {'; '.join(choice.options[token] for token in form.choice)}",
        "max_points": "",
        "points": "",
        "key": choice.key,
        CHOICE: " ".join(form.choice),
    }


def _stamp(path: Path) -> object:
    status = path.stat() if path.exists() else None
    return status and (path.name, status.st_mtime_ns, status.st_size, status.st_ino)
