import os
import re
import shutil
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

CHECKOUT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def checkout():
    return CHECKOUT


@pytest.fixture(scope="session")
def reference():
    """The folder of values that others computed. It lies beside the checkout, if anywhere."""
    folder = CHECKOUT.parent / "shared" / "reference"
    if not folder.is_dir():
        pytest.skip("the outside reference values, ../shared/reference, are not here")
    return folder


@pytest.fixture(scope="session")
def program():
    """Finds a program, beside this Python or on the PATH, or skips the test."""

    def find(name):
        beside = Path(sys.executable).parent
        return (
            shutil.which(name, path=beside) or shutil.which(name) or pytest.skip(f"no {name} here")
        )

    return find


@cache
def uses_seeds(path):
    return bool(re.search(r"^from (seeds|drawing) import", path.read_text("utf-8"), re.M))


def pytest_itemcollected(item):
    if uses_seeds(item.path):
        item.add_marker("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Under CI a skip is a failure, unless it is for want of the reference folder."""
    report = yield
    if os.environ.get("CI") and report.skipped and "shared/reference" not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"Skipped under CI: {report.longrepr}"
    return report
