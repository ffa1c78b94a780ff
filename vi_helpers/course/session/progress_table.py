"""The table that `progress` shows. Where it cannot know a mark, it says so."""

from dataclasses import dataclass

from vi_helpers.checking import Checked, CourseError, Exercise
from vi_helpers.checking.verdict import announced, as_html, bold
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.chapter import Chapter
from vi_helpers.course.note import Note
from vi_helpers.course.notebook.cells import has_check, seems_to_define
from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.notebook.recognise import copied_from
from vi_helpers.course.notebook.written_answers import find_written, opening
from vi_helpers.course.problems.reading_back import READ
from vi_helpers.course.session.attempts import Attempt, attempts
from vi_helpers.course.session.directions import how_to_check, run_all
from vi_helpers.course.session.saved import SavedNotebook, saved_notebook

COLUMNS = ("Exercise", "State", "Points")
LEFT = 'style="text-align:left"'
EARLIER = "when last checked"
FROM_THE_FILE = f"“{EARLIER.capitalize()}” is a verdict from before the restart, as it was saved."
UNCHECKED = (
    "An answer that could not be checked is neither right nor wrong yet. Its check says why. "
    "If you hand it in as it is, your instructor will judge it."
)
MAY_RISE = "A marker will look at some of your working, and may give it more than is shown here."


@dataclass(frozen=True)
class Row:
    """`points` is None where they are not known here. `remedy` goes under the table.

    It `is_stale` if running the notebook again would bring it up to date.
    """

    state: str
    points: float | None = None
    remedy: str = ""
    is_stale: bool = False


NOT_CHECKED = Row("… Not checked since the restart", is_stale=True)
CHANGED = Row("… Not checked since you last set it", is_stale=True)


def progress_table(chapter: Chapter, course: Catalogue) -> Note:
    saved, about_the_file = _saved_copy(chapter, course)
    rows = {
        key: _checked_row(key, saved, chapter, course)
        if isinstance(exercise, Checked)
        else _written_row(key, saved, chapter, course)
        for key, exercise in chapter.exercises.items()
    }
    notes = list(dict.fromkeys(filter(None, map(_remedy, rows.values()))))
    if any(row.state.endswith(EARLIER) for row in rows.values()):
        notes.insert(0, FROM_THE_FILE)
    has_written = not all(isinstance(exercise, Checked) for exercise in chapter.exercises.values())
    if has_written or (saved and saved.place.may_be_a_copy):
        notes.append(about_the_file)
    notes.append(f"To see what the grader will find and score, {how_to_check()}.")
    cells = [(key, row.state, _points(row, chapter.exercises[key])) for key, row in rows.items()]
    return _shown(_total(rows, chapter), cells, notes)


def _remedy(row: Row) -> str:
    if not row.is_stale:
        return row.remedy
    then = "If that stops at an error, fix the cell and do it again."
    return f"To bring this table up to date, {run_all()}. {then}"


def _saved_copy(chapter: Chapter, course: Catalogue) -> tuple[SavedNotebook | None, str]:
    """The saved file, if it is this chapter's notebook, and what to tell the student about it."""
    try:
        saved = saved_notebook()
    except CourseError as problem:
        return None, f"Written answers were not read: {problem}."
    path = saved.place.path
    if copied_from(saved.cells, course) != chapter.notebook:
        return None, f"Written answers were not read: {path.name} is not {chapter.notebook}."
    if saved.place.may_be_a_copy:
        return saved, (
            f"The saved file here is {path}, on the server. If the notebook that you are editing "
            "is on your own computer, that is another copy: upload yours in its place."
        )
    return saved, (
        f"Written answers are as last saved in {path.name}. If you have typed since, save and run "
        "this cell again. If that is not this notebook's name, restart the kernel."
    )


