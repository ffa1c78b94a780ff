"""The reasons for which one checked answer goes to a person, who gives it its points.

checked_answers.py and problem_sheets.py put these flags on marks, with which they are stored.
"""

import re

from vi_helpers.course.notebook.names import names_in
from vi_helpers.grading.run.notebook import NotebookRun
from vi_helpers.grading.score.answer_cells import AnswerCells
from vi_helpers.grading.store.records import ReviewFlag

READ_THE_CODE = "Read the code, and give the points if it would give the right answer."
NOT_RUN = ReviewFlag(
    "it is made by code, and no code was run because there is no sandbox",
    f"{READ_THE_CODE} Or grade again on a machine that has the sandbox.",
)
GARBLED = ReviewFlag("its observation was garbled", READ_THE_CODE)
UNCHECKED = ReviewFlag(
    "the checker could not tell whether it is right",
    "Compare it with the solution, and give it its points.",
    "If you can, write it in a way that the checker can follow.",
)
LOST_SYMBOL = ReviewFlag(
    "a name that it uses is no longer a symbol when the cells run in order",
    READ_THE_CODE,
    "Give your own variables other names.",
)
ROUNDED = ReviewFlag(
    "it is a decimal near the answer, where an exact one was asked for",
    "Give the points if you accept it rounded.",
    "Give it exactly, as a fraction or a formula.",
)
WAS_TICKED = ReviewFlag(
    "it has no working, but the saved notebook shows a tick for it, as an earlier release gave",
    "Decide whether the student could have known that the working counts.",
    "Upgrade the course, and look at its check.",
)
NOT_ASKED_FOR = ReviewFlag(
    "it has no working, but this student's sheet does not ask for any",
    "If the sheet was handed out without `working = true`, take that out of the assignment file.",
)
NOTHING_FITS = ReviewFlag(
    "it follows from the earlier answers, but no answer fits this student's own problem",
    "These may be the answers to another draw. Give the points if they are this student's work.",
)
HISTORY = re.compile(r"_+|_\d+|Out|In")  # IPython's names for earlier results
MAKES_NAMES = re.compile(r"^\s*(%(run|load|store|pylab)\b|from .* import \*)", re.M)


def for_its_working(cause: str) -> ReviewFlag:
    return ReviewFlag(cause, "Read the working, and give it what it deserves.")


def for_a_missing_answer(key: str, name: str) -> ReviewFlag:
    return ReviewFlag(
        f"there is no check of it, and nothing named {name}",
        "Look for the answer in the student's cells, and give it its points.",
        f'Name your answer `{name}`, and add `check("{key}", {name})`.',
    )


def for_an_earlier_right_answer(name: str) -> ReviewFlag:
    return ReviewFlag(
        f"{name} is right at one point, but not where it was last checked or set",
        "Give the points if the right answer is the one that the student meant.",
        "Keep only the answer that you mean, in a cell above its check.",
    )


def for_a_borrowed_helper(helper: str) -> ReviewFlag:
    return ReviewFlag(
        f"it calls {helper[:80]}, the helper that it should rebuild",
        "Give the points only if the student's own code does the work.",
    )


def for_a_missing_resource(error: str) -> ReviewFlag:
    cause = f"it needs a package or a file that the grader lacks ({error})"
    todo = f"{READ_THE_CODE} If it needs a package, you may instead install that and grade again."
    return ReviewFlag(cause, todo, "Use no file, and only the packages that the course installs.")


def for_a_failed_answer(
    answer_cells: AnswerCells, run: NotebookRun, undefined: str
) -> ReviewFlag | None:
    """A flag if an answer that earned nothing might have worked on the student's machine.

    `undefined` is a name that the answer needed, and Python could not find.
    """
    return (
        _stopped(answer_cells, run, undefined)
        or _obstructed(answer_cells, run, undefined)
        or _depends_on_the_session(answer_cells, undefined)
        or _ticked(answer_cells)
    )


def _stopped(answer_cells: AnswerCells, run: NotebookRun, undefined: str) -> ReviewFlag | None:
    todo = (
        f"{READ_THE_CODE} If it is only slow, you may instead grade again with a larger --timeout."
    )
    remedy = "Fix or delete the cells that hang or crash."
    if not run.finished:
        return ReviewFlag("the notebook did not run to its end", todo, remedy)
    cells = [*answer_cells.needed_cells, *answer_cells.touching(undefined)] if run.skipped else []
    for step in [answer_cells.key, *(f"cell {number}" for number in cells)]:
        if step in run.skipped:
            what = "trying the answer" if step == answer_cells.key else step
            return ReviewFlag(f"{what} was stopped. {run.skipped[step].rstrip('.')}", todo, remedy)
    return None


def _obstructed(answer_cells: AnswerCells, run: NotebookRun, undefined: str) -> ReviewFlag | None:
    for obstruction in run.obstructions:
        lost = set(obstruction.lost.split())
        if lost & answer_cells.reads or (undefined and "*" in lost):
            first = [each for each in run.obstructions if each.step == obstruction.step][0]
            return for_a_missing_resource(f"{first.step}: {first.error}")
    return None


def _depends_on_the_session(answer_cells: AnswerCells, undefined: str) -> ReviewFlag | None:
    remedy = "Make the answer depend only on the cells above it."
    if earlier := sorted(filter(HISTORY.fullmatch, answer_cells.needs)):
        cause = f"it uses `{earlier[0]}`, which depends on the order in which cells were run"
        return ReviewFlag(cause, READ_THE_CODE, remedy)
    if any(
        "input" in names_in(answer_cells.code[number]).needs for number in answer_cells.needed_cells
    ):
        return ReviewFlag(
            "it uses `input`, and nobody types while the grader runs", READ_THE_CODE, remedy
        )
    has_magic = any(map(MAKES_NAMES.search, answer_cells.code.values()))
    if undefined and (answer_cells.binds(undefined) or answer_cells.was_ticked or has_magic):
        remedy = f"Make `{undefined}` above this answer, in a cell that runs without an error."
        return ReviewFlag(
            f"{undefined} is undefined when the cells run in order", READ_THE_CODE, remedy
        )
    return None


def _ticked(answer_cells: AnswerCells) -> ReviewFlag | None:
    if not answer_cells.was_ticked:
        return None
    cause = "the saved notebook shows a tick for it, but it does not pass when run from the top"
    return ReviewFlag(
        cause, READ_THE_CODE, "Restart the kernel, run all the cells, and look at its check."
    )
