"""A normal posterior with two scales, and a q with only one. Number 0 is the notebook's own."""

import sympy as sp

from vi_helpers.chapters.approximation.axes import (
    POSTERIORS,
    Axis,
    forward_optimum,
    lam,
    offset_cost,
    precision,
    reverse_optimum,
    sigma1,
    sigma2,
    spreads_under_q,
    squares_under_p,
    uncoupled,
    untied,
    volume_ratio,
)
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex, tex_sum

SETTING = r"""
The latent variables $<<x>>$ have the posterior

$$p(<<x>>) = <<p>>,$$

where $\mathcal N(x; m, v)$ is the normal density with the mean $m$ and the variance $v$, and
$\sigma_1, \sigma_2 > 0$ are known. We approximate it by

$$q(<<x>>) = <<q>>,$$

in which only $\lambda > 0$ is free. Let $J(\lambda) = \mathrm{KL}(q \,\|\, p)$.
"""


def shared_variance(draw: Draw) -> Problem:
    axes = draw.one_of(POSTERIORS)(draw)
    growing, fixed = draw.one_of([(sigma2, sigma1), (sigma1, sigma2)])
    best = reverse_optimum(axes)
    draw.keep_small(volume_ratio(axes, best), forward_optimum(axes), most=99)

    parts = [_objective(axes), _optimum(axes), _gap(axes), _limit(axes, fixed), _forward(axes)]
    d, under_q, under_p = len(axes), spreads_under_q(axes), squares_under_p(axes)
    values = {
        "axes": axes,
        "d": d,
        "x": ", ".join(tex(axis.x) for axis in axes),
        "p": r"\; ".join(_normal(axis.x, axis.mean, axis.variance) for axis in axes),
        "q": r"\; ".join(_normal(axis.x, 0, axis.share * lam**2) for axis in axes),
        "residuals": r" \\ ".join(
            _average("q", _residual(axis), spread + axis.offset**2)
            for axis, spread in zip(axes, under_q, strict=True)
        ),
        "exponent_of_p": tex_sum(*(_over(_residual(axis), 2 * axis.variance) for axis in axes)),
        "squares": r" \\ ".join(
            _average("p", axis.x**2, square) for axis, square in zip(axes, under_p, strict=True)
        ),
        "exponent_of_q": tex_sum(*(axis.x**2 / (2 * axis.share * lam**2) for axis in axes)),
        "precision": precision(axes),
        "best": best,
        "full_objective": tex_sum(
            rf"\frac12 \log {tex(volume_ratio(axes, lam**2))}",
            rf"\frac{{\lambda^2}}{{2}} \left({tex(precision(axes))}\right)",
            -sp.Rational(d, 2),
            offset_cost(axes),
        ),
        "growing": growing,
        "fixed": fixed,
        "remaining": precision(axes).coeff(fixed, -2) / fixed**2,
        "vanishing": precision(axes).coeff(growing, -2) / growing**2,
        "total": d * forward_optimum(axes),
    }
    values["model"] = "; ".join(f"{name}({values['x']}) = {values[name]}" for name in "pq")
    return Problem("one scale for every axis", setting=SETTING, parts=parts, values=values)


def _normal(x: sp.Symbol, mean: sp.Expr, variance: sp.Expr) -> str:
    return rf"\mathcal N\left({tex(x)}; {tex(mean)}, {tex(variance)}\right)"


def _residual(axis: Axis) -> str:
    """The square of x less its mean."""
    return f"({tex_sum(axis.x, -axis.mean)})^2" if axis.mean != 0 else tex(axis.x**2)


def _average(under: str, square: sp.Expr | str, value: sp.Expr) -> str:
    return rf"\mathbb E_{under}\left[{tex(square)}\right] &= {tex(value)}"


def _over(numerator: str, denominator: sp.Expr) -> str:
    return rf"\frac{{{numerator}}}{{{tex(denominator)}}}"


