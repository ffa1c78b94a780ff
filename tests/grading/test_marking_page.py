"""`vi-course mark` in Chromium, and what its server refuses."""

import base64
import http.client
import json
import shutil
import socket
from urllib.parse import urlsplit

import pytest
from assigning import refusal
from handing_in import (
    essay,
    grade,
    notebook,
    photo,
    rows,
    untouched,
    with_photo,
    without,
    write,
    zipped,
)
from jupyterlab_driver import browser_page
from marking_driver import keys, marking_server, settled

from vi_helpers.cli import main
from vi_helpers.grading.example import BORROWED

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("each_notebook_runs_once")]

AWAY = "http://example.invalid"
MARKUP = (
    f"<script>document.title = 'ran'</script> <img src={AWAY}/a onerror=\"document.title = 'ran'\">"
    f"\n\n[link](javascript:document.title='ran') <a href='{AWAY}'>a</a> ![]({AWAY}/b.png)"
    rf" $\href{{{AWAY}}}{{x}} \text{{</math><iframe src={AWAY}>}} \hspace{{900em}}y$"
    f"\n\n<style>@import '{AWAY}'; body {{ display: none }}</style></textarea></pre>" + "W" * 300
)


def file_name(number, name=None):
    return f"{name or f'student{number}'}_{number}_9{number}_hw.ipynb"


def graded(folder, files, names):
    export = ["Student,ID,Section,W (1)", "Points Possible,,,30"]
    export += [f"{name},{number},s," for number, name in names.items()]
    write(folder, {"class.zip": zipped(files), "export.csv": "\n".join(export)})
    options = ["--gradebook", folder / "export.csv", "--column", "W"]
    return grade(folder / "class.zip", folder / "out", *options)


def scores(out):
    return {int(row["ID"]): float(row["W (1)"]) / 2 for row in rows(out / "upload.csv")[1:]}


def text_of(page):
    return page.inner_text("#view")


