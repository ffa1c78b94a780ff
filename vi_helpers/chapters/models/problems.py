"""Problems for 01_two_models: one likelihood, under a conjugate prior and then a lognormal one."""

from dataclasses import dataclass, replace

import sympy as sp

from vi_helpers.chapters.models.conjugate_pairs import Observations, counts, measurements, waits
from vi_helpers.checking import Answer, Draw, Problem, ProblemText

TEXT = ProblemText(__file__, "two_priors.md")
LARGEST_SHAPE = 100  # SymPy works out Γ(shape) in full, and a student's shape may be anything
theta, b = sp.symbols("theta b", positive=True)
z = sp.Symbol("z", real=True)


@dataclass(frozen=True)
class Lognormal:
    """The prior under which z = log θ is normal, with this mean and variance."""

    mean: sp.Rational
    variance: sp.Rational

    def log_density(self, z: sp.Expr) -> sp.Expr:
        """Of z, up to a constant."""
        return -((z - self.mean) ** 2) / (2 * self.variance)


def two_priors(draw: Draw) -> Problem:
    data = draw.one_of([counts, waits, measurements])(draw)
    draw.require(data.total.is_integer and data.total > 0)
    prior_shape, new_t = draw.number(2, 3, 4), draw.number(2, 3, 4)
    lognormal = Lognormal(draw.number(0, 1, -1, 2), draw.number(2, 3, 4, "1/2"))
    now, proposal = draw.number(0, 1, -1), draw.number(1, 0, -1, 2)
    draw.require(abs(proposal - now) in (1, 2))

    posterior = [prior_shape + data.power, b + data.total]
    answers = [
        _posterior(data, prior_shape, *posterior),
        _evidence(data, prior_shape, *posterior),
        _prediction(data, new_t, *posterior),
        _log_joint(data, prior_shape, lognormal),
        _metropolis(data, lognormal, now, proposal),
    ]
    draw.require(answers[2].value != posterior)
    draw.keep_small(*(answer.value for answer in answers), most=99)
    return TEXT.filled(
        answers,
        theta=theta,
        z=z,
        data=data,
        prior_shape=prior_shape,
        constants=data.constant / _area(prior_shape, b),
        area=_area(*posterior),
        new_t=new_t,
        lognormal=lognormal,
        now=now,
        proposal=proposal,
    )


def _area(alpha: sp.Expr, beta: sp.Expr) -> sp.Expr:
    """Under the prior's density with these parameters, if its normaliser is left out."""
    return sp.gamma(alpha) / beta**alpha


def _posterior(data: Observations, prior_shape: sp.Expr, alpha: sp.Expr, beta: sp.Expr) -> Answer:
    return Answer(
        [alpha, beta],
        mistakes={
            "power for shape": [alpha - data.prior.sign, beta],
            "no prior": [data.power, data.total],
            "n in the shape": [prior_shape + len(data.x), beta],
            "n in the exponent": [alpha, b + len(data.x)],
        },
        positive=lambda a: a,
    )


def _evidence(data: Observations, prior_shape: sp.Expr, alpha: sp.Expr, beta: sp.Expr) -> Answer:
    normaliser, area = 1 / _area(prior_shape, b), _area(alpha, beta)

    def from_the_posterior(a: list[sp.Expr]) -> sp.Expr | None:
        return data.constant * normaliser * _area(*a) if 0 < a[0] <= LARGEST_SHAPE else None

    evidence = data.constant * normaliser * area
    return Answer(
        evidence,
        mistakes={
            "no constant": normaliser * area,
            "no normaliser": data.constant * area,
            "factorial": evidence * alpha / prior_shape,
            "upside down": evidence / area**2,
        },
        follows=[from_the_posterior],
        positive=lambda b: b,
    )


def _prediction(data: Observations, new_t: sp.Expr, alpha: sp.Expr, beta: sp.Expr) -> Answer:
    def two_stages(*posterior: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
        """The mean of y, the mean of its variance given θ, and the variance of its mean."""
        prior = data.prior
        averages = {theta: prior.mean(*posterior), theta**2: prior.mean_square(*posterior)}
        mean, variance = data.mean(new_t * theta), data.variance(new_t * theta)
        between = new_t**2 * prior.variance(*posterior) if mean.has(theta) else sp.S.Zero
        return mean.xreplace(averages), variance.xreplace(averages), between

    def from_the_posterior(a: list[sp.Expr]) -> list[sp.Expr]:
        mean, within, between = two_stages(*a)
        return [mean, within + between]

    mean, within, between = two_stages(alpha, beta)
    of_theta = [data.prior.mean(alpha, beta), data.prior.variance(alpha, beta)]
    return Answer(
        [mean, within + between],
        mistakes={
            "known theta": [mean, data.variance(new_t * of_theta[0])],
            "only within": [mean, within],
            "only between": [mean, between],
            "t not squared": [mean, within + between / new_t],
            "of theta": of_theta,
        },
        follows=[from_the_posterior],
        positive=lambda c: c[1],
    )


def _log_joint(data: Observations, prior_shape: sp.Expr, lognormal: Lognormal) -> Answer:
    log_likelihood, log_prior = data.log_likelihood(z), lognormal.log_density(z)

    def with_the_same_likelihood(a: list[sp.Expr]) -> sp.Expr | None:
        """That likelihood is what the answer to (a) adds to the conjugate prior."""
        own = replace(data, power=a[0] - prior_shape, exponents=[a[1] - b])
        return own.log_likelihood(z) + log_prior if own.power > 0 and own.total > 0 else None

    return Answer(
        log_likelihood + log_prior,
        up_to_constant_in=[z],
        mistakes={
            "no prior": log_likelihood,
            "no power": -data.total * sp.exp(data.prior.sign * z) + log_prior,
            "no half": log_likelihood + 2 * log_prior,
            "variance squared": log_likelihood + log_prior / lognormal.variance,
            "Jacobian": log_likelihood + log_prior - z,
        },
        follows=[with_the_same_likelihood],
    )


def _metropolis(
    data: Observations, lognormal: Lognormal, now: sp.Expr, proposal: sp.Expr
) -> Answer:
    def as_a_difference(d: sp.Expr) -> sp.Expr | None:
        """A polynomial has nothing of the likelihood's form, and leaves too little to do."""
        return None if d.is_polynomial(z) else d.xreplace({z: proposal}) - d.xreplace({z: now})

    from_data = data.log_likelihood(proposal) - data.log_likelihood(now)
    log_ratio = from_data + lognormal.log_density(proposal) - lognormal.log_density(now)
    return Answer(
        log_ratio,
        mistakes={"upside down": -log_ratio, "no prior": from_data, "no log": sp.exp(log_ratio)},
        follows=[as_a_difference],
    )


FAMILIES = [two_priors]
