"""The noisy directions of this chapter's problems, and the schedules of their step sizes."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Draw

t, T = sp.symbols("t T", positive=True)


@dataclass(frozen=True)
class Direction:
    """Its mean is −slope · d, where d = φ − root, and its variance is noise + scatter · d².

    `numbers` are those that its story mentions.
    """

    kind: str
    numbers: dict[str, sp.Rational]
    root: sp.Rational
    slope: sp.Rational
    noise: sp.Rational
    scatter: sp.Rational = sp.S.Zero

    @property
    def steepness(self) -> sp.Rational:
        """The coefficient of d² in the direction's mean square."""
        return self.slope**2 + self.scatter


def reparameterised(draw: Draw) -> Direction:
    """f′(φ + sd · ε), where f is a parabola with its peak at the root."""
    slope, root = draw.number(2, 3, 4, 5, 6, 1), draw.number(1, 2, 3, -1, -2, "1/2", "3/2")
    sd = draw.number(1, 2, "1/2")
    return Direction(
        "reparameterised",
        numbers={"linear": slope * root, "quadratic": -slope / 2, "sd": sd},
        root=root,
        slope=slope,
        noise=(slope * sd) ** 2,
    )


def counts(draw: Draw) -> Direction:
    """weight · x + offset − decay · φ, where x is Poisson."""
    rate, weight = draw.number(2, 3, 4, 5, 6, 1), draw.number(1, 2, 3)
    offset, decay = draw.number(1, 2, 3, -1, 0), draw.number(2, 3, 4, 5, 6)
    return Direction(
        "counts",
        numbers={"rate": rate, "weight": weight, "offset": offset, "decay": decay},
        root=(weight * rate + offset) / decay,
        slope=decay,
        noise=weight**2 * rate,
    )


def lost_readings(draw: Draw) -> Direction:
    """weight · u · (x − gain · φ), where u is Bernoulli and x is normal."""
    chance, weight = draw.number("1/2", "1/3", "2/3", "1/4", "3/4"), draw.number(2, 1, 3, 4)
    mu, v = draw.number(1, 2, 3, 4, -1, -2, -3), draw.number(1, 2, 3, 4)
    gain = draw.number(1, 2)
    return Direction(
        "lost readings",
        numbers={"chance": chance, "weight": weight, "gain": gain, "mu": mu, "v": v},
        root=mu / gain,
        slope=chance * weight * gain,
        noise=chance * weight**2 * v,
        scatter=chance * (1 - chance) * (weight * gain) ** 2,
    )


DIRECTIONS = [reparameterised, counts, lost_readings]


@dataclass(frozen=True)
class Schedule:
    """Step t removes the share aρₜ = strength / (t + delay)^power of the mean error."""

    strength: sp.Rational
    delay: sp.Rational
    power: int

    @property
    def share(self) -> sp.Expr:
        return self.strength / (t + self.delay) ** self.power

    @property
    def left(self) -> sp.Expr:
        """The fraction that T steps leave: the product of 1 − share, if that telescopes."""
        delay, strength = self.delay, self.strength
        if self.power == 1 and strength in range(-4, 5):
            return sp.ff(delay, strength) / sp.ff(T + delay, strength)
        if self.power == 2 and strength == 1:
            return delay / (delay + 1) * ((T + delay + 1) / (T + delay))
        raise ValueError("This product has no short form.")


def harmonic(delay: sp.Rational) -> Schedule:
    return Schedule(sp.S(1), delay, power=1)


def twice_harmonic(delay: sp.Rational) -> Schedule:
    return Schedule(sp.S(2), delay + 1, power=1)


def inverse_square(delay: sp.Rational) -> Schedule:
    return Schedule(sp.S(1), delay, power=2)


SCHEDULES = [harmonic, twice_harmonic, inverse_square]
