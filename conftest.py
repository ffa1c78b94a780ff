"""How nbval runs the notebooks: in which tier, which cells, and what it compares.

It compares every output of a solution. A students' copy stores none, so it must only run with no
warning, and each of its checks must say "Not attempted".
"""

import gc
import re
from functools import partial

import nbformat
import pytest
from nbval.plugin import IPyNbCell
from numerals import place_of
from outputs import first_difference
from repeats import repeats_in


def is_in_a_students_copy(item):
    return item.path.match("notebooks/*.ipynb")


def pytest_itemcollected(item):
    if isinstance(item, IPyNbCell):
        item.add_marker("slow" if item.path.match("solutions/*.ipynb") else "long")
        item.compare_outputs = partial(compare_outputs, item)


def compare_outputs(item, now, stored):
    """nbval's own comparison is to the letter, which suits only a verdict."""
    if difference := first_difference(stored, now):
        place = place_of(item.cell, item.parent.nb, item.path.name)
        advice = f"If the new output is right, run `vi-course build {item.path.stem}`."
        item.comparison_traceback = [f"{place}: {difference}", advice]
        return False
    is_a_verdict = "nbval-check-output" in item.cell.metadata.get("tags", [])
    return not is_a_verdict or IPyNbCell.compare_outputs(item, now, stored)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items[:] = without_repeats(items)
    gc.freeze()  # or every full collection of garbage would walk through thousands of tests
    gc.set_threshold(50_000)  # SymPy makes many small objects, and few cycles


def without_repeats(items):
    """A students' copy leaves out the figures and fits that are run, just so, in its solution."""
    copies = {item.path for item in items if is_in_a_students_copy(item)}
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
    if not isinstance(item, IPyNbCell):
        return
    warnings = [output.text for output in item.test_outputs if output.get("name") == "stderr"]
    assert not warnings
    is_exercise = re.fullmatch(r'check\("\w+\.(\w+)", \1\)', item.cell.source)
    if is_exercise and is_in_a_students_copy(item):
        assert item.test_outputs[-1].data["text/plain"].startswith("○ Not attempted")
