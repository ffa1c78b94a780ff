import numpy as np
import pytest
from scipy import optimize, stats

from vi_helpers.inference.gradients import reparameterised_gradient, score_gradient
from vi_helpers.inference.natural import natural_gradient
from vi_helpers.inference.reporting import FitWarning
from vi_helpers.inference.robbins_monro import Schedule, blend, stochastic_ascent, tail_average

ONE_OVER_T = Schedule(power=1)


def towards_three(phi, rng):
    return 3 - phi + rng.standard_normal(1) / 4


def count_of_100(z):
    return stats.poisson.logpmf(100, np.exp(z[:, 0])) - (z[:, 0] ** 2 + np.log(2 * np.pi)) / 2


def test_a_schedule_holds_and_then_decays():
    schedule = Schedule(first=0.5, power=1, delay=10, hold=5)
    assert [schedule(t) for t in (1, 6, 16)] == pytest.approx([0.5, 0.5, 0.25])
    assert Schedule()(32) == pytest.approx(1 / 8)


def test_steps_of_one_over_t_give_the_running_mean():
    draws = np.random.default_rng(4).normal(size=500)
    run = stochastic_ascent(lambda phi, rng: rng.normal() - phi, [99], schedule=ONE_OVER_T, rng=4)
    assert run.path[1:501, 0] == pytest.approx(np.cumsum(draws) / np.arange(1, 501))
    assert blend(draws[:9].mean(), draws[9], 1 / 10) == pytest.approx(draws[:10].mean())


@pytest.mark.slow
def test_averaging_beats_the_last_iterate():
    runs = [stochastic_ascent(towards_three, [0], rng=seed) for seed in range(20)]
    assert all(run.converged for run in runs)
    averaged, last = np.mean([(np.r_[run.average, run.path[-1]] - 3) ** 2 for run in runs], axis=0)
    assert averaged < last / 2
    assert tail_average([[9, 9], [9, 9], [1, 2], [3, 6]]) == pytest.approx([2, 4])


def test_it_converges_without_noise_and_with_a_direction_that_only_jumps():
    exact = stochastic_ascent(lambda phi, rng: 3 - phi, [0])
    quantile = stochastic_ascent(lambda phi, rng: 0.8 - (rng.normal() < phi), [0], n_steps=4000)
    assert exact.converged and exact.average == pytest.approx([3])
    assert quantile.converged and quantile.average == pytest.approx(stats.norm.ppf(0.8), abs=0.1)


@pytest.mark.parametrize(
    ("direction", "options", "message"),
    [
        (towards_three, {"schedule": Schedule(first=0.3, power=2)}, "from the root"),
        (towards_three, {"schedule": Schedule(power=0)}, "has not settled"),
        (towards_three, {"schedule": Schedule(first=2.1, power=0)}, "has not settled"),
        (towards_three, {"n_steps": 5}, "too few"),
        (lambda phi, rng: np.log(0.05 - phi) + 3, {"schedule": lambda t: 0.01}, "Lower tolerance"),
        (lambda phi, rng: 1e4 * np.exp(-phi), {}, "stranded"),
        (lambda phi, rng: 1e40 * (phi == 0) + rng.normal(), {}, "has not settled|stranded"),
    ],
)
def test_a_finite_failure_is_not_called_converged(direction, options, message):
    with pytest.warns(FitWarning, match=message):
        run = stochastic_ascent(direction, [0], **options)
    assert not run.converged and np.isfinite(run.path).all()


def test_it_stops_at_the_first_non_finite_value():
    """φ goes 0, 1, 2, 3, and the fourth step divides by zero."""
    with pytest.warns(FitWarning, match="Stopped at step 4"):
        run = stochastic_ascent(lambda phi, rng: (3 - phi) / (3 - phi), [0], schedule=lambda t: 1)
    assert run.path[:, 0].tolist() == [0, 1, 2, 3] and not run.converged