def _checked_row(key: str, saved: SavedNotebook | None, chapter: Chapter, course: Catalogue) -> Row:
    exercise, attempt = chapter.exercises[key], attempts.get(key, Attempt())
    if attempt.failed:
        return Row("! Its cell raised an error", is_stale=True)
    if attempt.changed or (attempt.source and attempt.verdict is None):
        return CHANGED
    if attempt.verdict is None:
        if saved is None:
            return NOT_CHECKED
        return _row_from_the_file(key, exercise, saved, course.editions[chapter.notebook])
    if attempt.verdict.title == READ:
        return Row(f"◆ Read as {opening(attempt.verdict.text, 40)}")
    if attempt.verdict.status == "unchecked":
        return Row(attempt.verdict.heading, remedy="" if exercise.optional else UNCHECKED)
    may_rise = attempt.verdict.for_marker and not exercise.optional
    return Row(attempt.verdict.heading, attempt.verdict.points, MAY_RISE if may_rise else "")


def _row_from_the_file(key: str, exercise: Exercise, saved: SavedNotebook, ours: Editions) -> Row:
    """For a check that has not run since the kernel started."""
    code = {place: cell.source for place, cell in enumerate(saved.cells) if cell.is_code}
    checks = [place for place in code if has_check(key, code[place])]
    if not checks:
        return _row_without_a_check(key, exercise)
    above = [place for place in code if place <= checks[-1]]
    answers = [place for place in above if seems_to_define(exercise.name, code[place])]
    check = saved.runs[checks[-1]]
    if answers and code[answers[-1]] in ours.sources:
        return Row("○ Not attempted", 0)
    if not answers or not check.verdict:
        return NOT_CHECKED
    if saved.runs[answers[-1]].count > check.count:
        return CHANGED
    points = {"✓": exercise.points, "◐": check.points, "✗": 0, "!": 0}.get(check.verdict[0])
    return Row(f"{check.verdict}, {EARLIER}", points, is_stale=True)


def _row_without_a_check(key: str, exercise: Exercise) -> Row:
    if exercise.optional:  # it was added to the course after this copy was made
        return Row("○ Not in the saved file")
    remedy = f'Add a cell with `check("{key}", {exercise.name})` below that answer.'
    return Row("! No check of it in the saved file", remedy=remedy)


def _written_row(key: str, saved: SavedNotebook | None, chapter: Chapter, course: Catalogue) -> Row:
    if saved is None:
        return Row("✎ Written answer, not read here")
    found = find_written(key, saved.cells, course.editions[chapter.notebook])
    if found.place == "in its cell":
        return Row(f"✎ Saved: “{opening(found.text, 40)}”")
    if found.place == "empty":
        return Row("○ Empty in the saved file", 0)
    if found.place in ("above", "below"):
        return Row(f"! May be in the cell {found.place} its own", remedy=found.remedy)
    if found.place == "elsewhere":
        return Row("! May be in a later cell", remedy=found.remedy)
    if chapter.exercises[key].optional:
        return Row("○ Not in the saved file")
    return Row("! Not found in the saved file", remedy=found.remedy)


def _points(row: Row, exercise: Exercise) -> str:
    if exercise.optional:
        return "optional"
    earned = "–" if row.points is None else f"{row.points:g}"
    return f"{earned} / {exercise.points:g}"


def _total(rows: dict[str, Row], chapter: Chapter) -> str:
    worth = {key: e.points for key, e in chapter.required.items() if isinstance(e, Checked)}
    earned = sum(rows[key].points or 0 for key in worth)
    unknown = sum(points for key, points in worth.items() if rows[key].points is None)
    if unknown and unknown == sum(worth.values()):
        return f"None of the {unknown:g} checked points is known yet"
    total = f"{earned:g} of {sum(worth.values()):g} checked points"
    return f"{total} so far, with {unknown:g} not known" if unknown else total


def _shown(total: str, rows: list[tuple[str, str, str]], notes: list[str]) -> Note:
    lines = [f"{key:<39} {state:<40} {points}" for key, state, points in rows]
    head = "".join(f'<th scope="col" {LEFT}>{column}</th>' for column in COLUMNS)
    body = "".join(
        f'<tr><th scope="row" {LEFT}>{as_html(key)}</th>'
        f"<td {LEFT}>{as_html(state)}</td><td {LEFT}>{as_html(points)}</td></tr>"
        for key, state, points in rows
    )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    below = "".join(f'<p style="max-width:48em">{as_html(note)}</p>' for note in notes)
    return Note("\n".join([total, *lines, *notes]), f"{announced(bold(total))}{table}{below}")
