"""Problems for 09_stochastic_vi: one step of SVI by hand, on a model from row_models.py."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.chapters.svi.factors import Gamma, Normal, Pair, x
from vi_helpers.chapters.svi.row_models import MODELS, Model
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex

n, B = sp.symbols("n B", positive=True)

SETTING = r"""
A model has one global unknown, $<<g>> \sim <<prior>>$, and $n$ rows, which are independent given
$<<g>>$. Row $i$ has {row}. Only the $x_i$ are observed. {conventions}

We fit $q(<<g>>) \prod_i q(z_i)$ by stochastic variational inference. At present
$q(<<g>>) = <<current>>$. Write <<natural>>.
"""
CONVENTIONS = {
    Normal: "A normal's second argument is its variance.",
    Gamma: r"$\text{Gamma}(a, b)$ has the shape $a$ and the rate $b$: its density at $y$ is "
    r"$b^a y^{a - 1} e^{-by} / \Gamma(a)$, and its mean is $a/b$.",
}


@dataclass(frozen=True)
class TwoValues:
    """A data set in which x is `first` in a fraction `share` of the rows, and else `second`."""

    first: int
    second: int
    share: sp.Rational


def one_step(draw: Draw) -> Problem:
    model = draw.one_of(MODELS)(draw)
    draw.require(model.current != model.prior)
    draw.keep_small(model.local.parameters, most=12)

    first, second = draw.one_of(model.possible_x), draw.one_of(model.possible_x[::-1])
    data = TwoValues(first, second, draw.number("1/2", "1/3", "2/3", "1/4", "1/5", "2/5", "1/6"))
    batch = draw.one_of([[first, second], [first, second, first], [first, second, second]])
    rho = draw.number("1/3", "1/4", "2/3", "1/5", "3/4")

    terms = [_at(model.term, first), _at(model.term, second)]
    noisy = [term[model.noisy_entry - 1] for term in terms]
    spread = data.share * (1 - data.share) * (noisy[0] - noisy[1]) ** 2
    draw.require(spread != 0)
    draw.keep_small(terms, spread, most=99)

    target = _estimate(model.prior.natural, _total(model.term, batch), n / len(batch))
    moved = _blend(model.current.natural, target, rho)
    draw.require(all(entry.has(n) for entry in target) and _mean(moved).has(n))
    draw.keep_small(target, moved, _mean(moved), most=99)

    parts = [
        _local_step(model),
        _target(model, batch, target),
        _global_step(model, target, rho),
        _variance(data, spread),
    ]
    values = model.numbers | {
        "g": model.unknown,
        "prior": model.prior.written,
        "current": model.current.written,
        "prior_parameters": model.prior.parameters,
        "current_parameters": model.current.parameters,
        "natural": model.current.NATURAL,
        "local": model.local.written,
        "prior_eta": model.prior.natural,
        "eta": model.current.natural,
        "term": model.term,
        "batch": batch,
        "size": len(batch),
        "total": _total(model.term, batch),
        "target": target,
        "rho": rho,
        "kept": 1 - rho,
        "moved": moved,
        "entry": model.noisy_entry,
        "first": first,
        "second": second,
        "share": data.share,
        "rest": 1 - data.share,
        "first_term": noisy[0],
        "second_term": noisy[1],
        "gap": abs(noisy[0] - noisy[1]),
        "prior_entry": model.prior.natural[model.noisy_entry - 1],
    }
    families = dict.fromkeys([type(model.prior), type(model.local)])
    conventions = " ".join(CONVENTIONS[family] for family in families)
    setting = SETTING.format(row=model.row, conventions=conventions)
    return Problem(model.title, setting=setting, parts=parts, values=values)


FAMILIES = [one_step]


def _at(term: Pair, observed: int) -> Pair:
    first, second = (sp.S(entry).xreplace({x: sp.S(observed)}) for entry in term)
    return first, second


def _total(term: Pair, batch: list[int]) -> Pair:
    first, second = zip(*(_at(term, observed) for observed in batch), strict=True)
    return sum(first), sum(second)


def _estimate(prior: Pair, total: Pair, scale: sp.Expr) -> Pair:
    return prior[0] + scale * total[0], prior[1] + scale * total[1]


def _blend(eta: Pair, target: Pair, rho: sp.Rational) -> Pair:
    return (1 - rho) * eta[0] + rho * target[0], (1 - rho) * eta[1] + rho * target[1]


def _mean(eta: Pair) -> sp.Expr:
    """η₁/η₂, which is the mean in both families, with no fraction above or below the line."""
    (size1, above), (size2, below) = (entry.as_content_primitive() for entry in eta)
    ratio = size1 / size2
    return (ratio.p * above) / (ratio.q * below)


def _local_step(model: Model) -> Part:
    local = model.local
    first, second = local.matched()
    return Part(
        f"""
        The local step finds the best $q(z_i)$ for the current $q(<<g>>)$, and this is {local.NAME}.
        Find it for a row with $x_i = x$. Answer with the pair {local.PARAMETERS}, in terms of $x$.
        """,
        answer=local.parameters,
        points=3,
        mistakes=[*model.local_mistakes, *local.misreadings()],
        hints=[
            "Average the log of the row's joint density over the current global factor.",
            "Keep the terms with z, and match them with those of the named family's log density.",
        ],
        solution=rf"""
        Drop the subscript $i$. Average the row's log density over $<<g>>$, and keep the terms
        in $z$.

        <!-- given: q(<<g>>) = <<current>>; p(x, z | <<g>>) = {model.density} -->
        <!-- const: z -->
        $$\begin{{aligned}}
        \mathbb E_q[\log p(x, z \mid <<g>>)] &= {model.local_terms} + \text{{const}} \\
        &= {local.log_density()} + \text{{const}}
        \end{{aligned}}$$

        That is $\log q(z)$. {local.GENERAL}. So ${first}$ and ${second}$, which give

        <!-- given: {first}; {second} -->
        $${local.SYMBOLS} = <<answer>>.$$
        """,
    )


def _target(model: Model, batch: list[int], target: Pair) -> Part:
    prior, total, scale = model.prior.natural, _total(model.term, batch), n / len(batch)
    unscaled = _estimate(prior, total, 1)
    listed = ", ".join(f"${observed}$" for observed in batch[:-1]) + f" and ${batch[-1]}$"
    added = " + ".join(tex(_at(model.term, observed)) for observed in batch)
    return Part(
        rf"""
        A batch of <<size>> rows is drawn at random, with replacement. Their values of $x_i$ are
        {listed}. Find this batch's target $(\hat\eta_1, \hat\eta_2)$, the unbiased estimate of the
        coordinate update of $\eta$, in terms of $n$.
        """,
        answer=target,
        points=3,
        mistakes=[
            Mistake(unscaled, "The batch is treated as all the data. It stands for n rows."),
            Mistake(
                [scale * entry for entry in unscaled],
                "The prior is scaled too. There is one prior, however many rows there are.",
            ),
            Mistake(_estimate(prior, total, n), "This multiplies the batch's sum by n, not n/B."),
            Mistake([scale * entry for entry in total], "This leaves out the prior."),
            Mistake(
                _estimate(model.current.natural, total, scale),
                "The rows' terms are added to the prior's η, and not to the current one.",
            ),
            *(
                Mistake(_estimate(prior, _total(wrong.answer, batch), scale), wrong.why)
                for wrong in model.wrong_terms
            ),
        ],
        hints=[
            "Average one row's log density over its local factor. What does it add to η?",
            "With every row, the update is the prior's η plus a sum. Estimate only the sum.",
        ],
        solution=rf"""
        Average one row's log density over its factor from (a), and keep the terms in $<<g>>$.

        <!-- given: q(z) = <<local>>; p(x, z | <<g>>) = {model.density} -->
        <!-- const: <<g>> -->
        $$\begin{{aligned}}
        \mathbb E_q[\log p(x, z \mid <<g>>)] &= {model.global_terms} + \text{{const}} \\
        &= {model.current.terms(model.term, model.unknown)} + \text{{const}}
        \end{{aligned}}$$

        So a row adds $u(x) = <<term>>$ to $\eta$. Add this up over the batch.

        <!-- given: u(x) = <<term>> -->
        $$\begin{{aligned}}
        {" + ".join(f"u({observed})" for observed in batch)} &= {added} \\
        &= <<total>>
        \end{{aligned}}$$

        The batch stands for $n$ rows, so its sum is scaled by $n/<<size>>$. The prior's $\eta$ is
        known exactly, and is added once.

        $$<<prior_eta>> + \frac{{n}}{{<<size>>}} <<total>> = <<answer>>$$
        """,
    )


def _global_step(model: Model, target: Pair, rho: sp.Rational) -> Part:
    eta = model.current.natural
    return Part(
        r"""
        With that batch, a natural-gradient step of size $\rho = <<rho>>$ is taken. Find the mean
        of the new $q(<<g>>)$, in terms of $n$.
        """,
        answer=_mean(_blend(eta, target, rho)),
        mistakes=[
            Mistake(
                (1 - rho) * model.current.mean + rho * _mean(target),
                "This blends the two means. The step blends the natural parameters.",
            ),
            Mistake(
                _mean(_blend(eta, target, 1 - rho)),
                "The weights are swapped: with ρ = 0 nothing should move.",
            ),
            Mistake(
                _mean(_estimate(eta, target, rho)),
                "The natural gradient is the target minus η, and not the target.",
            ),
            Mistake(_mean(target), "This is the target's mean, which only a step of 1 reaches."),
        ],
        hints=[
            "The natural gradient is the target minus the current η.",
            "Move both natural parameters first, and only then turn them into a mean.",
        ],
        solution=r"""
        The natural gradient is $\hat\eta - \eta$, so the step blends the current $\eta$ with the
        target.

        <!-- given: n > 0; rho = <<rho>>; eta = <<eta>>; etahat = <<target>> -->
        $$\begin{aligned}
        \eta + \rho\, (\hat\eta - \eta) &= <<kept>> <<eta>> + <<rho>> <<target>> \\
        &= <<moved>>
        \end{aligned}$$

        The mean is the first of these over the second.

        <!-- given: n > 0; (eta_1, eta_2) = <<moved>> -->
        $$\frac{\eta_1}{\eta_2} = <<answer>>$$

        For a large $n$ this is nearly the target's own mean, although the step is only partial:
        the target's natural parameters grow with $n$, and the current ones here do not.
        """,
    )


def _variance(data: TwoValues, spread: sp.Rational) -> Part:
    share, right = data.share, n**2 * spread / B
    of_x = share * (1 - share) * (data.first - data.second) ** 2
    return Part(
        r"""
        In the whole data set, a fraction $<<share>>$ of the rows have $x_i = <<first>>$, and the
        rest have $x_i = <<second>>$. Go back to the $q(<<g>>)$ before the step, and draw a batch of
        $B$ rows independently, with replacement. Find the variance of $\hat\eta_<<entry>>$ over the
        choice of batch, in terms of $n$ and $B$.
        """,
        answer=right,
        mistakes=[
            Mistake(n * spread, "A constant factor comes out of a variance squared."),
            Mistake(right / B, "The batch's sum has B independent terms, and not one."),
            Mistake(right * B, "Independent terms add their variances, and not their sds."),
            Mistake(spread / B, "This is the variance of the batch's mean, before it is scaled."),
            Mistake(n**2 * of_x / B, "This has the variance of x, not of what a row adds to η."),
        ],
        hints=[
            "What one random row adds to this entry has two possible values. Find its variance.",
            "The batch's sum has B independent terms, and Var(cY) = c² Var Y.",
        ],
        solution=r"""
        By (b), a row adds $<<first_term>>$ to this entry if $x_i = <<first>>$, and
        $<<second_term>>$ if not: a difference of $<<gap>>$. Let $I_j$ be 1 if the batch's $j$th row
        is of the first kind, and 0 otherwise. The $I_j$ are independent, so their variances add.

        <!-- given: n > 0; j = 1..B; I_j ~ Bernoulli(<<share>>) -->
        <!-- also: u_j = <<(first_term)>> I_j + <<(second_term)>> (1 - I_j) -->
        <!-- also: etahat_<<entry>> = <<prior_entry>> + n/B sum_j u_j -->
        $$\begin{aligned}
        \operatorname{Var}[\hat\eta_<<entry>>]
        &= \frac{n^2}{B^2} \sum_j <<(gap)>>^2 \operatorname{Var}[I_j] \\
        &= \frac{n^2}{B^2} \cdot B \cdot <<(gap)>>^2 \cdot <<share>> \cdot <<rest>> = <<answer>>
        \end{aligned}$$

        The sd grows in proportion to $n$, as the target itself does. So the relative error depends
        on the size of the batch, and hardly at all on that of the data set.
        """,
    )
