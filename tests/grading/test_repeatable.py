"""The same work gets the same mark, whatever else the machine is doing."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from handing_in import FULL, grade, notebook, write

from vi_helpers import terminal
from vi_helpers.cli import main
from vi_helpers.course import saving
from vi_helpers.grading.score import scorer

# Each gives an answer that would differ from run to run, and the feedback shows what it was.
CHANCY = {
    "hash": "variance = hash('a') % 1000",
    "unseeded": "variance = np.random.default_rng().random()",
    "imported": "import sys\nvariance = 2 + ('matplotlib.pyplot' in sys.modules)",
    "busy": "import time\nend = time.process_time() + 1\nwhile time.process_time() < end: pass",
}


@contextmanager
def load(n_processes):
    hogs = [subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in range(n_processes)]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


@pytest.mark.long
def test_order_load_and_jobs_change_no_feedback_page(tmp_path):
    def pages(name, queue, *options):
        files = {f"{k:02}.ipynb": notebook(variance=code) for k, code in enumerate(queue)}
        grade(write(tmp_path / name, files), tmp_path / f"{name}-out", "--timeout", 2, *options)
        texts = [
            path.read_text("utf-8") for path in sorted(tmp_path.glob(f"{name}-out/feedback/*"))
        ]
        return {code: text.partition("</h1>")[2] for code, text in zip(queue, texts, strict=True)}

    chancy = list(CHANCY.values())
    first = pages("first", chancy, "--jobs", 1)
    last = pages("last", [*(f"variance = {k}" for k in range(9)), *chancy[::-1]], "--jobs", 1)
    with load(2 * os.cpu_count()):
        busy = pages("busy", chancy, "--jobs", 2)
    assert first == busy == {code: last[code] for code in chancy}
    assert not any("left out" in page for page in first.values())


@pytest.mark.long
def test_a_terminal_that_cannot_show_a_letter_changes_no_mark(tmp_path):
    write(tmp_path, {"class/Łoś.ipynb": notebook(variance="print('1/σ² =', 2)\nvariance = 0.5")})
    write(tmp_path, {"export.csv": "Name,W\nŁukasz,\n"})
    command = [sys.executable, "-c", "from vi_helpers.cli import main; exit(main())", "grade"]
    command += [
        "class",
        "--out",
        "out",
        "--gradebook",
        "export.csv",
        "--column",
        "W",
        "--no-sandbox",
    ]
    no_sandbox = os.environ | {"PYTHONIOENCODING": "cp1252", "PATH": ""}
    printed = subprocess.check_output(command, cwd=tmp_path, env=no_sandbox)
    assert b"Los needs review" in printed
    assert f",review,{FULL}," in (tmp_path / "out" / "grades.csv").read_text("utf-8")


def test_ticks_and_greek_letters_are_spelt_out_where_they_cannot_be_shown():
    text = "✓ σ² = λ₁ − Σ⁻¹ ∇".encode("cp1252", errors=terminal.SPELL_OUT).decode("cp1252")
    assert text == "+ sigma² = lambda1 - Sigma^-¹ <nabla>"


def test_a_folder_that_cannot_be_written_is_refused_before_any_run(tmp_path, monkeypatch, capsys):
    def refused(path, **options):  # as for anyone but root, in a read-only folder
        raise PermissionError(13, "Permission denied")

    write(tmp_path, {"a.ipynb": notebook()})
    monkeypatch.setattr(scorer, "run_all", None)
    monkeypatch.setattr(saving.Path, "mkdir", refused)
    assert main(["grade", str(tmp_path / "a.ipynb"), "--out", str(tmp_path / "out")]) == 1
    assert "Nothing can be written in" in capsys.readouterr().err
