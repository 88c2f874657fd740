"""`hf-icd serve` itself, with real models."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
import uvicorn

import hf_icd
from hf_icd.app.editions import Editions
from hf_icd.cli.main import main
from tests.app.support import CATALOG, TOKENS, Client, KeywordCoder, Reviewer, faults, running, wait_until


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
    def serve(*arguments, host="127.0.0.1", program=None):
        monkeypatch.setattr(socket, "create_server", on_loopback)
        monkeypatch.setattr(uvicorn.Server, "run", lambda self, sockets: servers.append(self) or run(self, sockets))
        thread = threading.Thread(target=program or partial(main, ["serve", *map(str, arguments)]), daemon=True)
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
    """Review notes in which the first model misses a word, and train on the reviews folder."""
    folder = tmp_path_factory.mktemp("loop")
    with running(KeywordCoder(), folder / "reviews") as url:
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
    rows = [
        f"{code}\t{text}\n"
        for code, text in (CATALOG.descriptions["icd10cm"] | CATALOG.descriptions["icd10pcs"]).items()
    ]
    (folder / "codes.tsv").write_text("code\tdescription\n" + "".join(rows), encoding="utf-8")
    arguments = [
        "--data",
        folder / "reviews",
        "--catalog",
        folder / "codes.tsv",
        "--output",
        folder / "model",
    ]
    assert main(["train", *map(str, arguments)]) == 0
    config = json.loads((folder / "model" / "config.json").read_text())
    assert config["code_systems"] == ["icd10cm", "icd10pcs"], "Those of the reviews' model."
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
        assert client.get("/codes?q=Secretly").json() == []
    log = "".join(capfd.readouterr())
    assert url in log
    assert "Secret" not in log


def test_without_a_model_it_serves_the_built_in_coder(serving):
    with serving() as url:
        reviewer = Reviewer(url)
        assert [code["label"] for code in reviewer.paste("Known hypertension.")["codes"]] == ["I10"]
        assert reviewer.get("/codes?q=hypertension").json()[0]["label"] == "I10"
        assert reviewer.get("/codes?q=STEMI").json()[0]["label"] == "I21.3"
        reviewer.do("accept", "E11.9")
        assert "Excludes1 note at E11" in faults(reviewer.do("accept", "E10.9"))["E10.9"][0]


@pytest.mark.parametrize("setting", ["auto", "mentions"])
def test_search_knows_the_users_own_terms(setting, tmp_path):
    (tmp_path / "terms.csv").write_text("code,term\nM10.9,podagrix\n")
    codebook = Editions(hf_icd.load_coder(terms=tmp_path / "terms.csv").model, setting).codebook()
    assert [entry.label for entry in codebook.search("podagrix", 5)] == ["M10.9"]


def test_a_team_file_lets_in_its_members(next_model, serving, tmp_path):
    (tmp_path / "team.toml").write_text(f'\ufeff[leads]\r\n"Léa R." = "{TOKENS["Lea"]}"\r\n', encoding="utf-8")
    with serving("--model", next_model, "--team", tmp_path / "team.toml", "--host", "0.0.0.0", host="0.0.0.0") as url:
        assert Client(url).get("/review/session").status_code == 401
        assert Reviewer(url, name="Lea").session.items() >= {"name": "Léa R.", "role": "lead"}.items()


def test_the_recipe_for_a_space_installs_its_own_wheel_and_runs(serving, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "serving.md").read_text(encoding="utf-8").partition("Face Space\n")[2]
    files = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    assert "://" not in files["dockerfile"], "A private Space can't fetch its own files."
    assert "app_port: 7860" in files["yaml"] and "port=7860" in files["python"]
    monkeypatch.setenv("SPACE_ID", "someone/coder")
    monkeypatch.setenv("HF_ICD_TOKEN", "sesame")
    with serving(host="0.0.0.0", program=lambda: exec(files["python"], {})) as url:
        assert Client(url).get("/", headers={"Host": "coder.example", "Authorization": "Bearer sesame"}).ok


def test_ctrl_c_ends_the_server_in_the_middle_of_a_note():
    program = """
import signal, sys
import hf_icd, hf_icd.app.provenance, hf_icd.app.server, hf_icd.builtin.coder
from hf_icd.cli.main import main
from tests.app.support import MODEL, KeywordCoder

class Telling(KeywordCoder):
    def __call__(self, text):
        print(text, *{'docx', 'openpyxl', 'pyarrow.parquet', 'pypdf'} - set(sys.modules), flush=True)
        return super().__call__(text)

hf_icd.builtin.coder.load_coder = lambda *arguments, **options: Telling()
hf_icd.app.provenance.describe_model = lambda *arguments: MODEL
hf_icd.app.server._book_for_search = lambda model: None
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits none.
raise SystemExit(main(["serve", "--port", "0"]))
"""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "cwd": Path(__file__).parents[2]}
    with ThreadPoolExecutor() as clients, subprocess.Popen([sys.executable, "-c", program], **options) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://[\d.:]+", line)))
            answer = clients.submit(Client(url).post, "/predict", json={"inputs": "forever"})
            running_note = next(line for line in server.stdout if line.startswith("forever"))
            assert running_note == "forever\n", "An upload that is stopped must not be within these imports."
            server.send_signal(signal.SIGINT)
            assert (answer.result().status_code, server.wait(60), server.stdout.read()) == (503, 0, "")
        finally:
            server.kill()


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


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ('[coders]\nAna = "secret-0123456789"', [], "no lead"),
        ('Ana = "secret-0123456789"', [], "[leads] and [coders]"),
        ("[leads]\nAna = secret-0123456789", [], "line 2"),
        ('[leads]\nAna = "secret"', [], "16 or more"),
        ('[leads]\nAna = "secret-0123456789"\nBen = "secret-0123456789"', [], "same token"),
        ('[leads]\nAna = "secret-0123456789"\n[coders]\nana = "secret-9876543210"', [], "twice"),
        ('[leads]\nguest-1 = "secret-0123456789"', [], "give a name"),
        ('[leads]\nAna = "secret-0123456789"', ["--no-token"], "leave out --no-token"),
        ('[leads]\nAna = "secret-0123456789"', ["--token", "secret-0123456789"], "server's own token"),
    ],
)
def test_a_bad_team_is_refused_without_its_tokens(cli, monkeypatch, tmp_path, content, options, cause):
    monkeypatch.setattr(socket, "create_server", None)
    (tmp_path / "team.toml").write_text(content)
    outcome = cli("serve", "--team", tmp_path / "team.toml", *options)
    assert outcome.refused(cause)
    assert "secret" not in outcome.err


def test_a_port_in_use_is_refused(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert cli("serve", "--port", taken.getsockname()[1]).refused("in use", "--port")


def test_a_missing_extra_gets_one_line(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert cli("serve").refused("uvicorn", "hf_icd[app]")
