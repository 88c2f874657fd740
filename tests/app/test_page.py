"""One reviewer at the page, in Chromium."""

import json
import os
import re
import sys
from datetime import date

import pytest
from playwright.sync_api import expect

from tests.app.browsing import card, check_with_axe, click, download, paste, press, select, settle, shown, upload, visit
from tests.app.support import CLAIM, NOTE, quotes, running

MARKUP = "<script>window.ran = true</script><img src=x onerror='window.ran = true'> ${1 + 1} {{x}}"
ODD = f"😀😀 {MARKUP}\nKnown hypertension and diabetes. No fever. Some cough. 😀 Wheezy at night."
LONG = "Known hypertension. Wheezy.\n" + "Nothing new.\n" * 150 + "Still hypertension, and diabetes."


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


def add(page, query, code):
    page.click("#search")
    page.keyboard.type(query)
    page.click(f'#found [data-code="{code}"]')
    settle(page)


def test_from_paste_to_download_by_mouse(browser, url):
    with visit(browser, url) as page:
        paste(page, ODD)
        expect(page.locator("#note mark")).to_have_text(["hypertension", "diabetes", "fever"])
        assert (page.text_content("#note"), page.locator("#note :not(mark)").count()) == (ODD, 0)
        for words in ("Essential (primary) hypertension", "0.90", "I00-I99 Circulatory system"):
            expect(card(page, "I10")).to_contain_text(words)

        card(page, "E11").locator("b").click()
        expect(page.locator("#found b")).to_have_text(["E11.21", "E11.9"])
        expect(page.locator("#found b").last).to_be_in_viewport(ratio=1)
        page.click('#found [data-code="E11.21"]')
        click(page, "Change E11.21")
        page.click('#found [data-code="E11.9"]')
        click(page, "Accept I10")
        place = card(page, "R50.9").bounding_box()
        click(page, "Reject R50.9")
        assert card(page, "R50.9").bounding_box() == place
        page.fill("#slider", "1")
        expect(page.locator("#finish")).to_be_disabled()
        click(page, "Accept R05.9")

        select(page, " Wheezy ")
        add(page, "asthma", "J45.909")
        for code in ("R05.9", "J45.909"):
            expect(card(page, code).locator(".fault")).to_contain_text("Excludes1")
        click(page, "Make principal")
        click(page, "Reject R05.9")
        expect(page.locator(".fault")).to_have_count(0)

        page.click("mark:text('hypertension')")
        click(page, "Remove the evidence hypertension")
        select(page, "Known hypertension")
        click(page, "Add selection as evidence")
        click(page, "Clear the decision")
        click(page, "Accept I10")

        page.reload()
        expect(page.locator("#progress")).to_have_text("3 accepted · 0 to decide")
        click(page, "Finish note")
        (row,) = download(page)
        assert page.evaluate("window.ran") is None
    assert (row["text"], row["principal"], row["codes"]) == (ODD, "J45.909", ["J45.909", "I10", "E11.9"])
    assert quotes(row) == [("J45.909", "Wheezy"), ("I10", "Known hypertension"), ("E11.9", "diabetes")]


def test_a_claim_by_keyboard_alone_and_axe_finds_nothing(browser, builtin_url):
    with visit(browser, builtin_url) as page:
        assert press(page) == "paste"
        check_with_axe(page)
        page.keyboard.insert_text(CLAIM)
        assert press(page, "Tab", "Enter") == "code-I12.9"
        expect(card(page, "I12.9")).to_contain_text("I.C.9")
        assert (press(page, "j"), press(page, "n")) == ("code-N18.4", "code-M10.9")
        press(page, "a", "j", "j", "p")
        assert list(shown(page)) == ["M10.9", "I12.9", "N18.4"]
        press(page, "J", "R")
        assert list(shown(page).items()) == [("I12.9", "rejected"), ("M10.9", "accepted"), ("N18.4", "rejected")]
        assert press(page, *"uuuun") == "code-I12.9"
        assert press(page, "a", "r", "u") == "code-N18.4"
        assert shown(page) == {"I12.9": "accepted", "N18.4": "undecided", "M10.9": "undecided"}
        assert press(page, "a", "c", *"idiopathic left knee", "Enter") == "code-M10.062"
        press(page, "/", *"STEMI")
        expect(page.locator("#found b").first).to_have_text("I21.3")
        second = page.locator("#found b").nth(1).text_content()
        check_with_axe(page)
        assert press(page, "ArrowDown", "Enter") == f"code-{second}"
        assert press(page, "u", "/", *"HLD", "Enter", "K", "K") == "code-E78.5"
        assert press(page, "m").startswith("code-"), "It has no mention."
        assert press(page, "ArrowUp", "m").startswith("mark-")
        assert press(page, "ArrowRight", "Enter", "t") == "code-M10.062"
        press(page, "o")
        expect(card(page, "J18.9")).to_contain_text("IV.H")
        page.emulate_media(color_scheme="dark")
        check_with_axe(page)
        assert press(page, "f") == "next"
        for key in "/c":
            assert press(page, key, *"gl") == "search"
            press(page, "Escape")
        assert (press(page, "g"), press(page, "/")) == ("list", "filter")
        check_with_axe(page)
        (row,) = download(page)
    assert row["codes"] == ["I12.9", "N18.4", "E78.5", "M10.062"]
    assert ("M10.062", "Gout") in quotes(row)


