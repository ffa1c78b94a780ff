"""Problems for my_chapter. Each family's words are in a Markdown file beside this one."""

from vi_helpers.checking import Answer, Draw, Problem, ProblemText

COIN = ProblemText(__file__, "coin.md")


def coin(draw: Draw) -> Problem:
    a, b = draw.number(1, 2, 3, 4, 5), draw.number(1, 2, 3, 4, 5)
    heads, tails = draw.number(*range(1, 9)), draw.number(*range(1, 9))
    draw.require(heads != tails)
    new_a, new_b = a + heads, b + tails
    posterior = Answer(
        [new_a, new_b],
        mistakes={"all tosses": [new_a, b + heads + tails]},
        positive=lambda pair: pair,
    )
    next_toss = Answer(
        new_a / (new_a + new_b),
        mistakes={"no prior": heads / (heads + tails)},
        follows=[lambda a: a[0] / (a[0] + a[1])],  # from the student's own answer to (a)
    )
    return COIN.filled([posterior, next_toss], a=a, b=b, heads=heads, tails=tails)


FAMILIES = [coin]
