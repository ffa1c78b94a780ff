"""`inference.fit` with a gradient, beside NumPyro, on a hierarchical logistic regression.

The model is that of _logistic.py, with 200 unknowns and 3,860 rows. The yardstick is a long run of
NUTS in double precision. An error is the worst over the parameters: of a mean, in posterior sds,
and of an sd, as a share of it. Each is the median over three seeds.

Ours runs with its defaults and a gradient written by hand. The peers run in single precision, which
is faster, and use the groups' equal sizes as our model does. NUTS takes 500 + 1,000 draws with no
progress bar. The full-rank SVI runs Adam with a step size that decays geometrically. It is tuned
with the answer in hand, and is given the least work at which some setting comes as near as ours, to
within the yardstick's own noise. That search is not counted in its time.

First calls include compiling but not importing, and are timed in a new process. A later call is
timed twice for NUTS: as a second `MCMC.run`, and with the whole run under one `jax.jit`.
"""

import itertools
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import scipy.optimize  # noqa: F401 (so that ours is not timed with its imports either)
import scipy.special  # noqa: F401
import tqdm.auto  # noqa: F401
from numpyro.infer import MCMC, NUTS, SVI, Trace_ELBO, init_to_median
from numpyro.infer.autoguide import AutoMultivariateNormal

from benchmarks import _logistic
from benchmarks._measure import report, timed
from vi_helpers import inference
from vi_helpers.inference.arrays import Array

MODEL = _logistic.simulate(200)
SEEDS = range(3)
DRAWS_IN_ALL = [4000, 8000, 16_000, 32_000, 64_000, 128_000, 256_000]  # of one run of SVI
PARTICLES = [2, 16]
STEP_SIZES = list(itertools.product([0.03, 0.01, 0.003], [3e-4, 3e-5]))
NOISE = 0.02  # of the yardstick's worst mean, in sds


class Moments(NamedTuple):
    mean: Array
    sd: Array


class Setting(NamedTuple):
    n_steps: int
    first: float
    last: float


def program() -> None:
    wide = dist.Normal(0, _logistic.PRIOR_SD)
    mu, tau = numpyro.sample("mu", wide), numpyro.sample("tau", dist.HalfNormal(1))
    beta = numpyro.sample("beta", wide.expand([MODEL.x.shape[1]]).to_event())
    a = numpyro.sample("a", dist.Normal(mu, tau).expand([MODEL.n_groups]).to_event())
    log_odds = (beta @ jnp.asarray(MODEL.x.T)).reshape(-1, MODEL.n_groups) + a
    numpyro.sample("y", dist.Bernoulli(logits=log_odds), obs=MODEL.y.reshape(log_odds.shape))


def moments_of(draws: dict[str, Any]) -> Moments:
    table = np.column_stack([np.asarray(draws[name], dtype=float) for name in MODEL.parameters])
    return Moments(table.mean(axis=0), table.std(axis=0))


def ours(seed: int) -> Any:
    return inference.fit(
        MODEL.log_joint, parameters=MODEL.parameters, gradient=MODEL.gradient, rng=seed
    )


def our_moments(seed: int) -> Moments:
    return Moments(*ours(seed).summary()[["mean", "sd"]].to_numpy().T)


def nuts(n_draws: int = 1000) -> Callable[[int], dict[str, Any]]:
    sampler = MCMC(NUTS(program), num_warmup=500, num_samples=n_draws, progress_bar=False)

    def run(seed: int) -> dict[str, Any]:
        sampler.run(jax.random.key(seed))
        return jax.block_until_ready(sampler.get_samples())

    return run


