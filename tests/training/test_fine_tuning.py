"""Fine-tuning a shared model on other notes with other labels."""

import pytest
import torch
from transformers import AutoModel, AutoModelForSequenceClassification

import hf_icd
from hf_icd import IcdCodingPipeline, IcdError, IcdTrainer, IcdTrainingArguments
from hf_icd.data.corpora.corpus import codiesp_corpus
from hf_icd.runtime.core.loading import load_model
from hf_icd.training.recipe import ModelOptions
from hf_icd.training.registry import KINDS
from tests.conftest import VARIANTS

NOTE = "Presenta neumonía desde ayer. Consta hipertensión. Consta asma."
NEW_LABELS = {0: "K35.80", 1: "J18.9", 2: "I10"}


def scores(model, text=NOTE):
    return {code["label"]: code["score"] for code in IcdCodingPipeline(model)(text, top_k=50)}


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name != "evidence"])
def test_new_labels_keep_the_weights_of_the_known_ones(trained, variant, tmp_path):
    base = AutoModel.from_pretrained(trained(variant))
    for loader in (AutoModel, AutoModelForSequenceClassification, type(base)):
        model = loader.from_pretrained(trained(variant), id2label=NEW_LABELS)
        assert set(scores(model)) == set(NEW_LABELS.values())
        for label in ("I10", "J18.9"):
            assert scores(model)[label] == pytest.approx(scores(base)[label], abs=1e-5)
    model.save_pretrained(tmp_path)
    assert scores(AutoModel.from_pretrained(tmp_path)) == pytest.approx(scores(model), abs=1e-6)
    assert not (tmp_path / "README.md").exists()


def test_a_relabelled_model_learns_its_new_code(trained, tmp_path):
    model = AutoModel.from_pretrained(trained("caml"), id2label=NEW_LABELS)
    findings = {"K35.80": "fiebre", "I10": "hipertensión", "J18.9": "neumonía"}
    rows = [{"text": f"Consta {word}.", "codes": [code]} for code, word in findings.items()]
    arguments = IcdTrainingArguments(str(tmp_path), learning_rate=0.02, num_train_epochs=1, save_strategy="no")
    trainer = IcdTrainer(model, arguments, train_dataset=rows * 60, eval_dataset=rows)
    trainer.train()
    assert trainer.evaluate()["eval_f1"] == 1
    assert "180 notes from its author's own data" in model.card
    assert "fine-tuned from an earlier model" in model.card


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_recipe_starts_from_what_the_base_model_knows(trained, variant):
    base, corpus = load_model(trained(variant)), codiesp_corpus("diagnosis", "es")
    for record in corpus.train:
        record["codes"] = [code for code in record["codes"] if code != "J45.909"]
        record["evidence"] = [mention for mention in record["evidence"] if mention["code"] != "J45.909"]
    corpus.train += [
        {"id": str(n), "text": "Consta apendicitis.", "codes": ["K35.80"], "evidence": []} for n in range(3)
    ]
    model = KINDS[VARIANTS[variant]["model"]].recipe(corpus, ModelOptions(**VARIANTS[variant]), base).model
    if hasattr(base, "labels"):
        model.catalog = corpus.catalog
        assert "K35.80" in scores(model)
        for label in ("I10", "J18.9"):
            assert scores(model)[label] == pytest.approx(scores(base)[label], abs=1e-5)
    else:
        assert all(torch.equal(tensor, base.state_dict()[name]) for name, tensor in model.state_dict().items())


@pytest.mark.parametrize("variant", ["caml", "mvc-lda-hierarchical", "evidence", "encoder-bert"])
def test_the_command_fine_tunes_a_model_as_its_own_kind(trained, variant, tmp_path, cli):
    outcome = cli("train", "--data", "codiesp", "--base-model", trained(variant), "--output", tmp_path, "--epochs", 1)
    assert outcome.status == 0, outcome.err
    base, model = load_model(trained(variant)), load_model(tmp_path)
    assert (type(model), model.config.code_systems) == (type(base), ["icd10cm"])
    assert getattr(model.config, "hierarchical", None) == getattr(base.config, "hierarchical", None)
    assert set(list(scores(model))[:3]) == {"I10", "J18.9", "J45.909"}


@pytest.mark.parametrize(("base", "model"), [("caml", "evidence"), ("evidence", "caml"), ("caml", "mvc-lda")])
def test_a_base_model_of_another_kind_is_refused(trained, base, model, tmp_path):
    with pytest.raises(IcdError, match=r"(?i)base.model"):
        hf_icd.train("codiesp", tmp_path, model=model, base_model=trained(base))
