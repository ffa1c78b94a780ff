"""Which of the gradebook's rows each submission belongs to. A team's belongs to several."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from vi_helpers.grading.collect.gradebook import ID_COLUMNS, Gradebook, Listed
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.digests import digest, key_of
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.marks import Doubt
from vi_helpers.grading.mark.results import Choice
from vi_helpers.grading.spreadsheet import plain

SUBJECT = "gradebook"
NOBODY = {"nobody": "Nobody: leave it out of upload.csv"}
TODO = "Tick the student whose work it is, or each member of a team."
PARTICIPANT = re.compile(r"(\D+?)(\d+)\D*")  # as in Moodle's "Participant 17", in any language


@dataclass(frozen=True)
class Placing:
    rows: list[Listed]
    choice: Choice


class Roll:
    """`placings` are by the student's key. `absent` are those in the gradebook with no work."""

    def __init__(
        self, gradebook: Gradebook, students: Mapping[Student, str], decisions: Decisions
    ) -> None:
        """`students` has what, besides their key, a choice of each one's rows is about."""
        self.decisions = decisions
        self.keys = {each: key_of(each.key, SUBJECT, work) for each, work in students.items()}
        self.listed = {"r" + digest(row.key, 10): row for row in gradebook.students}
        self.index, self.teams = _index(gradebook), _teams(gradebook)
        guesses = {student: self._guess(student) for student in students}
        chosen = {student: self._chosen(student) for student in students}
        claims = {
            each: guesses[each] if chosen[each] is None else chosen[each] for each in students
        }
        self.claims = Counter(row for rows in claims.values() for row in rows or [])
        self.absent = [row for row in gradebook.students if row not in self.claims]
        by_need = sorted(self.listed.items(), key=lambda pair: pair[1] in self.claims)
        self.options = {token: str(row) for token, row in by_need} | NOBODY
        self.placings = {each.key: self._placing(each, claims[each] or []) for each in students}

    def _placing(self, student: Student, rows: list[Listed]) -> Placing:
        key, title = self.keys[student], f"Who is {student} in the gradebook?"
        ruling, doubt = self.decisions.about(key), self._doubt(student, self._guess(student))
        choice = Choice(key, SUBJECT, title, self.options, ruling, doubt, takes_several=True)
        if shared := [row for row in rows if self.claims[row] > 1]:
            cause = f"another submission is also matched to {shared[0]} in the gradebook"
            todo = (
                "If both are theirs, give one's files to the other, under Students. Or tick again."
            )
            choice = replace(choice, conflict=Doubt(cause, todo))
        return Placing([] if choice.doubt else rows, choice)

    def _chosen(self, student: Student) -> list[Listed] | None:
        tokens = self.decisions.about(self.keys[student]).choice
        if not tokens or not all(token in self.listed or token in NOBODY for token in tokens):
            return None
        return [self.listed[token] for token in tokens if token in self.listed]

    def _guess(self, student: Student) -> list[Listed]:
        if student.platform == "moodle" and (team := self.teams.get(_as_a_folder(student.name))):
            return team
        if student.platform == "plain":
            clues = [("cell", plain(student.key)), ("words", " ".join(sorted(_words(student.key))))]
        else:
            clues = [(student.platform, plain(student.id)), (student.platform, _bare(student.id))]
        rows = next(filter(None, map(self.index.get, clues)), [])
        if student.platform == "moodle":  # the number may be a team's, and so anyone's
            rows = [row for row in rows if self._is_named(student, row)]
        return rows if len(rows) == 1 else []

    def _doubt(self, student: Student, rows: list[Listed]) -> Doubt | None:
        if not rows:
            return Doubt(f"{student} has no row of their own in the gradebook", TODO)
        # Canvas names a group's files for the group, but gives them one member's id.
        if student.platform == "canvas" and self.absent and self._may_be_a_group(student, rows[0]):
            cause = f"the files are named for {student.name}, which may be a group"
            return Doubt(f"{cause}, and their id is that of {rows[0]}", TODO)
        return None

    def _may_be_a_group(self, student: Student, row: Listed) -> bool:
        if not self._is_named(student, row):
            return True
        rest = _unexplained(student, row)
        return bool(rest) and any(
            word in rest for other in self.absent for word in _words(other.name) if len(word) > 2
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


def _index(gradebook: Gradebook) -> dict[tuple[str, str], list[Listed]]:
    """The rows that each clue leads to. A plain folder's name may be in any column of names."""
    index: dict[tuple[str, str], list[Listed]] = defaultdict(list)
    id_columns = {name: k for name in ID_COLUMNS if (k := gradebook.id_column(name)) is not None}
    for row in gradebook.students:
        clues = {("cell", plain(row.cells[column])) for column in gradebook.who_columns}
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
