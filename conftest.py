"""What nbval does not check as it runs a notebook: warnings, and an untouched copy's verdicts."""

import re

import pytest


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
