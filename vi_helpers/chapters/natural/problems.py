"""Problems for 08_natural_gradient: an ordinary and a natural step from the same q."""

from functools import cache

import sympy as sp

from vi_helpers.chapters.natural.conjugate_models import MODELS, Start, phi1, phi2
from vi_helpers.chapters.natural.pairs import (
    Pair,
    Square,
    diagonal,
    dot,
    inverse,
    pulled_back,
    stepped,
    times,
    transposed,
)
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex, tex_sum

rho = sp.Symbol("rho", positive=True)

SETTING = r"""
A model has the log joint

$$\log p(x, <<unknowns>>) = <<log_joint>> + \text{const}.$$

We approximate its posterior by

$$q(<<unknowns>>) = <<law>>,$$

with the parameters $\phi = (\phi_1, \phi_2)$. <<convention>> Every step below goes up the ELBO,
is short enough to leave a valid $q$, uses exact gradients, and starts from the $q$ with
$\phi = <<start>>$.
"""


@cache
def _slopes(label: sp.Expr) -> Pair:
    return [label.diff(phi1), label.diff(phi2)]


def two_steps(draw: Draw) -> Problem:
    model = draw.one_of(MODELS)(draw)
    jacobian = [_slopes(label) for label in model.labels]
    jacobian_here = [model.here(row) for row in jacobian]
    fisher_here = pulled_back(model.here(model.fisher), jacobian_here)
    start = Start(model.start, jacobian_here, model.here(model.gradient), fisher_here)
    draw.require(0 not in start.gradient + start.natural and start.natural != start.gradient)
    draw.keep_small(start.fisher, start.gradient, start.natural, most=30)
    draw.keep_small(dot(start.gradient, start.natural) / 2, most=99)

    eta, eta_hat = model.here(model.eta), model.here(model.eta_hat)
    parts = [
        _fisher(model.in_phi(model.fisher), jacobian),
        _ordinary_step(start),
        _natural_step(start),
        _length(start),
        _step_in_eta(eta, eta_hat, has_square=len(model.factors) == 1),
    ]
    draw.require(parts[4].answer not in [parts[1].answer, parts[2].answer])
    draw.keep_small(*(part.answer for part in parts), most=99)

    first, second = model.usual
    values = {
        **model.numbers,
        "unknowns": ", ".join(tex(factor.unknown) for factor in model.factors),
        "log_joint": tex_sum(*model.terms),
        "draws": "; ".join(factor.given for factor in model.factors),
        "h1": f"∂/∂{first} log {model.factors[0].density({})}",
        "h2": f"∂/∂{second} log {model.factors[-1].density({})}",
        "diagonal": model.fisher,
        "derivatives": [[f"∂/∂{by} {of}" for by in (phi1, phi2)] for of in model.usual],
        "elbo_by_definition": model.elbo_by_definition,
        "law": model.law_with(model.labels),
        "usual_law": model.law_with(model.usual),
        "convention": model.convention,
        "statistics": model.statistics,
        "matching": model.matching,
        "entropy": model.entropy,
        "usual": model.usual,
        "varied": f"{tex(first)}, {tex(second)}",
        "labels": model.labels,
        "start": model.start,
        "usual_here": model.here(model.usual),
        "at_start": f"phi_1 = {model.start[0]}; phi_2 = {model.start[1]}",
        "labelled": f"{first} = {tex(model.labels[0])}; {second} = {tex(model.labels[1])}",
        "score": model.score,
        "usual_fisher": diagonal(model.fisher),
        "usual_fisher_in_phi": diagonal(model.in_phi(model.fisher)),
        "jacobian": jacobian,
        "fisher": parts[0].answer,
        "fisher_here": fisher_here,
        "inverse": inverse(fisher_here),
        "elbo": model.elbo,
        "usual_gradient": model.gradient,
        "usual_gradient_here": transposed([start.usual_gradient]),
        "transposed_here": transposed(jacobian_here),
        "gradient": transposed([start.gradient]),
        "natural": transposed([start.natural]),
        "coefficients": model.coefficients,
        "eta": model.eta,
        "eta_hat": model.eta_hat,
        "eta_here": eta,
        "eta_hat_here": eta_hat,
    }
    return Problem("an ordinary and a natural step", setting=SETTING, parts=parts, values=values)


