"""Cutting text into words and signs, so that LaTeX, Unicode and plain typing all come out alike."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from vi_helpers.checking.parse import vocabulary as known
from vi_helpers.checking.parse.remarks import OPENERS, REASONS, SHORT_WORDS
from vi_helpers.checking.parse.vocabulary import SPELLINGS

LONGEST_NUMBER = 40
MOST_ADJACENT_LETTERS = 3  # any more are taken for a word, and not for a product
# NumPy's vectors are neither rows nor columns, so to read its products would be to guess.
NOT_NUMPY = "Type mathematics here, and not NumPy: `A^T B` for `A.T @ B`."

# decorations.py removes the last two kinds.
TokenKind = Literal["number", "name", "word", "sign", "break", "unknown", "accent", "decoration"]
Meaning = tuple[TokenKind, str]

# The breaks. A line that starts with a command may be the rest of the line above.
NEW_LINE, WRAPPED_LINE, NEW_ROW, GAP, ASIDE = "new line", "wrapped line", "\\\\", "gap", "aside"

_BRACED = r"\s*\{(?:[^{}]|\{[^{}]*\})*\}"
_BIG = r"\\(?:left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])\.?"
_NAMED_SPACE = r"\\(?:(?:neg)?thinspace|enspace|space|hfill|pause|[hv]space\*?\{[^}]*\})"
_SPACE = rf"[^\S\n]+|\\[,;:!> ]|\\(?=\n)|{_NAMED_SPACE}"
# In these places a ~ is LaTeX's space, and does not say "is drawn from".
_TIE = (
    r"~+(?=[|=,]|\\mid|\\vert|\s*$)|~~+"
    r"|(?:(?<=[|=,)])|(?<=\) )|(?<=ln)|(?<=log|mid|exp)|(?<=vert))~(?!\s*N\()"
)
_STYLE = r"\\(?:(?:no)?limits|nonumber|notag|strut|mathstrut)(?![A-Za-z])"
_UNSEEN = rf"\\(?:tag\*?|label|intertext|(?:eq)?ref|[hv]?phantom){_BRACED}"
_ALIGNED = "align|aligned|flalign|eqnarray|equation|gather|gathered|multline|split|displaymath"
_DISPLAY = (
    rf"\\(?:begin|end)\{{(?:{_ALIGNED})\\?\*?\}}|\\(?:begin|end)\{{alignat\*?\}}(?:\{{\d\}})?"
)
_COMMENT = r"#|(?<!\d)(?<!\d )%|(?<= )%(?= *[A-Za-z\\])"  # but not the sign in 75%
_REASON = rf"(?<!\S)\(?(?:{'|'.join(REASONS)}|by(?= [A-Za-z]{{3}})) "
_FONT = r"text|textrm|textsf|textit|textnormal|mbox|mathrm|mathit|mathsf|operatorname\*?"
_WORDS = r"[^{}\\$]{0,200}"
_ARRAY = r"\\begin\{array\}\{[lcr| ]+\}"  # after any other \begin, a {c} is an entry
PATTERNS = {
    "cases": r"\\(?:begin|end)\{d?cases\}",
    "bracket": r"\\(?:left<|right>|(?:left|right|[bB]igg?[lr]?)\\[\[\]()])",
    "skip": rf"{_SPACE}|{_TIE}|{_BIG}|{_STYLE}|{_UNSEEN}|{_DISPLAY}|\$|\\[\[\]()]|\b[sn]p\.",
    "comment": rf"(?:{_COMMENT})(?:(?!\\\\).)*",
    "aside": rf"{_REASON}(?:(?!\\\\)[^\n#])*",
    "newline": r"\n\s*",
    "row": r"\\\\(?:\\(?=\s)|\[[\d.-]+[a-z]{2}\])?|\\(?:newline|cr)(?![A-Za-z])",
    "reason": r"\\q?quad\s*\\[cl]?dots\s*\\q?quad|\\because|\\forall|∵",
    "gap": r"\\q?quad(?![A-Za-z])",
    "distribution": r"\\(?:overset|stackrel)\{(?:d|D|\\[a-z]+\{[dD]\})\}\s*(?:\{=\}|=)",
    "extremum": r"(?:\\arg|\\[a-z]+\*?\{arg\}?|\barg)(?:\\[,!;]| )*\\?m(?:ax|in)(?![a-z])",
    "blackboard": r"\\(?:mathbb|mathbbm|mathds|Bbb)\s*(?:\{\s*[VC]\s*\}|[VC])",
    "environment": rf"{_ARRAY}|\\(?:begin|end)\{{(?:[pbB]?matrix|smallmatrix|array)\}}",
    "text": rf"\\(?:{_FONT})(?:\s*\{{[^{{}}\\]*(?:\\[_ ,][^{{}}\\]*)*\}}|\s+[A-Za-z])",
    "sentence": rf"\\(?:{_FONT})\s*\{{{_WORDS}[A-Za-z]{{2}}{_WORDS}(?:\$[^$]*\${_WORDS})+\}}",
    "command": r"\\(?:[A-Za-z]+|.)",
    "number": r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:e[+-]?[0-9]+)?",
    "numpy": r"@|(?<=[\w)])\.T\b",
    "letters": r"[A-Za-z]+",
    "raised": r"[⁰¹²³⁴-⁹⁺⁻⁽⁾ⁿⁱᵀᵃᵇᵏᵐᵗᵘˣʸᶻ]+",
    "lowered": r"[₀-₉₊₋ₐₑₓₖₘₙₜᵢⱼᵤᵥ]+",
    "fraction": r"[¼½¾⅓⅔⅛]",
    "sign": r"<=>|==>|=>|->|[<>=:]=|=:|(?<=\s)!=|\*\*|\.\.\.?|&&|[\s\S]",
}
TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in PATTERNS.items()))
SIGNS = {*"+-*×·⊙/^_()[]{}⟨⟩⌊⌋⌈⌉,;:|‖!'&⊤.±∓∖∈←", "..", "&&", *known.RELATIONS, *known.ARROWS}
KEYWORDS = {*known.WORDS, *known.NAMES, *known.ACCENTS, *filter(str.isalpha, SPELLINGS)}
KEYWORD_OR_LETTER = re.compile("|".join([*sorted(KEYWORDS, key=len, reverse=True), "[A-Za-z]"]))
ANGLES = {"<": "⟨", ">": "⟩"}
LAWS_BRACKET = re.compile(r"\s*(?:\\left)?\([^()]*(?:[|;,]|\\mid)")
PROSE = re.compile(rf"(?<!\S)\(?(?:[A-Za-z']{{3,}}|{'|'.join(SHORT_WORDS)})[.,:)]?(?!\S)")

# What decorations.py deals with: commands on one argument, and those that hold to a closing brace.
BOLD = ("mathbf", "boldsymbol", "bm", "pmb", "textbf", "vec", "bf")
ON_AN_ARGUMENT = (
    *("boxed", "underbrace", "overbrace", "underline", "cancel", "bcancel", "xcancel", "smash"),
    *("alert", "emph"),
    *("mathbb", "mathbbm", "mathds", "mathcal", "mathscr", "mathop", "mathrel", "mathbin"),
    *_FONT.replace(r"\*?", "").split("|"),
    *BOLD[:-1],
)
AFTER_A_NOTE = ("overset", "underset", "stackrel", "textcolor", "colorbox", "cancelto")
SWITCHES = (
    *("displaystyle", "textstyle", "scriptstyle", "scriptscriptstyle", "color"),
    *("tiny", "small", "large", "Large", "rm", "it", "sf", "cal", "bf"),
)
INFIXES = {"over": "frac", "choose": "binom"}
DECORATIONS = {*ON_AN_ARGUMENT, *AFTER_A_NOTE, *SWITCHES, *INFIXES}


class Token(NamedTuple):
    """`text` is the usual spelling. An unknown token's text says what is wrong with it."""

    kind: TokenKind
    text: str
    start: int
    end: int
    bold: bool = False


