"""Running a whole notebook of our own or an instructor's, in a kernel and with no sandbox."""

import re
from pathlib import Path

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from vi_helpers.checking import CourseError

COLOUR = re.compile(r"\x1b\[[\d;]*m")


def run_all(notebook: NotebookNode, path: Path) -> None:
    """Fill in the outputs of `notebook`, which was read from `path`. The file is not changed."""
    started: list[int] = []
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=600,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        on_cell_execute=lambda cell, cell_index: started.append(cell_index + 1),
    )
    try:
        client.execute(cwd=str(path.parent))
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        where = f"{path.name}, cell {started[-1]}" if started else path.name
        raise CourseError(f"{where}: {COLOUR.sub('', str(error)).strip()}") from None
