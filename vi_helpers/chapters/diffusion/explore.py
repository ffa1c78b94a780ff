"""The widgets of 18_diffusion."""

from vi_helpers.chapters.diffusion.plots import Scores, Steps
from vi_helpers.explore.explorer import Explorer, slider
from vi_helpers.models.diffusion.model import Model

__all__ = ["scores", "steps"]


def scores(model: Model | None = None) -> Explorer:
    """The exact score beside the learnt one, at each level of noise."""
    scene = Scores(model)
    return Explorer(scene, t=slider("step t", 1, scene.model.chain.T, 5, step=1))


def steps() -> Explorer:
    """The ideal model's density and its bound, as the chain is cut into more steps."""
    return Explorer(Steps(), T=slider("number of steps T", 1, 60, 10, step=1))
