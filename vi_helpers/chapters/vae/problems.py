"""Problems for 16_autoencoders: a round of EM, and then what an encoder and a weight β cost."""

from functools import cache

import sympy as sp

from vi_helpers.chapters.vae.latent_models import MODELS, Model, Q, beta, mean, theta, x, z
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex, tex_sum

z1, z2 = sp.symbols("z1 z2", positive=True)

SETTING = r"""
Each observation $x$ has a latent $z$ of its own, with

$$z \sim <<prior>>, \qquad x \mid z \sim <<likelihood>>.$$

<<convention>> The parameter $\theta > 0$ is unknown. There are two independent observations,
$x_1 = <<x1>>$ and $x_2 = <<x2>>$. EM starts from $\theta = <<start>>$.
"""


def em_and_encoder(draw: Draw) -> Problem:
    make, unknown = draw.one_of(MODELS)
    model, data = make(draw, unknown)
    start = draw.number(1, 2, 3, "1/2")
    now = model.at(start)
    posteriors = [_best_q(now, seen) for seen in data]
    moments = [now.moments(q) for q in posteriors]
    updated, likeliest = model.m_step(data, moments), model.likeliest(data)
    draw.require(likeliest.is_positive and updated > 0 and len({start, updated, likeliest}) == 3)
    shared = _best_q(now, mean(data))
    gap = now.mean_kl(shared, posteriors)
    draw.keep_small(posteriors, updated, likeliest, gap, most=60)

    parts = [
        _e_step(now),
        _m_step(model, data, moments, updated, likeliest),
        _limit(model, data, updated, likeliest),
        _shared_q(gap),
        _weighted(now),
    ]
    draw.keep_small(parts[0].answer, parts[4].answer, most=40)

    rows = zip(data, moments, strict=True)
    expected = sum(model.expected_log_joint(seen, *moment) for seen, moment in rows)
    expected = sp.expand(expected).as_independent(theta, as_Add=True)[1]
    evidence = sum(map(model.log_marginal, data))
    values = {
        "model": model,
        "x1": data[0],
        "x2": data[1],
        "start": start,
        "prior": model.law(model.prior()),
        "likelihood": model.likelihood(z),
        "convention": model.convention,
        "family": model.name,
        "parameters": model.parameters,
        "from_eta": model.from_eta,
        "log_prior_now": _log_prior(now, z),
        "log_likelihood_now": _log_likelihood(now, x, z),
        **_collected(now, "plain", 1),
        **_collected(now, "weighted", 1 / beta),
        "q1": now.law(posteriors[0]),
        "q2": now.law(posteriors[1]),
        "log_joint1": _log_joint(model, data[0], z1),
        "log_joint2": _log_joint(model, data[1], z2),
        "expected": expected,
        "expected_slope": _slope(expected),
        "marginal": model.marginal(),
        "evidence1": _evidence(model, data[0]),
        "evidence2": _evidence(model, data[1]),
        "evidence": evidence,
        "evidence_slope": _slope(evidence),
        "mean": mean(data),
        "shared": now.law(shared),
        "log_shared": rf"\log {now.law(shared, 'z; ')}",
        "log_q1": rf"\log {now.law(posteriors[0], 'z; ')}",
        "log_q2": rf"\log {now.law(posteriors[1], 'z; ')}",
        "kl_rule": model.kl_rule,
    }
    return Problem("EM, and what an encoder costs", setting=SETTING, parts=parts, values=values)


def _best_q(model: Model, seen: sp.Expr, weight: sp.Expr = sp.S.One) -> Q:
    """The q that is proportional to the prior, times the likelihood to the power `weight`."""
    return model.with_eta(model.eta(seen, weight))


def _slope(total: sp.Expr) -> sp.Expr:
    """The derivative in θ, term by term. SymPy is slow at it, and the same terms keep coming up."""
    return sum(number * _derivative(term) for term, number in total.as_coefficients_dict().items())


@cache
def _derivative(term: sp.Expr) -> sp.Expr:
    return term.diff(theta)


def _log_prior(model: Model, latent: sp.Expr) -> str:
    return rf"\log {model.law(model.prior(), f'{tex(latent)}; ')}"


def _log_likelihood(model: Model, seen: sp.Expr, latent: sp.Expr) -> str:
    return rf"\log {model.likelihood(latent, f'{tex(seen)}; ')}"


def _log_joint(model: Model, seen: sp.Expr, latent: sp.Expr) -> str:
    return f"{_log_prior(model, latent)} + {_log_likelihood(model, seen, latent)}"


