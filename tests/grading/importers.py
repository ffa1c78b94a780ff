"""Small models of how Canvas and Moodle read a zip of feedback, by the rules in their source.

Canvas: `generate_comments_from_files` and `infer_comment_context_from_filename`, in
app/models/abstract_assignment.rb. Moodle: mod/assign/feedback/file/importziplib.php.
"""

import zipfile
from collections import defaultdict


def entries(path):
    with zipfile.ZipFile(path) as archive:
        return [(name, archive.read(name)) for name in archive.namelist()]


def canvas(path, attachments, groups=None, anonymous=None):
    """The files that each user gets, as (name, content). No file may be ignored.

    `attachments` has each user's current ones, with their names by their ids.
    """
    received, groups = defaultdict(list), groups or {}
    for entry, content in entries(path):
        name = entry.rpartition("/")[2]
        group = next((each for each in groups if name.startswith(f"{each}_")), None)
        words = name.removeprefix(f"{group}_").split("_")
        words = [word for word in words if word != "LATE"]
        if words[0] == "anon":
            user, attachment = anonymous[words[1]], int(words[2])
        else:
            user, attachment, *_ = (int(word) for word in words if word.isdecimal())
        assert not words[-1].startswith("link") and attachment in attachments[user], entry
        for member in next((each for each in groups.values() if user in each), [user]):
            received[member].append((attachments[user][attachment], content))
    return dict(received)


def moodle(path, users_by_number, is_old=False):
    """The same. A number is a participant's, or in recent versions a team's.

    Old versions split the whole path and need five fields. Later ones try each part, and need four.
    """
    received = defaultdict(list)
    for entry, content in entries(path):
        assert not entry.rpartition("/")[2].startswith((".", "~")), entry
        first, *below = [entry] if is_old else entry.split("/")
        _, number, kind, plugin, *rest = first.split("_", 4)
        assert (kind, plugin) == ("assignsubmission", "file") and (rest or not is_old), entry
        for user in users_by_number[int(number)]:
            received[user].append(("/".join(rest + below).lstrip("/"), content))
    return dict(received)
