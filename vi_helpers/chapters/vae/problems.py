"""Problems for 16_autoencoders: a round of EM, and then what an encoder and a weight β cost."""

from functools import cache

import sympy as sp

from vi_helpers.chapters.vae.latent_models import MODELS, Model, Q, beta, mean, theta, x, z
from vi_helpers.checking import Answer, Draw, Problem, ProblemText, is_same

TEXT = ProblemText(__file__, "em_and_encoder.md")
z1, z2 = sp.symbols("z1 z2", positive=True)


def em_and_encoder(draw: Draw) -> Problem:
    make, unknown = draw.one_of(MODELS)
    model, data = make(draw, unknown)
    start = draw.number(1, 2, 3, "1/2")
    now = model.at(start)
    posteriors = [_best_q(now, seen) for seen in data]
    moments = [now.moments(q) for q in posteriors]
    updated, likeliest = model.m_step(data, moments), model.likeliest(data)
    draw.require(likeliest.is_positive and updated > 0 and len({start, updated, likeliest}) == 3)
    shared = _shared_q(now, posteriors)
    gap = now.mean_kl(shared, posteriors)
    draw.keep_small(posteriors, updated, likeliest, gap, most=60)

    answers = [
        _e_step(now),
        _m_step(model, data, moments, likeliest),
        _limit(model, data, updated, likeliest),
        _amortisation_gap(now, data, gap),
        _weighted(now),
    ]
    draw.keep_small(answers[0].value, answers[4].value, most=40)

    rows = zip(data, moments, strict=True)
    expected = sum(model.expected_log_joint(seen, *moment) for seen, moment in rows)
    return TEXT.filled(
        answers,
        model=model,
        now=now,
        start=start,
        data=data,
        posteriors=posteriors,
        shared=shared,
        expected=sp.expand(expected).as_independent(theta, as_Add=True)[1],
        evidence=sum(map(model.log_marginal, data)),
        slope=_slope,
        **{str(symbol): symbol for symbol in (x, z, z1, z2, theta, beta)},
    )


FAMILIES = [em_and_encoder]


def _best_q(model: Model, seen: sp.Expr, weight: sp.Expr = sp.S.One) -> Q:
    """The q that is proportional to the prior, times the likelihood to the power `weight`."""
    return model.with_eta(model.eta(seen, weight))


def _shared_q(model: Model, posteriors: list[Q]) -> Q:
    """The one q with the least mean KL to these. Its log is the mean of their logs."""
    first, second = map(model.eta_of, posteriors)
    return model.with_eta([mean([one, other]) for one, other in zip(first, second, strict=True)])


def _for_each(data: list[sp.Expr], q: Q, model: Model) -> list[Q]:
    """A student's posterior at each observation. Raises `ValueError` if one is no distribution.

    It is in decimals, since an exact power or factorial of a huge number would never be finished.
    """
    posteriors = [[each.subs(x, sp.Float(seen)).evalf() for each in q] for seen in data]
    if not all(each.is_positive for each in sp.flatten(map(model.must_be_positive, posteriors))):
        raise ValueError("A parameter is not above 0.")
    return posteriors


def _slope(total: sp.Expr) -> sp.Expr:
    """The derivative in θ, term by term. SymPy is slow at it, and the same terms keep coming up."""
    return sum(number * _derivative(term) for term, number in total.as_coefficients_dict().items())


@cache
def _derivative(term: sp.Expr) -> sp.Expr:
    return term.diff(theta)


def _e_step(now: Model) -> Answer:
    q = _best_q(now, x)
    likelihood_alone = [both - prior for both, prior in zip(now.eta(x), now.eta(x, 0), strict=True)]
    return Answer(
        q,
        mistakes={
            "misread": now.misread(q),
            "no prior": now.with_eta(likelihood_alone),
            "prior": now.prior(),
        },
        positive=now.must_be_positive,
    )


def _m_step(model: Model, data: list[sp.Expr], moments: list[Q], likeliest: sp.Expr) -> Answer:
    updated = model.m_step(data, moments)
    return Answer(
        updated,
        mistakes={
            "at the means": model.m_step(data, [[m, sp.S.Zero] for m, _ in moments]),
            "limit": likeliest,
            "sum": 2 * updated,
            "second only": model.m_step(data[1:], moments[1:]),
        },
        follows=[lambda a: model.m_step(data, list(map(model.moments, _for_each(data, a, model))))],
        positive=lambda b: b,
    )


def _limit(model: Model, data: list[sp.Expr], updated: sp.Expr, likeliest: sp.Expr) -> Answer:
    return Answer(
        likeliest,
        mistakes={
            "one round": updated,
            "z is x": model.m_step(data, [[seen, sp.S.Zero] for seen in data]),
            "square": likeliest**2,
        },
    )


def _amortisation_gap(now: Model, data: list[sp.Expr], gap: sp.Expr) -> Answer:
    def with_own_posteriors(a: Q) -> sp.Expr:
        posteriors = _for_each(data, a, now)
        return now.mean_kl(_shared_q(now, posteriors), posteriors)

    return Answer(
        gap,
        mistakes={"sum": 2 * gap, "zero": 0, "sign": -gap},
        follows=[with_own_posteriors],
        positive=lambda d: d,
    )


def _one_fraction(formula: sp.Expr) -> sp.Expr:
    above, below = formula.as_numer_denom()
    return (-above) / (-below) if below.could_extract_minus_sign() else above / below


def _weighted(now: Model) -> Answer:
    posterior = _best_q(now, x)
    q = list(map(_one_fraction, _best_q(now, x, 1 / beta)))

    def with_own_likelihood(a: Q) -> Q | None:
        """Whatever (a) adds to the prior's coefficients is divided by β."""
        rows = zip(now.eta(x, 0), now.eta_of(a), strict=True)
        eta = [prior + (both - prior) / beta for prior, both in rows]
        return now.with_eta(eta) if sp.Tuple(*a).has(x) else None

    def read_in_the_same_way(a: Q) -> Q | None:
        if all(map(is_same, a, posterior)):
            return q
        return now.misread(q) if all(map(is_same, a, now.misread(posterior))) else None

    return Answer(
        q,
        mistakes={
            "upside down": _best_q(now, x, beta),
            "flat prior": now.with_eta([each / beta for each in now.eta(x)]),
            "no weight": posterior,
            "misread": now.misread(q),
        },
        follows=[with_own_likelihood, read_in_the_same_way],
        positive=now.must_be_positive,
    )
