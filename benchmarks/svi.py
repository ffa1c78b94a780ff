"""Minibatch SVI against full-batch updates, on simulated counts with 10 covariates.

The counts have an intercept of 0.4 and σ = 1.16, as RAND's do, and independent standard normal
covariates. The optimum is where full-batch updates settle, or at 10⁷ rows where `fit` does, and
the error is the largest distance from it over the intercept, the coefficients and σ.

SVI's time is that of a whole call, with its checks of the input and of convergence, for the fewest
steps on a ladder at which at least 27 of 30 seeds come within 0.01. The full-batch time is that of
the fewest sweeps that do, with no charge for the pass that evaluates the last ELBO. Both use the
same start and the same local step.
"""

import warnings

import numpy as np

from benchmarks._measure import peak_megabytes, report, timed
from vi_helpers.inference import FitWarning
from vi_helpers.inference.arrays import Array
from vi_helpers.models import poisson_lognormal

WITHIN = 0.01
LADDER = [100, 140, 200, 240, 280, 340, 400, 480, 560, 800, 1600]


def simulate(n: int) -> tuple[np.ndarray, Array]:
    rng = np.random.default_rng(0)
    covariates = rng.standard_normal((n, 10))
    z = 0.4 + covariates @ np.linspace(-0.3, 0.3, 10) + 1.16 * rng.standard_normal(n)
    return rng.poisson(np.exp(z)), covariates


def minibatch_seconds(counts: np.ndarray, covariates: Array, optimum: Array) -> float:
    def run(n_steps: int, seed: int) -> tuple[float, float]:
        seconds, fit = timed(
            lambda: poisson_lognormal.svi(counts, covariates=covariates, n_steps=n_steps, rng=seed)
        )
        return seconds, np.abs(fit.summary()["mean"].to_numpy() - optimum).max()

    for n_steps in LADDER:
        seconds, errors = np.transpose([run(n_steps, seed) for seed in range(30)])
        if np.sum(errors <= WITHIN) >= 27:
            print(
                f"SVI, {len(counts):,} rows: {n_steps} steps, {np.median(seconds):.3f} s, "
                f"median error {np.median(errors):.4f}"
            )
            return float(np.median(seconds))
    return np.inf


def main() -> None:
    warnings.simplefilter("ignore", FitWarning)  # these runs stop short on purpose
    counts, covariates = simulate(10**6)
    full = poisson_lognormal.svi(counts, covariates=covariates, batch_size=None, tolerance=1e-5)
    errors = np.abs(full.path - full.path[-1]).max(axis=1)
    sweeps = int(np.argmax(errors <= WITHIN))
    seconds, _ = timed(
        lambda: poisson_lognormal.svi(
            counts, covariates=covariates, batch_size=None, n_steps=sweeps
        ),
        repeats=3,
    )
    seconds *= sweeps / (sweeps + 1)
    print(
        f"Full batch, 1,000,000 rows: {sweeps} sweeps, {seconds:.3f} s, error {errors[sweeps]:.4f}"
    )
    small = minibatch_seconds(counts, covariates, full.path[-1])

    counts, covariates = simulate(10**7)
    optimum = poisson_lognormal.fit(counts, covariates=covariates).summary()["mean"].to_numpy()
    large = minibatch_seconds(counts, covariates, optimum)
    memory = peak_megabytes(
        lambda: poisson_lognormal.svi(counts, covariates=covariates, n_steps=4000)
    )

    report("SVI's speed-up over full-batch updates at 10⁶ rows", seconds / small, at_least=10)
    report("SVI's time at 10⁷ rows over its time at 10⁶", large / small, at_most=2)
    report("SVI's memory beyond the data at 10⁷ rows, MB", memory, at_most=50)


if __name__ == "__main__":
    main()
