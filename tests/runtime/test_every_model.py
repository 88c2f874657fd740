"""What every kind of model must do."""

import json
import subprocess
import sys
import unicodedata

import datasets
import pytest
import torch
from transformers import AutoModel, pipeline
from transformers.pipelines.pt_utils import KeyDataset

import hf_icd
from tests.conftest import MODELS

NOTE = "Ingresa desde su domicilio. Presenta neumonía desde ayer. Consta hipertensión."
FILLER = "Vive con su familia en el pueblo. "


@pytest.fixture(scope="module")
def coder(model_folder):
    return pipeline("icd-coding", model=str(model_folder))


def scores(codes):
    return {code["label"]: code["score"] for code in codes}


def test_codes_a_note(coder):
    codes = coder(NOTE)
    spare = torch.__version__ < "2.13"  # Under the oldest torch, one of these tiny models adds a third code.
    assert set(scores(codes[:2])) == {"I10", "J18.9"}
    assert len(codes) <= 2 + spare
    assert [code["score"] for code in codes] == sorted(scores(codes).values(), reverse=True)
    code = next(code for code in codes if code["label"] == "I10")
    assert set(code) == {"label", "score", "system", "billable", "description", "evidence"}
    assert (code["system"], code["billable"], code["description"]) == ("icd10cm", True, "Hipertensión esencial")
    assert json.loads(json.dumps(codes)) == codes


def test_codes_that_collide_undotted_stay_apart(coder):
    codes = {code["label"]: code for code in coder("Consta encefalitis. Consta tomografía.", top_k=9)}
    assert (codes["B02.0"]["system"], codes["B020"]["system"]) == ("icd10cm", "icd10pcs")
    assert (codes["B020"]["billable"], codes["B020"]["description"]) == (False, "Tomografía de cerebro")


def test_a_note_scores_the_same_alone_and_batched_with_a_much_longer_one(coder):
    model = coder.model
    notes = [model.processor.encode(text) for text in (NOTE, FILLER * 200 + NOTE)]
    (alone,), (batched, _) = model.score_notes(notes[:1]), model.requires_grad_(False).score(notes)
    assert alone.labels == batched.labels
    assert batched.scores == pytest.approx(alone.scores, abs=1e-5)


def test_lists_generators_and_datasets_keep_their_order(coder):
    texts = [FILLER * 30 + "Consta asma.", "", NOTE, "Consta fiebre.", FILLER * 3 + "Consta diabetes."]
    expected = [pytest.approx(scores(coder(text, top_k=3)), abs=1e-5) for text in texts]
    keyed = KeyDataset(datasets.Dataset.from_dict({"text": texts}), "text")
    for inputs in (texts, tuple(texts), (text for text in texts), keyed):
        assert [scores(codes) for codes in coder(inputs, top_k=3, batch_size=3)] == expected
    assert coder([]) == []


def test_a_new_process_gives_the_same_scores(trained, tmp_path):
    expected = {}
    for variant in MODELS:
        model = AutoModel.from_pretrained(trained(variant))
        model.save_pretrained(tmp_path / variant)
        expected[variant] = model.score_notes([model.processor.encode(NOTE)])[0].scores.tolist()
    program = (
        "import json, sys, hf_icd, transformers\n"
        "models = {name: transformers.AutoModel.from_pretrained(name) for name in sys.argv[2:]}\n"
        "print(json.dumps({name: model.score_notes([model.processor.encode(sys.argv[1])])[0].scores.tolist()"
        " for name, model in models.items()}))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, NOTE, *MODELS], cwd=tmp_path)
    assert json.loads(output) == {name: pytest.approx(values, abs=1e-6) for name, values in expected.items()}


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("opening", ["", "Señora 👩🏽‍⚕️ İİ ﬁn.\r\n\r\n", "[PAD] [UNK] \ud83d \x00 38,5.\n"])
def test_evidence_offsets(coder, opening, form):
    text = unicodedata.normalize(form, f"{opening}Ingresa desde su domicilio.\r\nConsta hipertensión.")
    codes = coder(text, top_k=9)
    for evidence in (evidence for code in codes for evidence in code["evidence"]):
        assert evidence["text"] == text[evidence["start"] : evidence["end"]] != ""
    best = next(code for code in codes if code["label"] == "I10")["evidence"][0]
    assert best["text"] == unicodedata.normalize(form, "hipertensión")


@pytest.mark.parametrize("text", ["", " \r\n", "120/80, 37.5 — 😀 ___"])
def test_a_note_without_letters_has_no_codes(coder, text):
    assert coder(text) == coder(text, top_k=5, heuristic="H1") == []


def test_a_finding_at_the_end_of_a_very_long_note_is_found(coder):
    text = FILLER * 7200 + "Consta asma."
    assert len(text.split()) > 50_000
    (best,) = coder(text, top_k=1)
    assert (best["label"], best["evidence"][0]["end"]) == ("J45.909", len(text) - 1)


def test_a_note_past_the_limit_is_refused_by_name(coder):
    with pytest.raises(hf_icd.IcdError, match="index 1 has 1,000,001 characters"):
        coder([NOTE, "a" * 1_000_001])


def test_top_k_ignores_the_tuned_threshold_and_threshold_overrides_it(coder, monkeypatch):
    monkeypatch.setattr(coder.model.config, "threshold", 1.0)
    assert coder(NOTE) == []
    first, second = coder(NOTE, top_k=2)
    assert coder(NOTE, threshold=second["score"]) == [first, second]
    assert coder(NOTE, top_k=2, threshold=1) == []


@pytest.mark.parametrize("heuristic", ["H1", "H7", hf_icd.Heuristic(distance_exponent=0.5)])
def test_a_heuristic_changes_the_rank_but_not_the_score(coder, heuristic):
    codes = coder(NOTE, top_k=50, heuristic=heuristic)
    assert scores(codes) == scores(coder(NOTE, top_k=50))
    ranks = [code["rank_score"] for code in codes]
    assert ranks == sorted(ranks, reverse=True)
    assert ranks[0] > codes[0]["score"] ** 2


def test_a_checkpoint_is_plain_data_with_a_version(model_folder):
    kinds = {path.suffix for path in model_folder.iterdir() if path.name != "requirements.txt"}
    assert kinds <= {".json", ".gz", ".safetensors", ".py", ".md", ".npz"}
    assert json.loads((model_folder / "config.json").read_text())["format_version"] == 4
