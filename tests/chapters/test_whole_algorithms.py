"""The whole algorithms that end 01, 03, 05 and 07: what they compute, and how they are marked."""

import re
from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pytest

from vi_helpers import inference
from vi_helpers.course.catalogue import installed
from vi_helpers.models import normal, one_patient, poisson_lognormal

SOLUTIONS = Path(__file__).parents[2] / "solutions"
SEEDS = [0, 1, 2026]


@cache
def cells_of(key):
    """The set-up cell of an exercise's notebook, its solution, and the text that follows it."""
    prefix, name = key.split(".")
    notebook = nbformat.read(SOLUTIONS / f"{installed().chapter(prefix).notebook}.ipynb", 4)
    sources, stem = {cell.id: cell.source for cell in notebook.cells}, name.replace("_", "-")
    return sources["cell-2"], sources[f"{stem}-answer"], sources[f"{stem}-try"]


def tried(key, old="", new=""):
    """The names left by the code that the notebook says to try the answer with."""
    set_up, solution, text = cells_of(key)
    [code], names = re.findall(r"```python\n(.*?)```", text, re.S), {}
    assert old in code
    exec("\n".join([set_up, solution, code.replace(old, new)]), names)
    return names


def verdicts(key, *edits):
    """On the notebook's solution, after replacing each old text by a new one."""
    source, names = cells_of(key)[1], {"np": np}
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    exec(source, names)
    exercise, answer = installed().exercise(key), names[key.partition(".")[2]]
    return [exercise.judge(exercise.observe(answer, seed), seed) for seed in SEEDS]


def test_the_sampler_finds_michelsons_exact_posterior():
    run = tried("models.metropolis_chain")
    mu, log_sigma = run["states"].T
    for name, draws in [("mu", mu), ("sigma", np.exp(log_sigma))]:
        exact = normal.exact(run["speeds"]).marginal(name)
        assert draws.mean() == pytest.approx(exact.mean(), abs=0.1 * exact.std())
        assert draws.std() == pytest.approx(exact.std(), rel=0.1)


def test_one_size_of_jump_either_sticks_or_crawls_with_a_share_that_looks_healthy():
    assert tried("models.metropolis_chain", "[13, 0.12]", "13")["share"] < 0.02
    crawl = tried("models.metropolis_chain", "[13, 0.12]", "0.12")
    assert 0.25 < crawl["share"] < 0.75 and crawl["states"][:, 0].mean() < 800


def test_coordinate_ascent_reaches_the_librarys_fit_or_stops_short_when_it_crawls():
    run = tried("mean_field.coordinate_ascent")
    assert run["sweeps"] < 1000 and abs(run["means"][0] - run["p"].mean[0]) > run["p"].sd[0]

    target = inference.Gaussian([1, -2, 0.5], [[2, 1, 0.5], [1, 1, 0.2], [0.5, 0.2, 1]])
    found = run["coordinate_ascent"](np.zeros(3), target.mean, target.precision, 1e-14, 1000)
    best = inference.coordinate_ascent(target).q
    assert found[0] == pytest.approx(target.mean, abs=1e-5)
    assert found[1] == pytest.approx(np.diag(best.cov))
    assert found[2] == pytest.approx(inference.kl(best, target))


def test_the_fit_of_the_counts_is_the_librarys_and_is_too_narrow():
    run = tried("cavi.fit_counts")
    fit, exact = poisson_lognormal.cavi(run["some"]), poisson_lognormal.exact(run["some"])
    mu, sigma = exact.marginal("mu"), exact.marginal("sigma")
    assert run["mean"] == pytest.approx(fit.marginal("mu").mean(), abs=1e-4)
    assert run["variance"] == pytest.approx(fit.marginal("mu").var(), rel=1e-3)
    assert run["mean"] == pytest.approx(mu.mean(), abs=0.1 * mu.std())
    assert np.sqrt(run["b"] / run["a"]) == pytest.approx(sigma.mean(), abs=0.1 * sigma.std())
    assert np.sqrt(run["variance"]) < 0.9 * mu.std()


def test_many_noisy_steps_find_the_best_q_and_a_few_careful_ones_do_not():
    many = tried("robbins_monro.stochastic_fit")
    few = tried("robbins_monro.stochastic_fit", "(20_000, 1)", "(20, 1000)")
    best = one_patient.best_q()
    assert (many["m"], many["s"]) == pytest.approx(best, abs=0.02)
    assert abs(few["m"] - best[0]) > 0.04


