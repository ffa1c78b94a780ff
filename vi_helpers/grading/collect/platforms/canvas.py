"""Canvas. It names a file `name[_LATE]_userid_attachmentid_file`.

People's own names for files often look the same, so the download as a whole must fit that reading.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath
from typing import TYPE_CHECKING

from vi_helpers.grading.collect.files import File
from vi_helpers.grading.collect.gradebook import Gradebook, GradebookRow
from vi_helpers.grading.collect.platforms.base import Attribution, Platform, Undeliverable
from vi_helpers.grading.collect.students import Student, extra_letters, is_the_same_name, words_in

if TYPE_CHECKING:
    from vi_helpers.grading.collect.submissions import SubmittedFile

ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[^_]+)_(?:(?P<attachment>[1-9]\d*)_)?.+")
AFTER_THE_NAME = re.compile(
    r"(?=_(?P<late>LATE_|late_)?(?P<id>\d+)_(?:(?P<attachment>[1-9]\d*)_.|(?:text|link)\.html$))"
)
DATE = re.compile(
    r"(?<=_)(20\d\d_(1[0-2]|0?[1-9])_[0-3]?\d|[0-3]?\d_[0-3]?\d_20\d\d)(?=[_. -])(?!_\d{3})"
)
FEEDBACK_FORMATS = (".ipynb", ".zip")


class CanvasGradebook(Gradebook):
    # Canvas finds these by their position, so upload.csv keeps them all.
    who_titles = r"student|(last|first)name|(sis \w+ |integration )?id|root account|section"
    id_title = "id"

    @staticmethod
    def recognises(header: list[str], title: str) -> bool:
        return "id" in header and bool({"student", "lastname"} & set(header))


class Canvas(Platform):
    name = "canvas"
    gradebook = CanvasGradebook
    how_to_upload_feedback = (
        'When all marking is finished, give it to "Re-Upload Submissions" in Canvas. '
        "Do so only once, since each upload adds a comment."
    )

    def attribute(self, files: list[File]) -> list[Attribution]:
        readings = [each for each in map(_readings, files) if each]
        names = _grouped((each[0].student.id, each[0].student.name) for each in readings)
        found = [
            _likeliest(each, is_shared=len(names[each[0].student.id]) > 1) for each in readings
        ]
        return found if _fits_the_download(found) else []

    def may_be_a_group(
        self, student: Student, row: GradebookRow, absent: list[GradebookRow]
    ) -> bool:
        """Canvas names a group's files for the group, but gives them one member's id."""
        if words_in(row.name) and not is_the_same_name(student.name, row.name):
            return True
        rest = extra_letters(student.name, row.name)
        others = (word for other in absent for word in words_in(other.name) if len(word) > 2)
        return bool(rest) and any(word in rest for word in others)

    def feedback_name(self, files: list["SubmittedFile"]) -> str:
        """Canvas reads only the two ids, and gives the file the name of that attachment.

        The rest is ours, since a number in a student's name, or a file called `link…`, misleads it.
        """
        usable = [file for file in files if _attachment_format(file) in FEEDBACK_FORMATS]
        if not usable:
            raise Undeliverable("they handed in no notebook or zip, whose name Canvas needs")
        file = max(usable, key=lambda each: (each.kind != "other", each.attempt))
        who = "anon" if self.hides_who_it_is(file.student) else "student"
        return f"{who}_{file.student.id}_{file.attempt}_feedback{_attachment_format(file)}"

    def hides_who_it_is(self, student: Student) -> bool:
        return student.name == "anon"

    def graded_apart_in_groups(self, download: list["SubmittedFile"]) -> set[str]:
        """If a group's members are graded one by one, each has the same attachments."""
        holders = _grouped((file.attempt, file.student.key) for file in download if file.attempt)
        return {key for keys in holders.values() if len(keys) > 1 for key in keys}


def _attachment_format(file: "SubmittedFile") -> str:
    """The extension of what was handed in, which may be a zip that holds this file."""
    ids = f"_{file.student.id}_{file.attempt}_"
    attachment = next((part for part in file.path.split("/") if ids in part), "")
    return PurePath(attachment).suffix.lower()


def _readings(file: File) -> list[Attribution]:
    """There are several if a group's name ends in a number, or the file's own begins with one."""
    if match := ANONYMOUS.fullmatch(file.name):
        return [_attribution("anon", match, file)]
    dates = [range(*date.span()) for date in DATE.finditer(file.name)]
    matches = list(AFTER_THE_NAME.finditer(file.name))
    if not matches or any(matches[0].start("id") in date for date in dates[:1]):
        return []
    if matches[0]["late"]:  # the next match has the same numbers, with LATE in the name
        matches = matches[:1]
    return [_attribution(file.name[: match.start()], match, file) for match in matches]


def _attribution(name: str, match: re.Match[str], file: File) -> Attribution:
    student = Student(name, match["id"], Canvas.name)
    return Attribution(student, file, bool(match["late"]), int(match["attachment"] or 0))


def _likeliest(readings: list[Attribution], is_shared: bool) -> Attribution:
    """In `red_1_4711_9001_…` the 1 is part of the name: it is too small for an id, or shared."""
    for reading, following in zip(readings, readings[1:], strict=False):
        is_small = len(reading.student.id) <= 2 < len(following.student.id)
        is_possible = following.student.id == str(reading.attempt) and _is_real(following)
        if not (is_possible and (is_small or is_shared)):
            return reading
        is_shared = False
    return readings[-1]


def _fits_the_download(found: list[Attribution]) -> bool:
    """Mostly an id has one name. The files are not all `week_3_1_…`, nor each folder a student."""
    names = _grouped((each.student.id, each.student.name) for each in found)
    if 2 * sum(len(names[each.student.id]) == 1 for each in found) <= len(found):
        return False
    attached = [each for each in found if each.attempt and each.student.name != "anon"]
    files = _grouped(((each.student.id, each.attempt), each.file.name) for each in attached)
    shares_an_attachment = any(len(each) > 1 for each in files.values())
    if shares_an_attachment and len({each.student.name for each in found}) == 1:
        return False
    folders = _grouped((each.file.parts[:-1], each.student) for each in found)
    holds_a_class = any(len({each.id for each in folder}) > 1 for folder in folders.values())
    return len(folders) == 1 or (holds_a_class and all(map(_is_real, found)))


def _is_real(attribution: Attribution) -> bool:
    """Canvas counts attachments across a whole university, so their ids are large."""
    return attribution.attempt == 0 or attribution.attempt > 99


def _grouped(pairs: Iterable[tuple]) -> dict[object, set]:
    groups = defaultdict(set)
    for key, value in pairs:
        groups[key].add(value)
    return groups
