"""Stage 4: what a person must decide before a score is finished, and what follows when they have.

Each kind of review has a file, and kinds.py lists them all. Start there, and then read base.py,
which they share, and class_results.py, which applies them to a class. identity_conflicts.py is
a part of file_owners.py.

To add a kind, copy drafts.py, give it a `subject` of its own, and add it to `KINDS` before
`FallingScores`. The marking page, the report and the markers' files need no change. If a person
only has to give one answer its points, add a flag to ../score/review_flags.py instead.
"""
