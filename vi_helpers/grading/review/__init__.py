"""Stage 4: what a person must decide before a score is finished, and what follows when they have.

Each kind of review has a file, and kinds.py lists them all. Start there, and then read
class_results.py, which applies them to a class.

To add a kind, copy lapsed_totals.py, which is short, and add your class to `KINDS`. The marking
page, the report and the markers' files need no change. If all that you need is for a person to
look at one answer and give its points, add a flag to ../score/review_flags.py instead.
"""
