"""The words and signs of the notation, and each one's other spellings."""

import math
import unicodedata
from dataclasses import dataclass

_LETTERS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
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
    **dict.fromkeys(["log", "exp", "sqrt", "abs", "sign", "floor", "ceil", "tr", "det"], 1),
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
}
OPERATORS = ("Var", "cov", "KL", "sum", "prod", "int", "frac", "partial", "nabla", "diag")
WORDS = {*FUNCTIONS, *OPERATORS, "InvGamma", "Beta", "Poisson", "Bernoulli", "const", "infty"}
NAMES = {*GREEK, "ELBO"}

RELATIONS = ("=", "≤", "≥", "<", ">", "≠", "∝", "≈", "~")
ARROWS = ("⟹", "⟺")
CONNECTIVES = ("and", "so", "so that", "hence", "thus", "therefore", "then", "gives")

_SPELLINGS = {
    "lambda": "lam lamda",
    "epsilon": "eps varepsilon ϵ",
    "phi": "varphi ϕ",
    "theta": "vartheta",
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
    "tr": "trace Tr",
    "binom": "binomial",
    "frac": "tfrac dfrac",
    "Var": "var",
    "cov": "Cov",
    "N": "Normal 𝒩",
    "E": "𝔼",
    "sum": "∑",
    "prod": "∏",
    "int": "∫ integral",
    "partial": "∂",
    "nabla": "∇",
    "const": "constant",
    "infty": "∞ inf oo",
    "bar": "overline \N{COMBINING MACRON} \N{COMBINING OVERLINE}",
    "hat": "widehat \N{COMBINING CIRCUMFLEX ACCENT}",
    "tilde": "widetilde \N{COMBINING TILDE}",
    "-": "− –",
    "*": "· ⋅ × ∗ \\cdot \\times \\ast",
    "/": "÷ ⁄ \\div",
    "^": "**",
    "'": "′ ’ \\prime",
    "⊤": "\\top \\intercal",
    "|": "∣ \\mid \\vert \\lvert \\rvert",
    "‖": "∥ \\| \\Vert \\parallel",
    "(": "\\{",
    ")": "\\}",
    "..": "... … ⋯ \\dots \\ldots \\cdots",
    "=": "== := \\equiv",
    "≤": "<= ⩽ \\le \\leq \\leqslant",
    "≥": ">= ⩾ \\ge \\geq \\geqslant",
    "<": "\\lt",
    ">": "\\gt",
    "≠": "!= \\ne \\neq",
    "∝": "propto",
    "≈": "\\approx",
    "~": "∼ \\sim",
    "⟹": "=> ==> -> ⇒ → ∴ \\therefore \\implies \\Rightarrow \\Longrightarrow",
    "⟺": "<=> ⇔ \\iff \\Leftrightarrow \\Longleftrightarrow",
}
SPELLINGS = {other: usual for usual, others in _SPELLINGS.items() for other in others.split()}
for _name in GREEK:
    _case = "SMALL" if _name.islower() else "CAPITAL"
    _letter = _name.upper().replace("LAMBDA", "LAMDA")  # as Unicode spells it
    SPELLINGS[unicodedata.lookup(f"GREEK {_case} LETTER {_letter}")] = _name


@dataclass(frozen=True)
class Vocabulary:
    """What has been declared: `symbols`, which may be whole words, and `functions`."""

    symbols: frozenset[str] = frozenset()
    functions: frozenset[str] = frozenset()

    def __or__(self, other: "Vocabulary") -> "Vocabulary":
        return Vocabulary(self.symbols | other.symbols, self.functions | other.functions)
