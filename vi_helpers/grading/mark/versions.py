"""Which counts, when a student has handed in several versions of one notebook."""

from collections.abc import Mapping
from dataclasses import replace

from vi_helpers.grading.collect.platforms import COPY_NUMBER, stem
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import Handed
from vi_helpers.grading.digests import key_of
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.marks import Doubt, Graded
from vi_helpers.grading.mark.results import Choice

SAME_MOMENT = 2  # seconds: a zip's times are no finer, and copying a folder resets them all
TODO = "Choose the version that counts."


def latest_first(versions: list[Handed]) -> tuple[list[Handed], bool]:
    """The distinct versions, and whether it is certain that the first is the latest."""
    _, newest = max((version.attempt, version.modified) for version in versions)

    def order(version: Handed) -> tuple[int, bool, int]:
        copy = COPY_NUMBER.search(stem(version.name))
        copy_number = int(copy[1] or copy[2]) if copy else 0
        return version.attempt, newest - version.modified <= SAME_MOMENT, copy_number

    distinct: dict[str, Handed] = {}
    for version in sorted(versions, key=lambda each: (order(each), each.path), reverse=True):
        same = distinct.setdefault(version.work, version)
        distinct[version.work] = replace(same, late=same.late and version.late)
    ordered = list(distinct.values())
    came_together = len({version.student.key for version in ordered}) == 1
    return ordered, len(ordered) == 1 or (came_together and order(ordered[0]) > order(ordered[1]))


def token_of(version: Handed) -> str:
    return f"v{version.work[:10]}"


def version_choice(
    student: Student,
    notebook: str,
    graded: Mapping[Handed, Graded],
    is_certain: bool,
    decisions: Decisions,
) -> Choice:
    """`graded` has the versions, with the latest first."""
    subject = f"version of {notebook}"
    key = key_of(student.key, subject, " ".join(sorted(version.work for version in graded)))
    options = {
        token_of(version): f"{version.path}: {marks.points:g} checked points, "
        f"{marks.attempted} answers{', late' if version.late else ''}"
        for version, marks in graded.items()
    }
    title, doubt = f"Which {subject} counts?", _doubt(graded, is_certain)
    return Choice(key, subject, title, options, decisions.about(key), doubt, tuple(graded))


def comparison(latest: Handed, other: Handed, marks: Graded) -> str:
    return f"graded {latest.name} as the later version; {other.name} earns {marks.points:g}"


def _doubt(graded: Mapping[Handed, Graded], is_certain: bool) -> Doubt | None:
    (latest, counted), *others = graded.items()
    for other, marks in others:
        if marks.attempted > counted.attempted:
            return Doubt(f"{comparison(latest, other, marks)} and has more answers", TODO)
        if not is_certain and _outcome(marks) != _outcome(counted):
            return Doubt(f"{comparison(latest, other, marks)}, and may be the later one", TODO)
    return None


def _outcome(graded: Graded) -> tuple[float, list[str], list[str]]:
    return graded.points, graded.written, [key for key, each in graded.marks.items() if each.doubt]
