"""Problems for 07_robbins_monro: what constant and shrinking steps do with a noisy direction."""

import sympy as sp

from vi_helpers.chapters.robbins_monro.directions import DIRECTIONS, Direction, phi
from vi_helpers.chapters.robbins_monro.schedules import SCHEDULES, Schedule, T, t
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex, tex_sum

d, kappa = sp.symbols("d kappa", real=True)
rho, V = sp.symbols("rho V", positive=True)

SETTING = r"""
<<story>>

The Robbins-Monro iterates are $\phi_t = \phi_{t-1} + \rho_t\, \hat g(\phi_{t-1})$, for
$t = 1, 2, \ldots$ Write $g(\phi)$ for the mean of $\hat g(\phi)$, and $\phi^*$ for the root of $g$.
"""


def noisy_steps(draw: Draw) -> Problem:
    g = draw.one_of(DIRECTIONS)(draw)
    schedule = draw.one_of(SCHEDULES)(draw.number(1, 2, 3, 4))
    start = draw.number(0, 1, 2, 4, 5, -1, -3)
    above, below = draw.number(1, 2, 3, "1/2"), draw.number(2, 3, 4, 5)
    draw.require(start != g.root and g.root != 0 and g.root.q <= 2)
    draw.require(g.noise.is_integer and g.steepness.is_integer)

    parts = [
        _root_and_slope(g),
        _one_step(g),
        _largest_step(g),
        _floor(g),
        _mean_iterate(g, schedule, start),
        _two_sums(above, below),
    ]
    draw.keep_small(*(part.answer for part in parts), most=40)

    values = {
        **g.numbers,
        "story": g.story,
        "remark": g.remark,
        "formula": g.formula,
        "given": g.given,
        "root": g.root,
        "slope": g.slope,
        "line": tex_sum(g.slope * g.root, -g.slope * phi),
        "gap": tex_sum(phi, -g.root),
        "at_error": tex_sum(g.root, d),
        "cross": -g.slope * d**2,
        "square": tex_sum(g.steepness * d**2, g.noise),
        "kept": _kept(g),
        "lost": 1 - _kept(g),
        "after": _kept(g) * V + g.noise * rho**2,
        "let_in": g.noise * rho**2,
        "start": start,
        "first_error": start - g.root,
        "step_size": schedule.share / g.slope,
        "share": schedule.share,
        "factors": schedule.factors,
        "left": schedule.left,
        "limit": schedule.left_for_good,
        "general": rf"\frac{{{tex(t**above)}}}{{(1 + {tex(t**below)})^\kappa}}",
        "below": below,
        "above": above,
        "power": tex_sum(below * kappa, -above),
    }
    return Problem("noisy steps towards a root", setting=SETTING, parts=parts, values=values)


def _kept(g: Direction) -> sp.Expr:
    """The factor by which one step multiplies the old mean square error."""
    return 1 - 2 * g.slope * rho + g.steepness * rho**2


def _root_and_slope(g: Direction) -> Part:
    return Part(
        r"Write $g(\phi) = -a\,(\phi - \phi^*)$. Find the pair $(\phi^*, a)$.",
        answer=[g.root, g.slope],
        points=1,
        mistakes=[
            Mistake([g.root, -g.slope], "The minus sign is already there, in front of a."),
            Mistake([g.slope * g.root, g.slope], "The first entry is g(0). Where is g zero?"),
            Mistake([g.root, 1], "The slope is 1 for a running mean. Look at φ's coefficient."),
        ],
        hints=[
            "Hold φ fixed, and average the direction over all that is random in it.",
            "The result is a straight line in φ. Find where it crosses zero, and how steeply.",
        ],
        solution=r"""
        Hold $\phi$ fixed, and average the direction.

        <!-- given: <<given>>; g(phi) = E[ghat(phi)] -->
        $$g(\phi) = \mathbb E\left[<<formula>>\right] = <<line>>$$

        This line is zero at $\phi^*$, and falls at the rate $a$. So $(\phi^*, a)$ is

        $$\left(-\frac{g(0)}{g'(0)},\; -g'(0)\right) = <<answer>>.$$
        """,
    )


