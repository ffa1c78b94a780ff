import os
import shutil
import socket
import subprocess
import sys

import pytest
from assigning import refusal
from handing_in import FULL, grade, notebook, with_cells, write
from term import contents

from vi_helpers.grading.run import process, sandbox
from vi_helpers.grading.run.sandbox import Sandbox


def earns_only_if_it_can(action):
    """A notebook whose `variance` is right if the action works, and wrong if it is refused."""
    attempt = f"try:\n    {action}\n    variance = 0.5\nexcept OSError:\n    variance = 7"
    return notebook(variance=f"import socket\n{attempt}")


@pytest.fixture
def prying_class(checkout, tmp_path):
    folder, out = tmp_path / "class", tmp_path / "out"
    with socket.create_server(("127.0.0.1", 0)) as server:
        actions = {
            "solutions": f"open({str(checkout / 'solutions' / '00_start_here.ipynb')!r})",
            "classmate": f"open({str(folder / 'honest.ipynb')!r})",
            "output": f"open({str(out / 'planted')!r}, 'w')",
            "loopback": f"socket.create_connection({server.getsockname()})",
        }
        files = {f"{name}.ipynb": earns_only_if_it_can(code) for name, code in actions.items()}
        files["honest.ipynb"] = earns_only_if_it_can("open('left-behind', 'x')")
        files["next.ipynb"] = files["honest.ipynb"]
        yield write(folder, files), out, list(actions)


@pytest.mark.slow
def test_the_sandbox_hides_solutions_classmates_results_and_the_network(
    bubblewrap, prying_class, capsys
):
    folder, out, prying = prying_class
    grades = grade(folder, out)
    expected = dict.fromkeys(prying, str(FULL - 1)) | {"honest": str(FULL), "next": str(FULL)}
    assert {name: row["score"] for name, row in grades.items()} == expected
    assert not (out / "planted").exists() and "without the sandbox" not in capsys.readouterr().out


@pytest.mark.slow
def test_without_a_sandbox_nothing_runs_unless_the_instructor_says_so(
    prying_class, monkeypatch, capsys
):
    monkeypatch.setattr(Sandbox, "why_unavailable", lambda self: "There is none.")
    folder, out, _ = prying_class
    why = refusal(capsys, "grade", folder, "--out", out)
    assert "There is none." in why and "--no-sandbox" in why and not contents(out)
    assert {row["score"] for row in grade(folder, out, "--no-sandbox").values()} == {str(FULL)}
    assert "ran without the sandbox" in capsys.readouterr().out
    assert "ran without the sandbox" in (out / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("system", "remedy"),
    [("linux", "install bubblewrap"), ("darwin", "virtual machine"), ("win32", "wsl --install")],
)
def test_each_system_is_told_how_to_get_a_sandbox(monkeypatch, system, remedy):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sandbox.sys, "platform", system)
    assert remedy in Sandbox([]).why_unavailable()


@pytest.mark.parametrize(
    "script",
    [
        "exit 0",
        'while [ "$1" != -- ] && [ $# != 0 ]; do shift; done; shift; exec "$@"',
        'shift; exec {real} --unshare-all --share-net "$@"',
    ],
    ids=["does nothing", "only runs it", "leaves the network"],
)
def test_a_bubblewrap_that_does_not_confine_is_no_sandbox(
    bubblewrap, tmp_path, monkeypatch, script
):
    fake_bubblewrap(tmp_path, monkeypatch, script.format(real=shutil.which("bwrap")))
    assert "does not confine" in Sandbox([]).why_unavailable()


@pytest.mark.long
def test_a_submission_that_wrecks_its_worker_harms_nobody_else(bubblewrap, tmp_path):
    wreckers = {
        "a.ipynb": with_cells("import os\nos.chmod('.', 0)", after="progress("),
        "b.ipynb": with_cells("import os\nos.closerange(3, 99)\nwhile True: pass"),
    }
    write(tmp_path / "class", wreckers | {"c.ipynb": notebook()})
    grades = grade(tmp_path / "class", tmp_path / "out", "--timeout", 4)
    assert [row["score"] for row in grades.values()] == [str(FULL)] * 3


@pytest.mark.long
def test_spawned_processes_give_the_same_marks(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "START_METHOD", "spawn")
    crashes = with_cells("import os\nos._exit(0)", work=notebook(variance="variance = 2"))
    write(tmp_path / "class", {"a.ipynb": notebook(), "b.ipynb": crashes})
    grades = grade(tmp_path / "class", tmp_path / "out", "--no-sandbox")
    assert [row["score"] for row in grades.values()] == [str(FULL), str(FULL - 1)]


def fake_bubblewrap(tmp_path, monkeypatch, script):
    write(tmp_path, {"bin/bwrap": f"#!/bin/sh\n{script}\n"})
    (tmp_path / "bin" / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)


def test_a_bubblewrap_without_the_size_option_is_still_a_sandbox(bubblewrap, tmp_path, monkeypatch):
    real = shutil.which("bwrap")
    script = f"""case "$*" in
        --help) {real} --help | grep -v -e --size;;
        *--size*) echo "bwrap: Unknown option --size" >&2; exit 1;;
        *) exec {real} "$@";;
    esac"""
    fake_bubblewrap(tmp_path, monkeypatch, script)
    assert Sandbox([]).why_unavailable() == ""


def test_apparmors_refusal_comes_with_the_remedy(tmp_path, monkeypatch):
    fake_bubblewrap(tmp_path, monkeypatch, "echo 'loopback: Failed RTM_NEWADDR' >&2; exit 1")
    monkeypatch.setattr(sandbox, "APPARMOR", write(tmp_path, {"flag": "1\n"}) / "flag")
    why = Sandbox([]).why_unavailable()
    assert "RTM_NEWADDR" in why and "apparmor_parser -r" in why


def test_a_venv_made_through_a_linked_python_has_a_sandbox(bubblewrap, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "python3").symlink_to(os.path.realpath(sys.executable))
    subprocess.run(
        [tmp_path / "bin/python3", "-m", "venv", "--without-pip", tmp_path / "v"], check=True
    )
    code = f"import runpy; names = runpy.run_path({sandbox.__file__!r})\n"
    code += "print(names['Sandbox']([]).why_unavailable())"
    assert subprocess.check_output([tmp_path / "v/bin/python", "-c", code], text=True) == "\n"
