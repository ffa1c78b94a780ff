"""Mark scheme for 18_diffusion: the chain, its bound, the score and the sampler."""

import re

import numpy as np
import sympy as sp

from vi_helpers.chapters.diffusion import functions as f
from vi_helpers.chapters.diffusion import inputs
from vi_helpers.checking import Choice, Density, Derivation, Formula, Function, Mistake, Written
from vi_helpers.models.diffusion.exact import Mixture
from vi_helpers.models.diffusion.learning import loss
from vi_helpers.models.diffusion.model import denoise

NOTEBOOK = "18_diffusion"

x, z, m = sp.symbols("x z m", real=True)
s, a, alpha, beta = sp.symbols("s a alpha beta", positive=True)

precision = 1 / (1 - a) + (1 - beta) / beta  # of the posterior of one step back
from_x, from_z = sp.sqrt(a) * x / (1 - a), sp.sqrt(1 - beta) * z / beta
noised_mean, noised_variance = sp.sqrt(alpha) * m, alpha * s**2 + 1 - alpha
noised_score = (noised_mean - z) / noised_variance

INSIDE_THE_SQUARE = "The factor in front of ε − ε̂ is inside the square."
STEPS_BACK = [("p", ["z_1"], ["z_2"]), ("p", ["z_2"], ["z_3"]), ("p", ["z_3"], [])]
SUBSCRIPT_T = re.compile(r"(alpha|beta|[αβz])_(?:t\b|\{t\})")


def without_t(text: str) -> str:
    """The exercises' symbols stand for α_t, β_t and z_t, so a text may keep those subscripts."""
    return SUBSCRIPT_T.sub(r"\1 ", text)


def check_kl(q: Density, p: Density) -> str:
    """Many sums of KLs equal the ELBO, and the decoder needs the one over its own factors."""
    if (p.name, p.of, p.given) not in STEPS_BACK:
        return f"{p.quoted}, which is not a factor of p."
    if "x" not in q.given:  # the givens hold x fixed, so their arithmetic would not show this
        return (
            f"{q.quoted}. Unless it is given x, "
            "that density depends on the unknown distribution of the data."
        )
    return ""


