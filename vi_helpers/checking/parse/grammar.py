"""The whole grammar: algebra, with densities, averages, sums, integrals and derivatives."""

from dataclasses import replace
from functools import lru_cache
from itertools import accumulate

from vi_helpers.checking.parse.algebra import CLOSERS, Algebra
from vi_helpers.checking.parse.tokens import Token, closing, nesting, tokens_of
from vi_helpers.checking.parse.tree import NOTHING, Node, Unchecked
from vi_helpers.checking.parse.vocabulary import ARROWS, LAWS, RELATIONS, Vocabulary

USUALLY_FUNCTIONS = ("p", "q", "f", "g", "h")
SPECIAL = {
    "Gamma": "gamma",
    "gamma": "gamma",
    "psi": "digamma",
    "psi'": "trigamma",
}
DIFFERENTIALS = ("d", "partial")


def parse(tokens: list[Token], vocabulary: Vocabulary, any_call: bool = False) -> Node:
    """One expression. With `any_call`, every name before a bracket is taken for a function."""
    if not tokens:
        raise Unchecked("An expression is missing here.")
    grammar = Grammar(tokens, vocabulary, any_call)
    node = grammar.sum()
    if grammar.peek() is not grammar.end:
        raise grammar.unexpected()
    return node


@lru_cache(maxsize=1024)
def parse_text(text: str, vocabulary: Vocabulary) -> Node:
    """One expression, which may run over several lines."""
    tokens = [each for each in tokens_of(text, vocabulary) if each.kind != "break" or each.text]
    for token, depth in zip(tokens, accumulate(map(nesting, tokens)), strict=True):
        if token.kind == "sign" and token.text in (*RELATIONS, *ARROWS) and depth <= 0:
            why = "This is an equation or an inequality. Give only the formula on one side."
            raise Unchecked(why, token.start, token.end)
    return parse(tokens, vocabulary)


