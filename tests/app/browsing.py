"""Driving the page in Chromium. It can reach no other host, and a request for one fails the test."""

import json
import os
import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.app.support import TOKENS

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
NO_LOOKUPS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# The server's content policy stops outside requests too, and must not hide that the page tried one.
REPORT_POLICY = "addEventListener('securitypolicyviolation', (event) => window.blocked(event.blockedURI))"
# Where a word of the note starts and ends on the screen.
PLACE = """word => {
    const texts = document.createTreeWalker(document.querySelector('#note'), NodeFilter.SHOW_TEXT);
    while (texts.nextNode() && !texts.currentNode.data.includes(word));
    const range = new Range(), start = texts.currentNode.data.indexOf(word);
    range.setStart(texts.currentNode, start);
    range.setEnd(texts.currentNode, start + word.length);
    const box = range.getBoundingClientRect();
    return [box.left + 1, box.right - 1, box.top + box.height / 2].map(Math.round);
}"""

expect.set_options(timeout=30_000)


def program(*names):
    folders = os.environ["PATH"] + os.pathsep + "/usr/sbin"
    path = next(filter(None, (shutil.which(name, path=folders) for name in names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {names[0]} on the PATH")
    return path


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*FLAGS, NO_LOOKUPS])


@contextmanager
def visit(browser, url, name=None, **options):
    """Give the page as a new guest sees it, or as a member of the team does."""
    outside, errors = [], []

    with browser.new_context(viewport={"width": 1366, "height": 768}, **options) as context:
        context.on("request", lambda request: request.url.startswith(f"{url}/") or outside.append(request.url))
        context.expose_function("blocked", lambda address: outside.append(address))
        context.add_init_script(REPORT_POLICY)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{url}/")
        if name:
            page.fill("#token", TOKENS[name])
            page.keyboard.press("Enter")
            settle(page)
        yield page
    assert (outside, errors) == ([], [])


def settle(page):
    page.wait_for_selector('#review[aria-busy="false"], #review dialog[open]')


def click(page, name, count=1):
    page.get_by_role("button", name=name, exact=True).click(click_count=count)
    settle(page)


def press(page, *keys):
    """Type without waiting for the server, and give the id of what has focus in the end."""
    for key in keys:
        page.keyboard.press(key)
    settle(page)
    return page.evaluate("document.activeElement.id")


def paste(page, text):
    page.fill("#paste", text)
    click(page, "Suggest codes")


def upload(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})
    settle(page)


def select(page, word):
    left, right, height = page.evaluate(PLACE, word)
    page.mouse.move(left, height)
    page.mouse.down()
    page.mouse.move(right, height)
    page.mouse.up()
    expect(page.locator("#selection")).to_contain_text(f"“{word.strip()}”")


def card(page, code):
    return page.locator(f'li[data-code="{code}"]')


def shown(page):
    """Give code → its state, in the order of the list."""
    return dict(page.locator("li[data-code]").evaluate_all("rows => rows.map(r => [r.dataset.code, r.classList[0]])"))


def download(page):
    click(page, "Notes")
    with page.expect_download() as started:
        click(page, "Download finished notes")
    return [json.loads(line) for line in started.value.path().read_text().splitlines()]


def check_with_axe(page):
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    assert [(own["id"], own["nodes"][0]["html"], own["nodes"][0]["failureSummary"]) for own in found] == []