def _evidence(model: Model, seen: sp.Expr) -> str:
    """p(x | θ) by Bayes' rule, which holds at any z, and is taken at z = 1."""
    posterior = model.law(_best_q(model, seen), "1; ")
    return rf"{_log_joint(model, seen, sp.S.One)} - \log {posterior}"


def _collected(model: Model, name: str, weight: sp.Expr) -> dict[str, object]:
    """log p(z) + weight · log p(x | z), collected by the statistics of z, and its coefficients."""
    eta = model.eta(x, weight)
    terms = [each * statistic for each, statistic in zip(eta, model.statistics, strict=True)]
    return {name: tex_sum(*terms), f"{name}_eta1": eta[0], f"{name}_eta2": eta[1]}


def _e_step(now: Model) -> Part:
    q = _best_q(now, x)
    likelihood_alone = [both - prior for both, prior in zip(now.eta(x), now.eta(x, 0), strict=True)]
    return Part(
        r"""
        The E step. At $\theta = <<start>>$, the posterior of $z$ given one observation $x$ is a
        <<family>> distribution. Find its <<parameters>>, as a pair, in terms of $x$.
        """,
        answer=q,
        mistakes=[
            Mistake(*now.misread(q)),
            Mistake(now.with_eta(likelihood_alone), "This leaves out the prior."),
            Mistake(now.prior(), "This is the prior. The observation must move it."),
        ],
        hints=[
            "Write log p(z) + log p(x | z), and drop every term without z.",
            "Collect what is left, and compare it with the log density of the family.",
        ],
        solution=r"""
        As a function of $z$, the log posterior is the log joint:

        <!-- given: x, z > 0 -->
        <!-- const: z -->
        $$<<log_prior_now>> + <<log_likelihood_now>> = <<plain>> + \text{const}.$$

        Call the two coefficients $\eta_1$ and $\eta_2$. The <<parameters>> are

        <!-- given: x > 0; eta_1 = <<plain_eta1>>; eta_2 = <<plain_eta2>> -->
        $$<<from_eta>> = <<answer>>.$$
        """,
    )


def _m_step(
    model: Model, data: list[sp.Expr], moments: list[Q], updated: sp.Expr, likeliest: sp.Expr
) -> Part:
    at_the_means = model.m_step(data, [[m, sp.S.Zero] for m, _ in moments])
    mistakes = [
        Mistake(at_the_means, "This treats each z as known to be its mean. Average over q."),
        Mistake(likeliest, "This is where EM ends. One M step holds both q where they are."),
        Mistake(2 * updated, "This is twice too large. Has a sum stood in for a mean?"),
        Mistake(model.m_step(data[1:], moments[1:]), "This uses the second observation alone."),
    ]
    return Part(
        r"""
        The M step. Give each observation the $q$ from (a). Find the $\theta$ that maximises the sum
        of their ELBOs.
        """,
        answer=updated,
        mistakes=mistakes,
        hints=[
            "With both q held, only the terms of E_q[log p(x, z)] that have θ in them matter.",
            "Put each x into (a) for the moments of its z. Then differentiate the sum in θ.",
        ],
        solution=r"""
        By (a), $z_1 \sim <<q1>>$ and $z_2 \sim <<q2>>$ under the two $q$. Their entropies have no
        $\theta$ in them, so we maximise $J(\theta)$, the sum of the two expected log joints.

        <!-- given: theta > 0; z_1 ~ <<q1>>; z_2 ~ <<q2>> -->
        <!-- also: J(theta) = E[<<log_joint1>>] + E[<<log_joint2>>] -->
        <!-- const: theta -->
        $$J(\theta) = <<expected>> + \text{const}$$

        <!-- given: theta > 0; J(theta) = <<expected>> -->
        $$J'(\theta) = <<expected_slope>>$$

        This falls through zero at the maximum:

        <!-- also: J'(theta) = 0 -->
        $$\theta = <<answer>>.$$
        """,
    )


