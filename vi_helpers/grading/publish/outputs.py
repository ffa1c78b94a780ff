"""Every file that is made from the results, and the summary that is printed."""

from collections import Counter
from pathlib import Path

from filelock import FileLock

from vi_helpers.course.saving import folder_aside, move_all, write_all
from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.mark import finished
from vi_helpers.grading.mark.marking import Marking
from vi_helpers.grading.mark.sheets import SHARED, content_of
from vi_helpers.grading.mark.stored import stored_in
from vi_helpers.grading.publish import advice, pages, tables
from vi_helpers.grading.publish.upload import Upload, upload_of


def publishing(out: Path) -> FileLock:
    """Held while the results change, since `grade` and several markers may share a folder."""
    return FileLock(out / ".publishing.lock")


def publish(out: Path) -> list[str]:
    """Writes the results into `out`, and returns the lines of a summary."""
    with publishing(out):
        stored = stored_in(out)
        while True:
            marking = Marking.read(out, stored)
            upload = upload_of(marking, stored.export) if stored.export else None
            if _write(out, marking, upload):
                return _summary(out, marking, upload)


def _write(out: Path, marking: Marking, upload: Upload | None) -> bool:
    """Nothing is changed, and this is False, if someone has saved written.csv meanwhile."""
    as_read, written = marking.decisions.sheets[SHARED].content, tables.written(marking)
    history = marking.falls.recorded(marking.results.values(), upload.scores if upload else {})
    files = {
        finished.FILE: history.to_bytes(),
        finished.GRADES: tables.grades(marking),
        "report.html": pages.report(marking, upload, out),
    }
    files |= {finished.UPLOAD: upload.table.to_bytes()} if upload else {}
    files |= {SHARED: written} if written != as_read else {}
    current = {out / path for _, path in pages.feedback_paths(marking) if path}
    with folder_aside(out) as aside:
        write_all(aside, files.items())
        write_all(aside, pages.feedback(marking, Shelf(out, aside)))
        stale = [path for path in pages.old_feedback(out) if path not in current]
        stale += [] if upload else [out / finished.UPLOAD]
        if content_of(out / SHARED) != as_read:
            return False
        for path in stale:
            path.unlink(missing_ok=True)
        move_all(aside, out, first=[SHARED, finished.FILE])
    return True


def _summary(out: Path, marking: Marking, upload: Upload | None) -> list[str]:
    stored, results = marking.stored, marking.results.values()
    notebooks = ", ".join(stored.notebooks) or "no course notebook was found"
    count = Counter(result.status for result in results)
    lines = [
        f"{stored.title or 'Assignment'}: {notebooks} ({stored.points:g} points).",
        f"Graded: {count['graded']}. To mark: {count['unmarked']}. To review: {count['review']}. "
        f"Open {out / 'report.html'}.",
        *advice.cautions(marking, out),
    ]
    if upload:
        lines += upload.notes
        lines += (
            [f"Not in upload.csv: {advice.listed(upload.left_out)}."] if upload.left_out else []
        )
    if absent := advice.absent(marking):
        lines.append(
            f"Seem to have handed in nothing, so not in upload.csv: {advice.listed(absent)}."
        )
    if to_do := advice.to_do(marking):
        lines += [*to_do, f"Next, run: {advice.mark_command(out)}"]
    return lines
