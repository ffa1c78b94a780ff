"""Each answer of the mark scheme by another route, and answers as students really write them."""

from collections import Counter, defaultdict

import autograd.numpy as np
import nbformat
import pytest
import sympy as sp
from autograd import elementwise_grad, grad
from results import has_the_result
from scipy.stats import norm
from sympy.stats import Normal, variance

from vi_helpers import datasets
from vi_helpers.chapters.advi import counties, graphs, plots, rules
from vi_helpers.chapters.advi import exercises as scheme
from vi_helpers.chapters.advi.exercises import d, sigma, theta
from vi_helpers.chapters.advi.reverse_mode import u, w
from vi_helpers.inference import advi, autodiff
from vi_helpers.inference.natural import natural_gradient
from vi_helpers.inference.parameters import read_parameters
from vi_helpers.models import radon

EXERCISE = {exercise.name: exercise for exercise in scheme.EXERCISES}


def verdict(name, answer):
    return EXERCISE[name].judge(EXERCISE[name].observe(answer))


def is_answer(name, answer):
    return verdict(name, answer).status == "correct"


@pytest.fixture(scope="module")
def sources(checkout):
    notebook = nbformat.read(checkout / "solutions" / f"{scheme.NOTEBOOK}.ipynb", 4)
    return {cell.id: cell.source for cell in notebook.cells}


@pytest.fixture(scope="module")
def solution(sources):
    """The names that some of the solution's own cells define."""
    names = {}
    for cell in ("set-up", "backward-answer", "reverse-mode-answer", "radon-model"):
        exec(sources[cell], names)
    return names


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        ("backward", "adjoint[output] = 1.0", "", "stays at zero"),
        ("reverse_mode", "power * self", "self", "lacks a factor"),
        ("reverse_mode", "Node(np.log(self.value)", "Node(self.value", "np.log(x) ** 2"),
        ("mean_field_advi", ", start=1", "", "divide by zero"),
        ("mean_field_advi", "phi + rho", "phi - rho", "downhill"),
        ("mean_field_advi", "grad(elbo)(phi, eps)", "grad(elbo)(phi, noise[0])", "of the first"),
        ("full_rank_gradient", "np.sum(np.diag(A))", "np.trace(L)", "add up the logs"),
        ("full_rank_gradient", "np.diag(np.exp(", "(np.exp(", "to every row"),
        ("full_rank_gradient", "np.mean", "np.sum", "noise=[[0, 1], [0, -1]]"),
        ("path_gradient", "log_density(z) -", "log_density(z) / len(z) -", "S times too small"),
    ],
)
def test_a_slip_in_the_solution_gets_its_cause_or_a_small_call(
    sources, solution, name, old, new, says
):
    source, names = sources[f"{name.replace('_', '-')}-answer"], dict(solution)
    assert source.count(old) == 1
    exec(source.replace(old, new), names)
    judged = verdict(name, names[name])
    assert judged.status == "wrong" and says in judged.message


def test_the_students_class_and_sweep_agree_with_autograd(solution, monkeypatch):
    monkeypatch.setattr(graphs, "np", np)
    own = rules.reverse_mode(solution["Node"], solution["backward"])
    for f, point in graphs.functions(np.random.default_rng(0)):
        wanted = [3] if f is graphs.branch else grad(f, tuple(range(len(point))))(*point)
        for ours in (own, autodiff.gradient, rules.reverse_mode(rules.Rules)):
            assert ours(f, point) == pytest.approx([float(each) for each in wanted], rel=1e-12)


def test_autograd_itself_is_no_answer():
    assert not is_answer("reverse_mode", lambda f, point: grad(lambda x: f(*x))(np.array(point)))


def test_the_answer_to_adjoints_is_derived_afresh():
    nudge_a, nudge_b = sp.symbols("nudge_a nudge_b")
    a = u * w + nudge_a
    y = a * (sp.log(a) + nudge_b) + w**2
    slopes = [y.diff(each).subs({nudge_a: 0, nudge_b: 0}) for each in (nudge_b, nudge_a, w)]
    assert is_answer("adjoints", slopes)


def counting_children(output, inputs):
    children, waiting = Counter(), [output]
    while waiting:
        for parent, _ in waiting.pop().parents:
            children[parent] += 1
            if children[parent] == 1:
                waiting.append(parent)
    output.grad, ready = 1, [output]
    while ready:
        node = ready.pop()
        for parent, slope in node.parents:
            parent.grad = getattr(parent, "grad", 0) + slope * node.grad
            children[parent] -= 1
            if not children[parent]:
                ready.append(parent)
    return np.array([node.grad for node in inputs])


