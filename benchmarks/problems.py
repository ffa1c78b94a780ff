"""How soon a problem appears, and what it costs to grade a class's own problems.

A problem is timed in a new process that has run a notebook's imports, so its first call includes
loading its family. Each class has 120 students, and is graded with start-up included. Their sheet
has one of 03's problems and one of 04's. The peer is notebook 03, as the `grading` benchmark hands
it in, and the usual class has its four kinds of student. Wrong answers cost more to judge, so a
weak class is timed too, which gets half of all parts wrong.
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

from benchmarks._measure import report, timed
from benchmarks.grading import GRADE, large_class, ours
from vi_helpers.course.assignments.assignment_file import read_assignment_file
from vi_helpers.course.assignments.handout import assign
from vi_helpers.course.catalogue import installed
from vi_helpers.course.problems.families import families_in
from vi_helpers.grading.example_week import known_mistakes, right_answers, worked_sheet

STUDENTS = 120
SHEETS = [
    ["mean_field.noisy_sum", "approximation.shared_variance"],
    ["mean_field.three_unknowns", "approximation.wrong_shape"],
]
# A letter for each part: right, a known mistake, a slip that no mark scheme lists, or blank.
CLASSES = {
    "usual": ["rrrrrrrrrr", "rkrrkrrkrr", "rrrrrrsrrr", "rrrbbrrbbb"],
    "weak": ["rkrsrkrsrk", "krsrkrsrsr", "rsrkrsrkrs", "srkrsrkrkr"],
}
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


def class_with_own_problems(file: Path, folder: Path, kinds: list[str]) -> Path:
    assign(file, file.parent / "handout", installed())
    sheet = read_assignment_file(file, installed(), "assign").course.sheet
    assert sheet
    blank = nbformat.read(file.parent / "handout" / f"{sheet.name}.ipynb", as_version=4)
    folder.mkdir()
    for student, kind in zip(map(str, range(1, STUDENTS + 1)), itertools.cycle(kinds)):
        right, known = right_answers(sheet, student), known_mistakes(sheet, student)
        answers = {
            name: {"r": answer, "k": known[name], "s": f"-7 ({answer})", "b": "..."}[letter]
            for (name, answer), letter in zip(right.items(), kind, strict=False)
        }
        nbformat.write(worked_sheet(blank, student, answers), folder / f"s{student}.ipynb")
    return folder


def seconds_to_grade(families: list[str], kinds: list[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (file := folder / "week.toml").write_text(f'title = "Week"\nproblems = {families}')
        submissions = class_with_own_problems(file, folder / "class", kinds)
        words = ["grade", submissions, "--assignment", file, "--out", folder / "out"]
        command = [sys.executable, "-c", GRADE, *map(str, words)]
        return timed(lambda: subprocess.check_output(command))[0]


def main() -> None:
    chapters = installed().chapters.values()
    names = [family.name for chapter in chapters for family in families_in(chapter.folder)]
    seconds = sorted(each for name in names for each in seconds_to_appear(name))
    print(f"{len(seconds)} problems of {len(names)} families: {seconds[len(seconds) // 2]:.3f} s")
    report("the slowest to appear, in seconds", seconds[-1], at_most=0.3)

    with tempfile.TemporaryDirectory() as scratch:
        notebook, _ = ours(large_class(Path(scratch, "class.zip"), STUDENTS))
    print(f"{STUDENTS} students' notebook 03: {notebook:.1f} s")
    for name, families in itertools.product(CLASSES, SHEETS):
        own = seconds_to_grade(families, CLASSES[name])
        print(f"A {name} class's {' and '.join(families)}: {own:.1f} s")
        report("that, over notebook 03", own / notebook, at_most=2)


if __name__ == "__main__":
    main()
