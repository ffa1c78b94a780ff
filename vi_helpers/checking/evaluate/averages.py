"""Expectations, variances, marginal and conditional densities, and the KL divergence."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from vi_helpers.checking.evaluate import calculus, matrices
from vi_helpers.checking.evaluate.distributions import LOG_DENSITIES, rule_for
from vi_helpers.checking.evaluate.quadrature import Rule
from vi_helpers.checking.evaluate.samples import Instance
from vi_helpers.checking.evaluate.scope import Quantity, Scope
from vi_helpers.checking.evaluate.values import HALF, ONE, ZERO, Value, exp, log
from vi_helpers.checking.parse.tree import Node, Unchecked, apply, key_at
from vi_helpers.checking.resolve.givens import Factor, is_variable, symbol_in

Variables = Mapping[str, Instance[Factor]]


class Averaging(Scope):
    """Here a random variable gets its nodes when it is first read, unless it is held."""

    def __init__(self, outer: Scope, variables: Variables, held: Mapping[str, Quantity]) -> None:
        super().__init__(outer.context, outer.rules, outer, held)
        self.variables, self.held = variables, [key for key in held if key in variables]
        self.drawn: list[Rule] = []

    def find(self, key: str) -> Quantity | None:
        if key in self.variables and key not in self.bound:
            rule = self.rule_for(key)
            self.drawn.append(rule)
            is_square = self.variables[key].given.variable.kind == "pow"
            self.bound[key] = rule.nodes**HALF if is_square else rule.nodes
        return super().find(key)

    def rule_for(self, key: str) -> Rule:
        factor = self.variables[key]
        law, scope = factor.given.law, self.inner(indices=factor.indices)
        if law.kind == "law":
            parameters = [_number(scope, parameter) for parameter in law.args]
            self.context.features.add("quadrature")
            return rule_for(law.name, parameters, self.context.new_axis(), self.context.level)
        chances = None if law.written else self.log_chances(key)
        rule = calculus.everywhere(self, key, self.context.new_axis())
        if chances:
            return replace(rule, weights=exp(_at_atoms(self, key, rule.nodes, chances)))
        return replace(rule, weights=rule.weights * scope.inner({key: rule.nodes}).elsewhere(law))

    def log_chances(self, key: str) -> list[Value]:
        """Of an arbitrary distribution's atoms, which vary smoothly with what it is given."""
        self.context.features.add("arbitrary")
        factor = self.variables[key]
        scope = self.inner(indices=factor.indices)
        parents = [
            x for each in factor.given.parents for x in matrices.entries(_quietly(scope, each))
        ]
        name = f"{factor.given.origin} of {key}"
        atoms = range(len(self.samples.widths(key)))
        scores = [self.samples.arbitrary_function(f"{k} {name}", parents) for k in atoms]
        normaliser = log(matrices.total(list(map(exp, scores))))
        return [score - normaliser for score in scores]

    def likelihood(self) -> Value:
        """The density of the held variables, at the nodes of the others."""
        total = ZERO
        for key in self.held:
            factor, at = self.variables[key], self.bound[key]
            law, scope = factor.given.law, self.inner(indices=factor.indices)
            if law.kind == "law":
                at = at * at if factor.given.variable.kind == "pow" else at
                total += LOG_DENSITIES[law.name](at, *(_number(scope, x) for x in law.args))
            else:
                widths = [Value(np.log(width), 1e-15) for width in self.samples.widths(key)]
                logs = list(map(Value.__sub__, self.log_chances(key), widths))
                total += _at_atoms(self, key, at, logs)
                self.context.features.add("any density")
        return exp(total)

    def total(self, value: Quantity) -> Quantity:
        for rule in reversed(self.drawn):
            value = matrices.each(rule.total, value)
        return value

    def close(self) -> None:
        self.context.axes -= {rule.axis for rule in self.drawn}


def _number(scope: Scope, node: Node) -> Value:
    value = scope.elsewhere(node)
    if matrices.is_matrix(value):
        raise Unchecked("I average only over numbers. Give each entry a distribution of its own.")
    return value


def _quietly(scope: Scope, node: Node) -> Quantity:
    """A variable's value as a place to look a density up, which is no use of its position."""
    was_used = "position" in scope.context.features
    value = scope.elsewhere(node)
    if not was_used:
        scope.context.features.discard("position")
    return value


def _at_atoms(scope: Scope, key: str, at: Value, values: list[Value]) -> Value:
    """The value for whichever atom this is. Between the atoms there is none."""
    places = [at.value == atom for atom in scope.samples.atoms(key)]
    value = np.select(places, [each.value for each in values], np.nan)
    return Value(value, sum(each.error for each in values))


