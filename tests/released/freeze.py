"""`PYTHONPATH=tests python tests/released/freeze.py COMMIT` records a release, to be held to.

Run it in a checkout of that release. It writes the folder COMMIT beside this file, with:

    interface.json   the names that users are shown, the commands' flags, and each exercise's points
    notebooks.json   the students' cells, with the solutions' code and its verdicts
    class/           a small synthetic class, its marked written.csv, and the marks that it earned
    week/            an assignment with a sheet of problems, and its folder of results, half marked
"""

import csv
import dataclasses
import importlib
import inspect
import io
import json
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import redirect_stdout, suppress
from pathlib import Path

import nbformat
from grading.deciding import decide
from handing_in import IF_UNCONFINED
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import vi_helpers
from vi_helpers.cli import main

FOR_CONTRIBUTORS = ["contributing.md", "performance.md"]
NOTEBOOKS = ["03_gaussian_mean_field", "09_stochastic_vi", "12_topics"]
GRADING = ["--notebooks", "03", "09", "12", "--column", "Homework"]


def parameters(function):
    return [
        f"{each.kind.name.lower()} {each.replace(annotation=each.empty)}"
        for each in inspect.signature(function).parameters.values()
    ]


def members(kind):
    """The public attributes that this package gives a class. A method has its parameters."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("vi_helpers")]
    names = {name for base in ours for name in vars(base)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    public = {name: getattr(kind, name, None) for name in sorted(names) if name[0] != "_"}
    return {name: parameters(v) if inspect.isfunction(v) else [] for name, v in public.items()}


def describe(thing):
    """How a function or a class is called, and what can be asked of its result."""
    is_exception = inspect.isclass(thing) and issubclass(thing, Exception)
    result = thing if inspect.isclass(thing) else inspect.signature(thing).return_annotation
    return {
        "parameters": [] if is_exception else parameters(thing),
        "members": members(result) if inspect.isclass(result) else {},
    }


def shown_code():
    """The code in the user docs and in the notebooks, with whatever their prose quotes as code."""
    pages = [Path("README.md"), *Path("docs").rglob("*.md")]
    texts = [page.read_text("utf-8") for page in pages if page.name not in FOR_CONTRIBUTORS]
    for path in Path("solutions").glob("*.ipynb"):
        for cell in nbformat.read(path, 4).cells:
            texts.append(f"```{cell.source}```" if cell.cell_type == "code" else cell.source)
    return "\n".join(code for text in texts for _, code in re.findall(r"(?s)(`+)(.+?)\1", text))


def dotted_names(code):
    """Each name in the code that an import from this package leads to, in full."""
    homes = {}
    for module, names in re.findall(r"from (vi_helpers[\w.]*) import (\([^)]*|.*)", code):
        for name in re.findall(r"\w+", names):
            homes.setdefault(name, set()).add(module)
    for name in set(re.findall(r"(?<![\w.])\w+(?:\.\w+)*", code)):
        yield from (f"{home}.{name}" for home in homes.get(name.partition(".")[0], []))


def listed_names(words):
    """The reference gives many names bare, under the heading of their module."""
    modules = ["checking", "inference", "models.poisson_lognormal", "models.normal"]
    for module in (importlib.import_module(f"vi_helpers.{name}") for name in modules):
        yield from (f"{module.__name__}.{name}" for name in words & set(module.__all__))
    yield from (f"vi_helpers.{name}" for name in words & set(vi_helpers.__all__))


def shown_names():
    """The functions and classes that users are shown, with the members that they are shown."""
    code = shown_code()
    words, names = set(re.findall(r"\w+", code)), {}
    for name in sorted({*dotted_names(code), *listed_names(words)}):
        with suppress(AttributeError):
            module, _, last = name.rpartition(".")
            home = pkgutil.resolve_name(module)
            if inspect.ismodule(home) and callable(thing := getattr(home, last)):
                names[name] = describe(thing)
    for described in names.values():
        described["members"] = {k: v for k, v in described["members"].items() if k in words}
    return names


def vi_course(*words):
    code = "import sys; from vi_helpers.cli import main; sys.exit(main())"
    return subprocess.check_output([sys.executable, "-c", code, *map(str, words)], text=True)


def flags(command):
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        main([command, "--help"])
    usage = printed.getvalue().split("\n\n")[0]
    return sorted(set(re.findall(r"--\w[\w-]*", usage)))


def points(prefix):
    """What each exercise that counts is worth, in order, from the table that students see."""
    rows = re.findall(r"^(\w+\.\w+) .* / (\d+)$", repr(vi_helpers.progress(prefix)), re.M)
    return {key: int(worth) for key, worth in rows}


def verdicts(cell):
    shown = (output.get("metadata", {}).get("text/html", {}) for output in cell.get("outputs", []))
    return [each["verdict"] for each in shown if "verdict" in each]


def frozen_cells(name):
    solution = {cell.id: cell for cell in nbformat.read(f"solutions/{name}.ipynb", 4).cells}
    for cell in nbformat.read(f"notebooks/{name}.ipynb", 4).cells:
        frozen = {"id": cell.id, "type": cell.cell_type, "source": cell.source}
        if cell.cell_type == "code" and solution[cell.id].source != cell.source:
            frozen["solution"] = solution[cell.id].source
        if statuses := verdicts(solution[cell.id]):
            frozen["verdicts"] = statuses
        yield frozen


def as_notebook(cells, solved=False, written=""):
    """A students' copy, untouched or with every code cell solved, and `written` as each essay."""
    work = new_notebook()
    for cell in cells:
        source = cell.get("solution", cell["source"]) if solved else cell["source"]
        if written and source.startswith("**Answer ("):
            source += f"\n\n{written}"
        new_cell = new_code_cell if cell["type"] == "code" else new_markdown_cell
        work.cells.append(new_cell(source, id=cell["id"]))
    return work


