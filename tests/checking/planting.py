"""Single slips, planted in text. Each comes with the place that it changed in the new text."""

from typing import NamedTuple


class Planted(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def slips_planted_in(text, tree):
    """A sign, a factor, a dropped term, a power or a bracket, at every depth of the tree."""

    def spliced(kind, node, new):
        changed = text[: node.start] + new + text[node.end :]
        return Planted(kind, changed, node.start, node.start + len(new))

    def typed(node):
        return text[node.start : node.end]

    for node, parent in _with_parents(tree, None):
        inner = node.args[0] if node.kind == "neg" else node
        is_term = parent is None or parent.kind in ("add", "row", "group")
        if is_term and inner.kind not in ("add", "matrix", "row", "const"):
            is_first = parent is None or parent.args[0] is node
            plus = "" if is_first else "+ "
            yield spliced("sign", node, plus + typed(inner) if inner is not node else "-" + typed(node))
            yield spliced("factor", inner, f"2*{typed(inner)}")
            yield spliced("factor", inner, f"({typed(inner)})/3")
        if node.kind == "add":
            for term in node.args:
                kept = [typed(each) for each in node.args if each is not term]
                rest = " + ".join(kept).replace("+ -", "-")
                yield spliced("dropped", node, rest)
        if node.kind == "pow" and node.args[1].kind == "number":
            base, power = typed(node.args[0]), int(float(node.args[1].name))
            yield spliced("power", node, base)
            yield spliced("power", node, f"{base}^{{{power + 1}}}")
        elif node.kind == "symbol" and not (parent and parent.kind in ("pow", "call")):
            yield spliced("power", node, f"{{{typed(node)}}}^2 ")
        is_called = parent is not None and parent.kind == "function"
        if node.kind == "group" and node.name != "{" and not is_called:
            yield spliced("bracket", node, typed(node.args[0]))
        if is_called and node.kind == "group" and node.args[0].kind == "add":
            first, *others = map(typed, node.args[0].args)
            yield spliced("bracket", node, f"({first}) + {' + '.join(others)}".replace("+ -", "-"))


def _with_parents(node, parent):
    yield node, parent
    for child in node.args:
        yield from _with_parents(child, node)
