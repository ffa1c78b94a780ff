"""The named distributions: where each lives, its log density, and how to average over it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vi_helpers.checking.evaluate import quadrature
from vi_helpers.checking.evaluate.quadrature import POSITIVE, REAL, UNIT, Bounds, Rule, along
from vi_helpers.checking.evaluate.values import (
    CONSTANTS,
    HALF,
    ONE,
    TWO,
    Value,
    exp,
    log,
    log_beta,
    log_gamma,
)
from vi_helpers.checking.parse import matrices

LOG_TWO_PI = log(TWO * CONSTANTS["pi"])


@dataclass(frozen=True)
class Law:
    """`parameters` has the range of each. A `discrete` law is on the whole numbers of its range."""

    support: Bounds
    parameters: tuple[Bounds, ...]
    log_density: Callable[..., Value]
    discrete: bool = False


def _normal(z: Any, mean: Any, variance: Any) -> Value:
    if not matrices.is_matrix(z):
        return -HALF * (LOG_TWO_PI + log(variance) + (z - mean) ** TWO / variance)
    if not matrices.is_matrix(mean):
        mean = matrices.of_rows([[mean]] * len(z))
    log_determinant = log(matrices.determinant(variance))
    gap = matrices.add(z, -mean)
    square = matrices.multiply(gap.T, matrices.multiply(matrices.inverse(variance), gap))
    return -HALF * (Value(len(z)) * LOG_TWO_PI + log_determinant + square)


def _gamma(z: Value, shape: Value, rate: Value) -> Value:
    return shape * log(rate) - log_gamma(shape) + (shape - ONE) * log(z) - rate * z


def _inverse_gamma(z: Value, shape: Value, scale: Value) -> Value:
    return shape * log(scale) - log_gamma(shape) - (shape + ONE) * log(z) - scale / z


def _beta(z: Value, a: Value, b: Value) -> Value:
    return (a - ONE) * log(z) + (b - ONE) * log(ONE - z) - log_beta(a, b)


def _poisson(x: Value, rate: Value) -> Value:
    return x * log(rate) - rate - log_gamma(x + ONE)


def _bernoulli(x: Value, chance: Value) -> Value:
    return x * log(chance) + (ONE - x) * log(ONE - chance)


LAWS = {
    "N": Law(REAL, (REAL, POSITIVE), _normal),
    "Gamma": Law(POSITIVE, (POSITIVE, POSITIVE), _gamma),
    "InvGamma": Law(POSITIVE, (POSITIVE, POSITIVE), _inverse_gamma),
    "Beta": Law(UNIT, (POSITIVE, POSITIVE), _beta),
    "Poisson": Law(POSITIVE, (POSITIVE,), _poisson, discrete=True),
    "Bernoulli": Law(UNIT, (UNIT,), _bernoulli, discrete=True),
}


def rule_for(name: str, parameters: list[Value], axis: int, level: int) -> Rule:
    """Nodes whose weights are probabilities."""
    if name == "N":
        mean, variance = parameters
        rule = quadrature.standard_normal(axis, level)
        return replace(rule, nodes=mean + variance**HALF * rule.nodes)
    if name == "Poisson":
        return quadrature.poisson(parameters[0], axis, level)
    if name == "Bernoulli":
        rule = Rule(axis, Value(along(axis, np.arange(2))), ONE)
    else:
        rule = quadrature.within(LAWS[name].support, axis, level)
    density = exp(LAWS[name].log_density(rule.nodes, *parameters))
    return replace(rule, weights=rule.weights * density)
