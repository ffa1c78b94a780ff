"""Notebook 15's answers, derived afresh, and every hand gradient against autograd."""

from functools import partial

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
import sympy as sp
from autograd.scipy.stats import norm
from results import has_the_result
from scipy.integrate import solve_ivp

from vi_helpers import check, datasets
from vi_helpers.chapters.hmc import cases, functions, funnel, race, scenes
from vi_helpers.inference import Gaussian
from vi_helpers.inference.surface import Surface
from vi_helpers.models import eight_schools, radon

c, k, z, r, x, mu = sp.symbols("c k z r x mu", real=True)
h, s, sigma = sp.symbols("h s sigma", positive=True)


def leap(force):
    v = r + h / 2 * force
    moved = z + h * v
    return moved, v + h / 2 * force.subs(z, moved)


def assert_correct(name, answer):
    verdict = check(f"hmc.{name}", answer)
    assert verdict.status == "correct", verdict


def test_the_memory_of_a_sweep():
    precision = sp.Matrix([[1, c], [c, 1]]).inv()
    slopes = [-precision[i, 1 - i] / precision[i, i] for i in (0, 1)]
    assert_correct("memory", sp.simplify(slopes[0] * slopes[1]))


def test_the_error_of_one_leap():
    end, r_end = leap(-z)
    z_0, z_1 = sp.symbols("z_0 z_1")
    [r_0] = sp.solve(end - z_1, r)
    rise = ((end**2 + r_end**2 - z**2 - r**2) / 2).subs(r, r_0).subs(z, z_0)
    assert has_the_result(check("hmc.energy_error", f"Delta = {sp.expand(rise)}"))


@pytest.mark.parametrize(
    "working",
    [
        "Delta = H(z_1, r_1) - H(z_0, r_0)",
        "Delta = (z_1^2 + r_1^2 - z_0^2 - r_0^2)/2",
        "Delta = (z_1^2 - z_0^2)/2 + ((v - h z_1/2)^2 - (v - h z_0/2)^2)/2",
        "Delta = h^2 (z_1^2 - z_0^2)/4",
    ],
)
def test_an_unfinished_or_false_derivation_earns_nothing(working):
    assert check("hmc.energy_error", working).status == "wrong"


def test_eulers_step_changes_area_and_a_leap_does_not():
    force = sp.Function("g")(z)
    euler = sp.Matrix([z + h * r, r + h * force]).jacobian([z, r]).det()
    assert_correct("euler_area", euler.subs(force.diff(z), k))
    assert sp.simplify(sp.Matrix(leap(sp.sin(z) - z**3)).jacobian([z, r]).det()) == 1


def test_an_area_may_be_given_as_the_absolute_value_of_the_determinant():
    assert_correct("euler_area", sp.Abs(1 - h**2 * k))
    assert check("hmc.euler_area", sp.Abs(1 + h**2 * k)).status == "wrong"


def test_the_largest_step_is_where_a_leap_gains_an_eigenvalue_of_minus_one():
    log_joint = -((z - mu) ** 2) / (2 * sigma**2) - (x - z) ** 2 / (2 * s**2)
    jacobian = sp.Matrix(leap(log_joint.diff(z))).jacobian([z, r])
    [limit] = sp.solve((jacobian + sp.eye(2)).det(), h)
    assert_correct("largest_step", limit)


def gibbs_by_conditioning(z, mu, precision, noise):
    target = Gaussian(mu, np.linalg.inv(precision))
    for i in range(len(z)):
        given = target.condition({j: z[j] for j in range(len(z)) if j != i})
        z[i] = given.mean[0] + given.sd[0] * noise[i]
    return z


def leapfrog_with_merged_kicks(gradient, z, r, h, n_leaps):
    z, r = z.copy(), r.copy()
    r += 0.5 * h * gradient(z)
    for i in range(n_leaps):
        z += h * r
        r += (h if i < n_leaps - 1 else h / 2) * gradient(z)
    return [z, r]


def chain_by_ratio(log_density, gradient, z, h, n_leaps, momenta, uniforms):
    out = []
    for t in range(len(uniforms)):
        new, r = leapfrog_with_merged_kicks(gradient, z, momenta[t], h, n_leaps)
        change = log_density(new) - log_density(z) - 0.5 * sum(r**2) + 0.5 * sum(momenta[t] ** 2)
        z = new if uniforms[t] <= min(1, np.exp(change)) else z
        out.append(list(z))
    return out


