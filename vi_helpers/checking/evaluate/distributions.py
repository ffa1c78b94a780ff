"""The named distributions: the log density of each, and how to average over it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from vi_helpers.checking.evaluate import matrices, quadrature
from vi_helpers.checking.evaluate.functions import log_beta, log_gamma
from vi_helpers.checking.evaluate.quadrature import Rule, along
from vi_helpers.checking.evaluate.values import CONSTANTS, HALF, ONE, TWO, Value, exp, log
from vi_helpers.checking.parse.vocabulary import LAWS

LOG_TWO_PI = log(TWO * CONSTANTS["pi"])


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


LOG_DENSITIES: dict[str, Callable[..., Value]] = {
    "N": _normal,
    "Gamma": _gamma,
    "InvGamma": _inverse_gamma,
    "Beta": _beta,
    "Poisson": _poisson,
    "Bernoulli": _bernoulli,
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
    density = exp(LOG_DENSITIES[name](rule.nodes, *parameters))
    return replace(rule, weights=rule.weights * density)
