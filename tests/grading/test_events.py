import pytest

from vi_helpers.grading.run import events
from vi_helpers.grading.run.events import from_line, to_line

EVENTS = [
    events.Began("cell 3"),
    events.CellFailed("a.b", "NameError: name 'σ' is not defined", "σ"),
    events.Obstructed("cell 3", "OSError: no", "a b"),
    events.AnswerChecked("a.b", {"text": "x"}, ""),
    events.AnswerHeld("a.b", {"text": "x"}, ""),
    events.Ended(),
]


@pytest.mark.parametrize("event", EVENTS)
def test_an_event_is_read_whole_or_not_at_all(event):
    line = to_line(event).encode().strip()
    assert [each for each in EVENTS if each == from_line(line)] == [event]
    assert not any(from_line(line[:length]) for length in range(len(line)))


@pytest.mark.parametrize(
    "line",
    [b"3", b"\xff", b'["Other", {}]', b'["Began", {}]', b'["Began", {"step": 1}]', b"[" * 10**5],
)
def test_any_other_line_is_no_event(line):
    assert from_line(line) is None
