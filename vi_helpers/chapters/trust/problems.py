"""Problems for 10_trusting_the_fit: mend and judge a mean-field fit to a model from pairs.py."""

import inspect

import sympy as sp

from vi_helpers.chapters.trust.pairs import MODELS, Gammas, Model, Normals, Pair
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex, tex_sum

t, s1, s2 = sp.symbols("t s1 s2", real=True)
alpha = sp.Symbol("alpha", positive=True)
Posterior = Normals | Gammas

SETTING = r"""
We approximate the posterior by the product $q_1(y_1)\, q_2(y_2)$ with the largest ELBO. Write $m_1$
and $m_2$ for the means of the two factors. Coordinate ascent ends at $m_1 = <<m1>>$ and
$m_2 = <<m2>>$.
"""


def narrow_fit(draw: Draw) -> Problem:
    model = draw.one_of(MODELS)(draw)
    p = model.posterior
    draw.require(p.means[0] not in (0, p.means[1]) and all(mean.q <= 9 for mean in p.means))

    (v1, v2), (y1, y2), (m1, m2) = p.variances, p.y, p.m
    narrowing = 1 - p.coupling**2 * v1 * v2
    response = v1 / narrowing, -p.coupling * v2 * v1 / narrowing
    threshold = p.decay / p.growth
    draw.require(threshold <= 12 and threshold != 2)  # at 2, Pareto k is on the edge of its table
    draw.keep_small(response, narrowing, threshold, p.growth, most=48)

    pushes = t - p.coupling * m2, -p.coupling * m1
    parts = [
        _tilted_updates(model, pushes),
        _response(p, response),
        _narrowing(narrowing, response),
        _log_ratio(model),
        _threshold(p, threshold),
    ]
    draw.keep_small(*(part.answer for part in parts), most=48)

    values = model.numbers | {
        "m1": p.means[0],
        "m2": p.means[1],
        "log_posterior": tex_sum(*p.terms(0, 0), *p.terms(1, 0), -p.coupling * y1 * y2),
        "log_q1": tex_sum(*p.terms(0, pushes[0])),
        "log_q2": tex_sum(*p.terms(1, pushes[1])),
        "q1": p.factor(0, -p.coupling * p.means[1]),
        "divided": rf"{tex(v1)} \Big/ {tex(response[0])}",
        "variance": response[0],
        "pareto_k": 1 / threshold,
    }
    setting = f"{inspect.cleandoc(model.story)} {p.CONVENTION}\n{SETTING}"
    return Problem(model.title, setting=setting, parts=parts, values=values)


FAMILIES = [narrow_fit]


def _tilted_updates(model: Model, pushes: Pair) -> Part:
    p = model.posterior

    def updates(first: sp.Expr, second: sp.Expr) -> Pair:
        return p.update(0, first), p.update(1, second)

    return Part(
        r"""
        Tilt the posterior, by adding $t y_1$ to its log for a small $t$. Find the coordinate update
        of $m_1$, in terms of $t$ and $m_2$, and that of $m_2$, in terms of $m_1$. Keep $m_1$ and
        $m_2$ as symbols, and answer with the pair (new $m_1$, new $m_2$).
        """,
        answer=updates(*pushes),
        mistakes=[
            Mistake(updates(pushes[0] - t, pushes[1]), "The first update leaves out the tilt."),
            Mistake(updates(pushes[0] - 2 * t, pushes[1]), "Look at the sign of the tilt."),
            Mistake(updates(pushes[0], pushes[1] + t), "The tilt has no y₂ in it."),
            Mistake(updates(2 * t - pushes[0], -pushes[1]), "Look at the sign of the y₁y₂ term."),
            p.misread_updates(pushes),
        ],
        hints=[
            "Write out the log joint with the observed x in it, and add the tilt.",
            "For each factor keep its own terms, put in the other's mean, and name the family.",
        ],
        solution=rf"""
        Add up the logs of the model's densities, and keep the terms with an unknown.

        <!-- given: {p.DOMAIN}p(y_1, y_2 | x) ∝ {model.density} -->
        <!-- const: y_1, y_2 -->
        $$\log p(y_1, y_2 \mid x) = <<log_posterior>> + \text{{const}}$$

        Add $t y_1$. Each unknown meets the other only in a product, so averaging over the other
        just puts in its mean. Up to constants, $\log q_1$ is $<<log_q1>>$, and $\log q_2$ is
        $<<log_q2>>$. {p.READING}

        <!-- given: q_1(y_1) = {p.factor(0, pushes[0])}; q_2(y_2) = {p.factor(1, pushes[1])} -->
        <!-- also: {p.DOMAIN}-0.5 < t < 0.5 -->
        $$\left(\mathbb E_{{q_1}}[y_1],\; \mathbb E_{{q_2}}[y_2]\right) = <<answer>>$$
        """,
    )


