"""Coordinate ascent on three coupled unknowns: its updates, its speed, and the KL it leaves.

In each model one unknown is the hub: given the readings, the other two are coupled only through it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from vi_helpers.checking import Answer, Draw, Problem, ProblemText, coefficients, is_same

TEXT = ProblemText(__file__, "three_unknowns.md")
UNKNOWNS = y1, y2, y3 = sp.symbols("y1 y2 y3", real=True)
READINGS = x1, x2 = sp.symbols("x1 x2", real=True)
MEANS = sp.symbols("m1 m2 m3", real=True)

Readings = dict[sp.Symbol, sp.Rational]


@dataclass(frozen=True)
class Normal:
    """variable ~ N(Σ weight · parent, variance), with a weight for each parent in `weights`."""

    variable: sp.Symbol
    weights: dict[sp.Symbol, sp.Rational]
    variance: sp.Rational

    @property
    def mean(self) -> sp.Expr:
        return sp.Add(*(weight * parent for parent, weight in self.weights.items()))

    def coefficient(self, symbol: sp.Symbol) -> sp.Rational:
        """Of this symbol in the residual, which is the variable minus its mean."""
        return sp.S.One if symbol == self.variable else -self.weights.get(symbol, sp.S.Zero)


def coupling(normals: list[Normal], a: sp.Symbol, b: sp.Symbol) -> sp.Rational:
    """The entry for a and b in the precision matrix of a product of normals."""
    return sum(each.coefficient(a) * each.coefficient(b) / each.variance for each in normals)


def precision_of(normals: list[Normal]) -> sp.Matrix:
    """The block for the three unknowns."""
    return sp.Matrix([[coupling(normals, a, b) for b in UNKNOWNS] for a in UNKNOWNS])


@dataclass(frozen=True)
class Updates:
    """For each factor, its best mean as a formula in the other means and the readings."""

    formulas: list[sp.Expr]
    hub: int

    def sweep(self, observed: Readings, start: list[sp.Expr]) -> list[sp.Expr]:
        means = dict(zip(MEANS, start, strict=True))
        for mean, formula in zip(MEANS, self.formulas, strict=True):
            means[mean] = formula.xreplace(observed | means)
        return list(means.values())

    @cached_property
    def slopes(self) -> list[list[sp.Expr]]:
        """Entry [i][j] is how far the update of mean i moves, for each unit of mean j."""
        return [coefficients(formula, *MEANS)[:3] for formula in self.formulas]

    @property
    def round_trips(self) -> list[sp.Expr]:
        """For each other mean, the share of the hub's error that goes to it and comes back."""
        hub, slopes = self.hub, self.slopes
        return [slopes[hub][end] * slopes[end][hub] for end in range(3) if end != hub]

    @property
    def rate(self) -> sp.Expr:
        """What a sweep multiplies the hub's error by. It is also 1 − det Λ / (Λ₁₁ Λ₂₂ Λ₃₃)."""
        return sum(self.round_trips)


@dataclass(frozen=True)
class Network:
    """Its log joint is −½ yᵀΛy + hᵀy + const, where Λ is `precision` and h is `linear`."""

    kind: str
    priors: list[Normal]
    readings: list[Normal]
    hub: int

    @cached_property
    def precision(self) -> sp.Matrix:
        return precision_of(self.priors + self.readings)

    @cached_property
    def linear(self) -> list[sp.Expr]:
        return [-sum(coupling(self.readings, y, x) * x for x in READINGS) for y in UNKNOWNS]

    @cached_property
    def updates(self) -> Updates:
        return Updates([self.factor(i, self.precision)[0] for i in range(3)], self.hub)

    def factor(self, i: int, precision: sp.Matrix) -> list[sp.Expr]:
        """The best qᵢ has the mean (hᵢ − Σⱼ≠ᵢ Λᵢⱼ mⱼ) / Λᵢᵢ and the variance 1/Λᵢᵢ."""
        if precision[i, i] == 0:
            raise ZeroDivisionError
        from_others = sum(precision[i, j] * MEANS[j] for j in range(3) if j != i)
        return [(self.linear[i] - from_others) / precision[i, i], 1 / precision[i, i]]


def _normal(draw: Draw, variable: sp.Symbol, *parents: sp.Symbol) -> Normal:
    weights = {parent: draw.number(1, -1, 2) for parent in parents}
    return Normal(variable, weights, draw.number(1, "1/2"))


def chain(draw: Draw) -> Network:
    priors = [_normal(draw, y1), _normal(draw, y2, y1), _normal(draw, y3, y2)]
    readings = [_normal(draw, x1, draw.one_of([y1, y2])), _normal(draw, x2, y3)]
    return Network("chain", priors, readings, hub=1)


def fork(draw: Draw) -> Network:
    priors = [_normal(draw, y1), _normal(draw, y2, y1), _normal(draw, y3, y1)]
    readings = [_normal(draw, x1, y2), _normal(draw, x2, y3)]
    return Network("fork", priors, readings, hub=0)


