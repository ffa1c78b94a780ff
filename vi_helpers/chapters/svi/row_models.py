"""The models that problems.py draws from. Each has one global unknown, and a local z in each row.

In each the mean-field rule keeps the global factor in its prior's family, so the coordinate update
of η is the prior's η plus one term for each row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from vi_helpers.chapters.svi.factors import Gamma, Normal, Pair, x, z
from vi_helpers.checking import Draw, Mistake, tex_sum

mu, w = sp.symbols("mu w", real=True)
beta, tau = sp.symbols("beta tau", positive=True)
HALF = sp.Rational(1, 2)
NO_VARIANCE = "The mean of z² under its factor is not the square of its mean."


@dataclass(frozen=True, kw_only=True)
class Model:
    """`local` is the factor of a row that has x, and `term` is what that row adds to η.

    `row` describes a row to the student, and `density` is the same to the checker. `local_terms`
    and `global_terms` are the averages of the log density that the two steps start from.
    """

    title: str
    unknown: sp.Symbol
    prior: Normal | Gamma
    current: Normal | Gamma
    row: str
    density: str
    numbers: dict[str, Any]
    possible_x: range
    local: Normal | Gamma
    local_terms: str
    local_mistakes: list[Mistake]
    term: Pair
    global_terms: str
    wrong_terms: list[Mistake]
    noisy_entry: int


def shared_mean(draw: Draw) -> Model:
    prior = Normal(draw.number(0, 1, -1, 2), draw.number(1, 2, 4, "1/2"))
    current = Normal(draw.number(1, 2, 3, -1, -2), draw.number("1/2", 1, 2, "1/3"))
    v, c, noise = draw.number(2, 1, 3, "1/2"), draw.number(1, 2, -1), draw.number(2, 1, 3, 4)

    def local_given(centre: sp.Expr, spread: sp.Expr) -> Normal:
        return Normal.with_natural(centre / spread + c * x / noise, 1 / spread + c**2 / noise)

    local = local_given(current.mean, v)
    return Model(
        title="a step of SVI for a shared mean",
        unknown=mu,
        prior=prior,
        current=current,
        row=r"$z_i \mid \mu \sim \mathcal N(\mu, <<v>>)$ and "
        r"$x_i \mid z_i \sim \mathcal N(<<signal>>, <<noise>>)$",
        density="N(z; mu, <<v>>) N(x; <<c>> z, <<noise>>)",
        numbers={"v": v, "c": c, "noise": noise, "signal": c * sp.Symbol("z_i")},
        possible_x=range(-3, 6),
        local=local,
        local_terms=tex_sum(_square(r"\mathbb E_q[(z - \mu)^2]", v), _misfit(c, noise)),
        local_mistakes=[
            Mistake(
                local_given(current.mean, v + current.variance).parameters,
                "This averages the density over μ. The mean-field rule averages its log.",
            ),
            Mistake(
                local_given(prior.mean, v).parameters,
                "The local step averages over the current q(μ), and not over the prior.",
            ),
        ],
        term=(local.mean / v, 1 / v),
        global_terms=_square(r"\mathbb E_q[(z - \mu)^2]", v),
        wrong_terms=[
            Mistake((x / v, 1 / v), "μ meets the data only through z. Use its mean, and not x."),
            Mistake((local.mean, 1), "Each row's term is divided by the variance of z given μ."),
        ],
        noisy_entry=1,
    )


def shared_rate(draw: Draw) -> Model:
    prior = Gamma(draw.number(1, 2, 3), draw.number(1, 2, 3))
    current = Gamma(draw.number(4, 2, 3, 6, 8), draw.number(2, 1, 3, 4))
    k, c = draw.number(2, 3, 4), draw.number(1, 2, 3)
    local = Gamma(k + x, current.mean + c)
    return Model(
        title="a step of SVI for a shared rate",
        unknown=beta,
        prior=prior,
        current=current,
        row=r"$z_i \mid \beta \sim \text{Gamma}(<<k>>, \beta)$ and "
        r"$x_i \mid z_i \sim \text{Poisson}(<<signal>>)$",
        density="Gamma(z; <<k>>, beta) Poisson(x; <<c>> z)",
        numbers={"k": k, "c": c, "signal": c * sp.Symbol("z_i")},
        possible_x=range(8),
        local=local,
        local_terms=tex_sum((k - 1) * sp.log(z), r"-\mathbb E_q[\beta]\, z", r"x \log z", -c * z),
        local_mistakes=[
            Mistake([k + x, current.mean], "The Poisson's log has a term −(its mean), with z in."),
            Mistake([k + x, 1 / current.mean + c], "A gamma's mean is its shape over its rate."),
            Mistake(
                [k + x, prior.mean + c],
                "The local step averages over the current q(β), and not over the prior.",
            ),
        ],
        term=(k, local.mean),
        global_terms=r"<<k>> \log \beta - \mathbb E_q[z]\, \beta",
        wrong_terms=[
            Mistake((k, x), "β meets the data only through z. Use its mean, and not x."),
            Mistake((1, local.mean), "Look at the power of β in the density of one z."),
            Mistake((0, local.mean), "The density of z has β in its normalising constant too."),
        ],
        noisy_entry=2,
    )


def shared_precision(draw: Draw) -> Model:
    prior = Gamma(draw.number(1, 2, 3), draw.number(1, 2, 3))
    mean, rate = draw.number(1, 2, 3, "1/2"), draw.number(2, 4)
    current = Gamma(mean * rate, rate)
    c = draw.number(1, 2, -1)
    noise = c**2 * draw.number(1, "1/2")

    def local_given(precision: sp.Expr) -> Normal:
        return Normal.with_natural(c * x / noise, precision + c**2 / noise)

    local = local_given(current.mean)
    return Model(
        title="a step of SVI for a shared precision",
        unknown=tau,
        prior=prior,
        current=current,
        row=r"$z_i \mid \tau \sim \mathcal N(0, 1/\tau)$ and "
        r"$x_i \mid z_i \sim \mathcal N(<<signal>>, <<noise>>)$",
        density="N(z; 0, 1/tau) N(x; <<c>> z, <<noise>>)",
        numbers={"c": c, "noise": noise, "signal": c * sp.Symbol("z_i")},
        possible_x=_with_whole_means(local),
        local=local,
        local_terms=tex_sum(_square(r"\mathbb E_q[\tau]\, z^2", 1), _misfit(c, noise)),
        local_mistakes=[
            Mistake(local_given(1 / current.mean).parameters, "τ is a precision, not a variance."),
            Mistake(
                local_given(prior.mean).parameters,
                "The local step averages over the current q(τ), and not over the prior.",
            ),
        ],
        term=(HALF, local.mean_square / 2),
        global_terms=r"\frac12 \log \tau - \frac{\mathbb E_q[z^2]}{2}\, \tau",
        wrong_terms=[
            Mistake((HALF, local.mean**2 / 2), NO_VARIANCE),
            Mistake((HALF, local.mean_square), "A normal's square comes with a factor ½."),
            Mistake((1, local.mean_square / 2), "A normal's density has the root of τ in front."),
        ],
        noisy_entry=2,
    )


def shared_weight(draw: Draw) -> Model:
    prior = Normal(draw.number(0, 1, -1, 2), draw.number(1, 2, 4, "1/2"))
    current = Normal(draw.number(1, 2, -1, -2), draw.number(1, 2))
    v, noise = draw.number(1, 2, "1/2"), current.mean_square / draw.number(1, 2)

    def local_given(mean_square: sp.Expr) -> Normal:
        return Normal.with_natural(current.mean * x / noise, 1 / v + mean_square / noise)

    local = local_given(current.mean_square)
    misfit = _square(r"\mathbb E_q[(x - w z)^2]", noise)
    return Model(
        title="a step of SVI for a shared weight",
        unknown=w,
        prior=prior,
        current=current,
        row=r"$z_i \sim \mathcal N(0, <<v>>)$, independent of $w$, and "
        r"$x_i \mid z_i, w \sim \mathcal N(w z_i, <<noise>>)$",
        density="N(z; 0, <<v>>) N(x; w z, <<noise>>)",
        numbers={"v": v, "noise": noise},
        possible_x=_with_whole_means(local),
        local=local,
        local_terms=tex_sum(_square("z^2", v), misfit),
        local_mistakes=[
            Mistake(
                local_given(current.mean**2).parameters,
                "The mean of w² under q is not the square of its mean.",
            ),
        ],
        term=(x * local.mean / noise, local.mean_square / noise),
        global_terms=misfit,
        wrong_terms=[
            Mistake((x * local.mean / noise, local.mean**2 / noise), NO_VARIANCE),
            Mistake(
                (x * local.mean, local.mean_square),
                "Each row's term is divided by the variance of x given z and w.",
            ),
        ],
        noisy_entry=1,
    )


MODELS: list[Callable[[Draw], Model]] = [shared_mean, shared_rate, shared_precision, shared_weight]


def _with_whole_means(local: Normal) -> range:
    """Values of x that give a whole local mean, whose square is then easy to work with."""
    step = local.mean.coeff(x).q
    return range(-2 * step, 4 * step, step)


def _square(square: str, variance: Any) -> str:
    """The term that a normal with this variance has in its log."""
    return f"-{square}" if variance == HALF else rf"-\frac{{{square}}}{{{2 * variance}}}"


def _misfit(c: sp.Rational, noise: sp.Rational) -> str:
    return _square(f"({tex_sum(x, -c * z)})^2", noise)
