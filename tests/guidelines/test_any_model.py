"""The guidelines behind trained models: on request, by default, and in a checkpoint."""

import json
import logging
import shutil

import numpy as np
import pytest

import hf_icd
from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.runtime.core.interface import NoteScores
from hf_icd.runtime.guidelines.book import GUIDELINES_FILE, Book, unpack_book
from hf_icd.runtime.guidelines.stage import Approach, apply_guidelines
from hf_icd.runtime.hub.manifest import record_files
from hf_icd.training.guideline_choice import choose_guidelines
from tests.release import recording

SYSTEMS = ["icd10cm", "icd10pcs"]


def decided(book, text, found, share=0.0):
    """Put a model that gave `found`, label → (score, evidence), behind the stage. Its threshold is 0.2."""
    spans = [[{"start": text.index(words), "end": text.index(words) + len(words)}] for _, words in found.values()]
    scores = NoteScores(
        tuple(found), np.array([score for score, _ in found.values()]), lambda at: [spans[i] for i in at]
    )
    answer = apply_guidelines(scores, text, Approach("outpatient", book, 2026, share), SYSTEMS, 0.2)
    return {
        label: (score, remark)
        for label, score, remark in zip(answer.labels, answer.scores, answer.remarks, strict=True)
    }


def test_the_rules_act_on_any_models_codes_and_keep_its_scale(book):
    text = "Bp high. Bad pump. Knee pain, left. No fever. Xyz. Gout. Appendix out."
    found = {
        "I10": (0.9, "Bp high"),
        "I50.9": (0.3, "Bad pump"),
        "M25.569": (0.8, "Knee pain"),
        "R50.9": (0.9, "fever"),
        "E03.9": (0.01, "Xyz"),
        "0DTJ4ZZ": (0.7, "Appendix out"),
    }
    answer = decided(book, text, found)
    kept = {label: score for label, (score, _) in answer.items() if score >= 0.2}
    assert kept == pytest.approx({"I11.0": 0.3, "I50.9": 0.3, "M25.562": 0.8, "0DTJ4ZZ": 0.7})
    assert answer["0DTJ4ZZ"][1] == ("principal", 1, None)
    assert answer["E03.9"] == (0.01, ("secondary", None, None))
    assert "M10.9" not in answer
    assert decided(book, text, found, share=0.75)["M10.9"][0] > 0.2


def test_a_weak_code_sets_off_no_rule(book):
    answer = decided(book, "Bp high. Bad pump.", {"I10": (0.9, "Bp high"), "I50.9": (0.15, "Bad pump")})
    assert [label for label, (_, remark) in answer.items() if remark.sequence] == ["I10"]


def test_every_kind_of_model_takes_a_setting(model_folder):
    coder, text = hf_icd.load_coder(model_folder), "Presenta neumonía desde ayer. Consta fiebre."
    assert {code["label"] for code in coder(text, setting="mentions")} == {"J18.9", "R50.9"}
    codes = coder(text, setting="inpatient", edition=2026, top_k=30)
    assert [(code["label"], code["role"]) for code in codes if code["sequence"]] == [("J18.9", "principal")]
    assert "I.B.5" in next(code["reason"] for code in codes if code["label"] == "R50.9")


def test_a_released_model_gets_the_guidelines_only_on_request():
    coder, text = recording.load(recording.FOLDER / "english-1"), "Has pneumonia. Has fever."
    assert coder.model.guidelines is None
    assert coder(text) == coder(text, setting="mentions")
    assert {code["label"] for code in coder(text)} == {"J18.9", "R50.9"}
    assert [code["label"] for code in coder(text, setting="outpatient", edition=2026)] == ["J18.9"]


def test_a_model_of_other_labels_refuses_a_setting():
    with pytest.raises(hf_icd.IcdError, match="those of ICD-10-CM"):
        recording.load(recording.FOLDER / "french-1")("Has gout.", setting="inpatient")


@pytest.mark.parametrize(("codes", "setting"), [(["J18.9"], "auto"), (["J18.9", "R50.9"], "mentions")])
def test_training_turns_them_on_only_where_they_help(trained, caplog, monkeypatch, codes, setting):
    model, logger = hf_icd.load_coder(trained("caml")).model, logging.getLogger("hf_icd.training.guideline_choice")
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    caplog.set_level(logging.INFO, logger.name)
    record = {"id": "a", "text": "Presenta neumonía desde ayer. Consta fiebre.", "codes": codes, "evidence": []}
    choose_guidelines(model, [record], ["I42.0"])
    assert (model.config.setting, model.config.edition) == (setting, 2026 if setting == "auto" else None)
    assert f"The guidelines are {'on' if setting == 'auto' else 'off'}" in caplog.text


def test_a_new_english_evidence_coder_knows_the_terminology_and_the_sections(tmp_path, cli):
    problems = {"Pneumonia with cough and fever": "J18.9", "Possible gout. Asthma": "J45.909", "Anemia": "D64.9"}
    rows = [
        {"text": f"Visit {day}.\nAssessment: {text}.", "codes": [code]}
        for day in range(8)
        for text, code in problems.items()
    ]
    (tmp_path / "notes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    outcome = cli("train", "--data", tmp_path / "notes.jsonl", "--output", tmp_path / "model", "--epochs", 1)
    assert "The built-in coder" in outcome.err
    codes = hf_icd.load_coder(tmp_path / "model")("HISTORY OF PRESENT ILLNESS\nPituitary adenoma.", setting="mentions")
    assert [(code["label"], code["evidence"][0]["section"]) for code in codes] == [("D35.2", "present_illness")]


def test_a_checkpoint_without_its_guidelines_or_with_damaged_ones_is_refused(trained, tmp_path):
    folder = shutil.copytree(trained("caml"), tmp_path / "model")
    (folder / GUIDELINES_FILE).write_bytes(b"cut")
    record_files(folder)  # Or its digest would tell first.
    with pytest.raises(hf_icd.IcdError, match=f"{GUIDELINES_FILE} is damaged"):
        hf_icd.load_coder(folder)("Fiebre.", setting="auto")
    (folder / GUIDELINES_FILE).unlink()
    with pytest.raises(hf_icd.IcdError, match=GUIDELINES_FILE):
        hf_icd.load_coder(folder)
    with pytest.raises(hf_icd.IcdError, match="upgrade hf_icd"):
        unpack_book(Book(version=99).pack())


def test_in_another_language_a_models_sides_and_measures_stand():
    found = dict.fromkeys(("C50.911", "C50.912", "E66.9", "Z68.41"), (0.9, "Texto"))
    answer = decided(unpack_book(packed_guidelines("es")), "Texto.", found)
    assert {label for label, (_, remark) in answer.items() if remark.sequence} == found.keys()


def test_a_blend_gives_the_same_scores_every_time(book):
    text, found = "Diabetic neuropathy. Gout.", {"E11.40": (0.6, "Diabetic neuropathy"), "M10.9": (0.5, "Gout")}
    assert len({str(decided(book, text, found, share=0.75)) for _ in range(25)}) == 1
