"""Problems for 18_diffusion: a chain of two steps, its bound, and the best possible prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from vi_helpers.checking import Answer, Draw, Problem, ProblemText, coefficients

TEXT = ProblemText(__file__, "two_steps.md")
x, z1, z2 = sp.symbols("x z_1 z_2", real=True)

Pair = list[sp.Expr]  # a mean and a variance


@dataclass(frozen=True)
class Jump:
    """q(z₂ | x) = N(signal · x, noise)."""

    signal: sp.Expr
    noise: sp.Expr


@dataclass(frozen=True)
class Chain:
    """q(z₁ | x) = N(a₁ x, b₁) and q(z₂ | z₁) = N(a₂ z₁, b₂)."""

    kind: str
    a1: sp.Expr
    b1: sp.Expr
    a2: sp.Expr
    b2: sp.Expr

    @cached_property
    def jump(self) -> Jump:
        return Jump(self.a1 * self.a2, self.a2**2 * self.b1 + self.b2)

    def step_back(self, noise: sp.Expr) -> Pair:
        """q(z₁ | z₂, x), where `noise` is the jump's."""
        mean = self.a1 * self.b2 / noise * x + self.a2 * self.b1 / noise * z2
        return [mean, self.b1 * self.b2 / noise]


def adding(draw: Draw) -> Chain:
    b1, b2 = draw.number(1, 2, 3, 4, "1/2"), draw.number(1, 2, 3, 4, 6, 8)
    return Chain("adding", sp.S.One, b1, sp.S.One, b2)


def preserving(draw: Draw) -> Chain:
    b1, b2 = (draw.number("1/2", "1/4", "3/4", "1/3", "2/3") for _ in range(2))
    return Chain("preserving", sp.sqrt(1 - b1), b1, sp.sqrt(1 - b2), b2)


def shrinking(draw: Draw) -> Chain:
    a1, a2 = draw.number("1/2", 1, "2/3"), draw.number("1/2", "1/3")
    b1, b2 = draw.number(1, 2, 3, 4), draw.number(1, 2, "1/2")
    return Chain("shrinking", a1, b1, a2, b2)


@dataclass(frozen=True)
class Normal:
    """x ~ N(mean, variance)."""

    mean: sp.Expr
    variance: sp.Expr

    kind = "normal"

    def linear_term(self, jump: Jump) -> sp.Expr:
        """The coefficient of x in its log posterior."""
        return self.mean / self.variance + jump.signal * z2 / jump.noise

    def guess(self, jump: Jump) -> sp.Expr:
        """E[x | z₂]."""
        return self.linear_term(jump) * self.doubt(jump)

    def doubt(self, jump: Jump) -> sp.Expr:
        """Var[x | z₂ = 0]."""
        return 1 / (1 / self.variance + jump.signal**2 / jump.noise)

    def wrong_guesses(self, jump: Jump) -> dict[str, sp.Expr]:
        return {"linear term": self.linear_term(jump)}


@dataclass(frozen=True)
class TwoPoints:
    """x is c or −c, with equal probability. Its methods mean the same as those above."""

    c: sp.Expr

    kind = "two points"
    mean = sp.S.Zero

    @property
    def variance(self) -> sp.Expr:
        return self.c**2

    def log_odds(self, jump: Jump) -> sp.Expr:
        """Of c against −c, given z₂."""
        return 2 * self.c * jump.signal * z2 / jump.noise

    def guess(self, jump: Jump) -> sp.Expr:
        return self.c * sp.tanh(self.log_odds(jump) / 2)

    def doubt(self, jump: Jump) -> sp.Expr:
        return self.variance

    def wrong_guesses(self, jump: Jump) -> dict[str, sp.Expr]:
        return {"no half": self.c * sp.tanh(self.log_odds(jump))}


Data = Normal | TwoPoints


def normal(draw: Draw) -> Data:
    return Normal(draw.number(0, 1, -1, 2, -2), draw.number(1, 2, 3, 4, "1/2"))


def two_points(draw: Draw) -> Data:
    return TwoPoints(draw.number(1, 2, 3, "1/2"))


# What the network may predict. Given z₂, each is a linear function of x.
Target = Callable[[Jump, sp.Expr], sp.Expr]
TARGETS: dict[str, Target] = {
    "noise": lambda jump, x: (z2 - jump.signal * x) / sp.sqrt(jump.noise),
    "data": lambda jump, x: x,
    "score": lambda jump, x: (jump.signal * x - z2) / jump.noise,
}


def two_steps(draw: Draw) -> Problem:
    q = draw.one_of([adding, preserving, shrinking])(draw)
    data = draw.one_of([normal, two_points])(draw)
    guessed = draw.one_of(list(TARGETS))
    decoder_copies = draw.one_of(["posterior", "encoder"])
    target = TARGETS[guessed]
    answers = [
        _jump(q),
        _posterior(q),
        _weight(q, target, decoder_copies),
        _best_guess(q, data, target),
        _true_step(q, data),
    ]
    draw.keep_small(*(answer.value for answer in answers), most=99)
    return TEXT.filled(
        answers,
        q=q,
        data=data,
        guessed=guessed,
        decoder_copies=decoder_copies,
        y=sp.expand(target(q.jump, x)),
        x=x,
        x_hat=sp.Symbol("xhat"),
        z1=z1,
    )


