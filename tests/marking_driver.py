"""`vi-course mark`, started as an instructor starts it, and its page worked by keyboard alone."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def marking_server(out, marker="ada", *options):
    """Yields the process, and the address that it prints."""
    command = [Path(sys.executable).with_name("vi-course"), "mark", out, "--marker", marker]
    command += ["--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.kill()


def settled(page):
    page.wait_for_selector("#view:not([inert]) > *")


def keys(page, *typing):
    """Each is the name of a key, or else text to type."""
    for each in typing:
        if each in ("Enter", "Tab", "Space", "Escape", "ArrowDown", "PageDown", "PageUp"):
            page.keyboard.press(each)
        else:
            page.keyboard.type(each)
        settled(page)
