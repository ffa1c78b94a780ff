import nbformat
import pytest
from nbclient import NotebookClient

from vi_helpers.inference.reporting import with_progress

# The bar waits a second before it shows, so these loops move its clock on instead of waiting.
FITS = """
import itertools, tqdm.std
from vi_helpers.inference.reporting import with_progress
tqdm.std.time = itertools.count().__next__
print("before")
for _ in with_progress(range(3), "Whole"):
    for step in with_progress(range(9), "Cut short"):
        if step == 4:
            break
print("after")
"""


class Watching(NotebookClient):
    def process_message(self, msg, cell, cell_index):
        self.seen = [*getattr(self, "seen", []), msg["content"].get("data", {})]
        return super().process_message(msg, cell, cell_index)


@pytest.mark.slow
def test_a_notebook_shows_the_bar_while_it_runs_and_keeps_nothing_of_it():
    client = Watching(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(FITS)]))
    notebook = client.execute()
    shown = "\n".join(data.get("text/plain", "") for data in client.seen)
    assert "Whole: 100%" in shown and "Cut short:" in shown and "4/9" in shown
    kept = [output.get("text") or output.data for output in notebook.cells[0].outputs]
    assert [each for each in kept if each] == ["before\n", "after\n"]
    assert "widgets" not in notebook.metadata


def test_a_quick_loop_gets_its_items_and_shows_nothing(capsys, monkeypatch):
    monkeypatch.setattr("tqdm.std.time", lambda: 0.0)
    assert list(with_progress(iter("abc"), "Letters")) == ["a", "b", "c"]
    assert capsys.readouterr() == ("", "")
