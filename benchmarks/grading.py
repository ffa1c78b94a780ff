"""`vi-course grade` on notebook 03, against `nbgrader autograde`, and from 200 to 2,000 students.

Both grade the same 40 submissions, start-up included. nbgrader has no parallel mode, so it gets a
course folder and a process for each core. In the large classes each notebook carries the
solution's figures, as a student's does. No two files are the same, since those would share a run.
Memory is the peak resident size of the parent.
"""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell

from benchmarks._measure import report, timed
from vi_helpers.course.catalogue import installed
from vi_helpers.grading.example import CLASS, NOTEBOOK, answered

SOLUTION = Path(__file__).parents[1] / "solutions" / f"{NOTEBOOK}.ipynb"
NBGRADER = Path(sys.executable).with_name("nbgrader")
KINDS = [CLASS[kind] for kind in ("all-right", "wrong-signs", "parallel-sweep", "half-done")]
CORES = os.cpu_count() or 1
GRADE = """
import resource, sys
from vi_helpers.cli import main
assert main(sys.argv[1:]) == 0
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)"""


def ours(submissions: Path) -> tuple[float, float]:
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-c", GRADE, "grade", str(submissions), "--out", out]
        seconds, printed = timed(lambda: subprocess.check_output(command, text=True))
    assert "To review: 0." in printed
    return seconds, float(printed.split()[-1])


def nbgrader_course(folder: Path, students: range) -> Path:
    (folder / "source" / "week").mkdir(parents=True)
    shutil.copy(SOLUTION, folder / "source" / "week")
    subprocess.run([NBGRADER, "generate_assignment", "week", "--quiet"], cwd=folder, check=True)
    for student in students:
        work = nbformat.read(folder / "release" / "week" / SOLUTION.name, as_version=4)
        for cell in work.cells:
            grade_id = cell.metadata.get("nbgrader", {}).get("grade_id", "")
            if match := re.fullmatch(r"mean_field-(\w+)-(answer|written)", grade_id):
                cell.source = KINDS[student % len(KINDS)].get(match[1], cell.source)
        work.cells.append(new_code_cell(f"student = {student}"))
        (place := folder / "submitted" / f"s{student}" / "week").mkdir(parents=True)
        nbformat.write(work, place / SOLUTION.name)
    return folder


def theirs(courses: list[Path]) -> None:
    command = [str(NBGRADER), "autograde", "week"]
    processes = [subprocess.Popen(command, cwd=c, stderr=subprocess.DEVNULL) for c in courses]
    assert {process.wait() for process in processes} == {0}


def large_class(path: Path, size: int) -> Path:
    outputs = {cell.id: cell.get("outputs") for cell in nbformat.read(SOLUTION, as_version=4).cells}
    notebooks = [answered(kind, installed()) for kind in KINDS]
    for cell in (cell for work in notebooks for cell in work.cells if cell.cell_type == "code"):
        cell.outputs = [] if "check(" in cell.source else outputs[cell.id]
    for work in notebooks:
        work.cells.append(new_code_cell("student = NUMBER"))
    texts = itertools.cycle(map(nbformat.writes, notebooks))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for student in range(1, size + 1):
            text = next(texts).replace("student = NUMBER", f"student = {student}")
            archive.writestr(f"synthetic_{student}_9{student}_work.ipynb", text)
    return path


def main(students: int = 40) -> None:
    os.environ["PATH"] += f"{os.pathsep}{NBGRADER.parent}"  # it runs `alembic`
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        courses = [
            nbgrader_course(folder / f"{k}", range(k, students, CORES)) for k in range(CORES)
        ]
        for course in courses:
            shutil.copytree(course / "submitted", folder / "all", dirs_exist_ok=True)
        peer, (own, _) = timed(lambda: theirs(courses))[0], ours(folder / "all")
        print(f"{students} submissions on {CORES} cores: ours {own:.1f} s, nbgrader {peer:.1f} s")
        report("submissions a second, over nbgrader's", peer / own, at_least=6)

        (small, _), (large, memory) = (ours(large_class(folder / "c.zip", n)) for n in (200, 2000))
        print(f"200 submissions: {small:.1f} s; 2,000: {large:.1f} s")
        report("time for 2,000 over time for 200", large / small, at_most=11)
        report("the parent's memory at 2,000, in MB", memory, at_most=500)


if __name__ == "__main__":
    main()
