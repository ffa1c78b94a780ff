"""Problems for 02_kl_and_elbo: the ELBO of a normal q, its maximum, the evidence and the gap."""

from typing import Any

import sympy as sp

from vi_helpers.chapters.elbo.scalar_models import (
    LOG_TWO_PI,
    LogDensity,
    Model,
    counts,
    errors,
    log_of,
    m,
    readings,
    s,
    z,
)
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex_sum

SETTING = r"""
We observe $x_1 = <<x1>>$ and $x_2 = <<x2>>$, and write $x$ for both. We approximate $p(z \mid x)$
by $q(z) = \mathcal N(z; m, s^2)$, with $s > 0$. A normal's last argument is its variance.
Under $q$, $\mathbb E[e^{tz}] = e^{tm + t^2 s^2/2}$ for any $t$, should you need it.
"""

STANDARD_ENTROPY = (LOG_TWO_PI + 1) / 2
ENTROPY = sp.log(s) + STANDARD_ENTROPY


def bound_and_gap(draw: Draw) -> Problem:
    model = draw.one_of([readings, counts, errors])(draw)
    mean, variance = draw.number(0, 1, -1, 2), draw.number(1, 2, 4, "1/2")
    joint = model.joint
    best = model.curve.best_q(joint.slope, joint.weight)
    draw.require(joint.slope != 0 and mean != best[0] and variance != best[1])
    prior_peak = model.curve.mode(model.prior.slope, model.prior.weight)
    draw.require(model.curve.mode(joint.slope, joint.weight) != prior_peak)
    draw.keep_small(joint.weight, best, most=20)

    parts = [_bound(model), _best_q(model), _evidence(model), _gap(model, mean, variance)]
    draw.keep_small(*(part.answer for part in parts))
    values = model.values | _working(model, mean, variance)
    title = f"the ELBO for two {model.kind}"
    return Problem(title, setting=model.story + SETTING, parts=parts, values=values)


def _elbo(model: Model) -> sp.Expr:
    return model.joint.at(m, model.curve.average) + ENTROPY


