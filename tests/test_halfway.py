"""A student who stops at a notebook's halfway mark can go on after running only its set-up cell."""

import builtins

import pytest

from vi_helpers.course.catalogue import installed
from vi_helpers.course.notebook.names import names_in
from vi_helpers.course.session.catch_up import CatchUp
from vi_helpers.course.session.outline import Outline

MARKED = {
    name: editions
    for name, editions in installed().editions.items()
    if any(cell.id == "halfway" for cell in editions.current)
}
ALWAYS_THERE = {*dir(builtins), "get_ipython", "display"}


@pytest.mark.parametrize("editions", MARKED.values(), ids=MARKED)
def test_every_name_that_the_second_half_needs_is_set_up_or_can_be_made(editions):
    outline, ids = Outline.as_handed_out(editions), [cell.id for cell in editions.current]
    second_half = ids[ids.index("halfway") :]
    namespace = dict.fromkeys(names_in(editions.set_up).binds)
    for place, cell in enumerate(outline.cells):
        if cell.id in second_half:
            names = names_in(cell.source)
            made = CatchUp(namespace).missing(cell.source, place, outline)
            assert names.needs <= {*ALWAYS_THERE, *namespace, *made, *names.binds}, cell.source
            namespace |= dict.fromkeys(names.binds)