def _slope(formula: sp.Expr) -> sp.Expr:
    return coefficients(formula, x)[0]


def _as_jump(a: Pair) -> Jump:
    signal, rest = coefficients(a[0], x)
    if signal == 0 or rest != 0 or a[1] == 0:
        raise ValueError("It is no multiple of x plus noise.")
    return Jump(signal, a[1])


def _jump(q: Chain) -> Answer:
    mean, noise = q.jump.signal * x, q.jump.noise
    return Answer(
        [mean, noise],
        mistakes={
            "second noise only": [mean, q.b2],
            "noise not shrunk": [mean, q.b1 + q.b2],
            "not squared": [mean, q.a2 * q.b1 + q.b2],
            "shrunk once": [q.a2 * x, noise],
            "sd": [mean, sp.sqrt(noise)],
        },
        positive=lambda a: a[1],
    )


def _posterior(q: Chain) -> Answer:
    def by_conditioning(a: Pair) -> Pair:
        jump, covariance = _as_jump(a), q.a2 * q.b1
        gain = covariance / jump.noise
        return [q.a1 * x + gain * (z2 - jump.signal * x), q.b1 - gain * covariance]

    mean, variance = q.step_back(q.jump.noise)
    unshrunk = 1 / (1 / q.b1 + 1 / q.b2)
    return Answer(
        [mean, variance],
        mistakes={
            "precision": [mean, 1 / variance],
            "linear term": [mean / variance, variance],
            "not squared": [mean / variance * unshrunk, unshrunk],
            "no prior": [z2 / q.a2, q.b2 / q.a2**2],
        },
        follows=[by_conditioning, lambda a: q.step_back(_as_jump(a).noise)],
        positive=lambda b: b[1],
    )


def _weight(q: Chain, target: Target, decoder_copies: str) -> Answer:
    def ratio_and_variance(jump: Jump, b: Pair) -> Pair:
        """How far the decoder's mean moves for a unit of prediction error, and its variance."""
        ratio = _slope(b[0]) / _slope(target(jump, x))
        return [ratio, b[1] if decoder_copies == "posterior" else q.b2]

    def from_the_slopes(a: Pair, b: Pair) -> sp.Expr:
        ratio, variance = ratio_and_variance(_as_jump(a), b)
        return ratio**2 / (2 * variance)

    mean, own_variance = posterior = q.step_back(q.jump.noise)
    ratio, variance = ratio_and_variance(q.jump, posterior)
    return Answer(
        ratio**2 / (2 * variance),
        mistakes={
            "no half": ratio**2 / variance,
            "error in x": _slope(mean) ** 2 / (2 * variance),
            "not squared": abs(ratio) / (2 * variance),
            "wrong variance": ratio**2 / (2 * own_variance),
            "variance squared": ratio**2 / (2 * variance**2),
        },
        follows=[from_the_slopes],
        positive=lambda c: c,
    )


def _best_guess(q: Chain, data: Data, target: Target) -> Answer:
    def by_bayes_rule(a: Pair) -> sp.Expr:
        jump = _as_jump(a)
        return target(jump, data.guess(jump))

    def y_at(guess: sp.Expr) -> sp.Expr:
        return sp.expand(target(q.jump, guess))

    guess = data.guess(q.jump)
    slips = {"no noise": z2 / q.jump.signal, "prior mean": data.mean} | data.wrong_guesses(q.jump)
    return Answer(
        y_at(guess),
        mistakes={"guess of x": guess} | {slip: y_at(wrong) for slip, wrong in slips.items()},
        follows=[by_bayes_rule],
    )


def _true_step(q: Chain, data: Data) -> Answer:
    def by_total_variance(a: Pair, b: Pair) -> sp.Expr:
        return b[1] + _slope(b[0]) ** 2 * data.doubt(_as_jump(a))

    def by_conditioning(a: Pair) -> sp.Expr:
        """With normal data, z₁ and z₂ are jointly normal."""
        jump, of_z1 = _as_jump(a), q.a1**2 * data.variance + q.b1
        return of_z1 - (q.a2 * of_z1) ** 2 / (jump.signal**2 * data.variance + jump.noise)

    mean, variance = q.step_back(q.jump.noise)
    slope, doubt = _slope(mean), data.doubt(q.jump)
    routes: list[Callable[..., sp.Expr]] = [by_total_variance]
    if isinstance(data, Normal):
        routes.append(by_conditioning)
    return Answer(
        variance + slope**2 * doubt,
        mistakes={
            "x known": variance,
            "only doubt": slope**2 * doubt,
            "not squared": variance + slope * doubt,
            "prior variance": variance + slope**2 * data.variance,
        },
        follows=routes,
        positive=lambda e: e,
    )


FAMILIES = [two_steps]
