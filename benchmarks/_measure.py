"""Timing, memory, and the line that sets a figure beside its target."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")


def timed(work: Callable[[], Value], repeats: int = 1) -> tuple[float, Value]:
    """The median wall time in seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that Python and NumPy held at once during `work`, beyond what they held before."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def report(
    what: str, figure: float, *, at_least: float | None = None, at_most: float | None = None
) -> None:
    met = (at_least is None or figure >= at_least) and (at_most is None or figure <= at_most)
    target = f"≤ {at_most:g}" if at_least is None else f"≥ {at_least:g}"
    print(f"{'met   ' if met else 'MISSED'} {what}: {figure:.3g} (target {target})", flush=True)
