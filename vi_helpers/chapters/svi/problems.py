"""Problems for 09_stochastic_vi: one step of SVI by hand, on a model from row_models.py."""

from dataclasses import dataclass, replace

import sympy as sp

from vi_helpers.chapters.svi.row_models import MODELS, Model, Pair, x, z
from vi_helpers.checking import Answer, Draw, Problem, ProblemText, is_same

TEXT = ProblemText(__file__, "one_step.md")
n, B = sp.symbols("n B", positive=True)


@dataclass(frozen=True)
class TwoValues:
    """A data set in which x is `first` in a fraction `share` of the rows, and else `second`."""

    first: int
    second: int
    share: sp.Rational

    def variance(self, formula: sp.Expr) -> sp.Expr:
        """Of a formula in x, over the choice of one row."""
        gap = _at(formula, self.first) - _at(formula, self.second)
        return self.share * (1 - self.share) * gap**2


@dataclass(frozen=True)
class Estimator:
    """η̂ = base + scale · Σ term(x), where the sum is over a batch of B rows."""

    base: Pair
    scale: sp.Expr
    term: Pair

    def added_by(self, observed: int) -> Pair:
        return _at(self.term[0], observed), _at(self.term[1], observed)

    def total(self, batch: list[int]) -> Pair:
        first, second = zip(*map(self.added_by, batch), strict=True)
        return sum(first), sum(second)

    def target(self, batch: list[int]) -> Pair:
        target = _added(self.base, self.scale, self.total(batch))
        first, second = (entry.xreplace({B: len(batch)}) for entry in target)
        return first, second

    def variance(self, data: TwoValues, entry: int) -> sp.Expr:
        return self.scale**2 * B * data.variance(self.term[entry - 1])


def one_step(draw: Draw) -> Problem:
    model = draw.one_of(MODELS)(draw)
    draw.require(model.current != model.prior)
    draw.keep_small(model.local.parameters, most=12)

    first, second = draw.one_of(model.possible_x), draw.one_of(model.possible_x[::-1])
    data = TwoValues(first, second, draw.number("1/2", "1/3", "2/3", "1/4", "1/5", "2/5", "1/6"))
    batch = draw.one_of([[first, second], [first, second, first], [first, second, second]])
    rho = draw.number("1/3", "1/4", "2/3", "1/5", "3/4")

    estimator = _estimators(model, model.local.parameters)["right"]
    spread = data.variance(estimator.term[model.noisy_entry - 1])
    draw.require(spread != 0)
    draw.keep_small(estimator.added_by(first), estimator.added_by(second), spread, most=99)

    target = estimator.target(batch)
    moved = _blend(model.current.natural, target, rho)
    draw.require(all(entry.has(n) for entry in target) and _mean(moved).has(n))
    draw.keep_small(target, moved, _mean(moved), most=99)

    answers = [
        _local_step(model),
        _target(model, batch),
        _global_step(model, target, rho),
        _variance(model, batch, data, spread),
    ]
    return TEXT.filled(
        answers,
        x=x,
        z=z,
        z_i=sp.Symbol("z_i"),
        model=model,
        estimator=estimator,
        batch=batch,
        rho=rho,
        moved=moved,
        data=data,
        spread=spread,
    )


FAMILIES = [one_step]


def _at(formula: sp.Expr, observed: int) -> sp.Expr:
    return sp.S(formula).xreplace({x: sp.S(observed)})


def _added(base: Pair, scale: sp.Expr, pair: Pair) -> Pair:
    return base[0] + scale * pair[0], base[1] + scale * pair[1]


def _blend(eta: Pair, target: Pair, rho: sp.Rational) -> Pair:
    return (1 - rho) * eta[0] + rho * target[0], (1 - rho) * eta[1] + rho * target[1]


def _mean(eta: Pair) -> sp.Expr:
    """η₁/η₂, which is the mean in both families, with no fraction inside the fraction."""
    (size1, above), (size2, below) = (entry.as_content_primitive() for entry in eta)
    ratio = size1 / size2
    return (ratio.p * above) / (ratio.q * below)


def _estimators(model: Model, local_parameters: Pair) -> dict[str, Estimator]:
    """The right one for this local factor, and what each slip makes of it."""
    prior, terms = model.prior.natural, model.terms(type(model.local)(*local_parameters))
    right = Estimator(prior, n / B, terms.pop("right"))
    return {
        "right": right,
        "not scaled": replace(right, scale=1),
        "prior scaled": replace(right, base=_added((0, 0), n / B, prior)),
        "scaled by n": replace(right, scale=n),
        "no prior": replace(right, base=(0, 0)),
        "current for prior": replace(right, base=model.current.natural),
        **{slip: replace(right, term=term) for slip, term in terms.items()},
    }


def _local_step(model: Model) -> Answer:
    slips = {slip: factor.parameters for slip, factor in model.local_slips.items()}
    return Answer(
        model.local.parameters,
        mistakes=slips | model.local.misreadings(),
        positive=model.local.must_be_positive,
    )


def _target(model: Model, batch: list[int]) -> Answer:
    estimators = _estimators(model, model.local.parameters)
    targets = {slip: estimator.target(batch) for slip, estimator in estimators.items()}
    return Answer(
        targets.pop("right"),
        mistakes=targets,
        follows=[lambda a: _estimators(model, a)["right"].target(batch)],
        positive=model.prior.must_be_positive,
    )


def _global_step(model: Model, target: Pair, rho: sp.Rational) -> Answer:
    eta = model.current.natural

    def after_the_step(b: Pair) -> sp.Expr:
        first, second = _blend(eta, b, rho)
        return first / second

    return Answer(
        _mean(_blend(eta, target, rho)),
        mistakes={
            "means blended": (1 - rho) * model.current.mean + rho * _mean(target),
            "swapped": _mean(_blend(eta, target, 1 - rho)),
            "no fading": _mean(_added(eta, rho, target)),
            "whole step": _mean(target),
        },
        follows=[after_the_step],
    )


def _variance(model: Model, batch: list[int], data: TwoValues, spread: sp.Rational) -> Answer:
    def from_the_local_factor(a: Pair) -> sp.Expr:
        return _estimators(model, a)["right"].variance(data, model.noisy_entry)

    def with_the_slip_again(a: Pair, b: Pair) -> sp.Expr | None:
        """The estimator is the one that gave the answer to (b)."""
        for estimator in _estimators(model, a).values():
            if all(map(is_same, estimator.target(batch), b)):
                return estimator.variance(data, model.noisy_entry)
        return None

    right = n**2 * spread / B
    return Answer(
        right,
        mistakes={
            "factor not squared": n * spread,
            "one term": right / B,
            "sds added": right * B,
            "not scaled": spread / B,
            "of x": n**2 * data.variance(x) / B,
        },
        follows=[from_the_local_factor, with_the_slip_again],
        positive=lambda d: d,
    )
