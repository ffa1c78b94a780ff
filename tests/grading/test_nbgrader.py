"""A solution, copied unedited into nbgrader's source folder, gives our checked points there."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from handing_in import FULL, grade, rows, write

from vi_helpers.grading.example import CLASS, NOTEBOOK, RIGHT

pytestmark = pytest.mark.long

ANSWERS = {"right": RIGHT, "partly": CLASS["wrong-signs"], "blank": {}}


def test_nbgrader_gives_the_same_checked_points(checkout, tmp_path, program, monkeypatch):
    def nbgrader(*words):
        result = subprocess.run([command, *words], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    command, file_name = program("nbgrader"), f"{NOTEBOOK}.ipynb"
    monkeypatch.setenv("PATH", str(Path(command).parent), prepend=os.pathsep)  # it runs `alembic`
    (tmp_path / "source" / "week3").mkdir(parents=True)
    shutil.copy(checkout / "solutions" / file_name, tmp_path / "source" / "week3")
    nbgrader("generate_assignment", "week3")
    for student, answers in ANSWERS.items():
        work = nbformat.read(tmp_path / "release" / "week3" / file_name, as_version=4)
        assert not any("**Solution.**" in cell.source for cell in work.cells)
        for cell in work.cells:
            grade_id = cell.metadata.get("nbgrader", {}).get("grade_id", "")
            if match := re.fullmatch(r"mean_field-(\w+)-(answer|written)", grade_id):
                cell.source = answers.get(match[1], cell.source)
        write(tmp_path / "submitted" / student / "week3", {file_name: work})
    nbgrader("autograde", "week3")
    nbgrader("export")

    theirs = {row["student_id"]: float(row["score"]) for row in rows(tmp_path / "grades.csv")}
    graded = grade(tmp_path / "submitted", tmp_path / "out")
    ours = {student: float(row["score"]) for student, row in graded.items()}
    assert theirs == ours == {"right": FULL, "partly": FULL - 4, "blank": 0}
