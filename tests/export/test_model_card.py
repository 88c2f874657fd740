import json
import shutil
from dataclasses import replace

import pytest
from huggingface_hub import ModelCard
from transformers import AutoModel

import hf_icd
from hf_icd.data.corpora import codiesp
from hf_icd.data.corpora.corpus import codiesp_corpus
from hf_icd.training.fit import fit
from hf_icd.training.recipe import ModelOptions
from tests.corpus import OPENINGS
from tests.training.test_trainer import make_trainer

EDIT = "Tried in one clinic."


def figures(folder):
    return {
        result.metric_type: result.metric_value for result in ModelCard.load(folder / "README.md").data.eval_results
    }


def edit(folder):
    card = ModelCard.load(folder / "README.md")
    card.data.license, card.text = "mit", card.text.replace("## Privacy", f"{EDIT}\n\n## Privacy")
    card.save(folder / "README.md")


def is_edited(folder):
    card = ModelCard.load(folder / "README.md")
    return (card.data.license, card.text.count(EDIT), card.text.count("| Notes |")) == ("mit", 1, 1)


def test_the_card_describes_the_run(model_folder):
    card = ModelCard.load(model_folder / "README.md")
    assert (card.data.language, card.data.eval_results[0].dataset_split) == ("es", "validation")
    for words in (
        "ICD-10-CM and ICD-10-PCS",
        "48 notes from CodiEsp",
        "person to review",
        "words and phrases from its",
    ):
        assert words in card.text
    assert codiesp.CREDIT in card.text
    assert not [sentence for sentence, _ in OPENINGS if sentence in card.content]
    measured = hf_icd.evaluate(model_folder, "codiesp", split="validation")
    assert {"map", "f1", "procedure_map", "x_f1"} <= figures(model_folder).keys()
    assert figures(model_folder) == {name: pytest.approx(measured[name], abs=1e-4) for name in figures(model_folder)}
    assert f"| {measured['x_f1']:.3f} (" in card.text


@pytest.mark.parametrize("model", ["caml", "evidence"])
def test_no_name_from_notes_or_paths_reaches_the_card(model, tmp_path):
    corpus = codiesp_corpus("diagnosis", "es")
    for record in (*corpus.train, *corpus.held_out):
        record["id"] += "-Zoraida"
        record["text"] += " Firma Zoraida Quintanilla."
    path = str(tmp_path / "Zoraida.csv")
    corpus = replace(corpus, name=path, train_name=path, held_out_name=path, credit=None)
    fit(corpus, ModelOptions(model), tmp_path / "Zoraida", epochs=1)
    base = AutoModel.from_pretrained(tmp_path / "Zoraida")
    fit(corpus, ModelOptions(model), tmp_path / "tuned", epochs=1, base=base)
    for folder in ("Zoraida", "tuned"):
        for name in ("README.md", "config.json"):
            text = (tmp_path / folder / name).read_text(encoding="utf-8").lower()
            assert not [word for word in ("zoraida", "quintanilla", tmp_path.name.lower()) if word in text]
    assert "own data" in base.card
    assert "fine-tuned from an earlier model" in (tmp_path / "tuned" / "README.md").read_text(encoding="utf-8")
    counts = json.loads((tmp_path / "tuned" / "config.json").read_bytes())["label_counts"]
    assert counts["I10"] == sum("I10" in record["codes"] for record in corpus.train)


@pytest.mark.filterwarnings("error:You edited")
def test_edits_outlast_saving_here_or_elsewhere_and_retraining(trained, tmp_path):
    folder = shutil.copytree(trained("caml"), tmp_path / "model")
    before, loaded_earlier = figures(folder), AutoModel.from_pretrained(folder)
    edit(folder)
    loaded_earlier.save_pretrained(folder)
    assert is_edited(folder)
    AutoModel.from_pretrained(folder).save_pretrained(tmp_path / "copy")
    assert is_edited(tmp_path / "copy")

    model = hf_icd.train("codiesp", folder, model="caml", recipe="paper", language="en", epochs=1)
    assert is_edited(folder)
    assert figures(folder)["map"] == pytest.approx(hf_icd.evaluate(model, "codiesp")["map"], abs=1e-4)
    assert figures(folder)["map"] != before["map"]
    assert ModelCard.load(folder / "README.md").data.language == "en"


def test_a_bare_trainer_writes_the_card_of_the_epoch_that_it_keeps(tmp_path):
    trainer = make_trainer(tmp_path, num_train_epochs=2)
    trainer.train()
    trainer.save_model()
    measured = trainer.evaluate()
    assert figures(tmp_path) == {
        name: pytest.approx(measured[f"eval_{name}"], abs=1e-4) for name in ("map", "precision", "recall", "f1")
    }
    edit(tmp_path)
    trainer.create_model_card(tags="clinic", finetuned_from="ana/base")
    trainer.train()
    trainer.save_model()
    card = ModelCard.load(tmp_path / "README.md")
    assert is_edited(tmp_path)
    assert (card.data.tags[-1], card.data.base_model) == ("clinic", "ana/base")
    assert codiesp.CREDIT in card.text
    assert tmp_path.name not in card.content


def test_an_untrained_model_claims_no_figures(tmp_path):
    make_trainer(tmp_path).create_model_card()
    card = ModelCard.load(tmp_path / "README.md")
    assert card.data.eval_results is None
    assert "no record of how it was trained" in card.text
