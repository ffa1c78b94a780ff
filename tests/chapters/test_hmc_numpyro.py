"""The NumPyro code that notebook 15 shows, run as it stands against radon's exact posterior."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec

import nbformat
import numpy as np
import pytest

from vi_helpers import datasets
from vi_helpers.inference.effective_size import effective_draws, split
from vi_helpers.models import radon

pytestmark = pytest.mark.long

SAVE = """
import numpy
numpy.savez("draws.npz", **mcmc.get_samples(group_by_chain=True))
"""


@pytest.mark.skipif(find_spec("numpyro") is None, reason="NumPyro is not installed")
def test_the_notebooks_numpyro_model_has_the_exact_posterior(checkout, tmp_path):
    """In a process of its own, since JAX's threads would make other tests' forks unsafe."""
    cells = nbformat.read(checkout / "notebooks" / "15_hamiltonian.ipynb", 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    [code] = re.findall(r"```python\n(import numpyro.*?)```", prose, re.S)
    command = [sys.executable, "-c", code + SAVE]
    quick_to_compile = os.environ | {"JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    printed = subprocess.check_output(command, cwd=tmp_path, env=quick_to_compile, text=True)
    assert "n_eff" in printed and "r_hat" in printed
    assert "divergences" in printed.strip().splitlines()[-1]

    with np.load(tmp_path / "draws.npz") as saved:
        draws = np.dstack([saved[name] for name in ("mu", "b", "tau", "sigma", "a")]).astype(float)
    mean, sd = radon.exact(datasets.load("radon")).summary()[["mean", "sd"]].to_numpy().T
    scores = np.moveaxis((draws - mean) / sd, -1, 0)
    for moments, expected in [(scores, 0), (scores**2, 1)]:
        for chains in moments:
            error = chains.std() / np.sqrt(effective_draws(split(chains)))
            assert error < 0.1 and abs(chains.mean() - expected) < 4.5 * error
