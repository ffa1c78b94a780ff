"""The radon model in its non-centred form, and the fits that a figure needs if given none."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from vi_helpers import datasets
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.black_box import fit
from vi_helpers.inference.posterior import Posterior
from vi_helpers.models import radon
from vi_helpers.models.radon.model import Model


@dataclass(frozen=True)
class NonCentred:
    """The same model, in which the unknown called `a` is now (aⱼ − μ)/τ."""

    centred: Model

    def log_joint(self, mu: Array, b: Array, tau: Array, sigma: Array, a: Array) -> Array:
        levels = mu[:, None] + tau[:, None] * a
        return self.centred.log_joint(mu, b, tau, sigma, levels) + a.shape[1] * np.log(tau)

    def gradient(self, mu: Array, b: Array, tau: Array, sigma: Array, a: Array) -> dict[str, Array]:
        slopes = self.centred.gradient(mu, b, tau, sigma, mu[:, None] + tau[:, None] * a)
        return slopes | {
            "mu": slopes["mu"] + slopes["a"].sum(axis=1),
            "tau": slopes["tau"] + np.sum(slopes["a"] * a, axis=1) + a.shape[1] / tau,
            "a": slopes["a"] * tau[:, None],
        }


@cache
def posteriors() -> tuple[Posterior, Posterior, Posterior]:
    """The exact posterior, and the best Gaussian in the centred and the non-centred form."""
    homes = datasets.load("radon")
    model = radon.model(homes)
    centred, non_centred = (
        fit(form.log_joint, parameters=model.parameters, gradient=form.gradient)
        for form in (model, NonCentred(model))
    )
    return radon.exact(homes), centred, non_centred
