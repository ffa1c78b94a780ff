"""A posterior of one shape and a q of another, whose scale is fitted by each KL in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from vi_helpers.chapters.approximation.shapes import (
    Divergence,
    LogNormal,
    Shape,
    chi,
    gamma,
    inverse_gamma,
    lam,
    laplace,
    log_normal,
    normal,
    quartic,
    sigma,
    x,
)
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex, tex_sum

SETTING = r"""
A latent variable <<support>> has <<p_name>> posterior, which we approximate by <<q_name>> density:

$$p(x) \propto <<p_power>> \exp\left(<<p_exponent>>\right), \qquad
q(x) \propto <<q_power>> \exp\left(<<q_exponent>>\right).$$

The scale $\sigma > 0$ is known, and $\lambda > 0$ is free. Each $\propto$ hides a factor without
$x$. You may use that $\int_0^\infty u^{k - 1} e^{-u}\, du = \Gamma(k)$ for $k > 0$, where
$\Gamma(k + 1) = k\, \Gamma(k)$, $\Gamma(1) = 1$ and $\Gamma(1/2) = \sqrt\pi$. <<more_facts>>
"""
MODEL = (
    "x, lambda, sigma > 0; p(x) = exp(<<p_log>>) / <<(p_normaliser)>>; "
    "q(x) = exp(<<q_log>>) / <<(q_normaliser)>>; "
    "D(x) = <<q_log>> - log(<<q_normaliser>>) - (<<p_log>>) + log(<<p_normaliser>>)"
)
LOG_NORMAL_FACTS = (
    r"Also, if $u$ has a density proportional to $u^{k - 1} e^{-u}$, then "
    r"$\mathbb E[\log u] = \psi(k)$, the digamma function, which may stay in your answers. "
    r"If $y$ is normal with the mean $m$ and the variance $v$, then $\mathbb E[e^y] = e^{m + v/2}$."
)
MEAN_SQUARE = (
    r"A square averages to the square of the average, plus the variance of $\log x$, which has no "
    r"$\lambda$."
)
GAMMA_FACT = r"A value of $\Gamma$ that these do not give may stay in your answers."


Maker = Callable[[Draw, sp.Symbol, sp.Expr], Shape]


@dataclass(frozen=True)
class Variant:
    """`pairs` has a posterior and a q. On the whole line, `size` is |x|."""

    title: str
    pairs: list[tuple[Maker, Maker]]
    support: str = "$x > 0$"
    size: sp.Expr = x
    more_facts: str = ""


TAILS = Variant(
    "a q with the wrong tails",
    [(gamma, inverse_gamma), (inverse_gamma, gamma), (gamma, chi), (chi, gamma)],
)
LOGS = Variant(
    "a log-normal beside a gamma",
    [(gamma, log_normal), (log_normal, gamma), (inverse_gamma, log_normal)],
    more_facts=LOG_NORMAL_FACTS,
)
PEAKS = Variant(
    "a q with the wrong peak",
    [(laplace, normal), (normal, laplace), (quartic, normal), (quartic, laplace)],
    support="$x$, which may be any real number,",
    size=sp.Abs(sp.Symbol("x", real=True)),
)


def wrong_shape(draw: Draw) -> Problem:
    variant = draw.one_of([TAILS] * 4 + [LOGS] * 3 + [PEAKS])  # by their numbers of problems
    make_p, make_q = draw.one_of(variant.pairs)
    p = make_p(draw, sigma, draw.number(1, 2, 3, 4, 5, 6, "1/2", "1/3", "1/4", "2/3", "3/2"))
    q = make_q(draw, lam, sp.S.One)
    draw.require(p.has_moment(q.power) and q.has_moment(p.power))

    reverse, forward = Divergence("J", q, p), Divergence("F", p, q)
    draw.require(reverse.best != forward.best)
    draw.keep_small(reverse.formula, reverse.best, forward.formula, forward.best, most=64)

    parts = [
        _reverse_objective(reverse, forward),
        _optimum(reverse, forward),
        _forward_objective(forward, reverse),
        _optimum(forward, reverse),
    ]
    size = variant.size
    values = {
        "p": p,
        "q": q,
        "support": variant.support,
        "size": size,
        "more_facts": GAMMA_FACT if forward.formula.has(sp.gamma) else variant.more_facts,
        "q_integral": f"a number times ${tex(lam**q.order)}$" if q.order else "a number",
        "q_log_integral": q.order * sp.log(lam) if q.order else "",
    }
    for letter, shape in [("p", p), ("q", q)]:
        exponent = shape.exponent(size)
        values |= {
            f"{letter}_name": shape.name,
            f"{letter}_power": "" if shape.order == 1 else x ** (shape.order - 1),
            f"{letter}_exponent": exponent,
            f"{letter}_log": tex_sum((shape.order - 1) * sp.log(x), exponent),
            f"{letter}_normaliser": shape.normaliser,
        }
    for kl in (reverse, forward):
        values |= {
            kl.name: kl.formula,
            f"{kl.name}_slope": kl.formula.diff(lam),
            f"{kl.name}_unknown": kl.unknown,
            f"{kl.name}_statistic": kl.second.statistic(kl.first)[0].xreplace({x: size}),
            f"{kl.name}_average": kl.average,
            f"{kl.name}_route": _route(kl, size),
            f"{kl.name}_aside": MEAN_SQUARE if isinstance(kl.second, LogNormal) else "",
        }
    return Problem(variant.title, setting=SETTING, parts=parts, values=values)


def _route(kl: Divergence, size: sp.Expr) -> str:
    """How to find the average that this KL needs."""
    shape = kl.first
    if isinstance(shape, LogNormal):
        law = rf"\mathcal N\left({tex(shape.mean_log())}, {tex(shape.variance)}\right)"
        return rf"$\log x \sim {law}$, and so"
    fact = r"\mathbb E[u^t] = \Gamma(k + t)/\Gamma(k)"
    if isinstance(kl.second, LogNormal):
        fact = r"\mathbb E[\log u] = \psi(k)"
    return (
        f"let $u = {tex(shape.rate * (size / shape.scale) ** shape.power)}$, which is minus the "
        "exponent. It has a density proportional to $u^{k - 1} e^{-u}$ with "
        f"$k = {tex(shape.gamma_shape)}$, so that ${fact}$. "
        f"Writing ${tex(size)}$ in terms of $u$ gives"
    )


def _reverse_objective(kl: Divergence, other: Divergence) -> Part:
    right = kl.formula
    return Part(
        r"""
        Find $J(\lambda) = \mathrm{KL}(q \,\|\, p)$ in terms of $\lambda$ and $\sigma$, up to terms
        without $\lambda$.
        """,
        answer=right,
        up_to_constant_in=[lam],
        points=3,
        mistakes=[
            Mistake(-right, "This is the ELBO, up to a constant. The KL is its negative."),
            Mistake(right + sp.log(lam), "E log q is missing. It changes as q widens."),
            Mistake(right + kl.first.order * sp.log(lam), "The normaliser of q depends on λ."),
            Mistake(kl.objective(kl.guess), "This puts λ in place of x. Average over q instead."),
            Mistake(other.formula, "This is KL(p ‖ q). Average under q."),
        ],
        hints=[
            "Under q, the distribution of x/λ has no λ in it. How, then, does E log q depend on λ?",
            "Write out log p. Find the average of each term under q by a change of variable.",
        ],
        solution=r"""
        Under $q$, <<J_route>>

        <!-- given: MODEL; J(lambda) = E_q[D(x)] -->
        <!-- const: lambda -->
        $$\mathbb E_q\left[<<J_statistic>>\right] = <<J_average>>.$$

        Changing $\lambda$ only stretches $q$. That subtracts $\log\lambda$ from
        $\mathbb E_q[\log q]$, and adds it to the average of any $\log <<size>>$. <<J_aside>> So

        $$\begin{aligned}
        J(\lambda) &= -\log\lambda - \mathbb E_q\left[<<p_log>>\right] + \text{const} \\
        &= <<answer>> + \text{const}.
        \end{aligned}$$
        """.replace("MODEL", MODEL),
    )


def _forward_objective(kl: Divergence, other: Divergence) -> Part:
    right = kl.formula
    return Part(
        r"""
        Find $F(\lambda) = \mathrm{KL}(p \,\|\, q)$ in terms of $\lambda$ and $\sigma$, up to terms
        without $\lambda$.
        """,
        answer=right,
        up_to_constant_in=[lam],
        points=3,
        mistakes=[
            Mistake(-right, "This is E log q, which the KL subtracts."),
            Mistake(right - kl.second.order * sp.log(lam), "The normaliser of q depends on λ."),
            Mistake(kl.objective(kl.guess), "This puts σ in place of x. Average over p instead."),
            Mistake(other.formula, "This is KL(q ‖ p). Now average under p."),
        ],
        hints=[
            "E log p has no λ in it, so only −E log q matters. Both are under p.",
            "Substitute x = λy to see how q's normaliser depends on λ. Then average its exponent.",
        ],
        solution=r"""
        Under $p$, <<F_route>>

        <!-- given: MODEL; F(lambda) = E_p[-D(x)] -->
        <!-- const: lambda -->
        $$\mathbb E_p\left[<<F_statistic>>\right] = <<F_average>>.$$

        Only $-\mathbb E_p[\log q]$ has $\lambda$ in it. Substituting $x = \lambda y$ shows that
        the integral which normalises $q$ is <<q_integral>>. <<F_aside>> So

        $$\begin{aligned}
        F(\lambda) &= <<q_log_integral>> - \mathbb E_p\left[<<q_log>>\right] + \text{const} \\
        &= <<answer>> + \text{const}.
        \end{aligned}$$
        """.replace("MODEL", MODEL),
    )


def _optimum(kl: Divergence, other: Divergence) -> Part:
    best = kl.best
    powers = sp.Rational(abs(kl.second.power), abs(other.second.power))
    return Part(
        rf"Find the $<<{kl.name}_unknown>>$ that minimises ${kl.name}$, in terms of $\sigma$.",
        answer=best,
        mistakes=[
            Mistake(other.best**powers, "This minimises the other KL."),
            Mistake(kl.optimum(kl.guess), "Was x replaced by a scale, instead of averaged over?"),
            Mistake(1 / best, "This is upside down: λ is a scale, and not a rate."),
            Mistake(best ** (1 / sp.S(abs(kl.second.power))), "This is λ. Give λ², as asked."),
        ],
        hints=[
            f"Set the derivative of {kl.name} in λ to zero.",
            "Multiply through by λ, and then bring what still has λ in it to one side.",
        ],
        solution=rf"""
        Differentiate, and set the result to zero.

        <!-- given: lambda, sigma > 0; {kl.name}(lambda) = <<{kl.name}>> -->
        $${kl.name}'(\lambda) = <<{kl.name}_slope>>$$

        <!-- given: sigma > 0; lambda = (<<answer>>)^(1/{abs(kl.second.power)}) -->
        <!-- also: {kl.name}(lambda) = <<{kl.name}>> -->
        $${kl.name}'(\lambda) = 0 \quad\Longrightarrow\quad <<{kl.name}_unknown>> = <<answer>>$$

        It is the only stationary point, and ${kl.name}$ grows without limit as $\lambda$ goes to
        $0$ or to $\infty$, so it is the minimum.
        """,
    )
