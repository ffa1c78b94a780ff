"""`poisson_lognormal.fit` on 10⁷ simulated rows of 10 covariates, beside NumPyro's minibatch SVI.

Both must bring every mean near to the posterior's peak: within 0.25 posterior sds for the like-for-
like figure, and within 1 for a rough one. The peak is found apart from our code, by Newton's method
on JAX's derivatives in double precision.

The peer has every advantage. It fits the same marginal likelihood with as few quadrature nodes as
will do, in single precision, and its whole run is one compiled function. Its rows are shuffled and
standardised beforehand, so that a batch is a plain slice; it is timed with that and without. And it
is tuned with the answer in hand: the time is that of the fewest epochs, up to 12, at which any of
ten schedules succeeds. Our time is for the whole call, from the user's arrays, and includes the
covariance. Both may use every core. Memory is the most that NumPy held beyond the data.

The process may allocate 10 GB at most, so that a fault stops it and not the machine.
"""

import itertools
import resource
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro.infer import SVI, Trace_ELBO, autoguide, init_to_value

from benchmarks._measure import peak_megabytes, report, timed
from benchmarks._numpyro_counts import log_pmf, marginal_model
from vi_helpers.models import poisson_lognormal

ROWS, BATCH = 10**7, 2000
WEIGHTS = np.array([0.4, *np.linspace(-0.3, 0.3, 10)])
FIRST_STEPS, LAST_STEPS = (0.03, 0.01), (3e-6, 1e-6, 3e-7, 1e-7, 3e-8)
EPOCHS = (1, 2, 3, 4, 5, 6, 8, 12)
MOST_BYTES = 10 * 10**9


class Goal(NamedTuple):
    distance: float  # of the worst mean from the peak, in posterior sds
    n_nodes: int


# The peer's quadrature moves its own peak by 0.45 sd with 8 nodes, 0.32 with 9 and 0.11 with 10.
CLOSE, ROUGH = Goal(0.25, n_nodes=10), Goal(1, n_nodes=8)