def r_hat_by_sums(draws):
    """As in Bayesian Data Analysis, third edition, where B is n times ours."""
    n = draws.shape[1] // 2
    halves = draws.reshape(-1, n)
    means, m = halves.mean(axis=1), len(halves)
    between = n / (m - 1) * np.sum((means - draws.mean()) ** 2)
    within = np.sum((halves - means[:, None]) ** 2) / (m * (n - 1))
    return (((n - 1) * within + between) / (n * within)) ** 0.5


@pytest.mark.parametrize(
    "name, answer",
    [
        ("gibbs_sweep", gibbs_by_conditioning),
        ("leapfrog", leapfrog_with_merged_kicks),
        ("hmc_chain", chain_by_ratio),
        ("gradient_in_units", lambda eps, g, m, L: g(eps @ L.T + m).dot(L)),
        ("r_hat", r_hat_by_sums),
    ],
)
def test_each_function_by_another_route(name, answer):
    assert_correct(name, answer)


def test_a_leapfrog_that_overwrites_its_start_is_told_so():
    def in_place(gradient, z, r, h, n_leaps):
        z[:], r[:] = leapfrog_with_merged_kicks(gradient, z, r, h, n_leaps)
        return z, r

    assert "the starting position" in check("hmc.leapfrog", in_place).message


def chain_by_two_densities(log_density, gradient, z, h, n_leaps, momenta, uniforms):
    def density(z, r):
        return np.exp(log_density(z) - r @ r / 2)

    out = []
    for r, u in zip(momenta, uniforms, strict=True):
        end = leapfrog_with_merged_kicks(gradient, z, r, h, n_leaps)
        z = end[0] if u < density(*end) / density(z, r) else z
        out.append(z)
    return out


def r_hat_with_numpys_b(draws):
    n = draws.shape[1] // 2
    halves = draws.reshape(-1, n)
    return np.sqrt(1 - 1 / n + halves.mean(axis=1).var() / halves.var(axis=1, ddof=1).mean())


@pytest.mark.parametrize(
    "name, answer, cause",
    [
        ("hmc_chain", chain_by_two_densities, "Subtract the energies first"),
        ("hmc_chain", lambda *given: [given[2], *chain_by_ratio(*given)], "The start is recorded"),
        ("r_hat", r_hat_with_numpys_b, "B is a sample variance too"),
    ],
)
def test_a_slip_is_told_its_cause(name, answer, cause):
    assert cause in check(f"hmc.{name}", answer).message


@pytest.mark.parametrize("name", ["gibbs_sweep", "leapfrog", "hmc_chain", "gradient_in_units"])
def test_the_call_that_fails_can_be_worked_by_hand(name):
    message = check(f"hmc.{name}", lambda *given: np.zeros(2)).message
    assert "The simplest call" in message
    assert "<lambda>" not in message and "e-1" not in message


def test_the_test_is_what_makes_long_steps_exact():
    """Untested leaps of h = 1.5 on N(0, 1) have the variance 1/(1 − h²/4), which is 16/7."""
    rng = np.random.default_rng(0)
    model = lambda z: -z @ z / 2, lambda z: -z  # noqa: E731
    arguments = *model, np.zeros(1), 1.5, 1, rng.normal(size=(8000, 1)), rng.random(8000)
    assert functions.hmc_chain(*arguments).var() == pytest.approx(1, rel=0.1)
    assert functions.chain_always_moving(*arguments).var() == pytest.approx(16 / 7, rel=0.1)


def test_whitening_is_the_same_as_the_papers_mass_matrix():
    """They stay in z, with the momentum p = MLr, and move z by M⁻¹p."""
    rng, size, gradient = np.random.default_rng(0), 0.1, cases.skewed_gradient
    L = np.tril(rng.uniform(0.2, 1, (4, 4)))
    m, eps, r = rng.normal(size=(3, 4))
    mass = np.linalg.inv(L @ L.T)
    z, p = m + L @ eps, mass @ L @ r
    for _ in range(5):
        p = p + size / 2 * gradient(z)
        z = z + size * np.linalg.solve(mass, p)
        p = p + size / 2 * gradient(z)
    whitened = partial(functions.gradient_in_units, gradient=gradient, m=m, L=L)
    eps, r = functions.leaps(whitened, eps, r, size, 5)
    assert np.allclose([z, p], [m + L @ eps, mass @ L @ r])


def test_the_widgets_paths_follow_newtons_laws():
    force = autograd.grad(lambda z: -z @ np.linalg.inv(scenes.RIDGE.cov) @ z / 2)
    start = scenes.START, scenes.MOMENTUM
    solved = solve_ivp(lambda t, y: [*y[2:], *force(y[:2])], (0, 2), np.hstack(start), rtol=1e-8)
    end = solved.y[:2, -1]
    assert np.allclose(scenes.exact_path(scenes.RIDGE, *start, 2)[-1], end, atol=1e-4)
    assert np.allclose(scenes.leaps(scenes.RIDGE, *start, 0.005, 400)[0][-1], end, atol=1e-4)


