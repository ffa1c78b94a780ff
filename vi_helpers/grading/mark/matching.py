"""Which rows of the gradebook the name on a student's files points to."""

import re
import unicodedata
from collections import defaultdict

from vi_helpers.grading.collect.gradebook import ID_COLUMNS, Gradebook, Listed
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.digests import digest
from vi_helpers.grading.spreadsheet import plain

PARTICIPANT = re.compile(r"(\D+?)(\d+)\D*")  # as in Moodle's "Participant 17", in any language


class Matcher:
    """`rows` are by the tokens under which a person chooses them."""

    def __init__(self, gradebook: Gradebook) -> None:
        self.gradebook = gradebook
        self.rows = {"r" + digest(row.key, 10): row for row in gradebook.students}
        # In version 1 of a marker's file, a token was made from any marks in the row as well.
        self.known = {_first_token(row, gradebook): row for row in gradebook.students} | self.rows
        self.index, self.teams = _index(gradebook), _teams(gradebook)

    def guess(self, student: Student) -> list[Listed]:
        if student.platform == "gradebook":
            return [row for row in self.gradebook.students if row.key == student.id]
        if student.platform == "moodle" and (team := self.teams.get(_as_a_folder(student.name))):
            return team
        if student.platform == "plain":
            clues = [
                ("cell", plain(student.name)),
                ("words", " ".join(sorted(_words(student.name)))),
            ]
        else:
            clues = [(student.platform, plain(student.id)), (student.platform, _bare(student.id))]
        rows = next(filter(None, map(self.index.get, clues)), [])
        if student.platform == "moodle":  # the number may be a team's, and so anyone's
            rows = [row for row in rows if self._is_named(student, row)]
        if student.platform == "blackboard" and student.name == student.id:
            # With no receipt, `Week_3_j_smith` may be smith's or j_smith's.
            rows = rows + [row for row in self.rows.values() if row.key.endswith(f"_{student.id}")]
        return rows if len(rows) == 1 else []

    def may_be_a_group(self, student: Student, row: Listed, absent: list[Listed]) -> bool:
        if not self._is_named(student, row):
            return True
        rest = _unexplained(student, row)
        return bool(rest) and any(
            word in rest for other in absent for word in _words(other.name) if len(word) > 2
        )

    def _is_named(self, student: Student, row: Listed) -> bool:
        """Whether a name from a file, perhaps squashed or with a team's in front, is this row's."""
        letters = "".join(_words(student.name))
        words, unexplained = _words(row.name), _unexplained(student, row)
        is_blind = student.platform == "moodle" and letters.endswith(_participant(row.cells[0])[0])
        n_shared = sum(word in letters for word in words if len(word) > 2)
        is_last = bool(words) and _words(student.name)[-len(words) :] == _words(row.name)
        is_nameless = not words and student.platform == "canvas"
        return not unexplained or n_shared >= 2 or is_last or is_blind or is_nameless


def _first_token(row: Listed, gradebook: Gradebook) -> str:
    cells = [row.cells[column].strip() for column in gradebook.who_columns[:3]]
    return "r" + digest(", ".join(filter(None, cells)), 10)


def _index(gradebook: Gradebook) -> dict[tuple[str, str], list[Listed]]:
    """The rows that each clue leads to. A plain folder's name may be in any column of names."""
    index: dict[tuple[str, str], list[Listed]] = defaultdict(list)
    id_columns = {name: k for name in ID_COLUMNS if (k := gradebook.id_column(name)) is not None}
    for row in gradebook.students:
        clues = {("cell", plain(cell)) for cell in gradebook.who_cells(row.cells)}
        clues |= {("words", " ".join(sorted(_words(row.name))))}
        clues |= {(name, plain(row.cells[k]).removesuffix(".0")) for name, k in id_columns.items()}
        clues |= {("moodle", _participant(row.cells[id_columns["moodle"]])[1])}
        for clue in clues:
            index[clue] += [row] if clue[1] else []
    return index


def _teams(gradebook: Gradebook) -> dict[str, list[Listed]]:
    """By their folders' names. Moodle's "Group" is before the grade, titled in any language.

    Two groups whose folders would have one name are left out, and so go to review.
    """
    teams: dict[str, dict[str, list[Listed]]] = defaultdict(lambda: defaultdict(list))
    columns = set(range(gradebook.column)) - set(gradebook.who_columns)
    for row in gradebook.students if gradebook.platform == "moodle" else []:
        for name in {row.cells[column].strip() for column in columns} - {""}:
            teams[_as_a_folder(name)][name].append(row)
    return {
        folder: rows
        for folder, named in teams.items()
        if len(named) == 1
        for rows in named.values()
    }


def _as_a_folder(name: str) -> str:
    return plain(re.sub(r"""[&<>"`|':\\/]""", "", name.replace("_", " ")))


def _unexplained(student: Student, row: Listed) -> str:
    """The letters of a file's name for a student that are in no word of the gradebook's."""
    letters = "".join(_words(student.name))
    for word in sorted(_words(row.name), key=len, reverse=True):
        letters = letters.replace(word, "", 1)
    return letters


def _participant(identifier: str) -> tuple[str, str]:
    match = PARTICIPANT.fullmatch(identifier)
    return ("".join(_words(match[1])), match[2]) if match else ("\0", "")


def _bare(number: str) -> str:
    return number.lstrip("0")  # as a spreadsheet leaves it


def _words(name: str) -> list[str]:
    """In lower case, and without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    unaccented = "".join(each for each in letters if not unicodedata.combining(each))
    return re.findall(r"[^\W_]+", re.sub(r"['’]", "", unaccented))
