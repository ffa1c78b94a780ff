"""What happens in a student's running notebook: advice on errors, and the table of `progress`.

Start at watching.py, which IPython calls before and after each cell.
"""
