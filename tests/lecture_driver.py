"""A lecturer at the keyboard, in JupyterLab or in an exported page."""

import jupyterlab_driver as lab

SCREENS = [(1280, 720), (1920, 1080)]
SLIDE = "#vi-deck.vi-presenting .vi-current .vi-slide"
STEPS_TO_COME = """selector => [...document.querySelectorAll(`${selector} .vi-step:not(.vi-shown)`)]
    .filter(step => step.innerText.trim() || step.querySelector('img')).length"""
# What an audience would hold against a slide whose steps are all shown.
FAULTS = r"""async selector => {
    const slide = document.querySelector(selector);
    await Promise.all([document.fonts.ready, ...[...slide.querySelectorAll('img')].map(
        picture => picture.decode().catch(() => {}))]);
    await new Promise(requestAnimationFrame), await new Promise(requestAnimationFrame);
    const faults = [], box = node => node.getBoundingClientRect(), whole = box(slide);
    const all = selector => [...slide.querySelectorAll(selector)].filter(node => box(node).width);
    const extra = [slide.scrollWidth - 1280, slide.offsetHeight - 720];
    if (extra[0] > 0 || extra[1] > 0) faults.push(`is too full, by ${extra.join(' and ')} px`);
    else if (Math.abs(whole.width - innerWidth) > 1) faults.push('does not fill the screen');

    const [title] = all('h1, h2'), [link] = all('h2 + blockquote, h2 + .prose > blockquote');
    if (!title || !title.checkVisibility({opacityProperty: true, visibilityProperty: true}))
        return [...faults, 'is blank'];
    if (document.elementFromPoint(box(title).left + 5, box(title).top + 15) !== title)
        faults.push('is covered');
    const words = document.createRange();
    words.selectNodeContents(title);
    if (link && box(words).right > box(link).left) faults.push('has a title that meets its link');

    const parts = 'h1, h2, p, li, table, img, mjx-math, .prose math > *, .widget-inline-hbox';
    for (const node of all(parts)) {
        const {left, top, right, bottom} = box(node);
        if (left < 0 || top < 0 || right > innerWidth || bottom > innerHeight)
            faults.push(`overflows at ${node.tagName} ${node.textContent}`);
    }
    for (const picture of all('img')) {
        const {naturalWidth, naturalHeight} = picture, {width, height} = box(picture);
        const stretch = Math.min(width / naturalWidth, height / naturalHeight);
        const inNotebook = parseInt(picture.getAttribute('width'));
        const size = stretch * naturalWidth * 1280 / whole.width / inNotebook;
        if (!(stretch < 1.1)) faults.push('has a blurred or broken figure');
        if (!(size > 0.9)) faults.push(`squeezes its figure to ${size.toFixed(2)}`);
    }
    if (all('mjx-merror, merror, [mathcolor=red], .untypeset').length) faults.push('has bad maths');
    const unwanted = /[$\\]|Notes\.|Error|Loading widget|Run this cell/.exec(slide.innerText);
    return unwanted ? [...faults, `shows "${unwanted[0]}"`] : faults;
}"""


def run_lecture(page, url):
    lab.open_notebook(page, url)
    lab.command(page, "notebook:run-all-cells")


def present(page):
    page.locator(".vi-present:visible").click()
    page.locator(SLIDE).wait_for()


def position(page):
    """The slide's number, from 1, and how many of its steps are shown."""
    script = """selector => [
        [...document.querySelectorAll('.vi-slide')].indexOf(document.querySelector(selector)) + 1,
        document.querySelectorAll(`${selector} .vi-shown`).length]"""
    return tuple(page.evaluate(script, SLIDE))


def every_slide(page):
    """From the first slide to the last, yields each one's number and steps once all are shown."""
    page.keyboard.press("Home")
    for _ in range(page.locator(".vi-slide").count()):
        for _ in range(page.evaluate(STEPS_TO_COME, SLIDE)):
            page.keyboard.press("PageDown")
        yield position(page)
        page.keyboard.press("PageDown")


def faults(page):
    return page.evaluate(FAULTS, SLIDE)


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.wait_for_function(f"innerWidth === {width}")
