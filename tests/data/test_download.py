import hashlib
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import hf_icd
from hf_icd import IcdError
from hf_icd.data.corpora import codiesp
from hf_icd.data.files import download
from hf_icd.data.files.download import Download, fetch
from tests.corpus import SIZES, pack_corpus

NOW = 1_700_000_000  # Tue, 14 Nov 2023 22:13:20 GMT


@pytest.fixture
def server(tiny_corpus, tmp_path, monkeypatch):
    content = (pack_corpus(tiny_corpus, tmp_path / "source") / "codiesp.zip").read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            server.agents.add(self.headers["User-Agent"])
            status, retry_after = server.refusals.pop(0) if server.refusals else (server.status, None)
            self.send_response(status)
            if retry_after is not None:
                self.send_header("Retry-After", retry_after)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: server.cut])

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("HF_ICD_CACHE", str(tmp_path / "cache"))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.cut = 0, 200, None
        server.agents, server.refusals, server.waits = set(), [], []
        monkeypatch.setattr(download, "sleep", server.waits.append)
        monkeypatch.setattr(download, "time", lambda: NOW)
        url = f"http://127.0.0.1:{server.server_port}/codiesp.zip"
        server.download = Download("codiesp.zip", url, hashlib.sha256(content).hexdigest(), len(content))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_corpus_is_downloaded_once_with_progress(server, monkeypatch, capsys):
    monkeypatch.delenv("HF_ICD_DATA_DIR")
    monkeypatch.setattr(codiesp, "CORPUS", server.download)
    assert [len(list(codiesp.read_split("train", "diagnosis", "es"))) for _ in range(2)] == [SIZES["train"]] * 2
    assert server.requests == 1
    assert "codiesp.zip" in capsys.readouterr().err


@pytest.mark.parametrize(("fault", "value", "message"), [("cut", 100, "cut short"), ("status", 503, "answered 503")])
def test_a_failed_download_leaves_nothing_and_can_be_tried_again(server, tmp_path, monkeypatch, fault, value, message):
    with monkeypatch.context() as patch, pytest.raises(IcdError, match=message):
        patch.setattr(server, fault, value)
        fetch(server.download)
    assert {path.suffix for path in (tmp_path / "cache").iterdir()} <= {".lock"}
    assert fetch(server.download).stat().st_size == server.download.size


def test_every_request_names_the_package(server):
    server.refusals = [(503, None)]
    fetch(server.download)
    assert server.agents == {f"hf_icd/{hf_icd.__version__}"}


@pytest.mark.parametrize(
    ("refusals", "waits"),
    [
        ([(429, None), (500, None), (502, None), (504, None)], [2, 4, 8, 16]),
        ([(429, "60"), (503, "0"), (503, "120")], [60, 0, 120]),
        ([(429, "Tue, 14 Nov 2023 22:14:00 GMT"), (503, "Tue Nov 14 22:13:25 2023")], [40, 5]),
        ([(503, "Tuesday, 14-Nov-23 22:13:00 GMT")], [0]),
        ([(429, "soon"), (429, "-5"), (429, "")], [2, 4, 8]),
    ],
)
def test_a_busy_server_is_asked_again_when_it_says(server, caplog, refusals, waits):
    server.refusals = list(refusals)
    assert fetch(server.download).stat().st_size == server.download.size
    assert server.waits == waits
    assert f"Trying again in {waits[-1]} s." in caplog.text


@pytest.mark.parametrize(
    ("refusals", "message"),
    [
        ([(403, "1")], "answered 403"),
        ([(404, None)], "answered 404"),
        ([(429, "3600")], "answered 429, and asked for a wait of 3,600 seconds"),
        ([(503, "Tue, 14 Nov 2023 22:15:21 GMT")], "wait of 121 seconds"),
        ([(429, "1")] * 5, "answered 429"),
    ],
)
def test_a_refusal_a_long_wait_or_a_fifth_failure_ends_it(server, refusals, message):
    server.refusals = list(refusals)
    with pytest.raises(IcdError, match=f"{message}.*HF_ICD_DATA_DIR"):
        fetch(server.download)
    assert (server.requests, len(server.waits)) == (len(refusals), len(refusals) - 1)


def test_a_wrong_hash_is_refused(server, tmp_path):
    with pytest.raises(IcdError, match="checksum"):
        fetch(replace(server.download, sha256="0" * 64))
    assert not (tmp_path / "cache/codiesp.zip").exists()


def test_a_damaged_cache_is_replaced(server):
    fetch(server.download).write_bytes(b"damaged")
    assert fetch(server.download).stat().st_size == server.download.size


def test_no_network_names_the_way_out(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(IcdError, match=r"could not be reached.*HF_ICD_DATA_DIR"):
            fetch(replace(server.download, url=f"http://127.0.0.1:{closed.getsockname()[1]}/"))
