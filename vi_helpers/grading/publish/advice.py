"""What the instructor should know and do next. The report and the printed summary both say it."""

from pathlib import Path

from vi_helpers.course.folder import program, quoted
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
    where = "the scores and in upload.csv" if marking.roll else "the scores"
    lines = [f"Reviews to settle: {n_reviews}."] if n_reviews else []
    if n_unmarked:
        lines.append(f"Written answers to mark: {n_unmarked}. Until then they count 0 in {where}.")
    return lines


def cautions(marking: Marking, out: Path) -> list[str]:
    results = marking.results.values()
    lines = [
        f"{line} It counts for everyone all the same." for line in marking.stored.rare_notebooks
    ]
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
    return lines


def absent(marking: Marking) -> list[str]:
    return [str(row) for row in marking.roll.absent] if marking.roll else []


def listed(names: list[str]) -> str:
    more = f"; and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else ""
    return "; ".join(names[:MOST_NAMED]) + more
