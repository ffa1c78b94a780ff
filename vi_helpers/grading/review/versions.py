"""Which counts, when a student has handed in several versions of one notebook."""

from collections.abc import Mapping
from dataclasses import replace

from vi_helpers.grading.collect.files import COPY_NUMBER, stem
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import SubmittedFile
from vi_helpers.grading.digests import decision_key
from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import ReviewChoice, StudentResult
from vi_helpers.grading.score.totals import add_notebook
from vi_helpers.grading.store.decisions import Decisions
from vi_helpers.grading.store.records import NotebookMarks, ReviewFlag

SAME_MOMENT = 2  # seconds: a zip's times are no finer, and copying a folder resets them all
TODO = "Choose the version that counts."


class Versions(Review):
    def apply(self, result: StudentResult) -> None:
        for notebook in self.stored.notebooks:
            if versions := result.submission.versions_of(notebook):
                file = self._that_counts(result, notebook, versions)
                add_notebook(result, notebook, file, self.stored, self.decisions)

    def _that_counts(
        self, result: StudentResult, notebook: str, versions: list[SubmittedFile]
    ) -> SubmittedFile:
        """The latest, unless a person chose another."""
        ordered, is_certain = latest_first(versions)
        latest, *earlier = ordered
        if not earlier:
            return latest
        graded = {version: self.stored.graded[version.digest][notebook] for version in ordered}
        choice = _choice(result.student, notebook, graded, is_certain, self.decisions)
        result.work_choices.append(choice)
        if choice.chosen:
            [chosen] = [each for each in ordered if _token(each) == choice.chosen[0]]
            result.remarks.append(f"graded {chosen.name}, the version that your instructor chose")
            return chosen
        if not choice.flag:
            result.remarks += [_comparison(latest, old, graded[old]) for old in earlier]
        return latest


def latest_first(versions: list[SubmittedFile]) -> tuple[list[SubmittedFile], bool]:
    """The distinct versions, and whether it is certain that the first is the latest."""
    _, newest = max((version.attempt, version.modified) for version in versions)

    def order(version: SubmittedFile) -> tuple[int, bool, int]:
        copy = COPY_NUMBER.search(stem(version.name))
        copy_number = int(copy[1] or copy[2]) if copy else 0
        return version.attempt, newest - version.modified <= SAME_MOMENT, copy_number

    distinct: dict[str, SubmittedFile] = {}
    for version in sorted(versions, key=lambda each: (order(each), each.path), reverse=True):
        same = distinct.setdefault(version.work, version)
        distinct[version.work] = replace(same, late=same.late and version.late)
    ordered = list(distinct.values())
    came_together = len({version.student.key for version in ordered}) == 1
    return ordered, len(ordered) == 1 or (came_together and order(ordered[0]) > order(ordered[1]))


def _token(version: SubmittedFile) -> str:
    return f"v{version.work[:10]}"


def _choice(
    student: Student,
    notebook: str,
    graded: Mapping[SubmittedFile, NotebookMarks],
    is_certain: bool,
    decisions: Decisions,
) -> ReviewChoice:
    """`graded` has the versions, with the latest first."""
    subject = f"version of {notebook}"
    key = decision_key(student.key, subject, " ".join(sorted(version.work for version in graded)))
    options = {
        _token(version): f"{version.path}: {marks.points:g} checked points, "
        f"{marks.attempted} answers{', late' if version.late else ''}"
        for version, marks in graded.items()
    }
    title, flag = f"Which {subject} counts?", _flag(graded, is_certain)
    return ReviewChoice(key, subject, title, options, decisions.about(key), flag, tuple(graded))


def _comparison(latest: SubmittedFile, other: SubmittedFile, marks: NotebookMarks) -> str:
    return f"graded {latest.name} as the later version; {other.name} earns {marks.points:g}"


def _flag(graded: Mapping[SubmittedFile, NotebookMarks], is_certain: bool) -> ReviewFlag | None:
    (latest, counted), *others = graded.items()
    for other, marks in others:
        if marks.attempted > counted.attempted:
            return ReviewFlag(f"{_comparison(latest, other, marks)} and has more answers", TODO)
        if not is_certain and _summary(marks) != _summary(counted):
            return ReviewFlag(
                f"{_comparison(latest, other, marks)}, and may be the later one", TODO
            )
    return None


def _summary(graded: NotebookMarks) -> tuple[float, list[str], list[str]]:
    return graded.points, graded.written, [key for key, each in graded.marks.items() if each.flag]