def _limit(model: Model, data: list[sp.Expr], updated: sp.Expr, likeliest: sp.Expr) -> Part:
    mistakes = [
        Mistake(updated, "This is θ after one round. The next E step moves both q again."),
        Mistake(
            model.m_step(data, [[seen, sp.S.Zero] for seen in data]),
            "This takes each z to be its x. Integrate z out.",
        ),
        Mistake(likeliest**2, "This is θ²."),
    ]
    return Part(
        r"""
        Now let EM run for many rounds. Find the $\theta$ that it approaches, by maximising the
        likelihood directly.
        """,
        answer=likeliest,
        mistakes=mistakes,
        hints=[
            "Integrate z out of p(x, z). The integral is the normaliser of a familiar density.",
            "Add the logs of p(x₁ | θ) and p(x₂ | θ), and differentiate in θ.",
        ],
        solution=r"""
        With $z$ integrated out, <<marginal>>. So the log likelihood of both observations is

        <!-- given: theta > 0; L(theta) = <<evidence1>> + <<evidence2>> -->
        <!-- const: theta -->
        $$L(\theta) = <<evidence>> + \text{const},$$

        $$L'(\theta) = <<evidence_slope>>.$$

        This has one positive root, where it falls through zero, and EM climbs towards it:

        <!-- given: theta > 0; theta^2 (<<evidence_slope>>) = 0 -->
        $$\theta = <<answer>>.$$
        """,
    )


def _shared_q(gap: sp.Expr) -> Part:
    return Part(
        r"""
        Return to $\theta = <<start>>$. A poor encoder ignores $x$, and so gives both observations
        the same <<family>> $q$. It is trained to maximise the mean of their ELBOs. Find the mean of
        their amortisation gaps.
        """,
        answer=gap,
        mistakes=[
            Mistake(2 * gap, "This is twice too large. Take the mean of the two KLs."),
            Mistake(0, "The family holds each posterior, but one q cannot be both of them."),
            Mistake(-gap, "The gap is the best ELBO less the encoder's, so it is never negative."),
        ],
        hints=[
            "The best shared q is proportional to the exponential of the mean of the log joints.",
            "Each observation's own best q is its posterior, so its gap is a KL to that.",
        ],
        solution=r"""
        The mean of the two ELBOs is one ELBO, with the mean of the two log joints in it. In (a) the
        coefficients are linear in $x$, so the best $q$ is the posterior for $x = <<mean>>$, which
        is $<<shared>>$.

        The family holds both exact posteriors, so there is no approximation gap, and each
        amortisation gap is the KL from $q$ to a posterior. <<kl_rule>>

        <!-- given: z ~ <<shared>> -->
        $$\begin{aligned}
        &\frac12\, \mathbb E\left[<<log_shared>> - <<log_q1>>\right] \\
        &\quad + \frac12\, \mathbb E\left[<<log_shared>> - <<log_q2>>\right] \\
        &= <<answer>>
        \end{aligned}$$
        """,
    )


def _weighted(now: Model) -> Part:
    fractions = [each.as_numer_denom() for each in _best_q(now, x, 1 / beta)]
    q = [above / below for above, below in fractions]
    return Part(
        r"""
        Still at $\theta = <<start>>$, an observation $x$ has a $q$ of its own, which maximises
        $\mathbb E_q[\log p(x \mid z)] - \beta\, \mathrm{KL}\big(q(z) \,\|\, p(z)\big)$. Find its
        <<parameters>>, as a pair, in terms of $x$ and $\beta$.
        """,
        answer=q,
        mistakes=[
            Mistake(
                _best_q(now, x, beta), "As β grows, this q leaves the prior. It should approach it."
            ),
            Mistake(
                now.with_eta([each / beta for each in now.eta(x)]),
                "This flattens the prior too. The weight is on the whole KL, and not the entropy.",
            ),
            Mistake(_best_q(now, x), "This is for β = 1."),
            Mistake(*now.misread(q)),
        ],
        hints=[
            "Divide the objective by β. It is then an ELBO, with another likelihood.",
            "The q that maximises an ELBO is proportional to the prior times the likelihood.",
        ],
        solution=r"""
        Divided by $\beta$, the objective is an ELBO in which the log likelihood is divided by
        $\beta$. So the best $q$ has the log density

        <!-- given: x, z, beta > 0 -->
        <!-- const: z -->
        $$<<log_prior_now>> + \frac{1}{\beta} <<log_likelihood_now>>
        = <<weighted>> + \text{const}.$$

        As in (a), its <<parameters>> are

        <!-- given: x, beta > 0; eta_1 = <<weighted_eta1>>; eta_2 = <<weighted_eta2>> -->
        $$<<from_eta>> = <<answer>>.$$

        At $\beta = 1$ this is the posterior. As $\beta$ grows, it collapses to the prior.
        """,
    )


FAMILIES = [em_and_encoder]
