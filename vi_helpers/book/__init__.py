"""`vi-course book`: the course as a static site.

build.py        the steps in order. Start here
term.py         reading a term file
homework.py     a term's assignments: what may be published, and their seeds
contents.py     the front page, the table of contents, and the pages that hold only a box
chapters.py     a notebook as a page to read
outputs.py      its figures, sliders and other stored outputs
wording.py      what the book says where a notebook speaks of Jupyter
manual.py       docs/, and the files that it links to
sphinx_site.py  from those pages to HTML. theme/ and static/ have its look
out_folder.py   putting the site in the place of an earlier one
registries.py   other people's programs that the site carries
boxes/          the boxes in which a reader answers
in_browser/     the Python that runs behind them
sliders/        the widgets, as frames that are drawn in advance
"""

__all__: list[str] = []
