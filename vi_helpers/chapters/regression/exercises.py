"""The mark scheme of 19_linear_regression."""

import re

from vi_helpers.chapters.regression import functions
from vi_helpers.chapters.regression.functions import cavi_with, elbo_with
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.models import regression

NOTEBOOK = "19_linear_regression"

DATA = ["X in R^{N x D}", "y in R^N"]
KNOWN_PRECISIONS = [*DATA, "alpha, beta > 0"]
Q_WEIGHTS = [*DATA, "m in R^D", "S in R^{D x D}", "S positive definite", "a_0, b_0, c_0, d_0 > 0"]
RATE_ALPHA = "b_0 + (m^T m + tr(S))/2"
RATE_BETA = "d_0 + (||y - X m||^2 + tr(X^T X S))/2"
KEEPS = {"X": "the inputs", "y": "the responses"}


def our_names(text: str) -> str:
    """Bishop's m_N and S_N are m and S. Here Sjj is an entry, and a prime is a transpose."""
    text = re.sub(r"(?<![a-zA-Z])([mS]\}?)_(?:N|\{N\})", r"\1", text)
    return re.sub(r"\b(m|S)(jj?)\b", r"\1_\2", text).replace("'", "^T ")


EXERCISES = [
    Choice(
        "guess",
        answer=None,
        options={
            "a": "So you expect the correlation not to matter. Part (e) will show the answer.",
            "b": "So you expect a small loss. Part (e) will show the answer.",
            "c": "So you expect a large loss. Part (e) will show the answer.",
            "d": "So you expect q to be too cautious. Part (e) will show the answer.",
        },
        hints=["Any guess earns the point.", "What happened to the two causes in notebook 03?"],
    ),
    Derivation(
        "derive_square",
        given=["w, h in R^D", "Lambda in R^{D x D}", "Lambda positive definite"],
        start="-w^T Lambda w/2 + h^T w",
        end="log N(w; Lambda^-1 h, Lambda^-1)",
        up_to_constant_in=["w"],
        hints=[
            "Multiply out −(w − m)ᵀΛ(w − m)/2 with m = Λ⁻¹h. Which of its terms has no w?",
            "Write hᵀw as (Λ⁻¹h)ᵀΛw. Then add and subtract the term that completes the square.",
        ],
    ),
    Formula(
        "covariance",
        question="$S$, $S_N$",
        rewrite_text=our_names,
        given=KNOWN_PRECISIONS,
        answer="(alpha I + beta X^T X)^-1",
        mistakes=[
            Mistake("alpha I + beta X^T X", "That is the precision matrix. Invert it."),
            Mistake("(beta X^T X)^-1", "This leaves out the prior, which is quadratic in w too."),
            Mistake("(I/alpha + X^T X/beta)^-1", "α and β are precisions, and not variances."),
        ],
        hints=[
            "Multiply out ‖y − Xw‖² = (y − Xw)ᵀ(y − Xw), and write wᵀw as wᵀIw.",
            "Collect the quadratic terms as −wᵀΛw/2. Then use Exercise #derive_square.",
        ],
    ),
    Formula(
        "mean",
        question="$m$, $m_N$",
        rewrite_text=our_names,
        given=[*KNOWN_PRECISIONS, "S = (alpha I + beta X^T X)^-1"],
        answer="beta S X^T y",
        mistakes=[
            Mistake("S X^T y", "The linear term comes from the likelihood, so it has a factor β."),
            Mistake("beta X^T y", "That is h, the linear term's coefficient. The mean is Λ⁻¹h."),
            Mistake("(X^T X)^-1 X^T y", "That is least squares, which ignores the prior."),
        ],
        hints=[
            "The two cross terms of (y − Xw)ᵀ(y − Xw) are equal.",
            "Write the linear term as hᵀw. Then use Exercise #derive_square.",
        ],
    ),
    Derivation(
        "derive_quadratic",
        given=["z, m in R^D", "A, S in R^{D x D}", "z ~ N(m, S)"],
        start="E[z^T A z]",
        end="m^T A m + tr(A S)",
        hints=[
            "zᵀAz is a number, so it equals its own trace. Move the z at its end to the front.",
            "Multiply out S = E[(z − m)(z − m)ᵀ] to find E[zzᵀ].",
        ],
    ),
    Formula(
        "update_alpha",
        question="$(a, b)$, $(a_N, b_N)$",
        rewrite_text=our_names,
        given=Q_WEIGHTS,
        answer=["a_0 + D/2", RATE_ALPHA],
        mistakes=[
            Mistake(["a_0 + D/2", "b_0 + m^T m/2"], "E[wᵀw] is more than mᵀm, as w is uncertain."),
            Mistake(["a_0 + D/2 - 1", RATE_ALPHA], "The coefficient of log α is a − 1, and not a."),
            Mistake(["a_0 + N/2", RATE_ALPHA], "α is the precision of the weights. Count those."),
        ],
        hints=[
            "In the complete conditional of α, only wᵀw has to be averaged.",
            "Use Exercise #derive_quadratic with A = I.",
        ],
    ),
    Formula(
        "update_beta",
        question="$(c, d)$, $(c_N, d_N)$",
        rewrite_text=our_names,
        given=Q_WEIGHTS,
        answer=["c_0 + N/2", RATE_BETA],
        mistakes=[
            Mistake(
                ["c_0 + N/2", "d_0 + ||y - X m||^2/2"],
                "This is the error at the mean of w. The uncertainty in w adds to it.",
            ),
            Mistake(
                ["c_0 + N/2", "d_0 + (||y - X m||^2 + tr(S))/2"],
                "The quadratic term is wᵀXᵀXw, so its matrix A is not the identity.",
            ),
            Mistake(["c_0 + D/2", RATE_BETA], "β is the precision of the responses. Count those."),
        ],
        hints=[
            "Keep the terms with β from its prior and from the likelihood, including N/2 log β.",
            "Multiply out ‖y − Xw‖², and use Exercise #derive_quadratic with A = XᵀX.",
        ],
    ),
    Function(
        "cavi",
        answer=cavi_with(),
        inputs=functions.cavi_inputs,
        keeps=KEEPS,
        rebuilds=[regression.cavi],
        mistakes=[
            Mistake(
                cavi_with(square=functions.square_at_the_mean),
                "The rate b needs E[wᵀw], which has a trace as well as mᵀm.",
            ),
            Mistake(
                cavi_with(error=functions.error_at_the_mean),
                "The rate d needs the expected squared error, which has a trace too.",
            ),
            Mistake(
                cavi_with(error=functions.error_with_entrywise_product),
                "In the trace, `*` multiplies entry by entry. The matrix product is `@`.",
            ),
            Mistake(
                cavi_with(weights=functions.posterior_without_identity),
                "This adds ᾱ to every entry of the matrix. Multiply it by `np.eye(D)`.",
            ),
            Mistake(
                cavi_with(weights=functions.posterior_without_beta),
                "The mean m needs a factor β̄, as in Exercise #mean.",
            ),
            Mistake(
                cavi_with(mean=lambda shape, rate: rate / shape),
                "The mean of a gamma is its shape divided by its rate. This has the inverse.",
            ),
        ],
        hints=[
            "You need `np.eye(D)`, `np.linalg.inv`, `np.trace` and `@`.",
            "Keep the two means ᾱ and β̄ in variables. End each sweep by setting them again.",
        ],
    ),
    Derivation(
        "derive_kl",
        given=["z, m, mu in R^D", "q(z) = N(m, S)", "p(z) = N(mu, Sigma)"],
        start="KL(q || p)",
        end="(tr(Sigma^-1 S) + (m - mu)^T Sigma^-1 (m - mu) - D + log det Sigma - log det S)/2",
        hints=[
            "Write the KL as E_q[log q(z) − log p(z)], and put in both log densities.",
            "Under q, z − m has the mean 0, and z − μ has the mean m − μ. Both have the covariance "
            "S. Use Exercise #derive_quadratic for each.",
        ],
    ),
    Function(
        "elbo",
        answer=elbo_with(),
        inputs=functions.elbo_inputs,
        keeps=KEEPS,
        mistakes=[
            Mistake(
                elbo_with(log=functions.log_of_the_mean),
                "The mean of a log is not the log of the mean: E[log α] = ψ(a) − log b.",
            ),
            Mistake(
                elbo_with(error=functions.error_at_the_mean),
                "The likelihood needs the expected squared error, which has a trace too.",
            ),
            Mistake(
                elbo_with(log_2pi=0),
                "This leaves out the likelihood's term with log 2π. Keep every constant.",
            ),
            Mistake(
                elbo_with(log_det=lambda D, log_alpha: D * log_alpha),
                "Σ is I/α, and not αI. Look at the sign of log det Σ.",
            ),
            Mistake(
                elbo_with(log_det=lambda D, log_alpha: -log_alpha),
                "The determinant of I/α has one factor 1/α for each of the D weights.",
            ),
            Mistake(elbo_with(kl=lambda *_: 0), "This leaves out the KLs of q(α) and q(β)."),
        ],
        hints=[
            "The first term is like q(β)'s update: it needs E[β], E[log β] and E‖y − Xw‖².",
            "In the second, Σ⁻¹ is αI and log det Σ is −D log α. To average over α, replace α by "
            "a/b, and log α by ψ(a) − log b.",
        ],
    ),
    Formula(
        "factorised_variance",
        question="$s_j^2$, $S_{jj}$",
        given=[*DATA, "a, b, c, d, alpha, beta > 0", "alphabar = a/b", "betabar = c/d"],
        answer="1/(alphabar + N betabar)",
        mistakes=[
            Mistake("alphabar + N betabar", "That is the precision. Invert it."),
            Mistake("1/(alpha + N beta)", "α and β are unknown. Use their means under q."),
            Mistake("1/alphabar + 1/(N betabar)", "Add the two precisions, and then invert."),
            Mistake("1/(N betabar)", "This leaves out the prior."),
            Mistake("1/(alphabar + betabar)", "A diagonal entry of XᵀX is a sum over all N rows."),
        ],
        hints=[
            "The variance is 1/Λⱼⱼ, where Λ is the precision matrix of the whole q(w).",
            "Entry j, j of XᵀX is the sum of the squares of column j. What is their mean?",
        ],
    ),
    Written(
        "explain",
        hints=[
            "If the weight of s2 were known, how well would the data determine that of s1?",
            "Does your answer to Exercise #factorised_variance depend on the other columns?",
        ],
    ),
    Formula(
        "update_ard",
        question="$(a_j, b_j)$, $(a, b)$",
        rewrite_text=our_names,
        given=[*Q_WEIGHTS, "j = 1..D"],
        answer=["a_0 + 1/2", "b_0 + (m_j^2 + S_jj)/2"],
        mistakes=[
            Mistake(["a_0 + D/2", "b_0 + (m_j^2 + S_jj)/2"], "Each αⱼ has only one weight."),
            Mistake(["a_0 + 1/2", "b_0 + (m_j^2 + S_jj^2)/2"], "Sⱼⱼ is already a variance."),
            Mistake(["a_0 + 1/2", "b_0 + m_j^2/2"], "E[wⱼ²] is more than mⱼ², as wⱼ is uncertain."),
        ],
        hints=[
            "Only its own prior and the prior of wⱼ have αⱼ in them.",
            "This is Exercise #update_alpha for a single weight, whose variance is Sⱼⱼ.",
        ],
    ),
    Written(
        "choose",
        hints=[
            "Which term of the ELBO grows when a weight is added that the data do not need?",
            "ELBO = log p(y) − KL. Is that KL the same for every model?",
        ],
    ),
]
