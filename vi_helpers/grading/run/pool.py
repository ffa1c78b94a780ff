"""Doing several jobs at once, each in a process."""

from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar

Label = TypeVar("Label")
Output = TypeVar("Output", covariant=True)


class Process(Protocol[Output]):
    def run(self, job: Any) -> Output: ...

    def retire(self) -> None:
        """From any thread: end the job in hand, and start no other."""

    def stop(self) -> None: ...


def run_all(
    jobs: Iterable[tuple[Label, Any]], processes: Sequence[Process[Output]]
) -> Generator[tuple[Label, Output], None, None]:
    """Does each job, and yields its outcome under its label as soon as it finishes."""
    idle: SimpleQueue[Process[Output]] = SimpleQueue()
    for process in processes:
        idle.put(process)

    def run(label: Label, job: Any) -> tuple[Label, Output]:
        process = idle.get()
        try:
            return label, process.run(job)
        finally:
            idle.put(process)

    waiting, threads = iter(jobs), ThreadPoolExecutor(len(processes))
    running: set[Future[tuple[Label, Output]]] = set()
    try:
        while True:
            room = 2 * len(processes) - len(running)  # so that results never pile up in memory
            running |= {threads.submit(run, label, job) for label, job in islice(waiting, room)}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        for process in processes:
            process.retire()
        threads.shutdown(cancel_futures=True)
        for process in processes:
            process.stop()
