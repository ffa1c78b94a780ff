"""The grader's end of one worker: starting it, handing it a job, and stopping it."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vi_helpers.checking import CourseError
from vi_helpers.grading.run.events import MOST_BYTES, Event, Job, from_line
from vi_helpers.grading.run.limits import ENVIRONMENT
from vi_helpers.grading.run.notebook import MOST_RERUNS, NotebookRun
from vi_helpers.grading.run.sandbox import FOLDER, PACKAGE, Sandbox

START_METHOD = "fork" if sys.platform == "linux" else "spawn"  # on macOS, a fork is not safe


@dataclass(frozen=True)
class WorkerSettings:
    """What all the workers of one grading share. If there is a `refusal`, no code may run."""

    chapters: Sequence[Path]  # the folders of the assignment's mark schemes
    timeout: float
    sandbox: Sandbox | None
    refusal: str = ""


class Worker:
    """Its process starts when first needed, and again if a notebook has ended it."""

    def __init__(self, settings: WorkerSettings) -> None:
        self.settings = settings
        self.process: Any = None
        self.retired = False

    def run(self, job: Job) -> NotebookRun:
        """If a step hangs or crashes, the notebook runs again without it."""
        while True:
            events, timed_out = self._run_once(job)
            run = NotebookRun(events, job.skip)
            if run.finished or len(job.skip) == MOST_RERUNS or run.last_step in job.skip:
                return run
            if timed_out:
                why = f"It did not finish in {job.timeout:g} s."
            else:
                why = "It ended the process, or ran out of memory."
            job = replace(job, skip=job.skip | {run.last_step: why})

    def _run_once(self, job: Job) -> tuple[list[Event], bool]:
        """The events of one run, and whether it ran out of time."""
        if not self.process:
            self._start()
        self.job.write_text(job.to_json())
        self.events.write_bytes(b"")
        with suppress(OSError):
            self.process.stdin.write(b"\n")
        reply = self.process.stdout.readline()
        self.events.chmod(0o600)  # the child may have changed that
        with self.events.open("rb") as stream:
            lines = stream.read(MOST_BYTES).splitlines()
        if not reply:
            self.stop()
        events = [event for event in map(from_line, lines) if event]
        return events, reply.strip() == b"timeout"

    def _start(self) -> None:
        if self.retired:
            raise CourseError("Grading was stopped.")
        self.scratch = tempfile.TemporaryDirectory(prefix="vi-grade-", ignore_cleanup_errors=True)
        names = ("job", "events", "log", "folder")
        self.job, self.events, log, folder = (Path(self.scratch.name, name) for name in names)
        self.job.touch()
        self.events.touch()
        folder.mkdir()
        chapters, sandbox = self.settings.chapters, self.settings.sandbox
        command = [sys.executable, "-B", "-m", "vi_helpers.grading.run.worker"]
        command += map(str, [self.job, self.events, START_METHOD, self.settings.timeout, *chapters])
        if sandbox:
            command = sandbox.command([self.job, *chapters], [self.events]) + command
            paths = [str(PACKAGE.parent), *(p for p in sys.path if p.endswith("-packages"))]
            environment = {"PATH": os.environ["PATH"], "PYTHONPATH": os.pathsep.join(paths)}
            environment |= {"HOME": FOLDER, "TMPDIR": FOLDER, "LANG": "C.UTF-8"}
        else:
            environment = dict(os.environ)
        with log.open("wb") as errors:
            self.process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=folder,
                env=environment | ENVIRONMENT,
                start_new_session=True,
            )
        if not self.process.stdout.readline() or self.retired:
            raise CourseError(f"A grading process could not start.\n{log.read_text('utf-8')}")

    def retire(self) -> None:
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
