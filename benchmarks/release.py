"""This checkout beside the latest release: each kind of fit and of check, and grading problems.

The release is unpacked from git. Each side runs in processes of its own, with the same Python and
packages, and the two take turns. A time is the fastest of the rounds. The classes are those of the
`problems` benchmark, and their times include start-up.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks._measure import report, timed
from benchmarks.grading import GRADE
from benchmarks.problems import CLASSES, SHEETS, class_with_own_problems

RELEASE = "ba109f3"
CHECKOUT = Path(__file__).parents[1]
ROUNDS = 2


def unpacked(commit: str, folder: Path) -> Path:
    archive = folder / "release.zip"
    subprocess.run(["git", "archive", "--output", archive, commit], cwd=CHECKOUT, check=True)
    shutil.unpack_archive(archive, folder / "release")
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "release"], check=True)
    shutil.copytree(CHECKOUT / "benchmarks", folder / "release" / "benchmarks", dirs_exist_ok=True)
    return folder / "release"


def python(tree: Path, *words: object) -> str:
    environment = os.environ | {"PYTHONPATH": str(tree)}
    command = [sys.executable, *map(str, words)]
    return subprocess.run(
        command, cwd=tree, env=environment, capture_output=True, text=True, check=True
    ).stdout


def fitting(tree: Path) -> dict[str, float]:
    return json.loads(python(tree, "-m", "benchmarks._fits"))


def checking(tree: Path) -> dict[str, float]:
    return json.loads(python(tree, "-m", "benchmarks._checks"))


def grading(file: Path, submissions: Path, tree: Path) -> dict[str, float]:
    def seconds(work: Path) -> float:
        with tempfile.TemporaryDirectory() as out:
            words = ["grade", work, "--assignment", file, "--out", out]
            return timed(lambda: python(tree, "-c", GRADE, *words))[0]

    return {"class": seconds(submissions), "one sheet": seconds(min(submissions.iterdir()))}


def in_turns(work: Callable[[Path], dict[str, float]], release: Path) -> dict[str, list[float]]:
    """For each thing that `work` times, the release's seconds and then ours."""
    rounds = [(work(release), work(CHECKOUT)) for _ in range(ROUNDS)]
    sides = list(zip(*rounds, strict=True))
    return {name: [min(each[name] for each in side) for side in sides] for name in rounds[0][0]}


def compare_fits(release: Path) -> None:
    for name, (theirs, ours) in in_turns(fitting, release).items():
        report(f"{name}, {ours:.3g} s, over the release's", ours / theirs, at_most=1.3)


def compare_checks(release: Path) -> None:
    for name, (theirs, ours) in in_turns(checking, release).items():
        report(f"checking {name}, {ours:.3g} s, over the release's", ours / theirs, at_most=1)


def compare_sheets(release: Path) -> None:
    for kind, families in product(CLASSES, SHEETS):
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "week.toml")
            file.write_text(f'title = "Week"\nproblems = {families}')
            submissions = class_with_own_problems(file, Path(scratch, "class"), CLASSES[kind])
            as_version_1(file.with_suffix(".seed.json"))
            times = in_turns(partial(grading, file, submissions), release)
        (theirs, ours), (their_start, our_start) = times["class"], times["one sheet"]
        what = f"a {kind} class's {' and '.join(families)}, {ours:.1f} s, times as fast"
        report(what, theirs / ours, at_least=3)
        further = (theirs - their_start) / (ours - our_start)
        print(f"       The first sheet takes {our_start:.1f} s. The rest: {further:.2g} times.")


def as_version_1(seeds: Path) -> None:
    """Which both sides can read."""
    kept = json.loads(seeds.read_text())["assign"]
    kept = {name: kept[name] for name in ("seed", "problems", "families")}
    seeds.write_text(json.dumps({"format": 1, "assign": kept}))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        release = unpacked(RELEASE, Path(scratch))
        compare_fits(release)
        compare_checks(release)
        compare_sheets(release)


if __name__ == "__main__":
    main()
