"""Problems for 06_gradient_estimators: two estimators of one derivative, and their noise."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.chapters.gradients.samplers import SAMPLERS, Sampler, eps, z
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex

c = sp.Symbol("c", real=True)

SETTING = r"""
A model's log joint, up to a constant, is $f(z) = <<f>>$. We take
$q(z) = <<law>>$, <<convention>>. The entropy of $q$ is known exactly, so we need to estimate only
the derivative of the ELBO's other term,

$$g = \frac{\partial}{\partial <<phi>>}\, \mathbb E_q[f(z)].$$

A draw from $q$ is made as $z = <<path>>$, with $\varepsilon \sim <<noise>>$. <<reminder>>
Draws are independent, and the score is $h(z) = \partial \log q(z) / \partial <<phi>>$.
"""


@dataclass(frozen=True)
class ScoreMoments:
    """The averages under q that make up the variance of (f − c) h."""

    fh: sp.Rational
    hh: sp.Rational
    fhh: sp.Rational
    ffhh: sp.Rational

    def mean_square(self, baseline: sp.Expr) -> sp.Expr:
        return self.ffhh - 2 * self.fhh * baseline + self.hh * baseline**2

    def variance(self, baseline: sp.Expr) -> sp.Expr:
        return self.mean_square(baseline) - self.fh**2


def two_estimators(draw: Draw) -> Problem:
    q = draw.one_of(SAMPLERS)(draw)
    f, h, mean = q.here(q.f), q.here(q.score), q.noise.mean
    moments = ScoreMoments(mean(f * h), mean(h**2), mean(f * h**2), mean((f * h) ** 2))
    best = moments.fhh / moments.hh
    draw.require(moments.fh != 0 and best != 0)
    draw.keep_small(moments.variance(c), moments.variance(best), best, most=99)
    draw.require(moments.variance(0).q <= 4)
    n_draws = draw.number(4, 3, 5, 6, 8, 10)

    height, slope = q.in_noise(q.f), q.in_noise(q.f.diff(z))
    mean_height = mean(sp.Poly(height, eps))
    g, one_draw = q.derivative(mean_height), q.derivative(height)
    estimate = q.here(one_draw)
    parts = [
        _exact(q, mean_height, g),
        _reparameterised(q, one_draw, slope, g),
        _reparameterised_variance(mean(estimate), mean(estimate**2), n_draws),
        _score_variance(moments, spread=mean(f**2) - mean(f) ** 2),
        _best_baseline(moments, typical=mean(f)),
        _obvious_baseline(moments.fh, n_draws),
    ]
    draw.require(parts[2].answer != parts[5].answer)
    draw.keep_small(*(part.answer for part in parts), most=99)

    values = {
        "f": q.f,
        "law": q.law,
        "convention": q.convention,
        "fixed": q.fixed,
        "parameter": q.parameter,
        "phi": r"\log " + tex(q.parameter) if q.phi != q.parameter else q.phi,
        "at": q.at,
        "noise": q.noise.law,
        "reminder": q.noise.reminder,
        "path": q.path,
        "path_here": q.path.xreplace({q.parameter: q.at}),
        "score": q.score,
        "score_here": q.score.xreplace({q.parameter: q.at}),
        "S": n_draws,
        "mean_height": mean_height,
        "slope": slope,
        "velocity": q.derivative(q.path),
        "estimate_here": estimate.as_expr(),
        "estimate_square": mean(estimate**2),
        "f_here": f.as_expr(),
        "h_here": h.as_expr(),
        "g": moments.fh,
        "hh": moments.hh,
        "fhh": moments.fhh,
        "ffhh": moments.ffhh,
        "hh_terms": q.noise.to_average(h**2),
        "fhh_terms": q.noise.to_average(f * h**2),
        "ffhh_terms": q.noise.to_average((f * h) ** 2),
        "best": best,
        "variance_slope": 2 * moments.hh * c - 2 * moments.fhh,
        "typical": mean(f),
    }
    return Problem("two estimators of a gradient", setting=SETTING, parts=parts, values=values)


def _exact(q: Sampler, mean_height: sp.Expr, g: sp.Expr) -> Part:
    at_the_mean = q.f.xreplace({z: q.path.xreplace({eps: q.noise.moments[1]})})
    return Part(
        "Find $g$ exactly, in terms of $<<parameter>>$.",
        answer=g,
        mistakes=[
            Mistake(mean_height, "This is the average of f. It has still to be differentiated."),
            Mistake(g / q.stretch, "The derivative is in the parameter's log."),
            Mistake(q.derivative(at_the_mean), "The mean of z² is not the square of z's mean."),
            Mistake(-g, "Look at the sign. We want the slope of E f itself, and not of a loss."),
        ],
        hints=[
            "Write f in terms of ε and average it, before you differentiate.",
            "Note what the derivative is in. One in log u is u times the derivative in u.",
        ],
        solution=r"""
        Put $z = <<path>>$ into $f$, and average each power of $\varepsilon$. Then differentiate.

        <!-- given: q(z) = <<law>>; f(z) = <<f>>; g = ∂/∂(<<phi>>) E_q[f(z)] -->
        $$\begin{aligned}
        \mathbb E_q[f(z)] &= <<mean_height>> \\
        g &= <<answer>>
        \end{aligned}$$
        """,
    )


def _reparameterised(q: Sampler, estimate: sp.Expr, slope: sp.Expr, g: sp.Expr) -> Part:
    return Part(
        r"""
        Find the reparameterised estimate of $g$ from one draw, in terms of $<<parameter>>$ and
        $\varepsilon$.
        """,
        answer=estimate,
        mistakes=[
            Mistake(slope, "This is f′(z). How fast does the draw itself move?"),
            Mistake(estimate / q.stretch, "The derivative is in the parameter's log."),
            Mistake((q.f * q.score).xreplace({z: q.path}), "This is the score-function estimate."),
            Mistake(g, "This is its mean. One estimate depends on ε."),
        ],
        hints=[
            "Hold ε fixed, and ask how f changes as the parameter drags the draw along.",
            "By the chain rule, multiply the slope of f at the draw by the draw's own derivative.",
        ],
        solution=r"""
        Hold $\varepsilon$ fixed. The slope of $f$ at the draw is $<<slope>>$, and the draw moves at
        the rate $\partial z / \partial <<phi>> = <<velocity>>$. The chain rule multiplies them:

        <!-- given: <<parameter>> > 0; f(z) = <<f>> -->
        $$\frac{\partial}{\partial <<phi>>} f\left(<<path>>\right) = <<answer>>.$$

        Its mean is the answer to (a), so it is unbiased.
        """,
    )


def _reparameterised_variance(mean: sp.Rational, mean_square: sp.Rational, S: sp.Rational) -> Part:
    variance = mean_square - mean**2
    return Part(
        """
        From here on, $<<parameter>> = <<at>>$. Find the variance of the mean of $S = <<S>>$
        reparameterised estimates.
        """,
        answer=variance / S,
        points=1,
        mistakes=[
            Mistake(variance, "This is for one draw. The estimate is a mean of S."),
            Mistake(variance / S**2, "The 1/S is squared, but there are S terms to add up."),
            Mistake(mean_square / S, "A variance is the mean square less the square of the mean."),
        ],
        hints=[
            "Put the parameter's value into (b), and find the variance from one draw.",
            "Variances of independent terms add, and a constant factor comes out squared.",
        ],
        solution=r"""
        One estimate is now $r = <<estimate_here>>$. A mean of $S$ has $1/S$ of its variance:

        <!-- given: S = <<S>>; \varepsilon ~ <<noise>>; r = <<estimate_here>> -->
        $$\frac{\operatorname{Var}[r]}{S} = \frac{\mathbb E[r^2] - \mathbb E[r]^2}{S}
        = \frac{1}{<<S>>}\left(<<estimate_square>> - <<(g)>>^2\right) = <<answer>>.$$
        """,
    )


def _score_variance(moments: ScoreMoments, spread: sp.Rational) -> Part:
    variance = moments.variance(c)
    return Part(
        r"""
        With a fixed baseline $c$, the score-function estimate from one draw is $(f(z) - c)\, h(z)$.
        Find its variance, in terms of $c$.
        """,
        answer=variance,
        points=3,
        mistakes=[
            Mistake(moments.mean_square(c), "This is the mean square. The mean is not zero."),
            Mistake(moments.variance(-c), "The baseline is taken away from f, and not added."),
            Mistake(
                moments.variance(0) + moments.hh * c**2,
                "f·h and c·h come from the same draw, so their covariance counts too.",
            ),
            Mistake(spread * moments.hh, "The variance of a product is no product of variances."),
        ],
        hints=[
            "Find the score, and write both f and h as polynomials in ε.",
            "Expand the mean of (f − c)² h² in powers of c. A baseline leaves the mean alone.",
        ],
        solution=r"""
        The score is

        <!-- given: q(z) = <<law>>; h(z) = ∂/∂(<<phi>>) log q(z) -->
        $$h(z) = <<score>>.$$

        At $<<parameter>> = <<at>>$, write everything in $\varepsilon$, multiply out, and keep the
        powers whose mean is not zero.

        <!-- given: \varepsilon ~ <<noise>>; z = <<path_here>>; f = <<f>>; h = <<score_here>> -->
        $$\begin{aligned}
        (f,\; h) &= \left(<<f_here>>,\; <<h_here>>\right) \\
        \mathbb E[h^2] &= <<hh_terms>> = <<hh>> \\
        \mathbb E[f h^2] &= <<fhh_terms>> = <<fhh>> \\
        \mathbb E[f^2 h^2] &= <<ffhh_terms>> = <<ffhh>>
        \end{aligned}$$

        The score has mean zero, so the estimate's mean is $g = <<g>>$ whatever $c$ is. Therefore

        $$\begin{aligned}
        \operatorname{Var}[(f - c)\, h]
        &= c^2\, \mathbb E[h^2] - 2c\, \mathbb E[f h^2] + \mathbb E[f^2 h^2] - <<(g)>>^2 \\
        &= <<answer>>.
        \end{aligned}$$
        """,
    )


def _best_baseline(moments: ScoreMoments, typical: sp.Rational) -> Part:
    best = moments.fhh / moments.hh
    return Part(
        "Which $c$ makes that variance least? Answer with the pair ($c$, least variance).",
        answer=[best, moments.variance(best)],
        points=1,
        mistakes=[
            Mistake(
                [typical, moments.variance(typical)],
                "The mean of f is a good baseline, but not the best: draws differ in their scores.",
            ),
            Mistake([-best, moments.variance(best)], "The baseline is taken away from f."),
            Mistake([best, moments.mean_square(best)], "The second entry is a mean square."),
        ],
        hints=["Your answer to (d) is a parabola in c.", "Set its derivative in c to zero."],
        solution=r"""
        Call the variance $W(c)$. It is a parabola, with the slope $<<variance_slope>>$, so it is
        least at $c = <<best>>$.

        <!-- also: W(c) = Var[(f - c) h] -->
        $$\left(\frac{\mathbb E[f h^2]}{\mathbb E[h^2]},\; W\left(<<best>>\right)\right)
        = <<answer>>$$

        The best baseline is a mean of $f$ weighted by $h^2$. The plain mean of $f$ is
        $<<typical>>$.
        """,
    )


def _obvious_baseline(g: sp.Rational, S: sp.Rational) -> Part:
    return Part(
        r"""
        Instead we take $S = <<S>>$ draws $z_j$, and use the mean $\bar f$ of their values of $f$ as
        the baseline. Find the expectation of $\frac1S \sum_j (f(z_j) - \bar f)\, h(z_j)$.
        """,
        answer=g * (1 - 1 / S),
        points=1,
        mistakes=[
            Mistake(g, "This baseline has each draw's own f in it, so it is not independent of h."),
            Mistake(g / S, "This is the share that the baseline takes away. What is left?"),
            Mistake(1 - 1 / S, "This is only the factor. What does it multiply?"),
        ],
        hints=[
            "All S terms have the same mean, so take one, and write out the baseline in it.",
            "One draw's f is independent of another draw's score, whose mean is zero.",
        ],
        solution=r"""
        Write $f_j$ and $h_j$ for the values at draw $j$. All $S$ terms have the same mean, so take
        the first. For $j \ne 1$, $\mathbb E[f_j h_1] = \mathbb E[f_j]\, \mathbb E[h_1] = 0$, so
        only the draw's own share of $\bar f$ counts. Since $\mathbb E[f_1 h_1] = g$,

        <!-- given: j = 1..S; \varepsilon_j ~ <<noise>>; fbar = sum_j f_j / S; g = <<g>> -->
        <!-- also: u(\varepsilon) = <<f_here>>; f_j = u(\varepsilon_j) -->
        <!-- also: v(\varepsilon) = <<h_here>>; h_j = v(\varepsilon_j) -->
        $$\mathbb E[(f_1 - \bar f)\, h_1] = \mathbb E[f_1 h_1] - \frac1S\, \mathbb E[f_1 h_1]
        = \frac{S - 1}{S}\, g.$$

        With $S = <<S>>$ and $g = <<g>>$, that is

        <!-- given: S = <<S>>; g = <<g>> -->
        $$\frac{S - 1}{S}\, g = <<answer>>.$$

        The estimate is biased towards zero. Leaving each draw out of its own baseline cures that.
        """,
    )


FAMILIES = [two_estimators]
