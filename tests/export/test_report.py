import re

import numpy as np
import pytest

from hf_icd.export.report import Outcomes, render_report
from hf_icd.metrics import breakdown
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
