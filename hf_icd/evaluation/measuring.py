"""The metrics of a model's predictions against coded notes."""

from collections.abc import Sequence

import numpy as np

from hf_icd.evaluation.predictions import Prediction, predict_notes, prepare_records
from hf_icd.metrics import bootstrap, classification, ranking, spans
from hf_icd.runtime.core.heuristics import HeuristicLike, to_heuristic
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.guidelines.stage import Approach
from hf_icd.runtime.terminology.systems import SYSTEMS, system_of


def measure(
    model: IcdPreTrainedModel, records: Sequence[Record], heuristic: HeuristicLike | None = None
) -> dict[str, float]:
    """Give every metric. A model of two systems also gets those of each task in the gold, as `diagnosis_map`."""
    return measure_predictions(model, predict_records(model, records, heuristic), records)


def predict_records(
    model: IcdPreTrainedModel,
    records: Sequence[Record],
    heuristic: HeuristicLike | None,
    approaches: Sequence[Approach] | None = None,
) -> list[Prediction]:
    chosen = None if heuristic is None else to_heuristic(heuristic)
    with_spans = any(record["evidence"] for record in records)
    return predict_notes(model.eval(), prepare_records(model, records, approaches), chosen, with_spans)


def measure_predictions(
    model: IcdPreTrainedModel, predictions: Sequence[Prediction], records: Sequence[Record]
) -> dict[str, float]:
    systems, threshold = model.config.code_systems, model.config.threshold
    metrics = {"documents": len(records), "threshold": threshold, **all_metrics(predictions, records, threshold)}
    for system, own in by_system(systems, predictions, records).items():
        metrics |= {f"{SYSTEMS[system].task}_{name}": value for name, value in all_metrics(*own, threshold).items()}
    return metrics


def by_system(
    systems: Sequence[str], predictions: Sequence[Prediction], records: Sequence[Record]
) -> dict[str, tuple[list[Prediction], list[Record]]]:
    """For a model of several systems, give the predictions and the gold of each that the gold has."""
    apart = {}
    for system in systems if len(systems) > 1 else ():
        pairs = [_only(system, systems, *pair) for pair in zip(predictions, records, strict=True)]
        if any(gold["codes"] for _, gold in pairs):
            apart[system] = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return apart


def main_metrics(predictions: Sequence[Prediction], records: Sequence[Record], threshold: float) -> dict[str, float]:
    """MAP, and micro precision, recall and F1."""
    golds = [record["codes"] for record in records]
    return {
        "map": ranking.mean_average_precision([prediction.ranking() for prediction in predictions], golds),
        **classification.micro([prediction.selected(threshold) for prediction in predictions], golds),
    }


def all_metrics(predictions: Sequence[Prediction], records: Sequence[Record], threshold: float) -> dict[str, float]:
    """The main metrics with their 95% intervals, then the others."""
    golds = [record["codes"] for record in records]
    rankings = [prediction.ranking() for prediction in predictions]
    selected = [prediction.selected(threshold) for prediction in predictions]
    metrics = main_metrics(predictions, records, threshold)
    metrics["map_low"], metrics["map_high"] = bootstrap.interval(ranking.average_precisions(rankings, golds))
    metrics["f1_low"], metrics["f1_high"] = bootstrap.interval(classification.note_counts(selected, golds))
    metrics |= classification.macro(selected, golds)
    for k in (5, 8, 15):
        metrics |= ranking.at_k(rankings, golds, k)
    metrics |= classification.auc(*_matrices(predictions, golds))
    if any(record["evidence"] for record in records):
        mentions = [[spans.outer_span(mention) for mention in record["evidence"]] for record in records]
        located = [prediction.spans for prediction in predictions]
        metrics |= {f"x_{name}": value for name, value in spans.span_scores(located, mentions).items()}
        metrics["x_f1_low"], metrics["x_f1_high"] = bootstrap.interval(spans.span_counts(located, mentions))
    return metrics


def _matrices(predictions: Sequence[Prediction], golds: Sequence[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    """Give scores and truth over the gold's codes, [notes, codes]. A code that the model did not score has 0."""
    columns = {code: column for column, code in enumerate(sorted({code for gold in golds for code in gold}))}
    scores = np.zeros((len(golds), len(columns)), dtype=np.float32)
    truth = np.zeros(scores.shape, dtype=bool)
    for row, (prediction, gold) in enumerate(zip(predictions, golds, strict=True)):
        scored = np.flatnonzero(prediction.hits(columns))
        scores[row, [columns[prediction.labels[index]] for index in scored]] = prediction.scores[scored]
        truth[row, [columns[code] for code in gold]] = True
    return scores, truth


def _only(system: str, systems: Sequence[str], prediction: Prediction, record: Record) -> tuple[Prediction, Record]:
    def belongs(label: str) -> bool:
        return system_of(label, systems).name == system

    kept = [index for index, label in enumerate(prediction.labels) if belongs(label)]
    labels = tuple(prediction.labels[index] for index in kept)
    located = [span for span in prediction.spans if belongs(span["code"])]
    gold = record.copy()
    gold["codes"] = list(filter(belongs, record["codes"]))
    gold["evidence"] = [mention for mention in record["evidence"] if belongs(mention["code"])]
    return Prediction(labels, prediction.scores[kept], prediction.ranks[kept], located), gold