CHAIN, ASCENT = "models.metropolis_chain", "mean_field.coordinate_ascent"
COUNTS, NOISY = "cavi.fit_counts", "robbins_monro.stochastic_fit"
RATIO = "log_density(proposal) - log_density(z)"
FALL, PHI = "kls[-2] - kls[-1] < tolerance", "phi = phi + first"
# fmt: off
RIGHT = [
    (CHAIN, [f"np.log(uniform) < {RATIO}", f"uniform < min(1, np.exp({RATIO}))"]),
    (CHAIN, ["z = proposal", "z += jump", "states.append(z)", "states.append(z.copy())"]),
    (CHAIN, ["np.array(states[warmup:])", "states[warmup:]"]),
    (ASCENT, ["np.array(start, dtype=float)", "start", FALL, f"abs({FALL.replace(' <', ') <=')}"]),
    (ASCENT, ["means, variances, kls", "list(means), list(variances), kls"]),
    (COUNTS, ["log_q - log_q.max(axis=1, keepdims=True)", "log_q"]),
    (COUNTS, ["weights @ grid**2 - m**2", "np.sum(weights * (grid - m[:, None]) ** 2, axis=1)"]),
    (COUNTS, ["weights.sum(axis=1, keepdims=True)", "np.trapezoid(weights)[:, None]"]),
    (NOISY, [PHI, "phi += first", "append(phi)", "append(phi.copy())"]),
    (NOISY, ["return m, np.exp(log_s)", "return np.array([m, np.e**log_s])"]),
]
WRONG = [
    (CHAIN, ["z = proposal", "z += jump"], "Every row is the last state"),
    (CHAIN, ["start, [], []", "start, [start], []"], "one row too many"),
    (CHAIN, ["moved[warmup:]", "moved"], "leave out the warm-up too"),
    (CHAIN, ["log_density(z)", "log_density(start)"], "compared with the start"),
    (CHAIN, ["np.log(uniform)", "uniform"], "Take logs on both sides"),
    (CHAIN, [f"np.log(uniform) < {RATIO}",
             "uniform < np.exp(log_density(proposal)) / np.exp(log_density(z))"], "exp gives 0/0"),
    (CHAIN, ["z + jump", "start + jump"], "The simplest call that fails"),
    (ASCENT, [FALL, "kls[-1] < tolerance"], "always takes `max_sweeps`"),
    (ASCENT, [FALL, "kls[-1] - kls[-2] < tolerance"], "always stops after one sweep"),
    (ASCENT, ["= -np.log", "= np.log"], "is inverted"),
    (ASCENT, ["len(kls) - 1", "len(kls) - 2"], "too small by one"),
    (ASCENT, ["range(max_sweeps)", "range(1000)"], "max_sweeps=2"),
    (ASCENT, ["[kl(means)]", "[np.inf]"], "never stop after the first sweep"),
    (COUNTS, ["abs(M - old_M), abs(tau - old_tau)", "M - old_M, tau - old_tau"], "[0, 0, 0, 0, 1"),
    (COUNTS, ["abs(M - old_M), abs(tau - old_tau)", "old_M - M, old_tau - tau"], "simplest call"),
    (COUNTS, [" + v + V", " + V"], "as if it had been observed"),
    (COUNTS, [" + v + V", " + v"], "variance of q(μ)"),
    (COUNTS, ["1 + n / 2", "1 + (n + 1) / 2"], "the normal model's"),
    (COUNTS, ["1 / 10**2 + n", "n"], "prior of μ is missing"),
    (COUNTS, ["1 / 10**2 + n", "1 / 10 + n"], "Its sd is 10"),
    (COUNTS, ["abs(M - old_M), ", "0, "], "The simplest call that fails"),
    (COUNTS, [", abs(tau - old_tau)", ", 0"], "The simplest call that fails"),
    (NOISY, [" * eps) + 1", " * eps)"], "entropy's part"),
    (NOISY, [PHI, "phi += first"], "changes it in place"),
    (NOISY, ["start, []", "start, [start]"], "One iterate too many"),
    (NOISY, ["np.exp(log_s)", "log_s"], "is log s"),
    (NOISY, ["d * s * eps", "d * eps"], "lacks a factor"),
]
# fmt: on


@pytest.mark.parametrize(("key", "edits"), RIGHT)
def test_another_right_way_passes(key, edits):
    assert {verdict.status for verdict in verdicts(key, *edits)} == {"correct"}


@pytest.mark.parametrize(("key", "edits", "words"), WRONG)
def test_a_slip_gets_its_own_cause_or_the_call_that_shows_it(key, edits, words):
    for verdict in verdicts(key, *edits):
        assert verdict.status == "wrong" and words in verdict.message
