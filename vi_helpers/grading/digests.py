"""Short names for contents. They are stored in instructors' files, so no recipe here may change."""

import hashlib


def digest(content: str | bytes, length: int = 32) -> str:
    if isinstance(content, str):
        content = content.encode(errors="replace")
    return hashlib.sha256(content).hexdigest()[:length]


def key_prefix(student_key: str, subject: str) -> str:
    """The first half of a decision's key: whose work it is, and which exercise or other matter."""
    return f"k{digest(f'{student_key} {subject}', 12)}"


def work_digest(text: str) -> str:
    """The second half of a key: the work itself, whatever its spacing."""
    return digest(" ".join(text.split()), 8)


def decision_key(student_key: str, subject: str, text: str) -> str:
    """What a decision is filed under. It counts for as long as all three stay the same."""
    return f"{key_prefix(student_key, subject)}-{work_digest(text)}"
