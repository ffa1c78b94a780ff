"""The process that has done the imports, and starts a child for each run of a notebook.

It reads a line when the job file is ready, and writes one when the child is gone. It never reads a
job or a result itself, so a child inherits nothing of a classmate's.
"""

import ctypes
import gc
import multiprocessing.connection
import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import sympy as sp

from vi_helpers.checking import Formula
from vi_helpers.course.chapter import load
from vi_helpers.course.problems.families import families_in
from vi_helpers.grading.run.child import run_job
from vi_helpers.grading.run.events import SEED
from vi_helpers.grading.run.limits import COUNTS_PROCESSOR_TIME, PATIENCE

SECONDS_TO_START = 120
MOST_TIMEOUTS_A_RUN = 4  # bounds a notebook that keeps making slow progress
PR_SET_DUMPABLE = 4


def serve(job: Path, events: Path, start_method: str, timeout: float, chapters: list[Path]) -> None:
    context: Any = multiprocessing.get_context(start_method)
    sandboxed = os.getpid() == 1
    if sandboxed:  # no child may interrupt this process, or look into it
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    gc.disable()  # what is loaded here is kept, so looking for garbage in it only takes time
    for folder in chapters:
        load(folder)
        families_in(folder)
    if start_method == "fork":
        _warm_up()  # before the first run, so that no place in the queue differs from another
        _empty(Path.cwd())
    gc.freeze()  # and a child that looked would have to copy every page of it
    gc.enable()
    print("ready", flush=True)
    for _ in sys.stdin:
        child = context.Process(target=run_job, args=(job, events))
        child.start()
        timed_out = _wait(child, events, PATIENCE * timeout)
        child.kill()
        child.join()
        child.close()
        if sandboxed:
            _end_leftover_processes()
        _empty(Path.cwd())
        print("timeout" if timed_out else "ended", flush=True)


def _warm_up() -> None:
    """Does once what many children would each do: slow imports, and a first check."""
    ours = ["vi_helpers.course.student", "vi_helpers.course.student_problems"]
    for module in ("matplotlib.pyplot", "pandas", "scipy.stats", *ours):
        import_module(module)
    x, m = sp.symbols("x m")
    for answer in (-((x - m) ** 2) / 2, sp.eye(2) / 3, "log(x)/2"):
        Formula("warm_up", answer=answer, hints=[]).observe(answer, SEED)


def _wait(child: Any, events: Path, timeout: float) -> bool:
    """Whether the child ran out of time. Each event that it writes restarts the clock."""
    size, deadline = 0, time.monotonic() + SECONDS_TO_START
    last_deadline = deadline + MOST_TIMEOUTS_A_RUN * timeout
    while child.is_alive():
        multiprocessing.connection.wait([child.sentinel], 0.1)
        if (written := events.stat().st_size) != size:
            size, deadline = written, min(time.monotonic() + timeout, last_deadline)
        if time.monotonic() > deadline:
            return True
    return COUNTS_PROCESSOR_TIME and child.exitcode == -signal.SIGPROF


def _end_leftover_processes() -> None:
    """As process 1 of the sandbox, this reaches what the child started and nothing else."""
    with suppress(ProcessLookupError, ChildProcessError):
        while True:
            os.kill(-1, signal.SIGKILL)
            os.wait()


def _empty(folder: Path) -> None:
    """If this raises, the worker ends, and the next run gets a new one with a new folder."""
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


if __name__ == "__main__":
    # `_empty` is let loose on the working folder, so insist that it is a new one.
    if any(Path.cwd().iterdir()):
        sys.exit("A grading worker starts in an empty folder.")
    job, events, start_method, timeout, *chapters = sys.argv[1:]
    serve(Path(job), Path(events), start_method, float(timeout), list(map(Path, chapters)))
