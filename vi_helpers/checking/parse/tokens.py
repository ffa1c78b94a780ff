"""Cutting text into tokens, so that LaTeX, Unicode and plain typing all come out alike."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from vi_helpers.checking.parse import vocabulary as known
from vi_helpers.checking.parse.remarks import without_remarks
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.parse.vocabulary import SPELLINGS, Vocabulary

LONGEST_TEXT = 10_000
LONGEST_NUMBER = 40
MOST_ADJACENT_LETTERS = 3  # any more are taken for a word, and not for a product

TokenKind = Literal["number", "name", "word", "sign", "accent", "break", "unknown"]

_BIG = r"\\(?:left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])\.?"
_STYLE = r"\\(?:displaystyle|textstyle|limits|nolimits|nonumber|notag)(?![A-Za-z])"
_DISPLAY = r"\\(?:begin|end)\{(?:align|aligned|equation|gather|gathered|split)\*?\}|\$|\\[\[\]()]"
_REASONS = "for|where|when|since|because|using|with|from"
_COMMENT = r"#|(?<!\d)(?<!\d )%|(?<= )%(?= *[A-Za-z\\])"  # but not the sign in 75%
_REMARK = (
    rf"{_COMMENT}|\\text\{{\W*(?:{_REASONS}|if|as|by)\b"
    rf"|(?<=\s)\(?(?:{_REASONS}|by(?= [A-Za-z]{{3}})) "
)
PATTERNS = {
    "skip": rf"[^\S\n]+|\\[,;:! ]|{_BIG}|{_STYLE}|{_DISPLAY}|\\tag\{{[^}}]*\}}|\b[sn]p\.",
    "remark": rf"(?:{_REMARK})(?:(?!\\\\).)*",
    "newline": r"\n|\\\\(?:\[\w+\])?|\\q?quad(?![A-Za-z])",
    "KL": r"D_(?:\{(?:KL|\\(?:mathrm|text)\{KL\})\}|\\(?:mathrm|text)\{KL\}|KL)",
    "stacked": r"\\(?:overset|underset|stackrel)\{(?:[^{}]|\{[^{}]*\})*\}",
    "matrix": r"\\(?:begin|end)\{[pb]matrix\}",
    "text": r"\\(?:text|textrm|mathrm|mathit|mathsf|operatorname\*?)(?:\s*\{[^{}]*\}|\s+[A-Za-z])",
    "command": r"\\(?:[A-Za-z]+|.)",
    "number": r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:e[+-]?[0-9]+)?",
    "letters": r"[A-Za-z]+",
    "raised": r"[⁰¹²³⁴-⁹⁺⁻⁽⁾ⁿⁱᵀᵃᵇᵏᵐᵗᵘˣʸᶻ]+",
    "lowered": r"[₀-₉₊₋ₐₑₓₖₘₙₜᵢⱼᵤᵥ]+",
    "fraction": r"[¼½¾⅓⅔⅛]",
    "sign": r"<=>|==>|=>|->|[<>=:]=|(?<=\s)!=|\*\*|\.\.\.?|&&|[\s\S]",
}
TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in PATTERNS.items()))
SIGNS = {*"+-*/^_()[]{},;|‖!'&⊤.", "..", "&&", *known.RELATIONS, *known.ARROWS}
DECORATIONS = ("boxed", "underbrace", "overbrace", "mathbb", "mathcal", "mathbf", "boldsymbol")
# What Python makes of \frac, \beta, \alpha, \varphi, \tau, \rho or \nabla, in ordinary quotes.
EATEN_BACKSLASH = re.compile(
    r"[\f\x08\a\v]|\t(?:au|heta|ext|frac|op|ilde|imes)|\r(?:ho|ight)|\nabla"
)
KEYWORDS = {*known.WORDS, *known.NAMES, *known.ACCENTS, *filter(str.isalpha, SPELLINGS)}


@dataclass(frozen=True)
class Token:
    """`text` is the usual spelling. An unknown token's text says what is wrong with it."""

    kind: TokenKind
    text: str
    start: int
    end: int


