r"""The grammar of ordinary algebra, by recursive descent.

sum     = signed, { ("+" | "-"), signed }
signed  = [ "+" | "-" ], product
product = factor, { [ "*" | "/" ], factor }           from left to right: 1/2x is x/2
factor  = primary, { "^" exponent | "!" }
primary = number | symbol | bracket | matrix | \frac | function, operand
operand = bracket | factor, { number or symbol }      so log a b is log(ab)
"""

from dataclasses import replace

from vi_helpers.checking.parse.cursor import Cursor
from vi_helpers.checking.parse.tokens import Token, closing
from vi_helpers.checking.parse.tree import Node, Unchecked, apply, number
from vi_helpers.checking.parse.vocabulary import FUNCTIONS, Vocabulary

CLOSERS = {"(": ")", "[": "]", "{": "}"}
INDEX_LETTERS = ("i", "j", "k")
LONGEST_DIAGONAL = 10


class Algebra(Cursor):
    def __init__(self, tokens: list[Token], vocabulary: Vocabulary) -> None:
        super().__init__(tokens)
        self.vocabulary = vocabulary
        self.between_bars = False

    def sum(self) -> Node:
        terms = [self.signed()]
        while self.at("+", "-"):
            terms.append(self.signed())
        return self.node("add", terms[0].start, *terms) if terms[1:] else terms[0]

    def signed(self, whole_product: bool = True) -> Node:
        start = self.peek().start
        if not self.at("+", "-"):
            return self.product() if whole_product else self.factor()
        with self.nested():
            sign, rest = self.take().text, self.signed(whole_product)
        return self.node("neg", start, rest) if sign == "-" else rest

    def product(self) -> Node:
        factors = [self.factor()]
        while True:
            if self.skip("/"):
                top, bottom = joined(factors), self.signed(whole_product=False)
                factors = [self.node("div", top.start, top, bottom)]
            elif self.skip("*"):
                factors.append(self.signed(whole_product=False))
            elif self.peek().kind == factors[-1].kind == "number":
                raise self.unexpected("a sign between these two numbers")
            elif self.at_factor():
                factors.append(self.factor())
            else:
                return joined(factors)

    def at_factor(self) -> bool:
        if self.at("|"):  # one that opens |x| has a partner, and that of p(z | x) has none
            bars = sum(self.peek(ahead).text == "|" for ahead in self.ahead())
            return bars % 2 == 0 and not self.between_bars
        return self.peek().kind in ("number", "name", "word") or self.at(*CLOSERS, "begin")

    def factor(self) -> Node:
        with self.nested():
            node = self.primary()
            while self.at("^", "!"):
                if self.take().text == "!":
                    node = self.node("function", node.start, node, name="factorial")
                else:
                    node = self.raised(node)
        return node

    def raised(self, base: Node) -> Node:
        if [self.peek(ahead).text for ahead in range(3)] == ["{", "⊤", "}"]:
            self.place += 3
            return self.node("transpose", base.start, base)
        if self.skip("⊤"):
            return self.node("transpose", base.start, base)
        exponent = self.exponent()
        if self.at("_") and base.kind == "symbol" and not base.marks:  # σ^2_1
            base = replace(base, marks=self.subscripts())
        return self.node("pow", base.start, base, exponent)

    def exponent(self) -> Node:
        start = self.peek().start
        with self.nested():
            if self.skip("-"):
                return self.node("neg", start, self.exponent())
            braced, node = self.at("{"), self.primary()
            return self.raised(node) if not braced and self.skip("^") else node

    def primary(self) -> Node:
        token = self.peek()
        if token.kind == "number":
            return self.node("number", token.start, name=self.take().text)
        if token.kind == "name":
            return self.symbol()
        if self.at(*CLOSERS):
            return self.bracket()
        if self.at("|"):
            return self.bars()
        if self.at("begin"):
            return self.matrix()
        if self.at("diag"):
            return self.diagonal()
        if self.skip("frac"):
            return self.node("div", token.start, self.argument(), self.argument())
        if self.skip("const"):
            return self.node("const", token.start)
        if self.skip("infty"):
            return self.node("constant", token.start, name="infty")
        if token.text in FUNCTIONS:
            return self.function()
        raise self.unexpected()

    def symbol(self, subscripted: bool = True) -> Node:
        token = self.take()
        primes = self.primes()
        marks = self.subscripts() if subscripted else ()
        name = token.text + primes + self.primes()
        upper = [self.peek(ahead).text for ahead in range(6)]
        if upper[:2] == ["^", "*"] or upper[:4] == ["^", "{", "*", "}"]:
            self.place += 2 if upper[1] == "*" else 4
            name += "*"
        elif upper[:3] + upper[4:] == ["^", "{", "(", ")", "}"] and upper[3] in INDEX_LETTERS:
            self.place += 6  # z^{(j)}, the j-th draw
            marks += (Node("symbol", upper[3]),)
        is_constant = name in ("e", "pi") and not marks and name not in self.vocabulary.symbols
        kind = "constant" if is_constant else "symbol"
        return self.node(kind, token.start, name=name, marks=marks)  # type: ignore[arg-type]

    def primes(self) -> str:
        primes = ""
        while self.skip("'"):
            primes += "'"
        return primes

    def subscripts(self) -> tuple[Node, ...]:
        """Without braces: one number, one name, or a run of the letters i, j and k."""
        if self.touching() and self.peek().text.isdigit():  # m2
            return (self.primary(),)
        if not self.skip("_"):
            return ()
        if not self.at("{", "("):
            pieces = [self.piece(subscripted=False)]
            while pieces[-1].name in INDEX_LETTERS and self.at(*INDEX_LETTERS) and self.touching():
                pieces.append(self.piece(subscripted=False))
            return tuple(pieces)
        inside = self.tokens[self.place : closing(self.tokens, self.place)]
        if any(token.text in ("+", "-") for token in inside):
            return (self.bracket().bare,)
        closer, pieces = CLOSERS[self.take().text], []
        while not pieces or not self.skip(closer):
            pieces.append(self.piece(subscripted=True))
            self.skip(",")
        return tuple(pieces)

    def piece(self, subscripted: bool) -> Node:
        """One number or name, which is as much as TeX takes without braces."""
        token = self.peek()
        if token.kind == "name" and subscripted and self.peek(1).text == "_":
            with self.nested():
                return self.symbol()
        if token.kind not in ("name", "number"):
            raise self.unexpected("a letter or a number")
        name = self.take().text
        return self.node("symbol" if token.kind == "name" else "number", token.start, name=name)

    def argument(self) -> Node:
        r"""Of a command such as \frac."""
        self.split_digits()
        if self.peek().kind == "name":
            return self.symbol(subscripted=False)
        with self.nested():
            return self.primary()

    def listed(self) -> list[Node]:
        items = [self.sum()]
        while self.skip(","):
            items.append(self.sum())
        return items

    def bracket(self) -> Node:
        """(a), or the column (a, b), or the matrix [[a, b], [c, d]]."""
        opener, outside, self.between_bars = self.take(), self.between_bars, False
        items = self.listed()
        self.expect(CLOSERS[opener.text])
        self.between_bars = outside
        if not items[1:]:
            return self.node("group", opener.start, *items, name=opener.text)
        if all(item.kind == "matrix" and item.name == "list" for item in items):
            rows = [[entry for row in item.args for entry in row.args] for item in items]
            return self.of_rows(opener.start, rows)
        return replace(self.of_rows(opener.start, [[item] for item in items]), name="list")

    def bars(self) -> Node:
        start, self.between_bars = self.take().start, True
        inside = self.sum()
        self.expect("|")
        self.between_bars = False
        return self.node("function", start, inside, name="abs")

    def matrix(self) -> Node:
        start = self.take().start
        rows: list[list[Node]] = []
        while not rows or not self.skip("end"):
            rows.append([self.sum()])
            while self.skip("&"):
                rows[-1].append(self.sum())
            if not self.at("end"):
                self.expect("\\\\")
        return self.of_rows(start, rows)

    def diagonal(self) -> Node:
        start = self.take().start
        self.expect("(")
        entries = self.listed()
        self.expect(")")
        if not 1 < len(entries) <= LONGEST_DIAGONAL:
            why = f"List from 2 to {LONGEST_DIAGONAL} entries, as in `diag(a, b)`."
            raise Unchecked(why, start, self.peek(-1).end)
        places = range(len(entries))
        rows = [[entries[i] if i == j else number(0) for j in places] for i in places]
        return self.of_rows(start, rows)

    def of_rows(self, start: int, rows: list[list[Node]]) -> Node:
        matrix = self.node("matrix", start, *(apply("row", *row) for row in rows))
        if len({len(row) for row in rows}) > 1:
            raise Unchecked("The rows of this matrix have different lengths.", start, matrix.end)
        return matrix

    def function(self) -> Node:
        token = self.take()
        if self.at("_") or (token.text == "sqrt" and self.at("[")):
            why = "I read only natural logarithms and square roots. Use a power for other roots."
            raise Unchecked(why, token.start, self.peek().end)
        power = self.exponent() if self.skip("^") else None  # cos²(x)
        if power and power.bare.kind != "number":
            raise Unchecked("Put this power after the function's bracket.", power.start, power.end)
        count = FUNCTIONS[token.text]
        if count == 1:
            args = [self.argument() if token.text == "sqrt" else self.operand()]
        elif self.at("("):
            args = self.arguments(count)
        else:
            args = [self.argument() for _ in range(count)]
        node = self.node("function", token.start, *args, name=token.text)
        return self.node("pow", token.start, node, power) if power else node

    def arguments(self, count: int = 0) -> list[Node]:
        start = self.peek().start
        self.expect("(")
        args = self.listed()
        self.expect(")")
        if count and len(args) != count:
            raise Unchecked(f"This takes {count}, not {len(args)}, arguments.", start, args[-1].end)
        return args

    def operand(self) -> Node:
        """What log applies to: its bracket, or else the run of numbers and symbols after it."""
        if self.at(*CLOSERS):
            return self.bracket()
        factors = [self.signed(whole_product=False)]
        while is_simple(factors[-1]) and self.at_plain_symbol():
            factors.append(self.factor())
        return joined(factors)

    def at_plain_symbol(self) -> bool:
        return self.peek().kind == "name" and self.peek().text not in self.vocabulary.functions


def is_simple(node: Node) -> bool:
    base = node.args[0] if node.kind == "pow" else node
    return base.kind in ("number", "constant", "symbol")


def joined(factors: list[Node]) -> Node:
    return apply("mul", *factors) if factors[1:] else factors[0]