def _fisher(usual: Pair, jacobian: Square) -> Part:
    fisher = pulled_back(usual, jacobian)
    halved = [[entry / 2 for entry in row] for row in fisher]
    return Part(
        r"Find the $2 \times 2$ Fisher matrix for $\phi$, in terms of $\phi_1$ and $\phi_2$.",
        answer=fisher,
        points=3,
        mistakes=[
            Mistake(
                diagonal(usual), "This is for q's usual parameters. The score is the gradient in φ."
            ),
            Mistake(
                diagonal([fisher[0][0], fisher[1][1]]),
                "The two entries of the score are correlated, so F is not diagonal.",
            ),
            Mistake(halved, "The half belongs to the KL of a small step, and not to F."),
        ],
        hints=[
            "F is the mean of h hᵀ under q, where the score h is the gradient of log q in φ.",
            "Find the score in q's usual parameters first, and then use the chain rule.",
        ],
        solution=r"""
        Begin with the usual parameters, $\theta = <<usual>>$, in which $q = <<usual_law>>$. There
        the score is $h = \nabla_\theta \log q$. Its two entries are uncorrelated, so its Fisher
        matrix is diagonal, with the entries $\mathbb E_q[h_1^2]$ and $\mathbb E_q[h_2^2]$.

        <!-- given: <<draws>>; h_1 = <<h1>>; h_2 = <<h2>> -->
        $$\begin{aligned}
        (h_1,\; h_2) &= <<score>> \\
        \left(\mathbb E[h_1^2],\; \mathbb E[h_2^2]\right) &= <<diagonal>>
        \end{aligned}$$

        Now $\theta = <<labels>>$. By the chain rule, the score in $\phi$ is $J^\top h$, where
        $J_{ij} = \partial\theta_i / \partial\phi_j$. Hence

        <!-- given: phi_1, phi_2 > 0; <<labelled>>; J = <<derivatives>> -->
        <!-- also: F = J^T <<usual_fisher>> J -->
        $$\begin{aligned}
        J &= <<jacobian>> \\
        F &= J^\top <<usual_fisher_in_phi>> J \\
        &= <<answer>>.
        \end{aligned}$$
        """,
    )


def _ordinary_step(start: Start) -> Part:
    return Part(
        r"""
        Find $(\phi_1, \phi_2)$ after one ordinary gradient step in $\phi$ of size $\rho$, in terms
        of $\rho$.
        """,
        answer=stepped(start.phi, rho, start.gradient),
        mistakes=[
            Mistake(
                stepped(start.phi, -rho, start.gradient), "This goes downhill. We climb the ELBO."
            ),
            Mistake(
                stepped(start.phi, rho, start.usual_gradient),
                "This is the gradient in q's usual parameters. The chain rule takes it to φ.",
            ),
            Mistake([rho * g for g in start.gradient], "This is the step. Where does it end?"),
        ],
        hints=[
            "Write the ELBO in q's usual parameters. It is the mean of log p − log q.",
            "Differentiate, use the chain rule, and only then put in the starting values.",
        ],
        solution=r"""
        Average the log joint under $q$, and add the entropy. <<entropy>> In the usual parameters,
        the ELBO and its gradient are

        <!-- given: <<draws>>; theta = <<usual>> -->
        <!-- also: ELBO = <<elbo_by_definition>> -->
        <!-- const: <<varied>> -->
        $$\text{ELBO} = <<elbo>> + \text{const},$$

        <!-- also: ELBO = <<elbo>> -->
        $$\nabla_\theta\, \text{ELBO} = <<usual_gradient>>.$$

        At the start $\theta = <<usual_here>>$. The gradient in $\phi$ is $J^\top$ times this, so

        <!-- given: <<at_start>>; <<labelled>>; phi = (phi_1, phi_2); J = <<jacobian>> -->
        <!-- also: u = <<usual_gradient>>; g = J^T u -->
        $$\begin{aligned}
        g &= <<transposed_here>> <<usual_gradient_here>> = <<gradient>> \\
        \phi + \rho\, g &= <<answer>>.
        \end{aligned}$$
        """,
    )