def test_a_class_is_marked_by_keyboard_and_nothing_is_lost(tmp_path, program):
    out, essays = tmp_path / "out", range(101, 131)
    files = {file_name(n): essay(rf"Number {n}: $\frac{{{n}}}{{\sigma^2}}$.") for n in essays}
    files[file_name(130)] = with_photo(
        photo(size=(400, 300)), "Number 130: ![](attachment:image.png)"
    )
    blank = {"explain": "**Answer (mean_field.explain):**"}
    files |= {
        file_name(201, "alpha"): '{"cells": [',
        file_name(202, "beta"): notebook(**blank),
        "beta_LATE_202_99202_hw-1.ipynb": untouched(),
        file_name(203, "gamma"): notebook(sweep=BORROWED, **blank),
        file_name(204, "kappa"): without("**Answer"),
        file_name(205, "omega"): notebook(variance="variance = 2", **blank),
        "emailed.ipynb": notebook(**blank),
    }
    names = {n: f"Student {n}" for n in essays} | {201: "Alpha", 202: "Beta", 203: "Gamma"}
    names |= {204: "Kappa", 205: "Omega", 206: "Zoë"}
    graded(tmp_path, files, names)
    copy = shutil.copytree(out, tmp_path / "copy")
    expected = {n: 13 + n % 3 for n in essays} | {201: 0, 202: 13, 203: 12.5, 204: 13, 206: 13}

    def mark(numbers):
        for n in numbers:
            assert f"Number {n}" in text_of(page)
            assert page.locator(".answer mfrac, .answer img").count() == 1
            comment = (
                ["Tab", "Why is $q$ narrow?"] if n == 101 else ["Escape", "a"] if n % 2 else []
            )
            keys(page, str(n % 3), *comment, "Enter")

    def visit(address):
        page.goto(address)
        settled(page)

    with browser_page(program("chromium")) as page:
        page.set_default_timeout(30_000)
        with marking_server(out) as (server, address):
            visit(address)
            for cause, typing in [
                ("cut short", ["Space"]),
                ("has more answers", ["ArrowDown"]),
                ("no row of their own", ["zoë", "Enter"]),
                ("the helper that it should rebuild", ["0,5"]),
                ("could not be found", ["0"]),
            ]:
                assert cause in text_of(page)
                keys(page, *typing, "Enter")
            keys(page, "7", "Enter")
            assert page.inner_text("#status") == "Type a number from 0 to 2."
            keys(page, "Escape", "u")
            keys(page, "1", "unclear", "PageDown")  # with no Tab, so its letters might be commands
            assert page.input_value("[name=points]") == ""
            keys(page, "PageUp")
            assert page.input_value("textarea") == "unclear"
            mark(range(101, 111))
            keys(page, "0", "Tab", "Half typed")
            page.reload()
            settled(page)
            assert "Number 111" in text_of(page) and page.input_value("textarea") == "Half typed"
            mark(range(111, 121))
            server.kill()
            keys(page, "1", "Tab", "Typed while it was down", "Enter")
            assert "The server has stopped" in page.inner_text("#status")

        with marking_server(out) as (server, address):
            visit(address)
            assert "Number 121" in text_of(page) and page.input_value("[name=points]") == "1"
            keys(page, "Enter")
            mark(range(122, 131))
            assert "Everything is marked" in text_of(page)
            keys(page, "s", "omega", "Enter", ".variance", "Enter")
            keys(page, "1", "Enter")
            assert "Give your reason" in page.inner_text("#status")
            keys(page, "Tab", "Agreed in class.", "Enter")
            assert "Accepted by your instructor" in text_of(page)
            page.goto("about:blank")  # leaving the page rewrites the results
            for _ in range(150):
                if 205 in scores(out) and scores(out)[205] == 13:
                    break
                page.wait_for_timeout(200)
            assert scores(out) == expected | {205: 13}

            with marking_server(copy, "bo") as (_, other):
                visit(f"{other}#mean_field.explain")
                keys(page, "PageDown", "0", "Enter", "1", "Enter")
            shutil.copy(copy / "written-bo.csv", out)
            visit(address)
            assert "markers disagree" in text_of(page)
            assert page.locator(".entries tr").all_inner_texts()[1].split() == ["bo", "0"]
            keys(page, "2", "Enter", "0", "Enter")
            page.press("#finish", "Enter")
            page.wait_for_selector("text=The results are rewritten")
            assert server.wait(60) == 0 and "To review: 0." in server.stdout.read()

    assert scores(out) == expected | {205: 13}
    assert "Typed while it was down" in (out / "feedback/student121-121.html").read_text("utf-8")
    assert "narrow?" in (out / "feedback/student103-103.html").read_text("utf-8")

    late = {file_name(207): essay("Late."), "student105_LATE_105_99105_hw.ipynb": essay("Anew.")}
    late["student106_LATE_106_99106_hw.ipynb"] = essay(
        r"Number 106: $\frac{106}{\sigma^2}$.", gap="gap=0"
    )
    graded(tmp_path, files | late, names | {207: "Student 207"})
    del expected[105], expected[106]  # one has a new answer to mark, and the other would fall
    assert scores(out) == expected | {205: 13}


@pytest.fixture(scope="module")
def markup_class(tmp_path_factory, each_notebook_runs_once):
    folder = tmp_path_factory.mktemp("markup")
    colab = f"![a](data:image/jpeg;base64,{base64.b64encode(photo(size=(3000, 900))).decode()})"
    raises = f"def sweep(*a):\n    raise OSError({MARKUP!r})"
    files = {
        file_name(101, "<b>&'"): essay(f"{MARKUP}\n\n{colab}", sweep=raises),
        f"<img src=x onerror=a()>{'W' * 99}.pdf": "%PDF",
    }
    graded(folder, files, {101: "<script>a()</script>"})
    return folder / "out"


