"""Problems for 17_flows: invert a flow of two steps, and fit it to a posterior from targets.py."""

import sympy as sp

from vi_helpers.chapters.flows.targets import FIRSTS, SECONDS, First, Second, b, e1, e2, s, z2
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex, tex_sum

HALF = sp.Rational(1, 2)
SETTING = r"""
Two unknowns have the exact posterior

$$<<y>> \sim \mathcal N\left(0, <<variance1>>\right), \qquad
z_2 \mid z_1 \sim \mathcal N\left(<<mean2>>,\; <<variance2>>\right),$$

where the second argument is a variance. It is normalised, so take $\log p(x) = 0$. We approximate
it by a flow, which turns two independent standard normals $\varepsilon_1$ and $\varepsilon_2$
into

$$z_1 = <<flow1>>, \qquad z_2 = <<flow2>>.$$

Its parameters are $b$, and $s > 0$. <<facts>>
"""


def two_steps(draw: Draw) -> Problem:
    first = draw.one_of(FIRSTS)(draw.number(1, 2, "1/2"), draw.number(2, 1, 3, "1/2"))
    second = draw.one_of(SECONDS)(draw, first.a)
    draw.keep_small(_bound(first, second), second.best, _least_kl(first, second))
    parts = [
        _log_determinant(first, second),
        _inverse(first, second),
        _elbo(first, second),
        _best(second),
        _gap(first, second),
    ]

    mean, sd = second.mean(first.y), second.sd(first.y)
    values = second.numbers | {
        "a": first.a,
        "tau": first.tau,
        "y": first.y,
        "variance1": first.tau**2,
        "mean2": mean,
        "variance2": sd**2,
        "flow1": first.flow,
        "flow2": second.flow,
        "facts": second.facts,
    }
    title = f"a flow for {second.name}{first.suffix}"
    return Problem(title, setting=SETTING, parts=parts, values=values)


FAMILIES = [two_steps]


def _log_det(first: First, second: Second) -> sp.Expr:
    return first.log_slope + second.log_scale


def _log_determinant(first: First, second: Second) -> Part:
    answer = _log_det(first, second)
    diagonal = first.flow.diff(e1), second.scale
    return Part(
        r"""
        Find $\log\lvert\det J\rvert$, where $J$ is the Jacobian matrix of the map from
        $\varepsilon$ to $z$. Your answer may use the parameters and the noise.
        Type the noise as `eps_1` and `eps_2`.
        """,
        answer=answer,
        mistakes=[
            Mistake(-answer, "This belongs to the inverse map, from z to the noise."),
            Mistake(sp.prod(diagonal), "This is the determinant. Give its log."),
            Mistake(second.log_scale, "The first coordinate is stretched too."),
            Mistake(sp.log(sum(diagonal)), "This adds the diagonal entries, which is the trace."),
        ],
        hints=[
            "Does z₁ depend on ε₂? Put that entry into the matrix first.",
            "The determinant of a triangular matrix is the product of its diagonal.",
        ],
        solution=rf"""
        Since $z_1$ does not depend on $\varepsilon_2$, the matrix is triangular. Its determinant is
        the product of its diagonal entries, which are both positive.

        <!-- given: s > 0; z_1 = <<flow1>>; z_2 = <<flow2>> -->
        $$\log \frac{{\partial z_1}}{{\partial \varepsilon_1}}
        + \log \frac{{\partial z_2}}{{\partial \varepsilon_2}}
        = \log\left({tex(diagonal[0])}\right) + \log\left({tex(diagonal[1])}\right) = <<answer>>$$
        """,
    )


