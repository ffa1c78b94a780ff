"""Problems for 05_coordinate_ascent: the mean-field update, on a model new to the student."""

from dataclasses import dataclass, replace
from functools import lru_cache

import sympy as sp

from vi_helpers.chapters.cavi.laws import Averages, Factor, Law, Normal, Pair, log_density
from vi_helpers.chapters.cavi.models import MODELS, Model
from vi_helpers.checking import Answer, Draw, Problem, ProblemText, coefficients

TEXT = ProblemText(__file__, "two_factors.md")


@lru_cache(maxsize=512)
def multiplied_out(law: Law) -> sp.Expr:
    """Its log density, without the term that is only a number."""
    return sp.expand(log_density(law), log=False).as_coeff_Add()[1]


@dataclass(frozen=True)
class Update:
    """The mean-field update for the factor `own`, with the `other` held fixed."""

    log_joint: sp.Expr
    own: Factor
    other: Factor

    def weights(self, averages: Averages) -> Pair:
        """Of its own statistics in the log joint, with these averages for the other unknown."""
        first, second = (self.log_joint.coeff(each) for each in self.own.statistics())
        return first.xreplace(averages), second.xreplace(averages)

    def terms(self, averages: Averages) -> sp.Expr:
        """The statistics times those weights, with a weight's minus sign outside its bracket."""
        return sum(
            -(-weight * each) if weight.could_extract_minus_sign() else weight * each
            for weight, each in zip(self.weights(averages), self.own.statistics(), strict=True)
        )

    def best(self, averages: Averages) -> Factor:
        return replace(self.own, parameters=self.own.matching(*self.weights(averages)))


def two_factors(draw: Draw) -> Problem:
    model = draw.one_of(MODELS)(draw)
    q1, q2 = draw.one_of([model.factors, model.factors[::-1]])
    old1, old2 = _starting(draw, q1), _starting(draw, q2)

    log_joint = sp.Add(*map(multiplied_out, model.laws))
    first, second = Update(log_joint, q1, q2), Update(log_joint, q2, q1)
    new1 = first.best(old2.averages())
    new2 = second.best(new1.averages())
    draw.keep_small(log_joint, new1.parameters, new2.parameters, most=80)
    draw.require(new1.averages() != old1.averages())
    draw.require(0 not in first.best(q2.averages()).parameters)
    draw.require(0 not in second.best(q1.averages()).parameters)
    draw.require(log_joint.xreplace({q1.z: q2.z, q2.z: q1.z}) != log_joint)  # or (c) would be (b)

    answers = [
        _log_joint(model, log_joint),
        _factor(first),
        _factor(second),
        _sweep(first, second, old1, old2),
    ]
    return TEXT.filled(
        answers,
        model=model,
        log_density=log_density,
        first=first,
        second=second,
        old1=old1,
        old2=old2,
        new1=new1,
    )


def _starting(draw: Draw, factor: Factor) -> Factor:
    if isinstance(factor, Normal):
        return replace(factor, parameters=(draw.number(1, 2, -1), draw.number(1, 2)))
    return replace(factor, parameters=(draw.number(2, 3, 4, 6), draw.number(2, 1)))


def _log_joint(model: Model, log_joint: sp.Expr) -> Answer:
    likelihood = sp.Add(*map(multiplied_out, model.likelihood))
    return Answer(
        log_joint,
        up_to_constant_in=sorted(log_joint.free_symbols, key=str),
        mistakes={
            "no priors": likelihood,
            "no data": log_joint - likelihood,
            "no normalisers": log_joint - sum(law.log_normaliser() for law in model.laws),
            "first prior": log_joint - model.priors[0].log_normaliser(),
            "second prior": log_joint - model.priors[1].log_normaliser(),
        },
    )


def _factor(update: Update) -> Answer:
    own, other = update.own, update.other

    def average(weight: sp.Expr) -> sp.Expr:
        averages = other.averages()
        *slopes, rest = coefficients(weight, *averages)
        return rest + sum(k * mean for k, mean in zip(slopes, averages.values(), strict=True))

    def by_the_rule(a: sp.Expr) -> Pair | None:
        """With no term that has both unknowns, as in the priors alone, nothing is averaged."""
        weights = _weights_in(a, own)
        has_both = sp.Tuple(*weights).has(*other.z.free_symbols)
        return own.matching(*map(average, weights)) if has_both else None

    best = update.best(other.averages()).parameters
    careless = update.best(other.careless_averages()).parameters
    return Answer(
        list(best),
        mistakes=own.mismatches(*best) | {"other's average": careless},
        follows=[by_the_rule],
        positive=own.positive,
    )


def _weights_in(formula: sp.Expr, factor: Factor) -> list[sp.Expr]:
    """Of the factor's statistics, in a formula of any form. Multiplied out, log σ² is 2 log σ."""
    (j, first), (k, second) = (sp.expand(each).as_coeff_Mul() for each in factor.statistics())
    of_first, of_second, _ = coefficients(formula, first, second)
    return [of_first / j, of_second / k]


def _sweep(first: Update, second: Update, old1: Factor, old2: Factor) -> Answer:
    def second_from(averages: Averages) -> Pair:
        return second.best(averages).parameters

    def in_turn(b: list[sp.Expr], c: list[sp.Expr]) -> list[sp.Expr] | None:
        values = old2.parameters
        for rule, held in [(sp.Tuple(*b), first.other), (sp.Tuple(*c), second.other)]:
            if _is_trivial(rule, held):
                return None
            values = rule.xreplace(dict(zip(held.parameters, values, strict=True)))
        return list(values)

    new1, careless1 = first.best(old2.averages()), first.best(old2.careless_averages())
    swept = second_from(new1.averages())
    return Answer(
        list(swept),
        mistakes={
            "from the start": second_from(old1.averages()),
            "first's average": second_from(new1.careless_averages()),
            "second's average": second_from(careless1.averages()),
            **old2.mismatches(*swept),
        },
        follows=[in_turn],
        positive=old2.positive,
    )


def _is_trivial(rule: sp.Tuple, held: Factor) -> bool:
    """Whether an update ignores the other factor's parameters, or only copies or scales them."""
    return all(entry.as_coeff_Mul()[1].is_Symbol for entry in rule if entry.has(*held.parameters))


FAMILIES = [two_factors]
