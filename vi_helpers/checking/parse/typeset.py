"""A tree as LaTeX, which shows a student how their text was read."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from vi_helpers.checking.parse.tree import Node
from vi_helpers.checking.parse.vocabulary import GREEK

RELATIONS = {
    "≤": r"\le",
    "≥": r"\ge",
    "<": r"\lt",
    ">": r"\gt",
    "≠": r"\ne",
    "∝": r"\propto",
    "≈": r"\approx",
    "~": r"\sim",
    "⟹": r"\Longrightarrow",
    "⟺": r"\Longleftrightarrow",
}
OPERATORS = {
    "gamma": r"\Gamma",
    "loggamma": r"\log\Gamma",
    "digamma": r"\psi",
    "trigamma": r"\psi'",
    "beta": r"\mathrm{B}",
    "N": r"\mathcal{N}",
    "E": r"\mathbb{E}",
}


def typeset(node: Node, marked: Collection[Node] = ()) -> str:
    """With a red box around each of the `marked` nodes."""
    return _Typesetter(marked).of(node)


def typeset_name(name: str) -> str:
    letters, accent, subscript, primes = re.fullmatch(  # type: ignore[union-attr]
        r"(.+?)(bar|hat|tilde)?(?:_(\w+))?([*']*)", name
    ).groups()
    if letters in GREEK:
        letters = f"\\{letters}"
    elif letters[1:]:
        letters = rf"\mathrm{{{letters}}}"
    accented = rf"\{accent}{{{letters}}}" if accent else letters
    lowered = "_{" + subscript.replace("_", r"\_") + "}" if subscript else ""
    return f"{{{accented}{lowered}{primes.replace('*', '^*', 1)}}}"


def _round(latex: str) -> str:
    return rf"\left({latex}\right)"


def _operator(name: str) -> str:
    return OPERATORS.get(name, rf"\operatorname{{{name}}}")


@dataclass(frozen=True)
class _Typesetter:
    marked: Collection[Node]

    def of(self, node: Node) -> str:
        latex = self.unmarked(node)
        return rf"{{\color{{red}}\boxed{{{latex}}}}}" if node in self.marked else latex

    def bare(self, node: Node) -> str:
        """Where the layout does the job of the brackets, as above a fraction's bar."""
        if node.kind == "group" and node not in self.marked:
            return self.bare(node.args[0])
        return self.of(node)

    def listed(self, nodes: Iterable[Node], conditions: Iterable[Node] = ()) -> str:
        given = ", ".join(map(self.bare, conditions))
        return ", ".join(map(self.bare, nodes)) + (rf" \mid {given}" if given else "")

    def unmarked(self, node: Node) -> str:
        args, marks = node.args, node.marks
        match node.kind:
            case "number":
                return re.sub(r"e\+?(-?\d+)", r" \\times 10^{\1}", node.name)
            case "constant":
                return "e" if node.name == "e" else f"\\{node.name}"
            case "const":
                return r"\text{const}"
            case "symbol":
                subscript = " ".join(map(self.bare, marks))
                return typeset_name(node.name) + (f"_{{{subscript}}}" if marks else "")
            case "add":
                signs = ["" if term.kind == "neg" else "+" for term in args[1:]]
                rest = (
                    f"{sign} {self.of(term)}" for sign, term in zip(signs, args[1:], strict=True)
                )
                return " ".join([self.of(args[0]), *rest])
            case "neg":
                return f"- {self.enclosed(args[0])}"
            case "mul":
                return self.product(args)
            case "div":
                return rf"\frac{{{self.bare(args[0])}}}{{{self.bare(args[1])}}}"
            case "pow" if args[0].kind == "symbol":  # so that the power sits above a subscript
                return f"{self.of(args[0])}^{{{self.bare(args[1])}}}"
            case "pow":
                return f"{{{self.base(args[0])}}}^{{{self.bare(args[1])}}}"
            case "transpose":
                return rf"{{{self.base(args[0])}}}^\top"
            case "group" if node.name == "{" and node.bare.kind in ("symbol", "number", "matrix"):
                return self.of(args[0])
            case "group":
                inside = self.bare(args[0])
                return rf"\left[{inside}\right]" if node.name == "[" else _round(inside)
            case "function":
                return self.function(node)
            case "matrix":
                rows = r" \\ ".join(" & ".join(map(self.bare, row.args)) for row in args)
                return rf"\begin{{pmatrix}}{rows}\end{{pmatrix}}"
            case "call":
                return typeset_name(node.name) + _round(self.listed(args, marks))
            case "law":
                return _operator(node.name) + _round(self.listed(args))
            case "density":
                return _operator(node.name) + _round(f"{self.of(args[0])}; {self.listed(args[1:])}")
            case "average":
                under = f"_{{{self.of(marks[0])}}}" if marks[0].written else ""
                return rf"{_operator(node.name)}{under}\left[{self.listed(args, marks[1:])}\right]"
            case "KL":
                return r"\mathrm{KL}" + _round(rf"{self.of(marks[0])} \,\|\, {self.of(marks[1])}")
            case "series":
                index, low, high, left_out = map(self.bare, marks)
                index += f" = {low}" if low else rf" \ne {left_out}" if left_out else ""
                return rf"\{node.name}_{{{index}}}^{{{high}}} {self.body(args[0])}"
            case "integral":
                variable, low, high = map(self.bare, marks)
                return rf"\int_{{{low}}}^{{{high}}} {self.enclosed(args[0])} \, d{variable}"
            case "derivative":
                return rf"\frac{{\partial}}{{\partial {self.of(marks[0])}}} {self.body(args[0])}"
            case "gradient":
                return rf"\nabla_{{{self.of(marks[0])}}} {self.of(args[0])}"
        return ""

    def enclosed(self, node: Node) -> str:
        return _round(self.of(node)) if node.kind in ("add", "neg") else self.of(node)

    def body(self, node: Node) -> str:
        """Brackets show how far a sum or a derivative reaches."""
        return rf"\left[{self.of(node)}\right]" if node.kind == "mul" else self.enclosed(node)

    def base(self, node: Node) -> str:
        is_open = node.kind in ("function", "div", "pow", "series", "gradient", "derivative")
        return _round(self.of(node)) if is_open else self.of(node)

    def product(self, factors: tuple[Node, ...]) -> str:
        """A dot shows that y(a + b) was read as a product, and keeps numbers apart."""
        latex = self.enclosed(factors[0])
        for before, factor in zip(factors, factors[1:], strict=False):
            leading = factor.args[0] if factor.kind == "pow" else factor
            looks_called = before.kind == "symbol" and leading.kind == "group"
            dotted = looks_called or leading.kind in ("number", "div")
            latex += (r" \cdot " if dotted else r" \, ") + self.enclosed(factor)
        return latex

    def function(self, node: Node) -> str:
        if node.name == "factorial":
            return f"{self.base(node.args[0])}!"
        inside = self.listed(node.args)
        match node.name:
            case "sqrt":
                return rf"\sqrt{{{inside}}}"
            case "abs":
                return rf"\left|{inside}\right|"
        return _operator(node.name) + _round(inside)
