"""Stage 5: from a class's results to grades.csv, upload.csv, the feedback and the report.

Start at outputs.py. It runs no notebook, so the marking page can call it after any decision.
"""
