"""The noisy directions of this chapter's problems. Each has a mean that is a straight line."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Draw, tex, tex_sum

phi, x, z, u, eps = sp.symbols("phi x z u varepsilon", real=True)


@dataclass(frozen=True)
class Direction:
    """Its mean is −slope · e, where e = φ − root, and its variance is noise + scatter · e².

    `story` defines it for the student. `formula` and `given` do so for the worked solution, which
    adds the `remark` where it squares the direction.
    """

    story: str
    formula: str
    given: str
    numbers: dict[str, sp.Expr]
    root: sp.Rational
    slope: sp.Rational
    noise: sp.Rational
    scatter: sp.Rational = sp.S.Zero
    remark: str = ""

    @property
    def steepness(self) -> sp.Rational:
        """The coefficient of e² in the direction's mean square."""
        return self.slope**2 + self.scatter


def reparameterised(draw: Draw) -> Direction:
    slope, root = draw.number(2, 3, 4, 5, 6, 1), draw.number(1, 2, 3, -1, -2, "1/2", "3/2")
    sd = draw.number(1, 2, "1/2")
    log_joint = tex_sum(slope * root * z, -slope * z**2 / 2)
    return Direction(
        story=rf"""A model has $\log p(x, z) = {log_joint} + \text{{const}}$, and we fit the mean of
$q(z) = \mathcal N(\phi, {tex(sd**2)})$, whose variance is held fixed. The direction $\hat g(\phi)$
is the reparameterised estimate of the ELBO's derivative in $\phi$, from one fresh draw
$z = {tex_sum(phi, sd * eps)}$, with $\varepsilon \sim \mathcal N(0, 1)$.""",
        formula=tex_sum(slope * root, -slope * phi, -slope * sd * eps),
        given=rf"\varepsilon ~ N(0, 1); f(z) = {log_joint}; ghat(phi) = f'(phi + {sd} \varepsilon)",
        numbers={"linear": slope * root, "quadratic": -slope / 2, "sd": sd},
        root=root,
        slope=slope,
        noise=(slope * sd) ** 2,
    )


def counts(draw: Draw) -> Direction:
    rate, weight = draw.number(2, 3, 4, 5, 6, 1), draw.number(1, 2, 3)
    offset, slope = draw.number(1, 2, 3, -1, 0), draw.number(2, 3, 4, 5, 6)
    formula = tex_sum(weight * x, offset, -slope * phi)
    return Direction(
        story=rf"""At each step we see a fresh count $x \sim \operatorname{{Poisson}}({rate})$,
whose mean and variance are equal, and we follow the direction $\hat g(\phi) = {formula}$.""",
        formula=formula,
        given=f"x ~ Poisson({rate}); ghat(phi) = {formula}",
        numbers={"rate": rate, "weight": weight, "offset": offset, "decay": slope},
        root=(weight * rate + offset) / slope,
        slope=slope,
        noise=weight**2 * rate,
    )


def lost_readings(draw: Draw) -> Direction:
    chance, weight = draw.number("1/2", "1/3", "2/3", "1/4", "3/4"), draw.number(2, 1, 3, 4)
    mean, variance = draw.number(1, 2, 3, 4, -1, -2, -3), draw.number(1, 2, 3, 4)
    gain = draw.number(1, 2)
    formula = rf"{tex(weight * u)} \left({tex_sum(x, -gain * phi)}\right)"
    return Direction(
        story=rf"""At each step a sensor makes a fresh reading $x$, which is normal with the mean
${mean}$ and the variance ${variance}$. Independently of $x$, the reading reaches us ($u = 1$) with
probability ${tex(chance)}$, and is otherwise lost ($u = 0$). We follow the direction
$\hat g(\phi) = {formula}$.""",
        formula=formula,
        given=f"x ~ N({mean}, {variance}); u ~ Bernoulli({chance}); ghat(phi) = {formula}",
        numbers={"chance": chance, "weight": weight, "gain": gain, "mu": mean, "v": variance},
        root=mean / gain,
        slope=chance * weight * gain,
        noise=chance * weight**2 * variance,
        scatter=chance * (1 - chance) * (weight * gain) ** 2,
        remark="Also $u^2 = u$, and $u$ is independent of $x$.",
    )


DIRECTIONS = [reparameterised, counts, lost_readings]
