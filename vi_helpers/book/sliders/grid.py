"""The values at which a widget's controls stop in the book. Each combination needs a frame."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise
from math import prod
from typing import Any, Literal

import ipywidgets as widgets

from vi_helpers.checking import CourseError

FRAMES = 300  # a widget gets more only if the stops that it must have need more
MOST_FRAMES = 2000


@dataclass(frozen=True)
class Control:
    """`start` is the place of the default among the `values`, which are shown as `texts`."""

    name: str
    label: str
    kind: Literal["slider", "choice", "checkbox", "fixed"]
    values: list[Any]
    texts: list[str]
    start: int


def asked_for(scene: object) -> dict[str, list[float]]:
    """The values that the prose about this scene needs, by the name of the control."""
    listed = tomllib.loads((files(__package__) / "stops.toml").read_text(encoding="utf-8"))
    module = type(scene).__module__.removeprefix("vi_helpers.chapters.")
    return listed.get(module.partition(".")[0], {}).get(type(scene).__name__, {})


def grid(
    controls: Mapping[str, Any], asked: Mapping[str, Collection[float]], frames: int = FRAMES
) -> list[Control]:
    """A slider keeps its ends, its default and what is `asked`. Any other control keeps all.

    While there are `frames` to spare, the slider with the fewest stops then gets one more.
    """
    values = {name: values_of(control) for name, control in controls.items()}
    stops = {name: _needed(controls[name], values[name], asked.get(name, ())) for name in values}
    if (n_needed := prod(map(len, stops.values()))) > MOST_FRAMES:
        why = f"The widget's controls need {n_needed:,} pictures"
        raise CourseError(f"{why}, and the book draws at most {MOST_FRAMES:,}. Give it fewer.")

    def has_room(name: str) -> bool:
        n_stops, n_frames = len(stops[name]), prod(map(len, stops.values()))
        return n_stops < len(values[name]) and n_frames // n_stops * (n_stops + 1) <= frames

    while growing := list(filter(has_room, stops)):
        name = min(growing, key=lambda name: len(stops[name]))
        stops[name].add(_in_widest_gap(stops[name], values[name]))
    return [
        _control(name, control, [values[name][place] for place in sorted(stops[name])])
        for name, control in controls.items()
    ]


def values_of(control: Any) -> list[Any]:
    """All that the real control can take. One that has no such list, as a text box, is held."""
    if isinstance(control, widgets.IntSlider | widgets.FloatSlider | widgets.FloatLogSlider):
        n_steps = int((control.max - control.min) / control.step + 1e-9)
        steps = [round(control.min + k * control.step, 10) for k in range(n_steps + 1)]
        steps.append(control.max)
        if isinstance(control, widgets.FloatLogSlider):
            steps = [control.base**exponent for exponent in steps]
        by_text = {_text(value): value for value in [*steps, control.value]}
        return sorted(by_text.values())
    if _is_selection(control):
        return [value for _, value in _options(control)]
    return [False, True] if isinstance(control.value, bool) else [control.value]


def _needed(control: Any, values: list[Any], asked: Collection[float]) -> set[int]:
    """Places among the `values`."""
    if _is_selection(control) or len(values) <= 2:
        return set(range(len(values)))
    named = {place for place, value in enumerate(values) if round(value, 10) in asked}
    return {0, values.index(control.value), len(values) - 1} | named


def _in_widest_gap(stops: set[int], values: list[float]) -> int:
    """The place of the roundest value in the middle half of that gap."""
    low, high = max(pairwise(sorted(stops)), key=lambda gap: gap[1] - gap[0])
    margin = max(1, (high - low) // 4)

    def awkwardness(place: int) -> tuple[int, int, bool, int]:
        whole, _, decimals = _text(values[place]).partition(".")
        digits = (whole + decimals).strip("-0")
        return len(decimals), len(digits), not digits.endswith("5"), abs(2 * place - low - high)

    return min(range(low + margin, high - margin + 1), key=awkwardness)


def _control(name: str, control: Any, values: list[Any]) -> Control:
    label = getattr(control, "description", "") or name
    if _is_selection(control):
        texts = [text for text, _ in _options(control)]
        if isinstance(control, widgets.SelectionSlider):
            return Control(name, label, "slider", values, texts, control.index)
        return Control(name, label, "choice", values, texts, control.index)
    if isinstance(control.value, bool):
        return Control(name, label, "checkbox", values, ["off", "on"], int(control.value))
    if len(values) == 1:
        return Control(name, label, "fixed", values, [str(control.value)], 0)
    texts = [_text(value).replace("-", "−") for value in values]
    return Control(name, label, "slider", values, texts, values.index(control.value))


def _is_selection(control: Any) -> bool:
    """Whether it has exactly one of its options chosen."""
    return isinstance(getattr(control, "index", None), int)


def _options(control: Any) -> list[tuple[str, Any]]:
    return [(str(text), value) for text, value in control._options_full]


def _text(value: float) -> str:
    return f"{value + 0.0:.10g}"
