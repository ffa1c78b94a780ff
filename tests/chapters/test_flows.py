"""Each answer of 17_flows again, by another route, and what its figures compute."""

from functools import partial

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

from vi_helpers.chapters.flows import exercises, functions, measures, plots
from vi_helpers.chapters.flows.exercises import c, dm, ds, eps, s, u1, u2, w
from vi_helpers.inference import flows
from vi_helpers.models.shapes import BANANA, FUNNEL, TWO_PEAKS, Bent

SCHEME = {exercise.name: exercise for exercise in exercises.EXERCISES}
RNG = np.random.default_rng(0)
NOISE, FLOW = RNG.normal(size=(6, 2)), RNG.normal(scale=0.4, size=(3, 4, 5))
LAYERS = [partial(lambda layer, kept: flows.network(layer, kept)[:2], layer) for layer in FLOW]


def verdict(name, answer):
    return SCHEME[name].judge(SCHEME[name].observe(answer))


def test_the_stretched_density_is_the_slope_of_the_distribution_function():
    noise = np.linspace(-3, 3, 6001)
    slope = np.gradient(stats.norm.cdf(noise), noise + 0.7 * noise**3, edge_order=2)
    log_q = sp.lambdify([eps, c], SCHEME["stretch"].answer)(noise, 0.7)
    assert np.exp(log_q) == pytest.approx(slope, rel=1e-4)


def test_the_jacobian_of_any_shift_and_scale():
    shift, scale = sp.Function("m")(u1), sp.Function("s")(u1)
    ours = SCHEME["jacobian"].answer.subs({dm: shift.diff(u1), ds: scale.diff(u1), s: scale})
    assert ours == sp.Matrix([u1, shift + scale * u2]).jacobian([u1, u2])


def test_the_exact_layer_has_the_stated_density():
    z1, z2 = NOISE.T
    expected = stats.norm.logpdf(z1) + stats.norm.logpdf(z2, 2 * z1, np.sqrt(9 * np.exp(z1)))
    layer = sp.lambdify(u1, SCHEME["exact_layer"].answer)
    assert functions.flow_log_density([layer], NOISE) == pytest.approx(expected)


@pytest.mark.parametrize(("bend", "width"), [(0, 1), (1, 0.5), (1.4, 0.2)])
def test_the_derived_elbo_is_minus_the_widgets_kl(bend, width):
    end = sp.parse_expr(SCHEME["derive_elbo"].end, transformations="all")
    gap = measures.kl(measures.of_shape(Bent("q", bend, 0, width)), BANANA)
    assert float(end.subs({"b": bend, "s": width})) == pytest.approx(-gap, abs=1e-5)


def test_the_three_functions_agree_with_the_library():
    z, log_det = SCHEME["couple"].answer(LAYERS[0], NOISE)
    expected_z, log_q = flows.forward(FLOW[:1], NOISE)
    assert z == pytest.approx(expected_z)
    assert log_det == pytest.approx(stats.norm.logpdf(NOISE).sum(axis=1) - log_q)
    bound = SCHEME["flow_elbo"].answer(LAYERS, BANANA.log_density, NOISE)
    assert bound == pytest.approx(flows.elbo(FLOW, BANANA.log_density, NOISE))
    density = SCHEME["flow_log_density"].answer(LAYERS, NOISE)
    assert density == pytest.approx(flows.log_density(FLOW, NOISE))


def test_the_price_of_a_peak():
    def nearer_peak(noise):
        return [-1, 0] + 0.6 * noise, stats.norm.logpdf(0.6 * noise, 0, 0.6).sum(axis=1)

    price = float(SCHEME["missed_peak"].answer.subs(w, 0.3))
    assert measures.kl(nearer_peak, TWO_PEAKS) == pytest.approx(price)


def test_far_along_the_bananas_arm_a_flows_log_density_falls_with_the_square():
    arm = BANANA.from_noise(np.array([[1e4, 0], [1e5, 0]]))  # the second is 100 times as far
    near, far = flows.log_density(FLOW, arm)
    assert np.log(far / near) / np.log(100) == pytest.approx(2, abs=0.01)


def test_the_best_gaussians_have_their_closed_form_kl_however_they_are_turned():
    variance = max(np.roots([16, 1, -1]))  # of z₁, where the banana's KL is least
    banana = (variance - 1 - np.log(variance)) / 2 + 4 * variance**2
    for target, least in [(BANANA, banana), (FUNNEL, np.log(3) / 2)]:
        for turned in (target, target.turned(45)):
            q = measures.of_gaussian(measures.best_gaussian(turned))
            assert measures.kl(q, turned) == pytest.approx(least, abs=1e-4)