def _objective(axes: list[Axis]) -> Part:
    def objective(axes: list[Axis]) -> sp.Expr:
        return -len(axes) * sp.log(lam) + lam**2 * (precision(axes) / 2)

    right, entropy = objective(axes), len(axes) * sp.log(lam)
    return Part(
        r"""
        Find $J(\lambda)$ in terms of $\lambda$, $\sigma_1$ and $\sigma_2$, up to terms without
        $\lambda$.
        """,
        answer=right,
        up_to_constant_in=[lam],
        points=3,
        mistakes=[
            Mistake(-right, "This is the ELBO, up to a constant. The KL is its negative."),
            Mistake(right + entropy - sp.log(lam), "E log q is counted for one axis only."),
            Mistake(right + 2 * entropy, "E log q has the wrong sign: it falls as λ grows."),
            Mistake(2 * right + entropy, "The factor ½ in a normal's exponent is missing."),
            Mistake(objective(untied(axes)), "Not every axis of q has the variance λ² itself."),
            Mistake(objective(uncoupled(axes)), "The mean of x₂ has x₁ in it, which is random."),
        ],
        hints=[
            "J is E log q − E log p, both under q, and each log has a term for each axis.",
            "Under q the axes are independent with mean 0, so E xᵢ² is a variance and E x₁x₂ is 0.",
        ],
        solution=r"""
        Under $q$ the axes are independent and have the mean zero, so the squares in $\log p$ have
        the averages

        <!-- given: <<model>>; J(lambda) = KL(q || p) -->
        <!-- const: lambda -->
        $$\begin{aligned} <<residuals>> \end{aligned}$$

        Each factor of $q$ adds $-\log\lambda$ and a constant to $\mathbb E_q[\log q]$.
        The normalisers of $p$ have no $\lambda$. So

        $$\begin{aligned}
        J(\lambda) &= -<<d>> \log\lambda + \mathbb E_q\left[<<exponent_of_p>>\right]
            + \text{const} \\
        &= <<answer>> + \text{const}.
        \end{aligned}$$
        """,
    )


def _optimum(axes: list[Axis]) -> Part:
    best = reverse_optimum(axes)
    return Part(
        r"Find the $\lambda^2$ that minimises $J$, in terms of $\sigma_1$ and $\sigma_2$.",
        answer=best,
        mistakes=[
            Mistake(sp.sqrt(best), "This is λ. Its square was asked for."),
            Mistake(1 / best, "This is 1/λ²."),
            Mistake(best / len(axes), "Was E log q counted for one axis only?"),
            Mistake(forward_optimum(axes), "This minimises the other KL, KL(p ‖ q)."),
            Mistake(reverse_optimum(untied(axes)), "Not every axis of q has the variance λ²."),
            Mistake(reverse_optimum(uncoupled(axes)), "This leaves out the x₁ in the mean of x₂."),
        ],
        hints=[
            "Set J′(λ) = 0, and multiply through by λ.",
            "Solve for λ² as one unknown, with the fractions over a common denominator.",
        ],
        solution=r"""
        Set the derivative of (a) to zero.

        <!-- given: lambda, sigma_1, sigma_2 > 0; J(lambda) = <<full_objective>>; J'(lambda) = 0 -->
        $$\begin{aligned}
        0 &= -\frac{<<d>>}{\lambda} + \lambda <<(precision)>> \\
        \lambda^2 &= <<answer>>
        \end{aligned}$$

        $J$ is a sum of convex terms, so this is its minimum.
        """,
    )


def _gap(axes: list[Axis]) -> Part:
    best, half_d = reverse_optimum(axes), sp.Rational(len(axes), 2)
    from_widths, from_means = sp.log(volume_ratio(axes, best)) / 2, offset_cost(axes)
    return Part(
        r"""
        Find the smallest value of $\mathrm{KL}(q \,\|\, p)$, with no constant left out, in terms of
        $\sigma_1$ and $\sigma_2$.
        """,
        answer=from_widths + from_means,
        mistakes=[
            Mistake(
                half_d - half_d * sp.log(best),
                "This puts the best λ into a J without its constants. Here they count.",
            ),
            Mistake(
                from_widths + from_means + half_d,
                "The exponent of q has an average too, which is a constant but not zero.",
            ),
            Mistake(2 * from_widths + from_means, "A normaliser has a root: ½ log of a variance."),
            Mistake(from_widths, "q is centred at 0 and p is not, and the KL charges for that."),
        ],
        hints=[
            "Go back to (a), and keep both normalisers and the average of q's own exponent.",
            "At the best λ, the equation J′(λ) = 0 tells you the value of the term in λ².",
        ],
        solution=r"""
        Restore the constants. The normalisers give half the log of the product of $p$'s variances
        over that of $q$'s, and each exponent of $q$ has the average $-\frac12$. Then put in the
        $\lambda^2$ of (b), at which the second term cancels the third.

        <!-- given: <<model>>; J(lambda) = KL(q || p); lambda = sqrt(<<best>>) -->
        $$\begin{aligned}
        J(\lambda) &= <<full_objective>> \\
        &= <<answer>>
        \end{aligned}$$

        This is how far the best ELBO falls short of the log evidence.
        """,
    )


