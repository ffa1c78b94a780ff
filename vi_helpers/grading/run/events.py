"""What a student's process is asked to do, and what it reports back, each as JSON.

It writes a line for each event, so that what came before a hang or a crash is not lost.
"""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import get_args

SEED = 2026  # students' checks use 0, so these points and inputs are new to them
MOST_BYTES = 16 * 10**6  # of events, or of any one file


@dataclass(frozen=True)
class Step:
    """A cell of code. It is `ours` if it is the course's own, unedited."""

    name: str
    source: str
    ours: bool


@dataclass(frozen=True)
class Job:
    """One run of a notebook. `skip` has the steps that ended earlier runs, each with the reason."""

    chapter: str  # its folder
    exercises: list[str]
    steps: list[Step]
    skip: dict[str, str]
    timeout: float  # seconds of processor time, for each step
    own: list[str] = field(default_factory=list)  # the folders of the instructor's own chapters
    terms: str = ""  # for a sheet of problems: the call of `assigned`, with the instructor's terms
    student_id: str = ""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Job":
        job = json.loads(text)
        return cls(**job | {"steps": [Step(**step) for step in job["steps"]]})


@dataclass(frozen=True)
class Began:
    """A cell is about to run, or an answer to be observed. If the run ends here, that is why."""

    step: str


@dataclass(frozen=True)
class CellFailed:
    """A cell that should have defined this exercise's answer did not run to its end."""

    exercise: str
    error: str
    undefined: str  # the name that Python could not find, if that was the error


@dataclass(frozen=True)
class Obstructed:
    """A statement failed for want of a package, a file or the network. The cell went on."""

    step: str
    error: str
    lost: str  # the names that it would have bound, with spaces between; `*` if they are unknown


@dataclass(frozen=True)
class AnswerObserved:
    """What was `seen` of an answer, and its `source` if it is a function."""

    exercise: str
    seen: dict
    source: str


class AnswerChecked(AnswerObserved):
    """The notebook passed this answer to `check`."""


class AnswerHeld(AnswerObserved):
    """The exercise's usual name held this answer at some point, and it was not the last checked."""


@dataclass(frozen=True)
class Ended:
    """The run reached its end."""


Event = Began | CellFailed | Obstructed | AnswerChecked | AnswerHeld | Ended
KINDS = {kind.__name__: kind for kind in get_args(Event)}


def error_summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error)[:300]}"


def to_line(event: Event) -> str:
    return json.dumps([type(event).__name__, vars(event)]) + "\n"


def from_line(line: bytes) -> Event | None:
    """The event, or None. A crash may cut a line short, and student code may write anything."""
    try:
        kind, values = json.loads(line)
        event = KINDS[kind](**values)
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    well_typed = all(type(getattr(event, each.name)) is each.type for each in fields(event))
    return event if well_typed else None