def test_the_setting_can_be_chosen_and_the_note_is_a_few_tabs_from_any_code(browser, builtin_url):
    with visit(browser, builtin_url) as page:
        paste(page, CLAIM)
        page.select_option("#setting", "inpatient")
        expect(card(page, "J18.9")).to_have_class("undecided ")
        expect(page.locator("#message")).to_contain_text("Undo can't go back")
        card(page, "M10.9").locator("b").click()
        stops = [press(page, "Shift+Tab") for _ in range(5)]
        assert any(stop.startswith("mark-") for stop in stops), stops


def test_the_note_never_jumps_and_a_selection_out_of_sight_is_no_evidence(browser, url):
    with visit(browser, url) as page:
        paste(page, LONG)
        select(page, "Wheezy")
        page.click("#search")
        page.locator("#note").evaluate("note => note.scrollTop = note.scrollHeight")
        bottom = page.locator("#note").evaluate("note => note.scrollTop")
        add(page, "asthma", "J45.909")
        expect(card(page, "J45.909")).to_contain_text("No evidence")
        page.locator("mark:text('hypertension')").last.click()
        click(page, "Accept I10")
        card(page, "I10").locator("b").click()
        press(page, "a", "r", "u")
        assert page.locator("#note").evaluate("note => note.scrollTop") == bottom > 1000

        select(page, "Still")
        page.click("h1")
        add(page, "cough", "R05.9")
        expect(card(page, "R05.9")).to_contain_text("No evidence")
        card(page, "I10").locator("b").click()
        assert press(page, "m", "m", "m") == "mark-6"
        expect(page.locator("#mark-6")).to_be_in_viewport()


def test_a_double_click_does_what_one_does(browser, url):
    with visit(browser, url) as page:
        page.fill("#paste", NOTE)
        click(page, "Suggest codes", 2)
        add(page, "asthma", "J45.909")
        for name in ("Reject J45.909", "Accept E11", "Move up R50.9", "Reject the rest", "Undo"):
            click(page, name, 2)
        assert list(shown(page).items()) == [
            ("I10", "undecided"),
            ("R50.9", "undecided"),
            ("E11", "accepted"),
            ("J45.909", "rejected"),
        ]
        click(page, "Reject the rest")
        click(page, "Finish note", 2)
        expect(page.locator("#asked")).to_contain_text("Not billable: E11")
        click(page, "Finish anyway", 2)
        expect(page.locator("#progress")).to_contain_text("finished")
        assert [row["codes"] for row in download(page)] == [["E11"]]
        assert page.locator("#notes tr").count() == 1


def test_signing_in_and_stepping_through_an_upload_leaves_nothing_on_disk(browser, written):
    # Large enough that a form parser would spool it to a file.
    notes = {MARKUP: "Line one.\r\nHas a fever.", "b": "hypertension", "c": "c " * 400_000, "d": "d " * 400_000}
    lines = "\n".join(json.dumps({"id": name, "text": text, "dx": "I10"}) for name, text in notes.items()).encode()
    with running(token="sesame") as url, visit(browser, url) as page:
        check_with_axe(page)
        page.fill("#token", "sesame")
        press(page, "Enter")
        upload(page, "bad.csv", b"x,y\n1,2\n")
        expect(page.locator("#message.error")).to_contain_text("“text column” box")
        page.get_by_label("Text column").fill("text")
        upload(page, "notes.jsonl", lines)
        expect(page.locator("#codes .flag")).to_have_text(["not in the file", "only in the file"])
        press(page, "a", "r", "f", "g")
        page.reload()
        expect(page.locator("#note-id")).to_have_text("b")
        assert [(row["id"], row["codes"]) for row in download(page)] == [(MARKUP, ["R50.9"])]
        assert page.evaluate("window.ran") is None
        assert "fever" not in page.evaluate("JSON.stringify([localStorage, sessionStorage, history.state])")

        click(page, "Your key, and sign-out")
        key = page.input_value("#own-key")
        page.get_by_role("button", name="Sign out", exact=True).click()
        page.fill("#token", "sesame")
        assert press(page, "Enter") == "paste"
        click(page, "Your key, and sign-out")
        page.fill("#other-key", key)
        page.keyboard.press("Enter")
        expect(page.locator("#notes tr")).to_have_count(4)
        click(page, "Remove all notes")
        expect(page.locator("#asked")).to_contain_text(re.compile(rf"{date.today().year}.*Do you have that file"))
        click(page, "Remove")
        expect(page.locator("#paste")).to_be_visible()
    # A number is a descriptor: a pipe, or Python's own cache of bytecode.
    assert [path for path in written if "__pycache__" not in path and not path.isdigit()] == []
