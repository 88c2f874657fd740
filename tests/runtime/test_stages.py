"""The rank, guidelines and select stages, and that every caller takes the same path through them."""

import json

import numpy as np
import pytest

import hf_icd
from hf_icd.runtime.core.heuristics import HEURISTICS
from hf_icd.runtime.core.interface import NoteScores, Objection
from hf_icd.runtime.core.selection import Selection, select_codes
from hf_icd.runtime.guidelines.excludes1 import Conflict, find_conflicts
from hf_icd.runtime.stages import prepare, rank
from hf_icd.runtime.terminology.catalog import Catalog
from tests.release import recording

SCORES = NoteScores(("I10", "J18.9", "J18.1", "J18.0"), np.array([0.6, 0.5, 0.45, 0.1]))


@pytest.fixture
def model():
    return recording.load(recording.FOLDER / "english-1").model


def test_ranking_keeps_the_notes_order_and_says_why_a_score_was_held_down(model):
    texts = ["Has asthma. No gout. Her mother had anemia. No fever. Has fever.", "", "Has gout."]
    ranked = rank(model, [prepare(model, text) for text in texts], batch_size=2)
    assert [(note["text"], bool(note["note"].labels)) for note in ranked] == [(text, bool(text)) for text in texts]
    objections = dict(zip(ranked[0]["note"].labels, ranked[0]["note"].objections.tolist(), strict=True))
    wanted = {"J45.909": 0, "M10.9": Objection.DENIED, "D64.9": Objection.OF_RELATIVE, "R50.9": 0}
    assert {label: objections[label] for label in wanted} == wanted


def test_an_ensemble_passes_on_its_members_objections(trained):
    model = hf_icd.load_coder(trained("ensemble")).model
    note = rank(model, [prepare(model, "Consta asma. Niega fiebre.")], 1)[0]["note"]
    assert [note.objections[note.labels.index(label)] for label in ("J45.909", "R50.9")] == [0, Objection.DENIED]


@pytest.mark.parametrize(
    ("selection", "indices"),
    [
        (Selection(), [0, 1]),
        (Selection(top_k=3), [0, 1, 2]),
        (Selection(threshold=0.1), [0, 1, 2, 3]),
        (Selection(top_k=3, threshold=0.55), [0]),
        (Selection(heuristic=HEURISTICS["H1"]), [1, 0]),
    ],
)
def test_selection(selection, indices):
    assert select_codes(SCORES, selection, ["icd10cm"], tuned=0.5).indices == indices


def test_excludes1_needs_only_a_catalogue():
    catalog = Catalog(excludes={"E11": ["E10"]})
    assert find_conflicts(["E10.9", "I10", "E11.9"], catalog) == [Conflict("E11.9", "E10.9", "E11")]


@pytest.mark.parametrize("kind", ["evidence", "caml"])
def test_a_rule_acts_alike_in_the_pipeline_bulk_coding_evaluation_and_the_trainer(trained, kind, tmp_path):
    coder = hf_icd.load_coder(trained(kind))
    model, text = coder.model, "Presenta neumonía desde ayer. Consta fiebre."
    rows = [{"id": "a", "text": text, "codes": ["J18.9"]}]

    def outcomes():
        hf_icd.predict(rows, model=model, output=tmp_path / "codes.jsonl")
        trainer = hf_icd.IcdTrainer(model, hf_icd.IcdTrainingArguments(tmp_path, eval_strategy="no"))
        return [
            len(coder(text)),
            len(json.loads((tmp_path / "codes.jsonl").read_bytes())["codes"]),
            1 / hf_icd.evaluate(model, rows)["precision"],
            1 / trainer.evaluate(rows)["eval_precision"],
        ]

    assert outcomes() == [2] * 4
    model.config.setting, model.config.edition = "outpatient", 2026
    assert outcomes() == [1] * 4