def by_longest_way(output, inputs):
    depth, layer = {}, {output}
    for level in range(100):
        depth |= dict.fromkeys(layer, level)
        layer = {parent for node in layer for parent, _ in node.parents}
    return graphs.sweep(sorted(depth, key=depth.get), output, inputs)


@pytest.mark.parametrize("answer", [counting_children, by_longest_way])
def test_other_right_sweeps_pass(answer):
    assert is_answer("backward", answer)


def test_following_every_path_is_refused_for_its_cost():
    def backward(output, inputs):
        adjoint = defaultdict(float)

        def push(node, share):
            adjoint[node] += share
            for parent, slope in node.parents:
                push(parent, share * slope)

        push(output, 1)
        return [adjoint[node] for node in inputs]

    judged = verdict("backward", backward)
    assert (judged.status, judged.message) == ("wrong", graphs.EVERY_PATH)


def sweeping(order=lambda nodes: nodes[::-1], add=True, mark=lambda node: node, edges=list):
    """A student's sweep, with room for one slip."""

    def backward(output, inputs):
        listed, seen = [], []

        def visit(node):
            if mark(node) not in seen:
                seen.append(mark(node))
                for parent, _ in node.parents:
                    visit(parent)
                listed.append(node)

        visit(output)
        bar = {id(output): 1}
        for node in order(listed):
            for parent, slope in edges(node.parents):
                bar[id(parent)] = add * bar.get(id(parent), 0) + slope * bar.get(id(node), 0)
        return [bar.get(id(node), 0) for node in inputs]

    return backward


@pytest.mark.parametrize(
    ("slip", "says"),
    [
        ({"add": False}, "keeps only the last contribution"),
        ({"order": list}, "from the inputs to the output"),
        ({"mark": lambda node: object()}, "processed twice"),
        ({"edges": lambda parents: dict(parents).items()}, "output=<x * x>"),
        ({"mark": lambda node: node.value}, "The simplest call that fails"),
        ({"order": lambda nodes: sorted(nodes, key=lambda n: -n.value)}, "The simplest call"),
    ],
)
def test_the_classic_slips_are_caught(slip, says):
    assert is_answer("backward", sweeping())
    judged = verdict("backward", sweeping(**slip))
    assert judged.status == "wrong" and says in judged.message


def test_adam_in_place_and_in_another_order():
    def adam_step(phi, r, v, g, t, rho):
        r += (g - r) / 10
        v += (g * g - v) / 1000
        root = (1 - 0.999**t) ** 0.5
        phi += rho * root / (1 - 0.9**t) * r / (v**0.5 + 1e-8 * root)
        return [phi, r, v]

    assert is_answer("adam_step", adam_step)


def test_the_answer_to_slopes_in_u_is_derived_afresh():
    slopes = []
    for g, name in [(sp.exp(u), sigma), (1 / (1 + sp.exp(-u)), theta)]:
        [inverse] = sp.solve(g - name, u)
        slopes.append((d * g + sp.log(g.diff(u))).diff(u).subs(u, inverse))
    assert is_answer("slopes_in_u", [sp.simplify(each) for each in slopes])


def test_advi_with_the_chain_rule_by_hand_and_autograds_own_adam():
    from autograd.misc.optimizers import adam

    def mean_field_advi(log_density, noise, rho):
        def downhill(phi, t):
            offsets = np.exp(phi[1]) * noise[t]
            slopes = elementwise_grad(log_density)(phi[0] + offsets)
            return -np.array([slopes.mean(axis=0), (slopes * offsets).mean(axis=0) + 1])

        start = np.zeros((2, noise.shape[-1]))
        m, log_s = adam(downhill, start, num_iters=len(noise), step_size=rho)
        return m, np.exp(log_s)

    assert is_answer("mean_field_advi", mean_field_advi)


def test_the_full_rank_gradient_entry_by_entry():
    def full_rank_gradient(log_density, m, A, noise):
        L = np.tril(A)
        np.fill_diagonal(L, np.exp(A.diagonal()))
        slopes = elementwise_grad(log_density)(np.array([m + L @ eps for eps in noise]))
        in_A = np.zeros(A.shape)
        for i, j in zip(*np.tril_indices(len(m)), strict=True):
            in_L = np.mean(slopes[:, i] * noise[:, j])
            in_A[i, j] = in_L * L[i, i] + 1 if i == j else in_L
        return slopes.mean(axis=0), in_A

    assert is_answer("full_rank_gradient", full_rank_gradient)


