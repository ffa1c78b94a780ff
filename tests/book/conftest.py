"""The book that `make test-book` has built, served from a subfolder, and a browser to read it."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from jupyterlab_driver import QUIET
from playwright.sync_api import sync_playwright

BUILD = "vi-course book --out build/test-site/course --term tests/book/term/term.toml"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site(checkout):
    folder = checkout / "build" / "test-site" / "course"
    assert (folder / "index.html").exists(), f"Build the book first: {BUILD}"
    return folder


@pytest.fixture(scope="module")
def address(site):
    handler = partial(QuietHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=program("chromium"), args=QUIET.split()
        )
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser, address):
    """Fails its test if any tab asks for something outside the site, or a script has an error."""
    faults = []

    def refuse(route):
        faults.append(f"A request left the site: {route.request.url}")
        route.abort()

    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(120_000)
    context.route(lambda url: url.startswith("http") and not url.startswith(address), refuse)
    context.on("weberror", lambda event: faults.append(f"Uncaught: {event.error}"))
    yield context.new_page()
    context.close()
    assert not faults
