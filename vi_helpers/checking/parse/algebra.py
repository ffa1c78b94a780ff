r"""The grammar of ordinary algebra, by recursive descent.

sum     = signed, { ("+" | "-"), signed }
signed  = [ "+" | "-" ], product
product = factor, { [ "*" | "/" ], factor }           from left to right: 1/2x is x/2
factor  = primary, { "^" exponent | "!" | "_" subscripts }
primary = number | symbol | bracket | matrix | \frac | function, operand
operand = bracket | factor, { number or symbol }      so log a b is log(ab)
"""

from dataclasses import replace

from vi_helpers.checking.parse.dots import DOTS, filled_in
from vi_helpers.checking.parse.scanner import NEW_ROW
from vi_helpers.checking.parse.symbols import Symbols
from vi_helpers.checking.parse.tokens import CLOSERS, closing
from vi_helpers.checking.parse.tree import Node, Unchecked, apply, number, whole_number
from vi_helpers.checking.parse.vocabulary import COMPARISONS, FUNCTIONS

SIGNS = ("+", "-", "±", "∓")
TIMES = ("*", "×", "·")
ROUNDINGS = {"⌊": ("⌋", "floor"), "⌈": ("⌉", "ceil")}
NORMS = {"": "norm", "2": "norm", "F": "norm", "1": "norm1"}
LONGEST_DIAGONAL = 10


