"""Selection and focus, in which browsers differ most, in a stock Firefox."""

import json
import os
import subprocess

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.app.browsing import PLACE, program
from tests.app.support import wait_until

# It takes a free port, and can't look up any other host.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}


@pytest.fixture
def firefox(tmp_path):
    command = [program("firefox-esr", "firefox"), "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (tmp_path / "user.js").write_text("".join(lines))
    quiet, port = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL), tmp_path / "MarionetteActivePort"
    with subprocess.Popen(command, env=os.environ | {"HOME": str(tmp_path)}, **quiet) as process:
        try:
            wait_until(lambda: port.exists() and port.read_text())
            driver = Marionette("127.0.0.1", int(port.read_text()))
            driver.start_session()
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def test_selection_and_focus(firefox, url):
    def value(expression):
        return firefox.execute_script(f"return {expression}")

    def text(selector):
        return value(f"document.querySelector({selector!r}).textContent")

    def press(keys):
        firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()
        wait_until(lambda: value("document.body.getAttribute('aria-busy')") == "false")
        return value("document.activeElement.id")

    def select(word):
        left, right, height = value(f"({PLACE})({word!r})")
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(left, height).pointer_down().pointer_move(right, height).pointer_up().perform()
        wait_until(lambda: f"“{word}”" in text("#selection"))

    firefox.navigate(url)
    wait_until(lambda: value("document.activeElement.id") == "paste")
    note = "😀 Known hypertension. Wheezy at night. Hacking too.\n" + "Nothing new.\n" * 100 + "Has a fever."
    firefox.execute_script("document.activeElement.value = arguments[0]", [note])
    assert press(Keys.TAB + Keys.ENTER) == "code-I10"

    select("Known")
    press("e")
    assert "Known" in text("#code-I10 .evidence")
    select("Wheezy")
    firefox.find_element("id", "search").click()
    assert press("asthma" + Keys.ENTER) == "code-J45.909"
    assert text(".picked .quote button") == "Wheezy"

    select("Hacking")
    assert press("nm").startswith("mark-")
    assert (text(":focus"), value("document.querySelector('#note').scrollTop > 1000")) == ("fever", True)
    assert press("/cough" + Keys.ENTER) == "code-R05.9"
    assert text(".picked .quotes") == "No evidence"
    assert press("nr") == "code-R50.9"
    assert press("f") == "next"
