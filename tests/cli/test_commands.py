import json
import shutil
import subprocess
import sys

import pytest

import hf_icd


@pytest.fixture
def model(trained):
    return trained("caml")


def test_help_imports_no_torch():
    program = "import sys, hf_icd_launcher\nfrom hf_icd.cli.main import main\nmain(['--help'])\nprint(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "predict" in output
    assert not {"torch", "transformers"} & set(output)


def test_files_folders_and_text(cli, model, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/b.1.txt").write_bytes(b"Ingresa.\r\nConsta asma.")
    (tmp_path / "a.txt").write_text("Consta fiebre.")
    inputs = ("--text", "Consta diabetes.", tmp_path / "a.txt", tmp_path / "notes")
    outcome = cli("predict", "--model", model, "--top-k", 1, "--format", "jsonl", *inputs)
    rows = [json.loads(line) for line in outcome.out.splitlines()]
    assert [(row["id"], row["codes"][0]["label"]) for row in rows] == [
        ("text", "E11.9"),
        ("a", "R50.9"),
        ("b.1", "J45.909"),
    ]
    assert rows[2]["codes"][0]["evidence"] == [{"start": 17, "end": 21, "text": "asma"}]


def test_the_table_asks_for_review(cli, model):
    out = cli("predict", "--model", model, "--text", "Consta asma. [/bold]").out
    assert all(words in out for words in ("J45.909", "Asma, sin complicaciones", "for a person to review"))


def test_run_files_score_as_evaluate_measures(cli, model, tiny_corpus, tmp_path):
    dev = tiny_corpus / "final_dataset_v4_to_publish/dev"
    measured = json.loads(cli("evaluate", "--model", model, "--data", "codiesp", "--json").out)
    (tmp_path / "gold").write_text((dev / "devD.tsv").read_text() + (dev / "devP.tsv").read_text())
    predict = ("predict", dev / "text_files", "--model", model, "--output", tmp_path / "run", "--format")
    cli(*predict, "codiesp", "--top-k", 1000)
    assert hf_icd.score(tmp_path / "gold", tmp_path / "run")["map"] == pytest.approx(measured["map"])
    cli(*predict, "codiesp-x")
    assert hf_icd.score(dev / "devX.tsv", tmp_path / "run")["f1"] == pytest.approx(measured["x_f1"])
    assert measured["x_f1"] > 0.8
    assert measured["procedure_map"] == pytest.approx(0.75)  # A quarter of the notes have no procedure, and count as 0.


def test_a_failed_run_leaves_the_earlier_output(cli, model, tmp_path):
    (tmp_path / "out").write_text("earlier")
    outcome = cli("predict", tmp_path / "absent.txt", "--model", model, "--output", tmp_path / "out")
    assert outcome.refused("absent.txt")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", ["absent", "runs/absent", "/absent/model", "."])
def test_a_missing_model(cli, name):
    assert cli("predict", "--model", name, "--text", "tos").refused(name, "model")


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "catalog.json.gz", "tokenizer.json"])
def test_a_damaged_model(cli, model, tmp_path, name):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:50])
    assert cli("predict", "--model", copy, "--text", "tos").refused("damaged")


def test_a_newer_format_is_refused(cli, model, tmp_path):
    config = shutil.copytree(model, tmp_path / "copy") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    assert cli("predict", "--model", config.parent, "--text", "tos").refused("format version 99", "upgrade")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--heuristic", "H9"], "H1, H2"),
        (["--top-k", "0"], "top_k"),
        (["--threshold", "2"], "threshold"),
        (["--format", "pdf"], "jsonl"),
        (["--colour"], "--colour"),
    ],
)
def test_bad_predict_flags(cli, model, flags, words):
    assert cli("predict", "--model", model, "--text", "tos", *flags).refused(words)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--train-splits", "train,test"], "'test'"),
        (["--model", "lstm"], "caml"),
        (["--language", "fr"], "es, en"),
        (["--epochs", "0"], "epochs"),
        (["--model", "caml", "--hierarchy-weight", "1"], "hierarchy weight"),
    ],
)
def test_bad_train_flags(cli, tmp_path, flags, words):
    assert cli("train", "--data", "codiesp", "--output", tmp_path / "model", *flags).refused(words)


def test_missing_data(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ICD_DATA_DIR", str(tmp_path))
    assert cli("train", "--data", "codiesp", "--output", tmp_path / "model").refused("HF_ICD_DATA_DIR", "codiesp.zip")