def _response(p: Posterior, response: Pair) -> Part:
    (v1, v2), (variance, covariance) = p.variances, response
    moved1, moved2 = p.means[0] + s1 * t, p.means[1] + s2 * t
    slope1, slope2 = tex_sum(v1, -p.coupling * v1 * s2), tex(-p.coupling * v2 * s1)
    echo = p.coupling**2 * v1 * v2
    return Part(
        r"""
        Find the estimates that linear response gives of the posterior's $\operatorname{Var} y_1$
        and $\operatorname{cov}(y_2, y_1)$. Answer with the pair of numbers, in that order.
        """,
        answer=response,
        points=3,
        mistakes=[
            Mistake([v1, 0], "These are q's own. Tilt, and let both means move."),
            Mistake(
                [v1, -p.coupling * v2 * v1],
                "This is one sweep. When m₂ moves, m₁ moves again: both updates must hold at once.",
            ),
            Mistake([variance, -covariance], "Look at the sign: which way does m₂ go as m₁ rises?"),
            Mistake(
                [entry * (1 - echo) / (1 + echo) for entry in response],
                "Look at the signs in your two equations. When m₂ gives way, m₁ moves further.",
            ),
        ],
        hints=[
            "Each estimate is the slope in t, at t = 0, of a mean at the tilted optimum.",
            "Both updates hold for every t. Differentiate them, and put in the untilted means.",
        ],
        solution=rf"""
        The estimates are the slopes $s_1 = dm_1/dt$ and $s_2 = dm_2/dt$ at $t = 0$. To first order
        in $t$, the tilted optimum has $m_1 = {tex(moved1)}$ and $m_2 = {tex(moved2)}$. Put these
        into the two updates in (a), call the results $f_1(t)$ and $f_2(t)$, and differentiate.

        <!-- given: f_1(t) = {tex(p.update(0, t - p.coupling * moved2))} -->
        <!-- also: f_2(t) = {tex(p.update(1, -p.coupling * moved1))} -->
        $$f_1'(0) = {slope1}, \qquad f_2'(0) = {slope2}$$

        At the optimum an update changes nothing, so these are $s_1$ and $s_2$ themselves. Putting
        one equation into the other gives

        <!-- given: s_1 = {slope1}; s_2 = {slope2} -->
        $$(s_1, s_2) = <<answer>>.$$

        {p.QUALITY}
        """,
    )


def _narrowing(narrowing: sp.Rational, response: Pair) -> Part:
    return Part(
        """
        What is the variance of $y_1$ under the untilted $q_1$, as a fraction of the variance that
        you estimated in (b)?
        """,
        answer=narrowing,
        points=1,
        mistakes=[
            Mistake(1 / narrowing, "This is upside down. Mean field is too narrow, not too wide."),
            Mistake(sp.sqrt(narrowing), "That is the width ratio, which compares the sds."),
            Mistake(narrowing * response[0], "That is q's variance. Compare it with (b)."),
        ],
        hints=[
            "Put t = 0 and the optimum's m₂ into the factor that you found in (a).",
            "Its family gives its variance. The estimate is the first entry in (b).",
        ],
        solution=r"""
        Put $t = 0$ and $m_2 = <<m2>>$ into (a), and $q_1$ is $<<q1>>$.

        <!-- given: q_1(y_1) = <<q1>>; s_1 = <<variance>> -->
        $$\frac{\operatorname{Var}_{q_1}[y_1]}{s_1} = <<divided>> = <<answer>>$$

        The variance of $q_1$ is the slope that $m_1$ would have if $m_2$ were held still.
        """,
    )


