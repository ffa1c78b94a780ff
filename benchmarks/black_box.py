"""`inference.fit` against NumPyro's full-rank SVI, on posteriordb's four regressions.

Both get the same log density in (β, log σ), in double precision, and the same starting point, zero.
A fit's error is the worse of two: the largest error of a mean, in reference sds, and the largest
relative error of an sd. The reference has 10,000 draws, so differences below 0.01 are its noise.

Ours runs with its defaults. NumPyro runs Adam on 8 draws a step, with a step size that decays
geometrically. For each model we try every first and last step size below, at each number of steps
in turn, and keep the first number of steps at which the median error over the seeds is within that
noise of ours (or else the most accurate setting). That search is not counted in its time.

Its first call, with compilation but without imports, is timed in a new process, and so is ours.
Its compiled call is the whole run under one `jax.jit`. Neither side computes a diagnostic.
"""

import itertools
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions
from numpyro.infer import SVI, Trace_ELBO, init_to_value
from numpyro.infer.autoguide import AutoMultivariateNormal

from benchmarks import _posteriordb
from benchmarks._measure import report, timed
from benchmarks._posteriordb import Regression
from vi_helpers.inference.black_box import fit

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"
SEEDS = range(3)
STEP_SIZES = list(itertools.product([1.0, 0.1, 0.01], [1e-3, 1e-5]))
STEP_COUNTS = [2_000, 10_000, 50_000, 200_000]
REFERENCE_NOISE = 0.01

Setting = tuple[int, float, float]  # the number of steps, and the first and last step sizes

numpyro.enable_x64()


def ours(model: Regression, seed: int) -> tuple[Any, Any]:
    q = fit(model.log_density, model.dim, rng=seed).q
    return q.mean, q.sd


def theirs(model: Regression) -> Callable[..., tuple[Any, Any]]:
    """A function of a seed and a setting. One compilation serves them all."""

    def program() -> None:
        anywhere = distributions.ImproperUniform(distributions.constraints.real, (), (model.dim,))
        numpyro.factor("log_density", model.log_density(numpyro.sample("z", anywhere), jnp))

    @jax.jit
    def run(seed: int, n_steps: int, first: float, last: float) -> tuple[Any, Any]:
        start = init_to_value(values={"z": jnp.zeros(model.dim)})
        guide = AutoMultivariateNormal(program, init_loc_fn=start)
        adam = numpyro.optim.Adam(lambda t: first * (last / first) ** (t / n_steps))
        svi = SVI(program, guide, adam, Trace_ELBO(num_particles=8))
        state = svi.init(jax.random.PRNGKey(seed))
        state = jax.lax.fori_loop(0, n_steps, lambda _, s: svi.stable_update(s)[0], state)
        q = guide.get_posterior(svi.get_params(state))
        return q.mean, jnp.sqrt(q.variance)

    return lambda seed, setting: tuple(map(np.asarray, run(seed, *setting)))


def error(model: Regression, method: Callable[[int], tuple[Any, Any]]) -> float:
    with np.errstate(all="ignore"):  # a step size that is too large gives NaN
        errors = [np.max(model.errors(*method(seed))) for seed in SEEDS]
    return float(np.median(np.nan_to_num(errors, nan=np.inf)))


def tuned(model: Regression, peer: Callable[..., Any], target: float) -> tuple[float, Setting]:
    """NumPyro's error at its best setting, and that setting."""
    tried = []
    for n_steps in STEP_COUNTS:
        settings = [(n_steps, *sizes) for sizes in STEP_SIZES]
        tried += [(error(model, partial(peer, setting=each)), each) for each in settings]
        if min(tried)[0] <= target:
            break
    return min(tried)


def first_calls(name: str, setting: Setting) -> tuple[float, float]:
    model = _posteriordb.load(REFERENCE, name)
    return timed(lambda: ours(model, 0))[0], timed(lambda: theirs(model)(0, setting))[0]


def compare(name: str) -> None:
    model = _posteriordb.load(REFERENCE, name)
    peer, our_error = theirs(model), error(model, partial(ours, model))
    their_error, setting = tuned(model, peer, our_error + REFERENCE_NOISE)
    our_later, their_later = (
        timed(lambda: ours(model, 0), 5)[0],
        timed(lambda: peer(0, setting), 3)[0],
    )
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        our_first, their_first = fresh.submit(first_calls, name, setting).result()

    print("\n{}: NumPyro takes {:,} steps, of size {:g} down to {:g}".format(name, *setting))
    print(f"{'':14} {'error':>7} {'first call':>12} {'later calls':>12}")
    print(f"{'inference.fit':14} {our_error:7.3f} {our_first:10.3f} s {our_later:10.3f} s")
    print(f"{'NumPyro':14} {their_error:7.3f} {their_first:10.3f} s {their_later:10.3f} s")
    print(
        f"Its compiled call takes {their_later / our_later:.2g} times as long as our later calls."
    )
    report("our error less NumPyro's", our_error - their_error, at_most=REFERENCE_NOISE)
    report("NumPyro's first call over ours", their_first / our_first, at_least=20)


def main() -> None:
    if not (REFERENCE / "posteriordb").is_dir():
        print("Nothing was measured. This needs posteriordb's data and reference moments, which")
        print("are not part of the course, in ../shared/reference/posteriordb beside the checkout.")
        return
    for name in _posteriordb.NAMES:
        compare(name)


if __name__ == "__main__":
    main()
