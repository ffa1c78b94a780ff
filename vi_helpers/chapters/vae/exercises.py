"""Mark scheme for 16_autoencoders: EM, the autoencoder's bounds, and collapse."""

import sympy as sp

from vi_helpers.chapters.vae import cases, functions
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.models import ppca, vae

NOTEBOOK = "16_autoencoders"

x, a, c, eta = sp.symbols("x a c eta", real=True)
b, u, s, sigma, lam, beta = sp.symbols("b u s sigma lambda beta", positive=True)

softplus = sp.log(1 + sp.exp(eta))
probability = 1 / (1 + sp.exp(-eta))
NOT_LINEAR = "This is right at x = 0 and at x = 1, but is not linear in x. Take each log first."

EXERCISES = [
    Derivation(
        "derive_elbo",
        given=[
            "z ~ N(0, 1)",
            "x | z ~ N(w z, sigma^2)",
            "q(z) = N(m, s^2)",
            "ELBO = E_q[log p(x | z) + log p(z) - log q(z)]",
        ],
        start="ELBO",
        end="-log(2 pi sigma^2)/2 - ((x - w m)^2 + w^2 s^2)/(2 sigma^2) - (m^2 + s^2 - 1)/2 "
        "+ log(s)",
        hints=[
            "Give each of the three averages a row of its own. Each is the mean of a square, "
            "plus a constant.",
            "Under q, the difference x − wz has the mean x − wm. What is its variance?",
        ],
        remark="The term in w²s² is the variance of wz under q. It is due to uncertainty in z.",
    ),
    Formula(
        "e_step",
        answer=[a / (b + sigma**2), sigma**2 / (b + sigma**2)],
        mistakes=[
            Mistake([a / b, sigma**2 / b], "This is least squares. The prior has a term too."),
            Mistake(
                [a / (b + sigma**2), sigma / sp.sqrt(b + sigma**2)],
                "The second entry is s. Give the variance.",
            ),
            Mistake(
                [a / (b + sigma**2), (b + sigma**2) / sigma**2],
                "The second entry is the precision. Give the variance.",
            ),
            Mistake(
                [sigma**2 / (b + sigma**2), a / (b + sigma**2)],
                "These are the right two in the wrong order. The mean comes first.",
            ),
            Mistake([a / (b + 1), 1 / (b + 1)], "This is right only if the noise has variance 1."),
            Mistake(
                [a / (b + 64 * sigma**2), sigma**2 / (b + 64 * sigma**2)],
                "The pixels share one z, so its prior and its q are counted only once.",
            ),
        ],
        hints=[
            "Sum the squared terms of Exercise #derive_elbo over the pixels, and expand them. "
            "The data then enter only through a and b.",
            "The terms in m and those in s are separate. Set each derivative to zero.",
        ],
    ),
    Formula(
        "m_step",
        answer=c / (u + s**2),
        mistakes=[
            Mistake(c / u, "This treats each z as known to be its mean. E_q[z²] is more than m²."),
            Mistake(c / (u + s), "The mean of a square has the variance in it, and not the sd."),
            Mistake(
                c / (u + s**2 + sigma**2),
                "w has no prior, so σ² multiplies all of its terms alike, and cancels.",
            ),
            Mistake(c / (u - s**2), "Both terms in w² lower the ELBO. Look at their signs."),
        ],
        hints=[
            "Only two terms of Exercise #derive_elbo have w in them. Average those over the "
            "images, with every m and s held.",
            "Expand the square. What is left is a quadratic in wⱼ, with c and u in it.",
        ],
    ),
    Function(
        "em",
        answer=functions.em,
        inputs=cases.data_and_starts,
        rebuilds=[ppca.em, ppca.e_step, ppca.m_step],
        keeps={"x": "the data"},
        mistakes=[
            Mistake(
                functions.em_with_the_means_alone,
                "This M step treats each z as known to be its mean. It must average over q.",
            ),
            Mistake(
                functions.em_with_the_residuals_alone,
                "σ² comes out too small. E_q[(x − wz)²] is more than the square at z = m.",
            ),
            Mistake(
                functions.em_with_no_s2_in_w,
                "The update of w has lost s². Compare it with Exercise #m_step.",
            ),
            Mistake(
                functions.em_with_s2_unweighted,
                "In the update of σ², s² is the variance of z. What is the variance of wⱼz?",
            ),
            Mistake(
                functions.em_with_one_s2,
                "In the update of w, the m² are summed over the images, but s² is counted once.",
            ),
            Mistake(functions.em_with_the_old_w, "The update of σ² must use the new w."),
            Mistake(
                functions.em_summing_the_pixels,
                "σ² is the variance of one pixel. Average over the pixels, as over the images.",
            ),
            Mistake(
                functions.em_with_one_e_step,
                "Nothing changes after the first round. Every round needs its own E step, "
                "from the latest w and σ².",
            ),
        ],
        hints=[
            "`x @ w` is the a of every image at once. Exercise #e_step then gives a vector of "
            "means, and one s².",
            "`np.outer(m, w)` has the shape of x. The mean of the square that σ² needs is in "
            "Exercise #derive_elbo.",
        ],
        remark="No learning rate was needed, because each half of a round is an exact maximum.",
    ),
    Formula(
        "pixel",
        answer=x * eta - softplus,
        mistakes=[
            Mistake(x * (eta - softplus), "A pixel that is off has a probability too."),
            Mistake(softplus - x * eta, "This is the loss, which is minus the log probability."),
            Mistake((1 - x) * eta - softplus, "On and off are swapped. A large η favours x = 1."),
            Mistake(
                x * eta - sp.log(1 + sp.exp(-eta)),
                "Try x = 0 with a large η, which should be very improbable.",
            ),
            Mistake(
                x * probability + (1 - x) * (1 - probability),
                "This is the probability. Give its logarithm.",
            ),
            Mistake(
                x * sp.log(eta) + (1 - x) * sp.log(1 - eta),
                "This takes η to be the probability of being on. It is that probability's logit.",
            ),
            Mistake(sp.log(x * probability + (1 - x) * (1 - probability)), NOT_LINEAR),
            Mistake(-sp.log(1 + sp.exp((1 - 2 * x) * eta)), NOT_LINEAR),
        ],
        hints=[
            "If a pixel is on with probability π, then p(x | z) is πˣ(1 − π)¹⁻ˣ.",
            "Write π and 1 − π over the same denominator, and take logs.",
        ],
        remark="Its derivative in η is the pixel's error: x minus its probability of being on.",
    ),
    Function(
        "vae_elbo",
        answer=functions.vae_elbo,
        inputs=cases.autoencoders,
        rebuilds=[vae.elbo],
        mistakes=[
            Mistake(
                functions.elbo_at_the_mean,
                "This decodes the mean of q, so a wide q would cost nothing. Decode a draw.",
            ),
            Mistake(
                functions.elbo_scaled_by_the_variance,
                "The noise is scaled by the variance. It should be scaled by the sd.",
            ),
            Mistake(functions.elbo_adding_the_kl, "This adds the KL to the prior. Subtract it."),
            Mistake(
                functions.elbo_from_the_log_variance,
                "This encoder gives log s, and not the log of the variance.",
            ),
            Mistake(
                functions.elbo_averaging_the_pixels,
                "The pixels' probabilities multiply, so their logs are summed, and not averaged.",
            ),
            Mistake(
                functions.elbo_with_the_mean_kl,
                "The KL is averaged over the latent dimensions. Their terms add up.",
            ),
            Mistake(
                functions.elbo_without_the_constant,
                "The KL has lost a constant. It should be zero when m = 0 and s = 1.",
            ),
            Mistake(
                functions.elbo_with_a_sampled_kl,
                "This estimates the KL from the draw too. It has the right mean, but here the KL "
                "is wanted in closed form.",
            ),
        ],
        hints=[
            "Encode x, draw z, and decode it. Then sum Exercise #pixel along each row.",
            "The KL is the part of Exercise #derive_elbo that has no x or σ in it, with its sign "
            "changed. There is one such term for each latent dimension.",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "You expect the family of q to matter most. Compare with the figures below.",
            "b": "You expect the encoder to matter most. Compare with the figures below.",
            "c": "You expect both to matter equally. Compare with the figures below.",
            "d": "You expect training to have closed the gap. Compare with the figures below.",
        },
        hints=[
            "Any answer earns the point.",
            "The decoder was trained to suit normal q. The encoder has never seen these images.",
        ],
    ),
    Choice(
        "remedy",
        answer="c",
        options={
            "a": "However large the encoder is, what kind of distribution does it give?",
            "b": "That gap is for the best q of the family, so it does not depend on the encoder.",
            "c": "At best it gives each image its best q. The rest needs a richer family.",
            "d": "log p(x) is an integral of the prior and the decoder. The encoder is not in it.",
        },
        hints=[
            "Of log p(x) and the two ELBOs, which depend on the encoder's weights?",
            "In the figure, which of the three sets of contours could move, and how far?",
        ],
    ),
    Function(
        "weighted_bound",
        answer=functions.weighted_bound,
        inputs=cases.sets_of_draws,
        rebuilds=[vae.importance_weighted],
        mistakes=[
            Mistake(
                functions.bound_averaging_the_logs,
                "This is the mean of the logs, which estimates the plain ELBO whatever K is.",
            ),
            Mistake(
                functions.bound_summing_the_ratios,
                "This sums the ratios, so it would grow without limit as K does.",
            ),
            Mistake(
                functions.bound_without_q,
                "The draws come from q, so each p(x, z) must be divided by the density q(z).",
            ),
            Mistake(
                functions.bound_with_the_density_of_eps,
                "This uses the density of ε. That of z = m + sε is spread over a different width.",
            ),
            Mistake(
                functions.bound_without_two_pi,
                "q's density has lost its 2π. A bound on log p(x) needs every constant.",
            ),
            Mistake(
                functions.bound_without_its_largest,
                "The largest log ratio was subtracted before `np.exp`, and never added back.",
            ),
            Mistake(
                functions.bound_that_underflows,
                "The ratios are too small for a float, and round to zero. Work with their logs.",
            ),
        ],
        hints=[
            "Find the K log ratios first. log q(z) is a sum over the latent dimensions.",
            "Subtract the largest log ratio before `np.exp`, and add it back after `np.log`.",
        ],
    ),
    Formula(
        "collapse",
        answer=lam - beta * sigma**2,
        mistakes=[
            Mistake(lam - sigma**2, "This is for β = 1. What is the noise in the rescaled ELBO?"),
            Mistake(lam - sigma**2 / beta, "A larger weight on the KL acts as more noise."),
            Mistake(lam / beta - sigma**2, "β rescales the noise alone, and not w."),
            Mistake(sp.sqrt(lam - beta * sigma**2), "This is w. Give its square."),
            Mistake(
                sp.Max(0, lam - beta * sigma**2),
                "This is true for every β, which is more than can be checked here. Give only the "
                "case in which w² is positive.",
            ),
        ],
        hints=[
            "When every q is at its best, an ELBO equals its model's log marginal likelihood. "
            "What is the variance of x in this one?",
            "A normal with mean zero is likeliest when its variance is the data's mean square.",
        ],
        remark="Once β reaches λ/σ², the best w is zero, and every q is the prior.",
    ),
    Written(
        "explain",
        hints=[
            "If the decoder ignores z, what is the exact posterior of every image?",
            "The gap compares q with the model's own posterior. Which curve compares the model "
            "with the data?",
        ],
    ),
]
