"""Running several notebooks at once, each in a worker."""

from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

from vi_helpers.grading.run.events import Job
from vi_helpers.grading.run.notebook import Run, run_notebook
from vi_helpers.grading.run.process import Settings, Worker

Label = TypeVar("Label")


def run_all(
    jobs: Iterable[tuple[Label, Job]], n_workers: int, settings: Settings
) -> Generator[tuple[Label, Run], None, None]:
    """Runs each job, and yields it under its label as soon as it finishes."""
    workers = [Worker(settings) for _ in range(n_workers)]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(label: Label, job: Job) -> tuple[Label, Run]:
        worker = idle.get()
        try:
            return label, run_notebook(worker, job)
        finally:
            idle.put(worker)

    waiting, threads = iter(jobs), ThreadPoolExecutor(n_workers)
    running: set[Future[tuple[Label, Run]]] = set()
    try:
        while True:
            room = 2 * n_workers - len(running)  # so that results never pile up in memory
            running |= {threads.submit(run, label, job) for label, job in islice(waiting, room)}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        for worker in workers:
            worker.retire()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.stop()