def _elbo_at(model: Model, mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
    average = model.curve.average.xreplace({m: mean, s**2: variance})
    return model.joint.at(mean, average) + log_of(variance) / 2 + STANDARD_ENTROPY


def _log_evidence(model: Model) -> sp.Expr:
    joint = model.joint
    return joint.constant + model.curve.log_area(joint.slope, joint.weight)


def _working(model: Model, mean: sp.Expr, variance: sp.Expr) -> dict[str, Any]:
    joint, curve, elbo = model.joint, model.curve, _elbo(model)

    def in_order(density: LogDensity) -> str:
        return tex_sum(density.slope * z, -density.weight * curve.term, density.constant)

    return {
        "kind": model.kind,
        "factors": f"log p(z) = {model.stated_prior}; log p(x | z) = {model.stated_likelihood}",
        "model": f"log p(x, z) = {model.stated_prior} + {model.stated_likelihood}; "
        "p(x) = int p(x, z) dz",
        "family": "q(z) = N(m, s^2); ELBO = E_q[log p(x, z) - log q(z)]",
        "log_prior": in_order(model.prior),
        "log_likelihood": in_order(model.likelihood),
        "log_joint": in_order(joint),
        "exponent": tex_sum(joint.slope * z, -joint.weight * curve.term),
        "term": curve.term,
        "average": curve.average,
        "by_m": elbo.diff(m),
        "by_s": elbo.diff(s),
        "how_to_solve": curve.how_to_solve,
        "how_to_integrate": curve.how_to_integrate(joint.slope, joint.weight),
        "log_area": curve.log_area(joint.slope, joint.weight),
        "guess_mean": mean,
        "guess_variance": variance,
        "guess_elbo": _elbo_at(model, mean, variance),
        "moral": curve.moral,
    }


def _bound(model: Model) -> Part:
    elbo, curve = _elbo(model), model.curve
    return Part(
        "Find the ELBO, in terms of $m$ and $s$. Keep every constant.",
        answer=elbo,
        points=3,
        mistakes=[
            Mistake(elbo - ENTROPY, "The entropy of q is missing."),
            Mistake(elbo - 2 * ENTROPY, "Look at the entropy's sign: the ELBO subtracts log q."),
            Mistake(elbo - sp.S.Half, "The square in log q does not average to zero."),
            Mistake(elbo + sp.log(s), "The entropy has half the log of the variance."),
            Mistake(
                model.joint.at(m, curve.term.xreplace({z: m})) + ENTROPY,
                "This puts m in place of z. That averages only the terms that are linear in z.",
            ),
            Mistake(
                model.likelihood.at(m, curve.average) + ENTROPY,
                "The ELBO takes the joint, and this leaves out the prior.",
            ),
            Mistake(elbo - model.joint.constant, "The log joint's constants belong here too."),
        ],
        hints=[
            "Write out the log joint, average it under q term by term, and add the entropy of q.",
            curve.hint,
        ],
        solution=r"""
        Multiply out the log prior and the log likelihood of both observations.

        <!-- given: <<factors>> -->
        $$\begin{aligned}
        \log p(z) &= <<log_prior>> \\
        \log p(x \mid z) &= <<log_likelihood>>
        \end{aligned}$$

        Their sum is the log joint,

        <!-- given: <<model>>; <<family>> -->
        $$\log p(x, z) = <<log_joint>>.$$

        Under $q$, the mean of $z$ is $m$. The two other averages that we need are

        $$\begin{aligned}
        \mathbb E_q[<<term>>] &= <<average>> \\
        \mathbb E_q[-\log q(z)] &= \log s + \tfrac12 \log(2\pi) + \tfrac12.
        \end{aligned}$$

        The ELBO is the mean of the log joint, plus that entropy.

        $$\text{ELBO} = <<answer>>$$
        """,
    )


def _best_q(model: Model) -> Part:
    joint, curve = model.joint, model.curve
    mean, variance = curve.best_q(joint.slope, joint.weight)
    return Part(
        "Find the $q$ with the largest ELBO. Answer with the pair $(m, s^2)$.",
        answer=[mean, variance],
        mistakes=[
            Mistake([mean, sp.sqrt(variance)], "The second entry is s. Give the variance."),
            Mistake([mean, 1 / variance], "The second entry is the precision, 1/variance."),
            Mistake(
                [curve.mode(joint.slope, joint.weight), variance],
                "This m is the posterior's peak. The derivative in m has s in it too.",
            ),
            Mistake(
                [curve.mode(joint.slope, joint.weight), 0],
                "Without the entropy, q shrinks to a spike. Keep the term log s.",
            ),
        ],
        hints=[
            "Set the ELBO's derivatives in m and in s to zero.",
            "If the two equations share a term, use one to remove it from the other.",
        ],
        solution=r"""
        Differentiate the ELBO.

        <!-- given: <<model>>; <<family>> -->
        $$\begin{aligned}
        \frac{\partial\, \text{ELBO}}{\partial m} &= <<by_m>> \\
        \frac{\partial\, \text{ELBO}}{\partial s} &= <<by_s>>
        \end{aligned}$$

        <<how_to_solve>> The ELBO is concave in $m$ and $s$, so its maximum is at

        <!-- given: s > 0; <<by_m>> = 0; <<by_s>> = 0 -->
        $$(m, s^2) = <<answer>>.$$
        """,
    )


def _evidence(model: Model) -> Part:
    log_evidence = _log_evidence(model)
    return Part(
        r"Find the exact log evidence, $\log p(x)$.",
        answer=log_evidence,
        points=3,
        mistakes=[
            Mistake(log_evidence - model.joint.constant, "The log joint's constants are missing."),
            Mistake(
                2 * model.joint.constant - log_evidence,
                "The integral is upside down. It is one over the posterior's normaliser.",
            ),
            Mistake(
                model.joint.constant, "These are only the terms without z. Integrate the rest."
            ),
        ],
        hints=[
            "The evidence is the integral of the joint over z. Take the constants outside.",
            "What is left has the shape of a density whose normalising constant you know.",
        ],
        solution=r"""
        Integrate the joint from (a) over $z$, with its constants outside. <<how_to_integrate>>

        <!-- given: <<model>> -->
        $$\log \int \exp\left(<<exponent>>\right) dz = <<log_area>>$$

        Now add the constants of the log joint.

        $$\log p(x) = <<answer>>$$
        """,
    )


def _gap(model: Model, mean: sp.Expr, variance: sp.Expr) -> Part:
    elbo = _elbo_at(model, mean, variance)
    gap = _log_evidence(model) - elbo
    return Part(
        r"""
        A search is stopped early, at $m = <<guess_mean>>$ and $s^2 = <<guess_variance>>$. Find
        $\mathrm{KL}\big(q(z) \,\|\, p(z \mid x)\big)$ for that $q$.
        """,
        answer=gap,
        mistakes=[
            Mistake(-gap, "A KL is never negative. Which is larger, the ELBO or the log evidence?"),
            Mistake(-elbo, "Minus the ELBO is the KL only up to a term that does not depend on q."),
            Mistake(
                _log_evidence(model) - _elbo_at(model, mean, variance**2),
                "The number that is given is s², and not s.",
            ),
        ],
        hints=[
            "No new integral is needed.",
            "For every q, the ELBO and the KL add up to the same number.",
        ],
        solution=r"""
        Put these values into (a).

        <!-- given: <<model>>; <<family>>; m = <<guess_mean>>; s = sqrt(<<guess_variance>>) -->
        $$\text{ELBO} = <<guess_elbo>>$$

        The KL is the gap between that and the log evidence in (c).

        <!-- also: log p(z | x) = log p(x, z) - log p(x) -->
        $$\begin{aligned}
        &\mathrm{KL}\big(q(z) \,\|\, p(z \mid x)\big) = \log p(x) - \text{ELBO} \\
        &= <<answer>>
        \end{aligned}$$

        <<moral>>
        """,
    )


FAMILIES = [bound_and_gap]