def tokens_of(text: str, vocabulary: Vocabulary) -> list[Token]:
    if len(text) > LONGEST_TEXT:
        raise Unchecked(f"This has over {LONGEST_TEXT:,} characters. Check it in parts.")
    if eaten := EATEN_BACKSLASH.search(text):
        why = 'Python has eaten a backslash. Put an `r` before the quotes, as in `r"\\frac12"`.'
        raise Unchecked(why, eaten.start(), eaten.start())
    longer_words, any_word = _word_patterns(vocabulary)
    text = without_remarks(text, longer_words)
    scanner = _Scanner(text, vocabulary, any_word)
    return _with_accents(_undecorated(list(scanner.scan())), text)


@lru_cache(maxsize=256)
def _word_patterns(vocabulary: Vocabulary) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For the known words of several letters, in either case, and for any word or letter."""
    words = sorted(KEYWORDS | vocabulary.symbols | vocabulary.functions, key=len, reverse=True)
    longer_words = "|".join(re.escape(word) for word in words if len(word) > 1)
    any_word = "|".join([*map(re.escape, words), "[A-Za-z]"])
    return re.compile(longer_words, re.I), re.compile(any_word)


@dataclass
class _Scanner:
    text: str
    vocabulary: Vocabulary
    word: re.Pattern[str]  # the longest known word, or else one letter

    def scan(self) -> Iterator[Token]:
        position = 0
        while found := TOKEN.match(self.text, position):
            is_word = found.lastgroup == "sign" and self.word.match(self.text, position)  # θ_ML
            if found.lastgroup == "letters" or is_word:
                tokens = self.letters(*found.span())
                position = tokens[-1].end
            else:
                tokens = [Token(*each, *found.span()) for each in self.meaning(found)]
                position = found.end()
            yield from tokens

    def meaning(self, found: re.Match[str]) -> list[tuple[TokenKind, str]]:
        text = found[0]
        match found.lastgroup:
            case "skip" | "remark":
                return []
            case "newline":
                return [("break", "\\\\" if text.startswith("\\\\") else "")]
            case "KL":
                return [("word", "KL")]
            case "stacked":  # a reason written over a sign, which is then kept as if in a box
                return [("word", "boxed")]
            case "matrix":
                return [("sign", "begin" if "begin" in text else "end")]
            case "number" if len(text) > LONGEST_NUMBER or re.search(r"e[+-]?\d{3}", text):
                return [("unknown", "This number is too long.")]
            case "number":
                return [("number", text)]
            case "text":
                return [self.phrase(re.sub(r"\\[a-z]+\*?|[{}]", "", text).strip(" ."))]
            case "raised":
                return [("sign", "^"), ("sign", "{"), *self.small(text), ("sign", "}")]
            case "lowered":
                return [("sign", "_"), ("sign", "{"), *self.small(text), ("sign", "}")]
            case "fraction":
                return [("sign", "("), *self.small(text), ("sign", ")")]
            case "command" if text[1:] in DECORATIONS:
                return [("word", text[1:])]
            case "command" if text[1:] in KEYWORDS:
                return [self.spelt(text[1:])]
            case "command" if text not in SPELLINGS:
                return [("unknown", f"I do not know the command `{text}`.")]
        return [self.spelt(text)]

    def spelt(self, text: str) -> tuple[TokenKind, str]:
        usual = SPELLINGS.get(text, text)
        if usual in self.vocabulary.symbols | self.vocabulary.functions:
            return "name", usual
        if usual in known.WORDS:
            return "word", usual
        if usual in known.ACCENTS:
            return "accent", usual
        if usual in SIGNS:
            return "sign", usual
        if usual.isascii() and usual.isalpha():
            return "name", usual
        return "unknown", f"I do not know the sign `{text}`."

    def phrase(self, text: str) -> tuple[TokenKind, str]:
        r"""What is in \text{…}: one word is a name, and anything else is a remark."""
        if text.lower() in known.CONNECTIVES or not re.fullmatch("[A-Za-z]+", text):
            return "break", ""
        return self.spelt(text)

    def small(self, text: str) -> list[tuple[TokenKind, str]]:
        """Raised or lowered characters, as ordinary ones."""
        pieces = re.findall(r"\d+|.", unicodedata.normalize("NFKC", text))
        return [("number", each) if each.isdigit() else self.spelt(each) for each in pieces]

    def letters(self, start: int, end: int) -> list[Token]:
        run = self.text[start:end]
        if run.lower() in known.CONNECTIVES and self.text[end : end + 1].isspace():
            return [Token("break", "", start, end)]
        tokens, position = [], start
        while position < end and (word := self.word.match(self.text, position)):
            tokens.append(Token(*self.spelt(word[0]), *word.span()))
            position = word.end()
        loose = sum(token.end - token.start == 1 for token in tokens)
        called = self.text[end : end + 1] == "(" and tokens[-1].kind == "name"
        mixed = loose > 1 and any(token.kind == "word" for token in tokens)
        if loose + called > MOST_ADJACENT_LETTERS or mixed:
            advice = "Put spaces in a product, or `#` before a remark."
            return [Token("unknown", f"I do not know the word `{run}`. {advice}", start, end)]
        return tokens


def closing(tokens: list[Token], opening: int) -> int:
    """Where the bracket at `opening` is closed, or the end of the list if it never is."""
    depth = 0
    for place in range(opening, len(tokens)):
        depth += nesting(tokens[place])
        if depth <= 0:
            return place
    return len(tokens)


def nesting(token: Token) -> int:
    """1 for a token that opens a bracket, and −1 for one that closes it."""
    if token.kind != "sign":
        return 0
    return (token.text in ("(", "[", "{", "begin")) - (token.text in (")", "]", "}", "end"))


def _undecorated(tokens: list[Token]) -> list[Token]:
    """Without boxes, fonts and labelled braces, but with what they hold."""
    dropped, texts = set(), [token.text for token in tokens]
    for place, token in enumerate(tokens):
        if token.kind == "word" and token.text in DECORATIONS:
            dropped.add(place)
            if texts[place + 1 : place + 2] == ["{"]:
                end = closing(tokens, place + 1)
                dropped |= {place + 1, end}
                if "brace" in token.text and texts[end + 1 : end + 2] in (["_"], ["^"]):
                    dropped.update(range(end + 1, closing(tokens, end + 2) + 1))
    return [token for place, token in enumerate(tokens) if place not in dropped]


def _with_accents(tokens: list[Token], text: str) -> list[Token]:
    r"""`\bar x`, `\bar{x}`, `x̄`, `xbar` and `x_bar` all become the one name `xbar`."""
    done: list[Token] = []
    waiting = tokens[::-1]
    while waiting:
        token = waiting.pop()
        if token.kind != "accent":
            done.append(token)
            continue
        joined = bool(done) and done[-1].end == token.start and text[token.start] != "\\"
        if joined and done[-1].text == "_" and done[:-1] and done[-2].kind == "name":
            done.pop()
        ahead = [each.kind == "name" or nesting(each) for each in waiting[:-4:-1]]
        if joined and done[-1].kind == "name":
            done[-1] = replace(done[-1], text=done[-1].text + token.text, end=token.end)
        elif waiting and waiting[-1].kind == "name":
            name = waiting.pop()
            done.append(Token("name", name.text + token.text, token.start, name.end))
        elif ahead == [1, True, -1] and waiting[-2].kind == "name":
            _, name, last = waiting.pop(), waiting.pop(), waiting.pop()
            done.append(Token("name", name.text + token.text, token.start, last.end))
        else:
            done.append(replace(token, kind="unknown", text="An accent goes on one letter."))
    return done