def synthetic_class(notebooks):
    """Each student's notebooks. The answers in `changes` replace the right ones."""

    def work(written, **changes):
        copies = {name: as_notebook(notebooks[name], True, written) for name in NOTEBOOKS}
        for cell in (cell for copy in copies.values() for cell in copy.cells):
            answer = re.match(r"(?:def )?(\w+)(?:\(.*:| = \.\.\.)", cell.source)
            if answer and answer[1] in changes:
                cell.source = changes[answer[1]]
        return copies

    borrowed = "def local_step(x, M, tau, grid):\n    return by_hand.local_step(x, M, tau)"
    return {
        "right": work("The log joint is quadratic: $\\log q$ is too."),
        "slips": work("= Zoë's guess", variance="variance = 2 / 3", target="target = eta + c"),
        "error": work("", gap="gap = sp.log(4 / 3", new_mean="new_mean = ..."),
        "settled": work("Noise,\nand more noise.", local_step=borrowed),
        "unsettled": work("Not yet marked.", local_step=borrowed),
        "untouched": {name: as_notebook(notebooks[name]) for name in NOTEBOOKS},
        "partial": {NOTEBOOKS[0]: work("Only one notebook.")[NOTEBOOKS[0]]},
    }


def grade_class(folder, out):
    export = ["--gradebook", folder / "gradebook.csv"]
    vi_course("grade", folder / "submissions.zip", "--out", out, *export, *GRADING, *IF_UNCONFINED)


def type_marks(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    for number, row in enumerate(rows):
        if row["text"] and "unsettled" not in row["student"]:
            row["points"] = "0.5" if row["note"] else ["2", "1.5", "1"][number % 3]
            row["comment"] = f"Comment {number}"
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def freeze_class(folder, notebooks):
    folder.mkdir()
    gradebook = ["Student,ID,Homework (1)"]
    with zipfile.ZipFile(folder / "submissions.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (kind, copies) in enumerate(synthetic_class(notebooks).items(), start=101):
            gradebook.append(f"Synthetic {kind},{number},")
            for name, copy in copies.items():
                file_name = f"synthetic-{kind}_{number}_9{number}_{name}.ipynb"
                archive.writestr(file_name, nbformat.writes(copy))
    (folder / "gradebook.csv").write_text("\n".join(gradebook) + "\n")
    with tempfile.TemporaryDirectory() as out:
        grade_class(folder, out)
        type_marks(Path(out, "written.csv"))
        grade_class(folder, out)
        for name in ("written.csv", "grades.csv", "upload.csv"):
            shutil.copy(Path(out, name), folder)


def freeze_week(folder):
    """The example's week. Two markers have begun: they disagree once, and one essay is left."""
    with tempfile.TemporaryDirectory() as scratch:
        vi_course("example", scratch)
        shutil.copytree(Path(scratch, "week3"), folder, ignore=shutil.ignore_patterns("handout"))
    out = folder / "results"
    options = ["--assignment", folder / "week3.toml", "--gradebook", folder / "gradebook.csv"]
    vi_course("grade", folder / "submissions.zip", "--out", out, *options, "--column", "Week 3")
    decide(out, "201", "mean_field.explain", 2, comment="Clear.\nWell done.")
    decide(out, "202", "problems.part_1a", 1, comment="A slip of the pen.", marker="bo")
    decide(out, "203", "total", 13, comment="Agreed in my office.")
    decide(out, "203", "likeness", choose=["stand"])
    decide(out, "204", "mean_field.explain", 1)
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(out, Path(scratch, "copy"))
        (copy / "written-ada.csv").unlink()
        decide(copy, "204", "mean_field.explain", 0.5, comment="Too short.", marker="bo")
        shutil.copy(copy / "written-bo.csv", out)
    vi_course("grade", folder / "submissions.zip", "--out", out, *options, "--column", "Week 3")
    shutil.rmtree(out / "feedback")
    (out / "report.html").unlink()


def write_json(path, entries):
    """Two levels are spread over lines, so that a line holds one cell, name or notebook's ids."""

    def spread(group):
        if isinstance(group, list):
            lines = [json.dumps(each, ensure_ascii=False) for each in group]
            return "[\n" + ",\n".join(lines) + "\n]"
        lines = [f'"{key}": {json.dumps(each, ensure_ascii=False)}' for key, each in group.items()]
        return "{\n" + ",\n".join(lines) + "\n}"

    groups = (f'"{key}": {spread(group)}' for key, group in entries.items())
    path.write_text("{\n" + ",\n".join(groups) + "\n}\n", "utf-8")


def freeze(folder):
    folder.mkdir()
    names = sorted(path.stem for path in Path("notebooks").glob("*.ipynb"))
    notebooks = {name: list(frozen_cells(name)) for name in names}
    code = "\n".join(cell["source"] for cells in notebooks.values() for cell in cells)
    prefixes = dict.fromkeys(re.findall(r'^progress\("(\w+)"\)', code, re.M))
    commands = re.findall(r"^    (\w+) ", vi_course("--help"), re.M)
    interface = {
        "names": shown_names(),
        "flags": {command: flags(command) for command in commands},
        "points": {prefix: points(prefix) for prefix in prefixes},
    }
    write_json(folder / "interface.json", interface)
    write_json(folder / "notebooks.json", notebooks)
    freeze_class(folder / "class", notebooks)
    freeze_week(folder / "week")


if __name__ == "__main__":
    freeze(Path(__file__).with_name(sys.argv[1]))
