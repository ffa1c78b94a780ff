"""A review that was settled by changing a student's files stays settled in a later download.

When a student's files change while they are in review, the old set is remembered as `troubled`.
If just that set comes back, the files that took its place are kept as `mended`, and they count.
"""

from collections.abc import Collection
from dataclasses import replace

from vi_helpers.grading.collect.submissions import Handed
from vi_helpers.grading.digests import digest, key_of
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.owners import by_student
from vi_helpers.grading.mark.results import Choice
from vi_helpers.grading.mark.stored import Stored

SUBJECT = "download"
OPTIONS = {"mended": "The files that took their place", "download": "The files in this download"}


def remembered(now: Stored, earlier: Stored, in_review: Collection[str]) -> Stored:
    """`in_review` has the keys of the students about whose files the grader had doubts."""
    troubled, mended = list(earlier.troubled), []
    before = by_student(earlier.files) | by_student(earlier.mended)
    for student, files in by_student(now.files).items():
        if student not in before or _name_of(files) == _name_of(before[student]):
            continue
        if _name_of(files) in troubled:
            mended += before[student]
        elif student in in_review:
            troubled.append(_name_of(before[student]))
    return replace(now, troubled=troubled, mended=mended)


def files_that_count(
    stored: Stored, decisions: Decisions
) -> tuple[list[Handed], dict[str, Choice]]:
    """With the choice between the two sets, for each student who has both."""
    files, choices = by_student(stored.files), {}
    for student, mended in by_student(stored.mended).items():
        key = key_of(student, SUBJECT, _name_of(files[student]))
        title = "Files that were once in review have come back. Which count?"
        choices[student] = Choice(key, SUBJECT, title, OPTIONS, decisions.about(key))
        if choices[student].chosen != ("download",):
            files[student] = mended
    return [file for group in files.values() for file in group], choices


def _name_of(files: list[Handed]) -> str:
    contents = sorted(f"{file.attempt} {file.digest or file.name}" for file in files)
    return digest(" ".join([files[0].student.key, *contents]))
