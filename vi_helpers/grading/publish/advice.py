"""What the instructor should know and do next. The report and the printed summary both say it."""

from pathlib import Path

from vi_helpers.course.working_folder import program, quoted
from vi_helpers.grading.collect.submissions import were_assigned
from vi_helpers.grading.mark.marking import Marking
from vi_helpers.grading.mark.sheets import sheet_paths

MOST_NAMED = 10


def mark_command(out: Path) -> str:
    return f"{program()} mark {quoted(out)}"


def to_do(marking: Marking) -> list[str]:
    results = marking.results.values()
    n_reviews = sum(len(result.reviews) for result in results)
    n_unmarked = sum(len(result.unmarked) for result in results)
    until = " Until then their students are not in upload.csv." if marking.roll else ""
    lines = [f"Reviews to settle: {n_reviews}."] if n_reviews else []
    if n_unmarked:
        lines.append(f"Written answers to mark: {n_unmarked}.{until}")
    return lines


def cautions(marking: Marking, out: Path) -> list[str]:
    results = marking.results.values()
    lines = [
        f"{line} It counts for everyone all the same." for line in marking.stored.rare_notebooks
    ]
    if any(graded.was_unconfined for result in results for _, graded in result.counted):
        lines.append("Students' code ran without the sandbox, because of --no-sandbox.")
    if not marking.stored.title and were_assigned(marking.stored.files):
        lines.append("Without --assignment, no drop, points or problem that you set was applied.")
    if any(result.drawn for result in results) and not marking.roll:
        lines.append("Without --gradebook, nothing shows that each student typed their own id.")
    for path in sorted(set(out.glob("*[Ww]ritten*")) - set(sheet_paths(out))):
        if not path.name.startswith((".", "~")):  # a spreadsheet's lock
            lines.append(f"{path.name} is not counted. A marker's file is named written-NAME.csv.")
    if lapsed := [f"{each.student}, {key}" for each in results for key in each.lapsed]:
        lines.append(f"New work has the grader's mark, in place of a person's: {listed(lapsed)}.")
    mended = [str(each.student) for each in results if each.is_mended]
    if mended:
        lines.append(
            f"Files that were replaced during a review stay replaced for: {listed(mended)}."
        )
    if kept := [
        str(each.student) for each in results if any(f.is_earlier for f, _ in each.counted)
    ]:
        lines.append(f"Work that is not in the latest download still counts for: {listed(kept)}.")
    if rescaled := _rescaled(marking):
        lines.append(f"Marks given earlier keep their proportion: {listed(rescaled)}.")
    rows = marking.roll.absent if marking.roll else []
    if stranded := [str(row) for row in rows if row.key in marking.history.uploaded]:
        lines.append(f"No work is here now, but an earlier upload.csv scored: {listed(stranded)}.")
    return lines


def _rescaled(marking: Marking) -> list[str]:
    results = marking.results.values()
    answers = [answer for each in results for answer in [*each.answers.values(), each.total]]
    changed = {
        answer.subject: answer.question.points
        for answer in answers
        if any(entry.points != entry.typed for entry in answer.ruling.standing)
    }
    return [f"{exercise} is now out of {worth:g}" for exercise, worth in changed.items()]


def absent(marking: Marking) -> list[str]:
    return [str(row) for row in marking.roll.absent] if marking.roll else []


def listed(names: list[str]) -> str:
    more = f"; and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else ""
    return "; ".join(names[:MOST_NAMED]) + more