class Algebra(Symbols):
    open_bar = ""  # the | or the ‖ that is still to be closed, in the present bracket

    def sum(self) -> Node:
        terms = [self.signed()]
        while self.at(*SIGNS):
            is_dots = self.texts(2) == ["+", ".."] and self.skip("+") and self.skip("..")
            terms.append(DOTS if is_dots else self.signed())
        terms = filled_in(terms, "sum")
        return self.node("add", terms[0].start, *terms) if terms[1:] else terms[0]

    def signed(self, whole_product: bool = True) -> Node:
        start = self.peek().start
        if not self.at(*SIGNS):
            return self.product() if whole_product else self.factor()
        with self.nested():
            sign, rest = self.take().text, self.signed(whole_product)
        if sign in ("±", "∓"):
            rest = self.node("mul", start, Node("constant", "pm", start=start, end=start), rest)
        return self.node("neg", start, rest) if sign in ("-", "∓") else rest

    def product(self, first: Node | None = None) -> Node:
        """One that goes on from a `first` factor is inside a derivative, so a bar ends it."""
        factors, dotted = [first or self.factor()], False
        while True:
            if self.skip("/"):
                top = joined(factors, dotted)
                factors = [self.node("div", top.start, top, self.denominator())]
            elif self.skip("⊙"):
                left = factors.pop()
                factors.append(self.node("function", left.start, left, self.factor(), name="odot"))
            elif self.at(*TIMES):
                sign = self.take()
                is_a_star = sign.text == "*" and sign.end - sign.start > 1  # as \ast is
                if is_a_star and factors[-1].kind in ("call", "density"):
                    raise Unchecked("I do not read a convolution.", sign.start, sign.end)
                dotted |= sign.text == "·"
                factors += [] if self.at("..") else [self.signed(whole_product=False)]
            elif self.at_dots_in_a_product():
                self.take()
                factors.append(DOTS)
            elif self.peek().kind == factors[-1].kind == "number" and not self.peek().bold:
                raise self.unexpected("a sign between these two numbers")
            elif self.at_evaluation() and not first:
                factors = [self.evaluated(joined(factors, dotted))]
            elif self.at_factor():
                factors.append(self.factor())
                factors[-2:] = self.mixed_number(*factors[-2:])
            else:
                return joined(factors, dotted)

    def denominator(self) -> Node:
        """One factor, although some write a/2b for a/(2b)."""
        factors = [self.signed(whole_product=False)]
        while is_simple(factors[0]) and (self.at_plain_symbol() or self.at("sqrt")):
            if not self.reads_otherwise("denominator", factors[0].start):
                break
            factors.append(self.factor())
        return joined(factors)

    def mixed_number(self, whole: Node, part: Node) -> list[Node]:
        """A product, although some write 1½ for a sum."""
        fraction = part.bare
        if whole.kind == "number" and fraction.kind == "div":
            digits = [each.bare.key for each in (whole, *fraction.args)]
            is_proper = all(map(str.isdigit, digits)) and int(digits[1]) < int(digits[2])
            is_bracketed = part.kind == "group" and part.end - part.start > 1
            if is_proper and not is_bracketed and self.reads_otherwise("mixed number", whole.start):
                return [apply("group", apply("add", whole, part))]
        return [whole, part]

    def at_dots_in_a_product(self) -> bool:
        """And not those of 1..n, which come after a number."""
        return self.at("..") and self.peek(-2).text not in ("=", "{", "(", "")

    def at_evaluation(self, ahead: int = 0) -> bool:
        return self.texts(3, ahead) == ["|", "_", "{"] and "=" in self.signs_inside(ahead + 2)

    def evaluated(self, node: Node) -> Node:
        """f|_{t = 0}"""
        self.place += 2
        return self.node("at", node.start, node, marks=(self.bracket().bare,))

    def at_factor(self) -> bool:
        token = self.peek()
        if self.at("|", "‖"):  # one that opens |x| has a partner, and that of p(z | x) has none
            bars = [x for x in self.ahead() if self.peek(x).text == token.text]
            count = sum(not self.at_evaluation(ahead) for ahead in bars)
            return count > 0 and count % 2 == 0 and self.open_bar != token.text
        return token.kind in ("number", "name", "word") or self.at(*"([{⟨⌊⌈", "begin")

    def factor(self) -> Node:
        with self.nested():
            node = self.primary()
            while self.at("^", "!", "_", "'"):
                if self.skip("!"):
                    node = self.node("function", node.start, node, name="factorial")
                elif self.skip("^"):
                    node = self.raised(node)
                elif self.at("_") and node.kind in ("group", "function", "call"):
                    node = self.node("entry", node.start, node, marks=self.subscripts())
                else:
                    raise self.unexpected()
        return node

    def raised(self, base: Node) -> Node:
        is_transposed = self.at("⊤") or self.texts(3) == ["{", "⊤", "}"]
        is_inverted = self.texts(3) == ["{", "-", "⊤"] or self.texts(4) == ["{", "-", "T", "}"]
        if is_transposed or is_inverted:
            self.place += 1 if self.at("⊤") else 3 + is_inverted
            exponent = None
        else:
            exponent = self.exponent()
        if self.at("_") and base.kind == "symbol" and not base.subscripts:  # σ^2_1
            base = replace(base, marks=self.subscripts() + base.marks)
        if is_inverted:
            base = self.node("pow", base.start, base, apply("neg", number(1)))
        if exponent is None:
            return self.node("transpose", base.start, base)
        return self.node("pow", base.start, base, exponent)

    def exponent(self) -> Node:
        start = self.peek().start
        with self.nested():
            if self.skip("-"):
                return self.node("neg", start, self.exponent())
            is_a_factor = self.peek().kind == "name" and self.peek(1).text == "("  # x^n (1 - x)
            is_a_call = self.at("psi", "Gamma") and not self.is_declared(self.peek().text)
            if self.at("T") or (is_a_factor and not is_a_call):
                return self.symbol(subscripted=not self.at("T"))
            braced, node = self.at("{"), self.primary()
            return self.raised(node) if not braced and self.skip("^") else node

    def primary(self) -> Node:
        token = self.peek()
        if token.kind == "number":
            return self.piece(subscripted=False)
        if token.kind == "name":
            return self.symbol()
        if self.at(*CLOSERS):
            return self.bracket()
        if self.at("|", "‖"):
            return self.bars()
        if self.at(*ROUNDINGS):
            closer, name = ROUNDINGS[self.take().text]
            return self.node("function", token.start, *self.listed_up_to(closer), name=name)
        if self.at("begin"):
            return self.matrix()
        if self.at("cases"):
            return self.cases()
        if self.at("diag"):
            return self.diagonal()
        if self.skip("frac"):
            return self.node("div", token.start, self.argument(), self.argument())
        if self.skip("const"):
            self.subscripts()
            return self.node("const", token.start)
        if self.skip("infty"):
            return self.node("constant", token.start, name="infty")
        if token.text in FUNCTIONS:
            return self.function()
        raise self.unexpected()

    def argument(self) -> Node:
        r"""Of a command such as \frac."""
        self.split_digits()
        if self.peek().kind == "name":
            return self.symbol(subscripted=False)
        with self.nested():
            return self.primary()

    def item(self) -> Node:
        """One of a list, which may be an event such as z = k."""
        if self.skip(".."):
            return DOTS
        left = self.sum()
        if not self.at(*COMPARISONS):
            return left
        relation = self.take().text
        return self.node("event", left.start, left, self.sum(), name=relation)

    def listed(self) -> list[Node]:
        outside, self.open_bar = self.open_bar, ""
        items = [self.item()]
        while self.skip(",") or self.at("..") or (items[-1] is DOTS and self.at_factor()):
            items.append(self.item())
        self.open_bar = outside
        return filled_in(items, "list")

    def listed_up_to(self, closer: str) -> list[Node]:
        items = self.listed()
        self.expect(closer)
        return items

    def bracket(self) -> Node:
        """(a), or the column (a, b), or the matrix [[a, b], [c, d]]."""
        opener = self.take()
        items = self.listed_up_to(CLOSERS[opener.text])
        if not items[1:]:
            return self.node("group", opener.start, *items, name=opener.text)
        if all(item.kind == "matrix" and item.name == "list" for item in items):
            rows = [[entry for row in item.args for entry in row.args] for item in items]
            return self.of_rows(opener.start, rows)
        return replace(self.of_rows(opener.start, [[item] for item in items]), name="list")

    def bars(self) -> Node:
        """|x|, or a norm: ‖x‖ or ||x||."""
        is_doubled = self.texts(2) == ["|", "|"] and self.touching(1)
        opener = self.take()
        self.place += is_doubled
        outside, self.open_bar = self.open_bar, opener.text
        inside = self.sum()
        for _ in range(1 + is_doubled):
            self.expect(opener.text)
        self.open_bar = outside
        if opener.text == "|" and not is_doubled:
            return self.node("function", opener.start, inside, name="abs")
        power = self.exponent() if self.skip("^") else None
        order = "".join(mark.key for mark in self.subscripts()) if self.at("_") else ""
        if order not in NORMS:
            raise Unchecked("I know the norms 1, 2 and F.", opener.start, self.peek(-1).end)
        is_a_determinant = not order and self.reads_otherwise("norm", opener.start)
        name = "abs" if is_a_determinant else NORMS[order]
        norm = self.node("function", opener.start, inside, name=name)
        return self.node("pow", opener.start, norm, power) if power else norm

    def matrix(self) -> Node:
        start = self.take().start
        rows: list[list[Node]] = []
        while not rows or not self.skip("end"):
            rows.append([self.item()])
            while self.skip("&", ","):
                rows[-1].append(self.item())
            if not self.at("end"):
                self.expect(NEW_ROW)
        if not any(DOTS in row for row in rows):
            return self.of_rows(start, rows)
        if rows[1:] and any(row[1:] for row in rows):
            raise Unchecked("I fill in dots only in a vector.", start, self.peek(-1).end)
        entries = filled_in([entry for row in rows for entry in row], "list")
        column = self.of_rows(start, [[entry] for entry in entries])
        return column if rows[1:] else self.node("transpose", start, column)

    def cases(self) -> Node:
        """Each row is a value and its condition. Where none holds, there is no value."""
        start = self.take().start
        self.expect("begin")
        rows: list[tuple[Node, Node]] = []
        while not rows or not self.skip("end"):
            value = self.sum()
            self.skip(",")
            self.expect("&")
            rows.append((number(1) if self.skip("otherwise", "else") else self.item(), value))
            self.skip(",", ".", ";")
            self.skip(NEW_ROW)
        node = apply("div", number(0), number(0))
        for condition, value in reversed(rows):
            node = self.node("function", start, condition, value, node, name="piecewise")
        return node

    def diagonal(self) -> Node:
        start = self.take().start
        entries = self.arguments()
        if not entries[1:]:
            return self.node("function", start, *entries, name="diag")
        if len(entries) > LONGEST_DIAGONAL:
            why = f"List at most {LONGEST_DIAGONAL} entries, or give a vector."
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
        if token.text == "sqrt" and self.at("["):
            root = apply("div", number(1), self.bracket())
            return self.node("pow", token.start, self.argument(), root)
        base = self.argument() if token.text == "log" and self.skip("_") else None
        power = self.exponent() if self.skip("^") else None  # cos²(x)
        name = token.text
        if power and whole_number(power, {}) == -1 and f"a{name}" in FUNCTIONS:  # tanh⁻¹(x)
            name, power = f"a{name}", None
        if power and power.bare.kind != "number":
            raise Unchecked("Put this power after the function's bracket.", power.start, power.end)
        count = FUNCTIONS[token.text]
        if count == 1:
            args = [self.argument() if token.text == "sqrt" else self.operand(token.text == "log")]
        elif self.at("("):
            args = self.arguments(count)
        else:
            args = [self.argument() for _ in range(count)]
        node = self.node("function", token.start, *args, name=name)
        if base:
            node = self.node("function", token.start, *args, base, name="logarithm")
        return self.node("pow", token.start, node, power) if power else node

    def arguments(self, count: int = 0) -> list[Node]:
        start = self.peek().start
        if not self.at(*CLOSERS):
            raise self.unexpected("`(`")
        args = self.listed_up_to(CLOSERS[self.take().text])
        if count and len(args) != count:
            raise Unchecked(f"This takes {count}, not {len(args)}, arguments.", start, args[-1].end)
        return args

    def operand(self, is_logged: bool = False) -> Node:
        """What log applies to: its bracket, or else the run of numbers and symbols after it.

        A run of fractions goes together too, and so does one of densities, as in log p(x | z) p(z).
        """
        start = self.peek().start
        holds_a_sum = self.at("{") and not {"+", "-"}.isdisjoint(self.signs_inside())
        if holds_a_sum and self.reads_otherwise("braces", start):
            del self.tokens[closing(self.tokens, self.place)], self.tokens[self.place]
        if self.at(*CLOSERS):
            after = closing(self.tokens, self.place) + 1 - self.place
            may_go_on = is_logged and self.peek(after).text in ("^", "(")
            if may_go_on and self.reads_otherwise("log of a bracket", start, after):
                return self.product()
            return self.bracket()
        factors = [self.signed(whole_product=False)]
        while is_simple(factors[-1]) and self.at_plain_symbol():
            factors.append(self.factor())
        while self.goes_with(factors[-1]) and not self.reads_otherwise("short operand", start):
            factors.append(self.factor())
        goes_on = self.at_factor() or self.at("/", "·")
        if goes_on and self.reads_otherwise("long operand", start):
            return self.product(joined(factors))
        return joined(factors)

    def goes_with(self, factor: Node) -> bool:
        if factor.kind == "div":
            return self.at("frac") and self.peek(2).text not in ("d", "partial")
        return factor.kind == "call" and factor.letter in "pP" and self.at(factor.letter)

    def at_plain_symbol(self) -> bool:
        return self.peek().kind == "name"


def is_simple(node: Node) -> bool:
    base = node.args[0] if node.kind in ("pow", "transpose") else node
    return base.kind in ("number", "constant", "symbol")


def joined(factors: list[Node], dotted: bool = False) -> Node:
    """In a product that is `dotted`, two vectors may meet, as in w · x."""
    factors = filled_in(factors, "prod")
    return apply("mul", *factors, name="dot" * dotted) if factors[1:] else factors[0]