def _inverse(first: First, second: Second) -> Part:
    def undone(noise: sp.Expr, shift: sp.Expr, scale: sp.Expr) -> list[sp.Expr]:
        return [noise, ((z2 - shift) / scale).subs(e1, noise)]

    noise, shift, scale = first.y / first.a, second.shift, second.scale
    return Part(
        r"""
        Invert the flow. Answer with the pair $(\varepsilon_1, \varepsilon_2)$, in terms of $z_1$,
        $z_2$ and the parameters.
        """,
        answer=undone(noise, shift, scale),
        mistakes=[
            Mistake(undone(noise, shift, 1 / scale), "Going back, divide by the scale."),
            Mistake(undone(noise, -shift, scale), "Going back, take the shift away."),
            Mistake(undone(noise, shift * scale, scale), "The shift came last, so undo it first."),
            Mistake(
                [noise, ((z2 - shift) / scale).subs(e1, first.z1)],
                "The formula for z₂ has ε₁ in it, which is not the same as z₁.",
            ),
        ],
        hints=["Solve for ε₁ first.", "With ε₁ known, z₂ is a linear function of ε₂."],
        solution=r"""
        The first equation gives $\varepsilon_1$. Once that is known, the second is linear in
        $\varepsilon_2$.

        <!-- given: s > 0; z_1 = <<flow1>>; z_2 = <<flow2>> -->
        $$(\varepsilon_1, \varepsilon_2) = <<answer>>$$

        With (a), this gives the density at any point: $\log q(z)$ is the log density of this noise,
        less the log determinant.
        """,
    )


def _bound(first: First, second: Second) -> sp.Expr:
    return -first.kl + sp.log(s / second.sigma) + HALF - second.square / 2


def _elbo(first: First, second: Second) -> Part:
    answer, y = _bound(first, second), first.a * e1
    mean_log_det = _log_det(first, second).subs(e1, 0)
    standard = (second.flow - second.mean(y)) / second.sd(y)
    plain_terms = tex_sum(
        -first.log_jacobian,
        -sp.log(first.tau),
        -(y**2) / (2 * first.tau**2),
        -sp.expand_log(sp.log(second.sd(y))),
        (e1**2 + e2**2) / 2,
        _log_det(first, second),
    )
    givens = f"s > 0; epsilon_1 ~ N(0, 1); epsilon_2 ~ N(0, 1); {_f(first, second)}"
    return Part(
        "Find the ELBO as a function of $b$ and $s$, with all of its constants.",
        answer=answer,
        points=3,
        mistakes=[
            Mistake(-answer, "This is the KL. The ELBO is log p(x) less the KL."),
            Mistake(answer - mean_log_det, "The log determinant is missing from log q."),
            Mistake(answer - 2 * mean_log_det, "Look at the sign of the log determinant."),
            Mistake(answer - 1, "The terms in ε₁² and ε₂² of log q are missing."),
            Mistake(answer - HALF, "A constant is missing. Each of ε₁ and ε₂ has a term in log q."),
            Mistake(answer - second.square / 2, "A normal's log density halves its square."),
            Mistake(
                answer + sp.log(first.tau * second.sigma),
                "The posterior's two normalising constants each have an sd in them.",
            ),
        ],
        hints=[
            "Write log p(z) − log q(z) in terms of the noise, using (a). The terms in 2π cancel.",
            "ε₁ and ε₂ are independent, and odd powers of either have mean zero.",
        ],
        solution=rf"""
        Write $f = \log p(z) - \log q(z)$ in terms of the noise. By the change of variables,
        $\log q(z)$ is
        $\log \mathcal N(\varepsilon_1; 0, 1) + \log \mathcal N(\varepsilon_2; 0, 1)$ less
        the answer to (a). The terms in $2\pi$ cancel. {first.remark}

        <!-- given: {givens} -->
        $$\begin{{aligned}}
        f &= {plain_terms} \\
        &\quad - \frac{{1}}{{2}} \left({tex(standard)}\right)^2
        \end{{aligned}}$$

        Take the large square first. The two noises are independent, and odd powers of either have
        mean zero. {second.facts}

        $$\mathbb E\left[\left({tex(standard)}\right)^2\right]
        = {tex_sum(*(term / second.sigma**2 for term in second.terms))}$$

        Add the means of the other terms, and gather all that holds $b$ into one square. The ELBO is

        $$\mathbb E[f] = <<answer>>.$$
        """,
    )


