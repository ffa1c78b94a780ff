"""How to do something in the student's own front end. Each is a part of a sentence."""

from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.checking.front_end import FrontEnd, front_end
from vi_helpers.course.session.place import notebooks_place
from vi_helpers.course.working_folder import program

RUN_ALL: dict[FrontEnd, str] = {
    "Jupyter": "choose Run ▸ Run All Cells",
    "VS Code": "press Run All, above the notebook",
    "Colab": "choose Runtime ▸ Run all",
}
RUN_ABOVE: dict[FrontEnd, str] = {
    "Jupyter": "choose Run ▸ Run All Above Selected Cell",
    "VS Code": "press Execute Above Cells, on this cell",
    "Colab": "choose Runtime ▸ Run before",
}
# No path is shown here, as the solutions store this output.
CHECK_AN_UNKNOWN_FILE: dict[FrontEnd, str] = {
    "Jupyter": "save, and run `vi-course check NOTEBOOK` in a terminal, with this file's name",
    "VS Code": (
        "save, put this file on the computer where Python runs, "
        "and run `!{program} check NOTEBOOK` in a new cell, with its path there"
    ),
    "Colab": (
        "choose File ▸ Download ▸ Download .ipynb, upload that file to the Files pane on the left, "
        "and run `!{program} check NOTEBOOK` in a new cell, with its name"
    ),
}


def run_all() -> str:
    return RUN_ALL[front_end()]


def run_above() -> str:
    return RUN_ABOVE[front_end()]


def how_to_check() -> str:
    """What to do, in this notebook, to run `vi-course check` on it."""
    if_unknown = CHECK_AN_UNKNOWN_FILE[front_end()].format(program=program())
    try:
        path, may_be_a_copy = notebooks_place()
    except CourseError:
        return if_unknown
    if not path.exists():
        return if_unknown
    file = path.name if path.parent == Path.cwd() else path
    first = "save, see that the server's copy is up to date" if may_be_a_copy else "save"
    return f'{first}, and run `!{program()} check "{file}"` in a new cell'
