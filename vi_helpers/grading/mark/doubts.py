"""Whether an answer that earned nothing might have earned its point on the student's machine."""

import re

from vi_helpers.course.notebook.names import names_in
from vi_helpers.grading.mark.marks import Doubt
from vi_helpers.grading.mark.sources import Sources
from vi_helpers.grading.run.notebook import Run

BY_EYE = "Read the code, and give the points if it would give the right answer."
NOT_RUN = Doubt(
    "it is made by code, and no code was run because there is no sandbox",
    f"{BY_EYE} Or grade again on a machine that has the sandbox.",
)
HISTORY = re.compile(r"_+|_\d+|Out|In")  # IPython's names for earlier results
MAKES_NAMES = re.compile(r"^\s*(%(run|load|store|pylab)\b|from .* import \*)", re.M)


def lost_to_the_grader(sources: Sources, run: Run, undefined: str) -> Doubt | None:
    """`undefined` is a name that the answer needed, and Python could not find."""
    return (
        _stopped(sources, run, undefined)
        or _obstructed(sources, run, undefined)
        or _leans_on_its_session(sources, undefined)
        or _ticked(sources)
    )


def _stopped(sources: Sources, run: Run, undefined: str) -> Doubt | None:
    todo = f"{BY_EYE} If it is only slow, you may instead grade again with a larger --timeout."
    remedy = "Mend or delete the cells that hang or crash."
    if not run.finished:
        return Doubt("the notebook did not run to its end", todo, remedy)
    cells = [*sources.behind, *sources.touching(undefined)] if run.skipped else []
    for step in [sources.key, *(f"cell {number}" for number in cells)]:
        if step in run.skipped:
            what = "trying the answer" if step == sources.key else step
            return Doubt(f"{what} was stopped. {run.skipped[step].rstrip('.')}", todo, remedy)
    return None


def needs_more(error: str) -> Doubt:
    cause = f"it needs a package or a file that the grader lacks ({error})"
    todo = f"{BY_EYE} If it needs a package, you may instead install that and grade again."
    return Doubt(cause, todo, "Use no file, and only the packages that the course installs.")


def _obstructed(sources: Sources, run: Run, undefined: str) -> Doubt | None:
    for obstruction in run.obstructions:
        lost = set(obstruction.lost.split())
        if lost & sources.reads or (undefined and "*" in lost):
            first = [each for each in run.obstructions if each.step == obstruction.step][0]
            return needs_more(f"{first.step}: {first.error}")
    return None


def _leans_on_its_session(sources: Sources, undefined: str) -> Doubt | None:
    remedy = "Make the answer depend only on the cells above it."
    if earlier := sorted(filter(HISTORY.fullmatch, sources.needs)):
        cause = f"it uses `{earlier[0]}`, which depends on the order in which cells were run"
        return Doubt(cause, BY_EYE, remedy)
    if any("input" in names_in(sources.code[number]).needs for number in sources.behind):
        return Doubt("it uses `input`, and nobody types while the grader runs", BY_EYE, remedy)
    has_magic = any(map(MAKES_NAMES.search, sources.code.values()))
    if undefined and (sources.binds(undefined) or sources.was_ticked or has_magic):
        remedy = f"Make `{undefined}` above this answer, in a cell that runs without an error."
        return Doubt(f"{undefined} is undefined when the cells run in order", BY_EYE, remedy)
    return None


def _ticked(sources: Sources) -> Doubt | None:
    if not sources.was_ticked:
        return None
    cause = "the saved notebook shows a tick for it, but it does not pass when run from the top"
    return Doubt(cause, BY_EYE, "Restart the kernel, run all the cells, and look at its check.")
