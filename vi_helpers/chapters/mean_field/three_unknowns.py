"""Coordinate ascent on three coupled unknowns: its updates, its speed, and the KL it leaves."""

from typing import Any

import sympy as sp

from vi_helpers.chapters.mean_field.networks import (
    READINGS,
    UNKNOWNS,
    Network,
    Readings,
    chain,
    fork,
    precision_of,
    shared_cause,
)
from vi_helpers.checking import Draw, Mistake, Part, Problem, tex_sum

MEANS = list(sp.symbols("m1 m2 m3", real=True))
ERRORS = sp.symbols("delta1 delta2 delta3", real=True)

SETTING = r"""
<<story>> The joint density is the product of these five normals, in which the second argument is
the variance:

$$<<priors>>,$$

$$<<readings>>.$$

Only $x = (x_1, x_2)$ is observed. We approximate the posterior of $y = (y_1, y_2, y_3)$ by
$q(y) = q_1(y_1)\, q_2(y_2)\, q_3(y_3)$, and write $m_i$ for the mean of $q_i$. A sweep of
coordinate ascent updates $q_1$, then $q_2$, then $q_3$, each by the mean-field rule.
"""


def three_unknowns(draw: Draw) -> Problem:
    network = draw.one_of([chain, fork, shared_cause])(draw)
    observed = {x: draw.number(3, 1, 2, 4, 6, -1, -2, -3) for x in READINGS}
    start = [draw.number(1, 0, -1, 2) for _ in UNKNOWNS]
    swept = network.sweep(observed, start)
    draw.require(all(new != old for new, old in zip(swept, start, strict=True)))
    draw.keep_small(swept, network.rate)

    parts = [
        _precision(network),
        _factor(network),
        _one_sweep(network, observed, start),
        _rate(network),
        _gap(network),
    ]
    values = _model(network) | _updates(network, observed, start) | _convergence(network)
    return Problem(f"three unknowns, {network.shape}", setting=SETTING, parts=parts, values=values)


def _model(network: Network) -> dict[str, Any]:
    densities = " ".join(normal.density for normal in network.normals)
    squares = " + ".join(normal.square for normal in network.normals)
    return {
        "normals": network.normals,
        "story": network.story,
        "priors": r", \quad ".join(normal.statement for normal in network.priors),
        "readings": r", \quad ".join(normal.statement for normal in network.readings),
        "joint": f"p(y, x) = {densities}",
        "log_joint": f"f(y_1, y_2, y_3) = -({squares}) / 2",
        "prior_squares": " + ".join(normal.square for normal in network.priors),
        "reading_squares": " + ".join(normal.square for normal in network.readings),
        "linear": tex_sum(*(h * y for h, y in zip(network.linear, UNKNOWNS, strict=True))),
        "row": [UNKNOWNS],
        "column": [[y] for y in UNKNOWNS],
        "h": network.hub + 1,
        "i": network.ends[0] + 1,
        "j": network.ends[1] + 1,
    }


def _updates(network: Network, observed: Readings, start: list[sp.Expr]) -> dict[str, Any]:
    hub, diagonal = network.hub, network.precision[network.hub][network.hub]
    values = {
        "quadratic": -diagonal * UNKNOWNS[hub] ** 2 / 2,
        "slope": diagonal * network.update(hub, MEANS),
        "hub_variance": 1 / diagonal,
        "observed": list(observed.values()),
        "start": start,
    }
    for i, mean in enumerate(start):
        values[f"start{i + 1}"] = mean
        values[f"update{i + 1}"] = network.update(i, MEANS).xreplace(observed)
    return values


def _convergence(network: Network) -> dict[str, Any]:
    hub, (i, j) = network.hub, network.ends
    names = ["y_1", "y_2", "y_3"]
    diagonal = [network.precision[k][k] for k in range(3)]
    return {
        "to_i": network.share(i, hub) * ERRORS[hub],
        "to_j": network.share(j, hub) * ERRORS[hub],
        "back": tex_sum(*(network.share(hub, end) * ERRORS[end] for end in network.ends)),
        "new_errors": ", ".join("epsilon" if k == hub else f"delta_{k + 1}" for k in range(3)),
        "round_trips": tex_sum(*network.round_trips),
        "hessian": [[f"d/d{a} (d/d{b} f(y_1, y_2, y_3))" for b in names] for a in names],
        "variances": sp.diag(*(1 / entry for entry in diagonal)),
        "product": sp.prod(diagonal),
        "determinant": sp.prod(diagonal) * (1 - network.rate),
    }


