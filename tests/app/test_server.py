"""`hf-icd serve` itself, with real models."""

import re
import socket
import sys
import threading
from contextlib import contextmanager

import pytest
import uvicorn

import hf_icd
from hf_icd.cli.main import main
from tests.app.support import CATALOG, Client, KeywordCoder, Reviewer, running, wait_until


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("HF_ICD_TOKEN", raising=False)


@pytest.fixture
def serving(monkeypatch):
    """Run the command in a thread, and give its address. It listens on loopback, whatever it asks for."""
    servers, asked = [], []
    create_server, run = socket.create_server, uvicorn.Server.run

    def on_loopback(address, **options):
        asked.append(address[0])
        return create_server(("127.0.0.1", 0))

    @contextmanager
    def serve(*arguments, host="127.0.0.1"):
        monkeypatch.setattr(socket, "create_server", on_loopback)
        monkeypatch.setattr(uvicorn.Server, "run", lambda self, sockets: servers.append(self) or run(self, sockets))
        thread = threading.Thread(target=main, args=(["serve", *map(str, arguments)],), daemon=True)
        thread.start()
        wait_until(lambda: not thread.is_alive() or (servers and servers[0].started))
        try:
            assert asked == [host]
            yield f"http://127.0.0.1:{servers[0].servers[0].sockets[0].getsockname()[1]}"
        finally:
            servers[0].should_exit = True
            thread.join()

    return serve


@pytest.fixture(scope="module")
def next_model(tmp_path_factory):
    """Review notes in which the first model misses a word, download them, and train on the download."""
    folder = tmp_path_factory.mktemp("loop")
    with running(KeywordCoder()) as url:
        reviewer = Reviewer(url)
        for day in range(24):
            finding, code = [("hypertension", "I10"), ("fever", "R50.9"), ("a cold", None)][day % 3]
            text = f"Seen on day {day}. Has {finding}." + " Known to be wheezy at night." * (day % 2)
            reviewer.paste(text)
            if code:
                reviewer.do("accept", code)
            if word := re.search("wheezy", text):
                reviewer.do("accept", "J45.909", spans=[word.span()])
            reviewer.finish()
        (folder / "reviewed-notes.jsonl").write_bytes(reviewer.get("/review/download").content)
    rows = [f"{code}\t{text}\n" for code, text in CATALOG.descriptions["icd10cm"].items()]
    (folder / "codes.tsv").write_text("code\tdescription\n" + "".join(rows), encoding="utf-8")
    arguments = [
        "--data",
        folder / "reviewed-notes.jsonl",
        "--catalog",
        folder / "codes.tsv",
        "--output",
        folder / "model",
    ]
    assert main(["train", *map(str, arguments)]) == 0
    return folder / "model"


def test_corrections_become_the_next_model(next_model, serving):
    text = "Now wheezy, and has hypertension."
    with serving("--model", next_model) as url:
        reviewer = Reviewer(url)
        view = reviewer.paste(text)
        reviewer.finish()
        (row,) = reviewer.download()
    found = {code["label"]: text[slice(*code["spans"][0])] for code in view["codes"]}
    assert found == {"J45.909": "wheezy", "I10": "hypertension"}
    assert (row["model"]["name"], len(row["model"]["weights_sha256"])) == (str(next_model), 64)


def test_the_api_gives_the_pipelines_results_and_logs_no_text(next_model, serving, capfd):
    coder, notes = hf_icd.load_coder(next_model), ["😀 Mrs Secret has a fever.", "", "Has hypertension and cough."]
    with serving("--model", next_model) as url:
        client = Client(url)
        for parameters in ({}, {"top_k": 2, "heuristic": "H1"}, {"threshold": 0}):
            for inputs in (notes, notes[0], []):
                response = client.post("/predict", json={"inputs": inputs, "parameters": parameters})
                assert response.json() == coder(inputs, **parameters)
        refusal = client.post("/predict", json={"inputs": notes, "parameters": {"heuristic": "H9"}})
        assert refusal.status_code == 422
        assert "H9" in refusal.json()["error"]
        assert client.get("/codes?q=Secret").json() == []
    log = "".join(capfd.readouterr())
    assert url in log
    assert "Secret" not in log


def test_without_a_model_it_serves_the_built_in_coder(serving):
    with serving() as url:
        reviewer = Reviewer(url)
        assert [code["label"] for code in reviewer.paste("Known hypertension.")["codes"]] == ["I10"]
        assert reviewer.get("/codes?q=hypertension").json()[0]["label"] == "I10"
        reviewer.do("accept", "E11.9")
        assert reviewer.do("accept", "E10.9")["conflicts"] == [{"code": "E11.9", "excluded": "E10.9", "note_at": "E11"}]


@pytest.mark.parametrize(("variable", "options", "status"), [("", ["--no-token"], 200), ("sesame", [], 401)])
def test_another_address_takes_a_token_or_the_opt_out(next_model, serving, monkeypatch, variable, options, status):
    monkeypatch.setenv("HF_ICD_TOKEN", variable)
    with serving("--model", next_model, "--host", "0.0.0.0", *options, host="0.0.0.0") as url:
        assert Client(url).get("/", headers={"Host": "coder.example"}).status_code == status


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--host", "0.0.0.0"], ["--token", "--no-token"]),
        (["--host", "::"], ["--token", "--no-token"]),
        (["--token", ""], ["empty"]),
        (["--token", "a", "--no-token"], ["one of them"]),
        (["--port", 70000], ["65535"]),
    ],
)
def test_mistakes_are_refused_before_anything_listens(cli, monkeypatch, arguments, words):
    monkeypatch.setattr(socket, "create_server", None)
    assert cli("serve", *arguments).refused(*words)


def test_a_port_in_use_is_refused(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert cli("serve", "--port", taken.getsockname()[1]).refused("in use", "--port")


def test_a_missing_extra_gets_one_line(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    assert cli("serve").refused("gradio", "hf_icd[app]")
