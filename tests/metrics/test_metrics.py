import evaluate
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from hf_icd import IcdError
from hf_icd.metrics.bootstrap import interval
from hf_icd.metrics.modules import IcdAtK, IcdAuc, IcdF1, IcdMap, IcdSpanF1, metric_folder

PREDICTIONS = [["A", "X", "A", "B"], ["A"], ["C"]]
REFERENCES = [["A", "B", "C"], [], ["C"]]
SPAN = {"code": "I10", "start": 20, "end": 30}


def test_map():
    result = IcdMap().compute(predictions=PREDICTIONS, references=REFERENCES)
    assert result == {"map": pytest.approx(((1 + 2 / 3) / 3 + 0 + 1) / 3)}


def test_map_looks_at_1000_codes():
    ranking = [str(number) for number in range(1001)]
    assert IcdMap().compute(predictions=[ranking], references=[["999", "1000"]]) == {"map": pytest.approx(0.0005)}


def test_micro_and_macro_over_the_gold_codes():
    assert IcdF1().compute(predictions=PREDICTIONS, references=REFERENCES) == pytest.approx(
        {
            "precision": 3 / 5,
            "recall": 3 / 4,
            "f1": 6 / 9,
            "macro_precision": (1 / 2 + 1 + 1) / 3,
            "macro_recall": (1 + 1 + 1 / 2) / 3,
            "macro_f1": (2 / 3 + 1 + 2 / 3) / 3,
        }
    )


def test_at_k_added_note_by_note():
    metric = IcdAtK()
    for prediction, reference in zip(PREDICTIONS, REFERENCES, strict=True):
        metric.add(prediction=prediction, reference=reference)
    assert metric.compute(k=2) == pytest.approx({"precision_at_2": 2 / 6, "recall_at_2": (1 / 3 + 1) / 2})


def test_auc_equals_scikit_learn_with_ties():
    generator = np.random.default_rng(0)
    scores, truth = generator.random((30, 4)).round(1), generator.integers(2, size=(30, 4))
    expected = {f"{name}_auc": roc_auc_score(truth, scores, average=name) for name in ("micro", "macro")}
    assert IcdAuc().compute(predictions=scores, references=truth) == pytest.approx(expected)


@pytest.mark.parametrize(("start", "end", "f1"), [(20, 30, 1), (10, 40, 1), (9, 30, 0), (20, 41, 0), (21, 30, 0)])
def test_a_span_must_contain_the_mention_closely(start, end, f1):
    result = IcdSpanF1().compute(
        predictions=[[{"code": "I10", "start": start, "end": end}]],
        references=[[{"code": "I10", "start": 20, "end": 30}]],
    )
    assert result["f1"] == f1


@pytest.mark.parametrize(("predictions", "references"), [([], []), (["I10"], [["I10"]]), ([["A"]], [["A"], ["B"]])])
def test_bad_input_is_refused(predictions, references):
    with pytest.raises(IcdError):
        IcdMap().compute(predictions=predictions, references=references)


def test_intervals():
    values = np.random.default_rng(0).normal(0.5, 0.2, size=400)
    assert interval(values) == pytest.approx(values.mean() + np.array([-0.0196, 0.0196]), abs=0.003)
    assert interval(values + 0.01, baseline=values) == pytest.approx((0.01, 0.01))
    assert interval(np.array([[1, 2, 3]] * 5)) == pytest.approx((0.4, 0.4))


def test_the_modules_ignore_case():
    assert IcdF1().compute(predictions=[["i10"]], references=[["I10"]])["f1"] == 1
    assert IcdMap().compute(predictions=[["R51", "I10"]], references=[["i10"]]) == {"map": 0.5}


@pytest.mark.parametrize(
    ("name", "predictions", "references", "key", "value"),
    [
        ("icd_map", ["I10", "R51"], ["R51"], "map", 1 / 2),
        ("icd_f1", ["I10", "R51"], ["R51"], "f1", 2 / 3),
        ("icd_at_k", ["I10", "R51"], ["R51"], "precision_at_5", 1 / 5),
        ("icd_auc", [0.9, 0.5, 0.1], [0, 1, 0], "micro_auc", 1 / 2),
        ("icd_span_f1", [SPAN, SPAN | {"code": "R51"}], [SPAN], "f1", 2 / 3),
    ],
)
def test_each_loads_from_its_folder_and_adds_a_note(name, predictions, references, key, value):
    metric = evaluate.load(metric_folder(name))
    metric.add(predictions=predictions, references=references)
    assert (metric.name, metric.compute()[key]) == (name, pytest.approx(value))


def test_an_unknown_name_lists_the_metrics():
    with pytest.raises(IcdError, match="choose from icd_map, icd_f1"):
        metric_folder("map")


def test_combined_they_give_what_each_gives_alone():
    notes = {"predictions": PREDICTIONS, "references": REFERENCES}
    expected = IcdMap().compute(**notes) | IcdF1().compute(**notes) | IcdAtK().compute(**notes, k=2)
    combined = evaluate.combine([metric_folder("icd_map"), IcdF1(), metric_folder("icd_at_k")])
    assert combined.compute(**notes, k=2) == expected
    combined.add(PREDICTIONS[0], REFERENCES[0])
    combined.add(predictions=PREDICTIONS[1], references=REFERENCES[1])
    combined.add_batch(predictions=PREDICTIONS[2:], references=REFERENCES[2:])
    assert combined.compute(k=2) == expected
