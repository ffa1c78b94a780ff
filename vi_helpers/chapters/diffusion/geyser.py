"""The notebook's data, chain and trained models, for the figures that are not handed their own."""

from functools import cache

from vi_helpers import datasets
from vi_helpers.inference.arrays import Array, frozen
from vi_helpers.models import diffusion, mixture
from vi_helpers.models.diffusion.model import Model

CHAIN = diffusion.schedule(40)


@cache
def eruptions() -> Array:
    """Each eruption's length and waiting time, standardised."""
    faithful = datasets.load("old_faithful")
    return frozen((faithful - faithful.mean()) / faithful.std())


@cache
def geyser() -> diffusion.Mixture:
    fit = mixture.cavi(eruptions(), 2)
    return diffusion.Mixture(fit.weights, fit.means, fit.covariances)


@cache
def lengths() -> diffusion.Mixture:
    return geyser().marginal(0)


def or_trained(model: Model | None, data: diffusion.Mixture) -> Model:
    """The model if there is one, or else one that is trained on the data, once."""
    if model is None:
        return _trained(data)
    if model.dim != data.dim:
        raise ValueError(f"This figure needs a model with dim = {data.dim}, and not {model.dim}.")
    return model


@cache
def _trained(data: diffusion.Mixture) -> Model:
    return diffusion.train(data, CHAIN)
