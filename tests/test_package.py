import os
import subprocess
import sys
from importlib import import_module

import pytest
from handing_in import IF_UNCONFINED


def python(*words, **options):
    result = subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
def test_the_numerical_code_loads_no_plots_widgets_or_sympy():
    models = "from vi_helpers.models import mixture, normal, poisson_lognormal, topics"
    loaded = python(
        "-c", f"import sys, vi_helpers.inference; {models}; print(*sys.modules)"
    ).split()
    assert "numpy" in loaded and not {"matplotlib", "ipywidgets", "sympy"} & set(loaded)


@pytest.mark.slow
def test_a_hint_loads_only_its_own_notebooks_exercises():
    code = "import sys; from vi_helpers import hint; hint('start.inverse'); print(*sys.modules)"
    loaded = python("-c", code).split()
    assert [name for name in loaded if name.endswith(".exercises")] == [
        "vi_helpers.chapters.start.exercises"
    ]


@pytest.mark.parametrize("part", ["explore", "plots"])
def test_a_chapters_name_gives_its_own_plots_or_widgets(part):
    package = import_module(f"vi_helpers.{part}")
    assert package.mean_field is import_module(f"vi_helpers.chapters.mean_field.{part}")
    assert not hasattr(package, "no_such_chapter")


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_it_installs_and_runs_outside_the_checkout(checkout, tmp_path, source):
    offline = ["--quiet", "--no-deps", "--no-build-isolation"]
    if source == "wheel":
        python("-m", "pip", "wheel", *offline, "--wheel-dir", tmp_path, checkout)
        [package] = tmp_path.glob("*.whl")
    elif (checkout / ".git").exists():
        package = f"git+{checkout.as_uri()}"
    else:
        pytest.skip("this copy of the course is not a git repository")
    python("-m", "pip", "install", *offline, "--target", tmp_path / "site-packages", package)

    code = """
import sys, vi_helpers
from vi_helpers import cli, datasets
print(vi_helpers.__file__, len(datasets.load("randhie")))
cli.main(["init"])
cli.main(["grade", "my-course/00_start_here.ipynb", "--out", "marks", *sys.argv[1:]])"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site-packages")}
    printed = python("-c", code, *IF_UNCONFINED, cwd=tmp_path, env=environment)
    assert printed.startswith(str(tmp_path)) and " 20190" in printed and "Graded: 1." in printed
    assert (tmp_path / "my-course" / "04_posterior_approximation.ipynb").exists()
