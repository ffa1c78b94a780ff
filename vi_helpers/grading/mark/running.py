"""Marks for every notebook handed in, running only those whose stored marks may not hold."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from vi_helpers.course.assignment import Assignment
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.collect.submissions import Handed
from vi_helpers.grading.digests import digest
from vi_helpers.grading.mark.judging import judge_notebook
from vi_helpers.grading.mark.marks import Graded
from vi_helpers.grading.run.events import Job
from vi_helpers.grading.run.notebook import job_for
from vi_helpers.grading.run.pool import run_all
from vi_helpers.grading.run.process import Settings
from vi_helpers.grading.run.sandbox import PACKAGE


def release_of(course: Catalogue) -> str:
    """A digest of this package, the course's notebooks, and whatever else is installed."""
    packages = [path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")]
    own = [PACKAGE, course.notebooks]
    return digest(f"{sys.version} {sorted(set(packages))} {_digest_of(own)}")


def _digest_of(folders: Iterable[Path]) -> str:
    paths = [path for folder in folders for path in sorted(folder.rglob("*.*"))]
    files = [path for path in paths if path.is_file() and path.suffix != ".pyc"]
    return digest(" ".join(digest(path.read_bytes()) for path in files))


@dataclass(frozen=True)
class Runner:
    course: Catalogue
    assignment: Assignment
    settings: Settings
    shelf: Shelf
    release: str

    @cached_property
    def conditions(self) -> dict[str, str]:
        """For each notebook, a digest of all that bears on its marks, but for the file itself."""
        limits = f"{self.settings.timeout:g} {bool(self.settings.sandbox)}"
        return {
            name: digest(f"{self.release} {limits} {_digest_of([chapter.folder])}")
            for name, chapter in self.assignment.chapters.items()
        }

    def grade(
        self,
        files: list[Handed],
        earlier: Mapping[str, Mapping[str, Graded]],
        n_workers: int,
        quiet: bool = False,
    ) -> dict[str, dict[str, Graded]]:
        """By the file's digest, and then the notebook. Each run is judged as soon as it ends."""
        graded: dict[str, dict[str, Graded]] = {file.digest: {} for file in files if file.notebooks}
        queue = []
        for saved, name in dict.fromkeys((f.digest, name) for f in files for name in f.notebooks):
            stored = earlier.get(saved, {}).get(name)
            if stored and self._still_holds(stored, name):
                graded[saved][name] = stored
            elif name in self.conditions:
                queue.append((saved, name))

        jobs = (((saved, name), self._job(saved, name)) for saved, name in queue)
        with closing(run_all(jobs, n_workers, self.settings)) as runs:
            hidden = quiet or not queue
            bar = tqdm(runs, "Grading", len(queue), unit="notebook", mininterval=0, disable=hidden)
            for (saved, name), run in bar:
                exercises, ours = self.assignment.exercises_in(name), self.course.editions[name]
                marks = judge_notebook(exercises, self.shelf.cells(saved), ours, run, self.shelf)
                graded[saved][name] = Graded(
                    marks, run.skipped, run.finished, self.conditions[name]
                )
        return graded

    def _still_holds(self, stored: Graded, name: str) -> bool:
        ran_whole = stored.finished and not stored.skipped
        return ran_whole and stored.conditions == self.conditions.get(name)

    def _job(self, saved: str, name: str) -> Job:
        cells, ours = self.shelf.cells(saved), self.course.editions[name]
        return job_for(name, cells, ours, self.assignment, self.settings.timeout)
