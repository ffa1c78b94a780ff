"""`regression.cavi` against scikit-learn's `BayesianRidge` and `ARDRegression`.

The data have 100,000 rows and 100 correlated columns, of which 20 matter. Both sides get the same
priors, under which they solve the same equations. The peer gets its best chance: the data are
standardised for it, it fits no intercept and need not copy them, it keeps its own looser rule for
stopping, and it is timed on data stored by rows and by columns, of which the faster counts. Our
time includes checking and standardising. Most of it is the one product XᵀX.

`ARDRegression` is run twice. With no threshold it finds our fixed point. By default it drops a
column once its precision passes 10,000, which is quicker, and gives other weights.

Accuracy is the largest difference between the weights, in the posterior sds of the shared fit, and
the error of the predictions for new rows. Times are medians of 5, on one thread or on all,
whichever is faster for that side.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import ARDRegression, BayesianRidge
from threadpoolctl import threadpool_limits

from benchmarks._measure import peak_megabytes, report, timed
from vi_helpers.inference.arrays import Array
from vi_helpers.models import regression

N, D, NEW_ROWS = 100_000, 100, 20_000


def simulate(n: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    weights = np.append(rng.choice([-1, 1], 20) * rng.uniform(0.5, 2, 20), np.zeros(D - 20))
    X = rng.standard_normal((n, D))
    X += rng.standard_normal((n, 1))
    return X, X @ weights + rng.normal(0, 3, n)


def fastest(fitting: Callable[[], Any]) -> tuple[float, Any]:
    runs = []
    for threads in (1, None):
        with threadpool_limits(threads):
            runs.append(timed(fitting, 5))
    return min(runs, key=lambda run: run[0])


def compare(name: str, peer: Any) -> None:
    X, y = simulate(N + NEW_ROWS)
    X, y = ((each - each[:N].mean(axis=0)) / each[:N].std(axis=0) for each in (X, y))
    new_X, new_y, X, y = X[N:], y[N:], X[:N], y[:N]
    fitting = partial(regression.cavi, X, y, intercept=False, a0=1e-6, b0=1e-6, c0=1e-6, d0=1e-6)
    ours, fit = fastest(partial(fitting, ard=isinstance(peer, ARDRegression)))
    peer.set_params(fit_intercept=False, copy_X=False)
    theirs = min(fastest(partial(peer.fit, each, y))[0] for each in (X, np.asfortranarray(X)))
    difference = np.max(abs(fit.m - peer.coef_) / np.sqrt(fitting().S.diagonal()))
    errors = [np.std(new_y - each) for each in (fit.predict(new_X)["mean"], peer.predict(new_X))]
    print(
        f"{name}: ours {ours:.2f} s for {len(fit.elbo)} sweeps, scikit-learn {theirs:.2f} s for "
        f"{peer.n_iter_}; the weights differ by at most {difference:.1e} sd"
    )
    report(f"regression, times faster than {name}", theirs / ours, at_least=2)
    report("regression, error on new rows over the peer's", errors[0] / errors[1], at_most=1.001)


def growth() -> None:
    """With the defaults. The memory is what the fit needs beyond the data."""
    X, y = simulate(4 * N)
    costs = []
    for n in (N // 2, N, 2 * N, 4 * N):
        fitting = partial(regression.cavi, X[:n], y[:n])
        seconds, megabytes = timed(fitting, 5)[0], peak_megabytes(fitting)
        costs.append(np.array([seconds, megabytes]) / n)
        print(f"{n:,} rows ({X[:n].nbytes / 1e6:.0f} MB): {seconds:.2f} s, {megabytes:.0f} MB")
    time, memory = costs[-1] / costs[0]
    report("regression, time per row with 8 times the rows, as a ratio", time, at_most=1.25)
    report("regression, memory per row with 8 times the rows, as a ratio", memory, at_most=1.25)


def main() -> None:
    compare("BayesianRidge", BayesianRidge())
    compare("ARDRegression with no threshold", ARDRegression(threshold_lambda=1e99))
    compare("ARDRegression that drops columns", ARDRegression())
    growth()


if __name__ == "__main__":
    main()
