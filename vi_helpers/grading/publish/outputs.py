"""Every file that is made from the results, and the summary that is printed."""

from collections import Counter
from pathlib import Path

from filelock import FileLock

from vi_helpers.course.saving import move_all, staging_folder, write_all
from vi_helpers.grading.publish import advice, feedback_zip, pages, tables
from vi_helpers.grading.publish.delivery import Delivery, delivery_of, summary_of
from vi_helpers.grading.publish.history import history_after
from vi_helpers.grading.publish.upload import Upload, upload_of
from vi_helpers.grading.review.class_results import ClassResults
from vi_helpers.grading.store import finished_json
from vi_helpers.grading.store.cell_store import CellStore
from vi_helpers.grading.store.marker_files import SHARED, content_of
from vi_helpers.grading.store.results_json import stored_in


def publishing(out: Path) -> FileLock:
    """Held while the results change, since `grade` and several markers may share a folder."""
    return FileLock(out / ".publishing.lock")


def publish(out: Path) -> list[str]:
    """Writes the results into `out`, and returns the lines of a summary."""
    with publishing(out):
        stored = stored_in(out)
        while True:
            class_results = ClassResults.read(out, stored)
            upload = upload_of(class_results, stored.export) if stored.export else None
            delivery = delivery_of(class_results, upload)
            if _write(out, class_results, upload, delivery):
                return _summary(out, class_results, upload, delivery)


def _write(
    out: Path, class_results: ClassResults, upload: Upload | None, delivery: Delivery
) -> bool:
    """Nothing is changed, and this is False, if someone has saved written.csv meanwhile."""
    as_read, written = (
        class_results.decisions.marker_files[SHARED].content,
        tables.written(class_results),
    )
    history = history_after(class_results, upload.scores if upload else {})
    files = {
        finished_json.FILE: history.to_bytes(),
        finished_json.GRADES: tables.grades(class_results),
        "report.html": pages.report(class_results, upload, delivery, out),
    }
    files |= {finished_json.UPLOAD: upload.table.to_bytes()} if upload else {}
    files |= {SHARED: written} if written != as_read else {}
    current = {out / path for _, path in pages.feedback_paths(class_results) if path}
    with staging_folder(out) as staging:
        write_all(staging, files.items())
        write_all(staging, pages.feedback(class_results, CellStore(out, staging)))
        if delivery.names:
            _write_zip(staging, class_results, delivery)
        stale = [path for path in pages.old_feedback(out) if path not in current]
        stale += [] if upload else [out / finished_json.UPLOAD]
        if not delivery.names and feedback_zip.is_ours(out / feedback_zip.FILE):
            stale.append(out / feedback_zip.FILE)
        if content_of(out / SHARED) != as_read:
            return False
        for path in stale:
            path.unlink(missing_ok=True)
        move_all(staging, out, first=[SHARED, finished_json.FILE])
    return True


def _write_zip(staging: Path, class_results: ClassResults, delivery: Delivery) -> None:
    paths = {result.student.key: path for result, path in pages.feedback_paths(class_results)}
    by_name = {name: staging / paths[key] for key, name in delivery.names.items()}
    feedback_zip.write(staging / feedback_zip.FILE, by_name)


def _summary(
    out: Path, class_results: ClassResults, upload: Upload | None, delivery: Delivery
) -> list[str]:
    stored, results = class_results.stored, class_results.students.values()
    notebooks = ", ".join(stored.notebooks) or "no course notebook was found"
    count = Counter(result.status for result in results)
    lines = [
        f"{stored.title or 'Assignment'}: {notebooks} ({stored.points:g} points).",
        f"Graded: {count['graded']}. To mark: {count['unmarked']}. To review: {count['review']}. "
        f"Open {out / 'report.html'}.",
        *advice.cautions(class_results, out),
    ]
    if upload:
        lines += upload.notes
        lines += (
            [f"Not in upload.csv: {advice.listed(upload.left_out)}."] if upload.left_out else []
        )
    if absent := advice.absent(class_results):
        lines.append(
            f"Seem to have handed in nothing, so not in upload.csv: {advice.listed(absent)}."
        )
    lines += summary_of(delivery)
    if to_do := advice.to_do(class_results):
        lines += [*to_do, f"Next, run: {advice.mark_command(out)}"]
    return lines
