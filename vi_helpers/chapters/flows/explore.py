"""The widgets of 17_flows."""

from functools import cache

from vi_helpers.chapters.flows.plots import Layers, OneLayer
from vi_helpers.explore.explorer import Explorer, slider
from vi_helpers.inference import flows
from vi_helpers.models.shapes import BANANA, Shape

__all__ = ["layers", "one_layer"]

TURNED_BANANA = BANANA.turned(45)


def one_layer() -> Explorer:
    """One coupling layer, with its shift and its scale set by hand."""
    return Explorer(
        OneLayer(),
        bend=slider("bend", -0.5, 1.5, 0.0, step=0.1),
        flare=slider("flare", -0.5, 1.2, 0.0, step=0.1),
        width=slider("width", 0.2, 1.5, 1.0, step=0.1),
    )


def layers(target: Shape = TURNED_BANANA, flow: flows.Flow | None = None) -> Explorer:
    """The noise on its way through a flow. Given no flow, it trains one of four layers."""
    flow = _trained(target) if flow is None else flow
    applied = slider("layers applied", 0, len(flow), 0.0, step=0.25)
    return Explorer(Layers(target, flow), applied=applied)


@cache
def _trained(target: Shape) -> flows.Flow:
    return flows.fit(target.gradient, 4)