def shared_cause(draw: Draw) -> Network:
    priors = [_normal(draw, y1), _normal(draw, y2), _normal(draw, y3)]
    readings = [_normal(draw, x1, y1, y3), _normal(draw, x2, y2, y3)]
    return Network("shared cause", priors, readings, hub=2)


def three_unknowns(draw: Draw) -> Problem:
    network = draw.one_of([chain, fork, shared_cause])(draw)
    observed = {x: draw.number(3, 1, 2, 4, 6, -1, -2, -3) for x in READINGS}
    start = [draw.number(1, 0, -1, 2) for _ in UNKNOWNS]
    swept = network.updates.sweep(observed, start)
    draw.require(all(new != old for new, old in zip(swept, start, strict=True)))
    draw.keep_small(swept, network.updates.rate)

    answers = [
        _precision(network),
        _factor(network),
        _one_sweep(network, observed, start),
        _rate(network),
        _gap(network),
    ]
    return TEXT.filled(answers, network=network, y=UNKNOWNS, observed=observed, start=start)


def _precision(network: Network) -> Answer:
    diagonal = sp.diag(*network.precision.diagonal())
    off_diagonal = network.precision - diagonal
    return Answer(
        network.precision,
        mistakes={
            "only the prior": precision_of(network.priors),
            "no prior": precision_of(network.readings),
            "sign": diagonal - off_diagonal,
            "doubled": diagonal + 2 * off_diagonal,
        },
        positive=lambda a: a.diagonal(),
    )


def _factors(network: Network, i: int) -> dict[str, list[sp.Expr]]:
    """The mean and variance of the best factor i, right and with each mistake."""
    mean, variance = network.factor(i, network.precision)
    return {
        "right": [mean, variance],
        "precision": [mean, 1 / variance],
        "linear term": [mean / variance, variance],
        "sign": [mean.xreplace({m: -m for m in MEANS}), variance],
    }


def _factor(network: Network) -> Answer:
    slips = _factors(network, network.hub)
    mean, variance = right = slips.pop("right")
    return Answer(
        right,
        mistakes=slips | {"exact variance": [mean, variance / (1 - network.updates.rate)]},
        follows=[lambda a: network.factor(network.hub, a)],
        positive=lambda b: b[1],
    )


def _by_own_updates(network: Network, work: Callable[[Updates], Any]) -> list[Callable[..., Any]]:
    """A route for each way in which a student finds the three updates, and then does `work`."""
    hub = network.hub

    def worked(formulas: list[sp.Expr]) -> Any:
        """If no mean acts back on the hub's, there is little left to do."""
        updates = Updates(formulas, hub)
        return work(updates) if any(updates.round_trips) else None

    def from_the_precision(a: sp.Matrix) -> Any:
        return worked([network.factor(i, a)[0] for i in range(3)])

    def with_one_from_b(a: sp.Matrix, b: list[sp.Expr]) -> Any:
        return worked([b[0] if i == hub else network.factor(i, a)[0] for i in range(3)])

    def with_the_slip_in_each(b: list[sp.Expr]) -> Any:
        for slip, (mean, _) in _factors(network, hub).items():
            if is_same(mean, b[0]):
                return worked([_factors(network, i)[slip][0] for i in range(3)])
        return None

    return [from_the_precision, with_one_from_b, with_the_slip_in_each]


def _one_sweep(network: Network, observed: Readings, start: list[sp.Expr]) -> Answer:
    updates = network.updates
    swept, old = updates.sweep(observed, start), dict(zip(MEANS, start, strict=True))
    return Answer(
        swept,
        mistakes={
            "old means": [formula.xreplace(observed | old) for formula in updates.formulas],
            "from zero": updates.sweep(observed, [sp.S.Zero] * 3),
            "two sweeps": updates.sweep(observed, swept),
        },
        follows=_by_own_updates(network, lambda own: own.sweep(observed, start)),
    )


def _rate(network: Network) -> Answer:
    updates = network.updates
    return Answer(
        updates.rate,
        mistakes={
            "upside down": 1 / updates.rate,
            "first trip": updates.round_trips[0],
            "second trip": updates.round_trips[1],
            "equal errors": sum(updates.slopes[network.hub]),
        },
        follows=_by_own_updates(network, lambda own: own.rate),
    )


def _gap(network: Network) -> Answer:
    def from_the_rate(d: sp.Expr) -> sp.Expr:
        return sp.log(1 / (1 - d)) / 2

    def from_the_precision(a: sp.Matrix) -> sp.Expr:
        return sp.log(sp.prod(a.diagonal()) / a.det(method="berkowitz")) / 2

    def with_the_variance_in_b(a: sp.Matrix, b: list[sp.Expr]) -> sp.Expr:
        ratio = a[network.hub, network.hub] * b[1]  # of that variance to the best one
        return from_the_precision(a) + (ratio - 1 - sp.log(ratio)) / 2

    gap = from_the_rate(network.updates.rate)
    return Answer(
        gap,
        mistakes={"no half": 2 * gap, "sign": -gap, "no d": gap + sp.Rational(3, 2), "zero": 0},
        follows=[from_the_precision, with_the_variance_in_b, from_the_rate],
        positive=lambda e: e,
    )
