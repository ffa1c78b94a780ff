"""`vi-course example`, with each command that is printed, from the download to upload.csv."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from handing_in import rows
from jupyterlab_driver import browser_page
from marking_driver import keys, settled

pytestmark = pytest.mark.long

PROGRAM = Path(sys.executable).with_name("vi-course")
# Each essay and each answer in review is given 1, and each choice its first option.
WEEK = {"201": "30", "202": "28", "203": "23.5", "204": "30", "205": "24.5", "206": "26.5"}
WEEK |= {"207": "16"}
EXPLAINED = [
    ("202", "This follows from your (a)"),
    ("202", "Your 4 lines of true working earn 4 of 5"),
    ("205", "This follows from your (b)"),
    ("205", "The result alone earns 1 of 5"),
    ("206", "I take the blocks of my matrix"),
    ("207", "leaves much less to do"),
]
NOTEBOOK = {"101": "14", "102": "12", "103": "10", "104": "13", "105": "12", "106": "7"}
NOTEBOOK |= {"107": "14", "108": "0"}


def mark_everything(command, environment, page):
    words = [*shlex.split(command), "--no-browser"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            page.goto(server.stdout.readline().split()[-1])
            settled(page)
            for _ in range(30):
                if page.locator("form").count():
                    keys(page, "1" if page.locator("[name=points]").count() else "Space", "Enter")
            page.click("#finish")
            assert server.wait(60) == 0
        finally:
            server.kill()


@pytest.mark.parametrize("has_bubblewrap", [True, False])
def test_the_printed_commands_give_the_right_upload(tmp_path, program, bubblewrap, has_bubblewrap):
    def run(command):
        printed = subprocess.check_output(command, shell=True, text=True, env=environment)
        return [line.partition("run: ")[2] or line for line in printed.splitlines()]

    folder = tmp_path / "it's $HOME"
    environment = os.environ | {"PATH": os.defpath if has_bubblewrap else str(tmp_path)}
    printed = run(shlex.join([str(PROGRAM), "example", str(folder)]))
    commands = [line for line in printed if " grade " in line and "--out" in line]
    assert ["--no-sandbox" in each for each in commands] == [not has_bubblewrap] * 2
    with browser_page(program("chromium")) as page:
        for command in commands:
            mark_everything(run(command)[-1], environment, page)

    week = {row["ID"]: row["Week 3 (2)"] for row in rows(folder / "week3/results/upload.csv")[1:]}
    whole = {row["ID"]: row["Mean field (1)"] for row in rows(folder / "results/upload.csv")[1:]}
    assert whole == NOTEBOOK
    assert week == WEEK
    pages = folder / "week3/results/feedback"
    for student, words in EXPLAINED:
        assert words in next(pages.glob(f"*-{student}.html")).read_text("utf-8")