def may_stand_for(variable: Node, argument: Node) -> bool:
    """z′, z_j and m + sε may stand for z. Another plain name, such as x, may not."""
    if not is_variable(argument):
        return True
    return symbol_in(argument).name.rstrip("'") == symbol_in(variable).name


def density(scope: Scope, call: Node) -> Value:
    """p(a | b) is p(a, b)/p(b), each with the distribution's other variables averaged out."""
    variables = scope.samples.distributions[call.name]
    conditions = _held(scope, call, call.marks)
    at = _held(scope, call, call.args)
    if (
        not at.keys() <= variables.keys()
        or len(at) < len(call.args)
        or at.keys() & conditions.keys()
    ):
        raise Unchecked(f"`{call.name}` is not given as a distribution of this.")
    joint = _marginal(scope, variables, at | conditions)
    is_conditional = conditions.keys() & variables.keys()
    return joint / _marginal(scope, variables, conditions) if is_conditional else joint


def _marginal(scope: Scope, variables: Variables, held: Mapping[str, Quantity]) -> Value:
    averaging = Averaging(scope, variables, held)
    value = averaging.total(averaging.likelihood())
    averaging.close()
    return value


def _held(scope: Scope, call: Node, arguments: tuple[Node, ...]) -> dict[str, Quantity]:
    """The variable that each argument gives a value to: by its name, or else by its place."""
    samples, held = scope.samples, {}
    variables = samples.distributions[call.name]
    for argument in arguments:
        key = key_at(symbol_in(argument), scope.indices) if is_variable(argument) else ""
        key, is_square = key.replace("'", ""), argument.kind == "pow"
        if key not in variables and (variable := _in_that_place(scope, call, argument)):
            key, is_square = key_at(symbol_in(variable), scope.indices), variable.kind == "pow"
        is_altered = not is_variable(argument) or key != key_at(symbol_in(argument), scope.indices)
        if not key or (is_altered and key in samples.definitions):
            raise Unchecked("I cannot tell which variable this is.", argument.start, argument.end)
        if key in variables and is_square != (variables[key].given.variable.kind == "pow"):
            raise Unchecked("Write this variable as it was given.", argument.start, argument.end)
        if not is_altered:
            argument, is_square = symbol_in(argument), False
        value = _quietly(scope, argument)
        if key in variables and matrices.is_matrix(value):
            raise Unchecked(
                "This is a matrix, where I need a number.", argument.start, argument.end
            )
        held[key] = value**HALF if is_square else value
    return held


def _in_that_place(scope: Scope, call: Node, argument: Node) -> Node | None:
    place = (call.args + call.marks).index(argument)
    factors = [each for each in scope.samples.givens.factors if each.distribution == call.name]
    only = [Node("call", call.name, (factors[0].variable,))] if len(factors) == 1 else []
    for head in (*scope.samples.givens.signatures, *only):
        if (head.name, len(head.args), len(head.marks)) == (
            call.name,
            len(call.args),
            len(call.marks),
        ):
            variable = (head.args + head.marks)[place]
            if may_stand_for(variable, argument) or place >= len(call.args):
                return variable
    return None


def _variables_of(scope: Scope, name: str) -> Variables:
    """`q` also means all of q₁, q₂, …, and a density may be given by a formula."""
    distributions = scope.samples.distributions
    if name in distributions:
        return distributions[name]
    for definition in scope.samples.givens.definitions:
        head = definition.head
        if head.kind == "call" and head.name == name and [x.kind for x in head.args] == ["symbol"]:
            factor = Factor(name, head.args[0], law=head)
            return {key_at(head.args[0], scope.indices): Instance(factor, {})}
    parts = [
        variables for other, variables in distributions.items() if other.startswith(f"{name}_")
    ]
    if not parts:
        raise Unchecked(f"No given says what `{name}` is, as `{name}(z) = N(m, s^2)` would.")
    return {key: factor for variables in parts for key, factor in variables.items()}


def _all_random(scope: Scope) -> Variables:
    """What a plain E averages over. Where two distributions have a variable, `~` decides."""
    distributions = scope.samples.distributions
    if not distributions:
        raise Unchecked("No given says what is random, as `z ~ N(m, s^2)` would.")
    found: dict[str, Instance[Factor]] = {}
    for key in {key for variables in distributions.values() for key in variables}:
        rivals = [variables[key] for variables in distributions.values() if key in variables]
        stated = [each for each in rivals if each.given.origin == "~"]
        if not stated and len({(each.given.origin, each.given.law) for each in rivals}) > 1:
            raise Unchecked(f"`{key}` has two distributions. Say which this is under, as in `E_q`.")
        found[key] = (stated or rivals)[0]
    return found


