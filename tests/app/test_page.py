"""The page in headless Chromium. Any request to another address is stopped before it is sent, and fails the test."""

import json
import os
import shutil
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.support import quotes, running

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
NO_LOOKUPS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
MARKUP = "<script>window.ran = true</script><img src=x onerror='window.ran = true'> ${1 + 1} {{x}}"
NOTE = f"😀😀 {MARKUP}\nKnown hypertension and diabetes. No fever. Some cough. 😀 Wheezy at night."
# The server's content policy stops outside requests too, and must not hide that the page tried one.
REPORT_POLICY = "addEventListener('securitypolicyviolation', (event) => window.blocked(event.blockedURI))"
SELECT = """word => {
    const texts = document.createTreeWalker(document.querySelector('#note'), NodeFilter.SHOW_TEXT);
    while (texts.nextNode() && !texts.currentNode.data.includes(word));
    const node = texts.currentNode, start = node.data.indexOf(word);
    getSelection().setBaseAndExtent(node, start, node, start + word.length);
}"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*FLAGS, NO_LOOKUPS])


@contextmanager
def visit(browser, url):
    """Give the page as a new reviewer sees it."""
    outside, errors = [], []

    def stop(route):
        outside.append(route.request.url)
        route.abort()

    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.route(lambda address: not address.startswith(f"{url}/"), stop)
        context.expose_function("blocked", lambda address: outside.append(address))
        context.add_init_script(REPORT_POLICY)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        yield page
    assert (outside, errors) == ([], [])


@pytest.fixture(scope="module")
def watchers():
    """Lists that get each path that this process opens for writing. An audit hook can't be removed, so there is one."""
    lists = []

    def hook(event, arguments):
        if lists and event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            lists[0].append(str(arguments[0]))

    sys.addaudithook(hook)
    return lists


@pytest.fixture
def written(watchers):
    watchers.append([])
    yield watchers[0]
    watchers.clear()


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("#review")).to_have_attribute("aria-busy", "false")


def card(page, code):
    return page.locator(f'li[data-code="{code}"]')


def download(page):
    with page.expect_download() as started:
        page.click("#download")
    return [json.loads(line) for line in started.value.path().read_text().splitlines()]


def test_from_paste_to_download(browser, url):
    with visit(browser, url) as page:
        page.fill("#paste", NOTE)
        click(page, "Suggest codes")
        expect(page.locator("#note mark")).to_have_text(["hypertension", "diabetes", "fever"])
        assert page.text_content("#note") == NOTE
        assert page.locator("#note :not(mark)").count() == 0
        for words in ("Essential (primary) hypertension", "0.90", "I00-I99 Circulatory system"):
            expect(card(page, "I10")).to_contain_text(words)

        click(page, "I10")
        expect(page.locator("mark.picked")).to_have_text("hypertension")
        page.click("mark:text('diabetes')")
        expect(card(page, "E11").locator(".choices b")).to_have_text(["E11.21", "E11.9"])
        card(page, "E11").locator('[data-code="E11.9"]').click()
        click(page, "Accept I10")
        click(page, "Reject R50.9")
        expect(page.locator("#finish")).to_be_enabled()
        page.fill("#slider", "1")
        expect(card(page, "R05.9")).to_be_visible()
        expect(page.locator("#finish")).to_be_disabled()
        click(page, "Accept R05.9")

        page.evaluate(SELECT, " Wheezy ")
        expect(page.locator("#selection")).to_contain_text("“Wheezy”")
        page.fill("#search", "asthma")
        page.click('#found [data-code="J45.909"]')
        expect(page.locator("#conflicts")).to_contain_text("R05.9 and J45.909 conflict")
        click(page, "Reject R05.9")
        expect(page.locator("#conflicts")).to_be_empty()
        click(page, "Principal J45.909")

        click(page, "I10")
        click(page, "Remove this evidence")
        page.evaluate(SELECT, "Known hypertension")
        click(page, "Add the selected words")

        page.reload()
        expect(page.locator("#progress")).to_have_text("3 accepted · 0 to decide")
        expect(page.locator("#download")).to_be_disabled()
        click(page, "Finish note")
        (row,) = download(page)
        assert page.evaluate("window.ran") is None
    assert (row["text"], row["principal"], row["codes"]) == (NOTE, "J45.909", ["J45.909", "E11.9", "I10"])
    assert quotes(row) == [("J45.909", "Wheezy"), ("E11.9", "diabetes"), ("I10", "Known hypertension")]


def test_signing_in_and_stepping_through_an_upload_leaves_nothing_on_disk(browser, written):
    # Large enough that a form parser would spool it to a file.
    notes = {MARKUP: "Line one.\r\nHas a fever.", "b": "hypertension", "c": "c " * 400_000, "d": "d " * 400_000}
    lines = "\n".join(json.dumps({"id": name, "text": text}) for name, text in notes.items()).encode()
    with running(token="sesame") as url, visit(browser, url) as page:
        page.fill("#token", "sesame")
        page.keyboard.press("Enter")
        page.set_input_files("#file", {"name": "bad.csv", "mimeType": "text/csv", "buffer": b"x,y\n1,2\n"})
        expect(page.locator("#message.error")).to_contain_text("“text column” box")
        page.get_by_label("Text column").fill("text")
        page.set_input_files("#file", {"name": "notes.jsonl", "mimeType": "text/plain", "buffer": lines})
        click(page, "Accept R50.9")
        click(page, "Next note")
        click(page, "Reject I10")
        page.reload()
        expect(page.locator("#position")).to_have_text("2 of 4")
        expect(page.locator("#Reject-I10")).to_have_attribute("aria-pressed", "true")
        click(page, "Previous note")
        expect(page.locator("mark.accepted")).to_have_text("fever")
        click(page, "Finish note")
        assert [(row["id"], row["codes"]) for row in download(page)] == [(MARKUP, ["R50.9"])]
        assert page.evaluate("window.ran") is None
        assert "fever" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
        click(page, "Remove all my notes")
        expect(page.locator("#paste")).to_be_visible()
    # A number is a descriptor: a pipe, or Python's own cache of bytecode.
    assert [path for path in written if "__pycache__" not in path and not path.isdigit()] == []
