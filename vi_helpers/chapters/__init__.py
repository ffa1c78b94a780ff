"""A folder for each notebook, named as its exercises' ids begin. Nothing lists them.

exercises.py   the mark scheme: `NOTEBOOK`, the file's name less its ending, and `EXERCISES`
plots.py       its figures, which the notebook reaches as `plots.<folder>`
explore.py     its widgets, which the notebook reaches as `explore.<folder>`
"""
