"""Two independent causes and one reading, x = w₁y₁ + w₂y₂ + n. Number 0 is the notebook's own."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from vi_helpers.checking import Draw, Mistake, Part, Problem, tex_sum

x, y1, y2, n, m1, m2 = sp.symbols("x y1 y2 n m1 m2", real=True)

SETTING = r"""
Two hidden causes and some noise add up to one reading,

$$x = <<reading>>.$$

Here $y_1 \sim \mathcal N(<<mu1>>, <<v1>>)$, $y_2 \sim \mathcal N(<<mu2>>, <<v2>>)$ and
$n \sim \mathcal N(0, <<noise>>)$ are independent, and a normal's second argument is its variance.
Only $x$ is observed. We approximate $p(y_1, y_2 \mid x)$ by the product $q_1(y_1)\, q_2(y_2)$ with
the largest ELBO. Write $m_1$ and $m_2$ for the means of $q_1$ and $q_2$.
"""


@dataclass(frozen=True)
class Cause:
    """y ~ N(mean, variance), which adds `weight` · y to the reading. `m` is its mean under q."""

    y: sp.Symbol
    m: sp.Symbol
    mean: sp.Rational
    variance: sp.Rational
    weight: sp.Rational

    def precision(self, noise: sp.Rational) -> sp.Rational:
        """Of this cause, given the reading and the other cause."""
        return 1 / self.variance + self.weight**2 / noise

    def update(self, rest: sp.Expr, noise: sp.Rational) -> sp.Expr:
        """Its mean, if `rest` is what the other cause leaves of the reading."""
        return (self.mean / self.variance + self.weight * rest / noise) / self.precision(noise)


def noisy_sum(draw: Draw) -> Problem:
    means = draw.one_of([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (2, 0), (0, 2), (1, 1), (1, -1)])
    first = Cause(y1, m1, sp.S(means[0]), draw.number(1, 2, 3, 4, "1/2"), draw.number(1, 2, 3))
    second = Cause(
        y2, m2, sp.S(means[1]), draw.number(1, 2, 3, 4, "1/2"), draw.number(1, -1, 2, -2, 3, -3)
    )
    noise = draw.number(1, 2, 3, 4)
    own, other = draw.one_of([(first, second), (second, first)])

    spread = first.weight**2 * first.variance + second.weight**2 * second.variance + noise
    draw.require(spread.is_integer and spread <= 24)
    parts = [
        _covariance(first, second, noise, spread),
        _factor(own, other, noise),
        _fixed_point(first, second, noise, spread),
        _posterior_covariance(first, second, spread),
        _narrowing(own, noise, spread),
    ]
    draw.keep_small(*(part.answer for part in parts), most=40)

    values = (
        _model(first, second, noise, spread)
        | _numbered(1, first, second, noise)
        | _numbered(2, second, first, noise)
        | _chosen(own, other, noise, spread)
    )
    return Problem("two causes and one reading", setting=SETTING, parts=parts, values=values)


def _model(first: Cause, second: Cause, noise: sp.Rational, spread: sp.Rational) -> dict[str, Any]:
    with_x = [first.weight * first.variance, second.weight * second.variance]
    return {
        "noise": noise,
        "twice_noise": 2 * noise,
        "spread": spread,
        "reading": tex_sum(first.weight * y1, second.weight * y2, n),
        "signal": tex_sum(first.weight * y1, second.weight * y2),
        "residual": tex_sum(x, -first.weight * y1, -second.weight * y2),
        "prior": " ".join(f"N({c.y}; {c.mean}, {c.variance})" for c in (first, second)),
        "prior_covariance": [[first.variance, 0], [0, second.variance]],
        "column": [[entry] for entry in with_x],
        "row": [with_x],
    }


def _numbered(k: int, cause: Cause, other: Cause, noise: sp.Rational) -> dict[str, Any]:
    """The values of cause number k, under names that end in k."""
    return {
        f"mu{k}": cause.mean,
        f"v{k}": cause.variance,
        f"w{k}": cause.weight,
        f"c{k}": cause.weight * cause.variance,
        f"update{k}": cause.update(x - other.weight * other.m, noise),
    }


def _chosen(own: Cause, other: Cause, noise: sp.Rational, spread: sp.Rational) -> dict[str, Any]:
    """The values of the cause that (b) and (e) ask about. It is number i, and the other is j."""
    i, j = (1, 2) if own.y == y1 else (2, 1)
    return {
        "i": i,
        "j": j,
        "centred": tex_sum(own.y, -own.mean),
        "prior_variance": own.variance,
        "own_variance": 1 / own.precision(noise),
        "exact_variance": own.variance - (own.weight * own.variance) ** 2 / spread,
        "quadratic": -own.precision(noise) * own.y**2 / 2,
        "linear": own.precision(noise) * own.update(x - other.weight * other.m, noise),
    }


def _covariance(first: Cause, second: Cause, noise: sp.Rational, spread: sp.Rational) -> Part:
    def matrix(c1: sp.Expr, c2: sp.Expr, last: sp.Expr) -> list[list[sp.Expr]]:
        return [[first.variance, 0, c1], [0, second.variance, c2], [c1, c2, last]]

    c1, c2 = first.weight * first.variance, second.weight * second.variance
    return Part(
        r"Find the $3 \times 3$ covariance matrix of $(y_1, y_2, x)$, before $x$ is observed.",
        answer=matrix(c1, c2, spread),
        mistakes=[
            Mistake(matrix(c1, c2, spread - noise), "Var x leaves out the noise n."),
            Mistake(matrix(c1, c2, c1 + c2 + noise), "In a variance, a weight comes out squared."),
            Mistake(matrix(0, 0, spread), "x contains y₁ and y₂, so it varies with them."),
            Mistake(matrix(c1, c2, noise), "The last entry is the variance of x given y₁ and y₂."),
            Mistake(
                matrix(first.weight, second.weight, spread),
                "The covariance of y with w·y depends on the variance of y too.",
            ),
        ],
        hints=[
            "Variances of independent terms add, and Var(w y) = w² Var y.",
            "A covariance is linear in each argument, and is zero for independent variables.",
        ],
        solution=r"""
        The three terms of $x$ are independent, so their variances add, and each cause varies only
        with its own term.

        <!-- given: y_1 ~ N(<<mu1>>, <<v1>>); y_2 ~ N(<<mu2>>, <<v2>>) -->
        <!-- also: x | y_1, y_2 ~ N(<<signal>>, <<noise>>) -->
        $$\begin{aligned}
        \operatorname{Var}[x] &= <<(w1)>>^2 \cdot <<v1>> + <<(w2)>>^2 \cdot <<v2>> + <<noise>>
            = <<spread>> \\
        \operatorname{cov}(y_1, x) &= <<w1>> \cdot <<v1>> = <<c1>> \\
        \operatorname{cov}(y_2, x) &= <<w2>> \cdot <<v2>> = <<c2>> \\
        \operatorname{cov}((y_1, y_2, x)) &= <<answer>>
        \end{aligned}$$
        """,
    )


def _factor(own: Cause, other: Cause, noise: sp.Rational) -> Part:
    rest, variance = x - other.weight * other.m, 1 / own.precision(noise)
    mean = own.update(rest, noise)
    return Part(
        r"""
        With $q_<<j>>$ held fixed, the best $q_<<i>>$ is normal. Find its mean, in terms of $x$ and
        $m_<<j>>$, and its variance. Answer with the pair (mean, variance).
        """,
        answer=[mean, variance],
        points=3,
        mistakes=[
            Mistake([mean, 1 / variance], "The second entry is the precision, 1/variance."),
            Mistake([mean / variance, variance], "The linear term's coefficient is mean/variance."),
            Mistake(
                [own.update(x + other.weight * other.m, noise), variance],
                "Look at the sign of the y₁y₂ term: the other cause's share is taken away from x.",
            ),
            Mistake(
                [mean - variance * own.mean / own.variance, variance],
                "The prior's mean adds a linear term too.",
            ),
            Mistake([rest / own.weight, noise / own.weight**2], "This leaves out the prior."),
        ],
        hints=[
            "Average the log joint over the other cause, and keep the terms with this one in them.",
            "A normal's log density is −y²/(2σ²) + (m/σ²) y + const. Match the coefficients.",
        ],
        solution=r"""
        Average the log joint over $y_<<j>>$, and keep the terms in $y_<<i>>$.

        <!-- given: p(y_1, y_2, x) = <<prior>> N(x; <<signal>>, <<noise>>) -->
        <!-- also: q_<<j>>(y_<<j>>); m_<<j>> = E_{q_<<j>>}[y_<<j>>] -->
        <!-- const: y_<<i>> -->
        $$\begin{aligned}
        \mathbb E_{q_<<j>>}[\log p(y_1, y_2, x)]
        &= -\frac{<<(centred)>>^2}{2 \cdot <<prior_variance>>}
            - \frac{\mathbb E_{q_<<j>>}[(<<residual>>)^2]}{<<twice_noise>>} + \text{const} \\
        &= <<quadratic>> + <<(linear)>>\, y_<<i>> + \text{const}
        \end{aligned}$$

        That is $\log q_<<i>>$. In a normal's log density, $y^2$ has the coefficient
        $-1/(2\sigma^2)$ and $y$ has $m/\sigma^2$. So the mean and the variance are

        $$\left(<<own_variance>> <<(linear)>>,\; <<own_variance>>\right) = <<answer>>.$$
        """,
    )


def _fixed_point(first: Cause, second: Cause, noise: sp.Rational, spread: sp.Rational) -> Part:
    causes = [first, second]
    expected = first.weight * first.mean + second.weight * second.mean
    shares = [cause.weight * cause.variance / spread for cause in causes]
    shifts = [share * (x - expected) for share in shares]
    after_one = first.update(x, noise)
    return Part(
        "Find $(m_1, m_2)$ at the optimum, in terms of $x$.",
        answer=[first.mean + shifts[0], second.mean + shifts[1]],
        mistakes=[
            Mistake(
                [cause.update(x, noise) for cause in causes],
                "Each update has the other mean set to 0. Both equations must hold at once.",
            ),
            Mistake(
                [after_one, second.update(x - first.weight * after_one, noise)],
                "That is one sweep from m₂ = 0. At the optimum, no update changes anything.",
            ),
            Mistake(
                [share * x for share in shares], "This is right only if both priors have mean 0."
            ),
        ],
        hints=[
            "Find the other factor's update in the same way.",
            "At the optimum both updates hold at once: two linear equations in m₁ and m₂.",
        ],
        solution=r"""
        The other factor is found in the same way. Each mean is an average, weighted by precisions,
        of its prior's mean and of what the other cause leaves of the reading. At the optimum both
        updates hold at once, $m_1 = <<update1>>$ and $m_2 = <<update2>>$. Putting one into the
        other gives

        <!-- given: m_1 = <<update1>>; m_2 = <<update2>> -->
        $$(m_1, m_2) = <<answer>>.$$

        These are the exact posterior's means, as they always are when the posterior is normal.
        """,
    )


def _posterior_covariance(first: Cause, second: Cause, spread: sp.Rational) -> Part:
    prior = sp.diag(first.variance, second.variance)
    with_x = sp.Matrix([first.weight * first.variance, second.weight * second.variance])
    explained = with_x * with_x.T / spread
    exact = prior - explained
    return Part(
        r"Find the $2 \times 2$ covariance matrix of the exact posterior $p(y_1, y_2 \mid x)$.",
        answer=exact,
        mistakes=[
            Mistake(prior + explained, "Observing x cannot add to a variance. Look at the sign."),
            Mistake(prior - explained * spread, "What x explains must be divided by Var x."),
            Mistake(exact.adjugate() / exact.det(), "This is the precision, the inverse."),
            Mistake(sp.diag(*exact.diagonal()), "Once x is known, the causes are not independent."),
        ],
        hints=[
            "Split your first matrix into blocks, for a = (y₁, y₂) and b = x.",
            "The covariance of a given b is Σ_aa − Σ_ab Σ_bb⁻¹ Σ_ba.",
        ],
        solution=r"""
        Apply the conditioning formula to the blocks of the matrix in (a).

        <!-- given: nothing -->
        $$<<prior_covariance>> - \frac{1}{<<spread>>} <<column>> <<row>> = <<answer>>$$
        """,
    )


def _narrowing(own: Cause, noise: sp.Rational, spread: sp.Rational) -> Part:
    exact = own.variance - (own.weight * own.variance) ** 2 / spread
    ratio = 1 / own.precision(noise) / exact
    return Part(
        r"What is the variance of $y_<<i>>$ under $q$, as a fraction of its posterior variance?",
        answer=ratio,
        points=1,
        mistakes=[
            Mistake(1 / ratio, "This is upside down. Mean field is too narrow, not too wide."),
            Mistake(ratio * exact / own.variance, "That compares q with the prior."),
            Mistake(sp.sqrt(ratio), "That is the ratio of the standard deviations."),
        ],
        hints=["You have found both variances.", "One is in (b), and the other is in (d)."],
        solution=r"""
        Divide the variance in (b) by the one in (d).

        $$<<own_variance>> \Big/ <<exact_variance>> = <<answer>>$$

        The factor has the spread that $y_<<i>>$ would have if $y_<<j>>$ were known, which is less.
        """,
    )
