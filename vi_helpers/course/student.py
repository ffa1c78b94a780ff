"""What a student calls: `check`, `hint` and `progress`."""

import os
from dataclasses import dataclass, replace

from vi_helpers.checking import Checked, CourseError, Exercise, Verdict
from vi_helpers.checking.verdict import as_html, panel
from vi_helpers.course.catalogue import installed

_latest: dict[str, Verdict] = {}


@dataclass(frozen=True, repr=False)
class Note:
    """Something to show in a notebook, as HTML or as plain text."""

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


def check(exercise_id: str, answer: object = ...) -> Verdict:
    """Judge an answer, and say why if it is wrong.

    No answer makes this raise, except under nbgrader, which counts a cell that raises as failed.
    """
    exercise = installed().exercise(exercise_id)
    if not isinstance(exercise, Checked):
        where = f"the Markdown cell that starts with Answer ({exercise_id})"
        return Verdict("blank", f"Your instructor marks this. Write in {where}.", title="✎ Written")
    verdict = exercise.judge(exercise.observe(answer))
    if verdict.status != "correct":
        verdict = replace(verdict, footer=f'For a hint, run `hint("{exercise_id}")` in a new cell.')
        if os.environ.get("NBGRADER_EXECUTION") and exercise.points and not exercise.optional:
            raise CourseError(repr(verdict))
    _latest[exercise_id] = verdict
    return verdict


def hint(exercise_id: str, number: int = 1) -> Note:
    """An exercise's first hint, or a later one. The last says where the worked solution is."""
    hints = installed().exercise(exercise_id).hints
    if not isinstance(number, int) or number < 1:
        raise CourseError(f'Hints count from 1: the second is hint("{exercise_id}", 2).')
    number = min(number, len(hints))
    if number < len(hints):
        then = f'For the next, run `hint("{exercise_id}", {number + 1})`.'
    else:
        notebook = installed().chapter(exercise_id.partition(".")[0]).notebook
        then = (
            f"The worked solution is in `solutions/{notebook}.ipynb`, in the course's repository."
        )
    heading, lines = f"Hint {number} of {len(hints)}", [hints[number - 1], then]
    colour = "var(--jp-info-color1, #0097a7)"
    return Note("\n".join([heading, *lines]), panel(heading, list(map(as_html, lines)), colour))


def progress(notebook: str) -> Note:
    """A notebook's exercises, with their latest verdicts since the kernel started, and points."""
    prefixes = list(installed().folders)
    if notebook not in prefixes:
        raise CourseError(f"progress() takes one of {', '.join(prefixes)}; not {notebook!r}.")
    chapter = installed().chapter(notebook)
    rows = [(key, _state(key, e), _points(key, e)) for key, e in chapter.exercises.items()]
    checked = {key: e.points for key, e in chapter.required.items() if isinstance(e, Checked)}
    earned = sum(points for key, points in checked.items() if _is_correct(key))
    total = f"{earned} of {sum(checked.values())} checked points"
    text = "\n".join(f"{key:<40}{state:<32}{points}" for key, state, points in rows)
    cells = ("".join(f'<td style="text-align:left">{cell}</td>' for cell in row) for row in rows)
    table = f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
    return Note(f"{total}\n{text}", f"<b>{total}</b>{table}")


def _is_correct(exercise_id: str) -> bool:
    return exercise_id in _latest and _latest[exercise_id].status == "correct"


def _state(exercise_id: str, exercise: Exercise) -> str:
    if isinstance(exercise, Checked):
        return _latest.get(exercise_id, Verdict("blank", "")).heading
    return "✎ Written" if exercise.optional else "✎ Marked by your instructor"


def _points(exercise_id: str, exercise: Exercise) -> str:
    if exercise.optional:
        return "optional"
    if not isinstance(exercise, Checked):
        return f"– / {exercise.points}"
    return f"{exercise.points if _is_correct(exercise_id) else 0} / {exercise.points}"
