"""The notebook's data and trained models, for a figure or widget that is handed none."""

from functools import cache

from vi_helpers import datasets
from vi_helpers.inference.arrays import Array, frozen
from vi_helpers.models import vae, vae_grid

N_TRAINING = 1500
BETAS = (1, 2, 3, 4, 5)


@cache
def images() -> Array:
    """A pixel is on if at least half of its block was inked."""
    return frozen(datasets.load("digits").drop(columns="digit") >= 8)


def training() -> Array:
    return images()[:N_TRAINING]


def held_out() -> Array:
    return images()[N_TRAINING:]


@cache
def trained(beta: float, seed: int) -> vae.Autoencoder:
    return vae.fit(training(), beta=beta, rng=seed)


def by_beta(seed: int = 0) -> dict[float, vae.Autoencoder]:
    return {beta: trained(beta, seed) for beta in BETAS}


@cache
def compared(seed: int) -> vae_grid.Comparison:
    return vae_grid.compare(trained(1, seed), held_out())
