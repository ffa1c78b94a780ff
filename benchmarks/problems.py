"""How soon a problem appears, and what it costs to grade a class's own problems.

A problem is timed in a new process that has run a notebook's imports, so its first call includes
loading its family. Each class has 120 students, and is graded with start-up included. Their sheet
has 03's and 04's problems, and each student gets about half of the parts wrong, with a slip to be
found. The peer is notebook 03, as the `grading` benchmark hands it in.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

from benchmarks._measure import report, timed
from benchmarks.grading import GRADE, large_class, ours
from vi_helpers.course.assigning.handout import assign
from vi_helpers.course.assigning.plan import read_plan
from vi_helpers.course.catalogue import installed
from vi_helpers.course.problems.families import families_in
from vi_helpers.grading.example_week import known_mistakes, right_answers, worked_sheet

STUDENTS = 120
ASSIGNMENT = 'title = "Week"\nproblems = ["mean_field", "approximation"]'
APPEAR = """
import sys, time, numpy, sympy
from vi_helpers import check, explore, plots, practice
for number in range(1, 51):
    start = time.perf_counter()
    practice(sys.argv[1], number)
    print(time.perf_counter() - start, file=sys.stderr)"""


def seconds_to_appear(family: str) -> list[float]:
    done = subprocess.run([sys.executable, "-c", APPEAR, family], capture_output=True, check=True)
    return list(map(float, done.stderr.split()))


def class_with_own_problems(file: Path, folder: Path) -> Path:
    assign(file, file.parent / "handout", installed())
    sheet = read_plan(file, installed(), "assign").course.sheet
    assert sheet
    blank = nbformat.read(file.parent / "handout" / f"{sheet.name}.ipynb", as_version=4)
    rng = random.Random(0)
    folder.mkdir()
    for student in map(str, range(1, STUDENTS + 1)):
        right, slips = right_answers(sheet, student), known_mistakes(sheet, student)
        answers = {
            name: rng.choice([answer, answer, slips[name], f"-7 ({answer})"])
            for name, answer in right.items()
        }
        nbformat.write(worked_sheet(blank, student, answers), folder / f"s{student}.ipynb")
    return folder


def main() -> None:
    chapters = installed().chapters.values()
    names = [family.name for chapter in chapters for family in families_in(chapter.folder)]
    seconds = sorted(each for name in names for each in seconds_to_appear(name))
    print(f"{len(seconds)} problems of {len(names)} families: {seconds[len(seconds) // 2]:.3f} s")
    report("the slowest to appear, in seconds", seconds[-1], at_most=0.3)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (file := folder / "week.toml").write_text(ASSIGNMENT)
        submissions = class_with_own_problems(file, folder / "class")
        words = ["grade", submissions, "--assignment", file, "--out", folder / "out"]
        command = [sys.executable, "-c", GRADE, *map(str, words)]
        own, _ = timed(lambda: subprocess.check_output(command))
        notebook, _ = ours(large_class(folder / "class.zip", STUDENTS))
    print(f"{STUDENTS} students: their own two problems {own:.1f} s, notebook 03 {notebook:.1f} s")
    report("grading own problems, over grading notebook 03", own / notebook, at_most=2)


if __name__ == "__main__":
    main()
