"""The optional exercises that end 08 to 13: what they compute, and how they are marked."""

import ast
import itertools
from functools import cache
from pathlib import Path

import nbformat
import numpy as np
import pytest
from results import has_the_result
from scipy import special
from seeds import holds

from vi_helpers import datasets, inference
from vi_helpers.course.catalogue import installed
from vi_helpers.inference import dirichlet
from vi_helpers.models import lda, mixture, one_patient, poisson_lognormal

SOLUTIONS = Path(__file__).parents[2] / "solutions"


@cache
def solution(key):
    prefix, name = key.split(".")
    notebook = nbformat.read(SOLUTIONS / f"{installed().chapter(prefix).notebook}.ipynb", 4)
    return next(cell.source for cell in notebook.cells if f"def {name}(" in cell.source)


def written(key, *edits):
    """The notebook's solution, with each old text replaced by a new one."""
    source, names = solution(key), {"np": np, "dirichlet": dirichlet, "special": special}
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    exec(source, names)
    return names[key.partition(".")[2]]


def verdicts(key, *edits):
    exercise, answer = installed().exercise(key), written(key, *edits)
    return [exercise.judge(exercise.observe(answer, seed), seed) for seed in (0, 2026)]


def busy(z):
    return 100 * z[:, 0] - np.exp(z[:, 0]) - (z[:, 0] - 0.4) ** 2 / (2 * 1.2**2)


def test_natural_ascent_fits_both_patients_and_needs_its_cap_on_the_kl():
    grid = np.linspace(3, 6, 1000)
    weights = special.softmax(busy(grid[:, None]))
    mean = weights @ grid
    best = {busy: (mean, np.sqrt(weights @ (grid - mean) ** 2))}
    best[one_patient.log_joint] = one_patient.best_q()

    def arrives(log_joint, seed, max_kl):
        noise = np.random.default_rng(seed).normal(size=(500, 32))
        with np.errstate(all="ignore"):
            m, log_s = written("natural.natural_ascent")(log_joint, noise, max_kl)
        best_m, best_s = best[log_joint]
        return abs(m - best_m) < 0.1 * best_s and abs(log_s - np.log(best_s)) < 0.1

    assert holds(lambda seed: all(arrives(patient, seed, 0.5) for patient in best), including=[0])
    assert holds(lambda seed: not arrives(busy, seed, 1000), including=[0])


def test_svi_on_whole_batches_ends_where_the_librarys_sweeps_do():
    rng = np.random.default_rng(0)
    covariates = rng.normal(size=(12, 2))
    covariates = (covariates - covariates.mean(axis=0)) / covariates.std(axis=0)
    counts = rng.poisson(np.exp(rng.normal(3 + covariates @ [0.5, -0.3], 1)))
    d, batches = np.column_stack([np.ones(12), covariates]), np.tile(np.arange(12), (600, 1))
    M, V, b = written("svi.regression_svi")(counts, d, batches, np.linspace(-6, 8, 401))
    fit = poisson_lognormal.svi(counts, covariates=covariates, batch_size=None)
    assert pytest.approx(fit.summary()["mean"].to_numpy()[:3], abs=1e-3) == M
    assert np.sqrt(np.diag(V)) == pytest.approx(fit.summary()["sd"].to_numpy()[:3], rel=1e-3)
    assert b == pytest.approx(fit.b, rel=1e-3)


def test_linear_response_is_nearly_the_covariance_of_weakly_coupled_spins():
    b, J = np.array([0.3, -0.5, 0.1]), np.array([[0, 2, -1], [2, 0, 1], [-1, 1, 0]]) / 100
    y = np.array(list(itertools.product([-1, 1], repeat=3)))
    p = special.softmax(y @ b + np.sum(y @ J * y, axis=1) / 2)
    exact = np.cov(y.T, aweights=p, ddof=0)
    estimate = written("trust.linear_response")(b, J, 1e-6)
    assert estimate == pytest.approx(exact, abs=1e-3)  # the error is of second order in J


@pytest.mark.parametrize("coupling", [0.5, 0.9])
def test_exact_means_are_not_enough_for_linear_response(coupling):
    estimate = written("trust.linear_response")(np.zeros(2), coupling * (1 - np.eye(2)), 1e-6)
    assert estimate[0, 1] == pytest.approx(coupling / (1 - coupling**2), rel=1e-4)
    assert estimate[0, 1] > 1.4 * np.tanh(coupling)


