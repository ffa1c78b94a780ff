"""Cutting a derivation into rows, each a chain of expressions joined by =, ≤ and the like."""

from dataclasses import dataclass, field

from vi_helpers.checking.parse.tokens import Token, nesting
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.parse.vocabulary import ARROWS, RELATIONS

MOST_EXPRESSIONS = 100
JOINING = ("+", "-", "*", "/", "^", *RELATIONS, *ARROWS)


@dataclass
class Piece:
    """The tokens of one expression, and the relation that leads to it, unless it is the first."""

    relation: Token | None = None
    tokens: list[Token] = field(default_factory=list)

    @property
    def start(self) -> int:
        return self.tokens[0].start if self.tokens else self.end

    @property
    def end(self) -> int:
        last = self.tokens[-1] if self.tokens else self.relation
        return last.end if last else 0


@dataclass
class Row:
    """`arrow` is the ⟹ or ⟺ that leads to it. It is `beside` the last if on the same line."""

    arrow: str = ""
    beside: bool = False
    pieces: list[Piece] = field(default_factory=lambda: [Piece()])

    @property
    def is_empty(self) -> bool:
        return not self.pieces[0].tokens and not self.pieces[1:]

    @property
    def relations(self) -> list[str]:
        return [piece.relation.text for piece in self.pieces if piece.relation]


def rows_of(tokens: list[Token]) -> list[Row]:
    rows = [Row()]
    brackets: list[str] = []
    in_remark = same_line = False
    for place, token in enumerate(tokens):
        row = rows[-1]
        if _begins_a_line(tokens, place) and token.text in RELATIONS:
            brackets.clear()  # so that one unclosed bracket spoils only its own line
        if token.kind == "break":
            in_remark = in_remark and token.text != "\\\\" and token.end - token.start > 1
            if "begin" in brackets and token.text:
                row.pieces[-1].tokens.append(token)
            elif not brackets and not row.is_empty and not _runs_on(row, tokens[place:]):
                rows.append(Row())
            same_line = same_line and not token.text and token.end - token.start > 1
            continue
        if in_remark or (token.text in ("&", "&&", ".") and not brackets):
            in_remark = in_remark or (token.text == "&&" and _is_remark(tokens[place + 1 :]))
            continue
        if brackets or token.kind != "sign" or token.text not in (*RELATIONS, *ARROWS, ",", ";"):
            row.pieces[-1].tokens.append(token)
        elif token.text in RELATIONS:
            if row.is_empty and rows[:-1] and not row.arrow:  # after a stray comma or a remark
                rows.pop()
            rows[-1].pieces.append(Piece(token))
        elif not row.is_empty:
            rows.append(Row(token.text if token.text in ARROWS else "", same_line))
        elif token.text in ARROWS:
            row.arrow, row.beside = token.text, same_line
        same_line = True
        if nesting(token) > 0:
            brackets.append(token.text)
        elif nesting(token) < 0 and brackets:
            brackets.pop()
    if sum(len(row.pieces) for row in rows) > MOST_EXPRESSIONS:
        raise Unchecked(f"This has over {MOST_EXPRESSIONS} expressions. Check it in parts.")
    return [row for row in rows if not row.is_empty]


def _begins_a_line(tokens: list[Token], place: int) -> bool:
    before = [token for token in tokens[max(place - 2, 0) : place] if token.text != "&"]
    return bool(before) and before[-1].kind == "break"


def _is_remark(following: list[Token]) -> bool:
    """What follows && is a comment on the line, unless it is the line's own relation or arrow."""
    return not following or following[0].text not in (*RELATIONS, *ARROWS)


def _runs_on(row: Row, following: list[Token]) -> bool:
    """Whether the next line goes on with this row. One that starts with − and has an = does not."""
    if not row.pieces[-1].tokens or row.pieces[-1].tokens[-1].text in JOINING:
        return True
    line: list[str] = []
    for token in following:
        if token.kind == "break" and set(line) - {"&"}:
            break
        line += [] if token.kind == "break" else [token.text]
    texts = [text for text in line if text != "&"]
    if texts[:1] == ["-"] and line[0] != "&":
        return not set(texts) & set(RELATIONS) and bool(row.relations)
    return bool(texts) and texts[0] in JOINING and texts[0] not in ARROWS
