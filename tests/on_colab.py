"""The course on Colab's package versions. Only `make test-colab` runs this, and makes .venv-colab.

The tests run in our own environment, and start their kernels in that one.
"""

import json
import os
import subprocess
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from numerals import SOLUTIONS
from outputs import first_difference

from vi_helpers.course.notebook.cells import VARIES

PYTHON = Path(__file__).parents[1] / ".venv-colab" / "bin" / "python"
REQUIREMENTS = Path(__file__).with_name("colab-requirements.txt")
WIDGET = "application/vnd.jupyter.widget-view+json"
ALWAYS_RUN = ("00", "03")
MOVE_EVERY_WIDGET = """
from vi_helpers import explore
from vi_helpers.course.catalogue import installed

for name, folder in installed().folders.items():
    module = getattr(explore, name) if (folder / "explore.py").exists() else None
    for function in module.__all__ if module else []:
        widget = getattr(module, function)()
        display(widget)
        frames = {bytes(widget.image.value)}
        for control in widget.controls.values():
            if hasattr(control, "options"):
                control.index = (control.index + 1) % len(control.options)
            elif hasattr(control, "max"):
                control.value = control.min if control.value == control.max else control.max
            else:
                control.value = not control.value
            frames.add(bytes(widget.image.value))
        assert len(frames) > 1, f"{name}.{function} does not move"
        print(name, function)
"""


@pytest.fixture(autouse=True)
def colabs_kernel(tmp_path, monkeypatch):
    argv = [str(PYTHON), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = tmp_path / "kernels" / "colab" / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": argv, "display_name": "Colab", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))


def run(notebook, folder):
    """The outputs of each cell of code. None may fail or warn."""
    NotebookClient(notebook, kernel_name="colab", coalesce_streams=True).execute(cwd=str(folder))
    outputs = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    assert not [each.text for cell in outputs for each in cell if each.get("name") == "stderr"]
    return outputs


def test_installing_the_course_changed_none_of_colabs_packages():
    installed = subprocess.check_output([PYTHON, "-m", "pip", "freeze"], text=True)
    pinned = [line for line in REQUIREMENTS.read_text().splitlines() if "==" in line]
    assert pinned and not set(pinned) - set(installed.lower().splitlines())


def test_every_widget_is_shown_and_moves(tmp_path):
    [outputs] = run(new_notebook(cells=[new_code_cell(MOVE_EVERY_WIDGET)]), tmp_path)
    moved = "".join(output.get("text", "") for output in outputs).splitlines()
    assert (
        len([output for output in outputs if WIDGET in output.get("data", {})]) == len(moved) > 15
    )


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(
            path, id=path.stem, marks=[] if path.name[:2] in ALWAYS_RUN else pytest.mark.long
        )
        for path in SOLUTIONS
    ],
)
def test_a_solution_shows_what_it_stores(path):
    stored = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    now = run(nbformat.read(path, 4), path.parent)
    differences = [
        f"{cell.id}: {difference}"
        for cell, outputs in zip(stored, now, strict=True)
        if VARIES not in cell.metadata and (difference := first_difference(cell.outputs, outputs))
    ]
    assert not differences, "\n".join(differences)
