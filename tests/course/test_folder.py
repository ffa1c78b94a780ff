"""A student's working folder."""

import errno
import os

import pytest
from handing_in import notebook, write

from vi_helpers.course.catalogue import installed
from vi_helpers.course.working_folder import FIRST_NOTEBOOK, init, last_worked_in


def test_the_course_opens_on_the_notebook_that_was_last_run_and_saved(tmp_path):
    work = notebook()
    work.cells[1].execution_count = 1
    names = ["z.ipynb", "week 3/mine.ipynb", ".ipynb_checkpoints/a.ipynb"]
    for day, name in enumerate(names):
        os.utime(write(tmp_path / "begun", {name: work}) / name, (day, day))
    for folder, expected in [("new", FIRST_NOTEBOOK), ("begun", "week 3/mine.ipynb")]:
        init(tmp_path / folder, installed())
        assert last_worked_in(tmp_path / folder) == expected


def test_a_full_disk_leaves_no_part_of_a_notebook_that_would_never_be_replaced(
    tmp_path, monkeypatch
):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        init(tmp_path, installed())
    assert not list(tmp_path.iterdir())
