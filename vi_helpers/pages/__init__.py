"""Markdown, LaTeX and pasted pictures, as HTML that needs no script and nothing from the network.

page.py       a whole page, from a template
markdown.py   anyone's Markdown, with whatever could act in a browser left as text
maths.py      LaTeX as MathML, which browsers typeset themselves
pictures.py   a pasted picture, upright and small enough to carry in a page
notebook.py   a whole page as a notebook, which JupyterLab shows in much the same way
"""

__all__: list[str] = []
