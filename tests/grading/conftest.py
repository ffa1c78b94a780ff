import pytest

from vi_helpers.grading.run.sandbox import Sandbox


@pytest.fixture(scope="session")
def bubblewrap():
    if why := Sandbox([]).why_unavailable():
        pytest.skip(why)
