"""A team at the page, behind the nginx configuration of the docs, with TLS on loopback."""

import re
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from tests.app.browsing import check_with_axe, click, download, press, program, upload, visit
from tests.app.support import TABLE, TEAM, running, wait_until

DOCS = Path(__file__).parents[2] / "docs" / "serving.md"
FRAME = """daemon off; master_process off; pid nginx.pid; error_log error.log warn; events {{}}
http {{ access_log off; {temporary} {server} }}"""


@contextmanager
def behind_nginx(url, folder):
    nginx, openssl = program("nginx"), program("openssl")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    files = "-keyout coding.key -out coding.crt"
    subprocess.run([openssl, *request.split(), *files.split()], cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (server,) = re.findall(r"```nginx\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)
    for usual, own in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl": str(folder),
        "http://127.0.0.1:7860": url,
    }.items():
        assert usual in server
        server = server.replace(usual, own)
    temporary = " ".join(
        f"{kind}_temp_path temporary;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(FRAME.format(temporary=temporary, server=server))
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            wait_until(lambda: process.poll() is not None or (folder / "nginx.pid").exists())
            assert process.poll() is None, (folder / "error.log").read_text()
            yield f"https://127.0.0.1:{port}/coding"
        finally:
            process.terminate()


def test_a_team_signs_in_shares_a_batch_and_settles_a_dispute(browser, tmp_path):
    large = b"".join(b"%d,%s\n" % (number, b"word " * 100_000) for number in range(3))  # Over nginx's default limit.
    with (
        running(team=TEAM) as plain,
        behind_nginx(plain, tmp_path) as url,
        visit(browser, url, "Lea", ignore_https_errors=True) as lead,
        visit(browser, url, "Ana", ignore_https_errors=True) as ana,
        visit(browser, url, "Ben", ignore_https_errors=True) as ben,
    ):
        assert [(cookie["secure"], cookie["httpOnly"]) for cookie in ana.context.cookies()] == [(True, True)]
        upload(lead, "monday.csv", TABLE + large)
        expect(lead.locator("#counts")).to_have_text("5 free")
        expect(ana.locator("#download")).to_be_hidden()
        for coder, name in ((ana, "a"), (ben, "b")):
            click(coder, "Next note", 2)
            expect(coder.locator("#note-id")).to_have_text(name)
            press(coder, "a", "f", "l")
        click(ben, "Has a fever.")
        expect(ben.locator("#asked")).to_contain_text("taken by Ana")
        click(ben, "Start a second review")
        expect(ben.locator("#code-R50\\.9")).to_be_focused()
        press(ben, "r", "f")

        assert [row["id"] for row in download(lead)] == ["b"]
        expect(lead.locator("#message")).to_contain_text("until a lead decides: 1")
        expect(lead.locator("#workload")).to_have_text("Ana: 1 finished, 0 open · Ben: 2 finished, 0 open")
        lead.select_option("#filter-status", "disputed")
        expect(lead.locator("#notes tr")).to_have_count(1)
        click(lead, "Has a fever.")
        expect(lead.locator("#comparison .differs")).to_contain_text("R50.9")
        check_with_axe(lead)
        click(lead, "Use this review: Ana")
        rows = download(lead)
        assert [(row["reviewer"], row["codes"]) for row in rows] == [("Ana", ["R50.9"]), ("Ben", ["I10"])]

        ana.click("#sign-out")
        expect(ana.locator("#token")).to_be_visible()
        assert ana.context.cookies() == []
    assert "temporary file" not in (tmp_path / "error.log").read_text()
