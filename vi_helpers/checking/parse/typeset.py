"""A tree as LaTeX, which shows a student how their text was read."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from vi_helpers.checking.parse.tree import COUNTER, Node, substituted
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
    "≗": r"\overset{d}{=}",
    "⟹": r"\Longrightarrow",
    "⟺": r"\Longleftrightarrow",
}
OPERATORS = {
    "gamma": r"\Gamma",
    "loggamma": r"\log\Gamma",
    "digamma": r"\psi",
    "trigamma": r"\psi'",
    "beta": r"\mathrm{B}",
    "sigmoid'": r"\sigma'",
    "Phi": r"\Phi",
    "N": r"\mathcal{N}",
    "E": r"\mathbb{E}",
}
AROUND = {
    "sqrt": (r"\sqrt{", "}"),
    "abs": (r"\left|", r"\right|"),
    "norm": (r"\left\|", r"\right\|"),
    "norm1": (r"\left\|", r"\right\|_1"),
}
# These take all the rest of their term, so they need brackets if anything follows.
OPEN_ENDED = ("series", "gradient", "derivative", "extremum", "at")


def typeset(node: Node, marked: Collection[Node] = ()) -> str:
    """With a red box around each of the `marked` nodes."""
    return _Typesetter(marked).of(node)


def _name(name: str, style: str = "") -> str:
    letters, accent, primes = re.fullmatch(  # type: ignore[union-attr]
        r"(.*?)((?<=.)(?:bar|hat|tilde))?([*']*)", name
    ).groups()
    if letters in GREEK:
        letters = f"\\{letters}"
    elif letters[1:]:
        letters = r"\mathrm{" + re.sub(r"[_$%&#]", r"\\\g<0>", letters) + "}"
    letters = letters.upper() if style == "capital" else letters
    letters = rf"\boldsymbol{{{letters}}}" if style == "bold" else letters
    accented = rf"\{accent}{{{letters}}}" if accent else letters
    return f"{{{accented}}}{primes.replace('*', '^*', 1)}"


def _round(latex: str) -> str:
    return rf"\left({latex}\right)"


def _operator(name: str) -> str:
    return OPERATORS.get(name, rf"\operatorname{{{name}}}")


def _script(sign: str, latex: str) -> str:
    return f"{sign}{{{latex}}}" if latex else ""


@dataclass(frozen=True)
class _Typesetter:
    marked: Collection[Node]

    def of(self, node: Node) -> str:
        latex = self.unmarked(node)
        # In MathJax 2, which Colab has, \color takes what it colours as a second argument.
        return rf"{{\color{{red}}{{\boxed{{{latex}}}}}}}" if node in self.marked else latex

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
            case "number" if node.style:
                return rf"\mathbf{{{node.name}}}"
            case "number":
                return re.sub(r"(.*)e\+?(-?\d+)", r"{\1 \\times 10^{\2}}", node.name)
            case "constant":
                return "e" if node.name == "e" else f"\\{node.name}"
            case "const":
                return r"\text{const}"
            case "separator":
                return RELATIONS.get(node.name, node.name)
            case "symbol":
                return self.symbol(node)
            case "add":
                return " ".join([self.of(args[0]), *map(self.added, args[1:])])
            case "neg":
                return f"- {self.enclosed(args[0])}"
            case "mul":
                return self.product(node)
            case "div":
                return rf"\frac{{{self.bare(args[0])}}}{{{self.bare(args[1])}}}"
            case "pow":
                return f"{self.base(args[0])}^{{{self.bare(args[1])}}}"
            case "transpose":
                return rf"{self.base(args[0])}^\top"
            case "entry":
                return self.base(args[0]) + self.subscript(marks)
            case "group" if node.name == "{" and node.bare.kind in ("symbol", "number", "matrix"):
                return self.of(args[0])
            case "group":
                inside = self.bare(args[0])
                return rf"\left[{inside}\right]" if node.name == "[" else _round(inside)
            case "either":
                return r" \text{ or } ".join(map(self.of, args))
            case "event":
                return f"{self.of(args[0])} {RELATIONS.get(node.name, '=')} {self.of(args[1])}"
            case "function":
                return self.function(node)
            case "matrix" if len(args) == 1 and args[0].args[0].is_list:
                return _round(self.of(args[0].args[0]))
            case "matrix":
                rows = r" \\ ".join(" & ".join(map(self.bare, row.args)) for row in args)
                return rf"\begin{{pmatrix}}{rows}\end{{pmatrix}}"
            case "call" if node.head and node.head.name:
                return self.symbol(node.head) + _round(self.listed(args, marks))
            case "call":
                return self.listed(args, marks)
            case "law":
                return _operator(node.name) + _round(self.listed(args))
            case "density":
                return _operator(node.name) + _round(f"{self.of(args[0])}; {self.listed(args[1:])}")
            case "average":
                under = _script("_", self.of(marks[0]))
                return rf"{_operator(node.name)}{under}\left[{self.listed(args, marks[1:])}\right]"
            case "KL":
                return r"\mathrm{KL}" + _round(rf"{self.of(marks[0])} \,\|\, {self.of(marks[1])}")
        return self.calculus(node)

    def calculus(self, node: Node) -> str:
        if not node.written:
            return ""
        body, (variable, *limits) = node.args[0], map(self.bare, node.marks)
        match node.kind:
            case "series" if node.is_list:
                first, last = (substituted(body, COUNTER.key, end) for end in node.marks[1:3])
                return rf"{self.of(first)}, \ldots, {self.of(last)}"
            case "series":
                return f"\\{node.name}{self.range_of(node)} {self.body(body)}"
            case "integral":
                ends = _script("_", limits[0]) + _script("^", limits[1])
                variables = variable.replace(r", \ldots, ", r" \ldots d")
                return rf"\int{ends} {self.enclosed(body)} \, d{variables}"
            case "derivative":
                return rf"\frac{{\partial}}{{\partial {self.of(node.marks[0])}}} {self.body(body)}"
            case "gradient":
                return rf"\nabla{_script('_', variable)} {self.body(body)}"
            case "extremum":
                return rf"\operatorname*{{{node.name}}}_{{{variable}}} {self.body(body)}"
        return rf"\left. {self.body(body)} \right|_{{{variable}}}"

    def range_of(self, series: Node) -> str:
        index, low, high, left_out = map(self.bare, series.marks)
        if low and not high:
            is_written_out = series.marks[1].kind == "matrix"
            values = self.listed(row.args[0] for row in series.marks[1].args if is_written_out)
            return rf"_{{{index} \in \{{{values}\}}}}" if values else rf"_{{{index} \in {low}}}"
        parts = [f"{index} = {low}"] * bool(low) + [rf"{index} \ne {left_out}"] * bool(left_out)
        return _script("_", ", ".join(parts) or index) + _script("^", high)

    def symbol(self, node: Node) -> str:
        lowered = [mark for mark in node.marks if mark.kind != "label"]
        name, below, above = _name(node.name, node.style), self.subscript(lowered), ""
        for label in (mark.args[0] for mark in node.marks if mark.kind == "label"):
            is_a_word = label.kind == "symbol" and len(label.name) > 1
            above += f"^{{{self.of(label)}}}" if is_a_word else f"^{{({self.of(label)})}}"
        # A prime is a superscript too, and LaTeX joins it only to one that follows at once.
        return name + above + below if name.endswith("'") else name + below + above

    def subscript(self, marks: Collection[Node]) -> str:
        is_a_run = all(mark.kind in ("symbol", "number", "separator") for mark in marks)
        return _script("_", (" " if is_a_run else ", ").join(map(self.bare, marks)))

    def added(self, term: Node) -> str:
        has_its_sign = term.kind == "neg" or (term.kind == "mul" and term.args[0].key == "pm")
        return self.of(term) if has_its_sign else f"+ {self.of(term)}"

    def enclosed(self, node: Node) -> str:
        return _round(self.of(node)) if node.kind in ("add", "neg") else self.of(node)

    def body(self, node: Node) -> str:
        """Brackets show how far a sum or a derivative reaches."""
        return rf"\left[{self.of(node)}\right]" if node.kind == "mul" else self.enclosed(node)

    def base(self, node: Node) -> str:
        """What a power or a subscript goes on."""
        if node.kind in ("div", "pow", "transpose", "mul", "neg", "integral", *OPEN_ENDED):
            return _round(self.of(node))
        if node.kind == "function" and node.name not in ("abs", "norm", "softmax"):
            return _round(self.of(node))
        is_raised = node.name.endswith(("*", "'")) or any(m.kind == "label" for m in node.marks)
        return f"{{{self.of(node)}}}" if is_raised else self.of(node)

    def product(self, node: Node) -> str:
        """A dot shows that y(a + b) was read as a product, and keeps numbers apart."""
        latex = ""
        for before, factor in zip((None, *node.args), node.args, strict=False):
            leading = factor.args[0] if factor.kind in ("pow", "transpose") else factor
            looks_called = before and before.kind == "symbol" and leading.kind == "group"
            if before:
                is_dotted = looks_called or node.name or leading.kind in ("number", "div")
                latex += r" \cdot " if is_dotted and before.key != "pm" else r" \, "
            is_open = factor.kind in OPEN_ENDED and factor is not node.args[-1]
            latex += _round(self.of(factor)) if is_open else self.enclosed(factor)
        return latex

    def function(self, node: Node) -> str:
        first, last = node.args[0], node.args[-1]
        match node.name:
            case "factorial":
                return f"{self.base(first)}!"
            case "odot":
                return rf"{self.enclosed(first)} \odot {self.enclosed(last)}"
            case "logarithm":
                return rf"\log_{{{self.bare(last)}}}{_round(self.bare(first))}"
            case name if name in AROUND:
                return self.listed(node.args).join(AROUND[name])
        return _operator(node.name) + _round(self.listed(node.args))