def _log_ratio(model: Model) -> Part:
    p = model.posterior
    y1, own = p.y[0], p.terms(0, 0)
    log_marginal, log_q = sum(own) + p.log_integral, p.terms(0, -p.coupling * p.means[1])
    marginal_terms = tex_sum(*own, p.log_integral)
    return Part(
        r"""
        To judge $q_1$, take the importance ratio $w(y_1) = p(y_1 \mid x)/q_1(y_1)$, where
        $p(y_1 \mid x)$ is the exact marginal posterior and nothing is tilted. Find $\log w(y_1)$ in
        terms of $y_1$, up to an added constant.
        """,
        answer=p.log_ratio,
        up_to_constant_in=[y1],
        mistakes=[
            Mistake(-p.log_ratio, "This is upside down. The ratio is the posterior over q₁."),
            Mistake(log_marginal, "This is the log of the marginal alone. Take away that of q₁."),
            Mistake(
                sum(own) - sum(log_q),
                "This drops the terms with y₂. Their integral over y₂ depends on y₁.",
            ),
        ],
        hints=[
            "Integrate the joint over y₂. For a fixed y₁, its terms in y₂ are of a known family.",
            "That family's normalising constant gives the integral. Then subtract log q₁.",
        ],
        solution=rf"""
        Integrate the joint over $y_2$, by {p.INTEGRAL}.

        <!-- given: {p.DOMAIN}p(y_1, y_2, x) = {model.density}; q_1(y_1) = <<q1>> -->
        <!-- const: y_1 -->
        $$\log {p.OVER_Y2} p(y_1, y_2, x)\, dy_2 = {marginal_terms} + \text{{const}}$$

        That is $\log p(y_1 \mid x)$. From it take $\log q_1$, which is ${tex_sum(*log_q)}$ and a
        constant.

        <!-- also: w(y_1) = {p.OVER_Y2} p(y_1, y_2, x) dy_2 / q_1(y_1) -->
        $$\log w(y_1) = <<answer>> + \text{{const}}$$

        The ratio grows without limit: far out, $q_1$ has too little mass.
        """,
    )


def _threshold(p: Posterior, threshold: sp.Rational) -> Part:
    coefficient = tex_sum(p.growth * alpha, -p.decay)
    log_integrand = tex_sum(rf"\left({coefficient}\right) {tex(p.tail)}", *p.slower_terms(alpha))
    return Part(
        r"""
        The moment $\mathbb E_{q_1}[w^\alpha]$ is finite for every positive $\alpha$ below a certain
        number, and infinite for every $\alpha$ above it. Find that number.
        """,
        answer=threshold,
        mistakes=[
            Mistake(1 / threshold, "This is Pareto k. A heavier tail has fewer finite moments."),
            Mistake(threshold - 1, "This averages over the posterior. The draws come from q₁."),
            Mistake(
                threshold / (threshold - 1),
                "This has the posterior's own tail in place of the ratio's, which is a difference.",
            ),
        ],
        hints=[
            "The moment is the integral of q₁ times a power of w. Look at the log of that product.",
            "Only its fastest-growing term in y₁ matters. When is that term negative?",
        ],
        solution=rf"""
        The moment is $\int q_1 w^\alpha\, dy_1$. Far out, $\log q_1$ is ruled by its term
        ${tex(-p.decay * p.tail)}$, and $\log w$ by ${tex(p.growth * p.tail)}$. So the integral is
        finite while the coefficient of ${tex(p.tail)}$ in $\log q_1 + \alpha \log w$ is negative.

        <!-- given: {p.DOMAIN}q_1(y_1) = <<q1>>; log w(y_1) = {tex(p.log_ratio)} + const -->
        <!-- const: y_1 -->
        $$\log q_1(y_1) + \alpha \log w(y_1) = {log_integrand} + \text{{const}}$$

        That coefficient changes sign at

        <!-- given: {coefficient} = 0 -->
        $$\alpha = <<answer>>.$$

        Pareto $k$ is one over this, $<<pareto_k>>$. {_reading(1 / threshold)}
        This judges $y_1$ alone. The ratios for $y_1$ and $y_2$ together have a tail at least as
        heavy.
        """,
    )


def _reading(k: sp.Rational) -> str:
    if k < sp.Rational(1, 2):
        return "That is below 0.5: the ratios have a finite variance, and reweighting works well."
    if k <= sp.Rational(7, 10):
        return "The ratios have no finite variance, but from 0.5 to 0.7 they are usable, with care."
    return "That is above 0.7: a few draws swamp the rest, and the fit should not be trusted."
