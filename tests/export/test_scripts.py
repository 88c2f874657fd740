"""dataset_scripts/ and model_cards/, on the tiny corpus."""

import re
import shlex
import shutil

import datasets
import pytest
from huggingface_hub import DatasetCard, ModelCard

import hf_icd
from dataset_scripts import build_codiesp
from hf_icd.data.corpora import codiesp
from model_cards import generate
from tests.encoders import write_encoder

CONFIGS = [(task, language) for task in ("diagnosis", "procedure", "all") for language in ("es", "en")]


def test_plain_load_dataset_reads_every_config(tmp_path, monkeypatch, capsys):
    build_codiesp.main([str(tmp_path)])
    for task, language in CONFIGS:
        data = datasets.load_dataset(str(tmp_path), f"{task}_{language}")
        expected = {split: list(codiesp.read_split(split, task, language)) for split in codiesp.SPLIT_FOLDERS}
        assert {split: rows.to_list() for split, rows in data.items()} == expected
        assert data["background"].features == data["train"].features
    assert {path.suffix for path in tmp_path.rglob("*.*")} == {".parquet", ".md"}

    card = DatasetCard.load(tmp_path / "README.md")
    assert card.data.license == "cc-by-4.0"
    assert codiesp.CREDIT in card.text
    assert "| `train` | 48 |" in card.text
    monkeypatch.chdir(tmp_path.parent)
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], {})
    assert capsys.readouterr().out.endswith(f"{next(codiesp.read_split('train', 'diagnosis', 'es'))['codes']}\n")


def test_a_rebuilt_dataset_is_not_read_from_the_cache(tiny_corpus, tmp_path, monkeypatch):
    corpus, folder = shutil.copytree(tiny_corpus, tmp_path / "corpus"), str(tmp_path / "dataset")
    monkeypatch.setenv("HF_ICD_DATA_DIR", str(corpus))
    for text in ("Antes.", "Ahora."):
        next(corpus.rglob("text_files/train-00.txt")).write_text(text)
        build_codiesp.main([folder])
        assert datasets.load_dataset(folder)["train"][0]["text"] == text


def test_the_dataset_is_pushed_privately_and_alone(hub, tmp_path, capsys):
    (tmp_path / "mine.parquet").write_text("Zoraida")
    build_codiesp.main([str(tmp_path), "--push", "ana/codiesp"])
    repo = hub.repos["ana/codiesp"]
    assert (repo.kind, repo.private) == ("dataset", True)
    assert b'source = "ana/codiesp"' in repo.files.pop("README.md")
    assert repo.files == {p.relative_to(tmp_path).as_posix(): p.read_bytes() for p in tmp_path.glob("*/*.parquet")}
    with pytest.raises(SystemExit, match="2"):
        build_codiesp.main([str(tmp_path), "--push", "eva/codiesp"])
    assert "may not write there" in capsys.readouterr().err


def test_reference_cards_hold_test_figures_that_are_measured_once(tmp_path, monkeypatch, cli, tiny_corpus):
    quick = {name: arguments | {"epochs": 1} for name, arguments in generate.REFERENCE_MODELS.items()}
    quick["codiesp-encoder-diagnosis-es"]["encoder"] = str(write_encoder("bert", tiny_corpus, tmp_path / "bert"))
    monkeypatch.setattr(generate, "REFERENCE_MODELS", quick)
    arguments = ["--runs", str(tmp_path / "runs"), "--output", str(tmp_path / "cards")]
    generate.main(arguments)
    cards = {path.stem: path.read_text(encoding="utf-8") for path in (tmp_path / "cards").iterdir()}
    assert cards.keys() == generate.REFERENCE_MODELS.keys()
    for name, text in cards.items():
        measured = hf_icd.evaluate(tmp_path / "runs" / name, "codiesp", split="test")
        on_test = {
            r.metric_type: r.metric_value for r in ModelCard(text).data.eval_results if r.dataset_split == "test"
        }
        assert on_test["x_f1"] == pytest.approx(measured["x_f1"], abs=1e-4)
        assert f"| test (8) | all | {measured['map']:.3f} " in text
        assert "weights are not published" in text

    monkeypatch.setattr(hf_icd, "evaluate", lambda *a, **k: pytest.fail("It scored test again."), raising=False)
    calls = []
    monkeypatch.setattr(hf_icd, "train", lambda *a, **k: calls.append(k), raising=False)
    generate.main(arguments)
    assert not calls
    assert {path.stem: path.read_text(encoding="utf-8") for path in (tmp_path / "cards").iterdir()} == cards

    for name, text in cards.items():
        assert cli(*shlex.split(re.search(r"^hf-icd (train .*)$", text, re.MULTILINE)[1])).status == 0
        assert calls.pop().items() >= generate.REFERENCE_MODELS[name].items()
