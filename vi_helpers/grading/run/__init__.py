"""Stage 2: from a notebook to the events of its run, which say what each answer was.

Start at notebook.py. The grader (process.py) starts a worker (worker.py) in the sandbox, and that
starts a child (child.py) for each notebook. A sheet of problems is only read, by literals.py.
"""
