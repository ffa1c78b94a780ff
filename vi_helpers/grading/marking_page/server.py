"""The marking page's server. It listens on the loopback address, and serves no file by its path."""

import asyncio
import json
import secrets
import signal
import socket
import sys
import threading
import webbrowser
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler

from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.saving import exclusive_lock
from vi_helpers.grading.marking_page.session import FormInput, MarkerSession, marker_named
from vi_helpers.grading.marking_page.views import Views
from vi_helpers.grading.publish.outputs import publish
from vi_helpers.grading.store.results_json import require_results

LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 10**6  # bytes


def serve(
    out: Path, marker: str | None, course: Catalogue, opens_a_browser: bool, port: int | None = None
) -> list[str]:
    """Until Finish is pressed, or Ctrl-C. Returns the lines of a summary."""
    name = marker_named(marker)
    require_results(out)
    busy = (
        f"{out} is already being marked as {name}. "
        "Use that page, stop that command, or pass another --marker."
    )
    with exclusive_lock(out / f".marking-{name.casefold()}.lock", busy):
        publish(out)  # a marker's file may have arrived, or the last server have been killed
        session = MarkerSession(out, name)
        with suppress(KeyboardInterrupt), ThreadPoolExecutor(1) as rewriter:
            asyncio.run(_listen(Views(session, course), rewriter, opens_a_browser, port))
        return publish(out)


async def _listen(
    views: Views, rewriter: ThreadPoolExecutor, opens_a_browser: bool, port: int | None
) -> None:
    token, finished = secrets.token_urlsafe(24), asyncio.Event()
    routes: Any = [("/", Shell), ("/view", Show), ("/save", Save), ("/(leave|finish)", Leave)]
    shared = {"token": token, "views": views, "rewriter": rewriter, "finished": finished}
    application = Application(routes, default_handler_class=Nothing, log_function=id, shared=shared)
    server, sockets = (
        HTTPServer(application, max_body_size=LARGEST_REQUEST),
        _bind(views.session.out, port),
    )
    server.add_sockets(sockets)
    for name in ("SIGTERM", "SIGHUP") if sys.platform != "win32" else ():
        asyncio.get_running_loop().add_signal_handler(getattr(signal, name), finished.set)

    address = f"http://{LOOPBACK}:{sockets[0].getsockname()[1]}/?token={token}"
    print(f"Marking as {views.session.marker}, into {views.session.path}. Open {address}")
    print("To stop, press Finish in the page, or Ctrl-C here.", flush=True)
    if opens_a_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    try:
        await finished.wait()
    finally:
        server.stop()


def _bind(out: Path, port: int | None) -> list[socket.socket]:
    """A folder has a port of its own, since a browser keeps unsaved typing by the port."""
    usual = 20_000 + zlib.crc32(bytes(out.resolve())) % 10_000
    try:
        return bind_sockets(port or usual, LOOPBACK)
    except OSError as problem:
        if port:
            raise CourseError(f"--port {port}: {problem.strerror}. Choose another.") from None
        return bind_sockets(0, LOOPBACK)


class Guarded(RequestHandler):
    """Every request needs the token, and must come from our own page or the address bar."""

    @property
    def views(self) -> Views:
        return self.settings["shared"]["views"]

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Content-Security-Policy", "frame-ancestors 'none'")
        self.set_header("Referrer-Policy", "same-origin")
        self.set_header("X-Content-Type-Options", "nosniff")

    def prepare(self) -> None:
        request, own = self.request, f"http://{self.request.host}"
        token = self.get_query_argument("token", "").encode()
        has_token = secrets.compare_digest(token, self.settings["shared"]["token"].encode())
        is_for_us = request.host_name in (LOOPBACK, "localhost")
        is_from_us = request.headers.get("Origin", own) == own
        is_from_us &= request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if not (has_token and is_for_us and is_from_us):
            raise HTTPError(403)

    def save(self) -> None:
        try:
            match json.loads(self.request.body):
                case [str(address), str(points), list(choice), str(comment), list(seen)]:
                    form = FormInput(points, list(map(str, choice)), comment, list(map(str, seen)))
                case _:
                    raise HTTPError(400)
        except ValueError:
            raise HTTPError(400) from None
        self.views.session.catch_up()
        self.views.save(address, form)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs.get("exc_info", [None, None])[1]
        why = {403: "Open the address that `vi-course mark` printed when it last started."}
        if isinstance(error, CourseError | OSError):
            self.set_status(409)
            why[status_code] = str(error)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(why.get(status_code, self._reason).encode(errors="replace"))

    def log_exception(self, typ: Any, value: BaseException | None, tb: Any) -> None:
        if not isinstance(value, CourseError | OSError | HTTPError):
            super().log_exception(typ, value, tb)


class Nothing(Guarded):
    def prepare(self) -> None:
        super().prepare()
        raise HTTPError(404)


class Shell(Guarded):
    def get(self) -> None:
        self.write(self.views.shell(nonce=secrets.token_hex()).encode(errors="replace"))


class Show(Guarded):
    def get(self) -> None:
        self.views.session.catch_up()
        address = self.get_query_argument("at", "")
        is_after = self.get_query_argument("after", "")
        self.write((self.views.after(address) if is_after else self.views.at(address))._asdict())


class Save(Guarded):
    def post(self) -> None:
        self.save()
        self.write({})


class Leave(Guarded):
    async def post(self, how: str) -> None:
        """The rewriting has a thread of its own, so that a page which was reloaded can go on."""
        if self.request.body:
            with suppress(CourseError):  # half-typed points, which the browser still has
                self.save()
        shared, loop = self.settings["shared"], asyncio.get_running_loop()
        summary = await loop.run_in_executor(shared["rewriter"], publish, self.views.session.out)
        await self.finish({"summary": summary})
        if how == "finish":
            shared["finished"].set()
