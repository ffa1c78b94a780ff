"""What was written against a release still works. freeze.py made the fixtures."""

import json
import pkgutil
from pathlib import Path

import pytest
from nbclient import NotebookClient
from released import freeze
from repeats import code_of, repeats_in, solution_of

from vi_helpers import inference
from vi_helpers.course.catalogue import installed
from vi_helpers.course.notebook.editions import source_of

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.json"))

# Defaults that were changed on purpose: each is now None, which lets the fit choose.
CHOSEN_BY_THE_FIT = {
    "vi_helpers.models.normal.cavi": ["m0=0.0", "b0=0.01"],
    "vi_helpers.models.normal.exact": ["m0=0.0", "b0=0.01"],
    "vi_helpers.models.poisson_lognormal.cavi.cavi": ["b0=0.1"],
    "vi_helpers.models.poisson_lognormal.exact.exact": ["b0=0.1"],
    "vi_helpers.models.poisson_lognormal.fit.fit": ["m0=0.0", "b0=0.1"],
    "vi_helpers.models.poisson_lognormal.mcmc.mcmc": ["m0=0.0", "b0=0.1", "n_draws=5000"],
    "vi_helpers.models.poisson_lognormal.svi.svi": ["b0=0.1", "n_steps=4000"],
    "vi_helpers.models.topics.svi.svi": ["passes=1"],
}


def load(release, name):
    return json.loads((release / f"{name}.json").read_text("utf-8"))


def each(entries_of):
    """A case for each key and value that `entries_of` finds in any release."""
    cases = [
        pytest.param(key, frozen, id=f"{release.name} {key}")
        for release in RELEASES
        for key, frozen in entries_of(release).items()
    ]
    return pytest.mark.parametrize(("key", "frozen"), cases)


def broken_parameters(then, now):
    """Old calls still work if nothing is gone or moved, and whatever is new may be left out.

    A parameter that every old call had to pass may gain a default.
    """
    now = [bare if (bare := each.partition("=")[0]) in then else each for each in now]
    positional = [each for each in then if each.startswith("positional")]
    moved = [each for place, each in enumerate(positional) if now[place : place + 1] != [each]]
    gone = [each for each in then if each not in now]
    required = [each for each in now if each not in then and "=" not in each and "*" not in each]
    return sorted({*moved, *gone, *required})


def with_todays_defaults(thing, parameters):
    home = f"{getattr(thing, '__module__', '')}.{getattr(thing, '__name__', '')}"
    changed = CHOSEN_BY_THE_FIT.get(home, [])
    return [
        each.partition("=")[0] + "=None" if each.split()[-1] in changed else each
        for each in parameters
    ]


def broken(path, then):
    module, _, name = path.rpartition(".")
    thing = getattr(pkgutil.resolve_name(module), name)
    now = freeze.describe(thing)
    faults = broken_parameters(with_todays_defaults(thing, then["parameters"]), now["parameters"])
    for name, parameters in then["members"].items():
        if name in now["members"]:
            faults += broken_parameters(parameters, now["members"][name])
        else:
            faults.append(name)
    return faults


@each(lambda release: load(release, "interface")["names"])
def test_a_name_is_imported_and_called_as_it_was(key, frozen):
    assert broken(key, frozen) == []


@pytest.mark.parametrize(
    ("changed", "faults"),
    [
        (lambda iterates, fraction=0.5, axis=0: None, 0),
        (lambda iterates=None, fraction=0.5: None, 0),
        (lambda iterates, fraction: None, 2),
        (lambda path, fraction=0.5: None, 2),
        (lambda iterates, share=0.5: None, 1),
        (lambda iterates, fraction=0.25: None, 1),
        (lambda iterates, axis=0, fraction=0.5: None, 1),
        (lambda iterates, *, fraction=0.5: None, 1),
        (lambda iterates, fraction=0.5, *, axis: None, 1),
    ],
)
def test_a_renamed_moved_or_newly_required_parameter_is_noticed(monkeypatch, changed, faults):
    path = "vi_helpers.inference.tail_average"
    monkeypatch.setattr(inference, "tail_average", changed)
    assert len(broken(path, load(RELEASES[0], "interface")["names"][path])) == faults


@each(lambda release: load(release, "interface")["flags"])
def test_a_command_keeps_its_flags(key, frozen):
    assert set(frozen) <= set(freeze.flags(key))


@each(lambda release: load(release, "interface")["points"])
def test_a_notebook_keeps_its_ids_their_order_and_their_points(key, frozen):
    assert list(freeze.points(key).items()) == list(frozen.items())


def with_outputs(notebook, name, folder):
    """If all its code is still the solution's, nbval runs that, and checks what it has stored."""
    if code_of(notebook) == code_of(solution := solution_of(name)):
        return solution
    for cell in repeats_in(notebook, name):
        cell.source = ""
    return NotebookClient(notebook, timeout=600).execute(cwd=folder)


@pytest.mark.long
@each(lambda release: load(release, "notebooks"))
def test_a_notebooks_code_runs_without_warnings_and_gets_the_same_verdicts(key, frozen, tmp_path):
    notebook = with_outputs(freeze.as_notebook(frozen, solved=True), key, tmp_path)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell, then in zip(code, [each for each in frozen if each["type"] == "code"], strict=True):
        assert freeze.verdicts(cell) == then.get("verdicts", []), cell.source
        assert not [each for each in cell.get("outputs", []) if each.get("name") == "stderr"]


@each(lambda release: load(release, "notebooks"))
def test_the_package_knows_each_released_cell_by_its_id(key, frozen):
    ours = installed().editions[key]
    known = {(cell.id, cell.source) for cell in ours.current + ours.earlier}
    assert {(cell["id"], source_of(cell)) for cell in frozen} <= known
