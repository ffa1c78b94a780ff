"""What nbval runs of a notebook, and what it does not check: warnings, and a blank's verdict."""

import gc
import re
import shutil

import nbformat
import pytest
from repeats import repeats_in


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items[:] = _without_repeats(_without_lectures_run_in_the_browser(items))
    gc.freeze()  # or every full collection of garbage would walk through thousands of tests
    gc.set_threshold(50_000)  # SymPy makes many small objects, and few cycles


def _without_lectures_run_in_the_browser(items):
    if shutil.which("chromium") and any("lecture_run" in _fixtures(item) for item in items):
        return [item for item in items if not item.path.match("lecture*.ipynb")]
    return items


def _fixtures(item):
    return getattr(item, "fixturenames", [])


def _without_repeats(items):
    """A students' copy leaves out the figures and fits that are run, just so, in its solution."""
    copies = {item.path for item in items if item.path.match("notebooks/*.ipynb")}
    repeats = {
        (path, cell.id) for path in copies for cell in repeats_in(nbformat.read(path, 4), path.stem)
    }
    return [
        item
        for item in items
        if item.path not in copies or (item.path, item.cell.id) not in repeats
    ]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield
    if item.path.suffix != ".ipynb":
        return
    warnings = [output.text for output in item.test_outputs if output.get("name") == "stderr"]
    assert not warnings
    is_exercise = re.fullmatch(r'check\("\w+\.(\w+)", \1\)', item.cell.source)
    if is_exercise and item.path.parent.name == "notebooks":
        assert item.test_outputs[-1].data["text/plain"].startswith("○ Not attempted")