@pytest.mark.long
def test_what_students_type_is_inert_and_every_page_fits_a_phone(markup_class, program):
    def look():
        assert page.title() != "ran" and page.is_visible("h1 >> nth=0")
        assert page.locator("script").count() == page.url.startswith("http")
        assert not page.locator("iframe, [onerror], .answer a, .prose a, body style").count()
        assert page.evaluate("[...document.images].every((each) => each.naturalWidth === 1800)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        seen.append(page.locator("img").count())

    with browser_page(program("chromium"), 390, 800) as page:
        requests, seen = [], []
        page.on("request", lambda request: requests.append(request.url))
        with marking_server(markup_class) as (server, address):
            page.goto(f"{address}#mean_field.explain")
            settled(page)
            look()
            page.fill("textarea", MARKUP)
            keys(page, "Enter")
            for typing in (["Escape", "o"], ["r"], ["PageDown"], ["PageDown"], ["PageDown"]):
                keys(page, *typing)
                look()
            page.click("#finish")
            server.wait(60)
        pages = [markup_class / "report.html", *markup_class.glob("feedback/*")]
        for path in pages:
            page.goto(path.as_uri())
            look()
    assert seen[:2] == [1, 1] and sum(seen[-2:]) == 1
    own = (address.partition("?")[0], "data:", *(path.as_uri() for path in pages))
    assert all(url.startswith(own) for url in requests)


def test_the_server_answers_only_its_own_page_and_serves_no_file(markup_class):
    def ask(path, body=None, **headers):
        connection = http.client.HTTPConnection(place.hostname, place.port)
        connection.request("GET" if body is None else "POST", path, body, headers)
        reply = connection.getresponse()
        answer = reply.status, reply.read().decode()
        connection.close()
        return answer

    write(markup_class.parent, {"secret.json": "PRIVATE", "secret.jpg": "PRIVATE"})
    with marking_server(markup_class, "cy") as (_, address):
        place, token = urlsplit(address), urlsplit(address).query
        assert place.hostname == "127.0.0.1" and ask(f"/?{token}")[0] == 200
        at = json.loads(ask(f"/view?{token}&at=mean_field.explain")[1])["address"]
        body = json.dumps([at, "1", [], "", []])
        for path, sent in [("/", None), ("/view", None), ("/save", body), ("/finish", "")]:
            assert ask(path, sent)[0] == ask(f"{path}?token=%C3%A9", sent)[0] == 403
            for header in [
                {"Origin": AWAY},
                {"Origin": "null"},
                {"Sec-Fetch-Site": "same-site"},
                {"Host": "example.invalid"},
            ]:
                assert ask(f"{path}?{token}", sent, **header)[0] == 403
        assert not (markup_class / "written-cy.csv").exists()
        for path in [
            "/results.json",
            "/../secret.json",
            "/static/../secret.json",
            "/%2e%2e/secret.json",
        ]:
            assert ask(f"{path}?{token}")[0] == 404
        assert "PRIVATE" not in ask(f"/view?{token}&at=file/../../secret")[1]
        assert ask(f"/save?{token}", "[")[0] == 400 and ask(f"/save?{token}", body)[0] == 200

        [picture] = markup_class.glob("stored/*.jpg")
        picture.rename(picture.with_suffix(".kept"))
        picture.symlink_to(markup_class.parent / "secret.jpg")
        assert "base64" not in ask(f"/view?{token}&at={at}")[1]
        picture.with_suffix(".kept").replace(picture)


def test_a_second_server_for_one_marker_is_refused_and_a_port_can_be_chosen(markup_class, capsys):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with marking_server(markup_class, "di", "--port", str(port)) as (_, address):
        assert urlsplit(address).port == port
        command = ["mark", markup_class, "--no-browser", "--port", port, "--marker"]
        assert "is already being marked as" in refusal(capsys, *command, "Di")
        assert f"--port {port}: Address already in use" in refusal(capsys, *command, "ed")


def test_a_markers_name_cannot_lead_out_of_the_folder(markup_class, capsys):
    assert main(["mark", str(markup_class), "--marker", "../a"]) == 1
    assert "letters, digits" in capsys.readouterr().err
