import html
import re
from datetime import date

import numpy as np
import pytest

import hf_icd
from hf_icd.evaluation.caveats import caveats_of
from hf_icd.export.report import Outcomes, render_report
from hf_icd.metrics import breakdown
from hf_icd.runtime.core.errors import IcdWarning
from hf_icd.runtime.core.loading import load_model
from hf_icd.runtime.terminology.catalog import Catalog

SCORES, HITS = np.array([0.95, 0.95, 0.6, 0.2, 0.01]), np.array([True, False, True, True, False])


def test_the_curve_counts_codes_that_got_no_score_and_keeps_ties_together():
    assert breakdown.precision_recall_curve(SCORES, HITS, 4) == [(0.25, 0.5), (0.5, 2 / 3), (0.75, 0.75), (0.75, 0.6)]


def test_calibration():
    bins = breakdown.calibration_bins(SCORES, HITS)
    assert bins == [(0.2, 1, 1), (0.6, 1, 1), (0.95, 0.5, 2)]
    assert breakdown.calibration_error(bins) == pytest.approx((0.8 + 0.4 + 2 * 0.45) / 4)


def test_the_report_holds_the_right_counts():
    outcomes = Outcomes([["I10", "B020"], ["I10"]], [["I10", "I50.9"], ["B020", "I50.9"]], SCORES, HITS)
    metrics = {"documents": 2, "threshold": 0.5, "map": 0.6, "precision": 1 / 3, "recall": 0.25, "f1": 2 / 7}
    catalog = Catalog({"icd10cm": {"I50.9": "<b>Heart failure"}})
    page = render_report(metrics, outcomes, ["icd10cm", "icd10pcs"], catalog, {"I10": 7, "B020": 1})
    text = " ".join(re.sub("<[^>]*>", " ", page).split())
    for row in (
        "I00-I99 Circulatory system 3 2 1 0.500 0.333 0.400",
        "Procedures B: Imaging 1 1 0 0.000 0.000 0.000",
        "None 2 0 0 – 0.000 0.000",
        "5 to 19 1 2 1 0.500 1.000 0.667",
        "Missed In the gold I50.9 &lt;b&gt;Heart failure 2 2 B020 1 1",
        "Wrong Suggested B020 1 1 I10 1 2",
        "threshold 0.500",
    ):
        assert row in text


def test_a_model_that_scores_nothing_still_gets_a_report():
    outcomes = Outcomes([[]], [["8041/3"]], np.zeros(0), np.zeros(0, dtype=bool))
    metrics = {"documents": 1, "threshold": 0.5, "precision": 0.0, "recall": 0.0}
    page = render_report(metrics, outcomes, ["other"], Catalog(), None)
    assert all(words in page for words in ("8041/3", "no chapters", "no counts", "No score reaches"))


def words_of(path):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", path.read_text(encoding="utf-8"))).split())


def test_the_report_says_what_it_measured_and_carries_the_warning(trained, tmp_path):
    model, path = trained("evidence"), tmp_path / "report.html"
    with pytest.warns(IcdWarning, match="far too high") as warned:
        metrics = hf_icd.evaluate(model, "codiesp", split="train", report=path)
    text = words_of(path)
    assert text.index(str(warned.pop(IcdWarning).message)) < text.index("MAP")
    for words in (f"Model {model} (evidence)", "Data CodiEsp, train split", f"Date {date.today()}", "Setting mentions"):
        assert words in text
    for title, prefix in (("Diagnoses", "diagnosis_"), ("Procedures", "procedure_"), ("together", "")):
        assert f"{title} MAP {metrics[prefix + 'map']:.3f} 95%: {metrics[prefix + 'map_low']:.3f}" in text
    diagnoses, procedures = text.split("Diagnoses in detail")[1].split("Procedures in detail")
    assert "Circulatory system" in diagnoses and "Circulatory system" not in procedures
    assert "Medical and surgical" in procedures and "Medical and surgical" not in diagnoses

    hf_icd.evaluate(model, "codiesp", report=path)
    assert "validation split chose this model's threshold" in words_of(path)
    hf_icd.evaluate(model, [{"text": "Hipertensión arterial.", "codes": "I10"}], report=path)
    text = words_of(path)
    assert "Data notes given in Python" in text and "include no procedures" in text
    assert "too high" not in text and "little high" not in text


def test_each_task_has_its_own_figures():
    outcomes = Outcomes([["I10"]], [["I10"]], SCORES, HITS)
    metrics = {"documents": 1, "threshold": 0.5}
    for prefix, value in (("", 0.5), ("diagnosis_", 0.75), ("procedure_", 0.25)):
        metrics |= {prefix + name: value for name in ("map", "precision", "recall")}
    systems = ["icd10cm", "icd10pcs"]
    page = render_report(metrics, outcomes, systems, Catalog(), None, apart=dict.fromkeys(systems, outcomes))
    text = " ".join(re.sub("<[^>]*>", " ", page).split())
    assert all(words in text for words in ("Diagnoses MAP 0.750", "Procedures MAP 0.250", "together MAP 0.500"))


def test_an_ensembles_members_and_a_model_of_own_notes_get_their_caveats(trained):
    assert "trained on CodiEsp's train split" in caveats_of(load_model(trained("ensemble")), "train")[0]
    model = load_model(trained("evidence"))
    assert caveats_of(model, "test") == []
    model.config.training_run["data"] = None
    assert "If these are among them" in caveats_of(model, None)[0]


def test_the_predict_page_lists_the_records_that_failed(trained, tmp_path):
    path, rows = tmp_path / "codes.html", [{"id": "a", "text": "Fiebre."}, {"id": "<b>", "text": None}]
    (bad,) = hf_icd.predict(rows, model=trained("evidence"), output=path).failed
    assert f"Not coded: 1 Id Where Why <b> {bad.place} {bad.cause}" in words_of(path)
    hf_icd.predict(rows[:1], model=trained("evidence"), output=path)
    assert 'id="failed"' not in path.read_text(encoding="utf-8")


def test_a_trained_model_that_makes_the_built_in_claims_is_not_told_to_change_its_language(trained):
    model = load_model(trained("evidence"))
    model.config.guideline_share = 1.0
    notes = [{"id": "1", "text": "The patient was seen for the pain that she has had in the knee.", "codes": ["I10"]}]
    with pytest.warns(IcdWarning, match="looks like English, not Spanish: use a --model"):
        hf_icd.evaluate(model, notes)
