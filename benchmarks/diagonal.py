"""How the cost of a diagonal fit with a gradient grows, from 10³ unknowns to 10⁴.

The model is that of _logistic.py, so the rows grow tenfold too. Each figure is the median over
three seeds. Memory is the most that NumPy held beyond the data, and is measured in separate runs.

The error is the worst distance of a mean from that of `hmc`, in posterior sds, among the seven
parameters that all groups share.
"""

import warnings
from functools import partial

import numpy as np

from benchmarks import _logistic
from benchmarks._measure import peak_megabytes, report, timed
from vi_helpers import inference

SEEDS = range(3)
SHARED = 7


def measure(n_unknowns: int) -> tuple[float, float]:
    model = _logistic.simulate(n_unknowns)
    fit = partial(
        inference.fit,
        model.log_joint,
        parameters=model.parameters,
        gradient=model.gradient,
        family="diagonal",
    )
    fit()
    times, fits = zip(*(timed(partial(fit, rng=seed)) for seed in SEEDS), strict=True)
    seconds = float(np.median(times))
    megabytes = float(np.median([peak_megabytes(partial(fit, rng=seed)) for seed in SEEDS]))
    with warnings.catch_warnings(action="ignore"):  # of the worst R-hat among the groups
        chains = inference.hmc(fits[0], n_draws=600, warmup=100, acceptance=0.8)
    draws = chains.draws[:, :SHARED]
    print(f"The yardstick's largest R-hat among those seven is {chains.r_hat[:SHARED].max():.3f}")
    means = [[each.marginal(name).mean() for name in each.names[:SHARED]] for each in fits]
    error = np.median(np.max(np.abs(means - draws.mean(axis=0)) / draws.std(axis=0), axis=1))
    print(f"{n_unknowns:,} unknowns: {seconds:.2f} s, {megabytes:.1f} MB, {error:.2f} sd off")
    return seconds, megabytes


def main() -> None:
    seconds, megabytes = np.divide(measure(10**4), measure(10**3))
    report("time at 10⁴ unknowns over time at 10³", seconds, at_most=15)
    report("memory at 10⁴ unknowns over memory at 10³", megabytes, at_most=15)


if __name__ == "__main__":
    main()
