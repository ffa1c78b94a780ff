"""Marks for every notebook handed in, running only those whose stored marks may not hold."""

import sys
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tqdm import tqdm

from vi_helpers.checking import Checked, CourseError, Exercise
from vi_helpers.course.assignments.assignment import Assignment
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.notebook.published import n_lines_from_solution
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.grading.collect.submissions import SubmittedFile
from vi_helpers.grading.digests import digest
from vi_helpers.grading.run.events import Job
from vi_helpers.grading.run.notebook import NotebookRun, job_for, without_terms
from vi_helpers.grading.run.pool import run_all
from vi_helpers.grading.run.process import Worker, WorkerSettings
from vi_helpers.grading.run.sandbox import PACKAGE
from vi_helpers.grading.score.checked_answers import judge_checked
from vi_helpers.grading.score.problem_sheets import judge_sheet, typed_id_in
from vi_helpers.grading.score.sheet_reader import SheetReader
from vi_helpers.grading.score.written_answers import mark_written, with_pictures_named
from vi_helpers.grading.store.cell_store import PICTURE_NAME, CellStore
from vi_helpers.grading.store.records import Mark, NotebookMarks

Queued = tuple[str, str]  # a file's digest, and the name of a notebook in it


def judge_notebook(
    exercises: Mapping[str, Exercise],
    cells: tuple[Cell, ...],
    ours: Editions,
    run: NotebookRun,
    cell_store: CellStore,
) -> dict[str, Mark]:
    marks = {}
    for key, exercise in exercises.items():
        if isinstance(exercise, Checked):
            marks[key] = judge_checked(key, exercise, cells, ours, run).mark
        else:
            marks[key] = mark_written(key, cells, ours, cell_store)
    return marks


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
class Scorer:
    course: Catalogue
    assignment: Assignment
    settings: WorkerSettings
    cell_store: CellStore
    release: str

    @cached_property
    def conditions(self) -> dict[str, str]:
        """For each notebook, a digest of all that bears on its marks, but for the file itself."""
        limits = (
            f"{self.settings.timeout:g} {bool(self.settings.sandbox)} {bool(self.settings.refusal)}"
        )
        given = self.course.terms
        terms = given and (given.seed, given.problems, given.working)
        conditions = {}
        for name, chapter in self.assignment.chapters.items():
            points = {key: exercise.points for key, exercise in chapter.required.items()}
            scheme = "" if self.assignment.sheet_named(name) else _digest_of([chapter.folder])
            conditions[name] = digest(f"{self.release} {limits} {terms} {points} {scheme}")
        return conditions

    def grade(
        self,
        files: list[SubmittedFile],
        earlier: Mapping[str, Mapping[str, NotebookMarks]],
        n_workers: int,
        quiet: bool = False,
    ) -> dict[str, dict[str, NotebookMarks]]:
        """By the file's digest, and then the notebook. Each run is judged as soon as it ends."""
        graded: dict[str, dict[str, NotebookMarks]] = {
            file.digest: {} for file in files if file.notebooks
        }
        queue = []
        notebooks = dict.fromkeys((file.digest, name) for file in files for name in file.notebooks)
        for file_digest, name in notebooks:
            stored = earlier.get(file_digest, {}).get(name)
            if stored and self._still_holds(stored, name):
                graded[file_digest][name] = stored
            elif name in self.conditions:
                queue.append((file_digest, name))

        if self.settings.refusal and not all(self.assignment.sheet_named(n) for _, n in queue):
            raise CourseError(self.settings.refusal)
        with closing(self._marked(queue, n_workers)) as outcomes:
            hidden = quiet or not queue
            bar = tqdm(
                outcomes, "Grading", len(queue), unit="notebook", mininterval=0, disable=hidden
            )
            for (file_digest, name), marks in bar:
                graded[file_digest][name] = replace(marks, conditions=self.conditions[name])
                self._keep_photos_of_working(file_digest, marks)
        return graded

    def _keep_photos_of_working(self, file_digest: str, graded: NotebookMarks) -> None:
        working = " ".join(mark.working for mark in graded.marks.values())
        if names := set(PICTURE_NAME.findall(working)):
            _, pictures = with_pictures_named(self.cell_store.cells(file_digest))
            for name in names:
                self.cell_store.put_picture(name, pictures.get(name, b""))

    def _marked(
        self, queue: list[Queued], n_workers: int
    ) -> Generator[tuple[Queued, NotebookMarks], None, None]:
        """Sheets are read. Only those whose answers need code are then run, with the notebooks."""
        to_read = [each for each in queue if self.assignment.sheet_named(each[1])]
        to_run = [each for each in queue if not self.assignment.sheet_named(each[1])]
        timeout, can_run = self.settings.timeout, not self.settings.refusal
        readers = [SheetReader(self.course, timeout, can_run) for _ in range(n_workers)]
        sheets = (
            ((file_digest, name), self.cell_store.cells(file_digest))
            for file_digest, name in to_read
        )
        with closing(run_all(sheets, readers)) as readings:
            for queued, marks in readings:
                if marks:
                    yield queued, marks
                else:
                    to_run.append(queued)

        workers = [Worker(self.settings) for _ in range(n_workers)]
        jobs = ((queued, self._job(*queued)) for queued in to_run)
        with closing(run_all(jobs, workers)) as runs:
            for (file_digest, name), run in runs:
                marks = self._judge(self.cell_store.cells(file_digest), name, run)
                yield (file_digest, name), replace(marks, was_unconfined=not self.settings.sandbox)

    def _judge(self, saved: tuple[Cell, ...], name: str, run: NotebookRun) -> NotebookMarks:
        if sheet := self.assignment.sheet_named(name):
            return judge_sheet(sheet, saved, run)
        cells, exercises = without_terms(saved), self.assignment.exercises_in(name)
        marks = judge_notebook(exercises, cells, self.course.editions[name], run, self.cell_store)
        graded = NotebookMarks(marks, run.skipped, run.finished)
        if not self.course.terms:
            return graded
        count = n_lines_from_solution([cell.source for cell in cells], self.course.copies[name])
        return replace(graded, n_published=count)

    def _still_holds(self, stored: NotebookMarks, name: str) -> bool:
        ran_whole = stored.finished and not stored.skipped
        return ran_whole and stored.conditions == self.conditions.get(name)

    def _job(self, file_digest: str, name: str) -> Job:
        cells, ours = self.cell_store.cells(file_digest), self.course.editions[name]
        job = job_for(name, cells, ours, self.assignment, self.settings.timeout)
        job = replace(job, own=list(map(str, self.course.own)))
        if sheet := self.assignment.sheet_named(name):
            student_id = typed_id_in(sheet, cells).student_id
            terms = sheet.terms.as_call()
            return replace(job, exercises=sheet.part_ids, terms=terms, student_id=student_id)
        return job
