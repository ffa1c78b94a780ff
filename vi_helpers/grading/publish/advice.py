"""What the instructor should know and do next. The report and the printed summary both say it."""

from pathlib import Path

from vi_helpers.course.working_folder import program, quoted
from vi_helpers.grading.collect.submissions import were_assigned
from vi_helpers.grading.review.class_results import ClassResults
from vi_helpers.grading.store.marker_files import marker_file_paths

MOST_NAMED = 10


def mark_command(out: Path) -> str:
    return f"{program()} mark {quoted(out)}"


def to_do(class_results: ClassResults) -> list[str]:
    results = class_results.students.values()
    n_reviews = sum(len(result.reviews) for result in results)
    n_unmarked = sum(len(result.unmarked) for result in results)
    until = (
        " Until then their students are not in upload.csv." if class_results.stored.export else ""
    )
    lines = [f"Reviews to settle: {n_reviews}."] if n_reviews else []
    if n_unmarked:
        lines.append(f"Written answers to mark: {n_unmarked}.{until}")
    return lines


def cautions(class_results: ClassResults, out: Path) -> list[str]:
    results = class_results.students.values()
    lines = [
        f"{line} It counts for everyone all the same."
        for line in class_results.stored.rare_notebooks
    ]
    if any(graded.was_unconfined for result in results for _, graded in result.counted):
        lines.append("Students' code ran without the sandbox, because of --no-sandbox.")
    if not class_results.stored.title and were_assigned(class_results.stored.files):
        lines.append("Without --assignment, no drop, points or problem that you set was applied.")
    if any(result.drawn for result in results) and not class_results.stored.export:
        lines.append("Without --gradebook, nothing shows that each student typed their own id.")
    for path in sorted(set(out.glob("*[Ww]ritten*")) - set(marker_file_paths(out))):
        if not path.name.startswith((".", "~")):  # a spreadsheet's lock
            lines.append(f"{path.name} is not counted. A marker's file is named written-NAME.csv.")
    if lapsed := [f"{each.student}, {key}" for each in results for key in each.lapsed]:
        lines.append(f"New work has the grader's mark, in place of a person's: {listed(lapsed)}.")
    replacements = [str(each.student) for each in results if each.has_replaced_files]
    if replacements:
        lines.append(
            f"Files that were replaced during a review stay replaced for: {listed(replacements)}."
        )
    if kept := [
        str(each.student) for each in results if any(f.is_earlier for f, _ in each.counted)
    ]:
        lines.append(f"Work that is not in the latest download still counts for: {listed(kept)}.")
    if rescaled := _rescaled(class_results):
        lines.append(f"Marks given earlier keep their proportion: {listed(rescaled)}.")
    if stranded := [
        str(row) for row in class_results.absent if row.key in class_results.history.uploaded
    ]:
        lines.append(f"No work is here now, but an earlier upload.csv scored: {listed(stranded)}.")
    return lines


def _rescaled(class_results: ClassResults) -> list[str]:
    results = class_results.students.values()
    answers = [answer for each in results for answer in [*each.answers.values(), each.total]]
    changed = {
        answer.subject: answer.question.points
        for answer in answers
        if any(entry.points != entry.typed for entry in answer.decision.standing)
    }
    return [f"{exercise} is now out of {worth:g}" for exercise, worth in changed.items()]


def absent(class_results: ClassResults) -> list[str]:
    return [str(row) for row in class_results.absent]


def listed(names: list[str]) -> str:
    more = f"; and {len(names) - MOST_NAMED} more" if names[MOST_NAMED:] else ""
    return "; ".join(names[:MOST_NAMED]) + more
