"""Every file that a grading writes, and the summary that it prints."""

from itertools import chain
from pathlib import Path

from vi_helpers.course.assignment import Assignment
from vi_helpers.grading.mark.results import Result
from vi_helpers.grading.publish import pages
from vi_helpers.grading.publish.gradebook import Gradebook
from vi_helpers.grading.publish.saving import save
from vi_helpers.grading.spreadsheet import Table, as_number, new_table


def publish(
    out: Path,
    results: list[Result],
    assignment: Assignment,
    written: Table,
    export: Gradebook | None,
) -> list[str]:
    """Writes the results into `out`, and returns the lines of a summary."""
    tables = {"written.csv": written, "grades.csv": _grades(results, assignment)}
    left_out: list[str] = []
    if export:
        tables["upload.csv"], left_out = export.filled(results)
    files = {name: table.to_bytes() for name, table in tables.items()}
    files["report.html"] = pages.report(results, assignment, left_out)
    save(out, chain(files.items(), pages.feedback(results, assignment)))

    summary = _summary(results, assignment, out)
    summary += [f"Not in upload.csv: {line}." for line in left_out]
    if not export and (out / "upload.csv").exists():
        summary.append("upload.csv is from an earlier run. Pass --gradebook to renew it.")
    return summary


def _grades(results: list[Result], assignment: Assignment) -> Table:
    def row(result: Result) -> list[str]:
        unmarked = [f"not yet marked: {', '.join(result.unmarked)}"] if result.unmarked else []
        points = {key: mark.points for key, mark in result.marks.items()}
        return [
            result.student.name,
            result.student.id,
            "review" if result.doubts else "graded",
            as_number(result.score),
            as_number(assignment.points),
            "yes" if result.late else "",
            "; ".join(result.doubts + result.remarks + unmarked),
            *(as_number(points.get(key)) for key in assignment.exercises),
        ]

    header = ["student", "id", "status", "score", "max_score", "late", "notes"]
    return new_table([*header, *assignment.exercises], map(row, results))


def _summary(results: list[Result], assignment: Assignment, out: Path) -> list[str]:
    notebooks = ", ".join(assignment.notebooks) or "no course notebook was found"
    review = sum(bool(result.doubts) for result in results)
    unmarked = sum(len(result.unmarked) for result in results)
    lines = [
        f"Assignment: {notebooks} ({assignment.points} points).",
        f"Graded: {len(results) - review}. To review: {review}. Open {out / 'report.html'}.",
    ]
    if unmarked:
        where = f"Type their points into {out / 'written.csv'}, and run this again."
        lines.append(f"Written answers not yet in the scores: {unmarked}. {where}")
    return lines
