"""Problems for 01_two_models: one likelihood, under a conjugate prior and then a lognormal one."""

from typing import Any

import sympy as sp

from vi_helpers.chapters.models.conjugate_pairs import (
    Observations,
    counts,
    measurements,
    theta,
    waits,
)
from vi_helpers.chapters.models.lognormal_prior import (
    Lognormal,
    log_joint,
    lognormal_values,
    metropolis,
)
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex

b = sp.Symbol("b", positive=True)

SETTING = r"""
<<story>>

The observations are independent given $\theta$. The data are $t = <<t>>$ and $x = <<x>>$. In (a)
to (c), the prior is $\theta \sim \text{<<Prior>>}(<<a>>, b)$, where $b > 0$ is known. With shape
$\alpha$ and <<second>> $\beta$, this distribution has the density

$$\text{<<Prior>>}(\theta; \alpha, \beta) = \frac{\beta^\alpha}{\Gamma(\alpha)}\, <<density>>,$$

with <<moments>>. For a whole number $\alpha$, $\Gamma(\alpha) = (\alpha - 1)!$.
"""


def two_priors(draw: Draw) -> Problem:
    data = draw.one_of([counts, waits, measurements])(draw)
    draw.require(data.total.is_integer and data.total > 0)
    a, new_t = draw.number(2, 3, 4), draw.number(2, 3, 4)
    lognormal = Lognormal(draw.number(0, 1, -1, 2), draw.number(2, 3, 4, "1/2"))
    now, proposal = draw.number(0, 1, -1), draw.number(1, 0, -1, 2)
    draw.require(abs(proposal - now) in (1, 2))

    parts = [
        _posterior(data, a),
        _evidence(data, a),
        _prediction(data, a, new_t),
        log_joint(data, lognormal),
        metropolis(data, lognormal, now, proposal),
    ]
    draw.require(parts[0].answer != parts[2].answer)
    draw.keep_small(*(part.answer for part in parts), most=99)
    values = (
        _model_values(data, a)
        | _conjugate_values(data, a, new_t)
        | lognormal_values(data, lognormal, now, proposal)
    )
    return Problem(f"{data.kind} under two priors", setting=SETTING, parts=parts, values=values)


def _model_values(data: Observations, a: sp.Rational) -> dict[str, Any]:
    return {
        "kind": data.kind,
        "story": data.story,
        "x": data.x,
        "t": data.t,
        "a": a,
        "Prior": data.prior.name,
        "second": data.prior.second_parameter,
        "density": data.prior.density,
        "moments": data.prior.moments,
    }


def _conjugate_values(data: Observations, a: sp.Rational, new_t: sp.Rational) -> dict[str, Any]:
    sign, shape, second = data.prior.sign, a + data.power, b + data.total
    return {
        "densities": data.densities(theta),
        "constant": "" if data.constant == 1 else data.constant,
        "likelihood_kernel": data.prior.kernel(sign * data.power, data.total),
        "kernel": data.prior.kernel(sign * shape - 1, second),
        "shape": shape,
        "second_value": second,
        "constants": data.constant * b**a / sp.gamma(a),
        "area": sp.gamma(shape) / second**shape,
        "theta_mean": data.prior.mean(shape, second),
        "theta_variance": data.prior.variance(shape, second),
        "terms": " + ".join(map(tex, data.exponents)),
        "total": data.total,
        "new_t": new_t,
        "new_law": "{}({})".format(*data.law(new_t * theta)),
        "new_mean": data.mean(new_t * theta),
        "new_variance": data.variance(new_t * theta),
    }


def _posterior(data: Observations, a: sp.Rational) -> Part:
    shape, second, n = a + data.power, b + data.total, len(data.x)
    return Part(
        r"""
        The posterior $p(\theta \mid x)$ is of the same family as the prior. Find the pair
        (shape, <<second>>), in terms of $b$.
        """,
        answer=[shape, second],
        mistakes=[
            Mistake(
                [shape - data.prior.sign, second],
                "The power of θ is not the shape itself. Compare it with the given density.",
            ),
            Mistake([data.power, data.total], "This leaves out the prior."),
            Mistake([a + n, second], "Look again at the power of θ that each observation brings."),
            Mistake([shape, b + n], "Look again at what each observation adds to the exponent."),
        ],
        hints=[
            "Multiply the observations' densities together, and then by the prior.",
            "Collect the powers of θ, and the terms in the exponent. Match them with the density.",
        ],
        solution=r"""
        Independent densities multiply, so their exponents add. The coefficients there come to
        $<<terms>> = <<total>>$, and the likelihood is

        <!-- given: b, theta > 0; p(x | theta) = <<densities>> -->
        <!-- const: theta -->
        $$p(x \mid \theta) = <<constant>> <<likelihood_kernel>>.$$

        Multiply by the prior, and keep only the factors with $\theta$ in them.

        $$p(x \mid \theta)\, \text{<<Prior>>}(\theta; <<a>>, b) \propto <<kernel>>$$

        This has the form of the prior, so we can read off the posterior with no integral.

        <!-- also: (alpha, beta) = (<<shape>>, <<second_value>>) -->
        $$<<kernel>> \propto \text{<<Prior>>}(\theta; \alpha, \beta), \qquad
        (\alpha, \beta) = <<answer>>$$
        """,
    )


