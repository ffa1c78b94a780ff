"""The grammar of sums, products, integrals, derivatives and maxima."""

from dataclasses import replace

from vi_helpers.checking.parse.algebra import SIGNS, TIMES, joined
from vi_helpers.checking.parse.dots import DOTS, filled_in
from vi_helpers.checking.parse.probability import Probability
from vi_helpers.checking.parse.tokens import CLOSERS, closing
from vi_helpers.checking.parse.tree import (
    COUNTER,
    NOTHING,
    Node,
    Unchecked,
    apply,
    has_power_t,
    is_free,
    number,
    substituted,
)
from vi_helpers.checking.parse.vocabulary import EXTREMA

DIFFERENTIALS = ("d", "partial")
INDICES = set("ijknt")
CLOSED = ("call", "function", "average", "KL", "density", "group")  # which end at a bracket


class Calculus(Probability):
    open_integrals = 0

    def primary(self) -> Node:
        if self.peek().kind not in ("name", "word"):
            return super().primary()
        if self.at("sum", "prod") or self.at_sigma_sum():
            return self.series()
        if self.at("nabla") or self.texts(2) == ["partial", "_"]:
            return self.gradient()
        if self.at_derivative():
            return self.derivative()
        if self.at("int"):
            return self.integral()
        if self.at(*EXTREMA) and self.peek(1).text == "_":
            return self.extremum()
        return super().primary()

    def bracket(self) -> Node:
        """{xₙ}_{n=1}^N is the list of them all."""
        is_a_brace = self.peek().end - self.peek().start > 1  # \{ is spelt as a round bracket
        group = super().bracket()
        if not is_a_brace or self.texts(2) != ["_", "{"] or "=" not in self.signs_inside(1):
            return group
        self.take()
        [index, *_], low, high, _ = self.range_of_indices(NOTHING)
        high = self.limit() if self.skip("^") else high
        item, marks = substituted(group.bare, index.key, COUNTER), (COUNTER, low, high, NOTHING)
        return self.node("series", group.start, item, name="list", marks=marks)

    def at_factor(self) -> bool:
        return super().at_factor() and not self.at_differential()

    def at_plain_symbol(self) -> bool:
        return not self.at_differential() and super().at_plain_symbol()

    # Sums and products, which take all the rest of their term

    def at_sigma_sum(self) -> bool:
        """Σ_{i=1}, or Σ_i before a term, typed with the Greek letter. Or the same with Π."""
        if not self.at("Sigma", "Pi") or self.peek().bold or self.is_declared(self.peek().text):
            return False
        texts = self.texts(6)
        index_end = 5 if texts[2] == "{" and texts[4] == "}" else 3
        index = texts[3] if index_end == 5 else texts[2]
        term = self.peek(index_end)
        before_a_term = term.kind in ("name", "word") or term.text in ("(", "[")
        alone = index in ("i", "j") and before_a_term and term.text not in ("i", "j")
        return texts[1] == "_" and (alone or (texts[2] == "{" and texts[4] == "="))

    def series(self) -> Node:
        token = self.take()
        name = "prod" if token.text in ("prod", "Pi") else "sum"
        if not self.at("_", "^"):
            term = self.signed()
            marks = (_only_variable(term), NOTHING, NOTHING, NOTHING)
            return self.node("series", token.start, term, name=name, marks=marks)
        high = self.limit() if self.skip("^") else NOTHING
        self.expect("_")
        if self.at("{", "("):
            indices, low, high, left_out = self.range_of_indices(high)
        else:
            indices, low, left_out = [self.piece(subscripted=False)], NOTHING, NOTHING
        high = self.limit() if self.skip("^") else high
        low = number(1) if high.written and not low.written else low
        if not all(index.kind == "symbol" or index.is_list for index in indices):
            raise Unchecked("An index is a letter.", token.start, self.peek(-1).end)
        node = self.summand(indices) if name == "sum" else self.multiplicand(indices)
        for index in reversed(indices):
            marks = (index, low, high, left_out)
            node = self.node("series", token.start, node, name=name, marks=marks)
        return node

    def range_of_indices(self, high: Node) -> tuple[list[Node], Node, Node, Node]:
        """The indices, their first and last values, and the value that is left out.

        A set to run over, as in x ∈ {0, 1}, stands in the place of the first value.
        """
        closer, low, left_out = CLOSERS[self.take().text], NOTHING, NOTHING
        indices = [self.bracket().bare if self.at("(") else self.symbol()]  # {zᵢ} is zᵢ
        while self.skip(",") or self.at(".."):
            indices.append(DOTS if self.skip("..") else self.symbol())
        if self.skip("∈"):
            low = self.signed() if self.at("±") else self.factor()
        elif self.skip("="):
            low = self.sum()
            high = self.sum() if self.skip("..") else high
        elif self.at("<", "≤"):
            is_strict, low, high = self.take().text == "<", number(1), self.sum()
            high = apply("add", high, apply("neg", number(1))) if is_strict else high
        if self.skip(",", ";", ":", "|"):  # j = 1, j ≠ i
            self.symbol()
        left_out = self.sum() if self.skip("≠") else NOTHING
        self.expect(closer)
        return filled_in(indices, "list"), low, high, left_out

    def limit(self) -> Node:
        start = self.peek().start
        if self.skip("-"):
            return self.node("neg", start, self.argument())
        if self.peek().kind == "name":
            return self.piece(subscripted=False)
        return self.primary().bare

    def summand(self, indices: list[Node]) -> Node:
        """It goes on to the last term that has the index, as in ∑ᵢ aᵢ + bᵢ."""
        start, terms = self.peek().start, [self.signed()]
        kept, place = 1, self.place
        while self.at(*SIGNS) and self.peek(1).text != ".." and not self.starts_a_series(1):
            terms.append(self.signed())
            if not _has_any(indices, terms[-1]):
                break
            if self.reads_otherwise("sum", start):
                break
            kept, place = len(terms), self.place
        self.place = place
        return self.node("add", start, *terms[:kept]) if kept > 1 else terms[0]

    def starts_a_series(self, ahead: int) -> bool:
        """Whether the term so far ahead has a sum of its own, where the one before it ends."""
        for further in self.ahead(ahead):
            if self.peek(further).text in ("sum", *SIGNS):
                return self.peek(further).text == "sum"
        return False

    def multiplicand(self, indices: list[Node]) -> Node:
        """The rest of the term, but for a last part without the index that is set apart.

        A dot sets it apart, or a density before it or in it, as in ∏ᵢ p(xᵢ | θ) p(θ).
        """
        start, factors, places = self.peek().start, [self.factor()], [self.place]
        apart = []
        while self.at_factor() or self.at(*TIMES, "/"):
            is_divided, is_dotted = self.skip("/"), self.skip(*TIMES)
            factor = self.signed(whole_product=False)
            is_a_part = factors[-1].kind == "call" or factor.kind in ("call", "density", "series")
            if is_dotted or is_a_part:
                apart.append(len(factors))
            factors.append(apply("div", number(1), factor) if is_divided else factor)
            places.append(self.place)
        indexed = [k for k, each in enumerate(factors) if _has_any(indices, each)]
        fewest = max(indexed, default=0) + 1
        kept = min((place for place in apart if place >= fewest), default=len(factors))
        if fewest < len(factors) and self.reads_otherwise("product", start):
            kept = fewest if kept == len(factors) else len(factors)
        self.place = places[kept - 1]
        return joined(factors[:kept])

    def extremum(self) -> Node:
        token = self.take()
        self.take()
        variable = self.limit().bare
        return self.node("extremum", token.start, self.sum(), name=token.text, marks=(variable,))

    # Integrals

    def at_differential(self) -> bool:
        is_next = self.at("d") and self.peek(1).kind == "name" and self.peek(1).text != "d"
        return self.open_integrals > 0 and is_next

    def at_dots_in_a_product(self) -> bool:
        return super().at_dots_in_a_product() and self.peek(1).text != "d"

    def integral(self) -> Node:
        start = self.take().start
        low, high, region = self.limits_of_an_integral()
        self.open_integrals += 1
        variables = self.differentials()  # as in ∫ dz f(z)
        node = self.signed() if variables else self.sum()
        variables = variables or self.differentials() or region
        self.open_integrals -= 1
        if not variables:
            raise self.unexpected("the integral to end, with something like `dz`,")
        if region and region[0].marks and region[0].key not in [x.key for x in variables]:
            raise Unchecked("I cannot tell which variables this is over.", start, region[0].end)
        for variable in variables:
            marks = (_for_each_factor(variable, node), low, high)
            node = self.node("integral", start, node, marks=marks)
        return node

    def limits_of_an_integral(self) -> tuple[Node, Node, list[Node]]:
        """A subscript alone, as in ∫_z or ∫_{ℝⁿ}, says that it is over all of the variable."""
        start = self.peek().start
        high = self.limit() if self.skip("^") else NOTHING
        low = self.limit() if self.skip("_") else NOTHING
        high = self.limit() if self.skip("^") else high
        if low.written == high.written:
            return low, high, []
        if not low.symbols():
            raise Unchecked("Write both of the limits, or neither.", start, self.peek(-1).end)
        if low.bare.kind not in ("symbol", "pow", "matrix", "series"):  # such as z − zⱼ or z > 0
            raise Unchecked("I cannot tell what this is over.", start, self.peek(-1).end)
        return NOTHING, NOTHING, [low.bare] if low.bare.kind == "symbol" else []

    def differentials(self) -> list[Node]:
        """Inside another integral there is only one, since the next belongs to the outer one."""
        variables: list[Node] = []
        while self.at_differential() or (variables and self.at("..")):
            variables.append(DOTS if self.take().text == ".." else self.variable())
            if self.open_integrals > 1 and not self.at("..") and variables[-1] is not DOTS:
                break
        return filled_in(variables, "list")

    # Derivatives

    def at_derivative(self) -> bool:
        r"""At \frac{d…}{d…} or at d…/d…, with d or ∂."""
        if self.at("frac") and self.peek(1).text == "{" and self.peek(2).text in DIFFERENTIALS:
            below = closing(self.tokens, self.place + 1) + 1 - self.place
            return self.peek(below).text == "{" and self.is_differential(below + 1)
        if not self.at(*DIFFERENTIALS) or (self.at("d") and self.is_declared("d")):
            return False
        for ahead in self.ahead():
            if self.peek(ahead).text in ("/", "+", "-", "*"):
                return self.peek(ahead).text == "/" and self.is_differential(ahead + 1)
        return False

    def is_differential(self, ahead: int) -> bool:
        variable = self.peek(ahead + 1)
        is_variable = variable.kind in ("name", "word") or variable.text in ("(", "{")
        return self.peek(ahead).text in DIFFERENTIALS and is_variable

    def derivative(self) -> Node:
        start, is_frac = self.peek().start, self.skip("frac") and self.skip("{")
        self.take()
        order = self.exponent().bare if self.skip("^") else None
        body = None if self.at("}", "/") else self.product() if is_frac else self.operand()
        for sign in "}{" if is_frac else "/":
            self.expect(sign)
        variables: list[Node] = []
        while not variables or (order and self.is_differential(0)):
            self.expect(*DIFFERENTIALS)
            variables.append(self.variable())
        if order and order.name == "2" and len(variables) == 1 and variables[0].kind == "pow":
            variables = [variables[0].args[0]] * 2
        if order and order.name != str(len(variables)):
            raise Unchecked("I read first and second derivatives.", start, self.peek(-1).end)
        if is_frac:
            self.expect("}")
        node = body or self.differentiated(start, usually_all=True)
        for variable in variables:
            node = self.node("derivative", start, node, marks=(variable,))
        is_transposed = self.reads_otherwise("layout", start)
        return replace(node, name="transposed") if is_transposed else node

    def variable(self) -> Node:
        """What a derivative is taken in: s, σ² or log s."""
        start = self.peek().start
        if self.skip("log"):
            logged = self.bracket() if self.at("(") else self.symbol()
            return self.node("function", start, logged, name="log")
        if self.peek().kind != "name":
            return self.factor().bare
        symbol = self.symbol()
        return self.raised(symbol) if self.skip("^") else symbol

    def gradient(self) -> Node:
        """∇ or ∂ with a subscript. ∇² is the matrix of second derivatives."""
        start = self.take().start
        order = self.exponent().bare if self.skip("^") else None
        variable = self.limit().bare if self.skip("_") else NOTHING
        order = self.exponent().bare if not order and self.skip("^") else order
        if order and order.name != "2":
            raise Unchecked("I read first and second derivatives.", start, self.peek(-1).end)
        body = self.differentiated(start, usually_all=False)
        is_transposed = body.kind == "transpose" or has_power_t(body)
        is_a_row = is_transposed and body.args[0].kind in ("call", "function")  # ∇ log q(z)ᵀ
        node = body.args[0] if is_a_row else body
        for _ in range(2 if order else 1):
            node = self.node("gradient", start, node, marks=(variable,))
        node = replace(node, name="transposed") if self.reads_otherwise("layout", start) else node
        return self.node("transpose", start, node) if is_a_row else node

    def differentiated(self, start: int, usually_all: bool) -> Node:
        """All the rest of the term, or else its first factor, as in ∇ log q(z) f(z)."""
        if self.at("-"):
            return self.signed()
        first = _with_the_transpose_outside(self.factor())
        if not (self.at_factor() or self.at(*TIMES, "/")):
            return first
        is_closed = (first.args[0] if first.kind == "transpose" else first).kind in CLOSED
        is_all = usually_all or first.kind == "group" and not self.at("·")
        if is_closed and is_all == self.reads_otherwise("gradient", start):
            return first
        return self.product(first)


