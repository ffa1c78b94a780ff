"""Mark scheme for reverse mode: the backward pass by hand and in code, and the forward pass."""

import sympy as sp

from vi_helpers.chapters.advi import graphs, rules
from vi_helpers.checking import Formula, Function, Mistake
from vi_helpers.inference import autodiff

u, w = sp.symbols("u w", positive=True)
b = sp.log(u * w)

OVERWRITES = (
    "A node that is used twice keeps only the last contribution to its adjoint. Try `x * x` by "
    "hand: what should happen when the second contribution arrives?"
)
TOO_SOON = (
    "A node is processed as soon as the search finds it, so a contribution that comes by a longer "
    "path arrives too late. Try a + exp(a): which nodes must be processed before a?"
)
TWICE = (
    "A node that is used twice is processed twice, so its first contribution is passed on again. "
    "Record the nodes that you have already seen."
)

REVERSE_MODE = [
    Formula(
        "adjoints",
        answer=[u * w, b + 1, u * (b + 1) + 2 * w],
        mistakes=[
            Mistake([u * w, b, u * b + 2 * w], "a has two children. Add a contribution from each."),
            Mistake([u * w, 1, u + 2 * w], "a reaches c through b, and also directly."),
            Mistake([u * w, b + 1, u * (b + 1)], "w has two children. Look at the line for y."),
            Mistake(
                [u * w, b + 1 / (u * w), u * b + 1 / w + 2 * w],
                "What b passes to a is the local derivative times b's own adjoint.",
            ),
            Mistake(
                [u * w, b + 1, w * (b + 1) + 2 * w],
                "The local derivative of a product in one factor is the other factor.",
            ),
        ],
        hints=[
            "Draw the graph, with a local derivative on each arrow. Begin with ȳ = 1, and find c̄.",
            "Two arrows leave a, and two leave w. Each arrow contributes one term.",
        ],
    ),
    Function(
        "backward",
        answer=autodiff.backward,
        inputs=graphs.graphs,
        extra_check=graphs.follows_every_path,
        rebuilds=[autodiff.backward, autodiff.parents_first],
        mistakes=[
            Mistake(graphs.overwrites, OVERWRITES),
            Mistake(graphs.as_first_met, TOO_SOON),
            Mistake(graphs.from_a_queue, TOO_SOON),
            Mistake(graphs.from_a_stack, TOO_SOON),
            Mistake(graphs.lists_a_node_at_each_use, TWICE),
            Mistake(graphs.recurses_at_each_use, TWICE),
            Mistake(
                graphs.inputs_first,
                "This goes from the inputs to the output, so most nodes pass on an adjoint that "
                "is still zero. At which end of your list is the output, and at which end does "
                "your loop begin?",
            ),
            Mistake(
                graphs.never_started,
                "Every adjoint stays at zero. Which one is known before the backward pass?",
            ),
            Mistake(
                graphs.adds_bare_slopes,
                "Each parent gets only the local derivative. The chain rule has another factor.",
            ),
        ],
        hints=[
            "For the order, write `visit(node)`: if the node is new, mark it as seen, visit each "
            "of its parents, and only then append it to a list.",
            "Keep the adjoints in a dict, with 1 for the output and 0 for every other node. Go "
            "through the list from its end, with an inner loop over `node.parents`.",
        ],
    ),
    Function(
        "reverse_mode",
        answer=autodiff.gradient,
        inputs=graphs.functions,
        rebuilds=[autodiff.gradient, autodiff.Node.__mul__],
        mistakes=[
            Mistake(
                rules.reverse_mode(rules.SwappedProduct),
                "In `__mul__`, each factor is paired with its own value. What is ∂(ab)/∂a?",
            ),
            Mistake(
                rules.reverse_mode(rules.ProductLikeASum),
                "`__mul__` has the local derivatives of a sum.",
            ),
            Mistake(
                rules.reverse_mode(rules.PowerNotLowered),
                "In `__pow__`, the derivative has the same power as the value.",
            ),
            Mistake(
                rules.reverse_mode(rules.PowerWithoutItsFactor),
                "In `__pow__`, the derivative has the right power, but lacks a factor.",
            ),
            Mistake(
                rules.reverse_mode(rules.ExpSlopeIsItsInput),
                "In `exp`, the derivative is the input, `self.value`. It should be the result.",
            ),
            Mistake(
                rules.reverse_mode(rules.LogSlopeAtItsOutput),
                "In `log`, the derivative is computed from the result. Compute it from the input.",
            ),
            Mistake(
                rules.reverse_mode(rules.Rules, graphs.overwrites),
                f"The class is right, and the mistake is in the backward pass. {OVERWRITES}",
            ),
        ],
        hints=[
            "Follow `__add__`. Each method returns a new `Node`, from its value and a list of "
            "(parent, local derivative). The derivatives are plain numbers, made from `.value`.",
            "In `reverse_mode`, keep the list of input nodes: `f(*inputs)` needs it, and so does "
            "the backward pass.",
        ],
        remark="With Exercise #backward, you have a complete system for automatic differentiation.",
    ),
]
