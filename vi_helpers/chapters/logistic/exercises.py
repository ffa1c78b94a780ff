"""The mark scheme of 20_logistic_regression."""

import re
from functools import partial

import numpy as np

from vi_helpers.chapters.logistic.functions import (
    average,
    averaged,
    bounded,
    data,
    data_and_q,
    matched,
    newton,
    propagated,
)
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.inference.gaussian import kl
from vi_helpers.models import logistic
from vi_helpers.models.logistic import log_sigmoid, sigmoid

NOTEBOOK = "20_logistic_regression"

ROWS = ["n = 1..N", "X in R^{N x D}", "x_n in R^D", "alpha > 0"]
MODEL = [*ROWS, "y in R^N", "w in R^D", "a_n = x_n^T w", "r = sigma(X w)"]
LOG_JOINT = "L(w) = sum_n (y_n x_n^T w - log(1 + exp(x_n^T w))) - alpha w^T w/2"
Q = ["w, m in R^D", "S positive definite", "q(w) = N(m, S)"]
LIBRARY = (logistic.iterate, logistic.tilted, logistic.gaussian_vi_sites, logistic.laplace_sites)
THE_DATA = {"X": "the inputs", "y": "the outcomes"}
# Where there is one row, xₙ is x and λ(ξ) is λ.
for_one_row = partial(re.compile(r"_\{?n\b\}?|(?<=lambda)\(\\?xi(_n)?\)|(?<=λ)\(ξ\)").sub, "")
# Only an entrywise product can be meant in diag(r (1 − r)).
entrywise = partial(re.compile(r"(?<=diag\(r) *\*? *(?=\()").sub, " ⊙ ")