def simulate(n: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    d = rng.standard_normal((n, len(WEIGHTS) - 1))
    return rng.poisson(np.exp(rng.normal(WEIGHTS[0] + d @ WEIGHTS[1:], 1))), d


def peak(x: np.ndarray, d: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The peak in (w, σ), and the sds. With so many rows the prior moves it by under 0.01 sd."""

    def log_likelihood(theta: jax.Array, x: jax.Array, d: jax.Array) -> jax.Array:
        return log_pmf(x * 1.0, theta[0] + d @ theta[1:-1], theta[-1] ** -2, n_nodes=32).sum()

    with jax.enable_x64():
        theta, gradient = np.append(WEIGHTS, 1.0), jax.jit(jax.grad(log_likelihood))
        hessian = jax.jit(jax.hessian(log_likelihood))(theta, x[:100_000], d[:100_000])
        cov = np.linalg.inv(-np.asarray(hessian) * len(x) / 100_000)
        for _ in range(2):
            parts = zip(x.reshape(-1, 10_000), d.reshape(-1, 10_000, d.shape[1]), strict=True)
            theta = theta + cov @ sum(np.asarray(gradient(theta, *part)) for part in parts)
    return theta, np.sqrt(np.diag(cov))


@partial(jax.jit, static_argnames="n_nodes")
def minibatch_svi(
    x: jax.Array, design: jax.Array, epochs: int, first: float, last: float, n_nodes: int
) -> jax.Array:
    """The means of (w, σ), by Adam with steps that fall geometrically from `first` to `last`."""
    start = init_to_value(values={"w": jnp.zeros(design.shape[-1]), "variance": 1.5})
    guide = autoguide.AutoNormal(marginal_model, init_loc_fn=start, init_scale=1e-3)
    adam = numpyro.optim.Adam(lambda t: first * (last / first) ** (t / (epochs * len(x))), b2=0.99)
    svi = SVI(marginal_model, guide, adam, Trace_ELBO(), weight=len(x), n_nodes=n_nodes)

    def epoch(_: int, state: object) -> object:
        return jax.lax.scan(lambda state, batch: svi.update(state, *batch), state, (x, design))[0]

    state = svi.init(jax.random.key(0), x[0], design[0])
    q = svi.get_params(jax.lax.fori_loop(0, epochs, epoch, state))
    return jnp.append(q["w_auto_loc"], jnp.exp(q["variance_auto_loc"] / 2))


def wall_and_cpu(work: Callable[[], object]) -> tuple[float, float]:
    """The fastest of nine calls, which a busy host disturbs least, and their mean CPU time."""
    start = time.process_time()
    return min(timed(work)[0] for _ in range(9)), (time.process_time() - start) / 9


@jax.jit
def in_batches(x: jax.Array, d: jax.Array, order: jax.Array) -> tuple[jax.Array, ...]:
    """The rows shuffled, standardised and cut into batches, and the columns' means and sds."""
    centre, scale = d[order[:50_000]].mean(axis=0), d[order[:50_000]].std(axis=0)
    design = jnp.column_stack([jnp.ones(len(x)), (d[order] - centre) / scale])
    return x[order].reshape(-1, BATCH) * 1.0, design.reshape(-1, BATCH, len(WEIGHTS)), centre, scale


def prepare(x: np.ndarray, d: np.ndarray) -> tuple[jax.Array, ...]:
    return jax.block_until_ready(in_batches(x, d, np.random.default_rng(0).permutation(len(x))))


def tuned_peer(
    x: np.ndarray, d: np.ndarray, error: Callable[[np.ndarray], float], goal: Goal
) -> float:
    """The compiled time of the shortest run that succeeds, or else of the one that came nearest."""
    batches, design, centre, scale = prepare(x, d)

    def run(*settings: float) -> np.ndarray:
        means = np.array(minibatch_svi(batches, design, *settings, goal.n_nodes), dtype=float)
        means[1:-1] /= np.asarray(scale)
        means[0] -= means[1:-1] @ np.asarray(centre)
        return means

    compiling = timed(partial(run, 0, 0.01, 0.01))[0]
    tries = []
    for epochs in EPOCHS:
        tried = itertools.product([epochs], FIRST_STEPS, LAST_STEPS)
        off, best = min((error(run(*settings)), settings) for settings in tried)
        wall, cpu = wall_and_cpu(partial(run, *best))
        print(
            f"NumPyro SVI, {goal.n_nodes} nodes, {epochs} epochs, steps {best[1]:g} to "
            f"{best[2]:g}: first call {compiling + wall:.2f} s, again {wall:.2f} s "
            f"({cpu:.2f} s of CPU), {off:.2f} sd off",
            flush=True,
        )
        if off < goal.distance:
            return wall
        tries.append((off, wall))
    off, wall = min(tries)
    print(f"NumPyro never came within {goal.distance} sd. Its best was {off:.2f}, in {wall:.2f} s.")
    return wall


def main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    x, d = simulate(ROWS)
    truth, sd = peak(x, d)

    def error(means: np.ndarray) -> float:
        return float(np.max(np.abs(means - truth) / sd))

    fit = partial(poisson_lognormal.fit, x, covariates=d)
    first, fitted = timed(fit)
    ours, cpu = wall_and_cpu(fit)
    off = error(fitted.summary()["mean"].to_numpy())
    print(
        f"fit: first call {first:.2f} s, again {ours:.2f} s ({cpu:.2f} s of CPU), {off:.2f} sd off"
    )
    tenth, _ = wall_and_cpu(
        partial(poisson_lognormal.fit, x[: ROWS // 10], covariates=d[: ROWS // 10])
    )
    print(f"fit on a tenth of the rows: {tenth:.2f} s")
    rough, close = (tuned_peer(x, d, error, goal) for goal in (ROUGH, CLOSE))
    preparing, cpu = wall_and_cpu(partial(prepare, x, d))
    print(f"Preparing NumPyro's rows, compiled: {preparing:.2f} s ({cpu:.2f} s of CPU)")
    report("worst mean, in posterior sds", off, at_most=CLOSE.distance)
    report("times as fast as SVI to 0.25 sd, same arrays", (preparing + close) / ours, at_least=5)
    report("times as fast as SVI to 1 sd, same arrays", (preparing + rough) / ours, at_least=3)
    report("times as fast as SVI to 1 sd, on rows prepared for it", rough / ours, at_least=3)
    report("MB beyond the data", peak_megabytes(fit), at_most=150)
    report("time at 10⁷ rows over time at 10⁶", ours / tenth, at_most=12)


if __name__ == "__main__":
    main()
