"""A real kernel on a saved notebook, driven as JupyterLab drives it but without a browser."""

import os
from contextlib import contextmanager
from dataclasses import dataclass

import nbformat
from jupyter_client.manager import start_new_kernel


@dataclass
class Output:
    text: str = ""  # all that the cell showed, apart from its error
    error: str = ""  # the name of that


class OpenNotebook:
    def __init__(self, work, client):
        self.work, self.client = work, client

    def run(self, start, source=None):
        """Runs the cell that starts with `start`, after typing `source` over it if given."""
        cell = next(cell for cell in self.work.cells if cell.source.startswith(start))
        cell.source = source or cell.source
        return self.run_new(cell.source, cell.id)

    def run_all(self):
        """The output of the last cell that Run All reaches."""
        for cell in self.work.cells:
            if cell.cell_type == "code" and (output := self.run_new(cell.source, cell.id)).error:
                break
        return output

    def run_new(self, source, cell_id="new"):
        content = {"code": source, "silent": False, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata={"cellId": cell_id})
        self.client.shell_channel.send(request)
        output = Output()
        while True:
            message = self.client.get_iopub_msg(timeout=180)
            if message["parent_header"].get("msg_id") != request["msg_id"]:
                continue
            content = message["content"]
            if content.get("execution_state") == "idle":
                assert "Error in callback" not in output.text, output.text
                return output
            output.text += content.get("text") or content.get("data", {}).get("text/plain", "")
            output.error = content.get("ename", output.error)


@contextmanager
def opened(work, folder, in_jupyterlab=True, set_up="import numpy"):
    """Saves `work` as folder/mine.ipynb, starts a kernel for it, and runs its set-up cell."""
    path = folder / "mine.ipynb"
    nbformat.write(work, path)
    environment = os.environ | {"JPY_SESSION_NAME": str(path) if in_jupyterlab else ""}
    manager, client = start_new_kernel(env=environment, cwd=folder)
    try:
        notebook = OpenNotebook(work, client)
        if set_up:
            shown = notebook.run(set_up)
            assert not shown.error and (not shown.text or "assigned(" in str(work.cells))
        yield notebook
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