EXERCISES = [
    Choice(
        "guess",
        answer=None,
        options={
            "a": "See in the figure whether the posterior has a longer tail on that side.",
            "b": "That holds for a symmetric posterior. See in the figure whether this is one.",
            "c": "See in the figure whether the posterior has a longer tail towards zero.",
        },
        hints=[
            "Which fits the flights worse: a slope of 0, or a slope of −4?",
            "The mean lies on the side of the mode that has the longer tail.",
        ],
    ),
    Derivation(
        "gradient",
        given=[*MODEL, LOG_JOINT],
        start="∇_w L(w)",
        end="sum_n (y_n - r_n) x_n - alpha w",
        hints=[
            "Differentiate term by term. The gradient of xₙᵀw is xₙ, and that of wᵀw is 2w.",
            "By the chain rule, log(1 + exp(a)) has the derivative exp(a)/(1 + exp(a)) = σ(a).",
        ],
    ),
    Formula(
        "precision",
        question="$A$",
        given=MODEL,
        rewrite_text=entrywise,
        answer="alpha I + sum_n r_n (1 - r_n) x_n x_n^T",
        mistakes=[
            Mistake("-alpha I - sum_n r_n (1 - r_n) x_n x_n^T", "This is the Hessian. Negate it."),
            Mistake("sum_n r_n (1 - r_n) x_n x_n^T", "The prior has a curvature too."),
            Mistake("N alpha I + sum_n r_n (1 - r_n) x_n x_n^T", "Count the prior only once."),
            Mistake("alpha I + sum_n r_n x_n x_n^T", "The derivative of σ is σ(1 − σ), not σ."),
            Mistake(
                "(alpha I + sum_n r_n (1 - r_n) x_n x_n^T)^-1",
                "This is the covariance. The precision is its inverse.",
            ),
        ],
        hints=[
            "Differentiate your gradient again. Only rₙ and the prior's term depend on w.",
            "The gradient of rₙ is σ′(aₙ) xₙ, so the vector rₙxₙ has the derivative σ′(aₙ) xₙxₙᵀ.",
        ],
    ),
    Function(
        "newton_step",
        answer=newton(),
        inputs=lambda rng: [(m, *rest) for m, _, *rest in data_and_q(rng)],
        mistakes=[
            Mistake(newton(move=np.subtract), "A is already minus the Hessian, so add A⁻¹∇L."),
            Mistake(newton(move=lambda w, step: step), "This is the step. Add it to w."),
            Mistake(
                newton(prior_precision=lambda D, alpha: alpha),
                "This adds α to every entry of A. The prior adds αI, which is `alpha * np.eye(D)`.",
            ),
            Mistake(newton(prior_slope=lambda w, alpha: 0), "The gradient lacks the prior's term."),
            Mistake(newton(weight=sigmoid), "Row n has the weight rₙ(1 − rₙ) in A, and not rₙ."),
        ],
        rebuilds=LIBRARY,
        keeps=THE_DATA,
        hints=[
            "Compute r, then the gradient of Exercise #gradient and the A of Exercise #precision.",
            "`X.T @ np.diag(c) @ X` is Σ cₙxₙxₙᵀ, and `np.linalg.solve(A, g)` is A⁻¹g.",
        ],
    ),
    Formula(
        "tangent",
        question=r"$\lambda$, $\lambda(\xi)$",
        given=["xi > 0"],
        answer="tanh(xi/2)/(4 xi)",
        mistakes=[
            Mistake("-tanh(xi/2)/(4 xi)", "This is the slope of f, and λ is minus that slope."),
            Mistake("tanh(xi/2)/2", "Differentiate in u, and not in ξ. What is the slope of √u?"),
            Mistake("tanh(xi/2)/(2 xi)", "The chain rule gives a half from √u/2, and one from √u."),
        ],
        hints=[
            "The derivative of log cosh(t) is tanh(t). Here t = √u/2.",
            "The derivative of √u/2 is 1/(4√u). Put √u = ξ at the end.",
        ],
    ),
    Formula(
        "bound_site",
        question=r"$(\tau, h)$",
        given=["xi > 0", "lambda = tanh(xi/2)/(4 xi)", "y in R"],
        rewrite_text=for_one_row,
        answer=["2 lambda", "y - 1/2"],
        mistakes=[
            Mistake(["lambda", "y - 1/2"], "A site has −τa²/2, with a half in it."),
            Mistake(["-2 lambda", "y - 1/2"], "A site has −τa²/2, with a minus sign in it."),
            Mistake(["y - 1/2", "2 lambda"], "Put τ first."),
            Mistake(["2 lambda", "y + 1/2"], "The bound is on log σ(−a), so put −a in place of a."),
        ],
        hints=[
            "The log likelihood is ya + log σ(−a). Use the bound with −a in place of a.",
            "Compare the coefficients of a² and of a with those in ha − τa²/2.",
        ],
    ),
    Formula(
        "best_xi",
        question=r"$\xi^2$",
        given=["x, m in R^D", "S positive definite", "mu = x^T m", "v = x^T S x"],
        rewrite_text=for_one_row,
        answer="x^T (S + m m^T) x",
        mistakes=[
            Mistake("(x^T m)^2", "The mean of a square includes the variance."),
            Mistake("x^T S x", "The mean of a square includes the square of the mean."),
            Mistake("sqrt(x^T (S + m m^T) x)", "This is ξ. The question asks for ξ²."),
        ],
        hints=[
            "xᵀw is a number, so its square is (xᵀw)(wᵀx). Only w is random.",
            "S = E[wwᵀ] − mmᵀ. Or use E[a²] = Var[a] + E[a]², with a = xᵀw.",
        ],
    ),
    Function(
        "jaakkola_jordan",
        answer=bounded(),
        inputs=lambda rng: [(*case, 1 + i) for i, case in enumerate(data(rng))],
        mistakes=[
            Mistake(bounded(tau=lambda xi: np.tanh(xi / 2) / (4 * xi)), "τₙ is not λ(ξₙ) itself."),
            Mistake(bounded(best_xi=lambda mu, v: mu**2 + v), "E[aₙ²] is ξₙ². Take its root."),
            Mistake(bounded(best_xi=lambda mu, v: abs(mu)), "E[aₙ²] includes the variance of aₙ."),
            Mistake(bounded(penalty=lambda q, prior: 0), "The bound lacks the KL to the prior."),
            Mistake(bounded(penalty=lambda q, prior: -kl(q, prior)), "Subtract the KL."),
        ],
        rebuilds=LIBRARY,
        keeps=THE_DATA,
        hints=[
            "In a sweep, turn ξ into sites by Exercise #bound_site, and call `combine`. Then "
            "`log_odds` gives the μₙ and vₙ for the new ξ.",
            "Compute the bound once, after the loop. `np.linalg.slogdet(S)[1]` is log det S.",
        ],
    ),
    Written(
        "narrow",
        hints=[
            "In the figure of the bound, which curve bends more at the point where they touch?",
            "Each τₙ adds to the precision. Compare 2λ(ξ) with σ′(ξ) for a large ξ.",
        ],
    ),
    Formula(
        "elbo_gradient",
        question=r"$\nabla_S \text{ELBO}$",
        given=[*ROWS, "g in R^N", "S in R^{D x D}", "S positive definite"],
        answer="sum_n g_n x_n x_n^T - alpha I/2 + (S^-1)/2",
        mistakes=[
            Mistake("sum_n g_n x_n x_n^T + alpha I/2 - (S^-1)/2", "The ELBO subtracts the KL."),
            Mistake("sum_n g_n x_n x_n^T - alpha I + S^-1", "The KL has a half in front."),
            Mistake("sum_n g_n x_n x_n^T - alpha I/2", "The term log det S depends on S too."),
            Mistake(
                "sum_n g_n x_n x_n^T/2 - alpha I/2 + (S^-1)/2",
                "gₙ is the whole derivative in vₙ, so it already has the half of Price's theorem.",
            ),
        ],
        hints=[
            "Row n depends on S only through vₙ = xₙᵀSxₙ, so use the chain rule.",
            "The terms of −KL with S in them are −(α/2) tr S + ½ log det S.",
        ],
    ),
    Function(
        "gaussian_vi_step",
        answer=averaged(),
        inputs=data_and_q,
        mistakes=[
            Mistake(averaged(lambda f, mu, v: f(mu)), "This is Newton's step. Average over aₙ."),
            Mistake(
                averaged(lambda f, mu, v: average(f, mu, np.sqrt(v))),
                "`average` takes the variance, and not the standard deviation.",
            ),
            Mistake(averaged(h=lambda slope, tau, mu: slope), "hₙ lacks the term τₙμₙ."),
        ],
        rebuilds=LIBRARY,
        keeps=THE_DATA,
        hints=[
            "Use `log_odds`, then `average` twice, and then `combine`.",
            "τ is `average(lambda a: sigmoid(a) * sigmoid(-a), mu, v)`.",
        ],
    ),
    Derivation(
        "moments",
        given=[*Q, "p(w)", "mu = E_p[w]", "Sigma = E_p[(w - mu) (w - mu)^T]"],
        start="E_p[-log q(w)]",
        end="(D log(2 pi) + log(det(S)) + tr(S^-1 Sigma) + (mu - m)^T S^-1 (mu - m))/2",
        hints=[
            "Put in the log density of q. Only its quadratic term depends on w.",
            "Write w − m = (w − μ) + (μ − m). The cross term has mean zero, and uᵀAu = tr(Auuᵀ).",
        ],
    ),
    Formula(
        "cavity",
        question=r"(mean, variance), $(\mu_c, v_c)$",
        given=["v, tau > 0", "tau < 1/v", "mu, h in R"],
        rewrite_text=for_one_row,
        answer=["(mu - h v)/(1 - tau v)", "v/(1 - tau v)"],
        mistakes=[
            Mistake(["(mu + h v)/(1 + tau v)", "v/(1 + tau v)"], "This multiplies by the site."),
            Mistake(["mu/v - h", "1/v - tau"], "Turn these coefficients into a mean and variance."),
            Mistake(["v/(1 - tau v)", "(mu - h v)/(1 - tau v)"], "Put the mean first."),
            Mistake(["mu", "v/(1 - tau v)"], "Removing the site changes the mean too."),
            Mistake(
                ["mu - h/tau", "v - 1/tau"],
                "Subtract the coefficients of the logs, and not the means and the variances.",
            ),
        ],
        hints=[
            "log N(a; μ, v) is (μ/v) a − a²/(2v) + const. Subtract the log of the site.",
            "The coefficient of −a²/2 is 1/variance, and that of a is mean/variance.",
        ],
    ),
    Function(
        "ep_site",
        answer=matched(),
        inputs=lambda rng: [(0.5, 1.0, 1), *((*rng.uniform(0.3, 2, 2), y) for y in (0, 1, 0))],
        mistakes=[
            Mistake(matched(lambda a, y: sigmoid(a)), "For y = 0, the likelihood is 1 − σ(a)."),
            Mistake(
                matched(lambda a, y: sigmoid(y * a)),
                "σ(ya) is for outcomes of −1 and 1. For y = 0, the likelihood is 1 − σ(a).",
            ),
            Mistake(
                matched(lambda a, y: log_sigmoid((2 * y - 1) * a)),
                "Multiply the cavity by the likelihood, and not by its log.",
            ),
            Mistake(matched(normalise=lambda moments, Z: moments), "Divide each average by Z."),
            Mistake(
                matched(variance=lambda first, second: second),
                "The variance is the second moment minus the square of the mean.",
            ),
            Mistake(
                matched(site=lambda mean, variance, mu, v: (1 / variance, mean / variance)),
                "This is the whole matched Gaussian. Divide it by the cavity.",
            ),
        ],
        rebuilds=LIBRARY,
        hints=[
            "Call `average` three times: for p(y | a), for a p(y | a) and for a² p(y | a).",
            "Divide the last two by the first, which is Z. They are then E[a] and E[a²].",
        ],
    ),
    Choice(
        "bounds",
        answer="c",
        options={
            "a": "Two of them come from no inequality. Being below the truth here proves nothing.",
            "b": "The Jaakkola–Jordan bound is below the ELBO of its q. What is that ELBO below?",
            "c": "The other two are estimates, which can be too high for other data.",
            "d": "EP minimises no single KL, and its estimate can be too high.",
        },
        hints=[
            "For which methods did we derive an inequality?",
            "Every ELBO is at most log p(y), and so is anything that is below an ELBO.",
        ],
    ),
    Written(
        "advice",
        hints=[
            "Compare the means, the sds and the two KLs in the tables.",
            "For the launch, compare the four errors with the effect of the model's assumptions.",
        ],
    ),
    Function(
        "expectation_propagation",
        optional=True,
        answer=propagated(),
        inputs=lambda rng: [(*case, 1 + i) for i, case in enumerate(data(rng))],
        mistakes=[
            Mistake(
                propagated(cavity=lambda mu, v, tau, h: (1 / v, mu / v)),
                "The old site is still in q, so its row counts twice. Start from the cavity.",
            ),
            Mistake(propagated(new_site=np.add), "The new site replaces the old one."),
        ],
        rebuilds=LIBRARY,
        keeps=THE_DATA,
        hints=[
            "For each row: `combine`, `log_odds`, Exercise #cavity, and then Exercise #ep_site.",
            "Call `combine` once more at the end, so that q includes the last new site.",
        ],
    ),
]
