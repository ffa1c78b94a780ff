"""Who handed a file in, as far as its name says, and the comparing of people's names."""

import re
import unicodedata
from dataclasses import dataclass

ROW_ONLY = "gradebook"  # the `platform` of a student who is only a row that was given some files


@dataclass(frozen=True, order=True)
class Student:
    """It may be a team, if the platform names a team's files so. It is kept in results.json."""

    name: str
    id: str
    platform: str
    former_name: str = ""  # of a file or folder that has been renamed

    @property
    def key(self) -> str:
        """Two students can share a name, and a name can change between two downloads."""
        return self.id or self.former_name or self.name

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id not in ("", self.name) else self.name


def words_in(name: str) -> list[str]:
    """In lower case, and without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    unaccented = "".join(each for each in letters if not unicodedata.combining(each))
    return re.findall(r"[^\W_]+", re.sub(r"['’]", "", unaccented))


def extra_letters(on_a_file: str, in_gradebook: str) -> str:
    """The letters of a name on a file that are in no word of the name in the gradebook."""
    letters = "".join(words_in(on_a_file))
    for word in sorted(words_in(in_gradebook), key=len, reverse=True):
        letters = letters.replace(word, "", 1)
    return letters


def is_the_same_name(on_a_file: str, in_gradebook: str) -> bool:
    """The one on a file may have lost its spaces, or have a team's name in front."""
    letters, words = "".join(words_in(on_a_file)), words_in(in_gradebook)
    n_shared = sum(word in letters for word in words if len(word) > 2)
    ends_with_it = bool(words) and words_in(on_a_file)[-len(words) :] == words
    return not extra_letters(on_a_file, in_gradebook) or n_shared >= 2 or ends_with_it
