"""Every file that is made from the results, and the summary that is printed."""

from pathlib import Path

from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.mark.marking import Marking
from vi_helpers.grading.mark.sheets import SHARED, content_of
from vi_helpers.grading.mark.stored import Stored
from vi_helpers.grading.publish import advice, pages, tables
from vi_helpers.grading.publish.upload import Upload, upload_of
from vi_helpers.grading.saving import folder_aside, move_all, write_all


def publish(out: Path, stored: Stored) -> list[str]:
    """Writes the results into `out`, and returns the lines of a summary."""
    while True:
        marking = Marking.read(out, stored)
        raw = bool(stored.export and stored.export.raw)
        upload = upload_of(marking, stored.gradebook, raw) if stored.gradebook else None
        if _write(out, marking, upload):
            return _summary(out, marking, upload)


def _write(out: Path, marking: Marking, upload: Upload | None) -> bool:
    """Nothing is changed, and this is False, if someone has saved written.csv meanwhile."""
    as_read, written = marking.decisions.sheets[SHARED].content, tables.written(marking)
    files = {
        "grades.csv": tables.grades(marking),
        "report.html": pages.report(marking, upload, out),
    }
    files |= {"upload.csv": upload.table.to_bytes()} if upload else {}
    files |= {SHARED: written} if written != as_read else {}
    current = {out / path for _, path in pages.feedback_paths(marking)}
    with folder_aside(out) as aside:
        write_all(aside, files.items())
        write_all(aside, pages.feedback(marking, Shelf(out, aside)))
        stale = [path for path in pages.old_feedback(out) if path not in current]
        if content_of(out / SHARED) != as_read:
            return False
        for path in stale:
            path.unlink()
        move_all(aside, out, first=SHARED)
    return True


def _summary(out: Path, marking: Marking, upload: Upload | None) -> list[str]:
    stored, results = marking.stored, marking.results.values()
    notebooks = ", ".join(stored.notebooks) or "no course notebook was found"
    review = sum(bool(result.reviews) for result in results)
    lines = [
        f"{stored.title or 'Assignment'}: {notebooks} ({stored.points:g} points).",
        f"Graded: {len(results) - review}. To review: {review}. Open {out / 'report.html'}.",
        *advice.cautions(marking, out),
    ]
    if upload:
        lines += upload.notes + [f"Not in upload.csv: {line}." for line in upload.left_out]
    elif (out / "upload.csv").exists():
        lines.append("upload.csv is from an earlier run. Pass --gradebook to renew it.")
    if absent := advice.absent(marking):
        lines.append(
            f"Seem to have handed in nothing, so not in upload.csv: {advice.listed(absent)}."
        )
    if to_do := advice.to_do(marking):
        lines += [*to_do, f"Next, run: {advice.mark_command(out)}"]
    return lines
