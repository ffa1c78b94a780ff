"""Files that were replaced to settle a review, and have come back in a later download.

Say that an instructor puts a sound notebook in place of a damaged one, and grades again. The next
download from the platform has the damaged one once more, but the replacement should still count.
So each replaced set of files is remembered by its digest, and its replacements are kept.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from vi_helpers.grading.collect.submissions import SubmittedFile, by_student
from vi_helpers.grading.digests import decision_key, digest
from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import ReviewChoice, StudentResult
from vi_helpers.grading.store.decisions import Decisions
from vi_helpers.grading.store.results_json import StoredGrading

SUBJECT = "download"
OPTIONS = {"mended": "The files that took their place", "download": "The files in this download"}
TITLE = "Files that were once in review have come back. Which count?"


class ReplacedFiles(Review):
    subject = SUBJECT

    def apply(self, result: StudentResult) -> None:
        if choice := self._choices.get(result.student.key):
            result.work_choices.append(choice)
            result.has_replaced_files = choice.chosen != ("download",)
            if result.has_replaced_files:
                result.remarks.append("graded the files that replaced those in this download")

    @cached_property
    def _choices(self) -> dict[str, ReviewChoice]:
        return _choices_in(self.stored, self.decisions)


def remembered(
    now: StoredGrading, earlier: StoredGrading, in_review: Collection[str]
) -> StoredGrading:
    """`in_review` has the keys of the students whose files were flagged for review."""
    replaced_sets, replacements = list(earlier.replaced_sets), []
    before = by_student(earlier.files) | by_student(earlier.replacements)
    for student, files in by_student(now.files).items():
        if student not in before or _digest_of(files) == _digest_of(before[student]):
            continue
        if _digest_of(files) in replaced_sets:
            replacements += before[student]
        elif student in in_review:
            replaced_sets.append(_digest_of(before[student]))
    return replace(now, replaced_sets=replaced_sets, replacements=replacements)


def files_that_count(stored: StoredGrading, decisions: Decisions) -> list[SubmittedFile]:
    files, replacements = by_student(stored.files), by_student(stored.replacements)
    for student, choice in _choices_in(stored, decisions).items():
        if choice.chosen != ("download",):
            files[student] = replacements[student]
    return [file for group in files.values() for file in group]


def _choices_in(stored: StoredGrading, decisions: Decisions) -> dict[str, ReviewChoice]:
    """Between the two sets, for each student who has both."""
    files, choices = by_student(stored.files), {}
    for student in by_student(stored.replacements):
        key = decision_key(student, SUBJECT, _digest_of(files[student]))
        choices[student] = ReviewChoice(key, SUBJECT, TITLE, OPTIONS, decisions.about(key))
    return choices


def _digest_of(files: list[SubmittedFile]) -> str:
    contents = sorted(f"{file.attempt} {file.digest or file.name}" for file in files)
    return digest(" ".join([files[0].student.key, *contents]))