EXERCISES = [
    Formula(
        "moments",
        rewrite_text=without_t,
        answer=[noised_mean, noised_variance],
        mistakes=[
            Mistake(
                [noised_mean, 1 - alpha],
                "This is the variance for one known x. Here x varies as well.",
            ),
            Mistake(
                [noised_mean, sp.sqrt(alpha) * s**2 + sp.sqrt(1 - alpha)],
                "Multiplying by a constant multiplies the variance by its square.",
            ),
            Mistake(
                [noised_mean, s**2 + 1 - alpha], "The scaling reduces the data's variance too."
            ),
            Mistake([alpha * m, noised_variance], "The mean is scaled by the same factor as x."),
            Mistake([noised_mean, sp.sqrt(noised_variance)], "The second entry is an sd."),
        ],
        hints=[
            "Write z_t as a multiple of x plus a multiple of ε.",
            "x and ε are independent, so the variances of the two terms add.",
        ],
        remark="So data of variance 1 keep that variance at every step.",
    ),
    Formula(
        "posterior",
        rewrite_text=without_t,
        answer=[(from_x + from_z) / precision, 1 / precision],
        mistakes=[
            Mistake(
                [(from_x + from_z) / precision, precision],
                "The second entry is the precision. Give the variance.",
            ),
            Mistake(
                [from_x + from_z, 1 / precision],
                "The first entry is the coefficient of y. Multiply it by the variance.",
            ),
            Mistake(
                [(from_x + from_z) / (precision + 1), 1 / (precision + 1)],
                "The likelihood's mean is a multiple of y. That multiple is in its y² term too.",
            ),
            Mistake(
                [(x / (1 - a) + from_z) / precision, 1 / precision],
                "The prior of y is not centred on x itself. It has been scaled t − 1 times.",
            ),
            Mistake(
                [(from_x + z / beta) / precision, 1 / precision],
                "Look at the cross term of the likelihood's square. It includes the scaling.",
            ),
            Mistake(
                [z / sp.sqrt(1 - beta), beta / (1 - beta)],
                "This uses the likelihood alone. Knowing x gives y a prior.",
            ),
            Mistake(
                [(from_x + from_z) * beta * (1 - a) / (1 - alpha), beta * (1 - a) / (1 - alpha)],
                "This is right if `alpha` is α_t. Now write α_t in terms of `a` and `beta`.",
            ),
        ],
        hints=[
            "Add the logs of the two normal densities, and collect the terms in y² and in y.",
            "In a normal's log density, y² has the coefficient −1/(2v), and y has mean/v.",
        ],
        remark="The larger β is, the more weight the mean gives to x, and the less to z.",
    ),
    Derivation(
        "derive_elbo",
        given=[
            "q(z_1 | x); q(z_2 | z_1); q(z_3 | z_2)",
            "p(z_3); p(z_2 | z_3); p(z_1 | z_2); p(x | z_1)",
            "ELBO = E_q[log(p(z_3) p(z_2 | z_3) p(z_1 | z_2) p(x | z_1))"
            " - log(q(z_1 | x) q(z_2 | z_1) q(z_3 | z_2))]",
        ],
        start="ELBO",
        end="E_q[log p(x | z_1)] - E_q[KL(q(z_1 | z_2, x) || p(z_1 | z_2))]"
        " - E_q[KL(q(z_2 | z_3, x) || p(z_2 | z_3))] - KL(q(z_3 | x) || p(z_3))",
        check_kl=check_kl,
        only_usual_slips=True,
        hints=[
            "Start from the mean of log p − log q, with four factors in p and three in q.",
            "Apply Bayes' rule to the first two factors of q, as the text did. Then apply it "
            "again, to q(z_3 | z_2) and one of the two new factors.",
            "Pair each factor of q with the factor of p that is a density of the same variable.",
        ],
        remark="Each further step of the chain adds one more KL of the same kind.",
    ),
    Formula(
        "weight",
        rewrite_text=without_t,
        answer=beta / (2 * (1 - beta) * (1 - alpha)),
        mistakes=[
            Mistake(
                beta**2 / ((1 - beta) * (1 - alpha)),
                "This gives the squared distance between the means. What does the KL divide it by?",
            ),
            Mistake(beta / ((1 - beta) * (1 - alpha)), "The KL's squared term has a ½."),
            Mistake(1 / (2 * sp.sqrt(1 - beta) * sp.sqrt(1 - alpha)), INSIDE_THE_SQUARE),
            # The checker also tries α and β above 1, where one root differs from two.
            Mistake(1 / (2 * sp.sqrt((1 - beta) * (1 - alpha))), INSIDE_THE_SQUARE),
            Mistake(beta / (2 * (1 - alpha)), "Both means have a factor outside the bracket."),
            Mistake(
                1 / (2 * (1 - beta) * (1 - alpha)),
                "Count the powers of β. It is the variance of p's step, and not its sd.",
            ),
        ],
        hints=[
            "Subtract one mean from the other. The terms in z_t cancel.",
            "Only one term of the KL has the means in it.",
        ],
    ),
    Function(
        "noise_loss",
        answer=f.noise_loss,
        inputs=inputs.for_loss,
        rebuilds=[loss],
        keeps={"x": "the data", "eps": "the noise"},
        mistakes=[
            Mistake(
                f.loss_of_one_step,
                "This estimates the mean over the steps. The bound has their sum.",
            ),
            Mistake(
                f.loss_with_a_step_too_many,
                "The arrays have an entry for t = 0, so their length is not the number of steps.",
            ),
            Mistake(f.loss_without_weights, "Each step's error has its own weight in the bound."),
            Mistake(
                f.loss_without_roots,
                "α and 1 − α multiply variances. What multiplies x, and what multiplies ε?",
            ),
            Mistake(
                lambda predict, x, *rest: f.noise_loss(predict, x, *rest) / x.shape[1],
                "This averages over the coordinates. Each has its own term in the KL, so add them.",
            ),
            Mistake(
                lambda predict, x, *rest: f.noise_loss(predict, x, *rest) * len(x),
                "This adds up the rows. Each is an estimate by itself, so average them.",
            ),
            Mistake(
                lambda predict, x, *rest: f.noise_loss(lambda z, t: predict(x, t), x, *rest),
                "The predictor is shown the clean x. It must see only the noisy value.",
            ),
        ],
        hints=[
            "`alpha[t]` has shape (n,). `alpha[t][:, None]` is a column, which can multiply `x`.",
            "Pick one of T terms at random. Its expectation is the mean of all T terms.",
        ],
    ),
    Formula(
        "best_guess",
        rewrite_text=without_t,
        answer=-sp.sqrt(1 - alpha) * noised_score,
        mistakes=[
            Mistake(noised_score, "This is the score. The prediction is a multiple of it."),
            Mistake(
                sp.sqrt(1 - alpha) * noised_score,
                "Look at the sign. A z above its mean suggests that the noise pushed it up.",
            ),
            Mistake(
                (z - noised_mean) / sp.sqrt(1 - alpha),
                "This would be ε if x were known to equal m. But x varies as well.",
            ),
            Mistake(
                sp.sqrt(1 - alpha) * (z - m) / s**2,
                "This uses the score of the clean data. It must be that of z_t.",
            ),
            Mistake(
                sp.sqrt(1 - alpha) * (z - m) / noised_variance,
                "The forward process scales the data's mean as well.",
            ),
        ],
        hints=[
            "z_t is normal, with the mean and variance of Exercise #moments.",
            "Differentiate its log density in z, and then solve the boxed formula for E[ε | z].",
        ],
    ),
    Function(
        "mixture_score",
        answer=f.mixture_score,
        inputs=inputs.for_score,
        rebuilds=[Mixture.score],
        keeps={"means": "the data's means", "variances": "the data's variances"},
        mistakes=[
            Mistake(
                f.score_by_prior_weights,
                "This averages with the same weights at every z. The log of a sum is not a sum of "
                "logs: a component should count for more where it is the likelier source of z.",
            ),
            Mistake(
                f.slope_of_the_density,
                "This is the slope of the density. The score is the slope of its log.",
            ),
            Mistake(
                f.score_without_normalisers,
                "The components differ in variance, so their densities' normalisers do not cancel.",
            ),
            Mistake(
                f.score_with_variances_as_sds,
                "The densities are given a variance where they need an sd, as `norm.pdf` does.",
            ),
            Mistake(
                lambda z, alpha, w, m, v: f.mixture_score(z, alpha, np.ones_like(w), m, v),
                "This treats the components as equally likely. Each has a weight.",
            ),
            Mistake(
                lambda z, alpha, *components: f.score(z, *components),
                "This is the score of the clean data. Add the noise to each component first.",
            ),
            Mistake(
                lambda z, alpha, w, m, v: f.score(z, w, m, alpha * v + 1 - alpha),
                "The forward process changes each component's mean, as well as its variance.",
            ),
            Mistake(
                lambda *arguments: -f.mixture_score(*arguments),
                "This has the wrong sign. The score points towards higher density.",
            ),
        ],
        hints=[
            "Each component is noised as in Exercise #moments, and keeps its weight.",
            "The slope of log q is q′/q, and each term of q′ is a term of q times its own score.",
        ],
        remark="Each component's score is weighted by the probability that z came from it.",
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "You expect a little noise to be the hardest to predict. The figure is below.",
            "b": "You expect an equal mix to be the hardest to separate. The figure is below.",
            "c": "You expect a lot of noise to be the hardest to predict. The figure is below.",
            "d": "You expect the best prediction to be always right. The figure is below.",
        },
        hints=["Any answer earns the point.", "What does z_t mostly consist of, at each end?"],
    ),
    Function(
        "sampler",
        answer=f.sampler,
        inputs=inputs.for_sampler,
        rebuilds=[denoise],
        mistakes=[
            Mistake(f.sampler_with_variances, "β is a step's variance. What multiplies its noise?"),
            Mistake(
                f.sampler_without_noise,
                "This moves to each step's mean. A step is a draw, and needs its own noise.",
            ),
            Mistake(
                f.sampler_without_last_noise,
                "This returns the mean of the last step, as many programs do. Our model draws x "
                "from p(x | z_1), so that step has noise too.",
            ),
            Mistake(
                f.sampler_with_the_noise_above,
                "This uses `noise[T]` twice, and `noise[0]` never. Which z does step t make?",
            ),
            Mistake(
                f.sampler_that_undoes_every_shrinking,
                "This divides by √α_t, which is the scaling of all t steps. Undo only one. "
                "(Many papers write α_t for our 1 − β_t.)",
            ),
            Mistake(f.sampler_that_stops_early, "This is z_1. There is one more step to take."),
            Mistake(
                lambda predict, *rest: f.sampler(lambda z, t: predict(z, t - 1), *rest),
                "The predictor is told the wrong step. It needs the t of the z that it is shown.",
            ),
            Mistake(
                lambda predict, *rest: f.sampler(lambda z, t: -predict(z, t), *rest),
                "This adds the predicted noise. The step should subtract a part of it.",
            ),
        ],
        hints=[
            "`range(T, 0, -1)` counts from T down to 1, and T is `len(beta) - 1`.",
            "At each t, find μ_t from the predicted noise. Then add the sd times new noise.",
        ],
    ),
    Choice(
        "gap",
        answer="c",
        options={
            "a": "The ideal model has no network. Its prediction is the exact conditional mean.",
            "b": "That KL is the gap between the first two columns. The ELBO bounds log p(x), "
            "whatever the data are.",
            "c": "It is the KL of notebook 02. Here q cannot move, so only p can close it.",
            "d": "Nothing in the table was sampled. And a noisy estimate would be as often above "
            "its mean as below.",
        },
        hints=["What is log p(x) − ELBO, in any model?", "Which distribution is q(z) here?"],
    ),
    Written(
        "explain",
        hints=[
            "How did we draw z_t, and find q(z_{t−1} | z_t, x)? Would that still work with a "
            "learnt q?",
            "Look again at the figure of the reverse steps, and at the widget with few steps.",
        ],
    ),
]
