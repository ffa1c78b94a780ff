"""Stage 3: from the events of a run to marks, and from marks to a student's total.

Start at scorer.py, which has each notebook run and marked. Those marks are stored. totals.py adds
them up, with any points that people gave, into the `StudentResult` of results.py.
"""
