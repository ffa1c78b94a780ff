"""Real JupyterLab, started as a student starts it, in headless Chromium."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
QUIET += " --disable-component-update --disable-sync"
EVERY_CELL_IN_THE_PAGE = {"@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"}}


@contextmanager
def browser_page(chromium, width=1280, height=900):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET.split())
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(180_000)
        yield page
        browser.close()


@contextmanager
def lab_server(scratch: Path, settings=EVERY_CELL_IN_THE_PAGE):
    """Runs `vi-course lab` on scratch/my-course, and yields a function from notebook to URL."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    for plugin, values in settings.items():
        path = scratch / "settings" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    token = secrets.token_hex()
    command = [Path(sys.executable).with_name("vi-course"), "lab", scratch / "my-course", "--"]
    command += ["--no-browser", "--allow-root", f"--port={port}", "--expose-app-in-browser"]
    environment = os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTERLAB_SETTINGS_DIR": str(scratch / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(scratch / "workspaces"),
    }
    log = scratch / "lab.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        while "is running at" not in log.read_text():
            assert server.poll() is None, log.read_text()
            time.sleep(0.2)

        def url(name=None):
            """With no name, the address that the browser is sent to at the start."""
            path = f"lab/tree/{name}.ipynb" if name else ""
            return f"http://127.0.0.1:{port}/{path}?token={token}"

        yield url
    finally:
        server.terminate()
        server.wait()


def command(page, name, **arguments):
    """Runs one of JupyterLab's commands, as its menus do, and waits for it to finish."""
    script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
    page.evaluate(script, [name, arguments])


def open_notebook(page, url):
    page.goto(url)
    kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
    page.wait_for_function(f"{kernel}?.status === 'idle'")
    page.evaluate("jupyterapp.shell.collapseLeft()")
