"""The files that a grading keeps in its folder, each with its reader and its writer.

results_json.py   results.json: the files handed in and the grader's marks. Start here
records.py        the records inside it
cell_store.py     stored/: each notebook's cells, and the pictures in its answers
marker_files.py   written.csv and written-NAME.csv: what people have typed
decisions.py      what those files decide, when they are read together
finished_json.py  finished.json: each student's last finished score

earlier_downloads.py, other_assignment.py and first_release.py are about grading into a folder that
already has results. Instructors keep these files, so each must still open after an upgrade.
"""