def test_the_variances_of_both_estimators():
    z, m, mu = sp.symbols("z m mu", real=True)
    s = sp.Symbol("s", positive=True)
    log_p, log_q = -((z - mu) ** 2) / (2 * sigma**2), -((z - m) ** 2) / (2 * s**2)
    draw = m + s * Normal("noise", 0, 1)
    path, plain = (variance(f.diff(z).subs(z, draw)) for f in (log_p - log_q, log_p))
    assert has_the_result(verdict("path_variance", f"Var[f'(z)] = {sp.factor(path)}"))
    assert sp.simplify(plain - s**2 / sigma**4) == 0
    assert verdict("path_variance", "Var[f'(z)] = 1/s^2 + s^2/sigma^4").status == "wrong"


def test_the_path_gradient_is_the_whole_gradient_without_the_score():
    def path_gradient(log_density, m, log_s, noise):
        def log_q(z, phi):
            return np.sum(-phi[1] - ((z - phi[0]) / np.exp(phi[1])) ** 2 / 2, axis=1)

        def elbo(phi):
            z = phi[0] + np.exp(phi[1]) * noise
            return np.mean(log_density(z) - log_q(z, phi))

        phi, z = np.array([m, log_s]), m + np.exp(log_s) * noise
        return grad(elbo)(phi) + grad(lambda phi: np.mean(log_q(z, phi)))(phi)

    assert is_answer("path_gradient", path_gradient)


def test_rao_blackwellisation_keeps_the_mean_and_takes_the_variance_from_d_plus_1_to_2():
    """A baseline from the other nine of ten draws leaves a ninth of one draw's variance."""
    rng, dim = np.random.default_rng(0), 50
    phi = np.repeat([1.0, 0.0], dim)
    naive = plots.ESTIMATORS["score function, baseline"]
    for estimator, of_one_draw in [(naive, dim + 1), (plots.rao_blackwellised, 2)]:
        estimates = np.array([estimator(phi, rng=rng)[0] for _ in range(2000)])
        assert abs(estimates.mean() + 1) < 4 * np.sqrt(of_one_draw / 9 / 2000)
        assert estimates.var() == pytest.approx(of_one_draw / 9, rel=0.2)


def test_a_jump_biases_the_pathwise_gradient_and_a_corner_does_not():
    """Evenly spaced quantiles stand for the noise, and each true mean has a closed form."""
    noise, m = norm.ppf(np.arange(0.5, 10_000) / 10_000), 0.3

    def pathwise(term):
        return grad(lambda m: np.mean(term(m + noise) - (m + noise) ** 2 / 2))(m)

    of_jump, of_corner = 2 * norm.pdf(m) - m, 2 * norm.cdf(m) - 1 - m
    assert of_jump > 0 > pathwise(lambda z: np.where(z > 0, 2.0, 0.0)) == pytest.approx(-m)
    assert pathwise(np.abs) == pytest.approx(of_corner, abs=1e-3)


def test_advi_refuses_the_notebooks_jump(sources, solution):
    names = dict(solution)
    exec(sources["jump-shown"], names)
    with pytest.raises(ValueError, match="jumps near"):
        advi.fit(lambda z: names["with_a_jump"](z[:, 0]), 1, step_sizes=np.linspace(0.1, 0, 50))


def test_a_mean_field_natural_gradient_does_not_straighten_a_diagonal_ridge():
    """q has the best sds of its family, and its mean is wrong by `error`."""
    precision, error = np.linalg.inv([[1, 0.99], [0.99, 1]]), np.array([1.0, 0.8])
    gradient = -precision @ error
    phi = np.append(error, -np.log(np.diag(precision)) / 2)
    step = natural_gradient(np.append(gradient, [0, 0]), phi)[:2]
    assert step == pytest.approx((1 - 0.99**2) * gradient)
    assert -step @ error < 0.2 * np.linalg.norm(step) * np.linalg.norm(error)


def test_the_notebooks_radon_and_both_hand_gradients_agree_with_autograd(solution):
    def non_centred(mu, b, tau, sigma, a):
        levels = mu[:, None] + tau[:, None] * a
        return solution["log_joint"](mu, b, tau, sigma, levels) + 85 * np.log(tau)

    model = radon.model(datasets.load("radon"))
    assert solution["parameters"] == model.parameters
    values = read_parameters(model.parameters).by_name(
        np.random.default_rng(0).normal(size=(3, 89))
    )
    for form, written in [
        (model, solution["log_joint"]),
        (counties.NonCentred(model), non_centred),
    ]:
        assert form.log_joint(**values) == pytest.approx(written(**values), rel=1e-12)
        slopes = elementwise_grad(lambda each, f=written: f(**each))(values)
        for name, slope in form.gradient(**values).items():
            assert slope == pytest.approx(slopes[name], rel=1e-9)
