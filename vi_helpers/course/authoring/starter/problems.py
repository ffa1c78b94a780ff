"""Problems for my_chapter. In their text, <<name>> stands for one of the problem's values."""

import sympy as sp

from vi_helpers.checking import Draw, Mistake, Part, Problem


def coin(draw: Draw) -> Problem:
    a, b = draw.number(1, 2, 3, 4, 5), draw.number(1, 2, 3, 4, 5)
    heads, tails = draw.number(*range(1, 9)), draw.number(*range(1, 9))
    draw.require(heads != tails)
    new_a, new_b = a + heads, b + tails
    return Problem(
        "a bent coin",
        setting=r"""
        A coin's chance of heads has the prior $\theta \sim \operatorname{Beta}(<<a>>, <<b>>)$.
        It is tossed <<tosses>> times, and the number of heads is <<heads>>.
        """,
        values={"a": a, "b": b, "heads": heads, "tails": tails, "tosses": heads + tails},
        parts=[
            Part(
                r"The posterior is $\operatorname{Beta}(a, b)$. Find the pair $(a, b)$.",
                answer=[new_a, new_b],
                mistakes=[Mistake([new_a, b + heads + tails], "Only the tails are added to b.")],
                hints=["Multiply the prior by the likelihood, and collect the powers."],
                solution="Add the counts: $(<<a>> + <<heads>>, <<b>> + <<tails>>) = <<answer>>$.",
            ),
            Part(
                "What is the chance that the next toss shows heads?",
                answer=new_a / (new_a + new_b),
                points=1,
                mistakes=[Mistake(sp.Rational(heads, heads + tails), "This ignores the prior.")],
                hints=["Average θ over its posterior."],
                solution="It is the posterior mean, $a/(a + b) = <<answer>>$.",
            ),
        ],
    )


FAMILIES = [coin]