def _f(first: First, second: Second) -> str:
    """The givens that define f, from the densities themselves."""
    log_p = r"\log N(<<y>>; 0, <<variance1>>) + \log N(z_2; <<mean2>>, <<variance2>>)"
    log_base = r"\log N(\varepsilon_1; 0, 1) + \log N(\varepsilon_2; 0, 1)"
    log_q = f"{log_base} - ({tex(_log_det(first, second))})"
    f = f"{log_p} - ({tex(first.log_jacobian)}) - ({log_q})"
    return f"z_1 = <<flow1>>; z_2 = <<flow2>>; f = {f}"


def _best(second: Second) -> Part:
    best, sigma = second.best, second.sigma
    varying = sp.log(s) - second.square / 2
    return Part(
        "Find the pair $(b, s)$ with the largest ELBO.",
        answer=[best, sigma],
        mistakes=[
            Mistake([best, sigma**2], "The second entry is a variance, and s is an sd."),
            Mistake([best, 0], "The log determinant stops q from collapsing. Is it in your ELBO?"),
            Mistake([best, sigma / sp.sqrt(2)], "Look at the factors of 2 in the derivative in s."),
            Mistake(
                [second.numbers["c"], sigma],
                "This copies a coefficient of the posterior. Maximise the ELBO in (c) to find b.",
            ),
        ],
        hints=[
            "b appears in the ELBO only through one square. Which b makes that zero?",
            "Put that b in, and set the derivative in s to zero.",
        ],
        solution=rf"""
        Whatever $s$ is, the ELBO is largest when the square that holds $b$ is zero. With that $b$,
        the terms in $s$ have the derivative

        <!-- given: s > 0 -->
        $$\frac{{d}}{{ds}} \left({tex(varying.subs(b, best))}\right)
        = {tex_sum(1 / s, -s / sigma**2)}.$$

        This falls through zero once, so the maximum is at

        <!-- given: s > 0; {tex(b - best)} = 0; {tex_sum(1 / s, -s / sigma**2)} = 0 -->
        $$(b, s) = <<answer>>.$$
        """,
    )


def _least_kl(first: First, second: Second) -> sp.Expr:
    return -_bound(first, second).xreplace({b: second.best, s: second.sigma})


def _gap(first: First, second: Second) -> Part:
    bound, answer = _bound(first, second), _least_kl(first, second)
    misfit = answer - first.kl
    verdict = "So this flow is exact." if answer == 0 else "No choice of $b$ and $s$ removes it."
    return Part(
        r"Find $\mathrm{KL}(q \,\|\, p)$ for that best flow.",
        answer=answer,
        points=1,
        mistakes=[
            Mistake(-answer, "This is the ELBO. A KL is never negative."),
            Mistake(misfit, "Even the best flow has the wrong distribution for z₁."),
            Mistake(first.kl, "This is the KL for z₁ alone. Can the shift match the mean of z₂?"),
            Mistake(answer + HALF, "The ELBO in (c) has a constant from the entropy of each ε."),
        ],
        hints=["The ELBO and the KL add up to log p(x).", "Put your answer to (d) into (c)."],
        solution=rf"""
        Since $\log p(x) = 0$, the KL is minus the ELBO. Call that $L(b, s)$, and put in (d).

        <!-- given: L(b, s) = {tex(bound)} -->
        $$-L\left({tex(second.best)}, {tex(second.sigma)}\right) = <<answer>>$$

        Of this, ${tex(first.kl)}$ comes from the distribution of $z_1$, and ${tex(misfit)}$ from
        that of $z_2$ given $z_1$. {verdict}
        """,
    )
