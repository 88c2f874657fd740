import hashlib
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hf_icd import IcdError
from hf_icd.data.corpora import codiesp
from hf_icd.data.files.download import Download, fetch
from tests.corpus import SIZES, pack_corpus


@pytest.fixture
def server(tiny_corpus, tmp_path, monkeypatch):
    content = (pack_corpus(tiny_corpus, tmp_path / "source") / "codiesp.zip").read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: server.cut])

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("HF_ICD_CACHE", str(tmp_path / "cache"))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.cut = 0, 200, None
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
