"""Problems for 07_robbins_monro: what constant and shrinking steps do with a noisy direction."""

from dataclasses import replace

import sympy as sp

from vi_helpers.chapters.robbins_monro.directions import (
    DIRECTIONS,
    SCHEDULES,
    Direction,
    Schedule,
    T,
    t,
)
from vi_helpers.checking import Answer, Draw, Problem, ProblemText, coefficients

TEXT = ProblemText(__file__, "noisy_steps.md")
phi, x, z, u, varepsilon, d, kappa = sp.symbols("phi x z u varepsilon d kappa", real=True)
rho, V = sp.symbols("rho V", positive=True)
SYMBOLS = {str(each): each for each in (phi, x, z, u, varepsilon, d, kappa, rho, V, t)}


def noisy_steps(draw: Draw) -> Problem:
    g = draw.one_of(DIRECTIONS)(draw)
    schedule = draw.one_of(SCHEDULES)(draw.number(1, 2, 3, 4))
    start = draw.number(0, 1, 2, 4, 5, -1, -3)
    above, below = draw.number(1, 2, 3, "1/2"), draw.number(2, 3, 4, 5)
    draw.require(start != g.root and g.root != 0 and g.root.q <= 2)
    draw.require(g.noise.is_integer and g.steepness.is_integer)

    answers = [
        _root_and_slope(g),
        _one_step(g),
        _largest_step(g),
        _floor(g),
        _mean_iterate(g, schedule, start),
        _two_sums(above, below),
    ]
    draw.keep_small(*(answer.value for answer in answers), most=40)
    return TEXT.filled(
        answers,
        g=g,
        kept=_kept(g.slope, g.steepness),
        schedule=schedule,
        step_size=schedule.share / g.slope,
        start=start,
        above=above,
        below=below,
        **SYMBOLS,
    )


FAMILIES = [noisy_steps]


def _kept(slope: sp.Expr, steepness: sp.Expr) -> sp.Expr:
    """The factor by which one step multiplies the old mean square error."""
    return 1 - 2 * slope * rho + steepness * rho**2


def _root_and_slope(g: Direction) -> Answer:
    return Answer(
        [g.root, g.slope],
        mistakes={
            "sign": [g.root, -g.slope],
            "intercept": [g.slope * g.root, g.slope],
            "running mean": [g.root, 1],
        },
    )


def _one_step(g: Direction) -> Answer:
    kept, let_in = _kept(g.slope, g.steepness), g.noise * rho**2

    def with_slope(slope: sp.Expr) -> sp.Expr | None:
        """Nothing follows from a direction that does not point towards the root at all."""
        return _kept(slope, slope**2 + g.scatter) * V + let_in if slope != 0 else None

    def with_the_mean_square_afresh(a: list[sp.Expr]) -> sp.Expr | None:
        """The slope in (a) gives the cross term, and ĝ² is averaged from the formula for ĝ."""
        return _kept(a[1], g.steepness) * V + let_in if a[1] != 0 else None

    return Answer(
        kept * V + let_in,
        mistakes={
            "noise not scaled": kept * V + g.noise,
            "no noise": kept * V,
            "running mean": with_slope(1),
            "no scatter": (1 - g.slope * rho) ** 2 * V + let_in,
        },
        follows=[lambda a: with_slope(a[1]), with_the_mean_square_afresh],
        positive=lambda b: b,
    )


def _largest_step(g: Direction) -> Answer:
    def where_all_is_kept(b: sp.Expr) -> sp.Expr | None:
        kept, _ = coefficients(b, V)
        linear, quadratic, constant = coefficients(kept, rho, rho**2)
        return -linear / quadratic if constant == 1 and quadratic != 0 else None

    limit = 2 * g.slope / g.steepness
    return Answer(
        limit,
        inequality=rho < limit,
        mistakes={"best step": limit / 2, "mean error": 2 / g.slope, "running mean": 2},
        follows=[where_all_is_kept],
        positive=lambda c: c,
    )


def _floor(g: Direction) -> Answer:
    def fixed_point(b: sp.Expr) -> sp.Expr | None:
        """If what is kept does not depend on ρ, there is almost nothing to solve."""
        kept, let_in = coefficients(b, V)
        return let_in / (1 - kept) if kept.has(rho) else None

    common = sp.gcd([g.noise, 2 * g.slope, g.steepness])
    floor = g.noise / common * rho / ((2 * g.slope - g.steepness * rho) / common)
    return Answer(
        floor,
        mistakes={
            "one step": g.noise * rho**2,
            "small steps": g.noise * rho / (2 * g.slope),
            "not squared": floor / rho,
        },
        follows=[fixed_point],
        positive=lambda d: d,
    )


def _mean_iterate(g: Direction, schedule: Schedule, start: sp.Rational) -> Answer:
    error, left = start - g.root, schedule.left

    def towards(root: sp.Expr, slope: sp.Expr) -> sp.Expr:
        strength = schedule.strength * slope / g.slope
        return root + (start - root) * replace(schedule, strength=strength).left

    return Answer(
        g.root + error * left,
        mistakes={
            "error": error * left,
            "start shrinks": g.root + start * left,
            "out by one": g.root + error * left.xreplace({T: T - 1}),
            "root": g.root,
        },
        follows=[lambda a: towards(a[0], a[1]), lambda a: towards(a[0], g.slope)],
    )


def _two_sums(above: sp.Rational, below: sp.Rational) -> Answer:
    def ends(low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
        """The values of κ at which the steps decay with these powers of t."""
        return [(low + above) / below, (high + above) / below]

    half = sp.S.Half
    return Answer(
        ends(half, 1),
        mistakes={
            "plain power": [half, 1],
            "no numerator": [half / below, 1 / below],
            "only shrinking": ends(0, 1),
            "finite sum": ends(1, 2),
        },
    )
