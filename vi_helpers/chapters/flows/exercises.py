"""Mark scheme for 17_flows: a change of variables, coupling layers, and what a flow misses."""

import numpy as np
import sympy as sp

from vi_helpers.chapters.flows import functions
from vi_helpers.chapters.flows.functions import bend, lean, log_joint, wave
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.inference import flows
from vi_helpers.inference.gaussian import LOG_2PI

NOTEBOOK = "17_flows"

eps, u1, u2, dm, ds = sp.symbols("epsilon u1 u2 dm ds", real=True)
c, s, w = sp.symbols("c s w", positive=True)
log_q0 = -(eps**2) / 2 - sp.log(2 * sp.pi) / 2
slope = 1 + 3 * c * eps**2

POINTS = np.array([[1.0, 2], [-2, 0], [0, -1]])
ONE_CONSTANT = "The constant of log q₀ is wrong. Each of the two coordinates has its own −½ log 2π."

EXERCISES = [
    Formula(
        "stretch",
        answer=log_q0 - sp.log(slope),
        mistakes=[
            Mistake(log_q0, "This is log q₀ alone. Where T stretches, the density is lower."),
            Mistake(log_q0 + sp.log(slope), "Where the map is steep, should q be higher or lower?"),
            Mistake(log_q0 - slope, "The density is divided by the slope. Take the log of both."),
            Mistake(
                log_q0.subs(eps, eps + c * eps**3) - sp.log(slope),
                "This has q₀ at z. The base density must be evaluated at ε.",
            ),
            Mistake(-(eps**2) / 2 - sp.log(slope), "Keep the normalising constant of q₀."),
            Mistake(log_q0 - sp.log(3 * c * eps**2), "T has two terms, and each has a slope."),
        ],
        hints=["Differentiate T in ε.", "Write out log N(ε; 0, 1), and take the log of the rule."],
    ),
    Formula(
        "jacobian",
        answer=sp.Matrix([[1, 0], [dm + ds * u2, s]]),
        mistakes=[
            Mistake(sp.diag(1, s), "z₂ depends on u₁ too, through both m and s."),
            Mistake(sp.Matrix([[1, 0], [dm, s]]), "The scale is a function of u₁ as well."),
            Mistake(sp.Matrix([[1, 0], [dm + ds, s]]), "What multiplies s(u₁) in z₂?"),
            Mistake(
                sp.Matrix([[1, dm + ds * u2], [0, s]]),
                "This is the transpose. A row belongs to one z, and a column to one u.",
            ),
        ],
        hints=[
            "The first row holds the derivatives of z₁, in u₁ and then in u₂.",
            "When you differentiate in u₂, m(u₁) and s(u₁) are constants. In u₁ they are not.",
        ],
    ),
    Function(
        "couple",
        answer=functions.couple,
        inputs=lambda rng: [(bend, POINTS), (wave, rng.normal(size=(5, 2)))],
        rebuilds=[flows.forward],
        keeps={"u": "the points"},
        mistakes=[
            Mistake(functions.couple_without_exp, "This multiplies by log s, and not by s."),
            Mistake(functions.couple_shifting_first, "This scales the shift too. Scale u₂ alone."),
            Mistake(
                functions.couple_reading_the_moved,
                "The layer must be given the coordinate that is kept, or it could not be undone.",
            ),
            Mistake(functions.couple_reporting(np.exp), "This is the determinant. Give its log."),
            Mistake(
                functions.couple_reporting(np.negative),
                "This is the change in log q. Give the log determinant itself.",
            ),
            Mistake(
                functions.couple_reporting(np.sum),
                "Each point has its own determinant, so do not add them up.",
            ),
        ],
        hints=[
            "`m, log_s = layer(u[:, 0])` gives two arrays. `np.column_stack` joins two columns.",
            "Take the determinant of your matrix in Exercise #jacobian. What does its zero remove?",
        ],
    ),
    Formula(
        "exact_layer",
        answer=[2 * u1, u1 / 2 + sp.log(3)],
        mistakes=[
            Mistake([2 * u1, u1 + sp.log(9)], "This is the log of the variance. s is an sd."),
            Mistake([2 * u1, 3 * sp.exp(u1 / 2)], "This is s. Give its log."),
            Mistake([2 * u1, 9 * sp.exp(u1)], "This is the variance. Find s, and give its log."),
            Mistake([2 * u1, u1 + sp.log(3)], "The root of the variance changes both its factors."),
            Mistake([2 * u1, u1 / 2 + sp.log(9)], "Take the root of the 9 as well."),
            Mistake(
                [-2 * u1, -u1 / 2 - sp.log(3)], "The layer goes from the noise to z, and not back."
            ),
        ],
        hints=[
            "Hold u₁ fixed. Then z₂ is a constant plus a constant times a standard normal.",
            "Match its mean and its variance to the posterior's, and remember that z₁ = u₁.",
        ],
    ),
    Derivation(
        "derive_elbo",
        given=[
            "s > 0",
            "p(z_1, z_2) = N(z_1; 0, 1) N(z_2; z_1^2 - 1, 1/4)",
            "q(z_1, z_2) = N(z_1; 0, 1) N(z_2; b (z_1^2 - 1), s^2)",
            "epsilon_1 = z_1",
            "epsilon_2 = (z_2 - b (z_1^2 - 1)) / s",
            "q_0(epsilon_1, epsilon_2) = e^(-(epsilon_1^2 + epsilon_2^2)/2) / (2 pi)",
            "J = [[1, 0], [2 b z_1, s]]",
        ],
        start="E_q[log p(z_1, z_2) - log q(z_1, z_2)]",
        end="log(2 s) + 1/2 - 2 s^2 - 4 (b - 1)^2",
        hints=[
            "log q is log N(ε₁; 0, 1) + log N(ε₂; 0, 1), minus the log determinant. The first of "
            "these cancels with a term of log p.",
            "z₂ − (z₁² − 1) = (b − 1)(ε₁² − 1) + s ε₂. Its square's cross term has mean zero.",
        ],
        remark="Minus this is the KL. Compare it with the widget's, with the flare at zero.",
    ),
    Function(
        "flow_elbo",
        answer=functions.flow_elbo,
        inputs=lambda rng: [
            ([bend], log_joint, POINTS),
            ([bend, lean], log_joint, POINTS),
            ([wave, lean, wave], log_joint, rng.normal(size=(6, 2))),
            ([lean, wave, wave, lean, wave], log_joint, rng.normal(size=(4, 2))),
        ],
        rebuilds=[flows.elbo, flows.forward],
        keeps={"eps": "the noise"},
        mistakes=[
            Mistake(
                functions.elbo_without_determinants,
                "This takes log q to be log q₀(ε). Each layer changes the density too.",
            ),
            Mistake(
                functions.elbo_less_determinants,
                "Look at the sign of the log determinants. Spreading q out raises its entropy.",
            ),
            Mistake(
                functions.elbo_with_last_determinant,
                "Only the last layer's log determinant is counted. Keep a running total.",
            ),
            Mistake(
                functions.elbo_with_base_at_z,
                "This has q₀ at the final points. Evaluate it at the noise, before any layer. "
                "Did the loop overwrite that?",
            ),
            Mistake(
                functions.elbo_without_turns,
                "Every layer here moves the second coordinate. The coordinates must alternate.",
            ),
            Mistake(
                functions.elbo_moving_the_first_first,
                "The two coordinates are swapped. The first layer keeps the first coordinate.",
            ),
            Mistake(
                lambda layers, log_p, eps: len(eps) * functions.flow_elbo(layers, log_p, eps),
                "This adds up the draws. The ELBO is their mean.",
            ),
            Mistake(
                functions.elbo_left_swapped,
                "After an odd number of layers, your two columns are still swapped.",
            ),
            Mistake(lambda *given: functions.flow_elbo(*given) - LOG_2PI / 2, ONE_CONSTANT),
            Mistake(
                lambda *given: functions.flow_elbo(*given) - LOG_2PI,
                "Keep the normalising constant of q₀, or the result is not a bound on log p(x).",
            ),
        ],
        hints=[
            "Start with a list of the two columns of `eps`, and with log q₀ of each row. Update "
            "both at each layer. At the end, `np.stack(columns, axis=1)` joins the columns.",
            "In `for i, layer in enumerate(layers)`, column `i % 2` is kept, and the other moves.",
        ],
    ),
    Function(
        "flow_log_density",
        answer=functions.flow_log_density,
        inputs=lambda rng: [
            ([bend], POINTS),
            ([wave, lean], POINTS),
            ([wave, lean, wave], rng.normal(size=(6, 2))),
            ([lean, wave, wave, lean], rng.normal(size=(4, 2))),
        ],
        rebuilds=[flows.log_density],
        keeps={"z": "the points"},
        mistakes=[
            Mistake(
                functions.density_without_determinants,
                "This is log q₀ at the right noise. The layers changed the density too.",
            ),
            Mistake(
                functions.density_plus_determinants,
                "Look at the sign. The rule for log q is the same in both directions.",
            ),
            Mistake(
                functions.density_with_base_at_z,
                "This has q₀ at z. Evaluate it at the noise, which the inverse map gives you.",
            ),
            Mistake(
                functions.density_first_layer_first,
                "This inverts the first layer first. Which layer was applied last?",
            ),
            Mistake(
                functions.density_renumbered,
                "The layers are numbered again after they are reversed. Each must keep the "
                "coordinate that it kept on the way forward.",
            ),
            Mistake(
                functions.density_scale_first,
                "A layer scales and then shifts. In which order must those be inverted?",
            ),
            Mistake(lambda *given: functions.flow_log_density(*given) + LOG_2PI / 2, ONE_CONSTANT),
            Mistake(
                lambda *given: functions.flow_log_density(*given) + LOG_2PI,
                "Keep the normalising constant of q₀, or q does not integrate to one.",
            ),
        ],
        hints=[
            "A layer's output still has the kept coordinate, so you can find its m and s again.",
            "Go through `reversed(range(len(layers)))`. What is left at the end is the noise.",
        ],
    ),
    Choice(
        "tails",
        answer="c",
        options={
            "a": "A layer adds at most a fixed amount, and multiplies by at most a fixed amount. "
            "What can a hundred such layers do?",
            "b": "Training changes the weights, but m and s are bounded whatever the weights are.",
            "c": "For some constants A and B, ‖z‖ ≤ A + B‖ε‖, and large noise is very rare. "
            "So p/q grows without limit along the banana's arms.",
            "d": "Every z comes from some ε, and q₀ is positive at every ε.",
        },
        hints=[
            "If |m| ≤ M and s ≤ S, how large can |m + s u| be? And after a second layer?",
            "How large must the noise be, for z to be very large? How rare is such noise?",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "You expect a flexible q to find both peaks. Compare with the figure below.",
            "b": "You expect the peaks' weights to decide. Compare with the figure below.",
            "c": "You expect the starting point to decide. Compare with the figure below.",
            "d": "You expect q to cover all of p. Compare with the figure below.",
        },
        hints=["Any answer earns the point.", "At which points does training evaluate p?"],
    ),
    Formula(
        "missed_peak",
        answer=-sp.log(w),
        mistakes=[
            Mistake(sp.log(w), "A KL is never negative. Which of q and p is the higher here?"),
            Mistake(-sp.log(1 - w), "w is the weight of the peak that q has found."),
            Mistake(sp.log(1 - w), "A KL is never negative. And which peak has q found?"),
            Mistake(-w * sp.log(w), "The average is under q, which has all of its mass here."),
            Mistake(0, "q has the shape of this peak, but does it have the same height?"),
        ],
        hints=[
            "The KL averages log q − log p over draws from q. Where do those lie?",
            "There, p₂ is practically zero. So what is the ratio q/p?",
        ],
    ),
    Written(
        "explain",
        hints=[
            "At which points are the ELBO, its gradient and the ratios computed?",
            "In a real problem log p(x) is unknown. What could you compare one run's ELBO with?",
        ],
    ),
]