def _one_step(g: Direction) -> Part:
    kept, let_in = _kept(g), g.noise * rho**2
    return Part(
        r"""
        Before a step of size $\rho$, the mean square error $\mathbb E[(\phi - \phi^*)^2]$ is $V$.
        Find it after the step, in terms of $V$ and $\rho$.
        """,
        answer=kept * V + let_in,
        mistakes=[
            Mistake(kept * V + g.noise, "The noise is multiplied by the step size too."),
            Mistake(kept * V, "The noise has mean zero, but its square does not."),
            Mistake(
                (1 - 2 * rho + (1 + g.scatter) * rho**2) * V + let_in,
                "The error shrinks like this only if the slope is 1.",
            ),
            Mistake(
                (1 - g.slope * rho) ** 2 * V + let_in,
                "The error's coefficient is random too. Its mean square is not its mean, squared.",
            ),
        ],
        hints=[
            "If the error is d before the step, then it is d + ρĝ after. Square that.",
            "With d held fixed, find the means of ĝ and of ĝ². Then average over d.",
        ],
        solution=r"""
        Let the error be $d$ before the step, so that it is $d + \rho\, \hat g$ after, with $\hat g$
        taken at $\phi = <<at_error>>$. The step's randomness is fresh, so first hold $d$ fixed.
        A mean square is a variance plus the square of a mean. <<remark>> So

        $$\begin{aligned}
        \mathbb E[d \cdot \hat g(<<at_error>>)] &= <<cross>> \\
        \mathbb E[\hat g(<<at_error>>)^2] &= <<square>>
        \end{aligned}$$

        Now expand the square, and average over $d$ too, with $\mathbb E[d^2] = V$.

        <!-- also: d ~ N(c, w^2); V = c^2 + w^2 -->
        $$\mathbb E[(d + \rho \cdot \hat g(<<at_error>>))^2] = <<answer>>$$
        """,
    )


def _largest_step(g: Direction) -> Part:
    limit = 2 * g.slope / g.steepness
    return Part(
        r"""
        With a constant step size $\rho > 0$, the mean square error settles at a finite value
        exactly when $\rho$ is below a certain limit. Find that limit.
        """,
        answer=limit,
        inequality=rho < limit,
        points=1,
        mistakes=[
            Mistake(limit / 2, "This step keeps least of the old error. Longer ones settle too."),
            Mistake(2 / g.slope, "That keeps the mean error in check, but not its mean square."),
            Mistake(2, "That is the limit for a running mean, whose direction is x − φ."),
        ],
        hints=[
            "In (b), each step multiplies V by a factor, and adds a constant.",
            "Repeating that settles only if the factor is less than 1.",
        ],
        solution=r"""
        Each step multiplies $V$ by $<<kept>>$, and adds a constant. That settles exactly when the
        factor is below 1, which it is from $\rho = 0$ until it is 1 again. For $\rho > 0$,

        <!-- given: rho > 0 -->
        $$<<kept>> = 1 \iff \rho = <<answer>>.$$
        """,
    )


def _floor(g: Direction) -> Part:
    floor = g.noise * rho / (2 * g.slope - g.steepness * rho)
    common = sp.gcd([g.noise, 2 * g.slope, g.steepness])
    return Part(
        r"For $\rho$ below that limit, find the value at which it settles, in terms of $\rho$.",
        answer=g.noise / common * rho / ((2 * g.slope - g.steepness * rho) / common),
        mistakes=[
            Mistake(g.noise * rho**2, "This is one step's noise. Earlier steps' noise lingers."),
            Mistake(g.noise * rho / (2 * g.slope), "This is right only as ρ → 0. Keep every term."),
            Mistake(floor / rho, "The noise that a step lets in has a factor of ρ², and not ρ."),
        ],
        hints=[
            "Once it has settled, one more step leaves it unchanged.",
            "Set your answer to (b) equal to V, and solve for V.",
        ],
        solution=r"""
        At the noise floor, one more step leaves $V$ unchanged.

        <!-- given: rho > 0 -->
        $$\begin{aligned}
        V &= <<after>> \\
        <<(lost)>> V &= <<let_in>> \\
        V &= <<answer>>
        \end{aligned}$$

        Shorter steps lower the floor, but no constant step removes it.
        """,
    )