def average(scope: Scope, node: Node) -> Quantity:
    under, *conditions = node.marks

    def moment(mean: Callable[[Quantity], Quantity], parts: list[Quantity]) -> Quantity:
        if node.name == "E":
            return mean(parts[0])
        a, b = (matrices.add(x, -mean(x)) for x in (parts[0], parts[-1]))
        return mean(matrices.multiply(a, b.T if matrices.is_matrix(b) else b))

    return _averaged(scope, under.bare, conditions, node.args, moment)


def _averaged(
    scope: Scope,
    under: Node,
    conditions: list[Node],
    operands: Collection[Node],
    moment: Callable[[Callable[[Quantity], Quantity], list[Quantity]], Quantity],
) -> Quantity:
    variables, outside = _under(scope, under)
    held = {}
    for condition in [*conditions, *(under.marks if under.kind == "call" else ())]:
        key = key_at(symbol_in(condition), scope.indices)
        is_derived = key in scope.samples.definitions and key not in variables
        if not is_variable(condition) or (is_derived and condition in conditions):
            why = "I can condition only on a variable that has a distribution of its own."
            raise Unchecked(why, condition.start, condition.end)
        if key in variables:
            held[key] = _quietly(scope, symbol_in(condition))
    averaging = Averaging(scope, variables, held)
    seen_from = averaging.inner({key: _quietly(scope, symbol) for key, symbol in outside.items()})
    parts = [seen_from.value(operand) for operand in operands]
    is_formula = any(each.given.law.kind == "call" for each in variables.values())
    weight = averaging.likelihood() if held else ONE

    def mean(value: Quantity) -> Quantity:
        if not (held or is_formula):
            return averaging.total(value)
        weighted = averaging.total(matrices.multiply(value, weight))
        return matrices.divide(weighted, averaging.total(weight))

    result = moment(mean, parts)
    averaging.close()
    return result


def _under(scope: Scope, under: Node) -> tuple[Variables, dict[str, Node]]:
    """The variables of the subscript's distribution, and those of them that are not averaged."""
    if not under.written:
        return _all_random(scope), {}
    if under.kind not in ("symbol", "call"):
        raise Unchecked("Name the distribution, as in `E_q`.", under.start, under.end)
    key = key_at(under, scope.indices) if under.kind == "symbol" else ""
    if any(key in variables for variables in scope.samples.distributions.values()):
        return {key: _all_random(scope)[key]}, {}
    variables = _variables_of(scope, under.key if under.kind == "symbol" else under.name)
    named = {key_at(symbol_in(each), scope.indices) for each in under.args} or variables.keys()
    if not named <= variables.keys():
        raise Unchecked(f"`{under.name}` is not given as a distribution of this.")
    return variables, {key: Node("symbol", key) for key in variables if key not in named}


def divergence(scope: Scope, node: Node) -> Quantity:
    """KL(q ‖ p) is E_q[log q − log p], over the variables of q."""
    q, p = (mark.bare for mark in node.marks)
    if q.kind == "law":
        variable = p.args[0] if p.kind == "call" else Node("symbol", "the variable")
        averaging = Averaging(scope, {variable.key: Instance(Factor("", variable, law=q), {})}, {})
        value = averaging.total(averaging.value(_log_ratio(q, p, (variable,))))
        averaging.close()
        return value
    if q.kind not in ("symbol", "call"):
        raise Unchecked("Write it as in `KL(q || p)`.")
    known = {} if q.kind == "call" else _variables_of(scope, q.key)
    variables = q.args or tuple(_named(each.given.variable, key) for key, each in known.items())
    ratio = _log_ratio(q, p, variables)
    return _averaged(scope, q, [], [ratio], lambda mean, parts: mean(parts[0]))


def _named(variable: Node, key: str) -> Node:
    return variable.with_(symbol_in(variable), Node("symbol", key))


def _log_ratio(q: Node, p: Node, variables: tuple[Node, ...]) -> Node:
    def log_density(node: Node) -> Node:
        if node.kind == "symbol":
            node = replace(node, kind="call", name=node.key, args=variables, marks=())
        elif node.kind == "law" and not variables[1:]:
            node = replace(node, kind="density", args=(*variables, *node.args))
        return apply("function", node, name="log")

    return apply("add", log_density(q), apply("neg", log_density(p)))
