"""The figures that only a lecture has. explore/lecture.py presents it in JupyterLab."""
