"""Whose feedback goes into feedback.zip, and under which name. The rest is sent by hand.

A platform gives each file to whoever its name points to. So a name is made only from the student's
own part of the latest download, and only if the work is still held to be theirs.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from vi_helpers.grading.collect.platforms import platform_of
from vi_helpers.grading.collect.platforms.base import Undeliverable
from vi_helpers.grading.collect.row_matcher import RowMatcher
from vi_helpers.grading.collect.submissions import SubmittedFile, by_student
from vi_helpers.grading.publish.advice import listed
from vi_helpers.grading.publish.upload import Upload
from vi_helpers.grading.review.class_results import ClassResults
from vi_helpers.grading.score.results import StudentResult

BY_HAND = (
    "There is no feedback.zip, which is only for downloads from Canvas and Moodle. "
    "Send each student their page from the folder feedback."
)
UNFINISHED = "their marking is not finished"
NOT_UPLOADED = "their score is not in upload.csv"
NOT_DOWNLOADED = "the platform's download has no file of theirs"
OTHERS_ID = "the platform might give it to someone else"
IN_A_GROUP = "the platform would give it to their whole group"


@dataclass(frozen=True)
class Delivery:
    names: dict[str, str]  # in the zip, by the student's key
    left_out: dict[str, list[str]]  # the students, by the reason
    how: str  # what the instructor is to do


def delivery_of(class_results: ClassResults, upload: Upload | None) -> Delivery:
    stored = class_results.stored
    platforms = (platform_of(file.student) for file in stored.files)
    platform = next((each for each in platforms if each.how_to_upload_feedback), None)
    if not platform:
        return Delivery({}, {}, BY_HAND)

    download = [file for file in stored.files if file.student.platform == platform.name]
    downloaded, in_groups = by_student(download), platform.graded_apart_in_groups(download)
    matcher = RowMatcher(stored.gradebook) if stored.gradebook else None
    names, left_out = {}, defaultdict(list)
    for key, result in class_results.students.items():
        try:
            _check_finished(result, upload)
            files = _own_files(result, downloaded.get(key, []))
            _check_recipients(result, matcher, key in in_groups)
            names[key] = platform.feedback_name(files)
        except Undeliverable as why:
            left_out[str(why)].append(result.name_and_id)
    included = [class_results.students[key] for key in names]
    how = _how(platform.how_to_upload_feedback, included, left_out)
    return Delivery(names, dict(left_out), how)


def summary_of(delivery: Delivery) -> list[str]:
    """It does not name those who are not finished, as other lines of the summary do."""
    return [delivery.how] + [
        f"Not in feedback.zip, since {why}: {listed(students)}."
        for why, students in delivery.left_out.items()
        if why != UNFINISHED
    ]


def _check_finished(result: StudentResult, upload: Upload | None) -> None:
    if result.status != "graded":
        raise Undeliverable(UNFINISHED)
    if upload and not any(row in upload.scores for row in result.rows):
        raise Undeliverable(NOT_UPLOADED)


def _own_files(result: StudentResult, downloaded: list[SubmittedFile]) -> list[SubmittedFile]:
    """One that a marker took away or replaced will do, if the student has no other."""
    if not downloaded:
        raise Undeliverable(NOT_DOWNLOADED)
    return [file for file in downloaded if file in result.submission.files] or downloaded


def _check_recipients(result: StudentResult, matcher: RowMatcher | None, is_in_group: bool) -> None:
    """A marker may have said that the work is not that of the student whose id is on it."""
    student = result.student
    if is_in_group:
        raise Undeliverable(IN_A_GROUP)
    if matcher and not platform_of(student).hides_who_it_is(student):
        reached = {*matcher.rows_for(student), *matcher.rows_with_the_id(student)}
        if not reached or not reached <= set(result.rows):
            raise Undeliverable(OTHERS_ID)


def _how(to_upload: str, included: list[StudentResult], reasons: Collection[str]) -> str:
    sentences = []
    if included:
        sentences += [f"Submissions in feedback.zip: {len(included)}.", to_upload]
    else:
        sentences.append("There is no feedback.zip.")
    if UNFINISHED in reasons:
        sentences.append("A student goes into it only when their marking is finished.")
    if any(result.rows[1:] for result in included):
        sentences.append("It reaches all of a team only if that is a group on your platform.")
    if set(reasons) - {UNFINISHED, NOT_UPLOADED}:
        sentences.append("For finished students who are not in it, use the folder feedback.")
    return " ".join(sentences)
