"""What a name stands for: a variable, an index, a definition, or a density."""

from dataclasses import replace

from vi_helpers.checking.evaluate import averages, calculus, matrices
from vi_helpers.checking.evaluate.scope import Quantity, Scope
from vi_helpers.checking.evaluate.values import HALF, Value
from vi_helpers.checking.parse.tree import Node, Unchecked, key_at
from vi_helpers.checking.resolve.givens import Definition, is_variable, symbol_in


def symbol(scope: Scope, node: Node) -> Quantity:
    key, samples = key_at(node, scope.indices), scope.samples
    if key in samples.nonparametric:
        scope.context.features.add("position")
    if key in scope.indices:
        return Value(scope.indices[key])
    if (found := scope.find(key)) is not None:
        return found
    if definition := samples.definitions.get(key):
        return _body(scope.inner(indices=definition.indices), definition.given)
    if head := _written_out(scope, key):
        return scope.elsewhere(head)
    if (entry := _entry(scope, node, key)) is not None:
        return entry
    scope.context.read.add(key)
    return samples.value_of(key)


def _written_out(scope: Scope, name: str) -> Node | None:
    """A bare `q` or `f` stands for `q(z)` or `f(z)`, as it was given."""
    givens = scope.samples.givens
    heads = [each.head for each in givens.definitions] + list(givens.signatures)
    named = [head for head in heads if head.kind == "call" and head.name == name]
    if named[1:] or (not named and name in scope.samples.distributions):
        raise Unchecked(f"Say which variables `{name}` is of, as in `{name}(z)`.")
    return named[0] if named else None


def _entry(scope: Scope, node: Node, key: str) -> Value | None:
    """F₁₂, where F is defined as a matrix. A vector made of its own entries leaves them free."""
    place, whole = key.partition("_")[2], scope.samples.definitions.get(node.name)
    if not whole or not place.isdigit() or "0" in place:
        return None
    if any(part.name == node.name for part in whole.given.body.symbols()):
        return None
    matrix = scope.elsewhere(replace(node, marks=()))
    if not matrices.is_matrix(matrix):
        return None
    shaped = matrix.ravel() if 1 in matrix.shape else matrix
    indices = tuple(int(digit) - 1 for digit in place)
    if len(indices) != shaped.ndim or any(map(int.__ge__, indices, shaped.shape)):
        raise Unchecked(f"`{node.name}` has no such entry.")
    return shaped[indices]


def _body(scope: Scope, definition: Definition) -> Quantity:
    if definition.loose:
        scope.context.features.add("loose")
    if definition.body.written:
        return scope.elsewhere(definition.body)
    scope.context.features.add("arbitrary")
    parameters = map(scope.elsewhere, definition.head.args + definition.head.marks)
    arguments = [entry for value in parameters for entry in matrices.entries(value)]
    return scope.samples.arbitrary_function(definition.head.name, arguments)


def call(scope: Scope, node: Node) -> Quantity:
    name, primes, samples = node.name.rstrip("'"), node.name.count("'"), scope.samples
    heads = {each.head: each for each in samples.givens.definitions if each.head.name == name}
    fitting = [head for head in heads if fits(head, node)]
    exact = [head for head in fitting if _keys(head) == _keys(node)]
    if not exact and name in samples.distributions and not primes:
        return averages.density(scope, node)
    if not (exact or fitting):
        if name in samples.definitions and all(map(is_variable, node.args)):  # ELBO(q)
            return scope.elsewhere(Node("symbol", name + "'" * primes))
        raise Unchecked("No given says what this is.")
    head = (exact or fitting)[0]
    inner = scope.inner(_arguments(scope, head, node))
    if not primes:
        return _body(inner, heads[head])
    if head.args[1:]:
        raise Unchecked("A prime needs a function of one variable. Write ∂ for this one.")
    derived = head
    for _ in range(primes):
        derived = Node("derivative", args=(derived,), marks=head.args)
    return calculus.derivative(inner.inner(_arguments(inner, head, head, always=True)), derived)


def _keys(node: Node) -> list[list[str]]:
    return [[each.key for each in node.args], [each.key for each in node.marks]]


def fits(head: Node, node: Node) -> bool:
    """p(x | z) says nothing of p(z | x), or of p(y | z): a density goes by its variables' names."""
    if head.kind != "call" or (len(head.args), len(head.marks)) != (
        len(node.args),
        len(node.marks),
    ):
        return False
    pairs = zip(head.args + head.marks, node.args + node.marks, strict=True)
    is_density = head.name in ("p", "q")
    return not is_density or all(averages.may_stand_for(given, used) for given, used in pairs)


def _arguments(scope: Scope, head: Node, node: Node, always: bool = False) -> dict[str, Quantity]:
    """An argument that is the parameter's own name needs no binding, and may be a distribution."""
    bound = {}
    for parameter, argument in zip(head.args + head.marks, node.args + node.marks, strict=True):
        if parameter.key == argument.key and not always:
            continue
        key = key_at(symbol_in(parameter), scope.indices)
        if key in scope.samples.distributions:
            raise Unchecked(f"This is given only for `{key}`.")
        is_square = parameter.kind == "pow"
        bound[key] = scope.number(argument) ** HALF if is_square else scope.value(argument)
    return bound
