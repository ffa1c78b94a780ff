"""The words and signs of the notation, and each one's other spellings."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

_LETTERS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega varsigma"
)
GREEK = _LETTERS.split()
ACCENTS = ("bar", "hat", "tilde")

Bounds = tuple[float, float]
REAL: Bounds = (-math.inf, math.inf)
POSITIVE: Bounds = (0, math.inf)
UNIT: Bounds = (0, 1)


@dataclass(frozen=True)
class Law:
    """Where a distribution's variable and parameters lie. A `discrete` one is on whole numbers."""

    support: Bounds
    parameters: tuple[Bounds, ...]
    discrete: bool = False


# With how many arguments each takes. evaluate/functions.py has their values.
FUNCTIONS = {
    **dict.fromkeys(["log", "exp", "sqrt", "abs", "sign", "floor", "ceil"], 1),
    **dict.fromkeys(["tr", "det", "softmax"], 1),
    **dict.fromkeys(["sin", "cos", "tan", "csc", "sec", "cot", "asin", "acos", "atan"], 1),
    **dict.fromkeys(["sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "sigmoid"], 1),
    **dict.fromkeys(["erf", "erfc", "factorial", "loggamma", "digamma", "trigamma"], 1),
    **dict.fromkeys(["polygamma", "binom", "max", "min"], 2),
    "piecewise": 3,
}
# evaluate/distributions.py has their densities.
LAWS = {
    "N": Law(REAL, (REAL, POSITIVE)),
    "Gamma": Law(POSITIVE, (POSITIVE, POSITIVE)),
    "InvGamma": Law(POSITIVE, (POSITIVE, POSITIVE)),
    "Beta": Law(UNIT, (POSITIVE, POSITIVE)),
    "Poisson": Law(POSITIVE, (POSITIVE,), discrete=True),
    "Bernoulli": Law(UNIT, (UNIT,), discrete=True),
    "Binomial": Law(POSITIVE, (POSITIVE, UNIT), discrete=True),
    "Exponential": Law(POSITIVE, (POSITIVE,)),
    "Uniform": Law(REAL, (REAL, REAL)),
    "Categorical": Law(POSITIVE, (UNIT,), discrete=True),
    "Dirichlet": Law(UNIT, (POSITIVE,)),
    "Wishart": Law(POSITIVE, (POSITIVE, POSITIVE)),
}
# These are laws only before a bracket with a comma in it.
LETTERS_OF_LAWS = {"N": "N", "Gamma": "Gamma", "U": "Uniform", "W": "Wishart"}
OPERATORS = ("Var", "cov", "KL", "sum", "prod", "int", "frac", "partial", "nabla", "diag")
EXTREMA = ("max", "min", "argmax", "argmin")
WORDS = {*FUNCTIONS, *OPERATORS, *EXTREMA, *LAWS.keys() - LETTERS_OF_LAWS, "const", "infty"}
NAMES = {*GREEK, "ELBO", "MSE", "SSE", "RSS", "NLL"}
LABELS = ("old", "new", "prev", "next", "opt", "true", "prior", "post", "MAP", "ML", "MLE")

COMPARISONS = ("=", "≤", "≥", "<", ">", "≠")
RELATIONS = (*COMPARISONS, "∝", "≈", "~", "≗")  # the last is "has the same distribution as"
ARROWS = ("⟹", "⟺")
CONNECTIVES = ("and", "so", "so that", "hence", "thus", "therefore", "then", "gives")

_SPELLINGS = {
    "lambda": "lam lamda",
    "epsilon": "eps varepsilon ϵ",
    "phi": "varphi ϕ",
    "theta": "vartheta",
    "rho": "varrho",
    "_": "\\_",
    "mu": "µ",
    "l": "ℓ \\ell",
    "log": "ln",
    "sqrt": "√",
    "abs": "Abs",
    "max": "Max",
    "min": "Min",
    "ceil": "ceiling",
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "asinh": "arcsinh arsinh",
    "acosh": "arccosh arcosh",
    "atanh": "arctanh artanh",
    "tr": "trace Tr",
    "det": "Det",
    "diag": "Diag",
    "binom": "binomial tbinom dbinom",
    "frac": "tfrac dfrac cfrac",
    "Var": "var",
    "cov": "Cov",
    "N": "Normal 𝒩",
    "Gamma": "Gam",
    "Poisson": "Poiss Pois",
    "Bernoulli": "Bern Ber",
    "Binomial": "Bin Binom",
    "Uniform": "Unif",
    "Categorical": "Cat",
    "Dirichlet": "Dir",
    "E": "𝔼",
    "P": "Pr",
    "R": "ℝ",
    "sum": "∑",
    "prod": "∏",
    "int": "∫ integral intop iint iiint",
    "partial": "∂",
    "nabla": "∇ \\grad",
    "d": "\\dd",
    "const": "constant",
    "infty": "∞ inf oo",
    "bar": "overline \N{COMBINING MACRON} \N{COMBINING OVERLINE}",
    "hat": "widehat \N{COMBINING CIRCUMFLEX ACCENT}",
    "tilde": "widetilde \N{COMBINING TILDE}",
    "-": "− – \\-",
    "*": "\\* ∗ ⋆ \\ast \\star",
    "×": "\\times",
    "·": "⋅ \\cdot \\cdotp",
    "⊙": "∘ \\odot \\circ",
    "±": "\\pm",
    "∓": "\\mp",
    "∖": "¬ \\setminus \\backslash \\neg \\lnot",
    "∈": "\\in",
    "←": "\\leftarrow \\gets",
    ":": "\\colon",
    "/": "÷ ⁄ \\div",
    "^": "**",
    "'": "′ ’ \\prime",
    "⊤": "\\top \\intercal",
    "|": "∣ \\mid \\vert \\lvert \\rvert",
    "‖": "∥ \\| \\Vert \\lVert \\rVert \\parallel",
    "(": "\\{ \\lbrace \\lparen",
    ")": "\\} \\rbrace \\rparen",
    "[": "\\lbrack",
    "]": "\\rbrack",
    "⟨": "\\langle",
    "⟩": "\\rangle",
    "⌊": "\\lfloor",
    "⌋": "\\rfloor",
    "⌈": "\\lceil",
    "⌉": "\\rceil",
    "..": "... … ⋯ ⋮ \\dots \\ldots \\cdots \\vdots \\dotsb \\dotsc \\dotsm",
    "=": "== := =: ≜ ≡ ≔ \\equiv \\triangleq \\doteq \\coloneqq \\eqqcolon",
    "≤": "<= ⩽ \\le \\leq \\leqslant",
    "≥": ">= ⩾ \\ge \\geq \\geqslant",
    "<": "\\lt",
    ">": "\\gt ≻ \\succ",
    "≠": "!= \\ne \\neq",
    "∝": "propto",
    "≈": "\\approx \\simeq",
    "~": "∼ \\sim",
    "⟹": "=> ==> -> ⇒ → ∴ \\therefore \\implies \\Rightarrow \\Longrightarrow \\rightarrow",
    "⟺": "<=> ⇔ \\iff \\Leftrightarrow \\Longleftrightarrow",
}
SPELLINGS = {other: usual for usual, others in _SPELLINGS.items() for other in others.split()}
for _name in GREEK[:-1]:
    _case = "SMALL" if _name.islower() else "CAPITAL"
    _letter = _name.upper().replace("LAMBDA", "LAMDA")  # as Unicode spells it
    SPELLINGS[unicodedata.lookup(f"GREEK {_case} LETTER {_letter}")] = _name


# The places where the same signs are used in two ways. compare/readings.py describes each.
Doubt = Literal[
    "denominator", "mixed number", "label", "sum", "product", "power of a mean", "gradient",
    "layout", "deviation", "call", "short operand", "long operand", "braces", "norm",
    "log of a bracket",
]  # fmt: skip


@dataclass(frozen=True)
class Vocabulary:
    """What has been declared: `symbols`, which may be whole words, and `functions`.

    Each of the `capitals` is a random variable, as X is where its values are called x.
    Those of V, σ and Φ that are `usual` are the variance, the sigmoid and the normal's CDF.
    If π is there, it is a mixture's weights, except in 2π.
    After one of the `iterates`, as θ is in p(x | θ^t), a ^t or a ^i is a label.
    At the doubt `otherwise`, the less usual reading is taken.
    """

    symbols: frozenset[str] = frozenset()
    functions: frozenset[str] = frozenset()
    capitals: frozenset[str] = frozenset()
    usual: frozenset[str] = frozenset()
    iterates: frozenset[str] = frozenset()
    otherwise: Doubt | None = None

    def plus(self, symbols: Iterable[str] = (), functions: Iterable[str] = ()) -> "Vocabulary":
        return replace(
            self, symbols=self.symbols.union(symbols), functions=self.functions.union(functions)
        )