def _evidence(data: Observations, a: sp.Rational) -> Part:
    shape, second = a + data.power, b + data.total
    normaliser, area = b**a / sp.gamma(a), sp.gamma(shape) / second**shape
    evidence = data.constant * normaliser * area
    return Part(
        "Find the evidence $p(x)$, in terms of $b$. Keep every constant.",
        answer=evidence,
        points=3,
        mistakes=[
            Mistake(normaliser * area, "The likelihood's factors without θ belong here too."),
            Mistake(data.constant * area, "The prior's normalising constant is missing."),
            Mistake(evidence * shape / a, "Γ(α) is (α − 1)!, and not α!."),
            Mistake(evidence / area**2, "The integral is one over the posterior's normaliser."),
        ],
        hints=[
            "The evidence is the integral of likelihood times prior, with all their constants.",
            "The density that is given integrates to one, whatever α and β are.",
        ],
        solution=r"""
        Integrate likelihood times prior, now with their constants. The integrand is the posterior
        without its normaliser, so its area is $\Gamma(\alpha)/\beta^\alpha$, with the parameters
        from (a).

        <!-- given: b, theta > 0; p(x, theta) = <<densities>> <<Prior>>(theta; <<a>>, b) -->
        <!-- also: p(x) = int_0^infty p(x, theta) d theta -->
        $$\begin{aligned}
        p(x) &= <<constants>> \int_0^\infty <<kernel>>\, d\theta \\
        &= <<constants>> \cdot <<area>> = <<answer>>
        \end{aligned}$$
        """,
    )


def _prediction(data: Observations, a: sp.Rational, new_t: sp.Rational) -> Part:
    def two_stages(shape: sp.Expr, second: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
        """The mean of y, the mean of its variance given θ, and the variance of its mean."""
        averages = {
            theta: data.prior.mean(shape, second),
            theta**2: data.prior.mean_square(shape, second),
        }
        mean, variance = data.mean(new_t * theta), data.variance(new_t * theta)
        between = mean.coeff(theta) ** 2 * data.prior.variance(shape, second)
        return mean.xreplace(averages), variance.xreplace(averages), between

    shape, second = a + data.power, b + data.total
    mean, within, between = two_stages(shape, second)
    of_theta = [data.prior.mean(shape, second), data.prior.variance(shape, second)]
    at_the_mean = data.variance(new_t * of_theta[0])
    return Part(
        r"""
        A further observation $y$ of the same kind will have $t = <<new_t>>$. Find the pair
        (mean, variance) of $y$ given the data $x$, in terms of $b$.
        """,
        answer=[mean, within + between],
        mistakes=[
            Mistake([mean, at_the_mean], "This treats θ as known, and equal to its mean."),
            Mistake([mean, within], "The variance of E[y | θ] is missing."),
            Mistake([mean, between], "Even if θ were known, y would vary. That term is missing."),
            Mistake([mean, within + between / new_t], "In a variance, t comes out squared."),
            Mistake(of_theta, "These are the moments of θ, and not of y."),
        ],
        hints=[
            "Average in two stages: over y given θ, and then over the posterior of θ.",
            "Var y = E[Var(y | θ)] + Var(E[y | θ]).",
        ],
        solution=r"""
        Average in two stages. If $\theta$ were known,

        <!-- given: b > 0; theta ~ <<Prior>>(<<shape>>, <<second_value>>) -->
        <!-- also: y | theta ~ <<new_law>> -->
        $$\mathbb E[y \mid \theta] = <<new_mean>>, \qquad
        \operatorname{Var}[y \mid \theta] = <<new_variance>>.$$

        The mean of $y$ is the mean of the first. Its variance is the mean of the second, plus the
        variance of the first. All these are over the posterior from (a), which has

        $$\mathbb E[\theta] = <<theta_mean>>, \qquad
        \operatorname{Var}[\theta] = <<theta_variance>>.$$

        So the pair is

        $$\begin{aligned}
        &\left(\mathbb E[<<new_mean>>],\;
            \mathbb E[<<new_variance>>] + \operatorname{Var}[<<new_mean>>]\right) \\
        &= <<answer>>.
        \end{aligned}$$
        """,
    )


FAMILIES = [two_priors]
