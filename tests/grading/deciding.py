"""Deciding as the marking page does, with no server or browser."""

from handing_in import rows

from vi_helpers.grading.marking_page.session import FormInput, MarkerSession, stamps_shown
from vi_helpers.grading.publish.outputs import publish


def decide(out, student, subject, points="", choose=(), comment="", marker="ada", file=""):
    """`choose` has a word of each label to tick. Returns the rows of grades.csv."""
    session = MarkerSession(out, marker)
    result = session.class_results.students[student]
    [item] = [
        each
        for each in result.items
        if each.subject.startswith(subject) and (not file or file in each.title)
    ]
    tokens = [next(t for t, label in item.options.items() if word in label) for word in choose]
    form = FormInput(str(points), tokens, comment, stamps_shown(result, item))
    session.decide(result, item, form)
    publish(out)
    return {row["id"] or row["student"]: row for row in rows(out / "grades.csv")}


def outcome(row):
    return row["status"], row["score"]