def _natural_step(start: Start) -> Part:
    multiplied = times(start.fisher, start.gradient)
    divided = [start.gradient[i] / start.fisher[i][i] for i in range(2)]
    return Part(
        r"""
        Find $(\phi_1, \phi_2)$ after one natural-gradient step in $\phi$ of size $\rho$ instead, in
        terms of $\rho$.
        """,
        answer=stepped(start.phi, rho, start.natural),
        mistakes=[
            Mistake(stepped(start.phi, rho, multiplied), "This uses F, and not its inverse."),
            Mistake(stepped(start.phi, rho, divided), "This uses only the diagonal of F."),
            Mistake(
                stepped(start.phi, -rho, start.natural), "This goes downhill. We climb the ELBO."
            ),
            Mistake([rho * d for d in start.natural], "This is the step. Where does it end?"),
        ],
        hints=[
            "Put the starting values into your Fisher matrix.",
            "The natural gradient d solves F d = g, where g is the ordinary gradient.",
        ],
        solution=r"""
        Put the starting values into $F$, and multiply the gradient by its inverse.

        <!-- given: <<at_start>>; phi = (phi_1, phi_2); F = <<fisher>>; g = <<gradient>> -->
        $$\begin{aligned}
        F &= <<fisher_here>> \\
        F^{-1} g &= <<inverse>> <<gradient>> = <<natural>> \\
        \phi + \rho\, F^{-1} g &= <<answer>>
        \end{aligned}$$
        """,
    )


def _length(start: Start) -> Part:
    kl = dot(start.gradient, start.natural) * rho**2 / 2
    flat = dot(start.natural, start.natural) * rho**2 / 2
    ordinary = dot(start.gradient, times(start.fisher, start.gradient)) * rho**2 / 2
    return Part(
        r"""
        Find the KL between the old $q$ and the new in (c), to second order in $\rho$, in terms of
        $\rho$.
        """,
        answer=kl,
        points=1,
        mistakes=[
            Mistake(2 * kl, "This is the squared length under F, which is twice the KL."),
            Mistake(flat, "This measures the step on the flat map."),
            Mistake(ordinary, "This is for the step in (b)."),
        ],
        hints=[
            "For a small step, the KL is a quadratic form in the step.",
            "The step is δ = ρ F⁻¹ g, so F δ needs no new work.",
        ],
        solution=r"""
        The step is $\delta = \rho\, F^{-1} g$, so $F\delta = \rho\, g$. To second order, its KL is

        <!-- also: delta = rho F^-1 g -->
        $$\frac12\, \delta^\top F\, \delta = \frac{\rho^2}{2} <<natural>>^\top <<gradient>>
        = <<answer>>.$$

        This is the same in every parametrisation of $q$.
        """,
    )


def _step_in_eta(eta: Pair, eta_hat: Pair, has_square: bool) -> Part:
    natural = [eta_hat[i] - eta[i] for i in range(2)]
    landed = stepped(eta, rho, natural)
    return Part(
        r"""
        Let $\eta = (\eta_1, \eta_2)$ be the natural parameters of $q$, for the sufficient
        statistics $T = <<statistics>>$. Find $\eta$ after one natural-gradient step in $\eta$ of
        size $\rho$, in terms of $\rho$. Both entries move at once.
        """,
        answer=landed,
        mistakes=[
            Mistake(
                stepped(eta, rho, eta_hat), "The natural gradient is η̂ − η. The old η must fade."
            ),
            Mistake(eta_hat, "This is the coordinate update, which is a step of size 1."),
            Mistake(stepped(eta_hat, -rho, natural), "The weights ρ and 1 − ρ are swapped."),
            Mistake(
                [landed[0], -2 * landed[1]] if has_square else landed,
                "The second entry is the precision. η is the coefficient of T in log q.",
            ),
            Mistake([-each for each in landed], "η is the coefficient of T, with its sign."),
        ],
        hints=[
            "Read η off log q, as the coefficients of T.",
            "The model is conjugate, so a step of size 1 would be the coordinate update.",
        ],
        solution=r"""
        The coefficients of $T$ in $\log q$ are $\eta = <<eta>>$. The model is conjugate, so the
        natural gradient is $\hat\eta - \eta$, where $\hat\eta$ has <<matching>>.

        <!-- given: <<draws>>; f(<<unknowns>>) = <<log_joint>> -->
        <!-- also: etahat = <<coefficients>> -->
        $$\hat\eta = <<eta_hat>>$$

        At the start, $\theta = <<usual_here>>$, so the step ends at

        <!-- given: <<at_start>>; <<labelled>>; eta = <<eta>>; etahat = <<eta_hat>> -->
        $$\begin{aligned}
        (1 - \rho)\, \eta + \rho\, \hat\eta
        &= (1 - \rho) <<eta_here>> + \rho <<eta_hat_here>> \\
        &= <<answer>>.
        \end{aligned}$$

        The $q$ that it reaches agrees with the one in (c) to first order in $\rho$.
        """,
    )


FAMILIES = [two_steps]
