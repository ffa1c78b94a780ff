"""Mark scheme for the end of 03_gaussian_mean_field: coordinate ascent, from start to finish."""

from collections.abc import Callable, Iterator

import numpy as np

from vi_helpers.checking import Function, Mistake
from vi_helpers.inference import Gaussian, kl, mean_field
from vi_helpers.inference.arrays import Array

Case = tuple[Array, Array, Array, float, int]
Fit = tuple[Array, Array, float, int]
Sweep = Callable[[Array, Gaussian], Array]


def kl_at(means: Array, target: Gaussian) -> float:
    return kl(mean_field.factorised(means, target), target)


def repeat(sweep: Sweep, means: Array, target: Gaussian, tolerance: float, max_sweeps: int) -> Fit:
    kls = [kl_at(means, target)]
    for _ in range(max_sweeps):
        means = sweep(means, target)
        kls.append(kl_at(means, target))
        if kls[-2] - kls[-1] < tolerance:
            break
    return means, 1 / np.diag(target.precision), kls[-1], len(kls) - 1


def coordinate_ascent(
    start: Array, mu: Array, precision: Array, tolerance: float, max_sweeps: int
) -> Fit:
    target = Gaussian(mu, np.linalg.inv(precision))
    return repeat(mean_field.sweep, start, target, tolerance, max_sweeps)


def parallel_sweep(means: Array, target: Gaussian) -> Array:
    return np.array([mean_field.update_mean(i, means, target) for i in range(target.dim)])


def in_parallel(start: Array, mu: Array, precision: Array, tolerance: float, most: int) -> Fit:
    return repeat(parallel_sweep, start, Gaussian(mu, np.linalg.inv(precision)), tolerance, most)


def never_stopping(start: Array, mu: Array, precision: Array, _: float, most: int) -> Fit:
    return coordinate_ascent(start, mu, precision, -np.inf, most)


def stopping_at_once(start: Array, mu: Array, precision: Array, _: float, most: int) -> Fit:
    return coordinate_ascent(start, mu, precision, np.inf, most)


def first_fall_untested(
    start: Array, mu: Array, precision: Array, tolerance: float, most: int
) -> Fit:
    means, variances, gap, n_sweeps = coordinate_ascent(start, mu, precision, tolerance, most)
    if n_sweeps == 1:
        means, variances, gap, _ = never_stopping(start, mu, precision, 0, 2)
    return means, variances, gap, max(n_sweeps, 2)


def counting_from_zero(*case: *Case) -> Fit:
    means, variances, gap, n_sweeps = coordinate_ascent(*case)
    return means, variances, gap, n_sweeps - 1


def with_precisions(*case: *Case) -> Fit:
    means, variances, gap, n_sweeps = coordinate_ascent(*case)
    return means, 1 / variances, gap, n_sweeps


def upside_down(start: Array, mu: Array, precision: Array, tolerance: float, most: int) -> Fit:
    means, variances, gap, n_sweeps = coordinate_ascent(start, mu, precision, tolerance, most)
    return means, variances, gap + np.log(np.linalg.det(precision) * variances.prod()), n_sweeps


def targets(rng: np.random.Generator) -> Iterator[Case]:
    """The notebook's posterior; with too few sweeps allowed; from near its mean; a larger one."""
    start, mu, precision = np.array([-3.0, -1]), np.ones(2), np.array([[2.0, 1], [1, 2]])
    yield start, mu, precision, 0.01, 20
    yield start, mu, precision, 1e-6, 2
    yield np.array([1, 1.05]), mu, precision, 0.01, 20
    precision = np.diag(rng.uniform(0.5, 1.5, 4).round(1)) + 1
    yield rng.uniform(2, 4, 4).round(1), rng.uniform(-2, -1, 4).round(1), precision, 1e-4, 50


FURTHER = [
    Function(
        "coordinate_ascent",
        optional=True,
        answer=coordinate_ascent,
        inputs=targets,
        keeps={"mu": "the target's mean", "precision": "the target's precision"},
        rebuilds=[mean_field.coordinate_ascent, mean_field.update_mean, kl],
        mistakes=[
            Mistake(
                in_parallel,
                "This updates every mean from the old values. Each should see the ones before it.",
            ),
            Mistake(
                never_stopping,
                "This always takes `max_sweeps`. The KL itself never reaches zero: test how far it "
                "fell in the last sweep alone.",
            ),
            Mistake(
                stopping_at_once,
                "This always stops after one sweep. A fall is the old KL minus the new one. Is the "
                "old one computed before the means change?",
            ),
            Mistake(
                first_fall_untested,
                "This can never stop after the first sweep, even from a start that is nearly "
                "right. That sweep's fall is measured from the KL of the start.",
            ),
            Mistake(
                counting_from_zero, "q is right, and the number of sweeps is too small by one."
            ),
            Mistake(with_precisions, "The second item has q's precisions. Return its variances."),
            Mistake(
                upside_down,
                "The ratio of determinants is inverted. det Σp is 1/det Λ.",
            ),
        ],
        hints=[
            "The variances never change, so find them first. Then write a small function that "
            "gives the KL for any means, from the formula in Exercise #gap.",
            "Compute the KL before the first sweep, and after each. `np.linalg.det` gives a "
            "determinant, and that of a diagonal matrix is the product of its diagonal.",
        ],
        remark="The fall in the KL is the rise in the ELBO, which a real fit can compute.",
    ),
]