@pytest.mark.parametrize("natural", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_steps_without_safeguards_warn_on_one_count_of_100(natural, seed):
    def direction(phi, rng):
        gradient = score_gradient(count_of_100, phi, rng=rng)
        return natural_gradient(gradient, phi) if natural else gradient

    with pytest.warns(FitWarning, match=r"Stopped at step \d+|After 100 steps"):
        run = stochastic_ascent(direction, [0, 0], schedule=ONE_OVER_T, n_steps=100, rng=seed)
    assert not run.converged and np.isfinite(run.path).all()
    assert len(run.path) == 101 or f"step {len(run.path)}:" in run.message


@pytest.mark.long
def test_steps_without_safeguards_are_called_converged_only_near_the_optimum():
    """With a count of 2 some runs converge, and some freeze far away with a tiny sd."""

    def loss(phi):
        m, v = phi[0], np.exp(2 * phi[1])
        return -(2 * m - np.exp(m + v / 2) - (m**2 + v) / 2 + phi[1])

    def direction(phi, rng):
        gradient = score_gradient(lambda z: (2 * z - np.exp(z) - z**2 / 2)[:, 0], phi, rng=rng)
        return natural_gradient(gradient, phi)

    with pytest.warns(FitWarning):
        runs = [stochastic_ascent(direction, [0, 0], schedule=ONE_OVER_T, rng=s) for s in range(20)]
    errors = np.abs([run.average - optimize.minimize(loss, [0, 0]).x for run in runs]).max(axis=1)
    converged = np.array([run.converged for run in runs])
    assert errors[converged].max() < 0.2 and errors.max() > 1


def test_small_steps_fit_one_count_of_100():
    def loss(phi):
        m, v = phi[0], np.exp(2 * phi[1])
        return -(100 * m - np.exp(m + v / 2) - (m**2 + v) / 2 + phi[1])

    def direction(phi, rng):
        return reparameterised_gradient(lambda z: 100 - np.exp(z) - z, phi, rng=rng)

    schedule = Schedule(first=0.01, delay=1000)
    run = stochastic_ascent(direction, [0, 0], schedule=schedule, n_steps=2000)
    assert run.converged
    assert run.average == pytest.approx(optimize.minimize(loss, [4, -2]).x, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("batch_size", [1, 2, 3, 8])
def test_minibatch_steps_reach_the_same_posterior_at_any_batch_size(batch_size):
    """φ is (mean/var, 1/var). The mean's Monte Carlo error is at most 0.007.

    One posterior sd is 3 in φ, so a tolerance of 0.5 asks for a sixth of that.
    """
    x = np.array([4.1, 5.2, 4.8, 5.9, 5.0, 4.4, 5.6, 5.0])

    def direction(phi, rng):
        batch = rng.permutation(x)[:batch_size]
        return [len(x) / batch_size * batch.sum(), 1 + len(x)] - phi

    run = stochastic_ascent(direction, [0, 1], schedule=ONE_OVER_T, n_steps=5000, tolerance=0.5)
    m, v = run.path[-1, 0] / run.path[-1, 1], 1 / run.path[-1, 1]
    expected_log_p = stats.norm.logpdf(m, [*x, 0]).sum() - (len(x) + 1) * v / 2
    elbo = expected_log_p + stats.norm(m, v**0.5).entropy()
    assert run.converged
    assert m == pytest.approx(4.4444, abs=0.025) and v**0.5 == pytest.approx(0.3333, abs=1e-4)
    assert -20.771232 - (0.003 if batch_size < 8 else 1e-6) < elbo < -20.771232 + 1e-6


@pytest.mark.parametrize(
    ("direction", "start", "options", "message"),
    [
        (towards_three, [np.nan], {}, r"start\[0\] = nan"),
        (towards_three, [0], {"n_steps": 0}, "n_steps = 0"),
        (towards_three, [0], {"schedule": lambda t: 2 - t}, r"schedule\(2\) = 0"),
        (lambda phi, rng: [1, 2], [0], {}, r"direction gave shape \(2,\)"),
    ],
)
def test_bad_input_is_named(direction, start, options, message):
    with pytest.raises(ValueError, match=message):
        stochastic_ascent(direction, start, **options)


def test_a_warning_about_many_unknowns_is_one_line():
    with pytest.warns(FitWarning, match="has not settled") as caught:
        stochastic_ascent(lambda phi, rng: rng.normal(100 - phi, 50), np.zeros(400), n_steps=100)
    assert len(str(caught[0].message)) < 160 and "\n" not in str(caught[0].message)


@pytest.mark.parametrize("unit", [1e-9, 1e-3, 1.0])
def test_steps_that_stall_have_not_converged_in_any_units(unit):
    def direction(phi, rng):
        return 3 * unit - phi + unit * rng.normal(size=1)

    run = stochastic_ascent(direction, [0.0])
    assert run.converged and run.average == pytest.approx(3 * unit, rel=0.05)
    with pytest.warns(FitWarning, match="from the root"):
        stalled = stochastic_ascent(direction, [0.0], schedule=Schedule(first=0.1, power=2))
    assert not stalled.converged
