import pytest

from vi_helpers.grading.run.pool import run_all
from vi_helpers.grading.run.process import Worker
from vi_helpers.grading.run.sandbox import Sandbox
from vi_helpers.grading.score import scorer


@pytest.fixture(scope="session")
def bubblewrap():
    if why := Sandbox([]).why_unavailable():
        pytest.skip(why)


_runs = {}


@pytest.fixture(scope="module")
def each_notebook_runs_once():
    """For tests that grade many classes made of a few notebooks. The runs themselves are real."""

    def remembered(jobs, processes):
        if not isinstance(processes[0], Worker):
            yield from run_all(jobs, processes)
            return
        jobs = list(jobs)
        new = {job.to_json(): job for _, job in jobs if job.to_json() not in _runs}
        _runs.update(run_all(new.items(), processes[:1]))
        yield from ((label, _runs[job.to_json()]) for label, job in jobs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scorer, "run_all", remembered)
        yield