def _limit(axes: list[Axis], fixed: sp.Symbol) -> Part:
    limit = len(axes) * fixed**2 / precision(axes).coeff(fixed, -2)
    return Part(
        r"""
        Find the limit of the $\lambda^2$ in (b) as $<<growing>> \to \infty$, in terms of
        $<<fixed>>$.
        """,
        answer=limit,
        points=1,
        mistakes=[
            Mistake(limit / len(axes), "However wide p is, each axis of q still has its log λ."),
            Mistake(sp.sqrt(limit), "This is the limit of λ, and not of its square."),
            Mistake(0, "The numerator grows as fast as the denominator."),
        ],
        hints=["Look at 1/λ² instead.", "Which of its terms vanishes in the limit?"],
        solution=r"""
        In the equation of (b) the term $<<vanishing>>$ vanishes, which leaves

        <!-- given: lambda, <<fixed>> > 0; <<d>>/lambda = lambda <<(remaining)>> -->
        $$\lambda^2 = <<answer>>.$$

        So $q$ does not follow $p$ as it widens: the KL charges only a logarithm for being too
        narrow, and a square for being too wide.
        """,
    )


def _forward(axes: list[Axis]) -> Part:
    best = forward_optimum(axes)
    return Part(
        r"""
        Find the $\lambda^2$ that minimises the forward divergence $\mathrm{KL}(p \,\|\, q)$, in
        terms of $\sigma_1$ and $\sigma_2$.
        """,
        answer=best,
        mistakes=[
            Mistake(reverse_optimum(axes), "This minimises KL(q ‖ p). Now average under p."),
            Mistake(best * len(axes), "The log λ of q's normaliser arises once for each axis."),
            Mistake(sp.sqrt(best), "This is λ. Its square was asked for."),
            Mistake(forward_optimum(untied(axes)), "Not every axis of q has the variance λ²."),
            Mistake(
                forward_optimum(uncoupled(axes)),
                "Under p, E xᵢ² has the average square of that factor's mean in it too.",
            ),
        ],
        hints=[
            "E log p has no λ in it, so only −E log q matters. Both are under p.",
            "Find E xᵢ² under p for each axis, and then differentiate in λ.",
        ],
        solution=r"""
        Now the averages are under $p$. Each is that factor's variance, plus the average square of
        its mean.

        <!-- given: <<model>> -->
        <!-- const: lambda -->
        $$\begin{aligned} <<squares>> \end{aligned}$$

        Only $-\mathbb E_p[\log q]$ has $\lambda$ in it, so

        $$\begin{aligned}
        \mathrm{KL}(p \,\|\, q) &= <<d>> \log\lambda + \mathbb E_p\left[<<exponent_of_q>>\right]
            + \text{const} \\
        &= <<d>> \log\lambda + \frac{1}{2\lambda^2} <<(total)>> + \text{const}.
        \end{aligned}$$

        Its derivative goes from negative to positive where

        <!-- given: lambda > 0; F(lambda) = <<d>> log(lambda) + <<(total)>>/(2 lambda^2) -->
        <!-- also: F'(lambda) = 0 -->
        $$\begin{aligned}
        0 &= \frac{<<d>>}{\lambda} - \frac{1}{\lambda^3} <<(total)>> \\
        \lambda^2 &= <<answer>>.
        \end{aligned}$$

        This grows with either $\sigma$, without limit: the forward KL stretches $q$ to cover $p$.
        """,
    )