def test_the_ridge_diverges_above_twice_its_narrowest_sd():
    scene = scenes.Path()
    assert 0.62 < 2 * np.sqrt(0.1) < 0.64
    assert "left the picture" not in scene.show(0.62, 30)
    assert "left the picture" in scene.show(0.64, 30)


def test_the_mark_schemes_gradients_agree_with_autograd(monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr(cases, "np", anp)
    for log_density, gradient, start, *_ in cases.runs(rng):
        point = rng.normal(size=start.shape)
        assert np.allclose(gradient(point), autograd.grad(log_density)(point))

    *_, (eps, gradient, m, L) = cases.points_in_units(rng)
    slope = autograd.grad(lambda e: anp.sum((z := m + L @ e) - z**2 / 2 - anp.exp(z)))
    assert np.allclose(functions.gradient_in_units(eps, gradient, m, L), slope(eps))


@pytest.mark.parametrize("form", ["centred", "non_centred"])
def test_the_schools_gradients_agree_with_autograd(form):
    x, s = datasets.load("eight_schools")[["effect", "se"]].to_numpy(dtype=float).T

    def log_density(draws):
        mu, u, rest = draws[:, :1], draws[:, 1:2], draws[:, 2:]
        sigma = anp.exp(u)
        prior = norm.logpdf(mu, 0, 5) + anp.log(2 / (5 * np.pi * (1 + sigma**2 / 25))) + u
        if form == "centred":
            schools = norm.logpdf(rest, mu, sigma) + norm.logpdf(x, rest, s)
        else:
            schools = norm.logpdf(rest) + norm.logpdf(x, mu + sigma * rest, s)
        return prior[:, 0] + anp.sum(schools, axis=1)

    draws = np.random.default_rng(0).normal(0, 2, (5, 10))
    by_hand = getattr(funnel, f"{form}_gradient")(x, s, draws)
    assert np.allclose(log_density(draws), getattr(eight_schools, form)(x, s)(draws))
    assert np.allclose(by_hand, autograd.elementwise_grad(log_density)(draws))


@pytest.fixture(scope="module")
def homes():
    return datasets.load("radon")


def test_radons_force_in_qs_units_agrees_with_autograd(homes):
    rng = np.random.default_rng(0)
    scale = 0.2 * np.eye(89) + np.tril(rng.normal(0, 0.01, (89, 89)))
    q = Gaussian(rng.normal(size=89), scale @ scale.T)
    county, floor, reading = (homes[name].to_numpy() for name in ("county", "floor", "log_radon"))

    def log_density(e):
        z = q.mean + scale @ e
        mu, b, sds, a = z[0], z[1], anp.exp(z[2:4]), z[4:]
        prior = anp.sum(norm.logpdf(z[:2], 0, 10) + norm.logpdf(sds) + z[2:4])
        data = anp.sum(norm.logpdf(reading, a[county - 1] + b * floor, sds[1]))
        return prior + anp.sum(norm.logpdf(a, mu, sds[0])) + data

    e = rng.normal(size=89)
    [by_hand] = Surface(race.Meter(radon.model(homes)).target, q).gradient(e[None])
    assert np.allclose(by_hand, autograd.grad(log_density)(e))


def test_metropolis_pays_one_evaluation_a_proposal_and_stops_within_its_budget(homes):
    meter, q = race.Meter(radon.model(homes), count=500), Gaussian(np.zeros(89), np.eye(89) / 100)
    run = race.spend(1000, meter, race.metropolis, q, np.random.default_rng(0))
    assert set(np.diff(run.work)) == {race.N_CHAINS * race.THINNING}
    assert 500 < run.work[0] < 600 and 960 < run.work[-1] <= 1000


def test_the_running_estimates_are_those_of_the_draws_so_far():
    chains = np.random.default_rng(0).normal(size=(4, 9, 3))
    run = race.TimedChains(chains, np.arange(9))
    assert np.allclose(run.means_so_far()[4], chains[:, :5].mean(axis=(0, 1)))
    assert np.isclose(run.tau_sd_so_far()[4], chains[:, :5, race.TAU].std())


def test_a_budget_that_the_fit_would_use_up_is_refused():
    with pytest.raises(ValueError, match="budget"):
        race.on_radon(5000)
