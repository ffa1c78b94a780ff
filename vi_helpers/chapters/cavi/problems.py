"""Problems for 05_coordinate_ascent: the mean-field rule, on a model that is new to the student."""

from dataclasses import replace
from functools import lru_cache

import sympy as sp

from vi_helpers.chapters.cavi.laws import Averages, Factor, Law, Normal, Pair, log_density
from vi_helpers.chapters.cavi.models import MODELS, Model
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex

SETTING = r"""
<<story>> The joint density is the product of these:

$$\begin{aligned} <<laws>> \end{aligned}$$

We observe $x = <<data>>$, and approximate the posterior by the product of

$$<<second_other_q>> \quad \text{and} \quad <<first_other_q>>.$$

<<definitions>>
"""


@lru_cache(maxsize=512)
def multiplied_out(law: Law) -> sp.Expr:
    """Its log density, without the term that is only a number."""
    return sp.expand(log_density(law), log=False).as_coeff_Add()[1]


def coefficients(log_joint: sp.Expr, own: Factor, averages: Averages) -> Pair:
    """Those of this factor's statistics, once the other unknown is averaged out."""
    first, second = (log_joint.coeff(each).xreplace(averages) for each in own.statistics())
    return first, second


def update(log_joint: sp.Expr, own: Factor, averages: Averages) -> Factor:
    return replace(own, parameters=own.matching(*coefficients(log_joint, own, averages)))


def starting(draw: Draw, factor: Factor) -> Factor:
    if isinstance(factor, Normal):
        return replace(factor, parameters=(draw.number(1, 2, -1), draw.number(1, 2)))
    return replace(factor, parameters=(draw.number(2, 3, 4, 6), draw.number(2, 1)))


def two_factors(draw: Draw) -> Problem:
    model = draw.one_of(MODELS)(draw)
    first, second = draw.one_of([model.factors, model.factors[::-1]])
    old_first, old_second = starting(draw, first), starting(draw, second)

    laws = [*model.priors, *model.likelihood]
    log_joint = sp.Add(*map(multiplied_out, laws))
    new_first = update(log_joint, first, old_second.averages())
    new_second = update(log_joint, second, new_first.averages())
    draw.keep_small(log_joint, new_first.parameters, new_second.parameters, most=80)
    draw.require(new_first.averages() != old_first.averages())
    draw.require(0 not in update(log_joint, first, second.averages()).parameters)
    draw.require(0 not in update(log_joint, second, first.averages()).parameters)
    swapped = log_joint.xreplace({first.z: second.z, second.z: first.z})
    draw.require(swapped != log_joint)  # or the two updates would be the same

    likelihood = sp.Add(*map(multiplied_out, model.likelihood))
    parts = [
        _log_joint(model, log_joint, likelihood),
        _factor(log_joint, first, second, "first"),
        _factor(log_joint, second, first, "second"),
        _sweep(log_joint, old_first, old_second),
    ]
    named = [replace(law, z=sp.Symbol(f"x{i}")) for i, law in enumerate(model.likelihood, start=1)]
    values = {
        "model": model,
        "factors": [first, second],
        "starts": [old_first, old_second],
        "story": model.story,
        "laws": r" \\ ".join(map(_statement, [*model.priors, *named])),
        "data": [law.z for law in model.likelihood],
        "definitions": " ".join(dict.fromkeys(law.definition for law in laws)),
        "unknowns": ", ".join(tex(factor.z) for factor in model.factors),
        "logs": " + ".join(map(_log_of, laws)),
        "terms": r" \\ ".join(map(_written_out, laws)),
        "old_first": _q(old_first),
        "old_second": _q(old_second),
    }
    for order, own, other, held, new in [
        ("first", first, second, old_second, new_first),
        ("second", second, first, new_first, new_second),
    ]:
        found = coefficients(log_joint, own, other.averages())
        values |= {
            order: own.z,
            f"{order}_other": other.z,
            f"{order}_other_parameters": other.parameters,
            f"{order}_other_q": _q(other),
            f"{order}_terms": _combination(coefficients(log_joint, own, {}), own.statistics()),
            f"{order}_averaged": _combination(found, own.statistics()),
            f"{order}_coefficients": own.coefficients(),
            f"{order}_found": found,
            f"{order}_parameters": own.parameters,
            f"{order}_rule": own.matching(*found),
            f"{order}_held": _equations(other.parameters, held.parameters),
            f"{order}_new": new.parameters,
        }
    return Problem(model.title, setting=SETTING, parts=parts, values=values)


@lru_cache(maxsize=512)
def _arguments(law: Law) -> str:
    return ", ".join(map(tex, law.parameters))


def _statement(law: Law) -> str:
    parents = sp.Tuple(*law.parameters).free_symbols
    names = sorted(r"\sigma^2" if each.name == "sigma" else tex(each) for each in parents)
    given = rf" \mid {', '.join(names)}" if names else ""
    return rf"{tex(law.z)}{given} &\sim {law.name}\left({_arguments(law)}\right)"


def _log_of(law: Law) -> str:
    return rf"\log {law.name}\left({tex(law.z)}; {_arguments(law)}\right)"


@lru_cache(maxsize=512)
def _written_out(law: Law) -> str:
    return rf"{_log_of(law)} &= {tex(log_density(law))} + \text{{const}}"


def _q(factor: Factor) -> str:
    return rf"q({tex(factor.z)}) = {factor.name}\left({_arguments(factor)}\right)"


