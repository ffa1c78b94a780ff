"""What the book costs to build, to host and to read, and a check in Chromium beside a native one.

The build starts with an empty cache, so it fetches the packages and draws every frame. The server
compresses nothing. Each chapter is loaded by a new browser profile, and scrolled to its end.

The checks are of every exercise's own solution, with formulas as text. In Chromium a check is timed
from the page's request to its reply, so it includes running the answer's cell. The native check is
given the answer ready made, with one thread. The two take turns. The first check of an answer is
timed with its chapter already loaded, and a repeated one at the median of 3. Given the folder of a
book, this measures that one.
"""

import os
import shutil
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright
from threadpoolctl import threadpool_limits

from benchmarks._measure import report, timed
from tests.jupyterlab_driver import QUIET
from vi_helpers.book.boxes import page_data
from vi_helpers.book.in_browser.running import CellAbove, run_answer
from vi_helpers.checking import Checked, Formula
from vi_helpers.course.catalogue import installed
from vi_helpers.grading.run.events import SEED

CHECKOUT = Path(__file__).parents[1]
SCROLL = """async () => {
  for (let top = 0; top < document.body.scrollHeight; top += innerHeight) {
    scrollTo({ top, behavior: "instant" });
    await new Promise(requestAnimationFrame);
  }
}"""
TIME_A_REQUEST = """async (request) => {
  const { python } = await import("./_static/boxes/python.js");
  const start = performance.now();
  const { status } = await python.ask(request);
  return [(performance.now() - start) / 1000, status];
}"""
sent: list[int] = []  # the size of each file that the server has sent


class Handler(SimpleHTTPRequestHandler):
    def send_header(self, keyword: str, value: str) -> None:
        if keyword == "Content-Length":
            sent.append(int(value))
        super().send_header(keyword, value)

    def log_message(self, *_: Any) -> None:
        pass


def build(scratch: Path) -> Path:
    program = Path(sys.executable).with_name("vi-course")
    command = [program, "book", "--out", scratch / "site", "--term", "terms/classical/term.toml"]
    empty_cache = os.environ | {"XDG_CACHE_HOME": str(scratch / "cache")}
    run = partial(subprocess.run, command, env=empty_cache, check=True, capture_output=True)
    report("building the book, in minutes", timed(run)[0] / 60, at_most=10)
    print(f"building it again takes {timed(run)[0]:.0f} s")
    sizes = [path.stat().st_size for path in (scratch / "site").rglob("*") if path.is_file()]
    report(f"the site of {len(sizes):,} files, in MB", sum(sizes) / 1e6, at_most=100)
    return scratch / "site"


def megabytes_to_read(browser: Browser, address: str) -> float:
    sent.clear()
    page = browser.new_page()
    page.goto(address)
    page.evaluate(SCROLL)
    page.wait_for_load_state("networkidle")
    page.close()
    return sum(sent) / 1e6


def start_python(page: Page, address: str) -> tuple[float, float]:
    """The seconds to the first verdict, and the megabytes that it took."""
    page.goto(f"{address}check.html", wait_until="networkidle")
    sent.clear()
    request = {"task": "check steps", "text": "x + x = 2x", "given": [], "constant_in": []}
    return page.evaluate(TIME_A_REQUEST, request)[0], sum(sent) / 1e6


def solutions() -> Iterator[tuple[str, Checked, dict[str, Any]]]:
    """Each exercise with its kind, and with the request that a page would make for its solution."""
    course = installed()
    for name in course.chapters:
        cells = nbformat.read(CHECKOUT / "solutions" / f"{name}.ipynb", as_version=4).cells
        solved, data = {cell.id: cell.source for cell in cells}, page_data.chapter(name, course)
        answers = {slot["id"] for slot in data["slots"] if slot["kind"] == "code"}
        for slot in data["slots"]:
            exercise = course.exercise(slot["key"])
            if not isinstance(exercise, Checked) or slot["kind"] == "choice":
                continue
            place = [cell["id"] for cell in data["code"]].index(slot["id"])
            above = [
                CellAbove(source=solved[x["id"]], isAnswer=True)
                if x["id"] in answers
                else CellAbove(source=x["source"], isAnswer=False)
                for x in data["code"][:place]
            ]
            source = solved[slot["id"]]
            if slot["kind"] != "code":
                is_a_formula = isinstance(exercise, Formula)
                text = exercise.right.written if is_a_formula else answer_of(exercise, source, [])
                source, above = f"{exercise.name} = {text!r}", []
            request = {"key": slot["key"], "worth": 1, "source": source, "above": above}
            yield slot["kind"], exercise, request | {"task": "check exercise"}


def answer_of(exercise: Checked, source: str, above: list[CellAbove]) -> object:
    return run_answer(source, above).names[exercise.name]


def both_times(page: Page, exercise: Checked, request: dict[str, Any]) -> list[tuple[float, float]]:
    """In Chromium and natively, for each of four checks."""
    answer = answer_of(exercise, request["source"], request["above"])
    page.evaluate(TIME_A_REQUEST, request | {"source": ""})  # which loads its chapter
    times = []
    for _ in range(4):
        in_chromium, status = page.evaluate(TIME_A_REQUEST, request)
        native, verdict = timed(lambda: exercise.judge(exercise.observe(answer, SEED), SEED))
        assert status == verdict.status == "correct", request["key"]
        times.append((in_chromium, native))
    return times


def time_checks(page: Page) -> None:
    by_kind = defaultdict(list)
    with threadpool_limits(1):
        for kind, exercise, request in solutions():
            first, *later = both_times(page, exercise, request)
            by_kind[f"{kind}, first check"].append(first)
            by_kind[f"{kind}, again"].append(np.median(later, axis=0))
    for kind, times in by_kind.items():
        in_chromium, native = 1000 * np.transpose(times)
        medians = f"{np.median(in_chromium):.1f} ms and {np.median(native):.1f} ms"
        print(f"{kind}: {len(times)} exercises, medians {medians}, most {max(in_chromium):.0f} ms")
        report(
            f"{kind}, in all, in Chromium over native", sum(in_chromium) / sum(native), at_most=2
        )


def main() -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        site = Path(sys.argv[1]) if sys.argv[1:] else build(Path(scratch))
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET.split())

        loads = {
            name: megabytes_to_read(browser, f"{address}{name}.html") for name in installed().copies
        }
        largest = max(loads, key=loads.__getitem__)
        report(f"the largest chapter, {largest}, in MB", loads[largest], at_most=3)
        page = browser.new_page()
        for visit, allowed in [("first", 20), ("second", 0.1)]:
            seconds, megabytes = start_python(page, address)
            print(f"on the {visit} visit, the first verdict takes {seconds:.1f} s")
            report(f"Python on the {visit} visit, in MB", megabytes, at_most=allowed)
        time_checks(page)


if __name__ == "__main__":
    main()
