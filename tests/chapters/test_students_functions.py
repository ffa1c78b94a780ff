"""Functions as students write them: each slip gets its own cause or none, and untidiness passes."""

import inspect
import json
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats
from seeds import some

from vi_helpers.checking import Function
from vi_helpers.course.catalogue import installed

SEEDS = some([0, 2026])  # the students', and the grader's
NO_CAUSE = "no cause"
CAUSES = ("behaves like", "This is", "The form is", "The sign", "rounded")


def log_normal(z, mean, sd):
    return -np.log(2 * np.pi * sd**2) / 2 - (z - mean) ** 2 / (2 * sd**2)


def log_poisson(x, rate):
    return x * np.log(rate) - rate - math.lgamma(x + 1)


def elbo(term, draw=lambda m, s, n, rng: rng.normal(m, s, n)):
    def elbo_estimate(log_joint, m, s, n, rng):
        z = draw(m, s, n, rng)
        return np.mean(log_joint(z) - term(z, m, s))

    return elbo_estimate


def mirrored(m, s, n, rng):
    return m - s * rng.standard_normal(n)


def reweighted(shift):
    def reweighted_mean(values, log_ratios):
        weights = np.exp(log_ratios - shift(log_ratios))
        return np.sum(weights * values) / np.sum(weights)

    return reweighted_mean


def all_in_logs(values, logs):
    return np.exp(special.logsumexp(np.log(values) + logs) - special.logsumexp(logs))


def ratios_shifted_in_place(values, logs):
    logs -= logs.max()
    return np.average(values, weights=np.exp(logs))


def values_weighted_in_place(values, logs):
    values *= special.softmax(logs)
    return values.sum()


def shared(shift):
    def responsibilities(scores):
        scores -= shift(scores, axis=1, keepdims=True)
        return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)

    return responsibilities


def component(start=np.copy, finish=lambda C: C):
    def update(points, r, m0, kappa0, nu0, C0):
        m = (kappa0 * m0 + r @ points) / (kappa0 + r.sum())
        C = start(C0)
        for point, weight in zip(points, r, strict=True):
            C += weight * np.outer(point - m, point - m)
        C += kappa0 * np.outer(m - m0, m - m0)
        return m, kappa0 + r.sum(), nu0 + r.sum(), finish(C)

    return update


def challenger(prior, softplus=lambda eta: np.logaddexp(0, eta)):
    def challenger_log_density(z, temperature, x):
        eta = z[:, :1] + z[:, 1:] * (temperature - 70) / 10
        return np.sum(x * eta - 6 * softplus(eta), axis=1) + prior(z)

    return challenger_log_density


def prior(z):
    return log_normal(z, 0, 10).sum(axis=1)


def newcomb(jacobian):
    def newcomb_log_density(z, x):
        mu, u = z.T
        likelihood = stats.t.logpdf(x, 4, mu[:, None], np.exp(u)[:, None]).sum(axis=1)
        return likelihood + log_normal(mu, 0, 100) - np.exp(u) / 10 + jacobian(u)

    return newcomb_log_density


def nan_with_no_distress(z, temperature, x):
    return challenger(prior)(z, temperature, x) + np.sum(x * np.log(x))


def sweep_in_place(means, mu, precision):
    for i in range(len(means)):
        means[i] -= precision[i] @ (means - mu) / precision[i, i]
    return means


def sweep_emptying_the_diagonal(means, mu, precision):
    diagonal = np.diag(precision).copy()
    np.fill_diagonal(precision, 0)
    for i in range(len(means)):
        means[i] = mu[i] - precision[i] @ (means - mu) / diagonal[i]
    return means


def sweep_backwards(means, mu, precision):
    return sweep_in_place(means[::-1], mu[::-1], precision[::-1, ::-1])[::-1]


def ascend_in_place(direction, phi, first, power, n_steps):
    path = [phi.copy()]
    for t in range(1, n_steps + 1):
        phi += first / t**power * direction(phi)
        path.append(phi.copy())
    return path


