import pickle

import pytest

from vi_helpers.grading.run.process import Worker
from vi_helpers.grading.run.sandbox import Sandbox
from vi_helpers.grading.score import scorer


@pytest.fixture(scope="session")
def bubblewrap():
    if why := Sandbox([]).why_unavailable():
        pytest.skip(why)


@pytest.fixture(scope="session")
def run_once():
    """Runs a job, unless it has been run before. Its workers last, since one is slow to start."""
    runs, workers = {}, {}

    def run(job, settings):
        if job.to_json() not in runs:
            kind = tuple(settings.chapters), settings.timeout, bool(settings.sandbox)
            runs[job.to_json()] = workers.setdefault(kind, Worker(settings)).run(job)
        return runs[job.to_json()]

    yield run
    for worker in workers.values():
        worker.stop()


@pytest.fixture(scope="session")
def lasting():
    """Swaps a new reader of sheets for the last one, if that is alike. One is slow to start."""
    readers = {}

    def stop():
        while readers:
            readers.popitem()[1].stop()

    def reader_like(new):
        kind = pickle.dumps(new.arguments)
        if kind not in readers or new.arguments[0].own:  # a test may edit its own families
            stop()
        return readers.setdefault(kind, new)

    yield reader_like
    stop()


@pytest.fixture(scope="module")
def each_notebook_runs_once(run_once, lasting):
    """For tests that grade many classes made of a few notebooks. The runs themselves are real."""

    def remembered(jobs, processes):
        if isinstance(processes[0], Worker):
            yield from ((label, run_once(job, processes[0].settings)) for label, job in jobs)
        else:
            yield from ((label, lasting(processes[0]).run(cells)) for label, cells in jobs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scorer, "run_all", remembered)
        yield