@dataclass
class Scanner:
    text: str
    declared: frozenset[str]

    def word_at(self, position: int) -> str:
        """The longest known word, or else one letter, or else nothing."""
        keyword = KEYWORD_OR_LETTER.match(self.text, position)
        names = [name for name in self.declared if self.text.startswith(name, position)]
        return max([keyword[0] if keyword else "", *names], key=len)

    def scan(self, position: int, end: int) -> Iterator[Token]:
        while found := TOKEN.match(self.text, position, end):
            is_word = found.lastgroup == "sign" and self.word_at(position)  # θ_ML
            if found.lastgroup == "letters" or is_word:
                tokens = self.letters(*found.span())
                yield from tokens
                position = tokens[-1].end
                continue
            if found.lastgroup == "aside":
                yield from self.aside(*found.span())
            elif found.lastgroup in ("text", "sentence"):
                yield from self.phrase(*found.span())
            elif found.lastgroup not in ("skip", "comment"):
                yield from (Token(*each, *found.span()) for each in self.meaning(found))
            position = found.end()

    def meaning(self, found: re.Match[str]) -> list[Meaning]:
        text = found[0]
        match found.lastgroup:
            case "newline":
                is_wrapped = self.text.startswith("\\", found.end())
                return [("break", WRAPPED_LINE if is_wrapped else NEW_LINE)]
            case "row":
                return [("break", NEW_ROW)]
            case "reason":
                return [("break", ASIDE)]
            case "gap":
                return [("break", GAP)]
            case "cases" if "begin" in text:
                return [("word", "cases"), ("sign", "begin")]
            case "cases":
                return [("sign", "end")]
            case "bracket":  # Markdown's \left\[ is no start of a display
                return [("sign", ANGLES.get(text[-1], text[-1]))]
            case "distribution":
                return [("sign", "≗")]
            case "extremum":  # in \operatorname{argmax}, the brace that closes it is still to come
                opened: list[Meaning] = [("sign", "{")] * (text.count("{") - text.count("}"))
                return [*opened, ("word", f"arg{text[-3:]}")]
            case "blackboard":
                return [("word", "Var" if "V" in text else "cov")]
            case "environment":
                side = "begin" if "begin" in text else "end"
                return [("decoration", f"{side} array") if "array" in text else ("sign", side)]
            case "number" if len(text) > LONGEST_NUMBER or re.search(r"e[+-]?\d{3}", text):
                return [("unknown", "This number is too long.")]
            case "number":
                return [("number", text)]
            case "numpy":
                return [("unknown", NOT_NUMPY)]
            case "raised":
                return [("sign", "^"), ("sign", "{"), *self.small(text), ("sign", "}")]
            case "lowered":
                return [("sign", "_"), ("sign", "{"), *self.small(text), ("sign", "}")]
            case "fraction":
                return [("sign", "("), *self.small(text), ("sign", ")")]
            case "command" if text[1:] in DECORATIONS:
                return [("decoration", text[1:])]
            case "command" if text[1:] in KEYWORDS:
                return [self.spelt(text[1:])]
            case "command" if text not in SPELLINGS:
                return [("unknown", f"I do not know the command `{text}`.")]
        return [self.spelt(text)]

    def spelt(self, text: str) -> Meaning:
        usual = SPELLINGS.get(text, text)
        if usual in self.declared:
            return "name", usual
        if usual in known.WORDS:
            return "word", usual
        if usual in known.ACCENTS:
            return "accent", usual
        if usual in SIGNS or usual == "or":
            return "sign", usual
        if usual.isascii() and usual.isalpha():
            return "name", usual
        return "unknown", f"I do not know the sign `{text}`."

    def aside(self, start: int, end: int) -> Iterator[Token]:
        """The rest of a line, from a word such as "where". Its other words are gaps."""
        yield Token("break", ASIDE, start, start)
        if self.text[start] == "(" and self.text[start:end].rstrip().endswith(")"):
            end = self.text.rindex(")", start, end)
        position = start
        for word in PROSE.finditer(self.text, start, end):
            if word[0] not in KEYWORDS and word[0] not in self.declared:
                yield from self.scan(position, word.start())
                yield Token("break", GAP, *word.span())
                position = word.end()
        yield from self.scan(position, end)

    def phrase(self, start: int, end: int) -> Iterator[Token]:
        r"""What is in \text{…}: one word is a name, and anything else is a remark."""
        typed = re.sub(r"^\\[a-z]+\*?|[{}]", "", self.text[start:end])
        phrase = re.sub(r"\\[ ,]", " ", typed).replace("\\_", "_").strip(" .")
        words = re.findall("[a-z]+", phrase.lower())
        law = SPELLINGS.get(phrase.capitalize(), phrase.capitalize())
        is_a_law = law in known.LAWS and len(phrase) > 1
        if is_a_law and LAWS_BRACKET.match(self.text, end):  # \text{beta}(θ | a, b)
            yield Token(*self.spelt(law), start, end)
        elif phrase in self.declared or phrase == "or":
            yield Token(*self.spelt(phrase), start, end)
        elif words[1:] and words[0] in ("const", "constant", "constants", "terms"):
            yield from (Token("word", "const", start, end), Token("break", ASIDE, end, end))
        elif set(words) <= set(" ".join(known.CONNECTIVES + OPENERS).split()):
            yield Token("break", GAP, start, end)
        elif re.fullmatch("[A-Za-z]+", phrase) and words[0] not in (*REASONS, "if", "as", "by"):
            yield Token(*self.spelt(phrase), start, end)
        else:
            yield Token("break", ASIDE, start, end)
            for maths in re.compile(r"\$[^$]+\$").finditer(self.text, start, end):
                yield from self.scan(*maths.span())
                yield Token("break", GAP, maths.end(), maths.end())

    def small(self, text: str) -> list[Meaning]:
        """Raised or lowered characters, as ordinary ones."""
        pieces = re.findall(r"\d+|.", unicodedata.normalize("NFKC", text))
        return [("number", each) if each.isdigit() else self.spelt(each) for each in pieces]

    def letters(self, start: int, end: int) -> list[Token]:
        run, before_a_space = self.text[start:end], self.text[end : end + 1].isspace()
        if run.lower() in known.CONNECTIVES and before_a_space:
            return [Token("break", GAP, start, end)]
        if run in ("or", "in") and before_a_space and self.text[start - 1 : start].isspace():
            return [Token("sign", "∈" if run == "in" else "or", start, end)]
        if run == "inv" and run not in self.declared and self.text.startswith("(", end):
            return [Token("word", run, start, end)]
        if self.is_a_label(start, end):
            return [Token("name", run, start, end)]
        tokens, position = [], start
        while position < end and (word := self.word_at(position)):
            tokens.append(Token(*self.spelt(word), position, position + len(word)))
            position += len(word)
        loose = sum(token.end - token.start == 1 for token in tokens)
        called = self.text[end : end + 1] == "(" and tokens[-1].kind == "name"
        mixed = loose > 1 and any(token.kind == "word" for token in tokens)
        if loose + called > MOST_ADJACENT_LETTERS or mixed:
            advice = "Put spaces in a product, or `#` before a remark."
            return [Token("unknown", f"I do not know the word `{run}`. {advice}", start, end)]
        return tokens

    def is_a_label(self, start: int, end: int) -> bool:
        """As in θ^{old} and p_{data}, but not in e^{abc} or r_{ijk}."""
        run, before = self.text[start:end], self.text[max(start - 2, 0) : start]
        if run in known.LABELS:
            return before.rstrip("{(").endswith(("^", "_"))
        is_a_word = len(run) > 2 and bool(re.search("[aeouA-Z]", run))
        is_alone = before == "_{" and self.text[end : end + 1] == "}"
        return is_alone and is_a_word and self.word_at(start) != run