def _precision(network: Network) -> Part:
    def off_diagonal_times(factor: int) -> list[list[sp.Rational]]:
        return [
            [entry if i == j else factor * entry for j, entry in enumerate(row)]
            for i, row in enumerate(network.precision)
        ]

    return Part(
        r"Find the $3 \times 3$ precision matrix $\Lambda$ of the exact posterior $p(y \mid x)$.",
        answer=network.precision,
        mistakes=[
            Mistake(precision_of(network.priors), "This is the prior's. The readings add to it."),
            Mistake(precision_of(network.readings), "This leaves out the prior."),
            Mistake(off_diagonal_times(-1), "Look at the signs of the cross terms."),
            Mistake(off_diagonal_times(2), "Each cross term is shared between two entries."),
        ],
        hints=[
            "As a function of y, the log posterior is the log joint plus a constant.",
            "Add the five log densities, and match the terms of second order with −½ yᵀΛy.",
        ],
        solution=r"""
        As a function of $y$, the posterior is proportional to the joint. Each normal brings
        one square, divided by its variance.

        <!-- given: <<joint>> -->
        <!-- const: y_1, y_2, y_3 -->
        $$\begin{aligned}
        -2 \log p(y, x) &= <<prior_squares>> \\
        &\quad + <<reading_squares>> + \text{const}
        \end{aligned}$$

        Multiply out. The coefficient of $y_i^2$ is $\Lambda_{ii}$, and that of $y_i y_j$ is
        $2\Lambda_{ij}$. So $\Lambda$ is the matrix in

        $$\begin{aligned}
        \log p(y, x) &= -\frac12 <<row>> <<answer>> <<column>> \\
        &\quad + \left(<<linear>>\right) + \text{const}.
        \end{aligned}$$
        """,
    )


def _factor(network: Network) -> Part:
    hub = network.hub
    mean, variance = network.update(hub, MEANS), 1 / network.precision[hub][hub]
    return Part(
        r"""
        With $q_<<i>>$ and $q_<<j>>$ held fixed, the best $q_<<h>>$ is normal. Find the pair
        (mean, variance), in terms of $m_<<i>>$, $m_<<j>>$ and, if they are needed, $x_1$ and $x_2$.
        """,
        answer=[mean, variance],
        mistakes=[
            Mistake([mean, 1 / variance], "The second entry is the precision, 1/variance."),
            Mistake([mean / variance, variance], "The linear term's coefficient is mean/variance."),
            Mistake(
                [network.update(hub, [-each for each in MEANS]), variance],
                "Look at the signs of the cross terms: the log joint has −Λᵢⱼ yᵢ yⱼ.",
            ),
            Mistake(
                [mean, variance / (1 - network.rate)],
                "That is the exact posterior's variance. A factor's is smaller.",
            ),
        ],
        hints=[
            "Average the log joint over the other two unknowns, and keep the terms with this one.",
            "A normal's log density is −y²/(2σ²) + (m/σ²) y + const. Match the coefficients.",
        ],
        solution=r"""
        Keep the terms of the log joint that have $y_<<h>>$ in them. They are linear in the other
        two unknowns, so averaging replaces those by their means.

        <!-- given: <<joint>>; q_<<i>>(y_<<i>>); q_<<j>>(y_<<j>>) -->
        <!-- also: m_<<i>> = E_{q_<<i>>}[y_<<i>>]; m_<<j>> = E_{q_<<j>>}[y_<<j>>] -->
        <!-- const: y_<<h>> -->
        $$\begin{aligned}
        \mathbb E_{q_<<i>>}\big[\mathbb E_{q_<<j>>}[\log p(y, x)]\big]
        &= <<quadratic>> + <<(slope)>>\, y_<<h>> + \text{const}
        \end{aligned}$$

        That is $\log q_<<h>>$. In a normal's log density, $y^2$ has the coefficient
        $-1/(2\sigma^2)$ and $y$ has $m/\sigma^2$. So the mean and the variance are

        $$\left(<<hub_variance>> <<(slope)>>,\; <<hub_variance>>\right) = <<answer>>.$$
        """,
    )


