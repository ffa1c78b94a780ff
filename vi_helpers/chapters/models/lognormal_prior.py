"""The last two parts of `two_priors`, in which a lognormal prior loses the conjugacy."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from vi_helpers.chapters.models.conjugate_pairs import Observations
from vi_helpers.checking import Mistake, Part

z = sp.Symbol("z", real=True)


@dataclass(frozen=True)
class Lognormal:
    """The prior under which z = log θ is normal, with this mean and variance."""

    mu: sp.Rational
    variance: sp.Rational

    def log_density(self, z: sp.Expr) -> sp.Expr:
        """Of z, up to a constant."""
        return -((z - self.mu) ** 2) / (2 * self.variance)


def lognormal_values(
    data: Observations, prior: Lognormal, now: sp.Rational, proposal: sp.Rational
) -> dict[str, Any]:
    return {
        "mu": prior.mu,
        "variance": prior.variance,
        "densities_in_z": data.densities(sp.exp(z)),
        "log_likelihood": data.log_likelihood(z),
        "now": now,
        "proposal": proposal,
        "at_now": data.log_likelihood(now) + prior.log_density(now),
        "at_proposal": data.log_likelihood(proposal) + prior.log_density(proposal),
    }


def log_joint(data: Observations, prior: Lognormal) -> Part:
    log_likelihood, log_prior = data.log_likelihood(z), prior.log_density(z)
    return Part(
        r"""
        Now change the prior. Write $\theta = e^z$, and let $z$ be normal with mean $<<mu>>$ and
        variance $<<variance>>$. Find $\log p(x, z)$ for the same data, up to terms without $z$.
        """,
        answer=log_likelihood + log_prior,
        up_to_constant_in=[z],
        mistakes=[
            Mistake(log_likelihood, "This is the log likelihood. The joint has the prior too."),
            Mistake(
                -data.total * sp.exp(data.prior.sign * z) + log_prior,
                "The likelihood's factor in front of the exponential has θ in it too.",
            ),
            Mistake(log_likelihood + 2 * log_prior, "The normal's exponent has a factor ½."),
            Mistake(
                log_likelihood + log_prior / prior.variance,
                "The prior's variance is given, and not its standard deviation.",
            ),
            Mistake(
                log_likelihood + log_prior - z,
                "This uses the density of θ. The prior is stated for z itself.",
            ),
        ],
        hints=[
            "The log joint is the log likelihood plus the log prior.",
            "Put exp(z) for θ in the likelihood that you found for (a), and take its log.",
        ],
        solution=r"""
        Put $\theta = e^z$ in the likelihood from (a), take its log, and add the log prior.

        <!-- given: p(x, z) = <<densities_in_z>> N(z; <<mu>>, <<variance>>) -->
        <!-- const: z -->
        $$\begin{aligned}
        \log p(x, z) &= <<log_likelihood>> + \log \mathcal N\left(z; <<mu>>, <<variance>>\right)
            + \text{const} \\
        &= <<answer>> + \text{const}
        \end{aligned}$$

        A square and an exponential together make no named distribution. The conjugacy is lost.
        """,
    )


def metropolis(
    data: Observations, prior: Lognormal, now: sp.Rational, proposal: sp.Rational
) -> Part:
    from_data = data.log_likelihood(proposal) - data.log_likelihood(now)
    log_ratio = from_data + prior.log_density(proposal) - prior.log_density(now)
    return Part(
        r"""
        A Metropolis chain for $p(z \mid x)$ in the model of (d), with a symmetric proposal, is at
        $z = <<now>>$ and proposes $z' = <<proposal>>$. It moves with probability $\min(1, r)$,
        where $r$ is the Metropolis ratio. Find $\log r$.
        """,
        answer=log_ratio,
        points=1,
        mistakes=[
            Mistake(-log_ratio, "The ratio is upside down. The proposal goes on top."),
            Mistake(from_data, "This compares the likelihoods alone. The prior counts too."),
            Mistake(sp.exp(log_ratio), "This is r. Give its logarithm."),
        ],
        hints=[
            "The ratio compares the posterior at the two points, and the evidence cancels.",
            "The log of a ratio is a difference of logs, in which constants cancel too.",
        ],
        solution=r"""
        The evidence cancels from the ratio, and so does the constant in (d). Subtract the value of
        (d) at $z$ from its value at $z'$.

        <!-- given: f(z) = <<densities_in_z>> N(z; <<mu>>, <<variance>>) -->
        <!-- also: r = f(<<proposal>>) / f(<<now>>) -->
        $$\begin{aligned}
        \log r &= \left(<<at_proposal>>\right) - \left(<<at_now>>\right) \\
        &= <<answer>>
        \end{aligned}$$
        """,
    )
