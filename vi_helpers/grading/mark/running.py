"""Marks for every notebook handed in, running only those whose stored marks may not hold."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from vi_helpers.course.assignment import Assignment
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.published import n_lines_from_solution
from vi_helpers.course.recognising import Cell
from vi_helpers.course.terms import without_call
from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.collect.submissions import Handed
from vi_helpers.grading.digests import digest
from vi_helpers.grading.mark.judging import judge_notebook
from vi_helpers.grading.mark.marks import Graded
from vi_helpers.grading.mark.own_problems import judge_sheet, whose
from vi_helpers.grading.run.events import Job
from vi_helpers.grading.run.notebook import Run, job_for
from vi_helpers.grading.run.pool import run_all
from vi_helpers.grading.run.process import Settings
from vi_helpers.grading.run.sandbox import PACKAGE


def release_of(course: Catalogue) -> str:
    """A digest of this package, the course's notebooks, and whatever else is installed."""
    packages = [path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")]
    own = [PACKAGE, course.notebooks, *course.own]
    return digest(f"{sys.version} {sorted(set(packages))} {_digest_of(own)} {[*course.editions]}")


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
        terms = self.course.terms and (self.course.terms.seed, self.course.terms.problems)
        conditions = {}
        for name, chapter in self.assignment.chapters.items():
            points = {key: exercise.points for key, exercise in chapter.required.items()}
            scheme = "" if self.assignment.sheet_named(name) else _digest_of([chapter.folder])
            conditions[name] = digest(f"{self.release} {limits} {terms} {points} {scheme}")
        return conditions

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
                graded[saved][name] = self._judge(self.shelf.cells(saved), name, run)
        return graded

    def _judge(self, saved: tuple[Cell, ...], name: str, run: Run) -> Graded:
        cells, graded = (
            without_terms(saved),
            Graded({}, run.skipped, run.finished, self.conditions[name]),
        )
        if sheet := self.assignment.sheet_named(name):
            marks, drawn = judge_sheet(sheet, whose(sheet, saved), cells, run, self.shelf)
            return replace(graded, marks=marks, drawn=drawn)
        exercises, ours = self.assignment.exercises_in(name), self.course.editions[name]
        if self.course.terms:
            sources = [cell.source for cell in cells]
            count = n_lines_from_solution(sources, self.course.copies[name])
            graded = replace(graded, n_published=count)
        return replace(graded, marks=judge_notebook(exercises, cells, ours, run, self.shelf))

    def _still_holds(self, stored: Graded, name: str) -> bool:
        ran_whole = stored.finished and not stored.skipped
        return ran_whole and stored.conditions == self.conditions.get(name)

    def _job(self, saved: str, name: str) -> Job:
        cells, ours = self.shelf.cells(saved), self.course.editions[name]
        job = job_for(name, without_terms(cells), ours, self.assignment, self.settings.timeout)
        job = replace(job, own=list(map(str, self.course.own)))
        if sheet := self.assignment.sheet_named(name):
            return replace(
                job, terms=sheet.terms.as_call(), student_id=whose(sheet, cells).student_id
            )
        return job


def without_terms(cells: tuple[Cell, ...]) -> tuple[Cell, ...]:
    """The terms that count are those of the instructor's file, whatever a set-up cell says."""
    return tuple(replace(cell, source=without_call(cell.source)) for cell in cells)
