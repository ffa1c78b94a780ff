"""Mark scheme for reverse mode: a sweep by hand, the sweep in code, and the graph that it needs."""

import sympy as sp

from vi_helpers.chapters.advi import graphs, rules
from vi_helpers.checking import Formula, Function, Mistake
from vi_helpers.inference import autodiff

u, w = sp.symbols("u w", positive=True)
b = sp.log(u * w)

OVERWRITES = (
    "A node that is used twice keeps only the last share that it was passed. Try `x * x` by hand: "
    "what should happen when the second share arrives?"
)
TOO_SOON = (
    "A node passes on its adjoint as soon as the search meets it, and a share that comes by a "
    "longer way arrives too late. Try a + exp(a): which nodes must go before a?"
)
TWICE = (
    "A node that is used twice is swept twice, so the first share that it got is passed on "
    "again. Keep track of the nodes that you have seen."
)

REVERSE_MODE = [
    Formula(
        "adjoints",
        answer=[u * w, b + 1, u * (b + 1) + 2 * w],
        mistakes=[
            Mistake(
                [u * w, b, u * b + 2 * w], "a has two children. Only one has passed it a share."
            ),
            Mistake([u * w, 1, u + 2 * w], "a reaches c through b, and also directly."),
            Mistake([u * w, b + 1, u * (b + 1)], "w has two children. Look at the line for y."),
            Mistake(
                [u * w, b + 1 / (u * w), u * b + 1 / w + 2 * w],
                "What b passes to a is the local slope multiplied by b's own adjoint.",
            ),
            Mistake(
                [u * w, b + 1, w * (b + 1) + 2 * w],
                "The local slope of a product in one factor is the other factor.",
            ),
        ],
        hints=[
            "Draw the graph, and write a local slope on each arrow. Begin with ȳ = 1, and then c̄.",
            "Two arrows leave a, and two leave w. Each brings back one term.",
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
                "This sweeps from the inputs to the output, so most nodes pass on an adjoint that "
                "is still zero. At which end of your list is the output, and at which end does "
                "the sweep begin?",
            ),
            Mistake(
                graphs.never_started,
                "Every adjoint stays at zero. Which one is known before the sweep begins?",
            ),
            Mistake(
                graphs.adds_bare_slopes,
                "Each parent is passed the local slope alone. The chain rule has another factor.",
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
                "`__mul__` has the local slopes of a sum.",
            ),
            Mistake(
                rules.reverse_mode(rules.PowerNotLowered),
                "In `__pow__`, the slope has the same power as the value.",
            ),
            Mistake(
                rules.reverse_mode(rules.PowerWithoutItsFactor),
                "In `__pow__`, the slope has the right power, but lacks a factor.",
            ),
            Mistake(
                rules.reverse_mode(rules.ExpSlopeIsItsInput),
                "In `exp`, `self.value` is the number that goes in, not the one that comes out.",
            ),
            Mistake(
                rules.reverse_mode(rules.LogSlopeAtItsOutput),
                "In `log`, the slope is worked out from the result. It depends on what goes in.",
            ),
            Mistake(
                rules.reverse_mode(rules.Rules, graphs.overwrites),
                f"The class is right, and the slip is in the sweep. {OVERWRITES}",
            ),
        ],
        hints=[
            "Follow `__add__`. Each method returns a new `Node`, from its value and a list of "
            "(parent, local slope). The slopes are plain numbers, made from `.value`.",
            "In `reverse_mode`, keep the list of input nodes: `f(*inputs)` needs it, and so does "
            "the sweep.",
        ],
        remark="With Exercise #backward, that is a whole system of automatic differentiation.",
    ),
]
