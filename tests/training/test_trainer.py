import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import TrainerCallback

import hf_icd
from hf_icd import CamlConfig, CamlForIcdCoding, IcdError, IcdTrainer, IcdTrainingArguments, build_tokenizer
from hf_icd.data.corpora.corpus import codiesp_corpus
from hf_icd.evaluation.predictions import Prediction
from hf_icd.training.losses import hierarchical_loss
from hf_icd.training.progress import Progress
from hf_icd.training.sampler import LengthBucketSampler
from hf_icd.training.threshold import temper, tune_threshold

WORDS = ["hipertensión", "diabetes", "neumonía", "fiebre", "asma", "encefalitis", "consta"]
LABELS = dict(enumerate(["I10", "E11.9", "J18.9", "R50.9", "J45.909", "B02.0"]))


def make_trainer(folder, config=None, callbacks=None, **arguments):
    torch.manual_seed(0)
    model = CamlForIcdCoding(CamlConfig(vocab_size=9, id2label=LABELS, kernel_size=3, **(config or {})))
    data = hf_icd.load_codiesp()
    return IcdTrainer(
        model,
        IcdTrainingArguments(str(folder), **{"num_train_epochs": 3} | arguments),
        train_dataset=data["train"],
        eval_dataset=data["validation"],
        processing_class=build_tokenizer(WORDS),
        callbacks=callbacks,
    )


def test_the_hierarchical_loss_by_hand():
    probabilities = torch.tensor([[0.9, 0.2, 0.5, 0.4], [0.1, 0.3, 0.2, 0.6]])
    loss = hierarchical_loss(probabilities, torch.tensor([2, 2, 3, -1]))
    assert loss.item() == pytest.approx(((0.4 + 0 + 0.1) + (0 + 0.1 + 0)) / 2)


def test_compute_loss_is_eq_8(tmp_path):
    trainer = make_trainer(tmp_path, {"ancestor_outputs": True}, hierarchy_weight=0.25)
    model = trainer.model.eval()
    with torch.no_grad():  # Every output has probability 0.5, but for I10 with 0.9.
        model.attention.output.zero_()
        model.attention.bias[0] = torch.tensor(0.9).logit()
    loss = trainer.compute_loss(model, {"input_ids": torch.tensor([[2, 3]]), "labels": torch.eye(6)[:1]})
    bce = -np.log(0.9) - (len(model.output_names) - 1) * np.log(0.5)
    assert loss.item() == pytest.approx(0.75 * bce + 0.25 * 0.4)


def test_the_hierarchical_loss_needs_ancestors(tmp_path):
    with pytest.raises(IcdError, match="ancestor_outputs"):
        make_trainer(tmp_path, hierarchy_weight=0.5)


@pytest.mark.parametrize("hierarchical", [[], ["--hierarchical", "--hierarchy-weight", "0.5"]])
@pytest.mark.parametrize("model", ["caml", "dr-caml", "mvc-lda", "mvc-rlda"])
def test_every_model_trains_and_its_loss_falls(cli, tmp_path, model, hierarchical):
    flags = ("--model", model, "--recipe", "paper", "--epochs", 3, *hierarchical)
    outcome = cli("train", "--data", "codiesp", "--output", tmp_path, *flags)
    lines = [line for line in outcome.err.splitlines() if line.startswith("epoch")]
    losses = [float(line.split("loss ")[1].split(",")[0]) for line in lines]
    assert (outcome.status, outcome.out, len(losses)) == (0, "", 3)
    assert losses[2] < losses[1] < losses[0]


def test_the_best_epoch_is_kept_with_its_threshold(tmp_path):
    class Spoil(TrainerCallback):
        def on_epoch_end(self, args, state, control, model, **kwargs):
            if state.epoch == 3:
                model.attention.output.data.neg_()

    trainer = make_trainer(tmp_path, callbacks=[Spoil()])
    trainer.train()
    epochs = [entry for entry in trainer.state.log_history if "eval_map" in entry]
    best = max(epochs, key=lambda entry: entry["eval_map"])
    assert epochs[-1]["eval_map"] < best["eval_map"]
    assert trainer.evaluate().items() >= {"eval_map": best["eval_map"], "eval_f1": best["eval_f1"]}.items()
    threshold = trainer.model.config.threshold
    trainer.evaluate(hf_icd.load_codiesp()["train"])
    trainer.save_model()
    assert json.loads((tmp_path / "config.json").read_text())["threshold"] == threshold != 0.5


def test_gradient_accumulation_does_not_scale_the_loss(tmp_path):
    losses = [
        make_trainer(
            tmp_path, {"dropout": 0.0}, per_device_train_batch_size=48 // steps, gradient_accumulation_steps=steps
        )
        .train()
        .training_loss
        for steps in (1, 4)
    ]
    assert losses[1] == pytest.approx(losses[0], rel=1e-4)


def test_an_interrupted_run_keeps_the_earlier_model_and_resumes_exactly(tmp_path, monkeypatch, cli):
    def interrupt(self, args, state, control, **kwargs):
        if state.epoch > 2.2:
            raise KeyboardInterrupt

    train = ("train", "--data", "codiesp", "--model", "caml", "--recipe", "paper", "--output")
    cli(*train, tmp_path / "unbroken", "--epochs", 4)
    cli(*train, tmp_path / "model", "--epochs", 1)
    earlier = (tmp_path / "model/model.safetensors").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "on_step_end", interrupt)
        assert cli(*train, tmp_path / "model", "--epochs", 4).status == 130
    assert (tmp_path / "model/model.safetensors").read_bytes() == earlier
    resumed = cli(*train, tmp_path / "model", "--epochs", 4).err
    assert "epoch 2 of" not in resumed and "epoch 3 of" in resumed
    torch.testing.assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("model", "unbroken")))
    assert not list((tmp_path / "model").glob(".*"))


def test_training_on_validation_holds_out_a_part_and_never_reads_test(tiny_corpus, tmp_path, monkeypatch):
    copy = shutil.copytree(tiny_corpus, tmp_path / "copy", ignore=shutil.ignore_patterns("test"))
    monkeypatch.setenv("HF_ICD_DATA_DIR", str(copy))
    corpus = codiesp_corpus("diagnosis", "es", ["train", "validation"])
    assert (len(corpus.train), len(corpus.held_out)) == (54, 6)
    assert len({record["id"] for record in corpus.train + corpus.held_out}) == 60
    model = hf_icd.train("codiesp", tmp_path / "model", model="caml", train_splits="train,validation", epochs=1)
    assert model.config.threshold != 0.5


def test_the_threshold_maximises_f1_and_does_not_split_ties():
    scores = np.array([0.9, 0.6, 0.6, 0.6, 0.6, 0.6, 0.2])
    prediction = Prediction(tuple("ABCDEFG"), scores, scores)
    assert tune_threshold([prediction], [["A", "B"]], 0.5) == pytest.approx(0.75)
    assert tune_threshold([prediction], [["Z"]], 0.5) == 0.5


def test_an_inherited_threshold_gives_way_to_enough_held_out_codes():
    assert [temper(0.9, 0.3, [{"codes": ["A", "B"]}] * notes) for notes in (0, 100)] == pytest.approx([0.3, 0.6])


def test_batches_hold_notes_of_like_length():
    lengths = [10, 1000] * 8 + [1]
    sampler = LengthBucketSampler(lengths, batch_size=4, seed=0)
    order = list(sampler)
    assert sorted(order) == list(range(17))
    assert all(len({lengths[index] for index in order[first : first + 4]}) == 1 for first in range(0, 17, 4))
    sampler.set_epoch(1)
    assert list(sampler) != order
