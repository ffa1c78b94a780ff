"""The tokens of a text: remarks.py, scanner.py and decorations.py in turn."""

import re
from collections.abc import Sequence

from vi_helpers.checking.parse.decorations import undecorated, with_accents
from vi_helpers.checking.parse.remarks import without_remarks
from vi_helpers.checking.parse.scanner import KEYWORDS, Scanner
from vi_helpers.checking.parse.scanner import Token as Token
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.parse.vocabulary import Vocabulary

LONGEST_TEXT = 10_000
CLOSERS = {"(": ")", "[": "]", "{": "}"}
NESTING = dict.fromkeys([*"([{⟨⌊⌈", "begin"], 1) | dict.fromkeys([*")]}⟩⌋⌉", "end"], -1)
PRIME_IN_A_PRODUCT = re.compile(r"\) ' [\w(]|\b[ABCLUWX] ' [A-Za-z]\b|\b([a-z]) ' [A-Z] \1\b")
# What Python makes of \frac, \beta, \alpha, \varphi, \tau, \rho or \nabla, in ordinary quotes.
EATEN_BACKSLASH = re.compile(
    r"[\f\x08\a\v]|\t(?:au|heta|ext|frac|op|ilde|imes)|\r(?:ho|ight)|\nabla"
)


def tokens_of(text: str, vocabulary: Vocabulary) -> list[Token]:
    if len(text) > LONGEST_TEXT:
        raise Unchecked(f"This has over {LONGEST_TEXT:,} characters. Check it in parts.")
    if eaten := EATEN_BACKSLASH.search(text):
        why = 'Python has eaten a backslash. Put an `r` before the quotes, as in `r"\\frac12"`.'
        raise Unchecked(why, eaten.start(), eaten.start())
    text = without_remarks(text, KEYWORDS | vocabulary.symbols)
    scanned = list(Scanner(text, vocabulary.symbols).scan(0, len(text)))
    tokens = with_accents(undecorated(scanned), text)
    return _with_transposes(_with_stars_apart(_with_one_kl(_with_inverses(tokens))))


def _with_inverses(tokens: list[Token]) -> list[Token]:
    """inv(A) is (A)^{-1}."""
    done = list(tokens)
    for place in reversed(range(len(tokens) - 1)):
        if (done[place].kind, done[place].text) == ("word", "inv"):
            last = min(closing(done, place + 1), len(done) - 1)
            power = [done[last]._replace(kind="sign", text=sign) for sign in "^{-}"]
            power.insert(-1, done[last]._replace(kind="number", text="1"))
            done[last + 1 : last + 1] = power
            done[place : place + 2] = [done[place + 1]._replace(start=done[place].start)]
    return done


def _with_one_kl(tokens: list[Token]) -> list[Token]:
    """D_KL and D_{KL} are the word KL."""
    done: list[Token] = []
    for token in tokens:
        done.append(token)
        if token.text in ("KL", "}"):
            texts = [each.text for each in done[-5:]]
            for spelling in (["D", "_", "KL"], ["D", "_", "{", "KL", "}"]):
                if texts[-len(spelling) :] == spelling:
                    start = done[-len(spelling)].start
                    done[-len(spelling) :] = [Token("word", "KL", start, token.end)]
    return done


def _with_stars_apart(tokens: list[Token]) -> list[Token]:
    """x^{*T} is x^* ^{T}."""
    done: list[Token] = []
    for token in tokens:
        if token.text in ("T", "⊤", "2") and [each.text for each in done[-3:]] == ["^", "{", "*"]:
            raised, brace, star = done[-3:]
            done[-3:] = [raised, star, raised, brace]
        done.append(token)
    return done


def _with_transposes(tokens: list[Token]) -> list[Token]:
    """In a text that has X′y, x′Sx or (…)′A, a prime is a transpose."""
    if not PRIME_IN_A_PRODUCT.search(" ".join(token.text for token in tokens)):
        return tokens
    done: list[Token] = []
    for token in tokens:
        if token.text == "'" and done and done[-1].text not in ("f", "g", "h", "^", "{"):
            done += [token._replace(text="^"), token._replace(text="⊤")]
        else:
            done.append(token)
    return done


def closing(tokens: Sequence[Token], opening: int) -> int:
    """Where the bracket at `opening` is closed, or the end of the list if it never is."""
    depth = 0
    for place in range(opening, len(tokens)):
        depth += nesting(tokens[place])
        if depth <= 0:
            return place
    return len(tokens)


def nesting(token: Token) -> int:
    """1 for a token that opens a bracket, and −1 for one that closes it."""
    return NESTING.get(token.text, 0) if token.kind == "sign" else 0


def split(tokens: Sequence[Token], *signs: str) -> tuple[list[list[Token]], list[str]]:
    """The parts between those of the signs that are outside all brackets, and the signs found."""
    parts: list[list[Token]] = [[]]
    found, depth = [], 0
    for token in tokens:
        depth += nesting(token)
        if depth == 0 and token.kind == "sign" and token.text in signs:
            parts.append([])
            found.append(token.text)
        else:
            parts[-1].append(token)
    return parts, found
