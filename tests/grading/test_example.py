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
# Every essay is given 1 of 2, the borrowed helper 1, and each choice its first option.
WEEK = {"201": "25", "202": "20", "203": "15", "204": "25"}
NOTEBOOK = {"101": "14", "102": "12", "103": "10", "104": "13", "105": "12", "106": "7"}
NOTEBOOK |= {"107": "14", "108": "0"}


def mark_everything(command, environment, page):
    words = [*shlex.split(command), "--no-browser"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            page.goto(server.stdout.readline().split()[-1])
            settled(page)
            for _ in range(20):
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
    assert week.keys() == WEEK.keys() and all(week[id] == WEEK[id] for id in ("201", "202", "204"))
    assert 15 <= float(week["203"]) < 25  # a classmate's answers, which may be right by chance
