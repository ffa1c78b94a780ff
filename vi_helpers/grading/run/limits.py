"""The limits on a process that runs or reads a student's work."""

import signal
import sys
from contextlib import suppress

from vi_helpers.grading.run.events import MOST_BYTES

MOST_MEMORY = 3 * 2**30
MOST_PROCESSES = 32
COUNTS_PROCESSOR_TIME = hasattr(signal, "setitimer")  # Windows cannot
# The clock allows this many times as long. It is for a process that sleeps, or stops the count.
PATIENCE = 5 if COUNTS_PROCESSOR_TIME else 1
# So that the same work gets the same mark, on one core.
ENVIRONMENT = {
    "MPLBACKEND": "agg",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8",
    "PYTHONUTF8": "1",
}


def limit_resources() -> None:
    if sys.platform != "linux":
        return
    import resource

    for limit, most in [
        (resource.RLIMIT_AS, MOST_MEMORY),
        (resource.RLIMIT_FSIZE, MOST_BYTES),
        (resource.RLIMIT_NPROC, MOST_PROCESSES),
        (resource.RLIMIT_CORE, 0),
    ]:
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(limit, (most, most))


def limit_processor_time(seconds: float) -> None:
    """From now on. When the time runs out, SIGPROF ends this process."""
    if COUNTS_PROCESSOR_TIME:
        signal.setitimer(signal.ITIMER_PROF, seconds)
