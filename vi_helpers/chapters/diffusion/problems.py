"""Problems for 18_diffusion: a chain of two steps, its bound, and the best possible guess."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.chapters.diffusion.two_steps import CHAINS, DATA, TARGETS, Chain, Data, x, z
from vi_helpers.checking import Draw, Mistake, Part, Problem

SQUARED = "A constant factor comes out of a variance squared."
SETTING = r"""
A diffusion model has two steps, and every variable is a single number. Its fixed encoder
<<manner>>:

$$q(z_1 \mid x) = \mathcal N\left(<<first_mean>>,\; <<b1>>\right), \qquad
q(z_2 \mid z_1) = \mathcal N\left(<<second_mean>>,\; <<b2>>\right).$$

The second argument of $\mathcal N$ is a variance. <<data>>
"""


@dataclass(frozen=True)
class Target:
    """What the network guesses. Given z₂, it is a linear function of x."""

    formula: sp.Expr

    @property
    def slope(self) -> sp.Expr:
        return self.formula.diff(x)

    def at(self, value: sp.Expr) -> sp.Expr:
        return sp.expand(self.formula.subs(x, value))


def two_steps(draw: Draw) -> Problem:
    chain = draw.one_of(CHAINS)(draw)
    data = draw.one_of(DATA)(draw, chain)
    name, formula = draw.one_of(TARGETS)
    target = Target(sp.expand(formula(chain)))
    variances = [
        ("the one that you found in (b)", chain.v),
        ("that of $q(z_2 \\mid z_1)$", chain.b2),
    ]
    whose, variance = draw.one_of(variances)
    parts = [
        _jump(chain),
        _posterior(chain),
        _weight(chain, target, variance),
        _best_guess(chain, data, target),
        _true_step(chain, data),
    ]
    draw.keep_small(*(part.answer for part in parts), most=99)

    z1 = sp.Symbol("z_1", real=True)
    values = {
        **vars(chain),
        **vars(data),
        "first_mean": chain.a1 * x,
        "second_mean": chain.a2 * z1,
        "square": -(z1**2) / (2 * chain.v),
        "linear": sp.expand(chain.mean / chain.v),
        "mean": chain.mean,
        "v": chain.v,
        "k": chain.k,
        "data": data.description,
        "name": name,
        "target": target.formula,
        "slope": target.slope,
        "whose": whose,
        "variance": variance,
    }
    return Problem("a diffusion of two steps", setting=SETTING, parts=parts, values=values)


def _jump(q: Chain) -> Part:
    return Part(
        r"Find $q(z_2 \mid x)$. Answer with the pair (mean, variance).",
        answer=[q.signal * x, q.noise],
        mistakes=[
            Mistake([q.signal * x, q.b2], "The first step's noise is still in z₂."),
            Mistake([q.signal * x, q.b1 + q.b2], "The second step shrinks the first one's noise."),
            Mistake([q.signal * x, q.a2 * q.b1 + q.b2], SQUARED),
            Mistake([q.a2 * x, q.noise], "x is shrunk at both steps."),
            Mistake([q.signal * x, sp.sqrt(q.noise)], "The second entry is an sd."),
        ],
        hints=[
            "Write each step as a multiple of the last value, plus independent noise.",
            "Put the first step into the second. The variances of independent terms add.",
        ],
        solution=r"""
        $z_2$ is $<<second_mean>>$ plus independent noise of variance $<<b2>>$, so it is normal.

        <!-- given: x ~ N(0, 1); z_1 | x ~ N(<<first_mean>>, <<b1>>) -->
        <!-- also: z_2 | z_1 ~ N(<<second_mean>>, <<b2>>) -->
        $$\left(\mathbb E[z_2 \mid x],\; \operatorname{Var}[z_2 \mid x]\right)
        = \left(<<(a2)>> \cdot <<first_mean>>,\; <<(a2)>>^2 \cdot <<b1>> + <<b2>>\right)
        = <<answer>>$$
        """,
    )


def _posterior(q: Chain) -> Part:
    unshrunk = 1 / (1 / q.b1 + 1 / q.b2)
    return Part(
        r"Find $q(z_1 \mid z_2, x)$. Answer with the pair (mean, variance).",
        answer=[q.mean, q.v],
        mistakes=[
            Mistake([q.mean, 1 / q.v], "The second entry is the precision."),
            Mistake([q.mean / q.v, q.v], "The coefficient of z₁ is the mean over the variance."),
            Mistake(
                [q.mean / q.v * unshrunk, unshrunk],
                "The second step's mean is a multiple of z₁, and that multiple gets squared.",
            ),
            Mistake([z / q.a2, q.b2 / q.a2**2], "This uses z₂ alone. Knowing x gives z₁ a prior."),
        ],
        hints=[
            "By Bayes' rule it is proportional to q(z₁ | x) q(z₂ | z₁), as a function of z₁.",
            "Add the two logs, and collect the terms in z₁² and in z₁.",
        ],
        solution=r"""
        Add the logs of the two steps, and keep the terms with $z_1$.

        <!-- given: q(z_1 | x) = N(<<first_mean>>, <<b1>>) -->
        <!-- also: q(z_2 | z_1) = N(<<second_mean>>, <<b2>>) -->
        <!-- const: z_1 -->
        $$\log q(z_1 \mid x) + \log q(z_2 \mid z_1)
        = <<square>> + \left(<<linear>>\right) z_1 + \text{const}$$

        The coefficient of $z_1^2$ is $-1/(2v)$, so the variance is $v = <<v>>$. That of $z_1$ is
        the mean over $v$.

        <!-- given: x ~ N(0, 1); z_1 | x ~ N(<<first_mean>>, <<b1>>) -->
        <!-- also: z_2 | z_1 ~ N(<<second_mean>>, <<b2>>) -->
        $$\left(\mathbb E[z_1 \mid z_2, x],\; \operatorname{Var}[z_1 \mid z_2, x]\right)
        = <<answer>>$$
        """,
    )


def _weight(q: Chain, target: Target, variance: sp.Expr) -> Part:
    ratio = q.k / target.slope  # how far the mean moves for a unit of error in the guess
    return Part(
        r"""
        Let $y$ be <<name>>. A network sees $z_2$, and returns a guess $\hat y$ of $y$. Let $\hat x$
        be the value of $x$ for which that guess would be right.
        The decoder $p(z_1 \mid z_2)$ is normal, with the mean of (b) at
        $x = \hat x$, and its variance is <<whose>>. Then
        $\mathrm{KL}\big(q(z_1 \mid z_2, x) \,\|\, p(z_1 \mid z_2)\big)$ is $w\,(y - \hat y)^2$ plus
        a constant. Find $w$.
        """,
        answer=ratio**2 / (2 * variance),
        mistakes=[
            Mistake(ratio**2 / variance, "The KL's squared term has a ½."),
            Mistake(q.k**2 / (2 * variance), "This is the weight of an error in x, and not in y."),
            Mistake(abs(ratio) / (2 * variance), "The difference between the means is squared."),
            Mistake(ratio**2 / (2 * q.v), "The KL divides by the variance of its second argument."),
            Mistake(ratio**2 / (2 * variance**2), "The KL divides by a variance, not its square."),
        ],
        hints=[
            "In the KL between two normals, only (difference of means)²/(2σ²) has the guess in it.",
            "With z₂ held, both y and the mean of (b) are linear in x. Compare their slopes.",
        ],
        solution=r"""
        Here $y = <<target>>$. With $z_2$ held, its slope in $x$ is $<<slope>>$, and that of the
        mean in (b) is $<<k>>$. So the two means differ by $y - \hat y$ times the ratio of these
        slopes. The KL squares that, and divides by $2\sigma^2$, where the decoder's variance is
        $\sigma^2 = <<variance>>$.

        <!-- given: m = <<mean>>; y = <<target>> -->
        <!-- also: w = (∂/∂x m)^2 / (∂/∂x y)^2 / (2 (<<variance>>)) -->
        $$w = \frac{<<(k)>>^2}{2 \cdot <<variance>> \cdot <<(slope)>>^2} = <<answer>>$$
        """,
    )


def _best_guess(q: Chain, data: Data, target: Target) -> Part:
    return Part(
        r"""
        Over all the data, which function of $z_2$ is the $\hat y$ that makes the mean of that KL
        least? Type $z_2$ as `z_2`.
        """,
        answer=target.at(data.guess),
        mistakes=[
            Mistake(data.guess, "This is the best guess of x. The network guesses y."),
            Mistake(target.at(z / q.signal), "This takes z₂ to have no noise in it."),
            Mistake(target.at(data.centre), "This ignores what z₂ says about x."),
            Mistake(target.at(data.slip.answer), data.slip.why),
        ],
        hints=[
            "A mean squared error is least at the conditional mean. Start with that of x.",
            "Use Bayes' rule, with the data as the prior and (a) as the likelihood.",
        ],
        solution=r"""
        A mean squared error is least at the conditional mean. By Bayes' rule, with the data as the
        prior and (a) as the likelihood, <<reason>>:

        <!-- given: <<given>>; y = <<target>> -->
        $$\mathbb E[x \mid z_2] = <<working>> = <<guess>>.$$

        Since $y$ is linear in $x$, put this in place of $x$.

        $$\mathbb E[y \mid z_2] = <<answer>>$$
        """,
    )


def _true_step(q: Chain, data: Data) -> Part:
    return Part(
        r"""
        The decoder cannot see $x$, so the step that it should copy is $q(z_1 \mid z_2)$. Find the
        variance of that distribution at $z_2 = 0$.
        """,
        answer=q.v + q.k**2 * data.doubt,
        mistakes=[
            Mistake(q.v, "This is the variance when x is known. Doubt about x adds to it."),
            Mistake(q.k**2 * data.doubt, "Even if x were known, z₁ would be uncertain."),
            Mistake(q.v + q.k * data.doubt, SQUARED),
            Mistake(q.v + q.k**2 * data.spread, "z₂ has already removed some doubt about x."),
        ],
        hints=[
            "z₁ is the mean of (b), which depends on the unknown x, plus independent noise.",
            "So you need the variance of x given z₂ = 0, from the posterior that you used in (d).",
        ],
        solution=r"""
        By (b), $z_1$ is $<<mean>>$ plus independent noise of variance $<<v>>$. At $z_2 = 0$, the
        posterior of $x$ in (d) has the variance $<<doubt>>$. The two sources add:

        <!-- given: <<given>>; V(z_2) = <<v>> + Var[<<mean>> | z_2] -->
        $$V(0) = <<v>> + <<(k)>>^2 \cdot <<doubt>> = <<answer>>,$$

        where $V(z_2)$ is the variance of $q(z_1 \mid z_2)$. It is more than the variance in (b).
        <<shape>>
        """,
    )


FAMILIES = [two_steps]