def test_the_mixtures_sweeps_find_the_librarys_clusters():
    points = datasets.load("old_faithful").to_numpy()
    prior = points.mean(axis=0), 0.1, 2, np.diag(points.var(axis=0))
    clusters = np.sort(mixture.cavi(points, 2).responsibilities.sum(axis=0))

    def finds_them(seed):
        start = np.random.default_rng(seed).dirichlet(np.ones(6), size=len(points))
        sizes = written("mixture.run_cavi")(points, start, 0.01, prior, 300).sum(axis=0)
        return np.allclose(np.sort(sizes), [0, 0, 0, 0, *clusters], atol=0.01)

    assert holds(finds_them, including=[0])


def test_a_step_of_lda_is_the_librarys():
    lam, x = np.array([[5.0, 2, 0.5], [1, 2, 7]]), np.array([[6, 1, 2], [0, 3, 9]])
    r = np.array([lda.local_step(each, dirichlet.expected_log(lam), 0.1)[1] for each in x])
    target = lda.global_step(lda.expected_counts(x, r), eta=0.3, scale=5)
    assert written("topics.run_svi")(lam, x[None], 10, 0.1, 0.3) == pytest.approx(target, abs=0.01)


def test_the_template_cuts_a_draw_into_parameters_of_any_shape():
    parameters = {"w": inference.simplex(3), "s": inference.positive(), "a": inference.real(2, 2)}
    [function] = [
        node
        for node in ast.parse(solution("own_model.by_name")).body
        if getattr(node, "name", "") == "by_name"
    ]
    names = {"np": np, "parameters": parameters}
    exec(ast.unparse(function), names)
    values = names["by_name"](np.array([0.2, 0.3, 0.5, 7, 1, 2, 3, 4]))
    assert {name: value.tolist() for name, value in values.items()} == {
        "w": [0.2, 0.3, 0.5],
        "s": 7,
        "a": [[1, 2], [3, 4]],
    }


R_AGAIN = "r = special.softmax(dirichlet.expected_log(gamma)[:, None] + b, axis=0); c += x * r"
ALL_AT_ONCE = "for i in range(len(b)):\n                m[i] = np.tanh(b[i] + J[i] @ m)"
RIGHT = [
    ("natural.natural_ascent", "eps**2 / 2  #", "(z - m) ** 2 / (2 * s**2) + 0.9189  #"),
    ("natural.natural_ascent", "phi = phi + delta", "phi += delta"),
    ("svi.regression_svi", "np.sum(D @ V * D, axis=1)", "[row @ V @ row for row in D]"),
    ("svi.regression_svi", "return V @ eta1, V, b", "return [np.linalg.solve(eta2, eta1), V, b]"),
    ("trust.linear_response", ALL_AT_ONCE, "m = np.tanh(b + J @ m)"),
    ("trust.linear_response", "in range(len(b))", "in reversed(range(len(b)))"),
    ("mixture.run_cavi", "digamma(alpha[k])", "dirichlet.expected_log(alpha)[k] - d * 0.57"),
    ("mixture.run_cavi", "r = odds /", "r[:] = odds /"),
    ("topics.run_svi", "c += x * r", R_AGAIN),
    ("topics.run_svi", "lam = lam + t", "lam += t"),
]
SLIPS = [
    ("natural.natural_ascent", " + np.log(s) + eps**2 / 2", "", "log p alone"),
    ("natural.natural_ascent", "np.sqrt(max_kl / kl)", "max_kl / kl", "cut too short"),
    ("natural.natural_ascent", "if kl > max_kl", "if True", "made longer"),
    ("natural.natural_ascent", "np.mean((f", "np.sum((f", "S times too long"),
    ("natural.natural_ascent", "F @ delta / 2", "F @ delta", "half of `max_kl`"),
    ("natural.natural_ascent", "+ eps**2 / 2", "- eps**2 / 2", "wrong sign"),
    ("svi.regression_svi", "10**2", "10", "as its variance"),
    ("svi.regression_svi", "np.eye(p) / 10**2 + ", "", "nothing from the prior"),
    ("svi.regression_svi", "squares.sum() / 2", "squares.sum()", "½ is missing"),
    ("svi.regression_svi", "eta1, V, b", "eta1, eta2, b", "returns V⁻¹"),
    ("svi.regression_svi", "n / len(rows)", "1", "all the data"),
    ("svi.regression_svi", " + np.sum(D @ V * D, axis=1)", "", "treats w as known"),
    ("trust.linear_response", "J[i] @ m", "J[i] @ m / 2", "halved"),
    ("trust.linear_response", "range(200)", "range(1)", "one sweep"),
    ("trust.linear_response", "J[i] @ m", "J[i, :i] @ m[:i]", "every j above i"),
    ("trust.linear_response", "J[i] @ m", "J[i, i:] @ m[i:]", "every j below i"),
    ("trust.linear_response", "J[i] @ m", "2 * J[i] @ m", "doubled"),
    ("mixture.run_cavi", "log_det / 2", "log_det", "counts double"),
    ("mixture.run_cavi", "- np.linalg.slogdet", "+ np.linalg.slogdet", "wrong sign"),
    ("mixture.run_cavi", "d / kappa", "1 / kappa", "one axis"),
    ("mixture.run_cavi", "digamma(alpha[k])", "np.log(alpha[k])", "need E[log πₖ]"),
    ("mixture.run_cavi", "C = C0 + (", "C = C0; C += (", "changes the prior"),
    ("topics.run_svi", "c += x * r", "c = x * r", "last document"),
    ("topics.run_svi", "n / len(batch)", "n / len(batches)", "n/T"),
    ("topics.run_svi", "gamma = alpha", "gamma = eta", "uses η"),
    ("topics.run_svi", "range(100)", "range(1)", "starting γ"),
]


