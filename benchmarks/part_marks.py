"""What part marks and follow-through cost, beside the last commit that had none.

The two sides take turns, as in the `release` benchmark. The classes with problems are those of the
`problems` benchmark, and the class with notebook 03 is that of `grading`.
"""

import json
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks._measure import report, timed
from benchmarks.grading import GRADE, large_class
from benchmarks.problems import CLASSES, SHEETS, STUDENTS, class_with_own_problems
from benchmarks.release import as_version_1, in_turns, python, unpacked

BEFORE = "7508cdd"


def checking(tree: Path) -> dict[str, float]:
    return json.loads(python(tree, "-m", "benchmarks._parts"))


def grading(words: list[object], tree: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as out:
        return {"class": timed(lambda: python(tree, "-c", GRADE, "grade", *words, "--out", out))[0]}


def compare_grading(what: str, words: list[object], before: Path) -> None:
    theirs, ours = in_turns(partial(grading, words), before)["class"]
    report(f"grading {what}, {ours:.1f} s, over before", ours / theirs, at_most=1.3)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        before = unpacked(BEFORE, Path(scratch))
        for kind, (theirs, ours) in in_turns(checking, before).items():
            report(
                f"checking {kind}, {1000 * ours:.1f} ms each, over before", ours / theirs, at_most=2
            )
        compare_grading("notebook 03", [large_class(Path(scratch, "class.zip"), STUDENTS)], before)
        for number, (kind, families) in enumerate(product(CLASSES, SHEETS)):
            (folder := Path(scratch, str(number))).mkdir()
            (file := folder / "week.toml").write_text(f'title = "Week"\nproblems = {families}')
            submissions = class_with_own_problems(file, folder / "class", CLASSES[kind])
            as_version_1(file.with_suffix(".seed.json"))
            what = f"a {kind} class's {' and '.join(families)}"
            compare_grading(what, [submissions, "--assignment", file], before)


if __name__ == "__main__":
    main()