def test_the_funnels_mass_beyond_a_distance_is_an_integral_over_z1():
    def beyond(z1):
        return stats.norm.pdf(z1) * 2 * stats.norm.sf(np.sqrt(12**2 - z1**2) / np.exp(z1))

    [ours] = measures.mass_beyond(measures.of_shape(FUNNEL.turned(45)), np.array([12.0]))
    assert ours == pytest.approx(integrate.quad(beyond, -10, 10)[0], rel=0.02)


def test_the_widget_can_make_either_posterior_exactly():
    scene = plots.OneLayer()
    assert "banana: 0.00" in scene.show(bend=1, flare=0, width=0.5)
    assert "funnel: 0.00" in scene.show(bend=0, flare=1, width=1)


def test_a_whole_number_of_layers_in_the_widget_is_the_start_of_the_flow():
    scene = plots.Layers(BANANA, FLOW)
    scene.show(2)
    assert scene.cloud.get_xydata() == pytest.approx(flows.forward(FLOW[:2], plots.NOISE)[0])


def test_flows_of_unequal_depths_are_not_drawn_on_one_axis():
    with pytest.raises(ValueError, match="same depths"):
        plots.scores({BANANA: [FLOW], FUNNEL: [FLOW[:1]]})


def elbo_by_swapping(swap_back):
    def flow_elbo(layers, log_joint, eps):
        a, b = eps.T
        entropy = -stats.multivariate_normal([0, 0]).logpdf(eps).mean()
        for layer in layers:
            m, log_s = layer(a)
            a, b, entropy = b * np.exp(log_s) + m, a, entropy + log_s.mean()
        columns = (b, a) if swap_back and len(layers) % 2 else (a, b)
        return log_joint(np.array(columns).T).mean() + entropy

    return flow_elbo


def elbo_in_place(layers, log_joint, eps):
    log_q = stats.norm.logpdf(eps).sum(axis=1)
    for i, layer in enumerate(layers):
        m, log_s = layer(eps[:, i % 2])
        eps[:, 1 - i % 2] = m + np.exp(log_s) * eps[:, 1 - i % 2]
        log_q -= log_s
    return np.mean(log_joint(eps) - log_q)


def couple_by_rows(layer, u):
    rows = [(a, *layer(a), b) for a, b in u]
    return [[a, m + np.e**log_s * b] for a, m, log_s, b in rows], [row[2] for row in rows]


def test_untidy_answers_pass_and_their_slips_are_named():
    assert verdict("couple", couple_by_rows).status == "correct"
    assert verdict("flow_elbo", elbo_by_swapping(True)).status == "correct"
    assert "still swapped" in verdict("flow_elbo", elbo_by_swapping(False)).message
    assert "changes the noise" in verdict("flow_elbo", elbo_in_place).message


def test_a_derivation_may_use_the_notebooks_q0_and_jacobian():
    working = r"""
    = E_q[log p(z_1, z_2) - log q_0(eps_1, eps_2) + \log |\det J|]
    = log 2s + 1/2 - 2s² - 4(1 - b)²
    """
    assert verdict("derive_elbo", working).status == "correct"
    assert verdict("derive_elbo", working.replace("+ \\log", "- \\log")).status == "wrong"


def test_a_flow_that_starts_with_the_wrong_coordinate_is_told_so():
    def flow_elbo(layers, log_joint, eps):
        z, log_q = eps.copy(), stats.norm.logpdf(eps).sum(axis=1)
        for i, layer in enumerate(layers):
            m, log_s = layer(z[:, 1 - i % 2])
            z[:, i % 2] = m + np.exp(log_s) * z[:, i % 2]
            log_q -= log_s
        return np.mean(log_joint(z) - log_q)

    assert "two coordinates are swapped" in verdict("flow_elbo", flow_elbo).message


def test_a_derivation_by_the_entropy_passes_and_a_wrong_sign_is_caught():
    working = """
    = E_q[log p(z_1, z_2)] + log(2 pi) + 1 {} log s
    = log 2 - 1/2 - 2 E_q[(z2 - z1^2 + 1)^2] + 1 + log s
    = log 2s + 1/2 - 2s² - 4(1 - b)²
    """
    assert verdict("derive_elbo", working.format("+")).status == "correct"
    slipped = verdict("derive_elbo", working.format("-"))
    assert (slipped.status, slipped.step) == ("wrong", 2)


def test_the_widget_counts_the_draws_that_leave_its_frame():
    scene = plots.OneLayer()
    caption = scene.show(bend=0, flare=1.2, width=1)
    z2 = np.exp(1.2 * plots.NOISE[:, 0]) * plots.NOISE[:, 1]
    assert caption.endswith(f"beyond the frame: {np.sum((z2 < -4) | (z2 > 5))}")
    assert "beyond" not in scene.show(bend=0, flare=0, width=0.5)
