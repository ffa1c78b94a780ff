"""Problems for 12_topics: a document with one uncertain label, and a step of SVI from it."""

import sympy as sp

from vi_helpers.checking import Answer, Draw, Problem, ProblemText

TEXT = ProblemText(__file__, "one_word.md")


def one_word(draw: Draw) -> Problem:
    alpha, x1, x3 = draw.number(1, "1/2", 2), draw.number(2, 1, 3, 4), draw.number(1, 2, 3, 4)
    b1 = draw.number("1/4", "1/2", "3/4", "1/3", "2/3", "1/6", "1/5")  # p("cost") in each topic
    b2 = draw.number("3/4", "1/2", "1/4", "1/3", "2/3", "1/6", "1/5")
    draw.require(x1 != x3 and b1 != b2)
    a1, a2 = alpha + x1, alpha + x3  # the concentrations, given the words whose labels are certain

    def gamma(b: sp.Expr) -> list[sp.Expr]:
        return [a1 + b, a2 + 1 - b]

    def within(b: sp.Expr) -> sp.Expr:
        return b * variance(a1 + 1, a2) + (1 - b) * variance(a1, a2 + 1)

    def between(b: sp.Expr) -> sp.Expr:
        return b * (1 - b) / (a1 + a2 + 1) ** 2

    def ratio(b: sp.Expr, c: list[sp.Expr]) -> sp.Expr:
        return variance(*c) / (within(b) + between(b))

    def by_moments(b: sp.Expr, c: list[sp.Expr]) -> sp.Expr:
        """The same ratio, if the exact variance is E[θ₁²] minus the square of q's mean."""
        mean_square = within(b) + between(b) + ((a1 + b) / (a1 + a2 + 1)) ** 2
        return variance(*c) / (mean_square - (c[0] / sum(c)) ** 2)

    steps = [sp.sign(x1 - x3) / (min(a1, a2) + j) for j in range(abs(x1 - x3))]  # ψ(a₁) − ψ(a₂)
    odds = b1 / b2 * sp.exp(sum(steps))
    p = share(a1 * b1 / (a2 * b2))
    narrowing = ratio(p, gamma(p))
    draw.keep_small(sum(steps), gamma(p), narrowing, most=99)
    draw.require(p.q < 10)

    n, y, eta = 2 * p.q * draw.number(2, 1, 3), draw.number(1, 2, 3), draw.number(1, "1/2", 2)
    rho = draw.number("1/4", "1/3", "1/5", "2/3")
    lam = [rho.q * draw.number(*options) for options in [(5, 4, 6, 8), (2, 3, 4), (1, 2)]]

    def step(b: sp.Expr, scale: sp.Expr = n / 2, eta: sp.Expr = eta, rho: sp.Expr = rho) -> list:
        counts = zip(lam, [x1 + y, b, 0], strict=True)
        return [(1 - rho) * old + rho * (eta + scale * c) for old, c in counts]

    draw.keep_small(step(p), most=99)

    wrong_r = {
        "mean": p,
        "no document": share(b1 / b2),
        "no topics": share(sp.exp(sum(steps))),
        "odds": odds,
    }
    wrong_p = {
        "no document": share(b1 / b2),
        "no topics": share(a1 / a2),
        "no prior": share(x1 * b1 / (x3 * b2)),
    }
    wrong_gamma = {
        "no prior": [x1 + p, x3 + 1 - p],
        "whole": [a1 + 1, a2 + 1],
        "other": gamma(1 - p),
    }
    wrong_ratios = {
        "inverse": 1 / narrowing,
        "within": variance(*gamma(p)) / within(p),
        "sds": sp.sqrt(narrowing),
    }
    wrong_steps = {
        "unscaled": step(p, scale=1),
        "no batch size": step(p, scale=n),
        "scaled prior": step(p, eta=eta * n / 2),
        "swapped": step(p, rho=1 - rho),
        "target": step(p, rho=1),
    }
    answers = [
        Answer(share(odds), mistakes=wrong_r),
        Answer(p, mistakes=wrong_p, positive=lambda b: [b, 1 - b]),
        Answer(gamma(p), mistakes=wrong_gamma, follows=[gamma], positive=lambda c: c),
        Answer(narrowing, mistakes=wrong_ratios, follows=[ratio, by_moments], positive=lambda d: d),
        Answer(step(p), mistakes=wrong_steps, follows=[lambda b: step(b)]),
    ]
    document = {"alpha": alpha, "x1": x1, "x3": x3, "b1": b1, "b2": b2}
    corpus = {"n": n, "y": y, "eta": eta, "rho": rho, "lam": lam}
    working = {"steps": steps, "var": variance, "within": within(p), "between": between(p)}
    return TEXT.filled(answers, **document, **corpus, **working)


def share(odds: sp.Expr) -> sp.Expr:
    """The probability that has these odds."""
    return 1 / (1 + 1 / odds)


def variance(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    """Of θ₁ under Dir(a, b)."""
    return a * b / ((a + b) ** 2 * (a + b + 1))


FAMILIES = [one_word]
