"""What varies in the problems of 18_diffusion: the chain, the data, and what is guessed."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Draw, Mistake, tex

x, z = sp.symbols("x z_2", real=True)


@dataclass(frozen=True)
class Chain:
    """q(z₁ | x) = N(a₁ x, b₁) and q(z₂ | z₁) = N(a₂ z₁, b₂)."""

    manner: str
    a1: sp.Expr
    b1: sp.Expr
    a2: sp.Expr
    b2: sp.Expr

    @property
    def signal(self) -> sp.Expr:
        """What multiplies x in z₂."""
        return self.a1 * self.a2

    @property
    def noise(self) -> sp.Expr:
        """The variance of z₂, given x."""
        return self.a2**2 * self.b1 + self.b2

    @property
    def v(self) -> sp.Expr:
        """The variance of q(z₁ | z₂, x)."""
        return 1 / (1 / self.b1 + self.a2**2 / self.b2)

    @property
    def k(self) -> sp.Expr:
        """What multiplies x in the mean of q(z₁ | z₂, x)."""
        return self.v * self.a1 / self.b1

    @property
    def mean(self) -> sp.Expr:
        return self.k * x + self.v * self.a2 / self.b2 * z


def adding(draw: Draw) -> Chain:
    b1, b2 = draw.number(1, 2, 3, 4, "1/2"), draw.number(1, 2, 3, 4, 6, 8)
    return Chain("adds noise, and does not shrink", sp.S.One, b1, sp.S.One, b2)


def preserving(draw: Draw) -> Chain:
    b1, b2 = (draw.number("1/2", "1/4", "3/4", "1/3", "2/3") for _ in range(2))
    return Chain("keeps a variance of 1 unchanged", sp.sqrt(1 - b1), b1, sp.sqrt(1 - b2), b2)


def shrinking(draw: Draw) -> Chain:
    a1, a2 = draw.number("1/2", 1, "2/3"), draw.number("1/2", "1/3")
    b1, b2 = draw.number(1, 2, 3, 4), draw.number(1, 2, "1/2")
    return Chain("shrinks, and adds noise", a1, b1, a2, b2)


@dataclass(frozen=True, kw_only=True)
class Data:
    """A distribution of x, with the posterior of x given z₂ and the words of the solution."""

    description: str
    centre: sp.Expr  # E[x]
    spread: sp.Expr  # Var[x]
    guess: sp.Expr  # E[x | z₂]
    doubt: sp.Expr  # Var[x | z₂ = 0]
    slip: Mistake  # in the guess
    given: str
    reason: str
    working: str
    shape: str


def normal(draw: Draw, q: Chain) -> Data:
    centre, spread = draw.number(0, 1, -1, 2, -2), draw.number(1, 2, 3, 4, "1/2")
    precision = 1 / spread + q.signal**2 / q.noise
    linear = centre / spread + q.signal * z / q.noise
    law = rf"\mathcal N\left({tex(centre)},\; {tex(spread)}\right)"
    return Data(
        description=rf"The data are $x \sim {law}$.",
        centre=centre,
        spread=spread,
        guess=sp.expand(linear / precision),
        doubt=1 / precision,
        slip=Mistake(linear, "The coefficient of x in its log posterior is not yet its mean."),
        given=f"x ~ {law}; z_2 | x ~ N({tex(q.signal * x)}, {tex(q.noise)})",
        reason=f"the posterior of $x$ is normal. Its precision is ${tex(precision)}$, and its mean "
        "is the coefficient of $x$ in its log density, divided by that",
        working=rf"\left({tex(linear)}\right) \Big/ \left({tex(precision)}\right)",
        shape="With normal data the true step is normal too, so this variance would make it exact.",
    )


def two_points(draw: Draw, q: Chain) -> Data:
    c = draw.number(1, 2, 3, "1/2")
    u = q.signal * c * z / q.noise  # half the log odds of c against −c
    up, down = rf"e^{{{tex(u)}}}", rf"e^{{{tex(-u)}}}"
    value = f"({tex(c)}) (2 b - 1)"
    return Data(
        description=f"In the data, $x$ is ${tex(c)}$ or ${tex(-c)}$, with equal probability.",
        centre=sp.S.Zero,
        spread=c**2,
        guess=c * sp.tanh(u),
        doubt=c**2,
        slip=Mistake(c * sp.tanh(2 * u), "Look again at the ½ in a normal's log density."),
        given=f"b ~ Bernoulli(1/2); x = {value}; "
        f"z_2 | b ~ N(({tex(q.signal)}) {value}, {tex(q.noise)})",
        reason=f"the two values of $x$ have probabilities in the ratio ${up} : {down}$, because "
        "the other terms of the square are the same for both",
        working=rf"{tex(c)} \cdot \frac{{{up} - {down}}}{{{up} + {down}}}",
        shape="The true step is a mixture of two normals, so no normal decoder is exact.",
    )


CHAINS = [adding, preserving, shrinking]
DATA = [normal, two_points]
TARGETS = [
    (
        r"the standard normal noise $\varepsilon$ in a draw of $z_2$ from (a)",
        lambda q: (z - q.signal * x) / sp.sqrt(q.noise),
    ),
    ("$x$ itself", lambda q: x),
    (
        r"the score $\partial \log q(z_2 \mid x) / \partial z_2$",
        lambda q: (q.signal * x - z) / q.noise,
    ),
]
