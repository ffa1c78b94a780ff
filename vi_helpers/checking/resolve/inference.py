"""The shape of each expression, from which follow the shapes of the names that no given declares.

A name is a vector or a matrix once its use needs it to be: small letters are columns, and capitals
matrices. A shape of None is still open. Whatever is open at the end is a number.
"""

from collections.abc import Sequence
from dataclasses import replace

from vi_helpers.checking.parse.tree import NAMED, Node, has_power_t
from vi_helpers.checking.resolve.definitions import fits
from vi_helpers.checking.resolve.families import Families
from vi_helpers.checking.resolve.givens import NUMBER, Givens, Shape, is_density, literal
from vi_helpers.checking.resolve.gradients import variable_of
from vi_helpers.checking.resolve.sizes import Sizes, is_named, total

COLUMN, ROW, MATRIX = "column", "row", "matrix"
LINEAR = ("group", "neg", "div", "series", "integral", "at")  # with their first argument's shape
OF_A_MATRIX = ("tr", "det")
OF_A_VECTOR = ("norm", "norm1", "softmax", "diag")
OF_ARRAYS = (*OF_A_MATRIX, *OF_A_VECTOR, "odot")


class Inference:
    """`kinds` and `numbers` are kept from one pass to the next, and grow. Sizes are found anew."""

    def __init__(self, givens: Givens, families: Families, has_bold: bool) -> None:
        self.givens, self.families, self.has_bold = givens, families, has_bold
        self.declared = {families.of(name): shape for name, shape in givens.declared}
        self.definitions = {families.of(x.head): x for x in givens.definitions if x.body.written}
        self.kinds: dict[str, str] = {}
        self.numbers: set[str] = set()
        self.restart()

    def restart(self) -> None:
        self.sizes = Sizes()
        self.named: dict[str, Shape | None] = dict(self.declared)
        self.found: dict[tuple[Node, int, int], Shape | None] = {}
        self.fitted: dict[Node, Shape] = {}  # each I, and each 0 or 1 that is not a number
        self.added_to_numbers: list[Shape] = []  # arrays, so each of these is a slip
        for symbol, structure in self.givens.structures:
            if structure != "simplex" and (shape := self.shape(symbol)):
                self.sizes.match(*shape)

    def is_array(self, shape: Shape | None) -> bool:
        return shape is not None and self.sizes.of(shape) != NUMBER

    def kind_of(self, shape: Shape) -> str:
        rows, columns = self.sizes.of(shape)
        return COLUMN if columns == "1" else ROW if rows == "1" else MATRIX

    def new_shape(self, kind: str) -> Shape:
        if kind == MATRIX:
            return self.sizes.new(), self.sizes.new(may_be_one=True)
        return (self.sizes.new(), "1") if kind == COLUMN else ("1", self.sizes.new())

    # From the outside in: what a use needs

    def need_array(self, node: Node, kind: str = "") -> None:
        """Of this kind, or else of the kind that its letters suggest."""
        if node.kind in NAMED:
            family = self.families.of(node)
            if family in self.numbers or family in self.kinds or is_density(node):
                return
            self.kinds[family] = kind or _suggested(node)
            if not self.named.get(family):
                self.named.pop(family, None)
        elif node.kind == "add":
            for term in node.args:
                self.need_array(term, kind or _suggested(node))
        elif node.kind == "mul":
            self.need_array_product(node.args, kind)
        elif self.is_transposed(node):
            self.need_array(node.args[0], {COLUMN: ROW, ROW: COLUMN}.get(kind, kind))
        elif node.kind in ("gradient", "derivative") and node.marks[0].written:
            if not self.is_array(self.shape(node.args[0])):
                self.need_array(node.marks[0])
        elif node.kind in (*LINEAR, "pow") or (node.kind, node.name) == ("average", "E"):
            self.need_array(node.args[0], MATRIX if node.kind == "pow" else kind)
        elif node.kind == "average":
            self.need_array(node.args[0], COLUMN)

    def need_array_product(self, factors: Sequence[Node], kind: str) -> None:
        shapes = [self.shape(factor) for factor in factors]
        still_open = [factor for factor, shape in zip(factors, shapes, strict=True) if not shape]
        arrays = [shape for shape in shapes if shape and self.is_array(shape)]
        if still_open and not arrays:
            self.need_array(still_open[-1], kind)
        elif still_open and kind == MATRIX and self.kind_of(arrays[0]) == ROW and not arrays[1:]:
            self.need_array(still_open[-1], COLUMN)  # the x of x yᵀ

    def need_number(self, node: Node) -> None:
        shape = self.shape(node)
        if shape is None:
            self.numbers |= {self.families.of(x) for x in node.walk() if x.kind in NAMED}
        elif self.is_array(shape):
            self.sizes.match(shape[0], "1")
            self.sizes.match(shape[1], "1")

    def alike(self, nodes: Sequence[Node], is_a_step: bool = False) -> Shape | None:
        """The shape of terms that are added, or of the sides of a step."""
        shapes = [self.shape(node) for node in nodes]
        first = next((shape for shape in shapes if shape), None)
        for node, shape in zip(nodes, shapes, strict=True):
            if first is None or shape is first:
                continue
            if shape is None and self.is_array(first):
                kind = self.kind_of(first)
                if kind == COLUMN or _suggested(node) != COLUMN or node.kind == "call":
                    self.need_array(node, kind)  # but the a of A + a is a number, and a slip
                shape = self.shape(node)
            elif shape is None and not is_a_step:
                self.need_number(node)
            if shape and is_a_step and {self.kind_of(first), self.kind_of(shape)} == {ROW, COLUMN}:
                shape = shape[::-1]
            for a, b in zip(first, shape or (), strict=False):
                self.sizes.match(a, b, allow_one=not is_a_step)
        arrays = [shape for shape in shapes if shape and self.is_array(shape)]
        if NUMBER in [self.sizes.of(shape) for shape in shapes if shape] and not is_a_step:
            self.added_to_numbers += arrays
        return arrays[0] if arrays else first

    # From the inside out: what an expression is

    def is_transposed(self, node: Node) -> bool:
        if node.kind == "transpose":
            return True
        return (
            has_power_t(node)
            and node.args[0].kind not in ("number", "constant")
            and ("T" not in self.numbers or self.is_array(self.shape(node.args[0])))
        )

    def shape(self, node: Node) -> Shape | None:
        """It is kept until another name is found to be an array, or a number."""
        key = node, len(self.kinds), len(self.numbers)
        if key not in self.found:
            self.found[key] = self.new_look_at(node)
        return self.found[key]

    def new_look_at(self, node: Node) -> Shape | None:
        args = node.args
        if self.is_transposed(node):
            if self.shape(args[0]) is None:
                self.need_array(args[0])
            inside = self.shape(args[0])
            return inside and (inside[1], inside[0])
        match node.kind:
            case "symbol" | "call":
                return self.of_name(node)
            case "number" if node.name == "1" and node.style:
                return self.fit(node, COLUMN)
            case "number" if node.name == "0":
                return None
            case "const":
                return None
            case "add":
                return self.alike(args)
            case "mul":
                return self.of_product(node)
            case "pow":
                return self.of_power(node)
            case "function":
                return self.of_function(node)
            case "matrix":
                return self.of_blocks(node)
            case "law" | "density":
                return self.of_law(node)
            case "average":
                return self.of_average(node)
            case "gradient" | "derivative":
                return self.of_derivative(node)
            case "KL":
                laws = [self.law_named(side.bare) for side in node.marks]
                list(map(self.shape, laws))
                if all(law.kind == "law" for law in laws):
                    self.alike([law.args[0] for law in laws])
            case "extremum":
                self.shape(args[0])
                return self.shape(node.marks[0]) if node.name.startswith("arg") else NUMBER
            case "series" if node.is_list:
                self.shape(args[0])
                return self.length_of(node), "1"
            case kind if kind in LINEAR:
                for below in args[1:]:
                    self.need_number(below)
                return self.shape(args[0])
        for part in args:
            self.shape(part)
        return NUMBER

    def fit(self, node: Node, kind: str) -> Shape:
        if node not in self.fitted:
            written = replace(node, marks=node.marks[:1]).key.partition("_")[2].strip("{}")
            sizes = {size for shape in self.declared.values() for size in shape}
            has_no_letters = written not in sizes and not all(map(is_named, sizes))
            size = self.sizes.new() if not written or has_no_letters else written
            self.fitted[node] = size, size if kind == MATRIX else "1"
        return self.fitted[node]

    def length_of(self, series: Node) -> str:
        _, first, last, _ = series.marks
        is_plain = first.key in ("0", "1") and last.kind in ("symbol", "number")
        return total([last.key, "1" if first.key == "0" else "0"]) if is_plain else self.sizes.new()

    def law_named(self, node: Node) -> Node:
        definition = self.definitions.get(self.families.of(node)) if node.kind == "symbol" else None
        return definition.body.bare if definition else node

    def of_name(self, node: Node) -> Shape | None:
        family = self.families.of(node)
        if node.kind == "call":
            self.pass_arguments(node)
        if is_density(node) and family not in self.definitions:
            return NUMBER
        if self.families.is_identity(node):
            return self.fit(node, MATRIX)
        whole = self.declared.get(node.name) if len(node.marks) == 1 else None
        is_a_row = whole and self.kind_of(whole) == MATRIX and self.families.is_indexed(node)
        if whole and is_a_row and family not in self.declared and family not in self.definitions:
            return "1", whole[1]  # the Xₙ of Xₙ w
        if family not in self.named:
            self.named[family] = None  # until its definition is worked out
            self.named[family] = self.first_shape(family)
        shape = self.named[family]
        return shape if shape else NUMBER if family in self.numbers else None

    def first_shape(self, family: str) -> Shape | None:
        definition, kind = self.definitions.get(family), self.kinds.get(family)
        if definition and kind and self.shape(definition.body) is None:
            self.need_array(definition.body, kind)
        shape = self.shape(definition.body) if definition else None
        return shape or (self.new_shape(kind) if kind else None)

    def pass_arguments(self, call: Node) -> None:
        """Each has the shape of what it stands for."""
        heads = [*(x.head for x in self.givens.definitions), *self.givens.signatures]
        head = next((head for head in heads if fits(head, call) and head is not call), call)
        for pair in zip(head.args + head.marks, call.args + call.marks, strict=True):
            if pair[0].key != pair[1].key and not any(x.is_list or x.kind == "event" for x in pair):
                self.alike(pair, is_a_step=True)
            elif pair[1].kind != "symbol":
                self.shape(pair[1])

    def of_product(self, node: Node) -> Shape | None:
        factors = node.args
        so_far: Shape | None = None
        is_open = False
        for place, factor in enumerate(factors):
            shape = self.shape(factor)
            if shape is None and self.joins_arrays(factor, so_far, factors[place + 1 :]):
                self.need_array(factor)
                shape = self.shape(factor)
            is_open |= shape is None
            if shape and self.is_array(shape):
                so_far = self.times(so_far, shape, node.name == "dot") if so_far else shape
        return so_far or (None if is_open else NUMBER)

    def joins_arrays(self, factor: Node, before: Shape | None, after: Sequence[Node]) -> bool:
        """Whatever follows a row or a matrix is no number, and nor is a capital before an array.

        But where the text has bold letters, its plain Latin ones are numbers. So are those beside
        a matrix that is written out.
        """
        names = [node for node in factor.walk() if node.kind in NAMED]
        if not names or (self.has_bold and all(len(node.letter) == 1 for node in names)):
            return False
        following = next((x for x in map(self.shape, after) if x and self.is_array(x)), None)
        if before and not self.sizes.found(before[1]).isdigit():
            return _suggested(factor) == MATRIX or not following or self.kind_of(following) == ROW
        is_a_capital = _suggested(factor) == MATRIX and [node.key for node in names] != ["N"]
        if not (is_a_capital and following):
            return False
        return not self.sizes.found(following[0]).isdigit()

    def times(self, left: Shape, right: Shape, is_dotted: bool) -> Shape:
        if not self.is_array(left):
            return right
        if is_dotted and self.kind_of(left) == self.kind_of(right) == COLUMN:
            left = left[::-1]
        self.sizes.match(left[1], right[0])
        return left[0], right[1]

    def of_power(self, node: Node) -> Shape | None:
        base, exponent = node.args
        self.need_number(exponent)
        shape = self.shape(base)
        if shape is None and _suggested(base) != MATRIX:
            self.need_number(base)
            return NUMBER
        if shape and self.kind_of(shape) == MATRIX:
            self.sizes.match(*shape)
        return shape

    def of_function(self, node: Node) -> Shape | None:
        first = node.args[0]
        if node.name == "odot":
            return self.alike(node.args)
        if node.name in (*OF_A_MATRIX, *OF_A_VECTOR) and not self.is_array(self.shape(first)):
            self.need_array(first, MATRIX if node.name in OF_A_MATRIX else "")
        shape, *_ = map(self.shape, node.args)
        if not (shape and self.is_array(shape)):
            return None if node.name == "abs" and shape is None else NUMBER
        kind = self.kind_of(shape)
        if kind == MATRIX and node.name in (*OF_A_MATRIX, "abs", "diag"):
            self.sizes.match(*shape)
        if node.name == "diag":
            return (shape[0], "1") if kind == MATRIX else (shape[kind == ROW],) * 2
        if node.name in ("exp", "log") and kind == MATRIX:
            self.need_number(first)
        return NUMBER if node.name in (*OF_A_MATRIX, "abs", "norm", "norm1", "beta") else shape

    def of_blocks(self, node: Node) -> Shape:
        """Each entry is a number, unless it is known to be an array. A 0 fits those around it."""
        blocks = [[self.shape(entry) for entry in row.args] for row in node.args]
        heights = [self.common([x[0] for x in row if x]) for row in blocks]
        widths = [self.common([x[1] for x in column if x]) for column in zip(*blocks, strict=True)]
        for row, height in zip(node.args, heights, strict=True):
            for entry, width in zip(row.args, widths, strict=True):
                if entry.key == "0" and (height, width) != NUMBER:
                    self.fitted[entry] = height, width
        return total(heights), total(widths)

    def common(self, sizes: list[str]) -> str:
        for size in sizes[1:]:
            self.sizes.match(sizes[0], size)
        return self.sizes.found(sizes[0]) if sizes else "1"

    def of_law(self, node: Node) -> Shape:
        *others, last = node.args
        if node.name in ("Categorical", "Dirichlet"):
            self.need_array(last, COLUMN)
        if node.name == "Wishart":
            self.need_array(last, MATRIX)
            others = others[:-1]
        if node.name in ("Dirichlet", "Wishart"):
            self.alike([last, *others])
        shapes = [shape for shape in map(self.shape, node.args) if shape and self.is_array(shape)]
        if node.name != "N" or not shapes:
            return NUMBER
        for vector in others:
            self.need_array(vector, COLUMN)
        if self.shape(last) is None and _suggested(last) == MATRIX:
            self.need_array(last, MATRIX)
        for each in map(self.shape, node.args):
            if each and self.is_array(each):
                self.sizes.match(shapes[0][0], each[0])
        if (spread := self.shape(last)) and self.kind_of(spread) == MATRIX:
            self.sizes.match(*spread)
        for shape in filter(None, map(self.shape, others)):
            self.sizes.match(shape[1], "1")
        return NUMBER

    def of_average(self, node: Node) -> Shape | None:
        self.shape(node.marks[0])
        first, last = self.shape(node.args[0]), self.shape(node.args[-1])
        if node.name == "E" or not (first and last):
            return first
        self.sizes.match(first[1], "1")
        self.sizes.match(last[1], "1")
        return first[0], last[0]

    def of_derivative(self, node: Node) -> Shape | None:
        body = self.shape(node.args[0])
        variable = variable_of(node, self.givens)
        across = self.shape(variable) if variable else None
        if not (across and self.is_array(across)):
            return body and across if not self.is_array(body) else body
        if body and self.is_array(body):  # a Jacobian
            across = body[self.kind_of(body) == ROW], across[self.kind_of(across) == ROW]
        return across[::-1] if node.name == "transposed" else across


def _suggested(node: Node) -> str:
    """A matrix if it ends in a capital letter, or in a transposed small one."""
    if node.kind in NAMED:
        return MATRIX if node.letter[:1].isupper() else COLUMN
    if node.kind == "transpose" or has_power_t(node):
        return MATRIX if _suggested(node.args[0]) == MATRIX else ROW
    if node.kind == "mul":
        last = _suggested(node.args[-1])
        return MATRIX if last == ROW else last
    parts = [part for part in node.args if literal(part) is None]
    return _suggested(parts[0]) if parts else COLUMN
