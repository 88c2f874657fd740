"""Devices and dtypes. There is no GPU, so two are pretended, and the meta device stands for one that isn't the CPU."""

import pytest
import torch
from transformers import AutoModel, TrainingArguments, pipeline

import hf_icd
from hf_icd import IcdError, IcdTrainer, IcdTrainingArguments
from hf_icd.data.corpora.corpus import codiesp_corpus
from hf_icd.runtime.core import loading, placement
from hf_icd.runtime.core.loading import load_model
from hf_icd.training import recipe_encoder
from hf_icd.training.recipe import ModelOptions

NOTE = "Ingresa desde su domicilio. Presenta neumonía desde ayer. Consta hipertensión."
KINDS = ["dr-caml-hierarchical", "evidence", "encoder-bert", "ensemble"]


def scores(coder):
    return {code["label"]: code["score"] for code in coder(NOTE)}


def dtypes(model):
    return {weight.dtype for weight in model.parameters()}


@pytest.fixture
def second_rank(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("meta"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setenv("LOCAL_RANK", "1")
    return torch.device("meta", 1)


@pytest.fixture
def moves(monkeypatch):
    """Record where models are sent, and leave them on the CPU."""
    seen = []
    monkeypatch.setattr(loading.IcdPreTrainedModel, "to", lambda model, device, *_: seen.append(device) or model)
    return seen


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64], ids=str)
def test_a_dtype_takes_effect_however_the_model_is_loaded(trained, kind, dtype):
    folder = trained(kind)
    given = load_model(folder)
    expected = scores(hf_icd.load_coder(given))
    for coder in (
        hf_icd.load_coder(folder, dtype=str(dtype).removeprefix("torch.")),
        hf_icd.load_coder(given, dtype=dtype),
        pipeline(model=str(folder), dtype=dtype),
    ):
        assert dtypes(coder.model) == {dtype} == {coder.model.config.dtype}
        assert scores(coder) == pytest.approx(expected, abs=0.05)
    assert dtypes(given) == {torch.float32} == {given.config.dtype}


def test_the_built_in_coder_takes_a_dtype_and_a_device_map():
    coder = hf_icd.load_coder(dtype="bfloat16", device_map="auto", setting="mentions")
    assert (dtypes(coder.model), coder("Gout.")[0]["label"]) == ({torch.bfloat16}, "M10.9")


@pytest.mark.parametrize("device_map", ["auto", "cpu", {"": "cpu"}, {"embedding": "cpu", "attention": "cpu"}])
def test_a_device_map_of_one_device(trained, device_map):
    folder = trained("caml")
    for coder in (hf_icd.load_coder(folder, device_map=device_map), pipeline(model=str(folder), device_map=device_map)):
        assert set(scores(coder)) == {"I10", "J18.9"}


@pytest.mark.parametrize("load", [hf_icd.load_coder, AutoModel.from_pretrained])
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"dtype": torch.int8}, "choose float32"),
        ({"device_map": {"embedding": "cpu", "attention": "meta"}}, "one device"),
        ({"device_map": {"": "disk"}}, "one device"),
        ({"device_map": "cuda:99"}, "no device"),
    ],
)
def test_what_a_coder_can_t_run_in(trained, load, arguments, words):
    with pytest.raises(IcdError, match=words):
        load(trained("caml"), **arguments)


@pytest.mark.parametrize("arguments", [{}, {"device": "meta"}, {"device_map": "auto"}, {"device_map": "balanced"}])
def test_each_rank_codes_on_its_own_device(trained, moves, request, arguments):
    model = load_model(trained("caml"))
    own = request.getfixturevalue("second_rank")
    hf_icd.load_coder(model, **arguments)
    assert set(moves) == {own} == {placement.mapped_device("auto")}


def test_a_model_stays_on_the_device_that_its_user_chose(trained):
    assert hf_icd.load_coder(load_model(trained("caml")).to("meta")).model.device.type == "meta"


def test_each_rank_prepares_an_encoder_on_its_own_device(trained, moves, request, monkeypatch):
    base, corpus = load_model(trained("encoder-bert")), codiesp_corpus("all", "es")
    own = request.getfixturevalue("second_rank")
    monkeypatch.setattr(recipe_encoder, "aim_at_mentions", lambda *_: None)
    recipe_encoder.encoder_recipe(corpus, ModelOptions("encoder"), base)
    assert moves == [own]


@pytest.mark.parametrize("kind", ["caml", "evidence", "encoder-bert"])
def test_two_gpus_train_the_same_batches_as_one(trained, kind, tmp_path, monkeypatch, caplog):
    corpus = codiesp_corpus("all", "es")

    def run():
        arguments = IcdTrainingArguments(
            str(tmp_path), per_device_train_batch_size=4, num_train_epochs=1, eval_strategy="no", save_strategy="no"
        )
        trainer = IcdTrainer(load_model(trained(kind)), arguments, train_dataset=corpus.train[:16])
        result = trainer.train()
        assert not isinstance(trainer.model_wrapped, torch.nn.DataParallel)
        return result.global_step, trainer.card_settings()["batch_size"], result.training_loss

    alone = run()
    monkeypatch.setattr(TrainingArguments, "n_gpu", property(lambda _: 2))
    assert run() == (4, 4, pytest.approx(alone[2]))
    assert "one of 2 GPUs" in caplog.text


def test_the_evidence_coder_refuses_to_be_replicated(trained):
    with pytest.raises(IcdError, match="IcdTrainer"):
        load_model(trained("evidence"))._replicate_for_data_parallel()