class Grammar(Algebra):
    def __init__(self, tokens: list[Token], vocabulary: Vocabulary, any_call: bool) -> None:
        super().__init__(tokens, vocabulary)
        self.any_call = any_call
        self.open_integrals = 0

    def primary(self) -> Node:
        token = self.peek()
        if token.kind not in ("name", "word"):
            return super().primary()
        if self.at_average():
            return self.average()
        if self.at_law():
            return self.law()
        if self.at("sum", "prod") or self.at_sigma_sum():
            return self.series()
        if self.at_derivative():
            return self.derivative()
        if token.kind == "name":
            return self.named()
        if self.at("int"):
            return self.integral()
        if self.at("nabla"):
            return self.gradient()
        if self.at("KL"):
            return self.divergence()
        return super().primary()

    def at_factor(self) -> bool:
        return super().at_factor() and not self.at_differential()

    def at_plain_symbol(self) -> bool:
        is_operator = self.at_differential() or self.at_average() or self.at_law()
        return super().at_plain_symbol() and not is_operator

    def is_declared(self, name: str) -> bool:
        return name in self.vocabulary.symbols | self.vocabulary.functions

    def separators(self, ahead: int) -> list[str]:
        """The commas, semicolons and bars of the bracket that opens so far ahead."""
        if self.peek(ahead).text != "(":
            return []
        self.place += ahead + 1
        texts = [self.peek(further).text for further in self.ahead()]
        self.place -= ahead + 1
        return [text for text in texts if text in (",", ";", "|")]

    # Names, and functions that are known by name

    def named(self) -> Node:
        symbol = self.symbol()
        if not self.at("(") or symbol.kind == "constant":
            return symbol
        unprimed = replace(symbol, name=symbol.name.rstrip("'"))
        if unprimed.key in self.vocabulary.functions | {"ELBO"} or self.any_call:
            return self.call(symbol)
        if self.is_declared(symbol.name):
            return symbol
        if symbol.key in SPECIAL:
            return self.node("function", symbol.start, *self.arguments(1), name=SPECIAL[symbol.key])
        if symbol.key == "B" and self.separators(0):
            return self.node("function", symbol.start, *self.arguments(), name="beta")
        holds_one_name = self.peek(1).kind == "name" and self.peek(2).text == ")"
        if unprimed.name in USUALLY_FUNCTIONS and (holds_one_name or self.separators(0)):
            why = f"No given says what `{unprimed.key}` is. If this is a product, write `*` in it."
            raise Unchecked(why, symbol.start, symbol.end)
        return symbol

    def call(self, symbol: Node) -> Node:
        self.expect("(")
        args = self.listed()
        conditions = self.listed() if self.skip("|", ";") else []
        self.expect(")")
        primes = symbol.name.count("'")
        name = symbol.key.replace("'", "") + "'" * primes
        return self.node("call", symbol.start, *args, name=name, marks=tuple(conditions))

    def at_law(self) -> bool:
        if self.peek().kind == "word":
            return self.peek().text in LAWS
        return self.at(*LAWS) and bool(self.separators(1))

    def law(self) -> Node:
        token = self.take()
        self.expect("(")
        args = self.listed()
        at_a_point = len(args) == 1 and self.skip(";", "|")
        args += self.listed() if at_a_point else []
        self.expect(")")
        if len(args) != len(LAWS[token.text].parameters) + at_a_point:
            why = "Write a distribution as in `N(m, s^2)`, and its density as in `N(z; m, s^2)`."
            raise Unchecked(why, token.start, self.peek(-1).end)
        return self.node("density" if at_a_point else "law", token.start, *args, name=token.text)

    # Averages

    def at_average(self) -> bool:
        if self.at("E") and not self.is_declared("E"):
            return self.peek(1).kind in ("name", "word") or self.peek(1).text in ("_", "[", "(")
        return self.peek().kind == "word" and self.at("Var", "cov")

    def average(self) -> Node:
        token = self.take()
        under = self.distribution() if self.skip("_") else NOTHING
        conditions: list[Node] = []
        if self.at(*CLOSERS):
            closer = CLOSERS[self.take().text]
            args = self.listed()
            conditions = self.listed() if self.skip("|") else []
            self.expect(closer)
        else:
            args = [self.operand()]
        if len(args) > (2 if token.text == "cov" else 1):
            raise Unchecked(f"`{token.text}` has too many arguments.", token.start, args[-1].end)
        return self.node("average", token.start, *args, name=token.text, marks=(under, *conditions))

    def distribution(self) -> Node:
        """The subscript of E: q, q_2, q(z), p(z | x), z, or z ~ q."""
        if not self.skip("{"):
            name = self.symbol()
            is_call = self.at("(") and self.tokens[closing(self.tokens, self.place) :][1:2]
            return self.call(name) if is_call and is_call[0].text == "[" else name
        under = self.factor()
        under = self.factor() if self.skip("~") else under
        self.expect("}")
        return under

    def divergence(self) -> Node:
        token = self.take()
        if not self.at("(", "["):
            return self.node("symbol", token.start, name="KL")
        closer = CLOSERS[self.take().text]
        first = self.factor()
        if self.skip("|"):
            self.skip("|")
        else:
            self.expect("‖", ",")
        second = self.factor()
        self.expect(closer)
        return self.node("KL", token.start, marks=(first, second))

    # Sums and integrals, which take all the rest of their term

    def at_sigma_sum(self) -> bool:
        """Σ_{i=1}, or Σ_i before a term, typed with the Greek letter."""
        texts = [self.peek(ahead).text for ahead in range(6)]
        if texts[:2] != ["Sigma", "_"] or self.is_declared("Sigma"):
            return False
        index_end = 5 if texts[2] == "{" and texts[4] == "}" else 3
        index = texts[3] if index_end == 5 else texts[2]
        term = self.peek(index_end)
        before_a_term = term.kind in ("name", "word") or term.text in ("(", "[")
        alone = index in ("i", "j") and before_a_term and term.text not in ("i", "j")
        return alone or (texts[2] == "{" and texts[4] == "=")

    def series(self) -> Node:
        token = self.take()
        self.expect("_")
        closer = CLOSERS[self.take().text] if self.at("{", "(") else ""
        indices = [self.piece(subscripted=False)]
        while closer and self.skip(","):
            indices.append(self.piece(subscripted=False))
        low = self.sum() if closer and self.skip("=") else NOTHING
        high = self.sum() if low.written and self.skip("..") else NOTHING
        left_out = self.sum() if closer and self.skip("≠") else NOTHING
        if closer:
            self.expect(closer)
        high = self.limit() if self.skip("^") else high
        if low.written != high.written or any(index.kind != "symbol" for index in indices):
            why = "Write an index with both its limits, or with neither."
            raise Unchecked(why, token.start, self.peek(-1).end)
        node = self.signed()
        name = "prod" if token.text == "prod" else "sum"
        for index in reversed(indices):
            marks = (index, low, high, left_out)
            node = self.node("series", token.start, node, name=name, marks=marks)
        return node

    def limit(self) -> Node:
        start = self.peek().start
        if self.skip("-"):
            return self.node("neg", start, self.argument())
        return self.symbol(subscripted=False) if self.peek().kind == "name" else self.primary()

    def at_differential(self) -> bool:
        is_next = self.at("d") and self.peek(1).kind == "name" and self.peek(1).text != "d"
        return self.open_integrals > 0 and is_next

    def integral(self) -> Node:
        start = self.take().start
        low = self.limit() if self.skip("_") else NOTHING
        high = self.limit() if self.skip("^") else NOTHING
        if low.written != high.written:
            raise Unchecked("Write both of the limits, or neither.", start, self.peek(-1).end)
        self.open_integrals += 1
        node = self.sum()
        if not self.at_differential():
            raise self.unexpected("the integral to end, with something like `dz`,")
        while self.at_differential():
            self.take()
            node = self.node("integral", start, node, marks=(self.factor(), low, high))
            if self.open_integrals > 1:  # the next differential belongs to an outer integral
                break
        self.open_integrals -= 1
        return node

    # Derivatives

    def at_derivative(self) -> bool:
        r"""At \frac{d…}{d…} or at d…/d…, with d or ∂."""
        if self.at("frac") and self.peek(1).text == "{" and self.peek(2).text in DIFFERENTIALS:
            below = closing(self.tokens, self.place + 1) + 1 - self.place
            return self.peek(below).text == "{" and self.is_differential(below + 1)
        if not self.at(*DIFFERENTIALS) or self.is_declared("d"):
            return False
        for ahead in self.ahead():
            if self.peek(ahead).text in ("/", "+", "-", "*"):
                return self.peek(ahead).text == "/" and self.is_differential(ahead + 1)
        return False

    def is_differential(self, ahead: int) -> bool:
        variable = self.peek(ahead + 1)
        is_variable = variable.kind in ("name", "word") or variable.text == "("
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
        if order and order.name == "2" and variables[0].kind == "pow":
            variables = [variables[0].args[0]] * 2
        if order and order.name != str(len(variables)):
            raise Unchecked("I read first and second derivatives.", start, self.peek(-1).end)
        if is_frac:
            self.expect("}")
        node = body or self.signed()
        for variable in variables:
            node = self.node("derivative", start, node, marks=(variable,))
        return node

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
        start = self.take().start
        variable = self.limit().bare if self.skip("_") else Node("symbol", "phi")
        return self.node("gradient", start, self.factor(), marks=(variable,))
