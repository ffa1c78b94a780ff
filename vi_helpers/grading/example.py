"""`vi-course example`: a small synthetic class, as Canvas would export it, to try grading on."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

import nbformat

from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.grading.spreadsheet import Table

NOTEBOOK = "03_gaussian_mean_field"
SWEEP = """def sweep(means, mu, precision):
    new = means.copy()
    for i, row in enumerate(precision):
        new[i] -= row @ (new - mu) / row[i]
    return new"""
RIGHT = {
    "mean": "mean = [0, 0, 0]",
    "covariance": "covariance = [[1, 0, 1], [0, 1, 1], [1, 1, 3]]",
    "posterior_mean": "posterior_mean = [x / 3, x / 3]",
    "posterior_covariance": "posterior_covariance = sp.Matrix([[2, -1], [-1, 2]]) / 3",
    "log_joint": "log_joint = -(y1**2 + y2**2 + (x - y1 - y2) ** 2) / 2",
    "log_q1": "log_q1 = -(y1**2) + y1 * (x - m2)",
    "variance": "variance = 1 / 2",
    "update_m1": "update_m1 = (x - m2) / 2",
    "update_m2": "update_m2 = (x - m1) / 2",
    "fixed_point": "fixed_point = x / 3",
    "compare": 'compare = "c"',
    "explain": "**Answer (mean_field.explain):** The log joint is quadratic, so log q is too.",
    "sweep": SWEEP,
    "gap": "gap = sp.log(4 / 3) / 2",
}
MARGINAL = {"variance": "variance = 2 / 3", "compare": 'compare = "b"'}
SIGNS = {"update_m1": "update_m1 = (x + m2) / 2", "update_m2": "update_m2 = (x + m1) / 2"}
BORROWED = """def sweep(means, mu, precision):
    return inference.sweep(means, inference.Gaussian(mu, np.linalg.inv(precision)))"""
FULL_EXPLANATION = r"""**Answer (mean_field.explain):**
Averaging the log joint over $y_2$ leaves a quadratic in $y_1$, whatever $q_2$ is:

$$\log q_1(y_1) = -y_1^2 + y_1 \left(x - \mathbb E_{q_2}[y_2]\right) + \text{const}.$$

So $q_1$ is normal, with variance $\frac12$. That is the variance of $y_1$ *given* $y_2$, and it
leaves out what we do not know about $y_2$. The marginal's is $\frac23$."""
HALF_EXPLANATION = r"""**Answer (mean_field.explain):**
The update is $q_1(y_1) \propto \exp \mathbb E_{q_2}[\log p(y_1, y_2, x)]$, and

$$\log p = -\frac12 \begin{pmatrix} y_1 & y_2 \end{pmatrix}
\begin{pmatrix} 2 & 1 \\ 1 & 2 \end{pmatrix} \begin{pmatrix} y_1 \\ y_2 \end{pmatrix}
+ x (y_1 + y_2) + \text{const}$$

is quadratic, so each factor is Gaussian. It is too narrow since we stop after a few sweeps."""
CLASS = {
    "all-right": RIGHT | {"explain": FULL_EXPLANATION},
    "marginal-variance": RIGHT | MARGINAL | {"explain": HALF_EXPLANATION},
    "wrong-signs": RIGHT | MARGINAL | SIGNS,
    "parallel-sweep": RIGHT | {"sweep": SWEEP.replace("(new - mu)", "(means - mu)")},
    "syntax-error": RIGHT | {"gap": "gap = sp.log(4 / 3 / 2", "variance": "variance = 2 / 3"},
    "half-done": dict(list(RIGHT.items())[:7]),
    "borrowed-helper": RIGHT | {"sweep": BORROWED},
    "cut-short": RIGHT,
}


def answered(answers: Mapping[str, str], course: Catalogue) -> nbformat.NotebookNode:
    """Notebook 03, in which the answer cell of each named exercise has a new source."""
    return filled_in(nbformat.read(course.notebooks / f"{NOTEBOOK}.ipynb", as_version=4), answers)


def filled_in(copy: nbformat.NotebookNode, answers: Mapping[str, str]) -> nbformat.NotebookNode:
    for cell in copy.cells:
        blank = re.match(r'(\w+) = (?:\.\.\.|r")|def (\w+)|\*\*Answer \(\w+\.(\w+)', cell.source)
        if blank:
            cell.source = answers.get(blank[blank.lastindex or 0], cell.source)
    return copy


def write_example(folder: Path, course: Catalogue) -> tuple[Path, Path]:
    """The zip of submissions and the gradebook export."""
    submissions, gradebook = folder / "submissions.zip", folder / "gradebook.csv"
    if submissions.exists() or gradebook.exists() or (folder / "week3").exists():
        raise CourseError(f"{folder} already holds a class. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    rows = [["Student", "ID", "Section", "Mean field (1)"], ["Points Possible", "", "", "15"]]
    with zipfile.ZipFile(submissions, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (kind, answers) in enumerate(CLASS.items(), start=101):
            text = nbformat.writes(answered(answers, course))
            late = "LATE_" if kind == "half-done" else ""
            name = f"synthetic-{kind}_{late}{number}_9{number}_{NOTEBOOK}.ipynb"
            archive.writestr(name, text[: len(text) // 2] if kind == "cut-short" else text)
            rows.append([f"Synthetic, {kind}", str(number), "Synthetic class", ""])
    gradebook.write_bytes(Table(rows).to_bytes())
    return submissions, gradebook
