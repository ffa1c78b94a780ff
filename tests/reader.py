"""What a reader does on a page of the book."""

import re

from playwright.sync_api import expect

PATIENCE = 120_000  # milliseconds, which allows for starting Python on a busy machine


def box(page, key):
    return page.locator(f'[id="answer-{key}"]')


def field(page, key):
    return box(page, key).locator("textarea")


def press(scope, label):
    scope.get_by_role("button", name=label, exact=True).click()


def checked(page, key, text=None):
    """Gives this answer, presses Check, and returns the panel of its verdict."""
    if text is not None and len(text) == 1 and box(page, key).get_by_role("radio").count():
        box(page, key).get_by_label(text).check()
    elif text is not None:
        field(page, key).fill(text)
    press(box(page, key), "Check")
    expect(page.get_by_role("button", name="Stop", exact=True)).to_have_count(0, timeout=PATIENCE)
    return verdict(page, key)


def verdict(page, key):
    return box(page, key).locator(".vi-outcome:not(.vi-old) .vi-verdict")


def heading(panel):
    return panel.locator("b").first.inner_text()


def total(panel):
    """The points that are earned, and those that could be."""
    found = re.match(
        r"([\d.]+) of ([\d.]+) checked points\.", panel.locator(".vi-total").inner_text()
    )
    return float(found[1]), float(found[2])


def download(panel, folder):
    with panel.page.expect_download() as started:
        press(panel, "Download my notebook")
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def open_file(panel, path):
    """Returns what the page says of it."""
    news = panel.get_by_role("status")
    news.evaluate("place => place.textContent = ''")
    with panel.page.expect_file_chooser() as chooser:
        press(panel, "Open my notebook")
    chooser.value.set_files(path)
    expect(news).to_contain_text(re.compile("Restored|not opened"), timeout=PATIENCE)
    return news.inner_text()


def without_python(page):
    page.context.route("**/boxes/python/*", lambda route: route.abort())