def _combination(weights: Pair, statistics: Pair) -> sp.Expr:
    """Their weighted sum, with the minus sign of a weight outside its bracket."""
    return sum(
        -(-weight * each) if weight.could_extract_minus_sign() else weight * each
        for weight, each in zip(weights, statistics, strict=True)
    )


def _equations(lefts: Pair, rights: Pair) -> str:
    return "; ".join(f"{tex(a)} = {tex(b)}" for a, b in zip(lefts, rights, strict=True))


def _log_joint(model: Model, log_joint: sp.Expr, likelihood: sp.Expr) -> Part:
    normalisers = sum(law.log_normaliser() for law in [*model.priors, *model.likelihood])
    return Part(
        r"""
        Find $\log p(x, <<unknowns>>)$ at the observed $x$, as a function of the two unknowns, up to
        terms that have neither.
        """,
        answer=log_joint,
        up_to_constant_in=sorted(log_joint.free_symbols, key=str),
        mistakes=[
            Mistake(likelihood, "This is the log likelihood. The joint has the priors too."),
            Mistake(log_joint - likelihood, "This is the log prior. The joint has the data too."),
            Mistake(
                log_joint - normalisers,
                "A density's normalising factor is not a constant if it has an unknown in it.",
            ),
            *(
                Mistake(log_joint - prior.log_normaliser(), "Look at each prior's factor in front.")
                for prior in model.priors
            ),
        ],
        hints=[
            "The log of the product is a sum, with a term for each prior and each observation.",
            "Drop a piece only if it has neither unknown. Look at each normalising factor.",
        ],
        solution=r"""
        Take the log of each density, and drop only what has neither unknown.

        <!-- given: log p(x, <<unknowns>>) = <<logs>> -->
        <!-- const: SYMBOLS -->
        $$\begin{aligned} <<terms>> \end{aligned}$$

        Add them up, and collect like terms.

        $$\log p(x, <<unknowns>>) = <<answer>> + \text{const}$$
        """.replace("SYMBOLS", ", ".join(sorted(map(str, log_joint.free_symbols)))),
    )


def _factor(log_joint: sp.Expr, own: Factor, other: Factor, order: str) -> Part:
    best = update(log_joint, own, other.averages()).parameters
    (symbol,) = own.z.free_symbols
    return Part(
        rf"""
        With $q(<<{order}_other>>)$ held fixed, find the $q(<<{order}>>)$ with the largest ELBO.
        Answer with the pair $<<{order}_parameters>>$, in terms of $<<{order}_other_parameters>>$.
        """,
        answer=list(best),
        points=3,
        mistakes=[
            *own.mismatches(*best),
            Mistake(update(log_joint, own, other.careless_averages()).parameters, other.careless),
        ],
        hints=[
            "Keep the terms of the log joint that have this unknown, and average over the other.",
            "Write out the log density of this factor's family, and match the two coefficients.",
        ],
        solution=rf"""
        By the mean-field rule, $\log q(<<{order}>>)$ is the log joint's average over
        $<<{order}_other>>$, up to a constant. Keep the terms with $<<{order}>>$, and use that
        {other.moments}.

        <!-- given: log p(x, <<unknowns>>) = <<logs>>; <<{order}_other_q>> -->
        <!-- const: {symbol} -->
        $$\begin{{aligned}}
        \mathbb E_q[\log p(x, <<unknowns>>)] &= \mathbb E_q\left[<<{order}_terms>>\right]
            + \text{{const}} \\
        &= <<{order}_averaged>> + \text{{const}}
        \end{{aligned}}$$

        Match the coefficients with those of {own.log_form}.

        <!-- given: <<{order}_coefficients>> = <<{order}_found>> -->
        $$<<{order}_parameters>> = <<answer>>$$
        """,
    )


def _sweep(log_joint: sp.Expr, first: Factor, second: Factor) -> Part:
    new_first = update(log_joint, first, second.averages())
    careless_first = update(log_joint, first, second.careless_averages())

    def second_from(averages: Averages) -> Pair:
        return update(log_joint, second, averages).parameters

    swept = second_from(new_first.averages())
    return Part(
        r"""
        Coordinate ascent starts from $<<old_first>>$ and $<<old_second>>$. It updates
        $q(<<first>>)$, and then $q(<<second>>)$. Find the pair $<<second_parameters>>$ after this
        one sweep.
        """,
        answer=list(swept),
        mistakes=[
            Mistake(
                second_from(first.averages()),
                "This uses the other factor's starting value. Each update sees the newest factors.",
            ),
            Mistake(second_from(new_first.careless_averages()), first.careless),
            Mistake(second_from(careless_first.averages()), second.careless),
            *second.mismatches(*swept),
        ],
        hints=[
            "Put the starting numbers into (b). Only one of the two starting factors matters.",
            "Put the result of that, and not the start, into (c).",
        ],
        solution=r"""
        Put the starting $q(<<second>>)$ into (b). The old $q(<<first>>)$ plays no part.

        <!-- given: <<first_held>> -->
        $$<<first_rule>> = <<first_new>>$$

        These are the new $<<first_parameters>>$. Put them into (c).

        <!-- given: <<second_held>> -->
        $$<<second_rule>> = <<answer>>$$

        Neither update can have lowered the ELBO, since each was the best that its factor could do.
        """,
    )


FAMILIES = [two_factors]
