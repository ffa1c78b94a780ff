"""`python -m benchmarks._fits` prints the seconds of each fit, with the package that it finds."""

import json
import time
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import _logistic
from vi_helpers import datasets, inference
from vi_helpers.datasets import passages
from vi_helpers.models import mixture, normal, poisson_lognormal, radon, topics

SECONDS_FOR_EACH = 1.0


def fits() -> dict[str, Callable[[], object]]:
    rng = np.random.default_rng(0)
    rand, speeds = datasets.load("randhie"), datasets.load("michelson")["speed"].to_numpy()
    visits, covariates = rand["mdvis"], rand.drop(columns="mdvis")
    design = rng.normal(size=(10**6, 10))
    counts = rng.poisson(np.exp(rng.normal(design @ np.full(10, 0.1), 0.8)))
    labels = rng.integers(3, size=10**5)
    points = rng.normal(3.0 * labels[:, None], size=(10**5, 2))
    homes = radon.model(datasets.load("radon"))

    def measurements(mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        squares = np.sum((speeds - mu[:, None]) ** 2, axis=1)
        return -squares / (2 * sigma**2) - len(speeds) * np.log(sigma)

    def fit(model: Any, **options: str) -> Callable[[], object]:
        given = {"parameters": model.parameters, "gradient": model.gradient}
        return partial(inference.fit, model.log_joint, **given, **options)

    two = {"mu": inference.real(), "sigma": inference.positive()}
    corpus = passages.state_of_the_union().counts
    return {
        "fit, 2 unknowns, no gradient": partial(inference.fit, measurements, parameters=two),
        "fit, radon": fit(homes),
        "fit, 200 unknowns": fit(_logistic.simulate(200)),
        "fit, diagonal, 1,000 unknowns": fit(_logistic.simulate(1000), family="diagonal"),
        "hmc, radon": partial(inference.hmc, fit(homes)(), n_draws=300),
        "normal.cavi": partial(normal.cavi, speeds),
        "counts, fit": partial(poisson_lognormal.fit, visits),
        "counts, fit with covariates": partial(
            poisson_lognormal.fit, visits, covariates=covariates
        ),
        "counts, fit on 10⁶ rows": partial(poisson_lognormal.fit, counts, covariates=design),
        "counts, exact": partial(poisson_lognormal.exact, visits),
        "counts, svi": partial(poisson_lognormal.svi, visits, n_steps=1000),
        "counts, mcmc": partial(poisson_lognormal.mcmc, visits[:300], n_draws=2000),
        "mixture, from a start": partial(mixture.cavi, points, 3, start=np.eye(3)[labels]),
        "mixture, Old Faithful": partial(mixture.cavi, datasets.load("old_faithful"), 6),
        "topics, one pass": partial(topics.svi, corpus, 20, passes=1),
    }


def fastest(work: Callable[[], object]) -> float:
    """The first call, which may import, is not counted."""
    work()
    end = time.perf_counter() + SECONDS_FOR_EACH
    seconds = [timeit.timeit(work, number=1)]
    while time.perf_counter() < end:
        seconds.append(timeit.timeit(work, number=1))
    return min(seconds)


if __name__ == "__main__":
    warnings.simplefilter("ignore", inference.FitWarning)
    print(json.dumps({name: fastest(work) for name, work in fits().items()}))
