"""Problems for 21_structured_mean_field: three spins in a triangle, by all three methods."""

import sympy as sp

from vi_helpers.checking import Answer, Draw, Problem, ProblemText

TEXT = ProblemText(__file__, "triangle.md")
beta = sp.Symbol("beta", positive=True)
m1, m2, m3, z1, z2, z3 = sp.symbols("m1 m2 m3 z1 z2 z3", real=True)


def triangle(draw: Draw) -> Problem:
    """The fields and the couplings are whole multiples of β, and exp(2β) is `base`."""
    base = draw.number(2, 3)
    h1, h2, h3 = draw.number(1, 2, -1, -2), draw.number(1, 2, -1, -2), draw.number(1, 2, 3, -1, -2)
    j12, j13, j23 = (draw.number(1, 2, 3, -1, -2, -3) for _ in range(3))

    def tanh(k: sp.Integer) -> sp.Rational:
        """Of kβ."""
        return (base**k - 1) / (base**k + 1)

    def second_message(first: sp.Expr) -> sp.Expr:
        return tanh(j23) * (tanh(h2) + first) / (1 + tanh(h2) * first)

    fields = h1 * m1 + h2 * m2 + h3 * m3
    edges = j12 * m1 * m2 + j13 * m1 * m3 + j23 * m2 * m3
    from_others, from_third = j13 * m1 + j23 * m2, [j13 * m3, j23 * m3]
    first, loop = tanh(h1) * tanh(j12), tanh(j12) * tanh(j13) * tanh(j23)
    draw.require(first + tanh(h2) != 0)
    draw.keep_small(first, second_message(first), 1 + loop, most=99)

    energy = Answer(
        -beta * (fields + edges),
        mistakes={
            "sign": beta * (fields + edges),
            "halved": -beta * (fields + edges / 2),
            "doubled": -beta * (fields + 2 * edges),
        },
    )
    update = Answer(
        sp.tanh(beta * (h3 + from_others)),
        mistakes={
            "no tanh": beta * (h3 + from_others),
            "halved": sp.tanh(beta * (h3 + from_others / 2)),
            "sign": -sp.tanh(beta * (h3 + from_others)),
        },
        follows=[lambda a: sp.tanh(-a.diff(m3))],
    )
    pair = Answer(
        [beta * (h1 + from_third[0]), beta * (h2 + from_third[1])],
        mistakes={
            "naive": [beta * (fields + edges).diff(m) for m in (m1, m2)],
            "no fields": [beta * each for each in from_third],
        },
        follows=[lambda a: [-a.diff(m1).subs(m2, 0), -a.diff(m2).subs(m1, 0)]],
    )
    first_message = Answer(
        first,
        mistakes={"no coupling": tanh(h1), "wrong field": tanh(h2) * tanh(j12)},
        positive=lambda d: 1 - d**2,
    )
    next_message = Answer(
        second_message(first),
        mistakes={"alone": second_message(sp.S.Zero), "added": tanh(j23) * (tanh(h2) + first)},
        follows=[lambda d: second_message(d)],
    )
    ratio = Answer(1 + loop, mistakes={"upside down": 1 / (1 + loop), "exact": sp.S.One})
    spins = {m1: z1, m2: z2, m3: z3}
    return TEXT.filled(
        [energy, update, pair, first_message, next_message, ratio],
        base=base,
        h=[h1, h2, h3],
        j12=j12,
        j13=j13,
        j23=j23,
        tanh=tanh,
        beta=beta,
        fields=fields.subs(spins),
        edges=edges.subs(spins),
        from_others=from_others,
    )


FAMILIES = [triangle]
