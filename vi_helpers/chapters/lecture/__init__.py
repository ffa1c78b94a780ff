"""What presents a lecture in JupyterLab, and the figures that only a lecture has."""