def _only_variable(term: Node) -> Node:
    """What a sum with no subscript is over: the one index in its term, or else its one argument."""
    indices = [mark for x in term.symbols() for mark in x.marks if mark.key in INDICES]
    arguments = [each for node in term.walk() if node.kind == "call" for each in node.args]
    found = {each.key: each for each in indices or arguments}
    if len(found) != 1 or found[min(found)].kind != "symbol":
        raise Unchecked("Say what this is over, as in `sum_i`.", term.start, term.end)
    return found[min(found)]


def _has_any(indices: list[Node], node: Node) -> bool:
    return any(is_free(index.key, node) for index in indices)


def _for_each_factor(variable: Node, integrand: Node) -> Node:
    """∫ ∏ᵢ q(zᵢ) dzᵢ is over every zᵢ."""
    for product in integrand.walk():
        index = product.marks[0].key if (product.kind, product.name) == ("series", "prod") else ""
        has_the_index = variable.kind == "symbol" and index in variable.subscripts
        if has_the_index and not is_free(index, integrand):
            return replace(product, name="list", args=(variable,))
    return variable


def _with_the_transpose_outside(node: Node) -> Node:
    """log q(z)ᵀ is read with the transpose inside the log, which means nothing there."""
    if node.kind != "function" or node.name != "log":
        return node
    inside = node.args[0]
    if inside.kind != "transpose" and not has_power_t(inside):
        return node
    return replace(node, kind="transpose", name="", args=(replace(node, args=inside.args[:1]),))
