"""Stage 2: from a notebook to the events of its run. Start at notebook.py."""
