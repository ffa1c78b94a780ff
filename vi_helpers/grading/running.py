"""Running notebooks in workers, several at once, and again without a step that hangs or crashes."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from vi_helpers.checking import CourseError
from vi_helpers.grading.child import MOST_BYTES
from vi_helpers.grading.recognising import Cell, course_cells
from vi_helpers.grading.sandbox import FOLDER, PACKAGE, Sandbox

START_METHOD = "fork" if sys.platform == "linux" else "spawn"  # on macOS, a fork is not safe
MOST_RERUNS = 3
Label = TypeVar("Label")


@dataclass(frozen=True)
class Run:
    """The events of a notebook's last run, which are not to be trusted, and the steps left out."""

    events: list[dict[str, Any]]
    skipped: dict[str, str]
    finished: bool


def run_all(
    notebooks: Iterable[tuple[Label, str, tuple[Cell, ...]]],
    jobs: int,
    timeout: float,
    sandbox: Sandbox | None,
) -> Generator[tuple[Label, Run], None, None]:
    """Runs each (label, notebook's name, cells), and yields them as they finish."""
    workers = [Worker(timeout, sandbox) for _ in range(jobs)]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(label: Label, notebook: str, cells: tuple[Cell, ...]) -> tuple[Label, Run]:
        worker = idle.get()
        try:
            return label, _run_notebook(worker, notebook, cells)
        finally:
            idle.put(worker)

    waiting, threads = iter(notebooks), ThreadPoolExecutor(jobs)
    running: set[Future[tuple[Label, Run]]] = set()
    try:  # only a few are in hand at a time, so that results never pile up in memory
        while running := running | {
            threads.submit(run, *each) for each in islice(waiting, 2 * jobs - len(running))
        }:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        for worker in workers:
            worker.retire()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.stop()


def _run_notebook(worker: "Worker", notebook: str, cells: tuple[Cell, ...]) -> Run:
    ours = [cell.source for cell in course_cells()[notebook] if cell.is_code]
    steps = [{"step": "the set-up", "source": ours[0], "ours": False}] + [
        {"step": f"cell {number}", "source": cell.source, "ours": cell.source in ours}
        for number, cell in enumerate(cells, start=1)
        if cell.is_code
    ]
    skip: dict[str, str] = {}
    while True:
        events, timed_out = worker.run({"notebook": notebook, "cells": steps, "skip": skip})
        finished = any("finished" in event for event in events)
        if finished or len(skip) == MOST_RERUNS:
            return Run(events, skip, finished)
        last = next((str(e["step"])[:80] for e in reversed(events) if "step" in e), "the notebook")
        if last in skip:
            return Run(events, skip, finished=False)
        crashed = "It ended the process, or ran out of memory."
        skip[last] = f"It did not finish in {worker.timeout:g} s." if timed_out else crashed


class Worker:
    """The parent's end of one worker process, which starts when first needed."""

    def __init__(self, timeout: float, sandbox: Sandbox | None) -> None:
        self.timeout, self.sandbox = timeout, sandbox
        self.process: Any = None
        self.retired = False

    def run(self, job: dict[str, Any]) -> tuple[list[dict[str, Any]], bool]:
        """The events of one run, and whether it ran out of time."""
        if not self.process:
            self._start()
        self.job.write_text(json.dumps(job))
        self.events.write_bytes(b"")
        with suppress(OSError):
            self.process.stdin.write(b"\n")
        reply = self.process.stdout.readline()
        self.events.chmod(0o600)  # the child may have changed that
        with self.events.open("rb") as stream:
            lines = stream.read(MOST_BYTES).splitlines()
        if not reply:
            self.stop()
        events = []
        for line in lines:
            with suppress(ValueError, RecursionError):  # a line cut short by a crash
                events.append(json.loads(line))
        return [event for event in events if isinstance(event, dict)], reply.strip() == b"timeout"

    def _start(self) -> None:
        if self.retired:
            raise CourseError("Grading was stopped.")
        self.scratch = tempfile.TemporaryDirectory(prefix="vi-grade-", ignore_cleanup_errors=True)
        names = ("job", "events", "log", "folder")
        self.job, self.events, log, folder = (Path(self.scratch.name, name) for name in names)
        self.job.touch()
        self.events.touch()
        folder.mkdir()
        command = [sys.executable, "-B", "-m", "vi_helpers.grading.worker"]
        command += map(str, [self.job, self.events, START_METHOD, self.timeout])
        if self.sandbox:
            command = self.sandbox.command([self.job], [self.events]) + command
            paths = [str(PACKAGE.parent), *(p for p in sys.path if p.endswith("-packages"))]
            environment = {"PATH": os.environ["PATH"], "PYTHONPATH": os.pathsep.join(paths)}
            environment |= {"HOME": FOLDER, "TMPDIR": FOLDER, "LANG": "C.UTF-8"}
        else:
            environment = dict(os.environ)
        environment |= {"MPLBACKEND": "agg", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        with log.open("wb") as errors:
            self.process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        if not self.process.stdout.readline() or self.retired:
            raise CourseError(f"A grading process could not start.\n{log.read_text()}")

    def retire(self) -> None:
        """From any thread: end the run in hand, and start no other."""
        self.retired = True
        self._kill()

    def _kill(self) -> None:
        with suppress(OSError):
            if (process := self.process) and sys.platform == "win32":
                process.kill()
            elif process:
                os.killpg(process.pid, signal.SIGKILL)

    def stop(self) -> None:
        self._kill()
        process, self.process = self.process, None
        if process:
            process.stdin.close()
            process.stdout.close()
            process.wait()
            self.scratch.cleanup()