def _mean_iterate(g: Direction, schedule: Schedule, start: sp.Rational) -> Part:
    error, left = start - g.root, schedule.left
    return Part(
        r"""
        Now start at $\phi_0 = <<start>>$, and take steps of $\rho_t = <<step_size>>$. Find
        $\mathbb E[\phi_T]$, in terms of $T$, with no sum or product sign.
        """,
        answer=g.root + error * left,
        mistakes=[
            Mistake(error * left, "This is the mean error. The iterate is the root plus that."),
            Mistake(g.root + start * left, "What shrinks is the distance from the root, not φ₀."),
            Mistake(
                g.root + error * left.xreplace({T: T - 1}),
                "The count is out by one. Try your formula at T = 0 and at T = 1.",
            ),
            Mistake(g.root, "The direction is unbiased, but the iterate remembers its start."),
        ],
        hints=[
            "Each step multiplies the mean error by a factor. Write it as a single fraction.",
            "Factorise it, and write out the first few factors of the product. Most of it cancels.",
        ],
        solution=r"""
        Since $g$ is a straight line, step $t$ multiplies the mean error by $1 - a\rho_t$:

        <!-- given: <<given>>; t > 0; rho_t = <<step_size>> -->
        $$\mathbb E[<<gap>> + \rho_t \cdot \hat g(\phi)]
        = \left(1 - <<share>>\right) \left(<<gap>>\right).$$

        In the product of these factors, all but a few numerators cancel against denominators.

        <!-- given: t = 1..T -->
        $$\prod_{t=1}^T \left(1 - <<share>>\right) = \prod_{t=1}^T <<factors>> = <<left>>$$

        The first error is $e_0 = <<first_error>>$, so $\mathbb E[\phi_T]$ is

        <!-- also: phi_0 = <<start>>; e_0 = phi_0 - <<(root)>> -->
        $$<<root>> + e_0 \prod_{t=1}^T \left(1 - <<share>>\right) = <<answer>>.$$

        The start is forgotten only if the product tends to zero, which needs
        $\sum_t \rho_t = \infty$. Here it tends to $<<limit>>$.
        """,
    )


def _two_sums(above: sp.Rational, below: sp.Rational) -> Part:
    def ends(low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
        """The values of κ at which the steps decay with these powers of t."""
        return [(low + above) / below, (high + above) / below]

    half = sp.S.Half
    return Part(
        r"""
        The schedule $\rho_t = <<general>>$ meets both of Robbins and Monro's conditions on the step
        sizes for an interval of values of $\kappa$. Find its ends, as the pair (lower, upper).
        """,
        answer=ends(half, 1),
        mistakes=[
            Mistake([half, 1], "That is for t to the power −κ. What power of t is this schedule?"),
            Mistake([half / below, 1 / below], "The numerator grows with t too."),
            Mistake(ends(0, 1), "Steps that tend to zero may still have squares that sum to ∞."),
            Mistake(ends(1, 2), "It is the squares that need a finite sum, and not the steps."),
        ],
        hints=[
            "The steps must have an infinite sum, and their squares a finite one.",
            "For large t the schedule is close to a power of t. When has a power a finite sum?",
        ],
        solution=r"""
        Take the power of $t$ out of the bracket:

        <!-- given: t > 0 -->
        $$<<general>> = t^{-(<<power>>)} \left(1 + t^{-<<below>>}\right)^{-\kappa}.$$

        The last factor tends to 1, so the steps decay like $t^{-r}$, with $r = <<power>>$. Their
        sum is infinite when $r \le 1$, and the sum of their squares is finite when $2r > 1$. So the
        ends are the $\kappa_1$ at which $r = \frac12$, and the $\kappa_2$ at which $r = 1$:

        <!-- given: r(kappa) = <<power>>; 1/2 = r(kappa_1); 1 = r(kappa_2) -->
        $$(\kappa_1, \kappa_2) = <<answer>>.$$

        The upper end belongs to the interval, and the lower does not.
        """,
    )


FAMILIES = [noisy_steps]
