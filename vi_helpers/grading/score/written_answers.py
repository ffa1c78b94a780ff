"""A written answer, with its pictures, made ready for a person to mark."""

import base64
import binascii
import re
from dataclasses import replace
from urllib.parse import unquote

from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.course.notebook.written_answers import WrittenAnswer, find_written, label_cell
from vi_helpers.grading.digests import digest, work_digest
from vi_helpers.grading.score.answer_cells import own_text
from vi_helpers.grading.store.cell_store import PICTURE_NAME, CellStore
from vi_helpers.grading.store.records import Mark, ReviewFlag

LONGEST_TEXT = 30_000  # a spreadsheet's cell holds 32,767 characters
# Jupyter pastes a picture as an attachment, and Colab as data. A tag is how students resize one.
PICTURE = re.compile(
    r"""!\[[^\]\n]{0,300}\]\(<?(?P<markdown>(?:[^()\n"<>]|\([^()\n]*\))*+)>?(?:"[^"\n]*")?\)
    | <img\b[^<>]{0,300}?\bsrc=["']?(?P<tag>[^"'<>\s]*+)[^<>]*>""",
    re.VERBOSE,
)
BY_REFERENCE = re.compile(r"!\[[^\]\n]{0,300}\]\[([^\]\n]{1,99})\]")
REFERENCE = re.compile(r"^\[([^\]\n]{1,99})\]: *<?((?:attachment|data):[^\s>]+)>?", re.M)


def mark_written(key: str, cells: tuple[Cell, ...], ours: Editions, cell_store: CellStore) -> Mark:
    named, pictures = with_pictures_named(cells)
    found, start = find_written(key, named, ours), label_cell(key, cells)
    cell = 0 if start is None else start + 1
    if found.place == "empty":
        return Mark("blank", 0, cell=cell, work=work_digest(""), first_work=work_digest(""))
    text = shortened(f"{found.before}\n\n{found.text}".strip())
    shown = [
        cell_store.put_picture(name, pictures.get(name, b"")) for name in PICTURE_NAME.findall(text)
    ]
    all_are_shown = sum(shown) == len(PICTURE.findall(text))
    as_typed = find_written(key, cells, ours).text if pictures else found.text
    as_typed = "" if found.place in ("below", "elsewhere") else as_typed  # which it took as blank
    return Mark(
        "written",
        None,
        text,
        flag=_flag(found, all_are_shown),
        cell=cell,
        work=work_digest(text or f"nowhere in {own_text(list(named), ours)}"),
        first_work=work_digest(shortened(as_typed)),
    )


def _flag(found: WrittenAnswer, all_are_shown: bool) -> ReviewFlag | None:
    if found.place == "nowhere":
        todo = "Look for it among the student's cells, and mark it. If it is not there, give 0."
        return ReviewFlag("its written answer could not be found", todo, found.remedy)
    if found.place in ("above", "below", "elsewhere"):
        where = "a later cell" if found.place == "elsewhere" else f"the cell {found.place}"
        todo = "If this is the answer, mark it. If not, give 0."
        return ReviewFlag(f"the answer may be in {where}", todo, found.remedy)
    if not all_are_shown:
        cause = "it has a picture that is not in the notebook, or cannot be shown"
        todo = "Look for the picture in the download, or ask the student for it. Then mark it."
        return ReviewFlag(
            cause, todo, "Paste the picture itself into the cell, as a PNG or a JPEG."
        )
    return None


def with_pictures_named(cells: tuple[Cell, ...]) -> tuple[tuple[Cell, ...], dict[str, bytes]]:
    """Each pasted picture is called by its digest, so that another picture is another answer."""
    pictures: dict[str, bytes] = {}

    def named(cell: Cell) -> Cell:
        def name(match: re.Match[str]) -> str:
            content = _pasted((match["markdown"] or match["tag"] or "").strip(), cell)
            if not content:
                return match[0]
            pictures[digest(content)] = content
            return f"![](attachment:{digest(content)})"

        return cell if cell.is_code else replace(cell, source=PICTURE.sub(name, _inline(cell)))

    return tuple(map(named, cells)), pictures


def _inline(cell: Cell) -> str:
    """`![a][1]`, with `[1]: attachment:…` below it, is one more way to show a picture."""
    addresses = dict(REFERENCE.findall(cell.source))
    source = REFERENCE.sub("", cell.source)
    return BY_REFERENCE.sub(lambda use: f"![]({addresses.get(use[1], use[1])})", source)


def _pasted(address: str, cell: Cell) -> bytes:
    scheme, _, rest = address.partition(":")
    attachments = dict(cell.attachments)
    encoded = {
        "attachment": attachments.get(rest) or attachments.get(unquote(rest), ""),
        "data": rest.partition("base64,")[2],
    }
    try:
        return base64.b64decode(encoded.get(scheme, ""))
    except (binascii.Error, ValueError):
        return b""


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]} [cut short here]"
