"""Mark scheme for 14_autodiff_and_advi: reverse mode, Adam, and ADVI with its two estimators."""

from functools import partial

import numpy as np
import sympy as sp

from vi_helpers.chapters.advi import ascents
from vi_helpers.chapters.advi.ascents import ascend_elbo, coupled, gradient_of, normal_at_two
from vi_helpers.chapters.advi.reverse_mode import REVERSE_MODE
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.inference import adam, advi

NOTEBOOK = "14_autodiff_and_advi"

sigma, theta = sp.symbols("sigma theta", positive=True)
d = sp.Symbol("d", real=True)

DOWNHILL = "This steps downhill, as if to minimise a loss. We maximise the ELBO."

EXERCISES = [
    Choice(
        "predict",
        answer=None,
        options={
            "a": "You expect the other unknowns not to matter. Compare with the figure.",
            "b": "You expect the variance to grow as √D. Compare with the figure.",
            "c": "You expect the variance to grow as D. Compare with the figure.",
            "d": "You expect the variance to grow as D². Compare with the figure.",
        },
        hints=["Any guess earns the point.", "Which unknowns make log p − log q vary?"],
    ),
    *REVERSE_MODE,
    Function(
        "adam_step",
        answer=ascents.adam_step,
        inputs=lambda rng: [
            (np.zeros(2), np.zeros(2), np.zeros(2), np.array([2.0, -50]), 1, 0.1),
            (np.ones(2), np.array([0.2, -5]), np.array([0.004, 2.5]), np.array([1.0, 10]), 2, 0.1),
            (np.zeros(2), np.zeros(2), np.zeros(2), np.array([0.0001, 0]), 1, 0.1),
            (*rng.normal(size=(2, 3)), rng.uniform(0.1, 1, 3), rng.normal(size=3), 20, 0.05),
        ],
        rebuilds=[adam.step],
        mistakes=[
            Mistake(
                ascents.uncorrected,
                "The bias correction is missing. The weights in r and v do not yet sum to 1.",
            ),
            Mistake(
                ascents.corrected_without_t,
                "This is right only at the first step. The sum of the weights depends on t.",
            ),
            Mistake(
                ascents.returns_corrected,
                "φ is right, but r and v are returned with their bias correction, so the next step "
                "would correct them again. Use the correction only in the update of φ.",
            ),
            Mistake(ascents.without_root, "v is a mean square. Divide by its square root."),
            Mistake(ascents.tiny_under_the_root, "The 10⁻⁸ belongs outside the square root."),
            Mistake(ascents.downhill, DOWNHILL),
        ],
        hints=[
            "Update r and v first, and then update φ with their new values.",
            "Divide r by 1 − β₁ᵗ and v by 1 − β₂ᵗ, and store the results under new names.",
        ],
    ),
    Formula(
        "slopes_in_u",
        answer=[d * sigma + 1, d * theta * (1 - theta) + 1 - 2 * theta],
        mistakes=[
            Mistake(
                [d * sigma, d * theta * (1 - theta)],
                "This is the chain rule alone. The log-Jacobian depends on u too.",
            ),
            Mistake(
                [d + 1, d + 1 - 2 * theta],
                "d is a derivative in the parameter. How fast does the parameter change with u?",
            ),
            Mistake(
                [d * sigma + 1, d * theta * (1 - theta) + 1 / theta - 1 / (1 - theta)],
                "The second log-Jacobian has been differentiated in θ. The variable is u.",
            ),
            Mistake(
                [d * sigma + 1 / sigma, d * theta * (1 - theta) + 1 / theta - 1 / (1 - theta)],
                "Each log-Jacobian has been differentiated in its parameter. The variable is u.",
            ),
            Mistake(
                [(d + 1) * sigma, (d + 1 - 2 * theta) * theta * (1 - theta)],
                "This differentiates g′(u). What is added to log p is its logarithm.",
            ),
            Mistake(
                [d * sigma - 1, d * theta * (1 - theta) - 1 + 2 * theta],
                "The log-Jacobian is added, and not subtracted.",
            ),
        ],
        hints=[
            "Differentiate log p(g(u)) by the chain rule, and then log g′(u).",
            "log g′(u) is log σ for the first, and log θ + log(1 − θ) for the second.",
        ],
        remark="ADVI never needs this algebra, because it differentiates the transform too.",
    ),
    Function(
        "mean_field_advi",
        answer=ascents.mean_field_advi,
        inputs=lambda rng: [
            (normal_at_two, np.array([[[1.0], [-0.5]]]), 0.1),
            (normal_at_two, np.array([[[1.0], [-0.5]], [[0.5], [-2]]]), 0.1),
            (coupled, rng.normal(size=(6, 4, 3)), 0.2),
        ],
        rebuilds=[advi.fit, adam.iterates],
        mistakes=[
            Mistake(
                partial(ascend_elbo, ascents.no_entropy),
                "This maximises the mean of log p alone, so q would shrink to a point.",
            ),
            Mistake(
                partial(ascend_elbo, ascents.entropy_subtracted),
                "The entropy has the wrong sign. A wider q should have a higher entropy.",
            ),
            Mistake(
                partial(ascend_elbo, ascents.entropy_averaged),
                "The entropy is averaged over the unknowns. Each of them adds a term of its own.",
            ),
            Mistake(
                partial(ascend_elbo, ascents.draws_summed),
                "log p is summed over the draws, so it is S times too large. Take the mean.",
            ),
            Mistake(
                partial(ascend_elbo, ascents.elbo, step=ascents.forgetful_step),
                "Adam's r and v begin from zero at every step. Keep them for the next step.",
            ),
            Mistake(
                partial(ascend_elbo, ascents.elbo, step=ascents.corrected_without_t),
                "Every step uses the bias correction of the first step. Does t increase?",
            ),
            Mistake(partial(ascend_elbo, ascents.elbo, step=ascents.downhill), DOWNHILL),
            Mistake(
                ascents.first_noise_throughout,
                "Every step uses the noise of the first step, so q would fit only those draws.",
            ),
            Mistake(ascents.returns_log_s, "The fit is right, but this returns log s."),
        ],
        hints=[
            "Keep φ as one array of shape (2, D), so that `m, log_s = phi[0], phi[1]`. Write "
            "`elbo(phi, eps)`, and then `grad(elbo)(phi, eps)` has the shape of φ.",
            "Before the loop, set φ, r and v to zeros. `for t, eps in enumerate(noise, start=1)` "
            "gives each step its number and its noise.",
        ],
    ),
    Function(
        "full_rank_gradient",
        answer=ascents.full_rank_gradient,
        inputs=lambda rng: [
            (normal_at_two, np.zeros(2), np.array([[0.0, 0], [1, 0]]), np.array([[1.0, -2]])),
            (normal_at_two, np.zeros(2), np.diag([1.0, 0]), np.array([[0.0, 1], [0, -1]])),
            (coupled, rng.normal(size=3), rng.normal(size=(3, 3)) / 2, rng.normal(size=(5, 3))),
        ],
        rebuilds=[advi.plain_gradient],
        mistakes=[
            Mistake(
                partial(gradient_of, ascents.not_transposed),
                "These draws have the covariance LᵀL. Each ε is a row of `noise`, not a column.",
            ),
            Mistake(partial(gradient_of, ascents.no_log_det), "The entropy is missing."),
            Mistake(
                partial(gradient_of, ascents.log_det_of_cov),
                "The entropy is counted twice. It is only half the log determinant of LLᵀ.",
            ),
            Mistake(
                partial(gradient_of, ascents.log_det_without_logs),
                "The entropy adds up L's diagonal itself. It should add up the logs.",
            ),
            Mistake(
                partial(gradient_of, ascents.diagonal_in_every_row),
                "L's diagonal is still a vector when you add it, so NumPy adds it to every row. "
                "Make a matrix of it first.",
            ),
            Mistake(
                partial(gradient_of, ascents.diagonal_twice),
                "L's diagonal has A's own diagonal added to it. `np.tril(A)` keeps the diagonal.",
            ),
            Mistake(
                partial(gradient_of, ascents.all_exponentiated),
                "Every entry of L is an exponential, so no correlation could be negative.",
            ),
        ],
        hints=[
            "Build L as a sum of two matrices: what lies below the diagonal, and the diagonal. The "
            "entropy needs only the second.",
            "The rows of `noise @ L.T` are the vectors Lε. For a function `elbo(m, A)`, "
            "`grad(elbo, (0, 1))(m, A)` gives both gradients.",
        ],
    ),
    Derivation(
        "path_variance",
        given=[
            "s, sigma > 0",
            "epsilon ~ N(0, 1)",
            "z = m + s epsilon",
            "f(y) = log N(y; mu, sigma^2) - log N(y; m, s^2)",
        ],
        start="Var[f'(z)]",
        end="(1/s - s/sigma^2)^2",
        hints=[
            "Find f'(z) on a row of its own. Each log density is a quadratic, so f'(z) is linear.",
            "Put z = m + s epsilon, and collect the terms in epsilon. The rest is a constant, "
            "which has no variance.",
        ],
        remark="The variance is zero at s = σ, whatever m is.",
    ),
    Function(
        "path_gradient",
        answer=ascents.path_gradient,
        inputs=lambda rng: [
            (normal_at_two, np.array([2.0]), np.array([0.0]), np.array([[0.5]])),
            (normal_at_two, np.array([1.0]), np.log([2.0]), np.array([[0.5], [2]])),
            (coupled, rng.normal(size=3), rng.normal(size=3) / 2, rng.normal(size=(5, 3))),
        ],
        rebuilds=[advi.path_gradient],
        mistakes=[
            Mistake(
                partial(gradient_of, ascents.elbo),
                "This is the plain estimator. You get it if log q is differentiated in its own "
                "m and s, as well as in z. Those two need a stop-gradient.",
            ),
            Mistake(
                partial(gradient_of, ascents.no_entropy),
                "Your gradient has no term from log q. But log q depends on z, and z depends on φ.",
            ),
            Mistake(
                ascents.path_plus_entropy,
                "The entropy is counted twice. The gradient of −log q replaces the exact "
                "derivative of the entropy, which is 1, so do not add both.",
            ),
            Mistake(ascents.log_q_added, "The gradient of log q has the wrong sign."),
            Mistake(
                ascents.averaged_twice,
                "The gradient of log p is S times too small. `grad` of a mean over the draws has "
                "already divided by S, so is it averaged twice?",
            ),
            Mistake(ascents.path_in_s, "The second gradient is in s. It should be in log s."),
        ],
        hints=[
            "By hand: `grad(lambda z: np.sum(log_density(z)))(z)` has the gradient of log p at "
            "each draw. Subtract that of log q, and use the chain rule through z = m + sε.",
            "Or let autograd do it all. Write the mean of log p − log q as a function of new "
            "arguments that make z, while log q uses the outer m and log_s.",
        ],
    ),
    Written(
        "explain",
        hints=[
            "Which fit in the table found the best Gaussian, and how wide is its τ?",
            "In which panel of the figure would every county then belong?",
        ],
    ),
]
