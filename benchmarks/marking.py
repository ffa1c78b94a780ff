"""A class of 300 with three notebooks each: grading it, marking it, and grading again.

Each notebook is the solution, with its outputs, and with an answer in LaTeX of the student's own.
One answer in ten has a photo of 12 million pixels. Times for commands include their start-up.
"""

import base64
import csv
import io
import shutil
import statistics
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks._measure import report, timed
from vi_helpers.course.notebook.cells import WRITTEN
from vi_helpers.grading.publish.outputs import publish

SOLUTIONS = sorted((Path(__file__).parents[1] / "solutions").glob("0[345]_*.ipynb"))
PROGRAM = Path(sys.executable).with_name("vi-course")
ESSAY = r"""The log joint is a quadratic, so averaging it over $y_2$ leaves
$$\log q_1(y_1) = -y_1^2 + y_1 (x - m_2) + NUMBER,$$
which is a normal with variance $\frac12$. It is narrow since $\mathrm{KL}(q \,\|\, p)$ charges
for any mass where the posterior has little."""
# From the key going down to the frame after the next answer is in the page, in milliseconds.
NEXT_ANSWER = """() => { window.shown = new Promise((done) => {
    addEventListener("keydown", (key) => new MutationObserver(async (_, observer) => {
        observer.disconnect();
        await Promise.all([...document.images].map((image) => image.decode()));
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - key.timeStamp)));
    }).observe(view, { childList: true }), { once: true, capture: true });
}) }"""


def photo() -> str:
    stream = io.BytesIO()
    Image.effect_noise((400, 300), 30).resize((4000, 3000)).save(stream, "JPEG")
    return base64.b64encode(stream.getvalue()).decode()


def templates(with_photo: bool) -> Iterator[tuple[str, str]]:
    for path in SOLUTIONS:
        work = nbformat.read(path, as_version=4)
        for cell in work.cells:
            if label := WRITTEN.match(cell.source):
                cell.source = f"{label[0]} {ESSAY}" + "\n\n![](attachment:a.jpg)" * with_photo
                cell.attachments = {"a.jpg": {"image/jpeg": photo()}} if with_photo else {}
        work.cells.append(new_code_cell("student = NUMBER"))
        yield path.name, nbformat.writes(work)


def hand_in(folder: Path, students: range) -> None:
    kinds = {with_photo: list(templates(with_photo)) for with_photo in (False, True)}
    with zipfile.ZipFile(
        folder / "class.zip", "a", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        for student in students:
            for k, (name, text) in enumerate(kinds[student % 10 == 0]):
                own = text.replace(" NUMBER", f" {student}")
                zipped.writestr(f"synthetic_{student}_9{student}{k}_{name}", own)
    rows = [f"Synthetic,{student},A," for student in range(1000, students.stop)]
    header = ["Student,ID,Section,Week (1)", "Points Possible,,,100"]
    (folder / "export.csv").write_text("\n".join(header + rows))


def grade(folder: Path) -> float:
    command = [PROGRAM, "grade", "class.zip", "--out", "out"]
    command += ["--gradebook", "export.csv", "--column", "Week"]
    seconds, printed = timed(lambda: subprocess.check_output(command, cwd=folder, text=True))
    assert "To review: 0." in printed
    return seconds


def mark_all_but(out: Path, n_left: int) -> None:
    """So that the page is timed when the marker's file is at its longest."""
    with (out / "written.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))[:-n_left]
    with (out / "written-ada.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        for k, row in enumerate(rows):
            writer.writerow(row | {"points": "1.5", "comment": f"Say why $q_{k % 12}$ is narrow."})


def next_answers(out: Path, count: int) -> list[float]:
    command = [PROGRAM, "mark", out, "--marker", "ada", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page()
                page.goto(server.stdout.readline().split()[-1])
                seconds = []
                for _ in range(count):
                    page.wait_for_selector("[name=points]:focus")
                    page.keyboard.type("2")
                    page.evaluate(NEXT_ANSWER)
                    page.keyboard.press("Enter")
                    seconds.append(page.evaluate("window.shown") / 1000)
                return seconds
        finally:
            server.terminate()
            server.communicate()


def main(students: int = 300) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch), Path(scratch, "out")
        hand_in(folder, range(1000, 1000 + students))
        first = grade(folder)

        mark_all_but(out, 51)
        waits = next_answers(out, 50)
        print(f"The next answer: {statistics.median(waits):.3f} s; the longest {max(waits):.3f} s")
        report(
            "seconds until the next answer, at the median", statistics.median(waits), at_most=0.1
        )
        rewriting, _ = timed(lambda: publish(out))
        report("seconds to rewrite the results", rewriting, at_most=5)

        hand_in(folder, range(1000 + students, 1005 + students))
        again = grade(folder)
        print(f"{students} students: {first:.1f} s; again with five late ones: {again:.1f} s")
        report("grading again, over the first run", again / first, at_most=0.1)


if __name__ == "__main__":
    main()