def _one_sweep(network: Network, observed: Readings, start: list[sp.Expr]) -> Part:
    swept = network.sweep(observed, start)
    return Part(
        r"""
        The readings are $x = <<observed>>$, and the means start at $(m_1, m_2, m_3) = <<start>>$.
        Find $(m_1, m_2, m_3)$ after one sweep.
        """,
        answer=swept,
        mistakes=[
            Mistake(
                [network.update(i, start).xreplace(observed) for i in range(3)],
                "Each update must use the newest means, and not those from the start of the sweep.",
            ),
            Mistake(
                network.sweep(observed, [sp.S.Zero] * 3),
                "This sweep starts from zero, and not from the means that are given.",
            ),
            Mistake(network.sweep(observed, swept), "This is two sweeps."),
        ],
        hints=[
            "Find the other two updates in the same way as in (b).",
            "Apply them in order. Each one uses the newest values of the other means.",
        ],
        solution=r"""
        The other two updates are found as in (b). With these readings, the new means are

        <!-- given: <<log_joint>>; (x_1, x_2) = <<observed>> -->
        <!-- also: d/d mtilde_1 f(mtilde_1, m_2, m_3) = 0 -->
        $$\tilde m_1 = <<update1>>,$$

        <!-- also: d/d mtilde_2 f(m_1, mtilde_2, m_3) = 0 -->
        $$\tilde m_2 = <<update2>>,$$

        <!-- also: d/d mtilde_3 f(m_1, m_2, mtilde_3) = 0 -->
        $$\tilde m_3 = <<update3>>.$$

        Apply them in order, each with the newest values of the others.

        <!-- given: u(m_2, m_3) = <<update1>>; m_1 = u(<<start2>>, <<start3>>) -->
        <!-- also: v(m_1, m_3) = <<update2>>; m_2 = v(m_1, <<start3>>); m_3 = <<update3>> -->
        $$(m_1, m_2, m_3) = <<answer>>$$
        """,
    )


def _rate(network: Network) -> Part:
    rate = network.rate
    return Part(
        r"""
        The error in a mean is its value minus its value at the optimum. From the second sweep on,
        each sweep multiplies the error in $m_<<h>>$ by the same number. Find that number.
        """,
        answer=rate,
        mistakes=[
            Mistake(1 / rate, "The error is divided by this. What is it multiplied by?"),
            *(
                Mistake(trip, "The error comes back through both of the other means.")
                for trip in network.round_trips
            ),
            Mistake(
                sum(network.share(network.hub, end) for end in network.ends),
                "The other two errors are not equal to this one. Find them from their own updates.",
            ),
        ],
        hints=[
            "Subtract the optimum from both sides of each update. The readings drop out.",
            "Follow this mean's error into each of the other two means, and back again.",
        ],
        solution=r"""
        The optimum satisfies every update. Subtract it, and the readings drop out, which leaves the
        same updates for the errors $\delta_i$. Between two updates of $m_<<h>>$, each of the other
        means is updated once, from $m_<<h>>$ alone. So the next error in $m_<<h>>$, $\epsilon$,
        follows from

        <!-- given: <<log_joint>>; x_1 = 0; x_2 = 0 -->
        <!-- also: d/d delta_<<i>> f(delta_1, delta_2, delta_3) = 0 -->
        <!-- also: d/d delta_<<j>> f(delta_1, delta_2, delta_3) = 0 -->
        <!-- also: d/d epsilon f(<<new_errors>>) = 0 -->
        $$\begin{aligned}
        \delta_<<i>> &= <<to_i>>, \qquad \delta_<<j>> = <<to_j>> \\
        \epsilon &= <<back>> = \left(<<round_trips>>\right) \delta_<<h>>
            = <<answer>>\, \delta_<<h>>.
        \end{aligned}$$
        """,
    )


def _gap(network: Network) -> Part:
    gap = sp.log(1 / (1 - network.rate)) / 2
    return Part(
        r"Find $\mathrm{KL}\big(q(y) \,\|\, p(y \mid x)\big)$ once the sweeps have converged.",
        answer=gap,
        mistakes=[
            Mistake(2 * gap, "The formula's factor ½ is missing."),
            Mistake(-gap, "A KL is never negative. Which determinant goes on top?"),
            Mistake(gap + sp.Rational(3, 2), "The term −d is missing, and here d = 3."),
            Mistake(0, "The means become exact, but q still lacks the posterior's correlations."),
        ],
        hints=[
            "Use the KL between two Gaussians. At the optimum, their means agree.",
            "With equal means it is ½ [tr(Λ Σ_q) − d − log(det Λ · det Σ_q)], in d dimensions.",
        ],
        solution=r"""
        At the optimum $q$ has the exact means, and its covariance $\Sigma_q$ is diagonal, with the
        entries $1/\Lambda_{ii}$. In the KL between two Gaussians, the term for the means is then
        zero, and the trace cancels the dimension.

        <!-- given: <<log_joint>>; Lambda = -<<hessian>>; Sigma_q = <<variances>> -->
        $$\operatorname{tr}(\Lambda \Sigma_q) = 3, \qquad \det \Lambda = <<determinant>>, \qquad
        \det \Sigma_q = \frac{1}{<<product>>}$$

        Only the determinants remain, and the KL is

        $$-\frac12 \log\left(\det(\Lambda) \det(\Sigma_q)\right) = <<answer>>.$$

        This is $-\frac12 \log(1 - r)$, where $r$ is the number in (d). The coupling that slows the
        sweeps also makes their result worse.
        """,
    )
