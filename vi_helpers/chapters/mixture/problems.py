"""Problems for 11_mixtures: one sweep for two points, beside their exact posterior."""

from collections.abc import Callable
from functools import partial

import sympy as sp

from vi_helpers.checking import Answer, Draw, Problem, ProblemText

TEXT = ProblemText(__file__, "two_points.md")
STARTS = {"a shared point": sp.Rational(1, 2), "an empty component": sp.S.One}  # r₂₁; r₁₁ is 1
psi = partial(sp.polygamma, 0, evaluate=False)  # SymPy would expand ψ(n) into n fractions
Pair = list[sp.Expr]


def two_points(draw: Draw) -> Problem:
    start, z2 = draw.one_of(list(STARTS)), draw.one_of(["2", "1"])  # z₂ under the q of part (f)
    alpha0, kappa0 = draw.number(1, 2, 3, "1/2", "3/2"), draw.number("1/2", 1, 2, "3/2")
    variance, m0 = draw.number(1, 2, 4, "1/2"), draw.number(0, 1, 2, -1, -2)
    x1, x2 = draw.number(3, 1, 2, 4, 5, -1, -2, -3), draw.number(4, -4, -3, -2, -1, 1, 2, 3, 6)
    draw.require(len({x1, x2, m0}) == 3 and kappa0 * m0 + x1 + x2 != 0)
    r = STARTS[start]

    def kappas(a: Pair) -> Pair:
        return [kappa0 + each - alpha0 for each in a]

    def means(b: Pair) -> Pair:
        return [(kappa0 * m0 + x1 + r * x2) / b[0], (kappa0 * m0 + (1 - r) * x2) / b[1]]

    def local(a: Pair, b: Pair, c: Pair, log: Callable = psi) -> sp.Expr:
        scores = [log(a[k]) - (x2 - c[k]) ** 2 / (2 * variance) - 1 / (2 * b[k]) for k in (0, 1)]
        return scores[0] - scores[1]

    def exact(m: sp.Expr, v1: sp.Expr, v2: sp.Expr) -> sp.Expr:
        """If x₂ is N(m, v₁) in the component of x₁, and N(m₀, v₂) in the other."""
        squares = (x2 - m0) ** 2 / v2 - (x2 - m) ** 2 / v1
        return sp.log(1 + 1 / alpha0) + sp.log(v2 / v1) / 2 + squares / 2

    def kl(e: sp.Expr) -> sp.Expr:
        return sp.log(2) + sp.log(1 + sp.exp(e if z2 == "2" else -e))

    sizes = [1 + r, 1 - r]
    alpha = [alpha0 + N for N in sizes]
    kappa = kappas(alpha)
    m1, m2 = means(kappa)
    steps = [1 / (alpha[1] + j) for j in range(2 * r)]  # they add up to ψ(α₁) − ψ(α₂)
    from_means = local(alpha, kappa, [m1, m2], log=lambda _: 0)
    log_odds = sum(steps) + from_means
    m = (kappa0 * m0 + x1) / (kappa0 + 1)
    v1, v2 = variance * (1 + 1 / (kappa0 + 1)), variance * (1 + 1 / kappa0)
    truth = exact(m, v1, v2)
    draw.keep_small(m1, m2, log_odds, truth)
    draw.require(m1 not in (m2, 0, 1) and log_odds not in (0, 1) and abs(float(truth)) < 4)

    wrong_alpha = {"powers": [a - 1 for a in alpha], "no prior": sizes, "rows": [alpha0 + 2] * 2}
    wrong_kappa = {"variances": [variance / k for k in kappa], "rows": [kappa0 + 2] * 2}
    unweighted = [(kappa0 * m0 + x1 + x2) / k for k in kappa]
    wrong_means = {"not divided": means([1, 1]), "unweighted": unweighted}
    wrong_odds = {
        "log of mean": local(alpha, kappa, [m1, m2], log=sp.log),
        "no weights": from_means,
        "known means": log_odds + (1 / kappa[0] - 1 / kappa[1]) / 2,
        "not halved": log_odds + from_means,
    }
    wrong_truths = {
        "independent": truth - sp.log(1 + 1 / alpha0),
        "known means": exact(m, variance, variance),
        "no noise": exact(m, v1 - variance, v2 - variance),
        "no normalisers": truth - sp.log(v2 / v1) / 2,
    }
    wrong_kls = {"one copy": kl(truth) - sp.log(2), "copies only": sp.log(2), "other": kl(-truth)}
    answers = [
        Answer(alpha, mistakes=wrong_alpha, positive=lambda a: a),
        Answer(kappa, mistakes=wrong_kappa, follows=[kappas], positive=lambda b: b),
        Answer([m1, m2], mistakes=wrong_means, follows=[means]),
        Answer(log_odds, mistakes=wrong_odds, follows=[lambda a, b, c: local(a, b, c)]),
        Answer(truth, mistakes=wrong_truths),
        Answer(kl(truth), mistakes=wrong_kls, follows=[kl]),
    ]
    prior = {"alpha0": alpha0, "kappa0": kappa0, "m0": m0, "variance": variance}
    working = {"steps": steps, "m": m, "v1": v1, "v2": v2}
    return TEXT.filled(answers, **prior, **working, x1=x1, x2=x2, start=start, r=r, z2=z2)


FAMILIES = [two_points]