def late_total_in_a_row(path):
    total, *rest = path[len(path) // 2 :]
    for row in rest:
        total += row
    return total / (len(rest) + 1)


def svi_step_in_place(lam, x, r, n, eta, rho):
    r *= x[:, None, :]
    lam += rho * (eta + n / len(x) * r.sum(axis=0) - lam)
    return lam


def moments(root):
    def moment_estimates(counts):
        sigma2 = np.log(1 + (counts.var() - counts.mean()) / counts.mean() ** 2)
        return np.log(counts.mean()) - sigma2 / 2, root(sigma2)

    return moment_estimates


def evidence(log_joint):
    return lambda x, mu, sd, grid: np.exp(log_joint(x, mu, sd, grid)).sum() * (grid[1] - grid[0])


def local(weigh):
    def local_step(x, M, tau, grid):
        weights = weigh(x[:, None] * grid - np.exp(grid) - tau * (grid - M) ** 2 / 2)
        weights = weights / weights.sum(axis=1)[:, None]
        return weights @ grid, weights @ grid**2 - (weights @ grid) ** 2

    return local_step


def score(second, log_q=log_normal):
    def score_estimate(log_joint, m, s, n, rng):
        z = rng.normal(m, s, n)
        f = log_joint(z) - log_q(z, m, s)
        return np.mean(f * (z - m) / s**2), np.mean(f * second((z - m) / s, s))

    return score_estimate


def reparameterised(second):
    def reparameterised_estimate(slope, m, s, n, rng):
        eps = rng.standard_normal(n)
        return [slope(m + s * eps).mean(), np.mean(second(slope(m + s * eps), eps, s))]

    return reparameterised_estimate


def study(half_width):
    def coverage(mu, sigma, n, ratio, n_studies, rng):
        means = np.array([rng.normal(mu, sigma, n).mean() for _ in range(n_studies)])
        return np.mean(abs(means - mu) < ratio * half_width(sigma, n))

    return coverage


def metropolis(propose, accept=lambda u, gain: np.log(u) < gain):
    def metropolis_step(z, log_density, sd, rng):
        proposal = propose(z, sd, rng)
        return proposal if accept(rng.random(), log_density(proposal) - log_density(z)) else z

    return metropolis_step


def nearby(z, sd, rng):
    return z + sd * rng.normal()


# fmt: off
WRONG = [
    ("start.variance", lambda values: round(values.var(), 2), "rounded"),
    ("start.variance", lambda values: np.mean(abs(values - values.mean())), NO_CAUSE),
    ("start.variance", lambda values: (values - values.mean()) ** 2, "should return a single"),
    ("models.moment_estimates", moments(np.sqrt), "root of a negative number."),
    ("models.moment_estimates", moments(lambda sigma2: sigma2**0.5), "encountered in power"),
    ("models.evidence", evidence(lambda x, mu, sd, z: log_poisson(x, z) + log_normal(z, mu, sd)),
     "takes z for the rate"),
    ("models.evidence",
     evidence(lambda x, mu, sd, z: log_poisson(x, np.exp(z)) + np.log(log_normal(z, mu, sd))),
     NO_CAUSE),
    ("models.metropolis_step", metropolis(nearby, lambda u, gain: u < gain), "log of the ratio"),
    ("models.metropolis_step", metropolis(nearby, lambda u, gain: np.log(u) < gain / 2), NO_CAUSE),
    ("models.metropolis_step", metropolis(lambda z, sd, rng: z + sd * rng.random()), NO_CAUSE),
    ("models.metropolis_step", metropolis(lambda z, sd, rng: z + rng.normal()), NO_CAUSE),
    ("elbo.grid_kl", lambda q, p, z: np.sum(q * np.log(q / p)) * np.ptp(z) / len(z), NO_CAUSE),
    ("elbo.grid_kl", lambda q, p, z: np.sum(q * np.log2(q / p)) * (z[1] - z[0]), "constant factor"),
    ("elbo.elbo_estimate", elbo(lambda z, m, s: log_normal(z, m, s**2)), "In log q, the variance"),
    ("elbo.elbo_estimate", elbo(lambda z, m, s: log_normal(z, m, s**2), mirrored),
     "behaves like this mistake: In log q, the variance"),
    ("elbo.elbo_estimate", elbo(lambda z, m, s: log_normal(z, m, np.sqrt(s))), NO_CAUSE),
    ("elbo.elbo_estimate", elbo(lambda z, m, s: log_normal(z, 0, 1)), NO_CAUSE),
    ("elbo.elbo_estimate", elbo(stats.norm.pdf), NO_CAUSE),
    ("elbo.elbo_estimate", elbo(lambda z, m, s: -(((z - m) / s) ** 2) / 2), NO_CAUSE),
    ("elbo.elbo_estimate", elbo(lambda z, m, s: np.log(log_normal(z, m, s))), "encountered in log"),
    ("elbo.elbo_estimate",
     elbo(log_normal, lambda m, s, n, rng: np.random.default_rng(0).normal(m, s, n)),
     "never draws from the `rng`"),
    ("mean_field.sweep", sweep_emptying_the_diagonal, "changes the target's precision"),
    ("mean_field.sweep", sweep_backwards, NO_CAUSE),
    ("gradients.score_estimate", score(lambda eps, s: (eps**2 - 1) / s), "derivative in s"),
    ("gradients.score_estimate", score(lambda eps, s: eps**2), NO_CAUSE),
    ("gradients.score_estimate", score(lambda eps, s: 2 * (eps**2 - 1)), NO_CAUSE),
    ("gradients.score_estimate", score(lambda eps, s: eps**2 - 1, lambda z, m, s: 0),
     "entropy's part"),
    ("gradients.score_estimate", score(lambda eps, s: eps**2 - 1, stats.norm.pdf), NO_CAUSE),
    ("gradients.reparameterised_estimate", reparameterised(lambda d, eps, s: d * eps + 1),
     "A factor s is missing"),
    ("gradients.reparameterised_estimate", reparameterised(lambda d, eps, s: d * s * eps + s),
     NO_CAUSE),
    ("gradients.reparameterised_estimate", reparameterised(lambda d, eps, s: 2 * d * s * eps + 1),
     NO_CAUSE),
    ("robbins_monro.late_average", late_total_in_a_row, "changes the iterates"),
    ("robbins_monro.late_average", lambda path: path[len(path) // 2 + 1 :].mean(axis=0), NO_CAUSE),
    ("svi.local_step", local(np.exp), "the exponential overflows"),
    ("svi.local_step", local(lambda logs: np.exp(logs - logs.mean(axis=1)[:, None])),
     "overflow encountered in exp"),
    ("trust.coverage", study(lambda sigma, n: sigma / np.sqrt(n)), "one sd to each side"),
    ("trust.coverage", study(lambda sigma, n: 1.96 / np.sqrt(n)), "has a factor σ"),
    ("trust.coverage", study(lambda sigma, n: 0.95 * sigma / np.sqrt(n)), "gap is more than"),
    ("trust.coverage", study(lambda sigma, n: 1.96 * sigma * n), NO_CAUSE),
    ("trust.reweighted_mean", all_in_logs, "encountered in log"),
    ("trust.reweighted_mean", reweighted(lambda logs: 0), "every ratio underflows"),
    ("trust.reweighted_mean", reweighted(np.mean), "exp overflows"),
    ("trust.reweighted_mean", reweighted(np.min), "exp overflows"),
    ("trust.reweighted_mean", reweighted(np.median), "overflow encountered in exp"),
    ("trust.reweighted_mean", reweighted(lambda logs: logs[0]), "overflow encountered in exp"),
    ("trust.reweighted_mean", values_weighted_in_place, "changes the values"),
    ("mixture.responsibilities", shared(np.mean), "exp overflows"),
    ("mixture.responsibilities", shared(np.median), "overflow encountered in exp"),
    ("mixture.responsibilities", lambda scores: special.log_softmax(scores, axis=1), "the logs"),
    ("mixture.update", component(start=lambda C0: C0), "changes its prior, `C0`"),
    ("mixture.update", component(start=np.zeros_like), NO_CAUSE),
    ("mixture.update", component(finish=np.triu), "Only the entry in row 2, column 1 of item 4"),
    ("own_model.challenger_log_density", challenger(lambda z: prior(z).sum()), "all the draws"),
    ("own_model.challenger_log_density", challenger(lambda z: 0), "with no prior"),
    ("own_model.challenger_log_density", challenger(lambda z: log_normal(z[:, 0], 0, 10)),
     NO_CAUSE),
    ("own_model.challenger_log_density", challenger(prior, lambda eta: np.log(1 + np.exp(eta))),
     "overflows when η is large"),
    ("own_model.challenger_log_density", nan_with_no_distress, NO_CAUSE),
    ("own_model.newcomb_log_density", newcomb(np.sum), "all the draws"),
    ("own_model.newcomb_log_density", newcomb(lambda u: 0), "log-Jacobian is missing"),
    ("own_model.newcomb_log_density", newcomb(np.exp), NO_CAUSE),
]

RIGHT = [
    ("models.metropolis_step", metropolis(nearby, lambda u, gain: 1 - u < min(1, np.exp(gain)))),
    ("elbo.grid_kl", lambda q, p, z: stats.entropy(q, p)),
    ("elbo.elbo_estimate", elbo(lambda z, m, s: -stats.norm.entropy(m, s), mirrored)),
    ("mean_field.sweep", sweep_in_place),
    ("robbins_monro.ascend", ascend_in_place),
    ("svi.local_step", local(lambda logs: special.softmax(logs, axis=1))),
    ("trust.coverage", study(lambda sigma, n: stats.norm.ppf(0.975) * sigma / n**0.5)),
    ("trust.reweighted_mean", ratios_shifted_in_place),
    ("trust.reweighted_mean", reweighted(special.logsumexp)),
    ("trust.reweighted_mean", lambda f, logs: f @ (1 / np.exp(logs - logs[:, None]).sum(axis=1))),
    ("mixture.responsibilities", shared(np.max)),
    ("mixture.update", component(finish=np.ndarray.tolist)),
    ("topics.svi_step", svi_step_in_place),
    ("own_model.challenger_log_density", challenger(lambda z: prior(z) + len(z))),
    ("own_model.newcomb_log_density", newcomb(lambda u: u)),
]
# fmt: on


def verdict(key, answer, seed):
    exercise = installed().exercise(key)
    return exercise.judge(json.loads(json.dumps(exercise.observe(answer, seed))), seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("key", "answer", "words"), WRONG)
def test_a_slip_gets_its_own_cause_or_none(key, answer, words, seed):
    judged = verdict(key, answer, seed)
    assert judged.status == "wrong"
    if words == NO_CAUSE:
        assert judged.message.startswith("The simplest call that fails")
        assert not [cause for cause in CAUSES if cause in judged.message]
    else:
        assert words in judged.message


@pytest.mark.parametrize("seed", SEEDS)
def test_the_log_of_a_negative_value_is_not_taken_for_an_underflow(seed):
    judged = verdict("trust.reweighted_mean", all_in_logs, seed)
    assert "values=[-2, 5]" in judged.message
    assert "underflow" not in judged.message and "behaves like" not in judged.message


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("key", "answer"), RIGHT)
def test_an_untidy_right_answer_passes(key, answer, seed):
    assert verdict(key, answer, seed).status == "correct"


KEPT = [
    (key, name)
    for chapter in installed().chapters.values()
    for key, exercise in chapter.exercises.items()
    if isinstance(exercise, Function)
    for name in exercise.keeps
]


@pytest.mark.parametrize(("key", "name"), KEPT)
def test_a_right_result_is_not_enough_if_a_kept_argument_is_changed(key, name):
    exercise = installed().exercise(key)
    place = list(inspect.signature(exercise.answer).parameters).index(name)
    exercise = replace(exercise, rebuilds=())

    def spoiling(*arguments):
        result = exercise.answer(*arguments)
        kept = arguments[place]
        (kept[0] if isinstance(kept, tuple) else kept)[0] += 1
        return result

    judged = exercise.judge(exercise.observe(spoiling))
    assert judged.status == "wrong"
    assert judged.message.startswith(f"This changes {exercise.keeps[name]}, `{name}`,")