@pytest.mark.parametrize(("key", "old", "new"), RIGHT)
def test_another_right_way_passes(key, old, new):
    assert [verdict.status for verdict in verdicts(key, old, new)] == ["correct"] * 2


@pytest.mark.parametrize(("key", "old", "new", "cause"), SLIPS)
def test_a_slip_in_the_solution_is_told_its_cause(key, old, new, cause):
    for verdict in verdicts(key, old, new):
        assert verdict.status == "wrong" and cause in verdict.message


KL_BY_ENTROPY = r"""
KL(q || p) = E_q[log q(beta)] - E_q[log p(beta)]
= (λ₁ - η) ψ(λ₁) + (λ₂ - η) ψ(λ₂) + (2η - λ₁ - λ₂) ψ(λ₁ + λ₂)
  + log(Gamma(λ₁ + λ₂) Gamma(η)^2 / (Gamma(λ₁) Gamma(λ₂) Gamma(2η)))
"""
SCATTER_BY_SQUARES = r"""
\sum_i r_i (x_i - m)^2 + \kappa_0 (m - m_0)^2
= \sum_i r_i x_i^2 + \kappa_0 m_0^2 - (\kappa_0 + N) m^2
= S + N \bar x^2 + \kappa_0 m_0^2 - \frac{(\kappa_0 m_0 + N \bar x)^2}{\kappa_0 + N}
"""
RATIOS_BY_SUBSTITUTION = """
E_q[w(z)^2] = lam^2 E_q[exp(z^2 (1/lam^2 - 1))]
= lam / sqrt(2 - 1/lam^2)
"""
RATIOS_BY_THE_HINT = "E_q[w(z)^2] = int p(z)^2/q(z) dz = E_p[w(z)] = lam / sqrt(2 - 1/lam^2)"
T_IN_ONE_STEP = "= (1 + x^2/nu)^(-(nu + 1)/2) / (sqrt(nu) B(1/2, nu/2))"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "working", "right", "slip"),
    [
        ("trust.derive_second_moment", RATIOS_BY_SUBSTITUTION, "sqrt(2 -", "sqrt(2 +"),
        ("trust.derive_second_moment", RATIOS_BY_THE_HINT, "p(z)^2", "p(z)"),
        ("mixture.derive_scatter", SCATTER_BY_SQUARES, "S + N", "S + 2 N"),
        ("topics.derive_kl", KL_BY_ENTROPY, "(2η -", "(η -"),
        ("own_model.derive_student_t", T_IN_ONE_STEP, "sqrt(nu)", "nu"),
    ],
)
def test_a_derivation_by_another_route_passes_and_a_slip_in_it_fails(key, working, right, slip):
    exercise = installed().exercise(key)
    true, false = (
        exercise.judge(exercise.observe(x)) for x in (working, working.replace(right, slip))
    )
    if working in (RATIOS_BY_THE_HINT, KL_BY_ENTROPY, T_IN_ONE_STEP):  # each skips the main step
        assert has_the_result(true), true.message
    else:
        assert true.status == "correct", true.message
    assert false.status == "wrong", false.message
