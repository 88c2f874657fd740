import shutil

import numpy as np
import pytest

import hf_icd
from hf_icd.runtime.models.ensemble.modeling import Votes
from hf_icd.training.ensembling import choose_weights

NOTE = "Presenta neumonía desde ayer. Consta hipertensión."


def scores(model):
    return {code["label"]: code["score"] for code in hf_icd.load_coder(model)(NOTE, top_k=99)}


def test_a_score_is_the_weighted_mean_and_a_missing_candidate_votes_zero(trained):
    weights = hf_icd.load_coder(trained("ensemble")).model.config.weights
    members = [scores(trained(name)) for name in ("evidence", "caml", "encoder-bert")]
    assert members[0].keys() < members[1].keys()
    expected = {label: np.dot(weights, [member.get(label, 0) for member in members]) for label in members[1]}
    assert scores(trained("ensemble")) == pytest.approx(expected, abs=1e-5)


def test_a_model_abstains_on_a_code_that_it_does_not_know(trained, tmp_path):
    narrow = hf_icd.CamlForIcdCoding.from_pretrained(trained("caml"), id2label={0: "I10"})
    blend = hf_icd.ensemble([trained("evidence"), narrow], tmp_path)
    assert scores(blend)["J18.9"] == pytest.approx(scores(trained("evidence"))["J18.9"])


def test_no_member_brings_back_what_the_note_denies(trained):
    blend = hf_icd.load_coder(trained("ensemble"))
    blend.model.config.weights = [0.02, 0.96, 0.02]
    text = "Consta hipertensión. Niega neumonía."
    assert {code["label"]: code["score"] for code in hf_icd.load_coder(trained("caml"))(text, top_k=99)}["J18.9"] > 0.2
    assert [code["label"] for code in blend(text, threshold=0.11) if code["label"] in ("I10", "J18.9")] == ["I10"]


def test_the_better_member_gets_the_weight():
    scores = np.array([[0.1, 0.9], [0.6, 0.5]])
    votes = Votes(("right", "wrong"), scores, np.ones((2, 2), dtype=bool), np.array([[0, 1], [0, 1]]))
    assert choose_weights([votes], [["right"]], members=2)[1] > 8 / 9


def test_members_must_be_two_of_one_task_and_new_to_the_notes(trained, cli, tmp_path):
    def blend(*models):
        return cli("ensemble", *models, "--data", "codiesp", "--output", tmp_path / "blend")

    other = tmp_path / "other"
    hf_icd.train("codiesp", other, model="caml", recipe="paper", epochs=1, train_splits="train,validation")
    assert blend(trained("caml")).refused("two models")
    assert blend(trained("caml"), other).refused("code_systems")
    assert blend(other, shutil.copytree(other, tmp_path / "copy")).refused("validation split")
    assert "was trained on CodiEsp's validation split" in cli("evaluate", "--model", other, "--data", "codiesp").err
    assert "was trained on" not in cli("evaluate", "--model", trained("caml"), "--data", "codiesp").err
    assert blend(trained("caml"), trained("ensemble")).refused("give its members")
    assert cli("train", "--data", "codiesp", "--base-model", trained("ensemble"), "--output", other).refused("base")