def svi(particles: int) -> Callable[[Setting, int], Moments]:
    """One compilation serves every setting and seed."""

    @jax.jit
    def run(seed: int, n_steps: int, first: float, last: float) -> tuple[Any, Any]:
        guide = AutoMultivariateNormal(program, init_loc_fn=init_to_median)
        adam = numpyro.optim.Adam(lambda t: first * (last / first) ** (t / n_steps))
        fitter = SVI(program, guide, adam, Trace_ELBO(num_particles=particles))
        state = fitter.init(jax.random.key(seed))
        state = jax.lax.fori_loop(0, n_steps, lambda _, s: fitter.update(s)[0], state)
        q = guide.get_posterior(fitter.get_params(state))
        return guide._unpack_latent(q.mean), guide._unpack_latent(jnp.sqrt(q.variance))

    def moments(setting: Setting, seed: int) -> Moments:
        mean, sd = run(seed, *setting)
        mean["tau"] = np.exp(mean["tau"] + sd["tau"] ** 2 / 2)  # q is normal in log τ
        sd["tau"] = mean["tau"] * np.sqrt(np.expm1(sd["tau"] ** 2))
        return Moments(
            *(np.hstack([each[name] for name in MODEL.parameters]) for each in (mean, sd))
        )

    return moments


def errors(truth: Moments, method: Callable[[int], Moments], seeds: range = SEEDS) -> Array:
    """The error of a mean and the error of an sd."""
    runs = np.nan_to_num([method(seed) for seed in seeds], nan=np.inf)
    misses = np.abs(runs - np.array(truth)) / truth.sd
    return np.median(misses.max(axis=2), axis=0)


def tuned(truth: Moments, goal: Array) -> tuple[int, Setting]:
    """The particles and the setting that reach `goal` soonest, or else come nearest to it."""
    peers = {particles: svi(particles) for particles in PARTICLES}
    tried = []
    for draws in DRAWS_IN_ALL:
        for particles, sizes in itertools.product(PARTICLES, STEP_SIZES):
            setting = Setting(draws // particles, *sizes)
            misses = errors(truth, partial(peers[particles], setting), range(1))
            tried.append((max(0, *(misses - goal)), -particles, setting))  # more are faster
        shortfall, fewer, setting = min(tried)
        print(f"SVI with {draws:,} draws in all falls short by {shortfall:.3f}", flush=True)
        if shortfall == 0:
            break
    return -fewer, setting


def first_call(method: str, *settings: Any) -> float:
    calls = {
        "ours": lambda: ours(0),
        "nuts": lambda: nuts()(0),
        "svi": lambda: svi(settings[0])(settings[1], 0),
    }
    return timed(calls[method])[0]


def in_a_new_process(*arguments: Any) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(first_call, *arguments).result()


def later_call(method: Callable[[int], Any]) -> float:
    method(0)
    return timed(lambda: jax.block_until_ready(method(1)), repeats=5)[0]


def show(label: str, misses: Array, first: float, later: float) -> None:
    print(f"{label:24} {misses[0]:6.3f} {misses[1]:6.1%} {first:9.2f} s {later:9.2f} s", flush=True)


def main() -> None:
    with jax.enable_x64():
        truth = moments_of(nuts(40_000)(99))
    our_errors = errors(truth, our_moments)
    particles, setting = tuned(truth, our_errors + NOISE)
    print(f"SVI takes {particles} draws a step, with {setting}")

    sampler, fitter = nuts(), partial(svi(particles), setting)
    first = {name: in_a_new_process(name, particles, setting) for name in ("ours", "nuts", "svi")}
    later = {"ours": later_call(ours), "nuts": later_call(sampler), "svi": later_call(fitter)}
    compiled = later_call(jax.jit(nuts()))
    print(f"{'':24} {'mean':>6} {'sd':>6} {'first call':>11} {'later calls':>11}")
    show("inference.fit", our_errors, first["ours"], later["ours"])
    nuts_errors = errors(truth, lambda seed: moments_of(sampler(seed)))
    show("NumPyro NUTS", nuts_errors, first["nuts"], later["nuts"])
    show("NumPyro full-rank SVI", errors(truth, fitter), first["svi"], later["svi"])
    print(f"NUTS under one jax.jit: {compiled:.2f} s")
    report("worst mean, in posterior sds", our_errors[0], at_most=0.1)
    report("NUTS's first call over ours", first["nuts"] / first["ours"], at_least=10)
    report("NUTS's second call over ours", later["nuts"] / later["ours"], at_least=3)
    report("the same, under one jax.jit", compiled / later["ours"], at_least=4)
    report("SVI's first call over ours", first["svi"] / first["ours"], at_least=5)


if __name__ == "__main__":
    main()
